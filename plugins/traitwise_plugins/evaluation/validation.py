"""The one engine: a task, some pipelines and some schemes give held-out predictions."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np
import pandas as pd

from traitwise import Context, Floats, Ints
from traitwise.validation import scores
from traitwise_plugins.evaluation.completers import Completer
from traitwise_plugins.evaluation.features import Encoded
from traitwise_plugins.evaluation.fitting import Answers, Fitter, Job
from traitwise_plugins.evaluation.folds import Fold, cross_predict
from traitwise_plugins.evaluation.hiding import Hiding
from traitwise_plugins.evaluation.pipeline import Pipeline
from traitwise_plugins.evaluation.schemes import Scheme
from traitwise_plugins.evaluation.steps import Answer
from traitwise_plugins.evaluation.task import Task


@attrs.frozen(eq=False)
class HeldOut:
    """One target under one scheme. Each array has an entry for each row scored in each fold.

    Attributes:
        rows: Individuals, as positions in the task's data.
        copies: Positions among the task's copies. Each measured copy is scored.
        weights: The copies of an individual share its weight of 1.
        cases: The kind of gap that each stands for.
        baseline: The training mean.
        answers: By each pipeline's position, for those that worked in every fold.
        errors: Why each of the others failed.
        seconds: The processor time that each pipeline would have taken alone.
    """

    task: Task
    scheme: Scheme
    target: str
    rows: Ints
    copies: Ints
    weights: Floats
    folds: Ints
    cases: np.ndarray
    baseline: Floats
    answers: dict[int, Answer]
    errors: dict[int, str]
    seconds: Floats

    @property
    def observed(self) -> Any:
        return self.task.copies.table[self.target].to_numpy()[self.copies]

    def scores(self, at: int) -> dict[str, float]:
        """One pipeline's pooled scores."""
        return scores(self.observed, self.answers[at]["predicted"], self.baseline, self.weights)

    def frame(self, at: int, label: str) -> pd.DataFrame:
        """One pipeline's predictions, a line each."""
        task, names = self.task, {"splitter": self.scheme.label, "model": label}
        cells = {
            "trait": self.target,
            "scale": task.scale(self.target),
            "fold": self.folds + 1,
            "row": task.copies.rows[self.copies] + 1,
            "species": task.data.index[self.rows] if task.has_species else "",
            "case": self.cases,
            "observed": self.observed,
        }
        return pd.DataFrame(
            names | cells | self.answers[at] | {"baseline": self.baseline, "weight": self.weights}
        )


@attrs.frozen(eq=False)
class Validation:
    """The outcome of `validate`.

    Attributes:
        held_out: For each target in turn, each scheme's predictions.
        inspections: What ``inspect`` returned for each inspected fold that had a fit.
    """

    held_out: list[HeldOut]
    inspections: list[Any]


def validate(
    context: Context,
    task: Task,
    pipelines: Sequence[Pipeline],
    schemes: Sequence[Scheme],
    inspect: Callable[[Completer, Ints], Any] | None = None,
    inspected: Sequence[Fold] = (),
) -> Validation:
    """Fit every pipeline once for each distinct training set, whichever schemes share it.

    Args:
        inspect: Called on the worker with the first pipeline as fitted, and the tested rows.
        inspected: The folds for which it is called. One that is in no scheme is fitted for that
            alone, so a fit to the whole table can run beside the folds.
    """
    tested = defaultdict(list)
    for scheme in schemes:
        for fold in scheme.folds:
            tested[_key(scheme, fold)].append(fold.tested)
    wanted = {fold.bits for fold in inspected}
    extra = wanted - {bits for bits, *_ in tested}
    jobs = [
        Job(f.bits, f.n_rows, f.tested, "", (), False, True) for f in inspected if f.bits in extra
    ]
    for key, rows in tested.items():
        merged = np.sort(rows[0]) if len(rows) == 1 else np.unique(np.concatenate(rows))
        jobs.append(Job(key[0], len(task.data), merged, *key[1:], inspected=key[0] in wanted))
    seed = context.options.seed
    fitter = Fitter(task, pipelines, seed, Hiding.of(task, seed), Encoded.of(task.data), inspect)
    results = cross_predict(context, fitter, jobs, "Folds")
    done = {key: answers for key, (answers, _) in zip(tested, results[len(extra) :], strict=True)}
    held_out = [
        _pooled(task, scheme, target, [done[_key(scheme, f)] for f in scheme.folds], len(pipelines))
        for target in task.targets
        for scheme in schemes
        if target in scheme.targets
    ]
    return Validation(held_out, [found for _, found in results if found is not None])


def _key(scheme: Scheme, fold: Fold) -> tuple[bytes, str, tuple[str, ...], bool]:
    return fold.bits, scheme.holds_out, scheme.targets, scheme.only_measured_species


def _pooled(
    task: Task, scheme: Scheme, target: str, done: Sequence[dict[str, Answers]], pipelines: int
) -> HeldOut:
    numbers = [number for number, answers in enumerate(done) if target in answers]
    parts = [done[number][target] for number in numbers]
    if not parts:
        reason = scheme.error or f"No fold has {target} both to train on and to test."
        errors, none, nothing = dict.fromkeys(range(pipelines), reason), np.arange(0), np.zeros(0)
        arrays = none, none, nothing, none, none, nothing
        return HeldOut(task, scheme, target, *arrays, {}, errors, np.zeros(pipelines))
    sizes = [len(part.rows) for part in parts]
    rows, folds = np.concatenate([part.rows for part in parts]), np.repeat(numbers, sizes)
    # A job also answers for the rows that other schemes test on its training set.
    asked = [number * len(task.data) + scheme.folds[number].tested for number in numbers]
    own = np.flatnonzero(np.isin(folds * len(task.data) + rows, np.concatenate(asked)))
    copies, whose = task.copies.measured_copies(target, rows[own])
    own = own[whose]
    rows, folds = rows[own], folds[own]
    answers, errors = {}, {}
    for at in range(pipelines):
        found: list[Any] = [part.by_pipeline[at] for part in parts]
        if failure := next((each for each in found if isinstance(each, str)), ""):
            errors[at] = failure
        else:
            answers[at] = {name: np.concatenate([f[name] for f in found])[own] for name in found[0]}
    if task.copies.repeated and task.copies.conditions.shape[1] and not task.kinds[target].states:
        for number in numbers:
            slopes = task.copies.slopes(target, scheme.folds[number].training)
            offsets = task.copies.offsets(target, slopes, from_measured=False)
            for answer in answers.values():
                answer["predicted"][folds == number] += offsets[copies[folds == number]]
    cases = np.concatenate([part.cases for part in parts])[own]
    baseline = np.repeat([part.baseline for part in parts], sizes)[own]
    seconds = np.sum([part.seconds for part in parts], axis=0)
    arrays = rows, copies, 1 / task.copies.counts(target)[rows], folds, cases, baseline
    return HeldOut(task, scheme, target, *arrays, answers, errors, seconds)
