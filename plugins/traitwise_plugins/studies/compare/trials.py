"""Splitting each case, and gathering every model's held-out predictions."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import attrs
import numpy as np

from traitwise import Context, Floats, InputError, Ints
from traitwise_plugins.splitters.base import BaseSplitter
from traitwise_plugins.studies.compare.cases import Case
from traitwise_plugins.studies.compare.fitting import Fold, Outcome, describe_error, fit_folds
from traitwise_plugins.studies.prediction.models import Model

#: The most folds × rows for one splitter and target.
MOST_CELLS = 2_000_000_000
#: Folds go to the runner in this many batches at most, since some take only microseconds.
_BATCHES = 100
#: A fold's case, its training rows as bits, and the unit that is held out.
_Key = tuple[int, bytes, str]


@attrs.define(eq=False)
class Plan:
    """One splitter's folds of one case.

    Attributes:
        splits: What identifies each training set, with the rows tested on it.
        training_species: How many species train the prediction of each tested species.
        error: Why the splitter failed, if it did.
    """

    label: str
    splitter: BaseSplitter
    case: Case
    splits: list[tuple[_Key, Ints]] = attrs.Factory(list)
    training_species: list[int] = attrs.Factory(list)
    threshold: float | None = None
    error: str = ""


@attrs.frozen(eq=False)
class Trial:
    """A plan carried out: a column for each row tested in each fold.

    Attributes:
        rows: The row of the case behind each column.
        predicted: Models by columns.
        errors: Why each model that failed on any fold did so.
    """

    plan: Plan
    rows: Ints
    folds: Ints
    baseline: Floats
    predicted: Floats
    seconds: Floats
    errors: dict[int, str]

    @property
    def observed(self) -> Floats:
        return self.plan.case.observed[self.rows]


def make_plan(label: str, splitter: BaseSplitter, cases: Sequence[Case], at: int) -> Plan:
    """Split a case. A splitter's refusal stops the study; any other failure is recorded."""
    plan = Plan(label, splitter, cases[at])
    try:
        _split(plan, at)
    except InputError as error:
        raise InputError(f"{label} cannot split {plan.case.target}: {error}") from None
    except Exception as error:
        return Plan(label, splitter, cases[at], error=describe_error(error))
    return plan


def _split(plan: Plan, at: int) -> None:
    case, count = plan.case, len(plan.case.rows)
    arguments = case.known, case.observed, case.species if case.has_species else None
    holds_out = plan.splitter.holds_out
    plan.threshold = plan.splitter.threshold(*arguments)
    for train, tested in plan.splitter.split(*arguments):
        training = np.zeros(count, dtype=bool)
        training[train] = True
        if not training.any() or training[tested].any():
            raise ValueError("a training set is empty or holds a tested row")
        plan.splits.append(((at, np.packbits(training).tobytes(), holds_out), np.asarray(tested)))
        size = np.count_nonzero(np.bincount(case.species[train]))
        plan.training_species += [int(size)] * len(set(case.species[tested].tolist()))
        if len(plan.splits) * count > MOST_CELLS:
            raise InputError(f"folds × rows is over {MOST_CELLS:,}; use fewer, as species does.")
    if not plan.training_species:
        raise ValueError("no row is tested")


def run_plans(
    context: Context, plans: Sequence[Plan], cases: Sequence[Case], models: Sequence[Model]
) -> list[Trial]:
    """Fit every model once per distinct training set, whichever splitters share it."""
    wanted: dict[_Key, list[Ints]] = defaultdict(list)
    for plan in plans:
        for key, tested in plan.splits:
            wanted[key].append(tested)
    folds = [
        Fold(case, training, np.unique(np.concatenate(tested)), holds_out)
        for (case, training, holds_out), tested in wanted.items()
    ]
    size = max(1, math.ceil(len(folds) / _BATCHES))
    batches = [folds[start : start + size] for start in range(0, len(folds), size)]
    work = partial(fit_folds, cases, models, context.options.seed)
    outcomes = [each for batch in context.run_folds(work, batches, "Folds") for each in batch]
    done = dict(zip(wanted, zip(folds, outcomes, strict=True), strict=True))
    return [_gather(plan, done, len(models)) for plan in plans]


def _gather(plan: Plan, done: dict[_Key, tuple[Fold, Outcome]], models: int) -> Trial:
    sizes = [len(tested) for _, tested in plan.splits]
    rows, baseline = np.empty(sum(sizes), np.int64), np.empty(sum(sizes))
    predicted, seconds = np.empty((models, sum(sizes))), np.zeros(models)
    errors = dict.fromkeys(range(models if plan.error else 0), plan.error)
    stop = 0
    for key, tested in plan.splits:
        fold, outcome = done[key]
        part = slice(stop, stop := stop + len(tested))
        rows[part], baseline[part] = tested, outcome.baseline
        predicted[:, part] = outcome.predicted[:, fold.tested.searchsorted(tested)]
        seconds += outcome.seconds
        errors = outcome.errors | errors
    folds = np.repeat(np.arange(len(sizes)), sizes)
    return Trial(plan, rows, folds, baseline, predicted, seconds, errors)
