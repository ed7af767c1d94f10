"""One estimator of a pipeline, given what it asks for."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from traitwise import Choice, Floats, Ints, offers
from traitwise_methods import learning

#: Columns by name, with an entry for each row asked about: ``predicted`` and ``spread``.
Answer = dict[str, NDArray[Any]]


class Step(learning.Estimator):
    """An estimator, and whether it takes a DataFrame and text columns in place of a matrix.

    Args:
        knows_spread: Whether its ``predict`` can return standard deviations.
    """

    def __init__(
        self, estimator: Any, takes_frame: bool, takes_categories: bool, knows_spread: bool
    ) -> None:
        self.estimator = estimator
        self.takes_frame = takes_frame
        self.takes_categories = takes_categories
        self.knows_spread = knows_spread

    @classmethod
    def of(cls, choice: Choice, **supplies: object) -> Self:
        """A regressor tunes whatever its grid holds and its spec leaves open."""

        def built(value: object) -> object:
            if isinstance(value, list):
                return [built(item) for item in value]
            return cls.of(value, **supplies) if isinstance(value, Choice) else value

        component, parameters = (
            choice.component,
            {k: built(v) for k, v in choice.parameters.items()},
        )
        estimator = Choice(choice.role, component, choice.label, parameters).build(**supplies)
        knows_spread = "return_std" in _parameters_of(estimator.__class__, "predict")
        grid = {k: list(values) for k, values in component.grid.items() if k not in parameters}
        if grid and choice.role.endswith("regressor"):
            estimator = learning.Tuned(estimator, grid)
        takes_categories = "categories" in component.accepts
        takes_frame = takes_categories or any(part.needs for part in choice.components())
        return cls(estimator, takes_frame, takes_categories, knows_spread)

    def view(self, X: Any) -> Any:
        """A copy, since an estimator may work in place on what others will be given too."""
        return X.copy() if self.takes_frame else np.array(X, dtype=np.float64)

    def fit(self, X: Any, y: Floats, groups: Any = None, once: Any = None) -> Self:
        named = _parameters_of(self.estimator.__class__, "fit")
        extras = {k: v for k, v in {"groups": groups, "once": once}.items() if k in named}
        self.estimator.fit(self.view(X), y, **extras)
        return self

    def predict(self, X: Any) -> Floats:
        return _column(self.estimator.predict(self.view(X)), len(X))

    def answer(self, X: Any) -> Answer:
        """A regressor's predictions, with its own standard deviations if it has any."""
        if not self.knows_spread:
            return {"predicted": self.predict(X), "spread": np.ones(len(X))}
        means, spreads = self.estimator.predict(self.view(X), return_std=True)
        return {"predicted": _column(means, len(X)), "spread": _column(spreads, len(X)).clip(1e-12)}

    def fit_and_answer(
        self, X: Any, y: Floats, new: Any, groups: Callable[[], Ints], once: Any
    ) -> Answer:
        """`fit` and then `answer`, in one call if the regressor offers that."""
        if self.knows_spread or not offers(self.estimator, "predict_grid"):
            return self.fit(X, y, groups().copy(), once).answer(new)
        predicted = self.estimator.predict_grid(self.view(X), y, self.view(new), [{}])
        return {"predicted": predicted[:, 0], "spread": np.ones(len(new))}

    def map(self, X: pd.DataFrame, fitting: bool) -> Any:
        """What a transformer or imputer makes of a table."""
        method = self.estimator.fit_transform if fitting else self.estimator.transform
        return method(self.view(X))


@cache
def _parameters_of(kind: Any, method: str) -> frozenset[str]:
    found = getattr(kind, method, None)
    return frozenset(inspect.signature(found).parameters if callable(found) else ())


def _column(values: Any, rows: int) -> Floats:
    return np.asarray(values, dtype=np.float64).reshape(rows)
