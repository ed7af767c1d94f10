"""Shapes as rows of variables, matched by name to a tree and to what is known of them."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import attrs
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from traitwise import Floats, InputError, Ints, Tree, match_tree
from traitwise_methods.morphometrics.alignment import Aligned
from traitwise_methods.morphometrics.labelled import labels_of, matrix, places_of

#: Superimposed specimens, a DataFrame indexed by name, or an array with a row for each.
ShapeVariables: TypeAlias = Aligned | pd.DataFrame | ArrayLike


@attrs.frozen(eq=False)
class ShapeRows:
    """Shape variables, in the order of the tips if there is a tree.

    Attributes:
        names: The rows' names as they were given, or None.
        numbers: An index of whole numbers, which matches another such but never a name.
        order: Where each row stood as it was given.
        tree: The tree of these rows alone, resolved so that nothing depends on how it was written.
    """

    values: Floats
    names: Sequence[str] | None
    numbers: Sequence[str] | None
    order: Ints
    tree: Tree | None

    @classmethod
    def of(cls, shapes: ShapeVariables, tree: Tree | None = None) -> "ShapeRows":
        """Rows without names are taken to be in the order of the tree's tips."""
        names: Sequence[str] | None
        if isinstance(shapes, Aligned):
            values, names, numbers = matrix(shapes.coordinates), shapes.ids or None, None
        elif _is_numbered(shapes):
            values, names, numbers = matrix(shapes), None, labels_of(shapes)
        else:
            values, names, numbers = matrix(shapes), labels_of(shapes), None
        if tree is None:
            return cls(values, names, numbers, np.arange(len(values)), None)
        names = names or tree.tip_names
        pruned, _ = match_tree(names, tree, what="the shapes").pruned()
        if pruned.n_tips != len(values):
            raise InputError(
                f"There are {len(values):,} shapes for {pruned.n_tips:,} tips; give one for each "
                "species, such as its mean."
            )
        resolved = pruned.resolved()
        order = resolved.locate(names).argsort()
        return cls(values[order], names, numbers, order, resolved)

    def beside(self, known: Any) -> pd.DataFrame:
        """A table or a column in the order of the rows; by its index, if both have one."""
        frame = pd.DataFrame(known)
        places = places_of(known, self.numbers if _is_numbered(known) else self.names)
        if places is not None:
            frame = frame.iloc[places]
        if len(frame) != len(self.order):
            raise InputError(f"There are {len(self.order):,} shapes; give one row for each.")
        return frame.iloc[self.order].reset_index(drop=True)

    def grouped(self, groups: Any) -> tuple[Ints, list[str]]:
        """Each row's group as a number, and the groups' names in order."""
        codes, names = pd.factorize(self.beside(groups).iloc[:, 0], sort=True)
        if codes.min() < 0:
            raise InputError("Some shapes have no group; leave them out.")
        return codes, list(map(str, names))

    def as_given(self, rows: Floats) -> Floats:
        """Results for the rows, back in the order in which the shapes came."""
        return rows[self.order.argsort()]


def compacted(values: Floats) -> Floats:
    """Rows with the same distances among them, in no more columns than there are rows."""
    if values.shape[1] <= len(values):
        return values
    return np.ascontiguousarray(np.transpose(np.linalg.qr(values.T, mode="r")))


def _is_numbered(given: Any) -> bool:
    return isinstance(given, pd.Series | pd.DataFrame) and given.index.dtype.kind in "iu"
