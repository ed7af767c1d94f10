"""The training table as the model keeps it."""

from typing import Self

import attrs
import numpy as np
import pandas as pd

from traitwise import Floats, InputError, Ints, Tree, name_key, species_codes
from traitwise_methods.comparative.mixed_model.layout import Layout
from traitwise_methods.comparative.mixed_model.posterior import Design

#: The most entries in one stack of per-node matrices; a fit holds about six such stacks.
_MOST_ENTRIES = 200_000_000


@attrs.frozen(eq=False)
class Training:
    """Standardised traits in a canonical order, so that the table's own order cannot matter.

    Attributes:
        values: Rows by traits, NaN in the gaps.
        order: The position in the table of each row.
        names: The species, or None if the table has none.
        species: Each row's position in ``names``.
    """

    values: Floats
    order: Ints
    names: list[str] | None
    species: Ints

    @classmethod
    def of(cls, values: Floats, table: object) -> Self:
        codes, names = species_codes(table) or (np.zeros(len(values), dtype=np.int64), None)
        if names is None:
            order = np.lexsort([*values.T, codes])
            return cls(values[order], order, None, codes)
        _, ranks = np.unique([name_key(name) for name in names], return_inverse=True)
        order = np.lexsort([*values.T, ranks[codes]])
        species, first_seen = pd.factorize(codes[order])
        return cls(values[order], order, [names[code] for code in first_seen], species)

    @property
    def places(self) -> Ints:
        """Where each row of the table is now."""
        return np.argsort(self.order)

    def design(self, tree: Tree | None, whole: bool = False) -> tuple[Design, Floats]:
        """The design of the training rows, and their values with zeros in the gaps."""
        return self._design(tree, self.values, self.names, self.species, whole)

    def extended(
        self, tree: Tree | None, values: Floats, table: object
    ) -> tuple[Design, Floats, Ints]:
        """The same with more rows, and where each is. A training row does not count twice."""
        names, species = self.names, np.zeros(len(values), dtype=np.int64)
        if self.names is not None:
            codes, given = species_codes(table) or (np.arange(len(values)), [""] * len(values))
            known = {name_key(name): at for at, name in enumerate(self.names) if name}
            found = np.array([known.get(name_key(name), -1) for name in given])
            names = self.names + [name for name, at in zip(given, found, strict=True) if at < 0]
            found[found < 0] = np.arange(len(self.names), len(names))
            species = found[codes]
        every, groups = np.vstack([self.values, values]), np.append(self.species, species)
        # Each row without a name is a species of its own, so only its values can identify it.
        keys = np.where(np.array(names or [""])[groups] == "", -1, groups)
        hashes = pd.util.hash_pandas_object(pd.DataFrame(every, keys)).to_numpy()
        _, first, which = np.unique(hashes, return_index=True, return_inverse=True)
        trained = len(self.values)
        places = first[which[trained:]]
        is_new = places >= trained
        places[is_new] = trained + np.arange(is_new.sum())
        kept = np.append(np.ones(trained, dtype=bool), is_new)
        return *self._design(tree, every[kept], names, groups[kept]), places

    def _design(
        self,
        tree: Tree | None,
        values: Floats,
        names: list[str] | None,
        species: Ints,
        whole: bool = False,
    ) -> tuple[Design, Floats]:
        if names is None or self.names is None or len(self.names) == 1:
            layout = Layout.without_species(len(values))
        else:
            layout = Layout.on_tree(tree, names, species, len(self.names), whole)
        design = Design(layout, ~np.isnan(values))
        if (len(layout.parents) + len(design.patterns)) * values.shape[1] ** 2 > _MOST_ENTRIES:
            raise InputError(
                f"{values.shape[1]:,} traits are too many for the mixed model on a table of this "
                "size; name fewer --targets at a time."
            )
        return design, np.nan_to_num(values)
