"""Learning what the mixed model gets wrong for one trait."""

from typing import Self

import attrs
import numpy as np

from traitwise import Bools, Floats, Ints
from traitwise_methods.comparative.mixed_model.posterior import LeftOut
from traitwise_methods.learning import Forest, Grower, Rules, out_of_bag

_TREES, _MOST_TRIES, _JITTER = 32, 16, 0.25
#: A leaf has this many rows, and one more for each so many in the table.
_LEAST_LEAF, _ROWS_PER_MORE = 4, 300
#: The forest's weight as assumed, the imaginary groups behind that, and the real ones below which
#: half as much is assumed.
_PRIOR_WEIGHT, _PRIOR_GROUPS, _FEW_GROUPS = 0.7, 20, 60
#: Rounding keeps the noise of arithmetic from deciding where a tree splits.
_DIGITS = 5


@attrs.frozen(eq=False)
class Evidence:
    """What is known of rows whose target is hidden: the mixed model's view, and common levels."""

    mixed: LeftOut
    shown: Bools
    indicators: Bools

    def __getitem__(self, rows: Ints | Bools) -> "Evidence":
        mixed = LeftOut(*(part[rows] for part in self.mixed))
        return Evidence(mixed, self.shown[rows], self.indicators[rows])

    def jittered(self, rng: np.random.Generator) -> "Evidence":
        """With a little noise in what was predicted.

        A mean that leaves one row out is lower the higher that row is. Among rows that are alike
        otherwise, a forest would read the answer from its last digits.
        """
        values, variances, species = self.mixed
        noise = _JITTER * np.sqrt(variances) * rng.standard_normal(values.shape)
        return attrs.evolve(self, mixed=LeftOut(values + noise, variances, species + noise))

    def features(self, target: int, size_axis: Floats) -> Floats:
        """Traits as they are, apart from size, and apart from their species' means."""
        values, variances, species = self.mixed
        shape = values - np.outer(values @ size_axis, size_axis)
        own = [variances[:, target], species[:, target], self.shown, self.indicators]
        return np.column_stack([values, shape, values - species, *own]).round(_DIGITS)


@attrs.frozen(eq=False)
class Correction:
    """A forest of the mixed model's errors, weighted by how well it does out of sample.

    Attributes:
        remaining: The share of the squared error that it leaves.
        is_real: Whether it removes more than chance would, by three standard errors.
    """

    target: int
    size_axis: Floats
    forest: Forest
    weight: float
    remaining: float
    is_real: bool

    @classmethod
    def fit(
        cls, evidence: Evidence, target: int, truth: Floats, groups: Ints, rng: np.random.Generator
    ) -> Self:
        """Fit to leave-out errors, which are shared within ``groups``."""
        values, groups = evidence.mixed.values, np.unique(groups, return_inverse=True)[1]
        errors, count = (truth - values[:, target]).round(_DIGITS), groups.max() + 1
        size_axis = np.linalg.eigh(np.atleast_2d(np.cov(values.T)))[1][:, -1].copy()
        features = evidence.jittered(rng).features(target, size_axis)
        tries = max(1, min(features.shape[1] // 2, _MOST_TRIES))
        rules = Rules(
            tries, least_leaf=_LEAST_LEAF + len(errors) // _ROWS_PER_MORE, damping=2.0, at_rows=True
        )
        grower = Grower(features, rules, rng)
        # Each tree sees half of the groups: rows bagged singly would flatter it out of bag.
        turns = np.tile(np.arange(_TREES) % 2 == 0, (count, 1))
        bags = [bag for bag in rng.permuted(turns, axis=1)[groups].T if bag.any()]
        grown = [grower.tree(errors, bag) for bag in bags]
        unseen = np.nan_to_num(out_of_bag(features, grown, bags)[:, 0])

        total = errors @ errors + 1e-12
        prior, assumed = _PRIOR_GROUPS * total / count, _PRIOR_WEIGHT / (1 + _FEW_GROUPS / count)
        weight = np.clip((unseen @ errors + prior * assumed) / (unseen @ unseen + prior), 0, 1.5)
        remaining = float(np.square(errors - weight * unseen).sum() / total)
        is_real = bool((1 - remaining) * count > 3**2)
        return cls(target, size_axis, Forest.joined(grown), float(weight), remaining, is_real)

    def predict(self, evidence: Evidence) -> Floats:
        """What to add to the mixed model's prediction."""
        features = evidence.features(self.target, self.size_axis)
        return self.weight * self.forest.predict(features)[:, 0]
