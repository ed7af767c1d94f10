"""Learning what the mixed model gets wrong for one trait."""

from typing import Self

import attrs
import numpy as np
from scipy import optimize

from traitwise import Bools, Floats, Ints
from traitwise_methods.comparative.mixed_model.posterior import LeftOut
from traitwise_methods.learning import Forest, Grower, Rules, out_of_bag

_PENALTIES = np.array([3, 10, 30, 100, 300, 1e3, 1e9])
_RIDGE_FOLDS = 8
#: Trees on many rows are steadier, so fewer do.
_TREES, _MANY_ROWS, _MOST_TRIES = 64, 4000, 32
_JITTER = 0.25
#: Rounding keeps the noise of arithmetic from deciding where a tree splits.
_DIGITS = 5
#: The weights of the ridge and the forest that are assumed, and the imaginary rows behind them.
_PRIOR_WEIGHTS, _PRIOR_ROWS = np.array([0.5, 0.6]), 20


@attrs.frozen(eq=False)
class Evidence:
    """What is known of rows whose target is hidden: the mixed model's view, and the categories."""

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
    """A ridge on the categories plus a forest on everything, each weighted out of sample."""

    target: int
    size_axis: Floats
    frequencies: Floats
    effects: Floats
    forest: Forest
    weights: Floats

    @classmethod
    def fit(
        cls, evidence: Evidence, target: int, truth: Floats, groups: Ints, rng: np.random.Generator
    ) -> Self:
        """Fit to leave-out errors, which are shared within ``groups``."""
        values, groups = evidence.mixed.values, np.unique(groups, return_inverse=True)[1]
        errors = (truth - values[:, target]).round(_DIGITS)
        size_axis = np.linalg.eigh(np.atleast_2d(np.cov(values.T)))[1][:, -1].copy()
        frequencies = evidence.indicators.mean(axis=0)
        folds = rng.permutation(groups.max() + 1)[groups] % _RIDGE_FOLDS
        effects, by_ridge = _ridge(evidence.indicators - frequencies, errors, folds)
        features = evidence.jittered(rng).features(target, size_axis)
        tries = max(1, min(features.shape[1] // 2, _MOST_TRIES))
        rules = Rules(tries, least_leaf=4, damping=2.0, at_rows=True)
        grower = Grower(features, rules, np.random.default_rng(rng.integers(2**32)))
        # Each tree sees half of the groups: rows bagged singly would flatter it out of bag.
        trees = _TREES if len(errors) < _MANY_ROWS else _TREES // 2
        turns = np.tile(np.arange(trees) % 2 == 0, (groups.max() + 1, 1))
        bags = [bag for bag in rng.permuted(turns, axis=1)[groups].T if bag.any()]
        grown = [grower.tree(errors, bag) for bag in bags]
        forest, by_forest = Forest.joined(grown), out_of_bag(features, grown, bags)
        prior = np.sqrt(_PRIOR_ROWS * np.mean(errors**2))
        design = np.vstack([np.column_stack([by_ridge, by_forest]), prior * np.eye(2)])
        weights, _ = optimize.nnls(design, np.append(errors, prior * _PRIOR_WEIGHTS))
        return cls(target, size_axis, frequencies, effects, forest, weights.clip(max=1.5))

    def predict(self, evidence: Evidence) -> Floats:
        """What to add to the mixed model's prediction."""
        by_ridge = (evidence.indicators - self.frequencies) @ self.effects
        by_forest = self.forest.predict(evidence.features(self.target, self.size_axis))[:, 0]
        return np.asarray(self.weights @ [by_ridge, by_forest])


def _ridge(X: Floats, y: Floats, folds: Ints) -> tuple[Floats, Floats]:
    """The coefficients and held-out predictions of the penalty that predicts best."""
    gram, moments, held_out = X.T @ X, X.T @ y, np.zeros((len(y), len(_PENALTIES)))
    for fold in range(_RIDGE_FOLDS):
        tested = X[rows := folds == fold]
        variances, axes = np.linalg.eigh(gram - tested.T @ tested)
        scores = (moments - y[rows] @ tested) @ axes
        held_out[rows] = tested @ (axes @ (scores[:, None] / (variances[:, None] + _PENALTIES)))
    best = np.square(held_out - y[:, None]).sum(axis=0).argmin()
    return np.linalg.solve(gram + _PENALTIES[best] * np.eye(len(gram)), moments), held_out[:, best]
