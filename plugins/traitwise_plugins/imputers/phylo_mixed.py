"""The mixed model, plain and corrected, as imputers."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from traitwise import Floats, Tree
from traitwise_methods import comparative
from traitwise_plugins.imputers.base import GapFiller


class PhyloMixed(GapFiller):
    """Fills numeric gaps from the row's other traits, its species and that species' relatives.

    The parameters are those of `comparative.fit_mixed_model`, and ``model_`` is its result.
    ``tree`` may be replaced after fitting by one that holds more species.
    """

    _robust = False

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
        self.model_ = comparative.fit_mixed_model(
            self._frame(X, fitting=True),
            self.tree,
            targets=self.targets if isinstance(X, pd.DataFrame) else None,
            robust=self._robust,
            shrinkage=self.shrinkage,
            steps=self.steps,
        )
        return self

    def complete(self, X: Any = None) -> tuple[Floats, Floats]:
        """Each numeric cell's predictive mean and standard deviation, which is 0 if measured."""
        table = None if X is None else self._frame(X, fitting=False)
        means, spreads = self._on_tree().fill(table)
        return means.to_numpy(copy=True), spreads.to_numpy(copy=True)

    def errors(self, rng: np.random.Generator) -> Iterator[Floats]:
        """Endless joint draws of the training table's numeric cells, less their means."""
        return self.model_.errors(rng)

    def transform(self, X: Any) -> Any:
        return self._filled(X, self.complete(X)[0])

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        return self._filled(X, self.fit(X).complete()[0])

    def _on_tree(self) -> Any:
        return attrs.evolve(self.model_, tree=self.tree)

    def _filled(self, X: Any, means: Floats) -> Any:
        if not isinstance(X, pd.DataFrame):
            return means
        filled = X.copy()
        filled[self.model_.centres.index] = means
        return filled


class Auto(PhyloMixed):
    """The mixed model, robust to slips, with `comparative.correct_mixed_model`'s corrections."""

    capabilities = frozenset({"expecting"})
    _robust = True
    _unmeasured_species: tuple[bool, ...] = (True, False)

    def expecting(self, unmeasured_species: bool) -> Self:
        """Save half of the fit, when only one kind of gap will be asked about."""
        self._unmeasured_species = (unmeasured_species,)
        return self

    def fit(self, X: Any, y: Any = None) -> Self:
        model, seed = super().fit(X).model_, self.random_state or 0
        self.corrected_ = comparative.correct_mixed_model(model, seed, self._unmeasured_species)
        return self

    def _on_tree(self) -> Any:
        return attrs.evolve(self.corrected_, model=super()._on_tree())
