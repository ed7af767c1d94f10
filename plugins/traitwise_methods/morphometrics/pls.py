"""Two-block partial least squares (Rohlf and Corti 2000), on contrasts or centred rows."""

import attrs
import numpy as np

from traitwise import Floats


@attrs.frozen(eq=False)
class WhitenedBlock:
    """A block with any allometry removed, in no more columns than it has rows.

    Attributes:
        tips: Its rows, less their mean or, on a tree, the value at the root.
        rows: Its contrasts or, without a tree, those centred rows.
        basis: Traits × columns, if the columns are not the traits themselves.
    """

    tips: Floats
    rows: Floats
    basis: Floats | None

    def in_traits(self, values: Floats) -> Floats:
        """Rows of values in its columns, as rows of traits."""
        return values if self.basis is None else values @ self.basis.T


@attrs.frozen(eq=False)
class PlsAxes:
    """The axes on which two blocks covary, strongest first.

    Attributes:
        covariances: The singular values of the covariance between the blocks.
        correlations: Of the two blocks' whitened scores, through the origin.
        loadings: For each block, traits × axes.
        scores: For each block, rows × axes, measured from the mean or the root.
    """

    covariances: Floats
    correlations: Floats
    loadings: tuple[Floats, Floats]
    scores: tuple[Floats, Floats]

    @property
    def shares(self) -> Floats:
        """Each axis's share of the squared covariance."""
        squares: Floats = self.covariances**2
        return squares / max(float(squares.sum()), 1e-300)


def pls_axes(first: WhitenedBlock, second: WhitenedBlock) -> PlsAxes:
    """The axes with any covariance, each pointing towards the first block's largest loading."""
    left, products, right = np.linalg.svd(first.rows.T @ second.rows, full_matrices=False)
    count = max(1, int((products > 1e-10 * products[0]).sum()))
    left, products, right = left[:, :count], products[:count], right[:count].T
    loadings = first.in_traits(left.T).T
    # Rounded, as a symmetric shape has pairs of loadings that differ only in sign.
    signs = np.sign(loadings[np.abs(loadings).round(8).argmax(axis=0), np.arange(count)])
    left, right = left * signs, right * signs
    spreads = np.linalg.norm(first.rows @ left, axis=0) * np.linalg.norm(
        second.rows @ right, axis=0
    )
    return PlsAxes(
        products / len(first.rows),
        products / np.where(spreads > 0, spreads, np.inf),
        (loadings * signs, second.in_traits(right.T).T),
        (first.tips @ left, second.tips @ right),
    )
