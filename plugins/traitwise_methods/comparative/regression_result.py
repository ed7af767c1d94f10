"""What a regression found, as tables."""

from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, Floats, Tree
from traitwise_methods.comparative.design import Design
from traitwise_methods.comparative.families import FAMILIES
from traitwise_methods.comparative.influence import deletions
from traitwise_methods.comparative.linear_model import LinearModel, SingleFit
from traitwise_methods.comparative.pooling import Pooled
from traitwise_methods.comparative.species_means import Observations
from traitwise_methods.groups import known_means

_FIGURES = ["estimate", "se", "lower", "upper", "p_value"]


@attrs.frozen(eq=False, repr=False, slots=False)
class Regression:
    """A regression, pooled over its draws and trees; see `regress`.

    Attributes:
        individuals: The rows of the first fit, with any gaps as they were drawn for it.
        n_draws: How many tables were drawn; 0 if the fit needed none.
        findings: What was matched, left out or decided.
    """

    model: LinearModel
    fits: Sequence[SingleFit]
    pooled: Pooled
    individuals: Observations
    n_draws: int
    n_trees: int
    findings: tuple[str, ...]

    @property
    def design(self) -> Design:
        return self.model.design

    @property
    def family(self) -> str:
        return self.model.family

    @property
    def tree(self) -> Tree:
        """The first tree, with the species of the fit alone."""
        return self.fits[0].gls.tips.tree

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """``term``, ``estimate``, ``se``, ``lower`` and ``upper`` (95%), ``p_value`` and ``df``.

        ``gap_share`` and ``tree_share`` are the parts of the variance that gaps and trees cause.
        With individuals, ``stratum`` says whether the estimate is from between species or within
        them, and ``within_estimate`` and so on give the slope within species beside that between.
        """
        names, every = self.design.names, self.pooled.table()
        table = pd.concat([pd.Series(names, name="term"), every.iloc[: len(names)]], axis=1)
        if not self.model.strata.within:
            return table
        table["stratum"] = np.where(
            table.index.isin(self.model.strata.between), "between", "within"
        )
        within = every.iloc[len(names) :][_FIGURES].set_axis(self.model.also_within)
        return table.join(within.add_prefix("within_"))

    @cached_property
    def terms(self) -> pd.DataFrame:
        """A Wald test of each term after all others but its own interactions (type II).

        ``r2`` is the share of the variation between species that the term adds, and
        ``effect_size`` its partial correlation, ``√(F df / (F df + residual df))``.
        """
        rows, single = [], np.mean([np.diag(fit.covariance) for fit in self.fits], axis=0)
        for label, columns in self.design.terms.items():
            absent = set(range(len(self.design.names))) - set(self.design.without(label)[1])
            ratio, p_value = self.pooled.test(columns, sorted(absent))
            # Sizes of effects are those of a single fit, which gaps and trees do not shrink.
            widening = (self.pooled.variances / single)[columns].mean()
            gain = ratio * widening * len(columns) / self.fits[0].df[columns[0]]
            is_between = columns[0] in self.model.strata.between
            r2 = min(gain * (1 - self.r2), self.r2) if is_between else np.nan
            rows.append((label, len(columns), r2, np.sqrt(gain / (1 + gain)), p_value, ratio))
        return pd.DataFrame(rows, columns=["term", "df", "r2", "effect_size", "p_value", "f"])

    @cached_property
    def species(self) -> pd.DataFrame:
        """Each species' ``observed`` mean, ``fitted`` value and ``residual``, in `tree`'s order.

        They are on the scale of the formula's response, and ``n`` counts the individuals in which
        it was measured. The fitted value uses the predictors alone, not the species' relatives.
        """
        first, measured = self.fits[0], self.model.measured
        counts = np.bincount(measured.species, ~np.isnan(measured.values[:, 0])).astype(int)
        counts = counts[first.means.species]
        observed = np.where(counts > 0, self._mean("response"), np.nan)
        linear = self._mean("predictors") @ self.pooled.estimates[self.model.strata.between]
        fitted = self._as_response(linear)
        columns = {
            "n": counts,
            "observed": observed,
            "fitted": fitted,
            "residual": observed - fitted,
        }
        ordered = {name: values[first.order] for name, values in columns.items()}
        return pd.DataFrame({"species": self.tree.tip_names} | ordered)

    @property
    def base(self) -> Floats:
        """The species' means of the design's factors, in the order of `species`."""
        return self._mean("base")[self.fits[0].order]

    @property
    def is_measured(self) -> Bools:
        """Whether each value of `base` rests on a measurement, and not on draws alone."""
        first, rows = self.fits[0], self.model.measured
        factors = rows.values[:, 1 : 1 + len(self.design.factors)]
        means = known_means(factors, rows.species, len(self.model.names))
        return np.asarray(~np.isnan(means[first.means.species[first.order]]))

    def band(self, base: Floats) -> Floats:
        """The fitted value and its 95% limits, as three rows, at some rows of the factors."""
        from scipy.special import stdtrit

        between = self.model.strata.between
        rows = self.design.expand(base)[:, between]
        covariance = np.asarray(self.pooled.covariance)[np.ix_(between, between)]
        quantile = stdtrit(self.pooled.df[between].min(), 0.975)
        errors = np.sqrt(np.einsum("ij,jk,ik->i", rows, covariance, rows))
        linear = rows @ self.pooled.estimates[between]
        return self._as_response(linear + np.outer([0, -quantile, quantile], errors))

    @property
    def r2(self) -> float:
        """The share of the whitened variation between species that the predictors explain."""
        return float(np.mean([fit.gls.r2 for fit in self.fits]))

    @property
    def log_likelihood(self) -> float:
        """That of the species' means, averaged over the fits."""
        return float(np.mean([fit.gls.log_likelihood for fit in self.fits]))

    @property
    def aic(self) -> float:
        return float(np.mean([fit.gls.aic for fit in self.fits]))

    @cached_property
    def parameters(self) -> dict[str, float]:
        """Those of the model of evolution and the residuals' ``rate``, as medians over the fits."""
        each = [{**fit.gls.parameters, "rate": fit.gls.rate} for fit in self.fits]
        return {name: float(np.median([one[name] for one in each])) for name in each[0]}

    def influence(self, count: int = 8) -> pd.DataFrame:
        """The coefficients again, without each of the most influential species and clades.

        A row has what was ``removed``, its number of ``species``, a ``term``, its ``estimate``
        and ``p_value`` without them, the ``shift`` in standard errors, and whether that
        ``changes_conclusion`` at P = 0.05.
        """
        return deletions(self.model, self.individuals, self.fits[0], self.pooled, count)

    def _mean(self, part: str) -> Floats:
        return np.asarray(np.mean([getattr(fit.means, part) for fit in self.fits], axis=0))

    def _as_response(self, linear: Floats) -> Floats:
        return FAMILIES[self.family].mean(linear) if self.family in FAMILIES else linear

    def __repr__(self) -> str:
        table = self.coefficients[["term", *_FIGURES]].to_string(index=False)
        return f"{self.design.formula.text}, on {self.tree.n_tips:,} species\n{table}"
