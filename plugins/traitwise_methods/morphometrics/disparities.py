"""How widely groups spread in shape space."""

from typing import Any

import numpy as np
import pandas as pd

from traitwise import Floats, InputError, Ints, Tree, phylo
from traitwise.contracts import EvolutionModel
from traitwise_methods import comparative
from traitwise_methods.groups import group_means
from traitwise_methods.morphometrics.comparisons import Comparison, pair_table
from traitwise_methods.morphometrics.hypotheses import Hypothesis, Resampling
from traitwise_methods.morphometrics.shape_rows import ShapeRows, ShapeVariables, compacted
from traitwise_methods.morphometrics.significance import NullDistribution

#: Simulations draw on this many sets of branch rates, with this many traits evolved on each.
_RATE_SETS, _TRAITS = 40, 100


def disparity(
    shapes: ShapeVariables,
    groups: Any,
    tree: Tree | None = None,
    *,
    evolution: EvolutionModel | None = None,
    permutations: int = 999,
    seed: int = 0,
) -> Comparison:
    """Each group's Procrustes variance, as geomorph's ``morphol.disparity(shape ~ group)``.

    It is the mean squared distance of the group's shapes from their own mean. Without a tree, the
    test permutes those distances among groups. With one, it asks whether the variances differ more
    than under one process on that tree, where an old or scattered group is expected to vary more
    than a young clade.

    Args:
        shapes: One for each individual or, with a tree, for each species.
        groups: Each one's group, matched by its index if it is a Series. Each needs three members.
        evolution: By default Pagel's λ, with branch rates as varied as the data show.

    Returns:
        ``.groups`` (``group``, ``n``, ``disparity`` and, on a tree, the ``expected`` one),
        ``.pairs`` with their ``ratio``, and ``.p_value``.

    >>> found = disparity([[0], [1], [2], [0], [3], [6]], list("aaabbb"))
    >>> found.groups["disparity"].round(2).tolist()
    [0.67, 6.0]
    """
    rows = ShapeRows.of(shapes, tree)
    codes, names = rows.grouped(groups)
    counts, values = np.bincount(codes), compacted(rows.values)
    if len(names) < 2 or counts.min() < 3:
        raise InputError("Disparity needs two or more groups, each of three or more members.")
    squares = _squared_offsets(values, codes).sum(axis=1)
    variances = np.bincount(codes, squares) / counts
    table = pd.DataFrame({"group": names, "n": counts, "disparity": variances})
    if rows.tree is None:
        # A small group's own mean lies nearer to its members than the true one does.
        distances = np.sqrt(squares * (counts / (counts - 1))[codes])[:, None]

        def test(chosen: list[int]) -> NullDistribution:
            among = np.isin(codes, chosen)
            design = (codes[among, None] == chosen).astype(float)
            alike = Hypothesis(np.ones((among.sum(), 1)), design[:, 1:], design[:, :0])
            return Resampling(permutations, seed).test(distances[among], alike)
    else:
        simulated = _simulated(values, codes, rows.tree, evolution, permutations, seed)
        table["expected"] = simulated.mean(axis=0)
        logs = np.log(np.vstack([variances, simulated]) + 1e-300)
        logs -= logs[1:].mean(axis=0)
        weights = 1 / logs[1:].var(axis=0)

        def test(chosen: list[int]) -> NullDistribution:
            centres = np.average(logs[:, chosen], axis=1, weights=weights[chosen], keepdims=True)
            return NullDistribution(np.square(logs[:, chosen] - centres) @ weights[chosen])

    null = test(list(range(len(names))))
    ratios = variances[:, None] / np.where(variances > 0, variances, np.nan)
    pairs = pair_table(names, "ratio", lambda a, b: (ratios[a, b], test([a, b])))
    return Comparison(table, pairs, null.p_value, null.effect_size)


def _squared_offsets(values: Floats, codes: Ints) -> Floats:
    squares: Floats = np.square(values - group_means(values, codes)[codes])
    return squares


def _simulated(
    values: Floats, codes: Ints, tree: Tree, evolution: EvolutionModel | None, count: int, seed: int
) -> Floats:
    """Simulations × groups of variances under one process.

    The principal axes of the rate matrix evolve independently, so a simulation is a sum of single
    traits' variances, weighted by its eigenvalues; one pool of traits serves all simulations.
    """
    rng = np.random.default_rng(seed)
    design = np.column_stack([np.ones(len(codes)), codes[:, None] == np.unique(codes)[1:]])
    fit = comparative.fit_gls(values, design, tree, evolution, reml=True, equal_rates=True)
    residuals, lengths = fit.tips.unscaled(fit.residuals), fit.tree.lengths
    _, spread = comparative.with_fitted_rates(fit.tree, residuals)
    contrasts = phylo.contrasts(fit.tree, residuals).values
    rates = np.linalg.svd(contrasts, compute_uv=False) ** 2 / (len(codes) - design.shape[1])
    simulated = []
    for batch in np.array_split(np.arange(count), min(count, _RATE_SETS)):
        scales = np.sqrt(lengths * rng.lognormal(-(spread**2) / 2, spread, len(lengths)))
        steps = scales[:, None] * rng.standard_normal((len(lengths), _TRAITS))
        traits = phylo.sum_down(tree, steps)[tree.tips] / fit.tips.unscaled(design[:, :1])
        pool = group_means(_squared_offsets(traits, codes), codes)
        simulated.append(pool[:, rng.integers(_TRAITS, size=(len(batch), len(rates)))] @ rates)
    return np.hstack(simulated).T
