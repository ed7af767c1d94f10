"""From individuals to species: their means, the errors of those, and the slopes within species."""

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, Floats, Ints, Tree, match_tree
from traitwise_methods.comparative.design import Design, independent_columns
from traitwise_methods.groups import known_means

#: With fewer degrees of freedom than this, variation within species is too poorly known to use.
LEAST_FREEDOM = 5
#: A category with more than this share of its variance within species describes individuals.
_INDIVIDUAL_SHARE = 0.2


@attrs.frozen(eq=False)
class Observations:
    """A regression's variables, with a row for each individual.

    Attributes:
        values: The response, then the design's factors, then its columns for interactions.
        variances: The stated error variance of the response and of each factor, or 0.
    """

    values: Floats
    variances: Floats
    species: Ints

    @property
    def complete(self) -> Bools:
        """Whether each row is free of gaps."""
        return np.asarray(~np.isnan(self.values).any(axis=1))

    def take(self, rows: Bools) -> "Observations":
        return Observations(self.values[rows], self.variances[rows], self.species[rows])

    def matrix(self, design: Design) -> Floats:
        """The design's columns. An interaction's own gaps were drawn, so that it is not diluted."""
        factors = 1 + len(design.factors)
        matrix = design.expand(self.values[:, 1:factors])
        matrix[:, design.interactions] = self.values[:, factors:]
        return matrix

    def about_species(self, values: Floats) -> Floats:
        """Values less their species' means."""
        return values - known_means(values, self.species, self.species.max() + 1)[self.species]

    def freedom(self, known: Bools) -> int:
        """The degrees of freedom within species of some rows."""
        return int(known.sum() - len(np.unique(self.species[known])))


@attrs.frozen(eq=False)
class Strata:
    """What is estimated between species and what within them, as the measured values decide it.

    Attributes:
        noisy: Whether the response, and each factor, is a number that varies within species.
        personal: Whether each factor is a category of individuals, as sex is.
        between: The design's columns that are estimated between species.
        within: Those that are estimated within species, some of them as well as between.
    """

    noisy: Bools
    personal: Bools
    between: list[int]
    within: list[int]

    @classmethod
    def of_means(cls, design: Design) -> "Strata":
        """Every column between species, and every mean taken as exact."""
        none = np.zeros(1 + len(design.factors), dtype=bool)
        return cls(none, none[1:], list(range(len(design.products))), [])

    @classmethod
    def of(cls, design: Design, individuals: Observations) -> "Strata":
        variables = individuals.values[:, : 1 + len(design.factors)]
        inside = np.nansum(np.square(individuals.about_species(variables)), axis=0)
        shares = inside / np.nansum(np.square(variables - np.nanmean(variables, axis=0)), axis=0)
        is_known = [individuals.freedom(~np.isnan(each)) >= LEAST_FREEDOM for each in variables.T]
        is_number = np.array([True, *(factor.level is None for factor in design.factors)])
        noisy = is_known & is_number & (shares > 1e-12)
        plain = attrs.evolve(cls.of_means(design), noisy=noisy)

        is_personal = (is_known & ~is_number & (shares > _INDIVIDUAL_SHARE))[1:]
        named = {design.factors[at].variable for at in np.flatnonzero(is_personal).tolist()}
        personal = np.array([factor.variable in named for factor in design.factors], dtype=bool)
        varying = [at for at, p in enumerate(design.products) if (noisy[1:] | personal)[p].any()]
        complete = individuals.complete
        if not noisy[0] or individuals.freedom(complete) < len(varying) + LEAST_FREEDOM:
            return plain
        rows = individuals.take(complete)
        matrix = rows.matrix(design)[:, varying]
        departures = rows.about_species(matrix)
        departures[np.abs(departures) < 1e-12 * np.abs(matrix)] = 0
        within = [varying[at] for at in independent_columns(departures)]
        between = [at for at, p in enumerate(design.products) if not personal[p].any()]
        if {*between, *within} == set(plain.between):
            return cls(noisy, personal, between, within)
        return plain


@attrs.frozen(eq=False)
class SpeciesMeans:
    """What the fit between species needs, and the fit within them.

    Attributes:
        base: Species × the design's factors.
        predictors: Species × the columns that are estimated between species.
        errors: For each species, the error covariance of its response and those columns.
        freedom: The degrees of freedom on which the errors rest; infinite if they were stated.
        slopes: The coefficients of the columns that are estimated within species.
    """

    species: Ints
    counts: Ints
    response: Floats
    base: Floats
    predictors: Floats
    errors: Floats | None
    freedom: float
    slopes: Floats
    slope_covariance: Floats


def species_means(design: Design, strata: Strata, individuals: Observations) -> SpeciesMeans:
    """Average complete rows, each first adjusted to the first level of any personal category."""
    species, codes, counts = np.unique(individuals.species, return_inverse=True, return_counts=True)
    variables = individuals.values[:, : 1 + len(design.factors)].copy()
    matrix, freedom = individuals.matrix(design), len(codes) - len(species)
    slopes, slope_covariance = np.empty(0), np.empty((0, 0))
    if strata.within:
        departures = individuals.about_species(np.hstack([variables[:, :1], matrix]))
        y, x = departures[:, 0], departures[:, 1:][:, strata.within]
        inverse = np.linalg.pinv(x)
        slopes = inverse @ y
        spread = np.square(y - x @ slopes).sum() / max(freedom - len(slopes), 1)
        slope_covariance = spread * inverse @ inverse.T
    if strata.personal.any():
        base, numbers = variables[:, 1:], strata.noisy[1:]
        before, levels = design.expand(base), base[:, strata.personal]
        within = individuals.about_species
        shifts = np.linalg.lstsq(within(levels), within(base[:, numbers]))[0]
        base[:, numbers] -= levels @ shifts
        base[:, strata.personal] = 0
        change = design.expand(base) - before
        variables[:, 0] += change[:, strata.within] @ slopes
        matrix += change
        freedom -= levels.shape[1]

    means, predictors = (known_means(part, codes, len(species)) for part in (variables, matrix))
    errors = None
    if strata.noisy.any() or individuals.variances.any():
        departures = (variables - means[codes]) * strata.noisy
        of_variables = errors_of_means(departures, individuals.variances, codes, freedom)
        jacobian = _jacobian(design, strata.between, means[:, 1:])
        errors = jacobian @ of_variables @ jacobian.mT
    return SpeciesMeans(
        species=species,
        counts=counts,
        response=means[:, 0],
        base=means[:, 1:],
        predictors=predictors[:, strata.between],
        errors=errors,
        freedom=max(freedom, 1) if strata.noisy.any() else np.inf,
        slopes=slopes,
        slope_covariance=slope_covariance,
    )


def tip_means(
    values: pd.Series, errors: pd.Series | None, tree: Tree
) -> tuple[Floats, Floats | None]:
    """One trait's mean at each tip, or NaN, and the error variances of those, if they have any."""
    stated = (
        np.zeros(len(values)) if errors is None else errors.reindex_like(values).to_numpy() ** 2
    )
    known = values.notna().to_numpy()
    rows = values.to_numpy(np.float64, na_value=np.nan)[known, None]
    tips = match_tree(map(str, values.index[known]), tree, what="the data").tips
    means = known_means(rows, tips, tree.n_tips)
    measured, codes = np.unique(tips, return_inverse=True)
    freedom = len(tips) - len(measured)
    departures = (rows - means[tips]) * (freedom >= LEAST_FREEDOM)
    departures[np.abs(departures) < 1e-12 * np.abs(rows)] = 0
    noise = np.zeros(tree.n_tips)
    variances = np.nan_to_num(stated[known, None])
    noise[measured] = errors_of_means(departures, variances, codes, freedom)[:, 0, 0]
    return means[:, 0], noise if noise.any() else None


def errors_of_means(departures: Floats, variances: Floats, species: Ints, freedom: int) -> Floats:
    """Species × variables × variables, from rows' departures from their means and stated errors.

    The covariance within species is pooled. It includes the stated errors, which count only once.
    """
    counts = np.bincount(species)
    stated = np.diag(variances.mean(axis=0) * departures.any(axis=0))
    sizes, axes = np.linalg.eigh(departures.T @ departures / max(freedom, 1) - stated)
    own = known_means(variances, species, len(counts))[:, None] * np.eye(len(axes))
    errors: Floats = ((axes * sizes.clip(0)) @ axes.T + own) / counts[:, None, None]
    return errors


def _jacobian(design: Design, columns: list[int], base: Floats) -> Floats:
    """For each species, how the response and some columns change with the response and factors."""
    jacobian = np.zeros((len(base), 1 + len(columns), 1 + base.shape[1]))
    jacobian[:, 0, 0] = 1
    for row, column in enumerate(columns, 1):
        for factor in design.products[column]:
            others = [other for other in design.products[column] if other != factor]
            jacobian[:, row, 1 + factor] = base[:, others].prod(axis=1)
    return jacobian
