"""Learning what the mixed model gets wrong for one trait."""

from typing import Self

import attrs
import numpy as np

from traitwise import Bools, Floats, Ints
from traitwise_methods.comparative.mixed_model.posterior import LeftOut
from traitwise_methods.learning import Forest, Grower, Rules

#: Trees on few rows are less steady, and cheap, so twice as many are grown.
_TREES, _FEW_ROWS = 32, 400
_MOST_TRIES, _JITTER = 16, 0.25
#: A leaf needs one more row for each so many in the table.
_ROWS_PER_MORE = 300
#: The forest's weight as assumed, the imaginary groups behind that, and the real ones below which
#: half as much is assumed.
_PRIOR_WEIGHT, _PRIOR_GROUPS, _FEW_GROUPS = 0.7, 20, 30
#: A trait is taken for curved if the first forest leaves less than this share of the error.
_CURVED = 0.9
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

    def row(self, target: int) -> Floats:
        """The other traits, and the categories."""
        others = np.delete(self.mixed.values, target, axis=1)
        return np.column_stack([others, self.shown, self.indicators]).round(_DIGITS)

    def features(self, target: int, size_axis: Floats) -> Floats:
        """Traits as they are, apart from size, and apart from their species' means."""
        values, variances, species = self.mixed
        shape = values - np.outer(values @ size_axis, size_axis)
        own = [variances[:, target], species[:, target], self.shown, self.indicators]
        return np.column_stack([values, shape, values - species, *own]).round(_DIGITS)


@attrs.frozen(eq=False)
class Correction:
    """Forests that improve on the mixed model, weighted by how well they do out of sample.

    The first learns its errors. If that plainly helps, the trait is not linear, and relatives will
    have been credited with some of the curve; so a second learns the trait afresh from its row.

    Attributes:
        remaining: The share of the squared error that they leave.
        is_real: Whether the first removes more than chance would, by three standard errors.
    """

    target: int
    size_axis: Floats
    forests: list[Forest]
    weights: Floats
    remaining: float
    is_real: bool

    @classmethod
    def fit(
        cls, evidence: Evidence, target: int, truth: Floats, groups: Ints, rng: np.random.Generator
    ) -> Self:
        """Fit to leave-out errors, which are shared within ``groups``."""
        values = evidence.mixed.values
        errors = (truth - values[:, target]).round(_DIGITS)
        groups = np.unique(groups, return_inverse=True)[1]
        count = groups.max() + 1
        size_axis = np.linalg.eigh(np.atleast_2d(np.cov(values.T)))[1][:, -1].copy()
        evidence = evidence.jittered(rng)
        leaf = len(errors) // _ROWS_PER_MORE
        # Each tree sees half of the groups: rows bagged singly would flatter it out of bag.
        trees = _TREES * (2 if len(errors) < _FEW_ROWS else 1)
        turns = np.tile(np.arange(trees) % 2 == 0, (count, 1))
        bags = [bag for bag in rng.permuted(turns, axis=1)[groups].T if bag.any()]

        features = evidence.features(target, size_axis)
        tries = max(1, min(features.shape[1] // 2, _MOST_TRIES))
        rules = Rules(tries, least_leaf=leaf + 4, damping=2.0, at_rows=True)
        forest, unseen = _bagged(features, errors, rules, bags, rng)
        forests = [forest]
        weights, remaining = _blend(unseen[:, None], errors, count)
        is_real = bool((1 - remaining) * count > 3**2)
        if is_real and remaining < _CURVED:
            features = evidence.row(target)
            rules = Rules(min(features.shape[1], _MOST_TRIES), least_leaf=leaf + 1)
            forest, afresh = _bagged(features, truth, rules, bags, rng)
            both = np.column_stack([unseen, afresh - values[:, target]])
            forests.append(forest)
            weights, remaining = _blend(both, errors, count)
        return cls(target, size_axis, forests, weights, remaining, is_real)

    def predict(self, evidence: Evidence) -> Floats:
        """What to add to the mixed model's prediction."""
        changes = [self.forests[0].predict(evidence.features(self.target, self.size_axis))[:, 0]]
        for forest in self.forests[1:]:
            afresh = forest.predict(evidence.row(self.target))[:, 0]
            changes.append(afresh - evidence.mixed.values[:, self.target])
        return self.weights @ np.array(changes)


def _bagged(
    features: Floats, y: Floats, rules: Rules, bags: list[Bools], rng: np.random.Generator
) -> tuple[Forest, Floats]:
    """A tree for each bag, and each row's prediction by the trees that did not see it."""
    forest = Grower(features, rules, rng).forest(y, bags)
    return forest, np.nan_to_num(forest.out_of_bag(features, bags)[:, 0])


def _blend(changes: Floats, errors: Floats, groups: int) -> tuple[Floats, float]:
    """The changes' weights, by ridge regression, and the share of squared error that is left."""
    total, size = errors @ errors + 1e-12, changes.shape[1]
    prior = _PRIOR_GROUPS * total / groups
    assumed = np.eye(size)[0] * _PRIOR_WEIGHT / (1 + _FEW_GROUPS / groups)
    gram = changes.T @ changes + prior * np.eye(size)
    weights = np.linalg.solve(gram, errors @ changes + prior * assumed).clip(0, 1.5)
    return weights, float(np.square(errors - changes @ weights).sum() / total)
