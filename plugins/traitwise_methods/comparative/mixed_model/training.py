"""A table's rows as the model keeps them."""

from functools import cached_property

import attrs
import numpy as np
import pandas as pd

from traitwise import Floats, InputError, Ints, Tree, name_key, species_codes
from traitwise_methods.comparative.mixed_model.layout import Layout
from traitwise_methods.comparative.mixed_model.posterior import Sampling

#: The most entries in one stack of per-node matrices; a fit holds about eight such stacks.
_MOST_ENTRIES = 150_000_000


@attrs.frozen(eq=False, slots=False)
class Training:
    """Standardised traits in a canonical order, so that the table's own order cannot matter.

    Attributes:
        values: Rows by traits, NaN in the gaps.
        errors: The known error variance of each value, if any is known.
        levels: Rows by categorical columns: each cell's position among all their levels.
        names: The species, or None if the table has none.
        species: Each row's position in ``names``.
        trained: How many of the species, the first, were fitted.
    """

    values: Floats
    errors: Floats | None
    levels: Ints
    names: list[str] | None
    species: Ints
    trained: int

    @classmethod
    def of(
        cls, values: Floats, errors: Floats | None, levels: Ints, table: pd.DataFrame
    ) -> tuple["Training", Ints]:
        """A table's rows, species by species, and where each of them is now."""
        codes, names = species_codes(table) or (np.zeros(len(values), dtype=np.int64), None)
        _, ranks = np.unique([name_key(name) for name in names or [""]], return_inverse=True)
        order = np.lexsort([*levels.T, *values.T, ranks[codes]])
        species, first_seen = pd.factorize(codes[order])
        names = names and [names[code] for code in first_seen]
        errors = None if errors is None else errors[order]
        kept = cls(values[order], errors, levels[order], names, species, len(first_seen))
        return kept, np.argsort(order)

    def extended(
        self, values: Floats, levels: Ints, table: pd.DataFrame
    ) -> tuple["Training", Ints]:
        """The same with more rows, and where each is. A training row does not count twice."""
        names, species = self.names, np.zeros(len(values), dtype=np.int64)
        if self.names is not None:
            codes, given = species_codes(table) or (np.arange(len(values)), [""] * len(values))
            found = np.array([self._positions.get(name_key(name), -1) for name in given])
            names = self.names + [name for name, at in zip(given, found, strict=True) if at < 0]
            found[found < 0] = np.arange(len(self.names), len(names))
            species = found[codes]
        hashes = np.append(self._hashes, _hashes(values, levels, names, species))
        _, first, which = np.unique(hashes, return_index=True, return_inverse=True)
        places = first[which[len(self.values) :]]
        is_new = places >= len(self.values)
        places[is_new] = len(self.values) + np.arange(is_new.sum())
        errors = None if self.errors is None else np.pad(self.errors, ((0, is_new.sum()), (0, 0)))
        values = np.concatenate([self.values, values[is_new]])
        levels = np.concatenate([self.levels, levels[is_new]])
        species = np.concatenate([self.species, species[is_new]])
        return Training(values, errors, levels, names, species, self.trained), places

    def sampling(self, tree: Tree | None, whole: bool = False) -> Sampling:
        """Where the rows hang on a tree, and their patterns of gaps."""
        if self.names is None or self.trained == 1:
            layout = Layout.without_species(len(self.values))
        else:
            layout = Layout.on_tree(tree, self.names, self.species, self.trained, whole)
        sampling, size = Sampling(layout, ~np.isnan(self.values), self.errors), self.values.shape[1]
        if (len(layout.parents) + len(sampling.patterns)) * size**2 > _MOST_ENTRIES:
            raise InputError(
                f"{size:,} traits are too many for the mixed model on a table of this size; name "
                "fewer --targets and --predictors at a time."
            )
        return sampling

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name_key(name): at for at, name in enumerate(self.names or []) if name}

    @cached_property
    def _hashes(self) -> Ints:
        return _hashes(self.values, self.levels, self.names, self.species)


def _hashes(values: Floats, levels: Ints, names: list[str] | None, species: Ints) -> Ints:
    # Each row without a name is a species of its own, so only its values can identify it.
    keys = np.where(np.array(list(map(bool, names or [""])))[species], species, -1)
    cells = np.column_stack([np.nan_to_num(values, nan=np.inf), levels, keys])
    # Sums of the cells' hashes, each times an odd number for its column, wrap around at 64 bits.
    mixers = pd.util.hash_array(np.arange(cells.shape[1])) | np.uint64(1)
    hashes: Ints = pd.util.hash_array(cells.ravel()).reshape(cells.shape) @ mixers
    return hashes
