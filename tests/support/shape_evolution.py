"""Simulated species with shapes, sizes and heritable groups, for the tests of `shape`."""

import attrs
import numpy as np
import pandas as pd

from traitwise import Tree, phylo

PROCESSES = ("Brownian", "tip noise", "branch rates", "clade rates")


@attrs.frozen
class Species:
    tree: Tree
    shapes: np.ndarray
    table: pd.DataFrame


def evolved(
    rng,
    process="Brownian",
    tips=64,
    traits=20,
    groups=2,
    shift=0.0,
    speed=1.0,
    slope=0.0,
    spread=1.0,
):
    """Groups are ranges of a Brownian liability, which shares any uneven rates with the shapes.

    The last group's mean is ``shift`` standard errors away, and its rate ``speed`` times as high.
    Size has a ``slope`` of so many standard errors. The traits' spreads fall by 15% each.
    ``spread`` multiplies any uneven log rates.
    """
    tree = phylo.pure_birth(tips, rng)
    log_rates = np.zeros(tree.n_nodes)
    if process == "branch rates":
        log_rates = rng.normal(size=tree.n_nodes)
    if process == "clade rates":
        log_rates = phylo.sum_down(tree, rng.normal(size=tree.n_nodes) * np.sqrt(tree.lengths) / 2)
    lengths = tree.lengths * np.exp(log_rates * spread)

    def nodes(count, lengths):
        return phylo.sum_down(
            tree, rng.normal(size=(len(lengths), count)) * lengths[:, None] ** 0.5
        )

    size, liability = nodes(2, lengths).T
    states = np.quantile(liability[tree.tips], np.arange(1, groups) / groups).searchsorted(
        liability
    )
    is_last = states == groups - 1
    speeds = 1 + (speed - 1) * (1.0 * is_last + is_last[tree.parents]) / 2
    values = np.column_stack([size, nodes(traits, lengths * speeds)])[tree.tips]
    if process == "tip noise":
        values += rng.normal(0, 0.05**0.5, values.shape)
    size, shapes = values[:, 0], values[:, 1:] * 0.85 ** np.arange(traits)
    for effect, cause in [(shift, 1.0 * is_last[tree.tips]), (slope, size)]:
        direction = rng.normal(size=traits)
        error = 1 / np.linalg.norm(phylo.contrasts(tree, cause).values)
        shapes += effect * error * np.outer(cause, direction / np.linalg.norm(direction))
    table = pd.DataFrame({"size": size, "group": np.array(list("abcdef"))[states[tree.tips]]})
    return Species(tree, shapes, table)
