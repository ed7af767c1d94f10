"""The species and clades on which a regression's conclusions rest."""

import attrs
import numpy as np
import pandas as pd

from traitwise import Floats, InputError, phylo
from traitwise_methods.comparative.branch_rates import branch_scores
from traitwise_methods.comparative.linear_model import LinearModel, SingleFit
from traitwise_methods.comparative.pooling import Pooled
from traitwise_methods.comparative.species_means import Observations

#: A larger share of the species is the data, not an influence on it.
_LARGEST_CLADE = 0.25
_COLUMNS = ["removed", "species", "term", "estimate", "p_value", "shift", "changes_conclusion"]


def deletions(
    model: LinearModel, individuals: Observations, fit: SingleFit, pooled: Pooled, count: int
) -> pd.DataFrame:
    """Screen every node in one pass, then refit without the worst species and the worst clades.

    Only one draw on one tree is refitted; its change is applied to the pooled estimates.
    """
    tree, columns = fit.gls.tips.tree, model.strata.between[1:]
    before, rows = pooled.table().iloc[columns], []
    for node in _suspects(fit, count) if columns else []:
        gone = fit.means.species[fit.order[slice(*tree.tip_ranges[node])]]
        others = individuals.take(~np.isin(individuals.species, gone))
        removed = tree.describe_node(node).replace("the ancestor", "the clade", 1)
        try:
            rest = model.fit(model.average(others), tree)
        except InputError:
            rows.append((removed, len(gone), "", np.nan, np.nan, np.nan, True))
            continue
        shifts = rest.estimates - fit.estimates
        variances = pooled.variances * np.diag(rest.covariance) / np.diag(fit.covariance)
        moved = attrs.evolve(pooled, estimates=pooled.estimates + shifts, variances=variances)
        after = moved.table().iloc[columns]
        changes = _conclusions(before) != _conclusions(after)
        for at in columns:
            figures = after["estimate"][at], after["p_value"][at], shifts[at] / before["se"][at]
            rows.append((removed, len(gone), model.design.names[at], *figures, changes[at]))
    table = pd.DataFrame(rows, columns=_COLUMNS).astype(
        {"shift": float, "changes_conclusion": bool}
    )
    order = np.lexsort([-table["shift"].abs(), ~table["changes_conclusion"]])
    return table.iloc[order].reset_index(drop=True)


def _conclusions(coefficients: pd.DataFrame) -> pd.Series:
    """The sign of each coefficient that is significant, and otherwise 0."""
    return np.sign(coefficients["estimate"].where(coefficients["p_value"] < 0.05, 0))


def _suspects(fit: SingleFit, count: int) -> list[int]:
    """The tips, and the clades that do not overlap, with the greatest pull on any coefficient."""
    tree = fit.gls.tips.tree
    pulls, sizes = _pulls(fit), np.diff(tree.tip_ranges)[:, 0]
    ranked = np.argsort(-pulls, kind="stable")
    clades: list[int] = []
    is_clade = (sizes > 1) & (sizes <= _LARGEST_CLADE * tree.n_tips)
    for node in ranked[is_clade[ranked]].tolist():
        if len(clades) == count:
            break
        if all(tree.ends[node] <= other or tree.ends[other] <= node for other in clades):
            clades.append(node)
    return [*ranked[tree.is_tip[ranked]][:count].tolist(), *clades]


def _pulls(fit: SingleFit) -> Floats:
    """About how many standard errors a coefficient moves when each node's tips are removed.

    That takes away the contrasts below the node, and the one across its own branch.
    """
    tips, tree = fit.gls.tips, fit.gls.tips.tree
    columns = tips.unscaled(np.hstack([fit.gls.residuals, fit.means.predictors[fit.order]]))
    found = phylo.contrasts(tree, columns, tips.lengths)
    scores, precisions = branch_scores(tree, columns, tips.lengths)
    across = scores / np.sqrt(np.where(precisions > 0, precisions, 1))[:, None]
    inverse = fit.gls.covariance / fit.gls.dispersion
    below = np.zeros((tree.n_nodes, len(inverse)))
    np.add.at(below, found.nodes, found.values[:, 1:] * found.values[:, :1])
    leverages = np.einsum("ij,jk,ik->i", across[:, 1:], inverse, across[:, 1:]).clip(max=0.99)
    moved = phylo.sum_up(tree, below) + across[:, 1:] * across[:, :1] / (1 - leverages[:, None])
    shifts = moved @ inverse / np.sqrt(np.diag(fit.gls.covariance))
    return np.asarray(np.abs(shifts[:, 1:]).max(axis=1))
