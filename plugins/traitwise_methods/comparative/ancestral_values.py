"""The values of a numeric trait at every node of a tree."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import cast

import attrs
import numpy as np
import pandas as pd

from traitwise import Bools, Floats, Tree, match_clades, offers, phylo
from traitwise.contracts import EvolutionModel, MaximisesLikelihood, Rescaling
from traitwise_methods.comparative.evolution import PagelLambda
from traitwise_methods.comparative.gls import GlsFit, fit_gls
from traitwise_methods.comparative.likelihood import LinearLikelihood
from traitwise_methods.comparative.pooling import pool
from traitwise_methods.comparative.smoothing import smooth
from traitwise_methods.comparative.species_means import tip_means
from traitwise_methods.markov import node_names
from traitwise_methods.workers import Map, first_here


@attrs.frozen(eq=False)
class Ancestors:
    """A trait's history; see `ancestors`.

    Attributes:
        tree: The tree, or the first of a sample.
        nodes: For all of its nodes in preorder, tips too: ``estimate``, ``se``, and the 95% limits
            ``lower`` and ``upper``; ``support`` is the share of the trees that have the node.
        measured: Whether each tip has a value.
        parameters: Those of the model of evolution, and the ``rate``; medians over the trees.
    """

    tree: Tree
    nodes: pd.DataFrame
    measured: Bools
    parameters: Mapping[str, float]

    @property
    def values(self) -> pd.DataFrame:
        """The inner nodes, each named by two tips whose last common ancestor it is."""
        inner = np.flatnonzero(~self.tree.is_tip)
        names = pd.MultiIndex.from_frame(pd.DataFrame(node_names(self.tree, inner)))
        return self.nodes.iloc[inner].set_axis(names)


def ancestors(
    values: pd.Series,
    tree: Tree | Iterable[Tree],
    *,
    errors: pd.Series | None = None,
    evolution: EvolutionModel | None = None,
    workers: Map = map,
) -> Ancestors:
    """Estimate a trait at every node: ``θ + cᵀV⁻¹(y − θ)``, for c its covariance with the tips.

    The model is fitted by restricted maximum likelihood. Intervals allow for the error of the
    root's value θ and of the rate. Over a sample of trees, each node of the first is pooled by
    Rubin's rules over the trees that have its clade.

    Args:
        values: Indexed by species, which may repeat for individuals. A tip may have no value.
        tree: One tree, or a sample of trees with the same tips.
        errors: The standard error of each of the values.
        evolution: By default Pagel's λ, with branch rates if they vary.
        workers: Does as `map` does, for the trees after the first.

    Examples:
        >>> from traitwise_methods.comparative import Brownian
        >>> tree = Tree([-1, 0, 1, 1, 0, 4, 4], [0, 1, 1, 1, 1, 1, 1], list("abcd"))
        >>> mass = pd.Series({"a": 1.0, "b": 3, "c": 6, "d": 10})
        >>> ancestors(mass, tree, evolution=Brownian()).values["estimate"].round(2).tolist()
        [5.0, 3.0, 7.0]
    """
    trees = [tree] if isinstance(tree, Tree) else list(tree)
    evolution = PagelLambda() if evolution is None else evolution
    means, noise = tip_means(values, errors, trees[0])
    by_tree = first_here(workers, partial(_on_tree, trees[0], means, noise, evolution), trees)
    estimates, variances, parameters = zip(*by_tree, strict=True)
    measured = ~np.isnan(means)
    table = pool(estimates, variances, measured.sum() - 1).table()
    table = table[["estimate", "se", "lower", "upper"]].assign(
        support=np.isfinite(estimates).mean(axis=0)
    )
    return Ancestors(trees[0], table, measured, pd.DataFrame(parameters).median().to_dict())


def _on_tree(
    reference: Tree, means: Floats, noise: Floats | None, evolution: EvolutionModel, tree: Tree
) -> tuple[Floats, Floats, dict[str, float]]:
    """Estimates and variances at the reference's nodes, or NaN, and the model's parameters."""
    tips, nodes = reference.locate(tree.tip_names), match_clades(reference, tree)
    own, fit = _reconstruct(tree, means[tips], None if noise is None else noise[tips], evolution)
    estimates, variances = np.where(nodes < 0, np.nan, own[:, nodes])
    return estimates, variances, {**fit.parameters, "rate": fit.rate}


def _reconstruct(
    tree: Tree, means: Floats, noise: Floats | None, evolution: EvolutionModel
) -> tuple[Floats, GlsFit]:
    """The nodes' estimates above their variances, and the fit to the tips that are measured."""
    known = ~np.isnan(means)
    y, ones = means[known, None], np.ones((known.sum(), 1))
    part, errors = _MeasuredPart(tree, known), None if noise is None else noise[known]
    fit = fit_gls(y, ones, part.tree, evolution, noise=errors, reml=True)
    model = fit.model
    if not known.all():
        whole = Rescaling(tree.lengths)
        if offers(evolution, "maximise_likelihood"):
            likelihood = LinearLikelihood(part.tree, ones, y, errors, reml=True)
            searching = cast(MaximisesLikelihood, evolution)
            whole = searching.maximise_likelihood(tree, lambda m: likelihood(part.restrict(m)))
        model = part.extend(fit.model, whole)

    # Universal kriging: smoothing a column of ones shows how far each node leans on θ.
    scales = np.ones(tree.n_nodes) if model.scales is None else model.scales
    root, at_tips = fit.coefficients[0, 0], scales[tree.tips]
    columns = np.column_stack([means - root, known]) / at_tips[:, None]
    tip_noise = np.where(known, 0 if noise is None else noise / at_tips**2, np.inf)
    smoothed, variances = smooth(tree, fit.rate * model.lengths, columns, tip_noise)
    departures, covered = scales * smoothed.T
    variances = scales**2 * variances + np.square(1 - covered) * fit.covariance[0, 0]
    return np.array([root + departures, variances]), fit


class _MeasuredPart:
    """The tree of the measured tips, from the same root, and models moved to it and from it."""

    def __init__(self, whole: Tree, known: Bools) -> None:
        self.whole, marks = whole, np.zeros(whole.n_nodes)
        marks[whole.tips] = known
        self.on_path = phylo.sum_up(whole, marks) > 0
        stays = self.on_path & (np.bincount(whole.parents[self.on_path][1:], None, len(marks)) != 1)
        stays[0] = True
        self.nodes = np.flatnonzero(stays)
        # The branches that were joined into one come just before its node, in preorder.
        self.joined_to = np.searchsorted(self.nodes, np.flatnonzero(self.on_path))
        tops = np.flatnonzero(self.on_path)[np.unique(self.joined_to, return_index=True)[1]]
        parents = np.append(-1, np.searchsorted(self.nodes, whole.parents[tops[1:]]))
        names = [name for name, kept in zip(whole.tip_names, known, strict=True) if kept]
        self.tree = Tree(parents, self._joined(whole.lengths), names)

    def restrict(self, model: Rescaling) -> Rescaling:
        scales = None if model.scales is None else model.scales[self.nodes]
        return attrs.evolve(model, lengths=self._joined(model.lengths), scales=scales)

    def extend(self, fitted: Rescaling, whole: Rescaling) -> Rescaling:
        """A model of the whole tree, stretched to agree with one that was fitted to this part."""
        wanted, got = (
            model.lengths * (1 if model.scales is None else model.scales**2)
            for model in (fitted, self.restrict(whole))
        )
        ratios = np.full(self.whole.n_nodes, wanted.sum() / got.sum())
        ratios[self.on_path] = (wanted / np.where(got > 0, got, 1))[self.joined_to]
        return attrs.evolve(whole, lengths=whole.lengths * ratios)

    def _joined(self, lengths: Floats) -> Floats:
        return np.bincount(self.joined_to, lengths[self.on_path]).astype(np.float64)
