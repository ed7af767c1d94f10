"""The species behind the rows that a splitter is given."""

from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from traitwise import InputError, Ints, Tree, name_key, species_codes
from traitwise_plugins.splitters.base import measured_rows


@attrs.frozen(eq=False)
class MeasuredRows:
    """The rows with a measured target, and their species.

    Attributes:
        rows: Their positions in the table.
        species: Each one's species, numbered alphabetically so that row order does not matter.
        names: The name of each number; "" for a row of unknown species, which stands alone.
    """

    rows: Ints
    species: Ints
    names: list[str]

    @classmethod
    def of(cls, X: Any, y: Any, groups: Any, named: bool = False) -> Self:
        """Read the species from ``groups``, unless those are numbers and names are needed."""
        rows = measured_rows(X, y)
        coded = None if groups is None else species_codes(pd.Series(0, index=np.asarray(groups)))
        if coded is None and groups is not None and not named:
            coded = species_codes(pd.Series(0, index=np.asarray(groups).astype(str)))
        if (coded := coded or species_codes(X)) is None:
            raise InputError(
                "This splitter needs each row's species by name; name their column with --species "
                "or, in Python, pass them as groups."
            )
        codes, names = coded
        keys = [(name_key(name), 0 if name else code) for code, name in enumerate(names)]
        present = {keys[code]: names[code] for code in np.unique(codes[rows]).tolist()}
        if len(present) < 2:
            raise InputError("Only one species is measured, so none can be held out; use random.")
        number = {key: place for place, key in enumerate(sorted(present))}
        species = np.array([number.get(key, -1) for key in keys])[codes[rows]]
        return cls(rows, species, [present[key] for key in number])

    def on(self, tree: Tree | None) -> tuple[Tree, Ints]:
        """The tree of these species alone, and the species at each of its tips."""
        if not isinstance(tree, Tree):
            raise InputError("This splitter needs a tree; give one with --tree.")
        tips = tree.locate(self.names)
        placed = np.flatnonzero(tips >= 0)
        if len(placed) < 2:
            raise InputError(
                "Fewer than two measured species are in the tree; check that their names agree."
            )
        return tree.prune(tips[placed]), placed[np.argsort(tips[placed])]

    def rows_of(self, species: Ints) -> Ints:
        """The rows of some species."""
        chosen = np.zeros(len(self.names), dtype=bool)
        chosen[species] = True
        return self.rows[chosen[self.species]]
