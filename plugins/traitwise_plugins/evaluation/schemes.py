"""A splitter's folds of a task."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from traitwise import Context, InputError, offers
from traitwise_plugins.evaluation.folds import Fold
from traitwise_plugins.evaluation.task import Task

#: The most folds × rows for one splitter and target.
MOST_CELLS = 2_000_000_000


@attrs.frozen(eq=False)
class Scheme:
    """One way to validate some targets. A row with none of them is never tested, and always trains.

    Attributes:
        holds_out: ``"rows"``, ``"species"`` or ``"clades"``.
        threshold: The distance kept between tested and training species, if this is a buffer.
        error: Why the splitter failed, if it did.
        only_measured_species: Score only the cells whose species has the trait in training.
    """

    label: str
    splitter: Any
    holds_out: str
    targets: tuple[str, ...]
    folds: Sequence[Fold] = ()
    threshold: float | None = None
    error: str = ""
    only_measured_species: bool = False


def plan(task: Task, specs: Sequence[object], context: Context) -> list[Scheme]:
    """The schemes of the splitters that a user named."""
    choices = [context.choose("splitter", spec) for spec in specs]
    supplies = {"tree": task.tree, "random_state": context.options.seed}
    splitters = {choice.label: choice.build(**supplies) for choice in choices}
    return [
        split(task, label, splitter, targets)
        for label, splitter in splitters.items()
        for targets in _split_together(task, splitter)
    ]


def usual_splitters(task: Task) -> list[str]:
    """Rows; species, if some have several rows; and clades, if there is a tree."""
    sizes = [np.bincount(task.species, measured) for measured in task.measured.values()]
    several = min(map(np.count_nonzero, sizes)) > 1
    suits = {"species": max(map(max, sizes)) > 1, "clade": task.tree is not None}
    return ["random", *(name for name in suits if suits[name] and several)]


def split(task: Task, label: str, splitter: Any, targets: Sequence[str]) -> Scheme:
    """A splitter's refusal stops the study; any other failure is recorded."""
    scheme = Scheme(label, splitter, unit_of(splitter), tuple(targets))
    rows = np.flatnonzero(np.any([task.measured[target] for target in targets], axis=0))
    X = task.data.iloc[rows]
    y = X[targets[0]].to_numpy() if len(targets) == 1 else np.zeros(len(rows))
    groups = X.index.to_numpy() if task.has_species and not _ignores_groups(splitter) else None
    try:
        threshold = splitter.threshold(X, y, groups) if offers(splitter, "threshold") else None
        folds = list(_folds(splitter.split(X, y, groups), rows, len(task.data)))
        if not any(len(fold.tested) for fold in folds):
            raise ValueError("no row is tested")
    except InputError as error:
        raise InputError(f"{label} cannot split {', '.join(targets)}: {error}") from None
    except Exception as error:
        return attrs.evolve(scheme, error=describe_error(error))
    return attrs.evolve(scheme, folds=folds, threshold=threshold)


def control_of(task: Task, scheme: Scheme) -> Scheme | None:
    """For a buffer, folds of the same sizes that leave out random species."""
    control = scheme.splitter.control() if offers(scheme.splitter, "control") else None
    return None if control is None else split(task, scheme.label, control, scheme.targets)


def unit_of(splitter: Any) -> str:
    """What a splitter never puts on both sides."""
    return getattr(splitter, "holds_out", "rows" if _ignores_groups(splitter) else "species")


def describe_error(error: Exception) -> str:
    """An exception in one line."""
    text = str(error).strip().partition("\n")[0][:300]
    return text if isinstance(error, InputError) else f"{type(error).__name__}: {text}"


def _ignores_groups(splitter: Any) -> bool:
    """Only scikit-learn's own splitters can be trusted to declare that they use groups."""
    is_own = type(splitter).__module__.startswith("sklearn.")
    return is_own and not splitter.get_metadata_routing().consumes("split", ["groups"])


def _split_together(task: Task, splitter: Any) -> list[list[str]]:
    """Targets share folds, and so fits; but clades and buffers are of the measured species."""
    if unit_of(splitter) != "clades" and not offers(splitter, "threshold"):
        return [task.targets]
    alike = defaultdict(list)
    for target, measured in task.measured.items():
        alike[measured.tobytes()].append(target)
    return list(alike.values())


def _folds(splits: Any, rows: Any, n_rows: int) -> Iterator[Fold]:
    always = np.ones(n_rows, dtype=bool)
    always[rows] = False
    for count, (train, tested) in enumerate(splits, 1):
        training = always.copy()
        training[rows[train]] = True
        if not len(train) or training[rows[tested]].any():
            raise ValueError("a training set is empty or holds a tested row")
        if count * len(rows) > MOST_CELLS:
            raise InputError(f"folds × rows is over {MOST_CELLS:,}; use fewer, as species does.")
        yield Fold.of(training, rows[tested], n_rows)
