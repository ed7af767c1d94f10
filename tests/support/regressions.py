"""Simulated tables with a known slope of y on x. Each scenario gives (table, tree, true slope)."""

import numpy as np
import pandas as pd

from traitwise import phylo


def table_of(tree, x, y, species=slice(None), **others):
    return pd.DataFrame({"species": np.array(tree.tip_names)[species], "x": x, "y": y, **others})


def brownian(rng, tips=100, slope=0.0, stretch=lambda tree, rng: tree.lengths):
    tree = phylo.pure_birth(tips, rng)
    x, residual = phylo.brownian(tree.with_lengths(stretch(tree, rng)), np.eye(2), rng).T
    return table_of(tree, x, slope * x + residual), tree, slope


def uneven_rates(rng):
    return brownian(rng, stretch=lambda tree, rng: tree.lengths * rng.lognormal(size=tree.n_nodes))


def shared_burst(rng):
    def stretch(tree, rng):
        branch = rng.choice(np.flatnonzero(~tree.is_tip)[1:])
        return tree.lengths + 5 * (np.arange(tree.n_nodes) == branch)

    return brownian(rng, stretch=stretch)


def individuals(rng, tips=100, slope=0.75, within=0.0):
    """One to five of each species, with a standard deviation of 0.3 in x and in y's own part."""
    means, tree, _ = brownian(rng, tips, slope)
    species = np.repeat(np.arange(tips), rng.integers(1, 6, tips))
    own_x, own_y = rng.normal(0, 0.3, (2, len(species)))
    x, y = (means[name].to_numpy()[species] for name in "xy")
    return table_of(tree, x + own_x, y + within * own_x + own_y, species), tree, slope


def slope_within(rng):
    return individuals(rng, slope=0.0, within=1.5)


def stated_errors(rng):
    table, tree, slope = individuals(rng)
    groups = table.groupby("species")
    errors = 0.3 / np.sqrt(groups.size())
    return groups.mean().assign(x_se=errors, y_se=errors).reset_index(), tree, slope


def repeated_trials(rng):
    table, tree, slope = individuals(rng)
    trials = table.assign(animal=np.arange(len(table)).astype(str)).loc[table.index.repeat(3)]
    return trials.assign(y=trials["y"] + rng.normal(0, 0.1, len(trials))), tree, slope


def noisy_tips(rng):
    table, tree, slope = brownian(rng, slope=0.75)
    return table.assign(y=table["y"] + rng.normal(0, 0.5, len(table))), tree, slope


def half_missing(scenario, column, by=None):
    """Half of a column hidden: at random, or mostly where another column is large."""

    def simulate(rng):
        table, tree, slope = scenario(rng)
        order = rng.normal(size=len(table)) + (0 if by is None else table[by] / table[by].std())
        return table.assign(**{column: table[column].mask(order > np.median(order))}), tree, slope

    return simulate


def sloped(rng):
    return brownian(rng, slope=0.75)


def binary(rng, tips=100, slope=0.0, threshold=False):
    """A heritable outcome: from a Brownian liability, through a logit or past a threshold."""
    table, tree, _ = brownian(rng, tips)
    liability = slope * table["x"] + 1.5 * (table["y"] - table["y"].median())
    chance = 0 if threshold else rng.logistic(size=tips)
    return table.assign(y=(liability + chance > 0).astype(float)), tree, slope


def counts(rng, tips=100, slope=0.5):
    table, tree, _ = brownian(rng, tips)
    linear = 1 + slope * (table["x"] - table["x"].mean()) + 0.6 * (table["y"] - table["y"].mean())
    return table.assign(y=rng.poisson(np.exp(linear)).astype(float)), tree, slope
