"""The whole procedure, from specimens as measured to posteriors, and its nested validation."""

from collections.abc import Sequence
from functools import partial

import attrs
import numpy as np

from traitwise import Bools, Choice, Context, Floats, InputError, Ints
from traitwise_methods.morphometrics.subspaces import group_means
from traitwise_plugins.evaluation.folds import Fold, cross_predict, in_row_order
from traitwise_plugins.evaluation.strata import stratified_folds
from traitwise_plugins.studies.assign.references import Confounders, References
from traitwise_plugins.studies.assign.sweeps import Rules, Sweep, sweep
from traitwise_plugins.studies.assign.variables import Landmarks, Traits, Variables

_MOST_NEAR_BEST = 10


@attrs.frozen(eq=False)
class ReferenceCollection:
    """The reference specimens as measured.

    Attributes:
        individuals: Each specimen's individual, numbered from 0.
        groups: Each individual's group, as a position in ``group_names``.
        confounders: For each individual.
        levels: The names of the levels of those confounders that have any.
        sized: Whether the specimens' sizes are in one unit.
    """

    kind: Landmarks | Traits
    measured: Floats
    names: tuple[str, ...]
    individuals: Ints
    groups: Ints
    group_names: tuple[str, ...]
    confounders: Confounders
    levels: dict[str, tuple[str, ...]]
    sized: bool = True

    def everyone(self, others: Floats | None = None) -> tuple[References, Variables]:
        """`references`, with none left out."""
        others = self.measured[:0] if others is None else others
        return self.references(np.ones(len(self.groups), dtype=bool), others)

    def references(self, kept: Bools, others: Floats) -> tuple[References, Variables]:
        """Some individuals, each the mean of its copies, and other specimens in their frame."""
        rows = kept[self.individuals]
        measured = np.concatenate([self.measured[rows], others])
        found = self.kind.variables(measured, self.groups[self.individuals[rows]])
        both = np.column_stack([found.log_sizes, found.values])[: rows.sum()]
        means = group_means(both, self.individuals[rows], len(kept))
        everyone = References(means[:, 1:], means[:, 0], self.groups, self.confounders)
        references, found = everyone.take(kept), found.after(int(rows.sum()))
        if isinstance(self.kind, Landmarks) and found.gaps.any():
            found = self.kind.restored(references.values, found)
        return references, found


@attrs.frozen(eq=False)
class Tuned:
    """The corrections and number of components that the inner loop chose, among its ``sweeps``."""

    sweeps: list[Sweep]
    chosen: Sweep
    k: int

    def probabilities(self, specimens: Variables) -> Floats:
        return self.chosen.probabilities(specimens, self.k)

    def near_best(self) -> Ints:
        """The positions of the values of k within one standard error of the fewest errors."""
        errors, ranked = self.chosen.errors, self.chosen.ranked()
        least = errors.min()
        margin = max(1, np.sqrt(least * (1 - least / self.chosen.individuals)))
        return np.sort(ranked[errors[ranked] <= least + margin][:_MOST_NEAR_BEST])


def tune(references: References, classifier: Choice, rules: Rules) -> Tuned:
    """Choose the corrections and k by errors and then Brier score; ties go to the simpler."""
    tried = (sweep(references, classifier, rules, allometry) for allometry in rules.allometry)
    sweeps = list(filter(None, tried))
    if not sweeps:
        raise InputError(
            "Nothing varies among the references once the corrections are made; give more "
            "variables or specimens, or leave out --remove and --allometry."
        )

    def best(found: Sweep) -> tuple[int, float, bool, int]:
        forced = rules.components
        at = found.ranked()[0] if forced is None else np.abs(found.ks - forced).argmin()
        return found.errors[at], found.brier[at].round(9), found.allometry, int(found.ks[at])

    chosen = min(sweeps, key=best)
    return Tuned(sweeps, chosen, best(chosen)[-1])


@attrs.frozen(eq=False)
class HeldOut:
    """For each reference specimen, what a run that never saw its individual made of it."""

    probabilities: Floats
    components: Ints
    allometry: Bools
    fold: Ints


def held_out(
    context: Context,
    collection: ReferenceCollection,
    rules: Rules,
    runs: Sequence[tuple[Choice, Ints]],
    folds: int,
    label: str,
) -> list[HeldOut]:
    """Validate classifiers, each with its individuals' groups, on the same folds."""
    dealt = stratified_folds(collection.groups, folds, rules.seed, collection.individuals)
    results = cross_predict(context, partial(_fold, collection, rules, runs), dealt, label)
    numbers = in_row_order(dealt, [np.full(len(f.tested), n) for n, f in enumerate(dealt, 1)])
    pooled = (
        [in_row_order(dealt, part) for part in zip(*run, strict=True)]
        for run in zip(*results, strict=True)
    )
    return [HeldOut(shares, ks, allometry, numbers) for shares, ks, allometry in pooled]


def _fold(
    collection: ReferenceCollection, rules: Rules, runs: Sequence[tuple[Choice, Ints]], fold: Fold
) -> list[tuple[Floats, Ints, Bools]]:
    kept = np.bincount(collection.individuals, fold.training) > 0
    references, others = collection.references(kept, collection.measured[fold.tested])
    results, count = [], len(fold.tested)
    for classifier, groups in runs:
        tuned = tune(attrs.evolve(references, groups=groups[kept]), classifier, rules)
        choices = np.full(count, tuned.k), np.full(count, tuned.chosen.allometry)
        results.append((tuned.probabilities(others), *choices))
    return results
