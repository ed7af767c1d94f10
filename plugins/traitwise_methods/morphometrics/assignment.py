"""Assigning specimens to groups by discriminant analysis of principal components."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from traitwise import Floats
from traitwise_methods.morphometrics.discriminant import Discriminant, score_evidence
from traitwise_methods.morphometrics.labelled import in_order, labels_of, matrix
from traitwise_methods.morphometrics.projections import Pca


@attrs.frozen(eq=False)
class DiscriminantAnalysis:
    """Linear discriminant analysis on the number of components that did best.

    Attributes:
        errors: The leave-one-out error rate for each number of components. The lowest is the best
            of many tries, and flatters; the ``assign`` study gives the rate to quote.
        components: The number with the fewest errors, and then the best Brier score.
        priors: By group.
    """

    errors: pd.Series
    components: int
    priors: pd.Series
    _pca: Pca
    _fit: Discriminant
    _traits: list[str] | None

    def probabilities(self, specimens: ArrayLike) -> pd.DataFrame:
        """Specimens × groups: posteriors, tempered to be no surer than leave-one-out justifies."""
        scores = self._pca.transform(in_order(specimens, self._traits, axis=1))
        shares = self._fit.probabilities(scores, self.components, self.priors.to_numpy())
        return pd.DataFrame(shares, labels_of(specimens), self.priors.index)


def discriminant_analysis(
    references: ArrayLike, groups: ArrayLike, priors: Mapping[Any, float] | None = None
) -> DiscriminantAnalysis:
    """Learn groups from rows of traits or aligned landmarks, which may outnumber the specimens.

    On the first k principal components, a group's posterior is proportional to its prior times
    exp(−½ D²), for the Mahalanobis distance D from its mean. Every k is tried by leave-one-out,
    as in ``MASS::lda(CV = TRUE)``. Priors follow the groups' sizes unless given. pandas objects
    are matched by their labels.

    Examples:
        >>> groups = np.repeat(["east", "west"], 20)
        >>> traits = np.random.default_rng(0).normal(size=(40, 3)) + 4 * (groups == "west")[:, None]
        >>> found = discriminant_analysis(traits, groups)
        >>> found.probabilities([[0, 0, 0], [4, 4, 4]]).idxmax(axis=1).tolist()
        ['east', 'west']
    """
    names, codes = np.unique(in_order(groups, labels_of(references)), return_inverse=True)
    weights = np.bincount(codes) if priors is None else np.array([priors[n] for n in names])
    pca, shares = Pca().fit(matrix(references)), weights / weights.sum()
    fit = Discriminant.for_sweep(pca.transform(references), codes, len(names))
    errors, brier = score_evidence(fit.by_k(), fit.groups, shares)
    rates = pd.Series(errors / len(fit.groups), pd.RangeIndex(1, len(errors) + 1, name="k"))
    best = int(np.lexsort((brier.round(9), errors))[0]) + 1
    traits = labels_of(references, axis=1)
    return DiscriminantAnalysis(rates, best, pd.Series(shares, names), pca, fit, traits)


def canonical_axes(scores: Floats, groups: Any) -> tuple[Floats, Floats]:
    """The axes that best separate groups numbered from 0, and their shares of the separation.

    They are the eigenvectors of W⁻¹B, for the scatters within and between groups, as columns
    scaled to unit variance within groups. After the last of them comes what is left of the first
    variable.

    Examples:
        >>> rows = np.array([[0.0, 0], [0, 2], [1, 1], [5, 0], [5, 2], [6, 1]])
        >>> canonical_axes(rows, np.array([0, 0, 0, 1, 1, 1]))[1].round(6)
        array([1., 0.])
    """
    fit = Discriminant.fit(scores - scores.mean(axis=0), groups, groups.max() + 1)
    between = (fit.means.T * fit.sizes) @ fit.means
    leading = np.linalg.inv(fit.whitening)[:, 0]
    tilt = 1e-9 * between.trace() * np.outer(leading, leading) / (leading @ leading)
    strengths, turns = np.linalg.eigh(between + tilt)
    shares = np.maximum(strengths[::-1], 0) / max(strengths.sum(), 1e-300)
    return fit.whitening @ turns[:, ::-1] * np.sqrt(fit.freedom), shares
