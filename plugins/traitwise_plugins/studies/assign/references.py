"""The reference individuals, and the corrected components that are fitted to them."""

from collections.abc import Mapping

import attrs
import numpy as np

from traitwise import Bools, Floats, Ints
from traitwise_methods.morphometrics.subspaces import (
    allometry_contrasts,
    confounder_contrasts,
    effect_directions,
    orthonormal,
    principal_directions,
    without,
)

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
class Components:
    """Principal components after Burnaby's correction and the removal of confounders.

    Attributes:
        axes: At right angles to all that was removed, so that scoring a specimen corrects it.
        removed: The contrasts among the references whose effects were projected out.
    """

    centre: Floats
    axes: Floats
    removed: Floats

    @classmethod
    def fit(cls, references: References, allometry: bool, remove: bool = True) -> "Components":
        centre = references.values.mean(axis=0)
        centred = references.values - centre
        confounders = references.confounders.values() if remove else ()
        contrasts = [confounder_contrasts(values, references.groups) for values in confounders]
        if allometry:
            contrasts += [allometry_contrasts(references.log_sizes, references.cells, len(centre))]
        removed = centred[:, :0]
        if contrasts:
            # Projecting out one set of effects and then another is projecting out both at once.
            removed = orthonormal(np.hstack(contrasts))
            centred = without(centred, effect_directions(centred, removed))
        return cls(centre, principal_directions(centred)[0], removed)

    def scores(self, values: Floats) -> Floats:
        return (values - self.centre) @ self.axes
