"""Rates of shape evolution, by group of species and by block of landmarks."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from traitwise import Floats, InputError, Tree, phylo
from traitwise.contracts import EvolutionModel
from traitwise_methods import comparative
from traitwise_methods.morphometrics.comparisons import Comparison, pair_table
from traitwise_methods.morphometrics.contrast_sizes import contrast_sizes
from traitwise_methods.morphometrics.hypotheses import Hypothesis, Resampling, random_signs
from traitwise_methods.morphometrics.shape_rows import ShapeRows, ShapeVariables, compacted
from traitwise_methods.morphometrics.significance import NullDistribution

#: The spacing and the reach, in log t, that give the integral in `_whitened_tips` to about 1e-7.
_STEP, _REACH = 0.55, 16


def rates_by_group(
    shapes: ShapeVariables,
    groups: Any,
    tree: Tree,
    *,
    evolution: EvolutionModel | None = None,
    permutations: int = 999,
    seed: int = 0,
) -> Comparison:
    """The net rate of evolution in each group (Adams 2014), as geomorph's ``compare.evol.rates``.

    With C the tips' covariance under the fitted model and a the root, a group's rate is the mean
    square of its rows of C^(−1/2)(Y − a), per variable. The test regresses the sizes of the
    contrasts on each group's share of their branches, allowing for neighbouring branches, and whole
    clades, having rates of their own.

    Args:
        shapes: One for each species, matched to the tips by name.
        groups: Each species' group, matched by its index if it is a Series.
        evolution: By default Pagel's λ. No branch rates are fitted: they would absorb the groups'.

    Returns:
        ``.groups`` (``group``, ``n``, ``rate``), ``.pairs`` with their ``ratio``, and ``.p_value``.

    >>> rng = np.random.default_rng(0)
    >>> tree = phylo.pure_birth(40, rng)
    >>> shapes = phylo.brownian(tree, np.eye(20), rng)
    >>> rates_by_group(shapes, [*"ab"] * 20, tree).groups["rate"].round().tolist()
    [1.0, 1.0]
    """
    rows = ShapeRows.of(shapes, tree)
    codes, names = rows.grouped(groups)
    if not 2 <= len(names) <= len(codes) - 4:
        raise InputError("Rates need two or more groups, and four more species than groups.")
    scaled, values = _as_brownian(rows, compacted(rows.values), evolution)
    found, counts = phylo.contrasts(scaled, values), np.bincount(codes)
    squares = np.square(_whitened_tips(scaled, values - found.root)).sum(axis=1)
    rates = np.bincount(codes, squares) / counts / rows.values.shape[1]

    sizes, design, is_clustered = contrast_sizes(scaled, values, codes)
    resampling = Resampling(permutations, seed, permute=not is_clustered, flip=is_clustered)
    # The first group's mean is the intercept, and each other has a column for its difference.
    effects = np.diag(np.arange(len(names)) > 0).astype(float)

    def compare(a: int, b: int) -> tuple[float, NullDistribution]:
        hypothesis = Hypothesis.no_difference(design, effects[a] - effects[b])
        return rates[a] / rates[b], resampling.test(sizes, hypothesis)

    null = resampling.test(sizes, Hypothesis(design[:, :1], design[:, 1:], design[:, :0]))
    table = pd.DataFrame({"group": names, "n": counts, "rate": rates})
    return Comparison(table, pair_table(names, "ratio", compare), null.p_value, null.effect_size)


def rates_by_block(
    blocks: Mapping[str, ShapeVariables],
    tree: Tree,
    *,
    evolution: EvolutionModel | None = None,
    permutations: int = 999,
    seed: int = 0,
) -> Comparison:
    """The rate in each block (Denton and Adams 2015), as geomorph's ``compare.multi.evol.rates``.

    A block's rate is the sum of its squared contrasts, per species and variable. Each contrast
    gives a difference between blocks, and the test changes the signs of those differences, so it
    holds however the blocks covary and however rates vary among branches.

    Args:
        blocks: Each block's part of one superimposition, with a row for each species.
        evolution: By default Pagel's λ, without branch rates.

    Returns:
        ``.groups`` (``block``, ``variables``, ``rate``), ``.pairs`` and ``.p_value``.

    >>> rng = np.random.default_rng(0)
    >>> tree = phylo.pure_birth(40, rng)
    >>> jaw = phylo.brownian(tree, np.eye(6), rng)
    >>> rates_by_block({"jaw": 2 * jaw, "skull": jaw}, tree).pairs["ratio"].round(6).tolist()
    [4.0]
    """
    parts = [ShapeRows.of(block, tree) for block in blocks.values()]
    widths = np.array([part.values.shape[1] for part in parts])
    scaled, values = _as_brownian(parts[0], np.hstack([part.values for part in parts]), evolution)
    squares = np.square(phylo.contrasts(scaled, values).values)
    squares = np.add.reduceat(squares, widths.cumsum() - widths, axis=1) / widths
    rates = squares.sum(axis=0) / len(values)
    signs = random_signs(permutations + 1, len(squares), np.random.default_rng(seed))
    signs[0] = 1
    sums = signs @ squares

    def test(chosen: Sequence[int]) -> NullDistribution:
        return NullDistribution(sums[:, chosen].std(axis=1))

    null, names = test(range(len(parts))), list(blocks)
    pairs = pair_table(names, "ratio", lambda a, b: (rates[a] / rates[b], test([a, b])))
    table = pd.DataFrame({"block": names, "variables": widths, "rate": rates})
    return Comparison(table, pairs, null.p_value, null.effect_size)


def _as_brownian(
    rows: ShapeRows, values: Floats, evolution: EvolutionModel | None
) -> tuple[Tree, Floats]:
    """The fitted tree, and the values as they would be under Brownian motion on it."""
    assert rows.tree is not None
    ones = np.ones(len(values))
    fit = comparative.fit_gls(values, ones, rows.tree, evolution, reml=True, equal_rates=True)
    return fit.tree, fit.tips.unscaled(fit.residuals)


def _whitened_tips(tree: Tree, centred: Floats) -> Floats:
    """C^(−1/2)Y without C, as (2/π) ∫ (C + t²I)⁻¹Y dt over t > 0, by the trapezoid rule in log t.

    C + t²I is the tree with longer tips. A further tip that holds zero at the root fixes the mean,
    and the tips' branch scores are then (C + t²I)⁻¹Y.
    """
    anchored = Tree(np.append(tree.parents, 0), np.append(tree.lengths, 0), (*tree.tip_names, ""))
    values, is_tip = np.vstack([centred, 0 * centred[0]]), np.append(tree.is_tip, False)
    least = max(tree.lengths[tree.tips].min(), 1e-9 * tree.height)
    low, high = np.log([least, tree.height * tree.n_tips]) / 2
    whitened = np.zeros_like(centred)
    for t in np.exp(np.arange(low - _REACH, high + _REACH, _STEP)):
        scores, _ = comparative.branch_scores(anchored, values, anchored.lengths + t * t * is_tip)
        whitened += t * scores[tree.tips]
    return 2 / np.pi * _STEP * whitened
