"""The mixed model as a scikit-learn imputer."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import special
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from traitwise import Floats, InputError, Ints, Tree
from traitwise_methods.comparative.mixed_model.fitting import fit_covariances
from traitwise_methods.comparative.mixed_model.posterior import Design, Posterior
from traitwise_methods.comparative.mixed_model.training import Training

#: The cost grows with the cube of the traits, so a wider table lends only its best predictors.
_MOST_TRAITS = 40
#: The share of those that may be there by chance, and how many are taken whatever the evidence.
_FALSE_DISCOVERIES, _FEWEST_PREDICTORS = 0.1, 3


class PhyloMixed(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Fills numeric gaps from the row's other traits, its species and that species' relatives.

    Time and memory are linear in rows and tips. With one row per species S merges into W; without
    a tree R drops out; without species only W is left. Rows given to `transform` inform each other
    as well, and ``tree`` may be replaced after fitting by one that holds more species.

    Args:
        tree: The phylogeny of the species in the table's index.
        targets: The columns that matter; all of them if None.
        shrinkage: The strength of the penalty on R, S and W; 0 for maximum likelihood.
        steps: The most quasi-Newton steps.
        random_state: Seeds subclasses; the mixed model itself is not random.

    Attributes:
        covariances_: R, S and W of the standardised traits, R per mean root-to-tip distance.
        modelled_: Those traits' positions among the numeric columns.
    """

    def __init__(
        self,
        tree: Tree | None = None,
        targets: Sequence[str] | None = None,
        shrinkage: float = 1.0,
        steps: int = 20,
        random_state: int | None = None,
    ) -> None:
        self.tree = tree
        self.targets = targets
        self.shrinkage = shrinkage
        self.steps = steps
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        if not (isinstance(self.steps, int | np.integer) and self.steps >= 0):
            raise InputError(f"steps must be a whole number from 0 up, not {self.steps!r}.")
        if not (isinstance(self.shrinkage, int | float) and 0 <= self.shrinkage < np.inf):
            raise InputError(f"shrinkage must be a number from 0 up, not {self.shrinkage!r}.")
        numbers = self._numbers(X, reset=True)
        columns = pd.DataFrame(numbers)
        self.centres_, self.scales_ = columns.mean().to_numpy(), columns.std().to_numpy()
        is_target = np.ones(numbers.shape[1], dtype=bool)
        if self.targets is not None and isinstance(X, pd.DataFrame):
            is_target = X.columns[self.numeric_].isin(self.targets)
        self.modelled_ = _worth_modelling(columns, is_target)
        self.is_target_ = is_target[self.modelled_]
        self.training_ = Training.of(self._standardised(numbers), X)
        self.numbers_ = numbers.copy()
        if self.modelled_.size:
            self._learn(X, *self.training_.design(self.tree))
        return self

    def check_loaded(self) -> None:
        """Refuse a state from a model file that would lead the kernels outside their arrays."""
        size, (rows, width), kept = len(self.modelled_), self.numbers_.shape, self.training_
        shapes = [
            (self.covariances_, (3, size, size)) if size else (self.modelled_, (0,)),
            (kept.values, (rows, size)),
            *((array, (rows,)) for array in (kept.order, kept.species)),
            *((array, (size,)) for array in (self.modelled_, self.is_target_)),
            *((array, (width,)) for array in (self.centres_, self.scales_)),
        ]
        species = 1 if kept.names is None else len(kept.names)
        bounds = [(self.modelled_, width), (kept.order, rows), (kept.species, species)]
        if any(array.shape != shape for array, shape in shapes) or not all(
            np.isin(indices, np.arange(stop)).all() for indices, stop in bounds
        ):
            raise ValueError("The mixed model's arrays do not match each other.")

    def _learn(self, X: Any, design: Design, values: Floats) -> None:
        self.covariances_ = fit_covariances(design, values, self.shrinkage, self.steps)

    def _expect(
        self, X: Any, posterior: Posterior, values: Floats, rows: Ints, variances: Floats
    ) -> Floats:
        return posterior.fill(values)[0][rows]

    def complete(self, X: Any = None) -> tuple[Floats, Floats]:
        """Each numeric cell's predictive mean and standard deviation, which is 0 if measured."""
        check_is_fitted(self)
        numbers = self.numbers_ if X is None else self._numbers(X, reset=False)
        means = np.tile(self.centres_, (len(numbers), 1))
        spreads = np.tile(np.nan_to_num(self.scales_), (len(numbers), 1))
        if self.modelled_.size:
            if X is None:
                (design, values), rows = self.training_.design(self.tree), self.training_.places
            else:
                new = self._standardised(numbers)
                design, values, rows = self.training_.extended(self.tree, new, X)
            posterior, scales = Posterior(design, self.covariances_), self.scales_[self.modelled_]
            variances = posterior.variances(rows)
            means[:, self.modelled_] += self._expect(X, posterior, values, rows, variances) * scales
            spreads[:, self.modelled_] *= np.sqrt(variances)
        gaps = np.isnan(numbers)
        return np.where(gaps, means, numbers), spreads * gaps

    def errors(self, rng: np.random.Generator) -> Iterator[Floats]:
        """Endless joint draws of the training table's numeric cells, less their means."""
        places, posterior = self.training_.places, None
        if self.modelled_.size:
            posterior = Posterior(self.training_.design(self.tree)[0], self.covariances_)
        while True:
            drawn = np.zeros((len(places), len(self.scales_)))
            if posterior is not None:
                scales = self.scales_[self.modelled_]
                drawn[:, self.modelled_] = posterior.draw_errors(rng)[places] * scales
            yield drawn

    def transform(self, X: Any) -> Any:
        return self._filled(X, self.complete(X)[0])

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        return self._filled(X, self.fit(X).complete()[0])

    def _filled(self, X: Any, means: Floats) -> Any:
        if not isinstance(X, pd.DataFrame):
            return means
        filled = X.copy()
        filled[X.columns[self.numeric_]] = means
        return filled

    def _numbers(self, X: Any, reset: bool) -> Floats:
        checks = {"dtype": np.float64, "ensure_all_finite": "allow-nan", "order": "C"}
        is_frame = isinstance(X, pd.DataFrame)
        X = validate_data(self, X, reset=reset, skip_check_array=is_frame, **checks)
        if reset:
            kinds = [dtype.kind for dtype in X.dtypes] if is_frame else ["f"] * X.shape[1]
            self.numeric_ = np.isin(kinds, list("iuf"))
        numbers: Floats = check_array(X.loc[:, self.numeric_], **checks) if is_frame else X
        return numbers

    def _standardised(self, numbers: Floats) -> Floats:
        at = self.modelled_
        return np.ascontiguousarray((numbers[:, at] - self.centres_[at]) / self.scales_[at])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _worth_modelling(columns: pd.DataFrame, is_target: Any) -> Ints:
    """The columns that vary or, if too many, the targets and the predictors that follow one.

    The best of many useless predictors look good, so they must pass Benjamini and Hochberg's test.
    """
    varied = np.flatnonzero(columns.max() > columns.min())
    if len(varied) <= _MOST_TRAITS or is_target[varied].all():
        return varied
    targets, predictors = varied[is_target[varied]], varied[~is_target[varied]]
    scores = ((columns - columns.mean()) / columns.std()).fillna(0).to_numpy()
    x, y = scores[:, predictors], scores[:, targets]
    by_chance = np.sqrt(np.square(x).T @ (y != 0)).clip(1e-9)
    evidence = np.abs(x.T @ y / by_chance).max(axis=1, initial=0)
    order, ranks = np.argsort(-evidence, kind="stable"), np.arange(len(predictors)) + 1
    expected = 2 * special.ndtr(-evidence[order]) * len(predictors) * len(targets)
    count = ranks[expected <= _FALSE_DISCOVERIES * ranks].max(initial=_FEWEST_PREDICTORS)
    room = max(_MOST_TRAITS - len(targets), _MOST_TRAITS // 4)
    return np.union1d(targets, predictors[order[: min(count, room)]])
