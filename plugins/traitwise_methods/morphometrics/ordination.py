"""Principal components of shape."""

import attrs
import numpy as np
import pandas as pd

from traitwise import Floats, InputError, Tree, phylo
from traitwise_methods.morphometrics.shape_rows import ShapeRows, ShapeVariables
from traitwise_methods.morphometrics.subspaces import principal_directions


@attrs.frozen(eq=False)
class Morphospace:
    """The axes along which shapes vary most.

    Attributes:
        centre: The shape at the origin, as a row.
        axes: Variables × components, each of unit length.
        variances: The variance along each or, for phylogenetic components, the rate.
        scores: A row for each shape, with the columns ``PC1``, ``PC2`` and so on.
    """

    centre: Floats
    axes: Floats
    variances: Floats
    scores: pd.DataFrame

    @property
    def shares(self) -> Floats:
        """Each component's share of the total."""
        shares: Floats = self.variances / self.variances.sum()
        return shares

    def project(self, shapes: ShapeVariables) -> pd.DataFrame:
        """The scores of other shapes from the same superimposition."""
        rows = ShapeRows.of(shapes)
        return pd.DataFrame(
            (rows.values - self.centre) @ self.axes, rows.names, self.scores.columns
        )


def principal_components(shapes: ShapeVariables, tree: Tree | None = None) -> Morphospace:
    """Principal components or, given a tree, phylogenetic ones, as geomorph's ``gm.prcomp``.

    The axes are the eigenvectors of the shapes' covariance. With a tree they are those of the
    contrasts' (Revell 2009; ``GLS = TRUE``), and the origin is the shape at the root. Either way
    the scores are a rotation of the shapes, and keep the distances among them. Each axis points so
    that its largest loading is positive.

    >>> space = principal_components([[0, 0], [3, 4], [6, 8]])
    >>> space.scores["PC1"].round(6).tolist(), space.shares.tolist()
    ([-5.0, 0.0, 5.0], [1.0])
    """
    rows = ShapeRows.of(shapes, tree)
    centre = rows.values.mean(axis=0)
    changes = rows.values - centre
    if not np.abs(changes).max() > 1e-9 * np.abs(rows.values).max():
        raise InputError("There is only one shape; give two or more specimens that differ.")
    if rows.tree is not None:
        found = phylo.contrasts(rows.tree, rows.values)
        centre, changes = found.root, found.values
    axes, squares = principal_directions(changes)
    columns = [f"PC{number + 1}" for number in range(len(squares))]
    scores = pd.DataFrame(rows.as_given(rows.values - centre) @ axes, rows.names, columns)
    return Morphospace(centre, axes, squares / (len(rows.values) - 1), scores)
