"""All the partial least squares axes of a pair of blocks."""

import attrs
import numpy as np

from traitwise import Floats
from traitwise_plugins.studies.integrate.analysis import Whitened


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


def pls_axes(first: Whitened, second: Whitened) -> PlsAxes:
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
