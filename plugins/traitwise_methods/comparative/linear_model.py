"""A formula set up on a table, and its fit to one complete set of values on one tree."""

from collections.abc import Sequence

import attrs
import numpy as np
import pandas as pd

from traitwise import Floats, InputError, Ints, Tree, find_name, listing
from traitwise.contracts import EvolutionModel
from traitwise_methods.comparative.design import (
    Design,
    design_matrix,
    refuse_dependent,
    refuse_lone_levels,
)
from traitwise_methods.comparative.families import FAMILIES, fit_family
from traitwise_methods.comparative.formulas import Formula, Variable
from traitwise_methods.comparative.gls import GlsFit, fit_gls
from traitwise_methods.comparative.measurement_error import fit_with_errors
from traitwise_methods.comparative.roster import Roster, with_tips
from traitwise_methods.comparative.species_means import (
    Observations,
    SpeciesMeans,
    Strata,
    species_means,
)

#: Whole numbers without a unit are taken for counts if the least of them is below this.
_SMALL_COUNT = 5


@attrs.frozen(eq=False)
class SingleFit:
    """One fit. Its estimates are the design's columns, then the slopes within species.

    Attributes:
        order: For each tip of the fitted tree, its row in ``means``.
    """

    estimates: Floats
    covariance: Floats
    df: Floats
    gls: GlsFit
    means: SpeciesMeans
    order: Ints


@attrs.frozen(eq=False)
class LinearModel:
    """All that stays the same from one draw or tree to the next.

    Attributes:
        names: The species, which ``measured`` numbers.
        measured: The individuals as they are in the table, with their gaps.
        outcome: For a response that is a category, the level whose probability is modelled.
    """

    design: Design
    strata: Strata
    family: str
    evolution: EvolutionModel | None
    reml: bool
    names: Sequence[str]
    measured: Observations
    outcome: str | None

    @property
    def also_within(self) -> list[int]:
        """The columns that have a slope both between species and within them."""
        return [column for column in self.strata.within if column in self.strata.between]

    def average(self, individuals: Observations) -> SpeciesMeans:
        """The species' means of some complete rows."""
        means = species_means(self.design, self.strata, individuals)
        names = [self.design.names[column] for column in self.strata.between]
        if len(means.species) > len(names):
            refuse_dependent(means.predictors, names)
        # A trait of the species, repeated on each of its rows, is still one observation.
        if (
            self.family != "gaussian"
            and not individuals.about_species(individuals.values)[:, 0].any()
        ):
            return attrs.evolve(means, counts=np.ones_like(means.counts))
        return means

    def fit(self, means: SpeciesMeans, tree: Tree) -> SingleFit:
        tips = tree.locate(self.names)[means.species]
        tree, order = with_tips(tree, tips), np.argsort(tips)
        y, x = means.response[order], means.predictors[order]
        if family := FAMILIES.get(self.family):
            gls = fit_family(family, y, means.counts[order], x, tree, self.evolution, self.reml)
        elif means.errors is None:
            gls = fit_gls(y, x, tree, self.evolution, reml=self.reml)
        else:
            errors = means.errors[order]
            gls = fit_with_errors(y, x, errors, means.freedom, tree, self.evolution, self.reml)

        between, both, width = self.strata.between, self.also_within, len(self.design.products)
        within = [width + both.index(c) if c in both else c for c in self.strata.within]
        estimates, df = np.zeros((2, width + len(both)))
        covariance = np.zeros((len(df), len(df)))
        estimates[between], estimates[within] = gls.coefficients[:, 0], means.slopes
        df[between], df[within] = len(y) - len(between), max(means.freedom - len(within), 1)
        covariance[np.ix_(between, between)] = gls.covariance
        covariance[np.ix_(within, within)] = means.slope_covariance
        return SingleFit(estimates, covariance, df, gls, means, order)


def set_up(
    formula: Formula, roster: Roster, family: str, evolution: EvolutionModel | None, reml: bool
) -> LinearModel:
    """Code a formula's variables for each individual, and decide the family and the strata."""
    cells = {column: roster.cells(column) for column in (formula.response.column, *formula.columns)}
    if empty := [column for column, values in cells.items() if values.isna().all()]:
        raise InputError(f"{empty[0]} has no values for the species on the tree.")
    response, outcome = _response(formula.response, cells[formula.response.column])
    design = design_matrix(formula, pd.DataFrame(cells), lone_levels=True)
    has_unit = roster.table.column(formula.response.column) in roster.table.units
    family = _family(family, formula.response, response, has_unit)
    values = np.column_stack([response, design.base, design.matrix[:, design.interactions]])
    variables = [formula.response, *(factor.variable for factor in design.factors)]
    variances = np.column_stack([roster.stated_variances(variable) for variable in variables])
    values, variances = roster.by_individual(values), roster.by_individual(variances)
    measured = Observations(values, variances, roster.species)
    is_plain = family != "gaussian" or len(roster.species) == len(roster.names)
    strata = Strata.of_means(design) if is_plain else Strata.of(design, measured)
    # Within species, one that has both levels is enough to tell them apart.
    personal = {
        design.factors[at].variable.column for at in np.flatnonzero(strata.personal).tolist()
    }
    for column in design.levels:
        if column not in personal:
            refuse_lone_levels(column, cells[column], roster.species[roster.individuals])
    return LinearModel(design, strata, family, evolution, reml, roster.names, measured, outcome)


def _response(variable: Variable, cells: pd.Series) -> tuple[Floats, str | None]:
    if cells.nunique() < 2:
        raise InputError(f"{variable.column} does not vary, so there is nothing to explain.")
    if cells.dtype.kind in "fiu":
        return variable.numbers(cells.to_numpy(np.float64, na_value=np.nan)), None
    categories = pd.Categorical(cells).remove_unused_categories()
    if len(categories.categories) > 2 or variable.transform:
        counts = cells.astype(str)[cells.notna()].value_counts()
        raise InputError(
            f"{variable.column} has {len(counts)} categories, "
            f"{listing(f'{level} ({count:,})' for level, count in counts.items())}; a response "
            "must be numbers, or two categories with no function around them."
        )
    return np.where(categories.codes < 0, np.nan, categories.codes), str(categories.categories[1])


def _family(asked: str, variable: Variable, response: Floats, has_unit: bool) -> str:
    known = response[~np.isnan(response)]
    is_whole = not variable.transform and known.min() >= 0 and not (known % 1).any()
    asked = find_name(asked, ["auto", "gaussian", *FAMILIES], "family")
    if asked in FAMILIES and not (is_whole and known.max() <= FAMILIES[asked].most):
        needed = "0 and 1, or two categories" if asked == "binomial" else "whole numbers from 0"
        raise InputError(f"--family {asked} needs {needed}, and {variable.label} has other values.")
    if asked != "auto":
        return asked
    if is_whole and known.max() == 1:
        return "binomial"
    return "poisson" if is_whole and known.min() < _SMALL_COUNT and not has_unit else "gaussian"
