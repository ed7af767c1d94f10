"""The mixed model on labelled tables."""

from collections.abc import Collection, Hashable, Iterator
from typing import NamedTuple

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, Floats, InputError, Ints, Tree, listing
from traitwise_methods.comparative.mixed_model.fitting import fit_covariances
from traitwise_methods.comparative.mixed_model.outliers import temper
from traitwise_methods.comparative.mixed_model.posterior import Posterior
from traitwise_methods.comparative.mixed_model.screening import worth_modelling
from traitwise_methods.comparative.mixed_model.training import Training


class Estimates(NamedTuple):
    """Predictive means and standard deviations, with the same labels."""

    mean: pd.DataFrame
    sd: pd.DataFrame


class Conditioned(NamedTuple):
    """The posterior given a table, the standardised values behind it, and the table's rows."""

    posterior: Posterior
    values: Floats
    rows: Ints


@attrs.frozen(eq=False)
class MixedModel:
    """A fitted phylogenetic mixed model; see `fit_mixed_model`.

    Attributes:
        table: The training table.
        tree: Its tree. `attrs.evolve` may swap it for one with more species, in any units.
        centres: The mean of each numeric column.
        scales: The standard deviation of each.
        traits: The columns that are modelled: all that vary, unless the table is wide.
        is_target: Whether each of those is a target.
        covariances: R, S and W of the standardised traits; R is per mean root-to-tip distance.
    """

    table: pd.DataFrame
    tree: Tree | None
    centres: pd.Series
    scales: pd.Series
    traits: list[Hashable]
    is_target: Bools
    robust: bool
    training: Training
    covariances: Floats

    @property
    def rates(self) -> pd.DataFrame:
        """R: the Brownian covariance gained per unit of branch length."""
        return self._in_units(self.covariances[0]) / self.training.design(self.tree)[0].layout.unit

    @property
    def between(self) -> pd.DataFrame:
        """S: the covariance between species that is not inherited; 0 with one row for each."""
        return self._in_units(self.covariances[1])

    @property
    def within(self) -> pd.DataFrame:
        """W: the covariance within species, which includes S when there is one row for each."""
        return self._in_units(self.covariances[2])

    def fill(self, table: pd.DataFrame | None = None) -> Estimates:
        """Each numeric cell of the training table, or of other individuals, given all the others.

        Columns are matched by name. A measured cell keeps its value, with a deviation of 0. New
        rows inform each other too, but one that repeats a training row does not count twice.
        """
        if not self.traits:
            return self.labelled(table, np.empty((1, 0)), np.empty((1, 0)))
        posterior, values, rows = self.condition(table)
        return self.labelled(table, posterior.fill(values)[0][rows], posterior.variances(rows))

    def ancestors(self) -> Estimates:
        """The inherited part of each trait at every node of the tree, in its preorder."""
        if self.tree is None or not self.covariances[0].any():
            raise InputError("Ancestors need a tree, with branch lengths and two measured species.")
        posterior = Posterior(self.training.design(self.tree, whole=True)[0], self.covariances)
        means, variances = posterior.at_nodes(np.nan_to_num(self.training.values))
        nodes, scales = self.tree.n_nodes, self.scales[self.traits]
        mean = pd.DataFrame(means[:nodes], columns=self.traits) * scales + self.centres[self.traits]
        return Estimates(mean, pd.DataFrame(variances[:nodes] ** 0.5, columns=self.traits) * scales)

    def errors(self, rng: np.random.Generator) -> Iterator[Floats]:
        """Endless joint draws of the training table's numeric cells, less their means."""
        given = self.condition() if self.traits else None
        at, scales = self.scales.index.get_indexer(self.traits), self.scales.to_numpy()
        while True:
            drawn = np.zeros((len(self.table), len(scales)))
            if given is not None:
                drawn[:, at] = given.posterior.draw_errors(rng)[given.rows] * scales[at]
            yield drawn

    def condition(self, table: pd.DataFrame | None = None) -> Conditioned:
        """The posterior given the training table and, if there is one, another."""
        if table is None:
            (design, values), rows = self.training.design(self.tree), self.training.places
        else:
            new = _standardised(self._numbers(table), self.traits, self.centres, self.scales)
            design, values, rows = self.training.extended(self.tree, new, table)
        posterior = Posterior(design, self.covariances)
        values = temper(posterior, values, self.is_target) if self.robust else values
        return Conditioned(posterior, values, rows)

    def labelled(self, table: pd.DataFrame | None, means: Floats, variances: Floats) -> Estimates:
        """Standardised predictions in a table's gaps. A column that is left out gets its mean."""
        numbers = self._numbers(self.table if table is None else table)
        at, gaps = numbers.columns.get_indexer(self.traits), numbers.isna().to_numpy()
        scores, spreads = np.zeros(numbers.shape), np.ones(numbers.shape)
        scores[:, at], spreads[:, at] = means, np.sqrt(variances)
        scales = np.nan_to_num(self.scales.to_numpy())
        filled = np.where(gaps, self.centres.to_numpy() + scores * scales, numbers)
        parts = filled, spreads * scales * gaps
        return Estimates(*(pd.DataFrame(part, numbers.index, numbers.columns) for part in parts))

    def _numbers(self, table: pd.DataFrame) -> pd.DataFrame:
        return _finite(table.reindex(columns=self.centres.index))

    def _in_units(self, covariance: Floats) -> pd.DataFrame:
        scales = self.scales[self.traits]
        return pd.DataFrame(covariance * np.outer(scales, scales), self.traits, self.traits)


def fit_mixed_model(
    table: pd.DataFrame,
    tree: Tree | None = None,
    *,
    targets: Collection[Hashable] | None = None,
    robust: bool = False,
    shrinkage: float = 1.0,
    steps: int = 20,
) -> MixedModel:
    """Fit the phylogenetic mixed model to traits with any pattern of gaps.

    Individual i of species s is ``y = a_s + u_s + e_i``: ``a`` is Brownian on the tree with rates
    R, ``u_s ~ N(0, S)`` is not inherited, and ``e_i ~ N(0, W)``. With one row per species S merges
    into W; without a tree R drops out; without species only W is left. Time and memory are linear
    in rows and tips.

    Args:
        table: A row per individual or species, indexed by species. Names are matched to the tips
            whatever their order, case or underscores; a species that is no tip has no relatives.
        tree: The phylogeny, which may hold other species too.
        targets: The columns that matter; all if None. A wide table keeps their best predictors.
        robust: Limit the pull of measurements that all the other evidence contradicts.
        shrinkage: The strength of the penalty on R, S and W; 0 for maximum likelihood.
        steps: The most quasi-Newton steps.

    Returns:
        The model: ``rates``, ``between`` and ``within`` are R, S and W, ``fill()`` predicts the
        gaps and ``ancestors()`` the nodes.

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
    if not (isinstance(steps, int | np.integer) and steps >= 0):
        raise InputError(f"steps must be a whole number from 0 up, not {steps!r}.")
    if not (isinstance(shrinkage, int | float) and 0 <= shrinkage < np.inf):
        raise InputError(f"shrinkage must be a number from 0 up, not {shrinkage!r}.")
    numbers = _finite(table.select_dtypes("number"))
    centres, scales = numbers.mean(), numbers.std()
    is_target = numbers.columns.isin(numbers.columns if targets is None else targets)
    kept = worth_modelling(numbers, is_target)
    traits, is_target = numbers.columns[kept].tolist(), is_target[kept]
    training = Training.of(_standardised(numbers, traits, centres, scales), table)
    covariances, start = np.empty((3, 0, 0)), None
    if traits:
        design, values = training.design(tree)
        if robust:
            start = fit_covariances(design, values, shrinkage, steps := steps // 2)
            values = temper(Posterior(design, start), values, is_target)
        covariances = fit_covariances(design, values, shrinkage, steps, start)
    labels = centres, scales, traits, is_target
    return MixedModel(table.copy(), tree, *labels, robust, training, covariances)


def _finite(numbers: pd.DataFrame) -> pd.DataFrame:
    values = numbers.to_numpy(np.float64, na_value=np.nan)
    if (infinite := np.isinf(values).any(axis=0)).any():
        raise InputError(f"Values are infinite in {listing(map(str, numbers.columns[infinite]))}.")
    return pd.DataFrame(values, numbers.index, numbers.columns)


def _standardised(
    numbers: pd.DataFrame, traits: list[Hashable], centres: pd.Series, scales: pd.Series
) -> Floats:
    scores = (numbers.to_numpy() - centres.to_numpy()) / scales.where(scales > 0).to_numpy()
    return np.ascontiguousarray(scores[:, numbers.columns.get_indexer(traits)])
