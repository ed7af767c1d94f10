"""The reference individuals, and the corrected components that are fitted to them."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from traitwise import Bools, Choice, Floats, Ints
from traitwise_methods.assignment.variables import Landmarks, Traits, Variables
from traitwise_methods.groups import group_means
from traitwise_methods.morphometrics.sizes import sizes_are_lost
from traitwise_methods.morphometrics.subspaces import orthonormal

#: By name, a measurement as floats or levels as whole numbers.
Confounders = Mapping[str, Floats | Ints]


@attrs.frozen(eq=False)
class References:
    """A row of variables for each individual of known group."""

    values: Floats
    log_sizes: Floats
    groups: Ints
    confounders: Confounders

    def __len__(self) -> int:
        return len(self.groups)

    def take(self, rows: Bools) -> "References":
        confounders = {name: values[rows] for name, values in self.confounders.items()}
        return References(self.values[rows], self.log_sizes[rows], self.groups[rows], confounders)

    @property
    def factor(self) -> str | None:
        """The first confounder that has levels, typically sex."""
        return next((name for name, v in self.confounders.items() if v.dtype.kind != "f"), None)

    @property
    def cells(self) -> Ints:
        """Each individual's group by its level of that confounder."""
        if self.factor is None:
            return self.groups
        levels = self.confounders[self.factor].astype(np.int64)
        return np.asarray(self.groups * (levels.max() + 1) + levels)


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
    levels: dict[str, tuple[str, ...]] = attrs.Factory(dict)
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

    def why_no_sizes(self) -> str:
        """What keeps size from being used or corrected for; nothing if it can be."""
        if not self.sized:
            return "the references' sizes are not all in one unit"
        if isinstance(self.kind, Traits) and self.kind.logged.sum() < 2:
            return "size needs two or more positive traits"
        references, _ = self.everyone()
        return "all sizes are the same" if sizes_are_lost(references.log_sizes) else ""

    def posterior_columns(self, posteriors: Floats) -> dict[str, Any]:
        """For a table: the group that each specimen is assigned to, and each group's posterior."""
        names = np.array(self.group_names, dtype=object)
        by_group = {f"p_{name}": column for name, column in zip(names, posteriors.T, strict=True)}
        return {"assigned": names[posteriors.argmax(axis=1)], **by_group}


@attrs.frozen
class Steps:
    """The transformers that stand between the variables and the classifier.

    Attributes:
        use_size: Whether log size joins the variables, which makes shape into form.
    """

    size_correction: Choice
    removal: Choice
    reduction: Choice
    seed: int
    use_size: bool = False

    def fit(self, references: References, allometry: bool, remove: bool = True) -> "Components":
        """Correct for size if asked to, then for each confounder, and reduce what is left."""
        values, sizes, size_step, removals = references.values, references.log_sizes, None, []
        if self.use_size:
            values = np.column_stack([values, sizes])
        if allometry:
            size_step = self.size_correction.build(random_state=self.seed)
            size_step.fit(values, references.cells, log_size=sizes)
            values = size_step.transform(values, log_size=sizes)
        for confounder in references.confounders.values() if remove else ():
            removals.append(step := self.removal.build(random_state=self.seed))
            values = step.fit(values, references.groups, confounder=confounder).transform(values)
        reduction = self.reduction.build(random_state=self.seed)
        known = np.asarray(reduction.fit_transform(values), dtype=np.float64)
        contrasts = [step.contrasts_ for step in (size_step, *removals) if step is not None]
        removed = orthonormal(np.hstack(contrasts)) if contrasts else known[:, :0]
        return Components(self.use_size, size_step, removals, reduction, known, removed)


@attrs.frozen(eq=False)
class Components:
    """The fitted `Steps`.

    Attributes:
        known: The references' scores.
        removed: A basis of the contrasts among the references whose effects were removed.
    """

    use_size: bool
    size_correction: Any
    removals: list[Any]
    reduction: Any
    known: Floats
    removed: Floats

    def needs_sizes(self, values: Floats) -> bool:
        """Whether a specimen's scores depend on its size, as tried on some rows."""
        small, large = (self.scores(values, np.full(len(values), size)) for size in (0.0, 1.0))
        return not np.allclose(small, large)

    def scores(self, values: Floats, log_sizes: Floats) -> Floats:
        if not len(values):
            return self.known[:0]
        if self.use_size:
            values = np.column_stack([values, log_sizes])
        if self.size_correction is not None:
            values = self.size_correction.transform(values, log_size=log_sizes)
        for step in (*self.removals, self.reduction):
            values = step.transform(values)
        return np.asarray(values, dtype=np.float64)
