"""Shapes as rows of variables, matched by name to a tree and to what is known of them."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import attrs
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from traitwise import Floats, InputError, Ints, Tree, listing, match_names, match_tree
from traitwise_methods.morphometrics.alignment import Aligned

#: Superimposed specimens, a DataFrame indexed by name, or an array with a row for each.
ShapeVariables: TypeAlias = Aligned | pd.DataFrame | ArrayLike


@attrs.frozen(eq=False)
class ShapeRows:
    """Shape variables, in the order of the tips if there is a tree.

    Attributes:
        names: The rows' names as they were given, or None.
        order: Where each row stood as it was given.
        tree: The tree of these rows alone, resolved so that nothing depends on how it was written.
    """

    values: Floats
    names: Sequence[str] | None
    order: Ints
    tree: Tree | None

    @classmethod
    def of(cls, shapes: ShapeVariables, tree: Tree | None = None) -> "ShapeRows":
        """Rows without names are taken to be in the order of the tree's tips."""
        names = (shapes.ids or None) if isinstance(shapes, Aligned) else _labels(shapes)
        given = shapes.coordinates if isinstance(shapes, Aligned) else shapes
        values = np.asarray(given, dtype=np.float64)
        values = values.reshape(len(values), -1)
        if not np.isfinite(values).all():
            raise InputError("The shapes have gaps; fill them first.")
        if tree is None:
            return cls(values, names, np.arange(len(values)), None)
        names = names or tree.tip_names
        pruned, _ = match_tree(names, tree, what="the shapes").pruned()
        if pruned.n_tips != len(values):
            raise InputError(
                f"There are {len(values):,} shapes for {pruned.n_tips:,} tips; give one for each "
                "species, such as its mean."
            )
        resolved = pruned.resolved()
        order = resolved.locate(names).argsort()
        return cls(values[order], names, order, resolved)

    def beside(self, known: Any) -> pd.DataFrame:
        """A table or a column in the order of the rows; by its index, if both have names."""
        frame, labels = pd.DataFrame(known), _labels(known)
        if self.names is not None and labels is not None and list(labels) != list(self.names):
            places = match_names(self.names, labels)
            if absent := [name for name, at in zip(self.names, places, strict=True) if at < 0]:
                raise InputError(f"Nothing is given for {listing(absent)}; add a row for each.")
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


def _labels(given: Any) -> Sequence[str] | None:
    is_named = isinstance(given, pd.Series | pd.DataFrame) and given.index.dtype.kind not in "iu"
    return tuple(map(str, given.index)) if is_named else None
