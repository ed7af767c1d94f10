"""The mixed model, plain and corrected, as imputers."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, Floats, Ints, Tree
from traitwise_methods import comparative
from traitwise_plugins.imputers.base import GapFiller


class PhyloMixed(GapFiller):
    """Fills numeric gaps from the rest of the row, its species and that species' relatives.

    The parameters are those of `comparative.fit_mixed_model`. ``tree`` may be replaced after
    fitting by one that holds more species.

    Attributes:
        models_: A fitted model for each of the `comparative.target_blocks`: one, unless the table
            is wide. A column that is in none is filled with its mean.
    """

    capabilities = frozenset({"complete_trait", "draws"})
    _robust = False

    def __init__(
        self,
        tree: Tree | None = None,
        targets: Sequence[str] | None = None,
        shrinkage: float = 1.0,
        steps: int = 10,
        random_state: int | None = None,
        small_samples: bool = True,
        effects: bool = True,
    ) -> None:
        self.tree = tree
        self.targets = targets
        self.shrinkage = shrinkage
        self.steps = steps
        self.random_state = random_state
        self.small_samples = small_samples
        self.effects = effects

    def fit(self, X: Any, y: Any = None, errors: pd.DataFrame | None = None) -> Self:
        table = self._frame(X, fitting=True)
        targets = self.targets if isinstance(X, pd.DataFrame) else None
        self.numbers_ = table.select_dtypes("number").copy()
        self.blocks_ = comparative.target_blocks(table, targets)
        self.models_ = [
            comparative.fit_mixed_model(
                table[columns],
                self.tree,
                targets=own,
                errors=errors,
                robust=self._robust,
                small_samples=self.small_samples,
                effects=self.effects,
                shrinkage=self.shrinkage,
                steps=self.steps,
            )
            for own, columns in self.blocks_
        ]
        self.placing_ = list(self._placing())
        return self

    def complete(self, X: Any = None) -> tuple[Floats, Floats]:
        """Each numeric cell's predictive mean and standard deviation, which is 0 if measured."""
        table = None if X is None else self._frame(X, fitting=False)
        numbers = self.numbers_ if table is None else table[self.numbers_.columns]
        values = numbers.to_numpy(np.float64, na_value=np.nan)
        gaps = np.isnan(values)
        means, spreads = zip(*(self._filler(at).fill(table) for at in self._parts), strict=True)
        return (
            self._joined(np.where(gaps, self.numbers_.mean(), values), means),
            self._joined(np.where(gaps, self.numbers_.std().fillna(0), 0), spreads),
        )

    def complete_trait(self, X: pd.DataFrame, name: str) -> tuple[Floats, Floats]:
        """`complete`, for one target."""
        at = next((at for at in self._parts if name in self.blocks_[at].targets), 0)
        means, spreads = self._fill_trait(at, X, name)
        return means[name].to_numpy(), spreads[name].to_numpy()

    def errors(self, rng: np.random.Generator) -> Iterator[Floats]:
        """Endless joint draws of the training table's numeric cells, less their means."""
        for parts in zip(*(model.errors(rng) for model in self.models_), strict=True):
            yield self._joined(np.zeros(self.numbers_.shape), parts)

    def draws(self, rng: np.random.Generator) -> Iterator[Floats]:
        """Endless proper imputations of the training table's numeric columns."""
        means = self.numbers_.fillna(self.numbers_.mean()).to_numpy(np.float64)
        for parts in zip(*(self._filler(at).draws(rng) for at in self._parts), strict=True):
            yield self._joined(means.copy(), parts)

    def transform(self, X: Any) -> Any:
        return self._filled(X, self.complete(X)[0])

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        return self._filled(X, self.fit(X).complete()[0])

    @property
    def _parts(self) -> range:
        return range(len(self.blocks_))

    def _filler(self, at: int) -> Any:
        model = self.models_[at]
        return model if model.tree is self.tree else attrs.evolve(model, tree=self.tree)

    def _fill_trait(self, at: int, table: pd.DataFrame, name: str) -> Any:
        return self._filler(at).fill(table)

    def _placing(self) -> Iterator[tuple[int, Ints, Bools]]:
        """A block's number, and where some of its columns go; each target's own block is last."""
        for own_only in (False, True):
            for at, model in enumerate(self.models_):
                names = model.scaling.centres.index
                kept = names.isin(self.blocks_[at].targets) == own_only
                yield at, self.numbers_.columns.get_indexer(names[kept]), kept

    def _joined(self, whole: Floats, parts: Sequence[Any]) -> Floats:
        """The blocks' columns written into the whole."""
        for at, places, kept in self.placing_:
            whole[:, places] = np.asarray(parts[at])[:, kept]
        return whole

    def _filled(self, X: Any, means: Floats) -> Any:
        if not isinstance(X, pd.DataFrame):
            return means
        filled = X.copy()
        filled[self.numbers_.columns] = means
        return filled


class Auto(PhyloMixed):
    """The mixed model, robust to slips, with `comparative.correct_mixed_model`'s corrections."""

    capabilities = PhyloMixed.capabilities | {"expecting"}
    _robust = True
    _unmeasured_species: tuple[bool, ...] = (True, False)

    def expecting(self, unmeasured_species: bool) -> Self:
        """Save half of the fit, when only one kind of gap will be asked about."""
        self._unmeasured_species = (unmeasured_species,)
        return self

    def fit(self, X: Any, y: Any = None, errors: pd.DataFrame | None = None) -> Self:
        self.corrected_ = [
            comparative.correct_mixed_model(model, self.random_state or 0, self._unmeasured_species)
            for model in super().fit(X, errors=errors).models_
        ]
        return self

    def _filler(self, at: int) -> Any:
        return attrs.evolve(self.corrected_[at], model=super()._filler(at))

    def _fill_trait(self, at: int, table: pd.DataFrame, name: str) -> Any:
        return self._filler(at).fill(table, name)
