"""Tests of integration and of modularity, across a tree or without one."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

from traitwise import Floats, InputError, Ints, Tree, match_tree, offers, phylo
from traitwise.contracts import (
    EvolutionModel,
    IntegrationStatistic,
    ModularityStatistic,
    SizeCorrection,
)
from traitwise_methods import comparative
from traitwise_methods.groups import group_means
from traitwise_methods.morphometrics import resampling
from traitwise_methods.morphometrics.covariation import CovarianceRatio, PlsCorrelation
from traitwise_methods.morphometrics.hypotheses import independent_rows
from traitwise_methods.morphometrics.labelled import in_order, labels_of, matrix
from traitwise_methods.morphometrics.pls import PlsAxes, WhitenedBlock, pls_axes
from traitwise_methods.morphometrics.projections import SizeResiduals
from traitwise_methods.morphometrics.significance import NullDistribution

Pair = tuple[str, str]
#: From values to those less their mean, and the independent rows that they amount to.
_Whitening = Callable[[Floats], tuple[Floats, Floats]]


@attrs.frozen(eq=False)
class Integration:
    """A test of some blocks.

    Attributes:
        overall: The test of the statistic's mean over the pairs of blocks.
        pairs: The test of each pair, by their names.
        order: The rows in the order in which they were analysed, which is that of the tips.
        given: The rows' tree, resolved by its tips' names.
        tree: That tree with the branch lengths of the fitted model.
        parameters: That model's parameters.
    """

    overall: NullDistribution
    pairs: Mapping[Pair, NullDistribution]
    blocks: Mapping[str, WhitenedBlock]
    order: Ints
    given: Tree | None
    tree: Tree | None
    parameters: Mapping[str, float]

    @property
    def freedom(self) -> int:
        """The number of independent contrasts."""
        return min(len(next(iter(self.blocks.values())).rows), len(self.order) - 1)

    def axes(self, first: str, second: str) -> PlsAxes:
        """The partial least squares axes of two blocks, with scores in the `order` of analysis."""
        return pls_axes(self.blocks[first], self.blocks[second])


def integration(
    blocks: Mapping[str, ArrayLike],
    tree: Tree | None = None,
    *,
    species: Sequence[str] | None = None,
    within: ArrayLike | None = None,
    statistic: IntegrationStatistic | ModularityStatistic | None = None,
    evolution: EvolutionModel | None = None,
    log_sizes: ArrayLike | None = None,
    size_correction: SizeCorrection | None = None,
    test: str = "flip",
    permutations: int = 999,
    seed: int = 0,
) -> Integration:
    """Test whether blocks of traits covary.

    With Z₁ and Z₂ two blocks' contrasts under the fitted model, or without a tree their centred
    rows, the statistic is taken from the covariances ZᵢᵀZⱼ / (N − 1) and set against resamples
    in which the blocks are independent.

    Args:
        blocks: By name, rows × traits or rows × landmarks × dimensions, with one row for each
            species or independent individual. pandas objects are matched by their labels.
        tree: It may have more tips than there are rows.
        species: Each row's species; by default the first block's labels, or else the tips.
        within: Without a tree, each row's group, such as its species. Rows are then compared only
            within groups, by contrasts whose signs are flipped, so their variances may differ.
        statistic: By default `PlsCorrelation`.
        evolution: By default Pagel's λ, with a rate for each branch if rates vary.
        log_sizes: If given, allometry is removed by ``size_correction``, by default
            `SizeResiduals`, which is fitted to the contrasts.
        test: On a tree, ``"flip"`` the signs of contrasts, ``"permute"`` them as geomorph does,
            or permute the ``"tips"`` as Adams and Felice (2014) did. Without one, rows are
            permuted.

    Examples:
        >>> rng = np.random.default_rng(0)
        >>> tree = phylo.pure_birth(30, rng)
        >>> traits = phylo.brownian(tree, 0.7 + 0.3 * np.eye(4), rng)
        >>> found = integration({"skull": traits[:, :2], "jaw": traits[:, 2:]}, tree)
        >>> found.overall.statistic > 0.7, found.overall.p_value
        (True, 0.001)
    """
    if len(blocks) < 2 or test not in ("flip", "permute", "tips"):
        raise InputError("Give two or more blocks, and flip, permute or tips as the test.")
    statistic, first = statistic or PlsCorrelation(), next(iter(blocks.values()))
    labels = labels_of(first) if species is None else list(species)
    order = np.arange(np.shape(first)[0])
    if tree is not None:
        tree, order = _resolved_for(tree.tip_names if labels is None else labels, tree)
    arrays = [matrix(in_order(block, labels)) for block in blocks.values()]
    if {len(array) for array in arrays} != {len(order)}:
        raise InputError(f"Every block must have {len(order):,} rows.")
    values, bases = zip(*(_compact(array[order]) for array in arrays), strict=True)
    sizes = None if log_sizes is None else matrix(in_order(log_sizes, labels))[order]
    given, parameters = tree, dict[str, float]()
    whiten: _Whitening = _centred
    if within is not None and tree is None:
        whiten = partial(_within, np.unique(in_order(within, labels), return_inverse=True)[1])
    # The slope on size depends on the model, and the model on what that slope leaves.
    for _ in range(1 if sizes is None else 2):
        if given is not None:
            pooled = np.hstack([block / np.linalg.norm(block) for block in values])
            tree, fitted = (evolution or comparative.PagelLambda()).rescale(given, pooled)
            parameters, whiten = dict(fitted), partial(_contrasts, tree)
        if sizes is not None:
            correction = size_correction or SizeResiduals()
            values = tuple(_corrected(block, sizes, whiten, correction) for block in values)
    whitened = [WhitenedBlock(*whiten(v), b) for v, b in zip(values, bases, strict=True)]

    rng, modular = np.random.default_rng(seed), isinstance(statistic, ModularityStatistic)
    on_tips = tree is not None and test == "tips" and not modular
    rows = [block.tips if on_tips else block.rows for block in whitened]
    if not offers(statistic, "rotation_invariant"):
        rows = [block.in_traits(part) for block, part in zip(whitened, rows, strict=True)]
    if isinstance(statistic, ModularityStatistic):
        width = np.shape(first)[2] if np.ndim(first) == 3 else 1
        found = resampling.deal_traits(rows, statistic, permutations, rng, width)
    elif whiten is _centred or on_tips:
        found = resampling.permute_rows(rows, statistic, permutations, rng, tree)
    else:
        if sizes is not None:
            axis = whiten(sizes)[1]
            rows = [independent_rows(axis / np.linalg.norm(axis), part) for part in rows]
        resample = resampling.flip_signs if test == "flip" else resampling.permute_rows
        found = resample(rows, statistic, permutations, rng)
    if not np.isfinite(found).all():
        raise InputError("The statistic is undefined for these blocks; remove constant traits.")
    tests = [NullDistribution.of(each, modular) for each in found]
    return Integration(
        tests[0] if len(tests) == 1 else NullDistribution.of(found.mean(axis=0), modular),
        dict(zip(combinations(blocks, 2), tests, strict=True)),
        dict(zip(blocks, whitened, strict=True)),
        order,
        given,
        tree,
        parameters,
    )


def modularity(
    blocks: Mapping[str, ArrayLike],
    tree: Tree | None = None,
    *,
    evolution: EvolutionModel | None = None,
    permutations: int = 999,
    seed: int = 0,
) -> Integration:
    """Test whether blocks are more separate than random blocks of the same sizes.

    This is `integration` with the `CovarianceRatio`, whose low values count. Whole landmarks are
    dealt to the random blocks, so they must have been superimposed all together.

    Examples:
        >>> rng = np.random.default_rng(0)
        >>> skull, jaw = rng.normal(size=(2, 50, 6)) + 2 * rng.normal(size=(2, 50, 1))
        >>> modularity({"skull": skull, "jaw": jaw}).overall.p_value < 0.01
        True
    """
    settings: dict[str, Any] = {"evolution": evolution, "permutations": permutations, "seed": seed}
    return integration(blocks, tree, statistic=CovarianceRatio(), **settings)


def _resolved_for(species: Sequence[str], tree: Tree) -> tuple[Tree, Ints]:
    """The tree of some species, resolved by its tips' names, and the species at each tip."""
    tree = match_tree(species, tree, what="the data").pruned()[0].resolved()
    if tree.n_tips < len(species):
        raise InputError("Some species have several rows; average those first.")
    return tree, np.argsort(tree.locate(species))


def _compact(values: Floats) -> tuple[Floats, Floats | None]:
    """Centred rows; if there are more traits than rows, rotated to fewer, with that basis."""
    centred = values - values.mean(axis=0)
    if values.shape[1] <= len(values):
        return centred, None
    basis, triangle = np.linalg.qr(centred.T)
    return np.ascontiguousarray(triangle.T), basis


def _centred(values: Floats) -> tuple[Floats, Floats]:
    centred = values - values.mean(axis=0)
    # So that, as for contrasts, the rows' mean square is the unbiased variance.
    return centred, centred * np.sqrt(len(values) / (len(values) - 1))


def _within(groups: Ints, values: Floats) -> tuple[Floats, Floats]:
    """Helmert's contrasts: each row against the mean of those before it in its group."""
    centred, order = values - group_means(values, groups)[groups], groups.argsort(kind="stable")
    ordered = centred[order]
    before = np.arange(len(order)) - groups[order].searchsorted(groups[order])
    # Each group sums to zero, so the running sum starts afresh in the next.
    earlier, count = (ordered.cumsum(axis=0) - ordered)[before > 0], before[before > 0, None]
    return centred, (ordered[before > 0] - earlier / count) * np.sqrt(count / (count + 1))


def _contrasts(tree: Tree, values: Floats) -> tuple[Floats, Floats]:
    found = phylo.contrasts(tree, values)
    return values - found.root, found.values


def _corrected(values: Floats, sizes: Floats, whiten: _Whitening, step: SizeCorrection) -> Floats:
    (tips, rows), (centred, whitened) = whiten(values), whiten(sizes)
    # A contrast's sign is arbitrary. With both signs, any regression goes through the origin.
    step.fit(np.vstack([rows, -rows]), log_size=np.append(whitened, -whitened))
    return np.asarray(step.transform(tips, log_size=centred[:, 0]))
