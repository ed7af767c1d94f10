"""The public call, against the textbook formulas."""

import numpy as np
import pandas as pd
import pytest

from tests.support.mixed_tables import mixed_table
from traitwise import Tree, phylo
from traitwise_methods import comparative


def test_rows_and_columns_are_matched_by_label():
    table, tree = mixed_table()
    table = table.drop(columns="sex")
    model = comparative.fit_mixed_model(table, tree)
    order = np.random.default_rng(0).permutation(len(table))
    shuffled = table.iloc[order, ::-1].rename(index=str.upper)
    for found in (model.fill(shuffled), comparative.fit_mixed_model(shuffled, tree).fill()):
        for part, expected in zip(found, model.fill(), strict=True):
            assert np.allclose(part[expected.columns], expected.iloc[order], atol=1e-6)


def test_one_trait_within_species_is_the_analysis_of_variance():
    rng = np.random.default_rng(0)
    values = 3 * rng.normal(size=(40, 1)) + 2 * rng.normal(size=(40, 5))
    table = pd.DataFrame({"y": values.ravel()}, np.repeat([f"s{n}" for n in range(40)], 5))
    model = comparative.fit_mixed_model(table, shrinkage=0, steps=100)
    within = values.var(axis=1, ddof=1).mean()
    assert model.within.y.y == pytest.approx(within, rel=2e-3)
    assert model.between.y.y == pytest.approx(
        values.mean(axis=1).var(ddof=1) - within / 5, rel=0.01
    )


def test_ancestors_are_the_dense_conditional_on_every_node_of_the_tree():
    rng = np.random.default_rng(1)
    grown = phylo.pure_birth(30, rng)
    tree = Tree(grown.parents, 7 * grown.lengths, grown.tip_names)
    tips = np.arange(30)[np.arange(30) % 5 != 2].repeat(2)
    y = 10 + phylo.brownian(tree, np.eye(1), rng)[tips, 0] + rng.normal(size=len(tips))
    model = comparative.fit_mixed_model(
        pd.DataFrame({"y": y}, np.array(tree.tip_names)[tips]), tree
    )
    rate, between, within = (part.y.y for part in (model.rates, model.between, model.within))
    paths = phylo.sum_down(tree, np.eye(tree.n_nodes))
    nodes = rate * (paths * tree.lengths) @ paths.T + 1e6
    seen = nodes[:, tree.tips[tips]]
    rows = seen[tree.tips[tips]] + between * (tips[:, None] == tips) + within * np.eye(len(tips))
    gain = np.linalg.solve(rows, seen.T).T
    mean, sd = model.ancestors()
    assert np.allclose(mean.y, gain @ y, atol=0.01)
    assert np.allclose(sd.y**2, np.diag(nodes - gain @ seen.T), rtol=0.01)


def test_a_trait_without_signal_is_not_given_that_of_the_others():
    rng = np.random.default_rng(0)
    tree = phylo.pure_birth(80, rng)
    inherited = phylo.brownian(tree, np.eye(3) + 1, rng) + rng.normal(0, 0.2, (80, 3))
    table = pd.DataFrame(inherited, tree.tip_names).assign(noise=rng.normal(size=80))
    shares = comparative.fit_mixed_model(table, tree).variance_shares()["phylogeny"]
    assert shares["noise"] < 0.35 and shares[0] > 0.85
