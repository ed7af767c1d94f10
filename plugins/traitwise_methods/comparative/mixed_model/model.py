"""The mixed model on labelled tables."""

from collections.abc import Collection, Hashable, Iterator
from functools import cached_property
from typing import NamedTuple

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, Floats, InputError, Ints, Tree
from traitwise_methods.comparative.mixed_model import estimation
from traitwise_methods.comparative.mixed_model.categories import Categories, sum_levels
from traitwise_methods.comparative.mixed_model.outliers import find_slips
from traitwise_methods.comparative.mixed_model.penalty import FLOOR
from traitwise_methods.comparative.mixed_model.posterior import Posterior
from traitwise_methods.comparative.mixed_model.scaling import Scaling
from traitwise_methods.comparative.mixed_model.training import Training


class Estimates(NamedTuple):
    """Predictive means and standard deviations, with the same labels."""

    mean: pd.DataFrame
    sd: pd.DataFrame


class Conditioned(NamedTuple):
    """The posterior given a table.

    Attributes:
        values: The standardised values behind it, less their slips and their categories' effects.
        levels: The levels of the same rows.
        rows: Where the table's rows are among them.
    """

    posterior: Posterior
    values: Floats
    levels: Ints
    rows: Ints


@attrs.frozen(eq=False, slots=False)
class MixedModel:
    """A fitted phylogenetic mixed model; see `fit_mixed_model`.

    Attributes:
        table: The training table.
        tree: Its tree. `attrs.evolve` may swap it for one with more species, in any units.
        is_target: Whether each of the `traits` is a target.
        places: Where each row of the table is in ``training``.
    """

    table: pd.DataFrame
    tree: Tree | None
    scaling: Scaling
    categories: Categories
    is_target: Bools
    training: Training
    places: Ints
    settings: estimation.Settings
    fit: estimation.Fit

    @property
    def traits(self) -> list[Hashable]:
        """The numeric columns that are modelled: those that vary."""
        return self.scaling.traits

    @property
    def rates(self) -> pd.DataFrame:
        """R: the Brownian covariance gained per unit of branch length."""
        return self._in_units(0) / self.training.sampling(self.tree).layout.unit

    @property
    def between(self) -> pd.DataFrame:
        """S: the covariance between species that is not inherited; 0 with one row for each."""
        return self._in_units(1)

    @property
    def within(self) -> pd.DataFrame:
        """W: the covariance within species, which includes S when there is one row for each."""
        return self._in_units(2)

    @property
    def correlations(self) -> pd.DataFrame:
        """The evolutionary correlations, which are those of R; NaN without a tree."""
        spreads = np.sqrt(np.diag(rates := self._in_units(0)))
        return rates / np.outer(spreads, spreads)

    @property
    def noise(self) -> pd.Series:
        """The standard deviation of each trait that neither relatives nor other traits explain.

        It is the most that the error of a species' one measurement can be.
        """
        precisions = np.diag(np.linalg.inv(self.fit.covariances[1:].sum(axis=0)))
        return pd.Series(self.scaling.units / np.sqrt(precisions), self.traits)

    @property
    def effects(self) -> pd.DataFrame:
        """What each level, indexed by its column and name, adds to each trait."""
        known = self.categories.levels.items()
        labels = [(name, level) for name, levels in known for level in [*levels, None]]
        index = pd.MultiIndex.from_tuples(labels, names=["column", "level"])
        found = pd.DataFrame(self.fit.effects.means * self.scaling.units, index, self.traits)
        return found[[level is not None for _, level in labels]]

    def variance_shares(self) -> pd.DataFrame:
        """Each trait's shares of variance: phylogeny, species, individual and categories.

        The phylogeny's is the variance gained from the root to an average tip. With one row per
        species, individuals cannot be told from species, and their share is NaN.
        """
        rates, between, within = np.einsum("cii->ci", self.fit.covariances)
        if len(self.training.names or []) == len(self.table):
            between, within = within, within * np.nan
        offsets = sum_levels(self.fit.effects.means, self.training.levels)
        parts = {"phylogeny": rates, "species": between, "individual": within}
        shares = pd.DataFrame(parts | {"categories": offsets.var(axis=0)}, self.traits)
        return shares.div(shares.sum(axis=1), axis=0)

    def fill(self, table: pd.DataFrame | None = None) -> Estimates:
        """Each numeric cell of the training table, or of other individuals, given all the others.

        Columns are matched by name. A measured cell keeps its value, with a deviation of 0. New
        rows inform each other too, but one that repeats a training row does not count twice.
        """
        if not self.traits:
            return self.labelled(table, np.empty((1, 0)), np.empty((1, 0)))
        posterior, values, levels, rows = self.condition(table)
        means = posterior.fill(values)[0][rows] + sum_levels(self.fit.effects.means, levels[rows])
        from_effects = sum_levels(self.fit.effects.variances, levels[rows])
        return self.labelled(table, means, posterior.variances(rows) + from_effects)

    def ancestors(self) -> Estimates:
        """The inherited part of each trait at every node of the tree, in its preorder."""
        if self.tree is None or not self.fit.covariances[0].any():
            raise InputError("Ancestors need a tree, with branch lengths and two measured species.")
        posterior = Posterior(self.training.sampling(self.tree, whole=True), self.fit.covariances)
        means, variances = (part[: self.tree.n_nodes] for part in posterior.at_nodes(self._values))
        units, centres = self.scaling.units, self.scaling.centres[self.traits].to_numpy()
        parts = centres + means * units, np.sqrt(variances) * units
        return Estimates(*(pd.DataFrame(part, columns=self.traits) for part in parts))

    def errors(self, rng: np.random.Generator) -> Iterator[Floats]:
        """Endless joint draws of the numeric cells less their means, at the fitted parameters."""
        while True:
            drawn = np.zeros((len(self.table), len(self.scaling.centres)))
            if self.traits:
                posterior, _, levels, rows = self.condition()
                spreads = np.sqrt(self.fit.effects.variances)
                errors = sum_levels(spreads * rng.standard_normal(spreads.shape), levels)
                errors = (errors + posterior.draw_errors(rng)) * ~posterior.sampling.measured
                drawn[:, self.scaling.positions] = errors[rows] * self.scaling.units
            yield drawn

    def draws(self, rng: np.random.Generator) -> Iterator[pd.DataFrame]:
        """Endless proper imputations of the numeric columns, for Rubin's rules.

        R, S, W and the categories' effects are drawn from their posterior for each table, and then
        the gaps given those. A draw costs about as much as a fit.
        """
        while not self.traits:
            yield self.fill().mean
        sampling = self.training.sampling(self.tree)
        for drawn in estimation.impute(
            sampling, self.training, self.categories, self.fit, self.settings, rng
        ):
            yield self.labelled(None, drawn[self.places], np.zeros_like(drawn)).mean

    def condition(self, table: pd.DataFrame | None = None) -> Conditioned:
        """The posterior given the training table and, if there is one, another."""
        if table is None:
            return Conditioned(self._posterior, self._values, self.training.levels, self.places)
        new_values, new_levels = self.scaling.standardise(table), self.categories.encode(table)
        both, rows = self.training.extended(new_values, new_levels, table)
        posterior = Posterior(both.sampling(self.tree), self.fit.covariances)
        values = np.nan_to_num(both.values) - sum_levels(self.fit.effects.means, both.levels)
        values[: len(self.table)] = self._values
        if self.settings.robust:
            added = np.arange(len(self.table), len(values))
            values -= find_slips(posterior, values, self.is_target, added)
        return Conditioned(posterior, values, both.levels, rows)

    def labelled(self, table: pd.DataFrame | None, means: Floats, variances: Floats) -> Estimates:
        """Standardised predictions in the gaps of a table, by default the training one."""
        return Estimates(
            *self.scaling.restore(self.table if table is None else table, means, variances)
        )

    @cached_property
    def _posterior(self) -> Posterior:
        return Posterior(self.training.sampling(self.tree), self.fit.covariances)

    @cached_property
    def _values(self) -> Floats:
        offsets = sum_levels(self.fit.effects.means, self.training.levels)
        return np.nan_to_num(self.training.values) - offsets - self.fit.slips

    def _in_units(self, component: int) -> pd.DataFrame:
        covariance = self.fit.covariances[component] * np.outer(
            self.scaling.units, self.scaling.units
        )
        return pd.DataFrame(covariance, self.traits, self.traits)

    def __getstate__(self) -> dict[str, object]:
        # The cached posterior is far larger than the rest, and quickly made again.
        return attrs.asdict(self, recurse=False)


def fit_mixed_model(
    table: pd.DataFrame,
    tree: Tree | None = None,
    *,
    targets: Collection[Hashable] | None = None,
    errors: pd.DataFrame | None = None,
    robust: bool = False,
    small_samples: bool = True,
    effects: bool = True,
    shrinkage: float = 1.0,
    floor: float = FLOOR,
    steps: int = 20,
) -> MixedModel:
    """Fit the phylogenetic mixed model to traits with any pattern of gaps.

    Individual i of species s is ``y = a_s + u_s + b_i + e_i``: ``a`` is Brownian on the tree with
    rates R, ``u_s ~ N(0, S)`` is not inherited, ``b_i`` sums a random effect for its level of each
    text column, and ``e_i ~ N(0, W)``. With one row per species S merges into W; without a tree R
    drops out; without species only W is left. Time is linear in rows, tips and levels, and cubic
    in traits: see `target_blocks` for a wide table.

    Args:
        table: A row per individual or species, indexed by species. Names are matched to the tips
            whatever their order, case or underscores; a species that is no tip has no relatives.
        tree: The phylogeny, which may hold other species too.
        targets: The columns whose gaps matter; all if None.
        errors: Known standard errors, with the table's rows and some of its columns. Their
            squares are added to W, row by row; a gap stands for the column's median.
        robust: Limit the pull of measurements that all the other evidence contradicts.
        small_samples: Allow for them, by restricting the likelihood (REML) and by shrinking more
            where traits are many or measured in few species.
        effects: Give the levels of text columns effects, or else leave them to any correction.
        shrinkage: The strength of the penalty on R, S and W; 0 for none.
        floor: A sum of squares, in each trait's variances, added to R, S and W. A W that the data
            cannot tell from 0 is drawn at about this size or more.
        steps: The most quasi-Newton steps.

    Returns:
        The model: ``rates``, ``between`` and ``within`` are R, S and W, ``fill()`` predicts the
        gaps and ``ancestors()`` the nodes, and ``draws(rng)`` imputes the gaps many times.

    Examples:
        >>> from traitwise import phylo
        >>> rng = np.random.default_rng(0)
        >>> tree = phylo.pure_birth(200, rng)
        >>> truth = phylo.brownian(tree, np.array([[1.0, 0.9], [0.9, 1.0]]), rng)
        >>> table = pd.DataFrame(truth, tree.tip_names, ["length", "mass"])
        >>> table.iloc[0, 1] = np.nan
        >>> mean, sd = fit_mixed_model(table, tree).fill()
        >>> bool(abs(mean.iloc[0, 1] - truth[0, 1]) < 2 * sd.iloc[0, 1] < 0.5)
        True
    """
    settings = estimation.Settings(shrinkage, steps, robust, small_samples, effects, floor)
    scaling, categories = Scaling.of(table), Categories.of(table)
    is_target = pd.Index(scaling.traits).isin(scaling.traits if targets is None else targets)
    variances = None if errors is None else scaling.error_variances(errors, table)
    values, levels = scaling.standardise(table), categories.encode(table)
    training, places = Training.of(values, variances, levels, table)
    fit = estimation.estimate(tree, training, categories, is_target, settings)
    return MixedModel(
        table.copy(), tree, scaling, categories, is_target, training, places, settings, fit
    )
