"""Nested validation: every step is repeated without the individuals that are scored."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, Choice, Floats, InputError, Ints, offers
from traitwise_methods import categories
from traitwise_methods.assignment.references import ReferenceCollection
from traitwise_methods.assignment.sweeps import LDA, Rules, stratified_folds, tune
from traitwise_methods.assignment.unknowns import Assignment
from traitwise_methods.groups import group_means

#: Like `traitwise.Context.run_folds`: from some work, its tasks and a label, to the results.
RunFolds = Callable[[Callable[[int], Any], Sequence[int], str], list[Any]]

_MOST_TO_LEAVE_OUT = 200
_FOLDS, _SHUFFLE_FOLDS = 10, 5
#: Held-out assignments enough to know the chance level within about a point.
_SHUFFLED_SPECIMENS = 2000
#: Some hours of arithmetic.
_MOST_OPERATIONS = 1e14


@attrs.frozen(eq=False)
class Validation:
    """What `validate` finds. The copies of an individual share its one vote.

    Attributes:
        scores: The ``error_rate``, with its exact 95% interval from ``error_lower`` to
            ``error_upper``; ``balanced_accuracy``; and ``brier``.
        chance: The error rate with the groups shuffled; None without shuffles.
        held_out: For each reference specimen, what a run that never saw its individual made of it.
        confusion: Counts of those specimens, by true and assigned group.
        classifiers: The scores of each one, with McNemar's P against the first.
    """

    scores: dict[str, float]
    chance: float | None
    held_out: pd.DataFrame
    confusion: pd.DataFrame
    classifiers: pd.DataFrame


def _in_turn(work: Callable[[int], Any], folds: Sequence[int], label: str) -> list[Any]:
    return [work(fold) for fold in folds]


def validate(
    first: Assignment,
    *rivals: Assignment,
    folds: int | None = None,
    shuffles: int | None = None,
    run_folds: RunFolds = _in_turn,
) -> Validation:
    """The error to expect of an assignment, and of rivals that differ in their classifier.

    Filling, superimposition, corrections, components and the choice of their number are all
    repeated in each fold. Folds hold out whole individuals, and spread each group evenly.

    Args:
        folds: If None, leave-one-out where that is quick, or else 10.
        shuffles: Of the groups, to find the chance level; if None, from 2 to 20.

    Examples:
        >>> from traitwise_methods.assignment import assign
        >>> groups = np.repeat(["east", "west"], 10)
        >>> traits = np.random.default_rng(0).normal(size=(20, 3)) + 5 * (groups == "west")[:, None]
        >>> scores = validate(assign(traits, groups), folds=4, shuffles=0).scores
        >>> scores["error_rate"], round(scores["error_upper"], 2)
        (0.0, 0.17)
    """
    collection, rules, assignments = first.collection, first.rules, (first, *rivals)
    classifiers = [each.classifier for each in assignments]
    folds, shuffles = effort(collection, classifiers, folds, shuffles)
    hold_out = partial(_hold_out, collection, rules, run_folds)
    runs = hold_out([(each, collection.groups) for each in classifiers], folds, "Nested validation")

    # Chance is the same for every classifier, so a slow one need not be the one to find it.
    quick, chance = classifiers[0] if _sweeps(classifiers[0]) else LDA, None
    if shuffles:
        rng = np.random.default_rng([rules.seed, 1])
        shuffled = [(quick, rng.permutation(collection.groups)) for _ in range(shuffles)]
        results = hold_out(shuffled, _SHUFFLE_FOLDS, "Shuffled labels")
        chance = float(np.mean([run.errors() for run in results]))

    compared = pd.DataFrame(
        {
            "classifier": each.classifier.label,
            **run.scores,
            "components": each.tuned.k,
            "allometry": each.tuned.chosen.allometry,
            "p_against_first": categories.sign_test(runs[0].errors(), run.errors())
            if at
            else np.nan,
        }
        for at, (each, run) in enumerate(zip(assignments, runs, strict=True))
    )
    return Validation(runs[0].scores, chance, runs[0].table(), runs[0].confusion(), compared)


def effort(
    collection: ReferenceCollection,
    classifiers: Sequence[Choice],
    folds: int | None,
    shuffles: int | None,
) -> tuple[int, int]:
    """The numbers of outer folds and of shuffles; a job that could not finish is refused."""
    count, width = len(collection.groups), collection.measured[0].size
    groups = len(collection.group_names)
    quick = count <= _MOST_TO_LEAVE_OUT and all(map(_sweeps, classifiers))
    folds = min(folds or (count if quick else _FOLDS), count)
    if shuffles is None:
        shuffles = min(max(_SHUFFLED_SPECIMENS // count, 2), 20)
    fits = folds * len(classifiers) + shuffles * _SHUFFLE_FOLDS
    if fits * count * min(count, width) * (width + 100 * groups) > _MOST_OPERATIONS:
        raise InputError(
            f"{fits:,} fits to {count:,} references in {groups:,} groups would take many hours; "
            "lower --folds or --shuffles, or raise --min-group."
        )
    return folds, shuffles


def _sweeps(classifier: Choice) -> bool:
    return offers(classifier.build(), "sweep")


@attrs.frozen(eq=False)
class _HeldOut:
    """One classifier's run. Each array has an entry for each reference specimen."""

    collection: ReferenceCollection
    groups: Ints
    fold: Ints
    probabilities: Floats
    components: Ints
    allometry: Bools

    @property
    def _votes(self) -> Floats:
        individuals = self.collection.individuals
        return 1 / np.bincount(individuals)[individuals]

    def errors(self) -> Floats:
        """The share of each individual's copies that were assigned wrongly."""
        wrong = self.probabilities.argmax(axis=1) != self.groups
        return group_means(wrong, self.collection.individuals)

    @cached_property
    def scores(self) -> dict[str, float]:
        wrong, shares = self.errors(), self.probabilities
        lower, upper = categories.error_interval(wrong)
        found = categories.state_scores(self.groups, shares, shares, self._votes)
        rate = {"error_rate": float(wrong.mean()), "error_lower": lower, "error_upper": upper}
        return rate | {name: found[name] for name in ("balanced_accuracy", "brier")}

    def confusion(self) -> pd.DataFrame:
        names, counts = (
            self.collection.group_names,
            categories.confusion(self.groups, self.probabilities),
        )
        return pd.DataFrame(counts, names, names).add_prefix("as_").reset_index(names="group")

    def table(self) -> pd.DataFrame:
        names = np.array(self.collection.group_names, dtype=object)
        return pd.DataFrame(
            {
                "id": self.collection.names,
                "group": names[self.groups],
                **self.collection.posterior_columns(self.probabilities),
                "fold": self.fold + 1,
                "components": self.components,
                "allometry": self.allometry,
            }
        )


def _hold_out(
    collection: ReferenceCollection,
    rules: Rules,
    run_folds: RunFolds,
    runs: Sequence[tuple[Choice, Ints]],
    count: int,
    label: str,
) -> list[_HeldOut]:
    """Validate classifiers, each with its individuals' groups, on the same folds."""
    dealt = stratified_folds(collection.groups, count, rules.seed)
    by_fold = run_folds(
        partial(_fold, collection, rules, runs, dealt), np.unique(dealt).tolist(), label
    )
    fold = dealt[collection.individuals]
    # The folds' results are in the order of the folds, and within each in that of the specimens.
    places = np.argsort(np.argsort(fold, kind="stable"))
    held_out = []
    for (_, groups), results in zip(runs, zip(*by_fold, strict=True), strict=True):
        arrays = (np.concatenate(parts)[places] for parts in zip(*results, strict=True))
        held_out.append(_HeldOut(collection, groups[collection.individuals], fold, *arrays))
    return held_out


def _fold(
    collection: ReferenceCollection,
    rules: Rules,
    runs: Sequence[tuple[Choice, Ints]],
    dealt: Ints,
    fold: int,
) -> list[tuple[Floats, Ints, Bools]]:
    kept, results = dealt != fold, []
    tested = collection.measured[~kept[collection.individuals]]
    references, others = collection.references(kept, tested)
    for classifier, groups in runs:
        tuned = tune(attrs.evolve(references, groups=groups[kept]), classifier, rules)
        choices = np.full(len(tested), tuned.k), np.full(len(tested), tuned.chosen.allometry)
        results.append((tuned.probabilities(others), *choices))
    return results
