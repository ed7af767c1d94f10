import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import traitwise
from traitwise import phylo
from traitwise_methods import markov
from traitwise_methods.markov.adaptive import estimator
from traitwise_methods.markov.adaptive.convergence import effective_draws
from traitwise_methods.markov.simulation import equal_rates

TREE = phylo.pure_birth(80, np.random.default_rng(3))
CLADE = int(np.abs(np.diff(TREE.tip_ranges)[:, 0] - 25).argmin())
NODES = np.arange(TREE.n_nodes)


def error(branches, truth):
    weights = branches.end - branches.start
    rmse = np.average((branches.rate - truth) ** 2, weights=weights) ** 0.5
    return rmse / np.average(truth, weights=weights)


@pytest.mark.parametrize(
    ("rates", "part", "most"),
    [
        (np.full(TREE.n_nodes, 0.5), None, 0.2),
        (np.where((CLADE <= NODES) & (TREE.ends[CLADE] > NODES), 1.6, 0.2), "p_shift", 0.4),
        (3 * np.exp(-3 * (TREE.depths - TREE.lengths / 2)), "p_trend", 0.5),
    ],
)
def test_it_finds_the_variation_that_is_there(rates, part, most):
    changes = np.outer(rates * TREE.lengths, np.ones(30))
    states = equal_rates(TREE, changes, 2, np.random.default_rng(0))
    matrix = pd.DataFrame(states, pd.Index(TREE.tip_names, name="species")).add_prefix("c")
    result = traitwise.phenome(matrix, TREE, estimator="adaptive(sweeps=400)", jobs=1)
    branches, truth = result.branch_rates, 30 * rates[1:]
    assert error(branches, truth) < most
    assert ((branches.lower <= truth) & (truth <= branches.upper)).mean() > 0.8
    assert part is None or result.summary["regions"]["phenome"][part] > 0.9
    assert result.summary["changes_per_map"] == pytest.approx(changes.sum(), rel=0.2)


def test_the_chain_mixes_where_change_deep_in_the_tree_is_saturated():
    rates = 12 * 100 ** -(TREE.depths - TREE.lengths / 2)
    changes = np.outer(rates * TREE.lengths, np.ones(5))
    matrix = pd.DataFrame(equal_rates(TREE, changes, 2, np.random.default_rng(0)), TREE.tip_names)
    found = markov.rates(markov.reconstruct(matrix, TREE, "er"), markov.Adaptive(1000, 0))
    assert found.summary["effective_draws"] > 50


@pytest.mark.parametrize("correlation", [0, 0.8])
def test_correlated_draws_are_worth_less(correlation):
    traces = lfilter([1], [1, -correlation], np.random.default_rng(0).normal(size=(4000, 20)), 0)
    expected = 4000 * (1 - correlation) / (1 + correlation)
    assert np.median(effective_draws(traces)) == pytest.approx(expected, rel=0.15)
    assert effective_draws(traces + np.linspace(0, 9, 4000)[:, None]).max() < 20


@pytest.mark.parametrize(("spec", "sweeps"), [("adaptive", 80), ("adaptive(sweeps=30)", 30)])
def test_a_default_chain_runs_until_it_has_enough_effective_draws(monkeypatch, spec, sweeps):
    monkeypatch.setattr(estimator, "_LEAST_SWEEPS", 20)
    monkeypatch.setattr(estimator, "_effective", lambda chain: int(2.5 * chain.sweeps))
    matrix = pd.DataFrame({"species": TREE.tip_names, "c": np.arange(TREE.n_tips) // 40})
    result = traitwise.phenome(matrix, TREE, estimator=spec, maps=1, jobs=1)
    assert result.summary["regions"]["phenome"]["sweeps"] == sweeps


@pytest.mark.parametrize(
    ("name", "most"), [("simulated_constant", 0.15), ("simulated_shift", 0.45)]
)
def test_the_shared_simulations(shared, name, most):
    folder = shared / "characters" / name
    branches = traitwise.phenome(
        folder / "characters.csv", folder / "tree.nwk", jobs=1
    ).branch_rates
    truth = pd.read_csv(folder / "branch_rates.csv")
    assert branches.end.to_numpy() == pytest.approx(truth.end)
    assert error(branches, truth.true_rate_amalgamated) <= most
