"""The rules of the capabilities that ``assign`` and ``integrate`` ask of their steps."""

from typing import Any

import numpy as np

from traitwise.data.arrays import Floats, Ints
from traitwise.testing.rules import Subject, close, expect, expect_finite, rule

_ROWS, _COLUMNS, _GROUPS = 45, 12, 3


def _noise() -> tuple[Floats, Ints]:
    return np.random.default_rng(0).normal(size=(_ROWS, _COLUMNS)), np.arange(_ROWS) % _GROUPS


@rule(
    "leave-one-out sweep",
    "see traitwise.contracts.SweepingClassifier; a row's evidence must come from a fit without it.",
    capability="sweep",
)
def sweep(subject: Subject) -> None:
    values, groups = _noise()
    found = subject.build().sweep(values, groups, _GROUPS, values[:, :0])
    evidence = np.concatenate(list(found.by_k()), axis=1)
    most, scored = evidence.shape[1], len(found.groups)
    expect_finite(evidence, (_GROUPS, min(most, _COLUMNS), scored), "the evidence")
    shares = found.probabilities(values[:5], most, np.full(_GROUPS, 1 / _GROUPS))
    expect(close(shares.sum(axis=1), np.ones(5)), "probabilities do not sum to 1")
    # Noise says nothing of the groups, so only a fit that has seen a row can favour its own.
    lead = evidence[found.groups, -1, np.arange(scored)] - evidence[:, -1].mean(axis=0)
    expect(lead.mean() <= 2.5 * lead.std() / np.sqrt(scored), "a row's own label helps it")


def _expect_removed(step: Any, name: str) -> None:
    values, groups = _noise()
    cause = np.random.default_rng(1).normal(size=_ROWS)
    values += 10 * cause[:, None]
    step.fit(values, groups, **{name: cause})
    left = step.transform(values, **{name: cause} if name == "log_size" else {})
    expect_finite(left, (_ROWS, np.shape(left)[1]), "the result of transform")
    expect(np.var(left) < 0.1 * values.var(), f"most of the effect of {name} is still there")
    expect_finite(step.contrasts_, (_ROWS, np.shape(step.contrasts_)[1]), "contrasts_")


@rule("corrects for size", "see traitwise.contracts.SizeCorrection.", capability="corrects_size")
def corrects_size(subject: Subject) -> None:
    _expect_removed(subject.build(), "log_size")


@rule("removes an effect", "see traitwise.contracts.EffectRemoval.", capability="removes_effect")
def removes_effect(subject: Subject) -> None:
    _expect_removed(subject.build(), "confounder")
