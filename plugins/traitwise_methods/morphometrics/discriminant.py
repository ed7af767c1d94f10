"""Linear discriminant analysis on the first k variables, for every k at once.

With the within-group scatter factored as LLᵀ, the first k whitened variables depend only on the
first k original ones. So squared distances are running sums, and leaving a specimen out is a
rank-one downdate of those sums. *Evidence* is a log likelihood, up to a constant per specimen.
"""

from collections.abc import Iterable, Iterator

import attrs
import numpy as np

from traitwise import Floats, Ints
from traitwise_methods.groups import group_means
from traitwise_methods.morphometrics.tempering import evidence_weights, tempered

#: Lets a variable be constant within groups.
_RIDGE = 1e-13
_CELLS_AT_ONCE = 2**16
#: With very many groups, some thousands of the specimens are enough to choose k.
_MOST_SCORED_CELLS, _FEWEST_SCORED = 500_000, 3000


@attrs.frozen(eq=False)
class Discriminant:
    """Gaussian groups that share a covariance.

    Attributes:
        whitening: The upper triangular matrix that makes the within-group scatter the identity.
        means: The groups' means, whitened.
        residuals: Variables × specimens: deviations from their own groups' means, whitened.
        leverages: Each specimen's weight in its own fitted value.
        freedom: The degrees of freedom within groups; the scatter over this is the covariance.
    """

    groups: Ints
    sizes: Ints
    whitening: Floats
    means: Floats
    residuals: Floats
    leverages: Floats
    freedom: float
    _weights: dict[int, Floats] = attrs.field(factory=dict, init=False)

    @classmethod
    def fit(
        cls,
        values: Floats,
        groups: Ints,
        count: int,
        removed: Floats | None = None,
        shrink: bool = False,
    ) -> "Discriminant":
        """From rows in groups numbered below a count; a group may be empty.

        ``removed`` holds, as orthonormal columns, any within-group contrasts whose effects were
        projected out of the values. That makes each specimen's values give away its group, so
        leaving one out treats them as covariates, which takes the hint back. With
        ``shrink``, the covariance is drawn towards a sphere.
        """
        means, sizes = group_means(values, groups, count), np.bincount(groups, minlength=count)
        removed = values[:, :0] if removed is None else removed
        leverages = 1 / sizes[groups] + (removed**2).sum(axis=1)
        freedom = float(max(len(groups) - np.count_nonzero(sizes) - removed.shape[1], 1))
        residuals = values - means[groups]
        scatter = residuals.T @ residuals
        share = _shrinkage(scatter, freedom) if shrink else 0
        ridge = share / (1 - share) * scatter.diagonal().mean()
        spread = len(values) * values.var(axis=0)
        scatter += np.diag(ridge + _RIDGE * np.where(spread > 0, spread, 1))
        whitening = np.triu(np.linalg.inv(np.linalg.cholesky(scatter).T))
        whitened = means @ whitening, whitening.T @ residuals.T
        return cls(groups, sizes, whitening, *whitened, leverages, freedom / (1 - share))

    @classmethod
    def for_sweep(
        cls,
        values: Floats,
        groups: Ints,
        count: int,
        removed: Floats | None = None,
        shrink: bool = False,
    ) -> "Discriminant":
        """`fit` to as many of the first variables as leaving one out allows, and `thinned`."""
        spent = len(np.unique(groups)) + (0 if removed is None else removed.shape[1])
        usable = values if shrink else values[:, : max(len(groups) - spent - 1, 1)]
        fit = cls.fit(usable, groups, count, removed, shrink)
        return fit.thinned(max(_MOST_SCORED_CELLS // count, _FEWEST_SCORED))

    def evidence(self, values: Floats, k: int) -> Floats:
        """Rows × groups for new specimens: −½ the squared Mahalanobis distance."""
        points, means = values[:, :k] @ self.whitening[:k, :k], self.means[:, :k]
        lengths = np.add.outer((points**2).sum(axis=1), (means**2).sum(axis=1))
        return np.where(self.sizes > 0, self.freedom * (points @ means.T - lengths / 2), -np.inf)

    def thinned(self, most: int) -> "Discriminant":
        """The same fit, which leaves out only an evenly spaced sample of its specimens."""
        some = slice(None, None, -(-len(self.groups) // most))
        return attrs.evolve(
            self,
            groups=self.groups[some],
            residuals=self.residuals[:, some],
            leverages=self.leverages[some],
        )

    def left_out(self, k: int) -> Floats:
        """Specimens × groups, each from the fit without that specimen."""
        residuals, means = self.residuals[:k], self.means[:, :k]
        products, gram = means @ residuals, means @ means.T
        along = products[self.groups, np.arange(len(self.groups))] - products
        gaps = np.add.outer(gram.diagonal(), gram.diagonal()) - 2 * gram
        own = (residuals**2).sum(axis=0)
        return self._downdated(own[None], along[:, None], gaps[:, None, self.groups])[:, 0].T

    def weights(self, k: int) -> Floats:
        """How far to trust the evidence of k variables: likely powers of the likelihood.

        They are at most the share of the freedom that the covariance left unspent. That holds
        even where leaving one out was lucky, as it was for the k that won.
        """
        spent = np.mean((self.residuals[:k] ** 2).sum(axis=0) * self._stretch)
        most = max(1 - spent, 1 / (1 + self.freedom))
        return evidence_weights(self._predictive(self.left_out(k)), self.groups, float(most))

    def probabilities(self, values: Floats, k: int, priors: Floats) -> Floats:
        """Posteriors of new specimens, tempered by the `weights` of that k."""
        if k not in self._weights:
            self._weights[k] = self.weights(k)
        return tempered(self._predictive(self.evidence(values, k)), priors, self._weights[k])

    def by_k(self) -> Iterator[Floats]:
        """`left_out` for k = 1, 2 and so on, in blocks of groups × values of k × specimens."""
        step = max(1, _CELLS_AT_ONCE // (len(self.groups) * len(self.sizes)))
        own = np.cumsum(self.residuals**2, axis=0)
        along = gaps = np.zeros((1, 1, 1))
        for start in range(0, len(own), step):
            some = slice(start, start + step)
            offsets = self.means[:, some].T - self.means[:, some, None]
            steps = offsets[:, :, self.groups] * self.residuals[some]
            along = along[:, -1:] + (steps.cumsum(axis=1) if step > 1 else steps)
            gaps = gaps[:, -1:] + np.cumsum(offsets**2, axis=1)
            yield self._downdated(own[some], along, gaps[:, :, self.groups])

    def _predictive(self, evidence: Floats) -> Floats:
        """Normal evidence as Student's, since the covariance is an estimate (Geisser 1964)."""
        logs: Floats = np.log1p(-2 * np.minimum(evidence, 0) / self.freedom)
        return -(self.freedom + 1) / 2 * logs

    @property
    def _stretch(self) -> Floats:
        return 1 / np.maximum(1 - self.leverages, 1e-6)

    def _downdated(self, own: Floats, along: Floats, gaps: Floats) -> Floats:
        """From r·r, r·d and d·d, for residual r and d from each group's mean to the own one."""
        members = self.sizes[self.groups]
        stretch = self._stretch
        reach = stretch * (1 - 1 / members)
        gain = stretch / np.maximum(1 - stretch * own, 1e-12)
        distances = gain * (reach * own + along) ** 2 + 2 * reach * along + gaps + reach**2 * own
        to_own = np.where(members > 1, stretch * gain * own, np.inf)
        distances[self.groups, :, np.arange(len(members))] = to_own.T
        distances[self.sizes == 0] = np.inf
        distances *= -max(self.freedom - 1, 1) / 2
        return distances


def canonical_axes(scores: Floats, groups: Ints) -> tuple[Floats, Floats]:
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


def score_evidence(blocks: Iterable[Floats], groups: Ints, priors: Floats) -> tuple[Ints, Floats]:
    """Each trial's errors and Brier score, from blocks of groups × trials × specimens."""
    errors, brier = [], []
    for evidence in blocks:
        odds = evidence + np.log(priors)[:, None, None]
        odds -= odds.max(axis=0)
        # Far below this, exp is slow and changes nothing.
        np.exp(np.maximum(odds, -100, out=odds), out=odds)
        total, own = odds.sum(axis=0), odds[groups, :, np.arange(len(groups))].T
        errors.append(((own < 1) | (total == len(priors))).sum(axis=1))
        squares = np.einsum("gkn,gkn->kn", odds, odds) / total**2
        brier.append((squares - 2 * own / total + 1).mean(axis=1))
    return np.concatenate(errors), np.concatenate(brier)


def _shrinkage(scatter: Floats, freedom: float) -> float:
    """A sphere's share of the covariance: oracle approximating shrinkage (Chen et al. 2010)."""
    width, total, squares = len(scatter), scatter.trace() ** 2, np.sum(scatter**2)
    excess = (freedom + 1 - 2 / width) * (squares - total / width)
    return float(min(((1 - 2 / width) * squares + total) / excess, 0.95)) if excess > 0 else 0.95
