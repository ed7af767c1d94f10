"""The rules of integration statistics."""

from typing import Any

import numpy as np

from traitwise import contracts
from traitwise.data.arrays import Floats
from traitwise.testing.general import protocol
from traitwise.testing.rules import (
    Subject,
    close,
    expect,
    expect_finite,
    harmless,
    repeatable,
    rule,
)
from traitwise.testing.samples import sample

_RESAMPLES = 6
#: The first block is the traits before this one, and the second block is the rest.
_CUT = 5


def _is_modularity(subject: Subject) -> bool:
    return not isinstance(subject.build(), contracts.IntegrationStatistic)


def _call(subject: Subject, traits: Floats | None = None) -> tuple[Any, tuple[Any, ...]]:
    """The statistic's method and a batch for it, whose first resample alone is as observed."""
    traits = sample().traits.to_numpy() if traits is None else traits
    rng, covariance = np.random.default_rng(0), np.cov(traits.T)
    if _is_modularity(subject):
        blocks = np.arange(traits.shape[1]) < _CUT
        first = np.array([blocks, *(rng.permutation(blocks) for _ in range(_RESAMPLES - 1))])
        return subject.build().measure_partitions, (covariance, first, ~first)
    left, right = np.hsplit(traits - traits.mean(axis=0), [_CUT])
    shuffles = [right, *(rng.permutation(right) for _ in range(_RESAMPLES - 1))]
    between = left.T @ np.array(shuffles) / (len(traits) - 1)
    within = covariance[None, :_CUT, :_CUT].copy(), covariance[None, _CUT:, _CUT:].copy()
    return subject.build().measure, (within[0], between, within[1])


def _measured(subject: Subject, traits: Floats | None = None) -> Floats:
    method, arguments = _call(subject, traits)
    return np.asarray(method(*arguments))


@rule(
    "shapes",
    "return one finite value for each resample; a within-block matrix may have one layer for all.",
    essential=True,
)
def statistic_shapes(subject: Subject) -> None:
    expect_finite(_measured(subject), (_RESAMPLES,), "the result")


@rule("resamples stand alone", "sum over the last two axes only; the first is the resamples.")
def stand_alone(subject: Subject) -> None:
    method, arguments = _call(subject)
    last = [part[-1:] if len(part) == _RESAMPLES else part for part in arguments]
    expect(close(method(*last), _measured(subject)[-1:]), "a value depends on the other resamples")
    if not _is_modularity(subject):
        layered = [np.repeat(part, _RESAMPLES // len(part), axis=0) for part in arguments]
        expect(
            close(method(*layered), _measured(subject)), "a shared layer is not as a repeated one"
        )


@rule("trait order", "use every trait of a block alike, whatever its position.")
def trait_order(subject: Subject) -> None:
    left, right = np.hsplit(sample().traits.to_numpy(), [_CUT])
    reordered = _measured(subject, np.hstack([left[:, ::-1], right[:, ::-1]]))
    expect(close(reordered[0], _measured(subject)[0]), "reordering a block's traits changed it")


@rule(
    "larger is stronger",
    "the test counts resamples that reach the observed value, so negate or invert the statistic.",
    applies=lambda subject: not _is_modularity(subject),
)
def direction(subject: Subject) -> None:
    observed, *shuffled = _measured(subject)
    expect(observed > max(shuffled), "integrated blocks scored no higher than shuffled ones")


@rule(
    "rotation invariance",
    "remove rotation_invariant from the class's capabilities.",
    capability="rotation_invariant",
)
def rotation(subject: Subject) -> None:
    traits = sample().traits.to_numpy(copy=True)
    turn, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(_CUT, _CUT)))
    traits[:, :_CUT] = traits[:, :_CUT] @ turn
    expect(close(_measured(subject, traits), _measured(subject)), "turning a block changed it")


@rule(
    "with covariance",
    "return two rows: what measure returns, and a covariance that is larger when stronger.",
    capability="with_covariance",
)
def covariance_too(subject: Subject) -> None:
    values, covariances = subject.build().with_covariance(*_call(subject)[1])
    expect(close(values, _measured(subject)), "the first row is not what measure returns")
    expect(covariances[0] > max(covariances[1:]), "shuffled blocks covary as much as the observed")


@rule("symbol", 'give the class a short name for reports, as in symbol = "r".', capability="symbol")
def symbol(subject: Subject) -> None:
    name = subject.build().symbol
    expect(isinstance(name, str) and name.strip(), "symbol is not text")


RULES = {
    "integration_statistic": [
        protocol(contracts.IntegrationStatistic, contracts.ModularityStatistic),
        *(statistic_shapes, repeatable(_measured), harmless(lambda subject: [_call(subject)])),
        *(stand_alone, trait_order, direction, rotation, covariance_too, symbol),
    ],
}
