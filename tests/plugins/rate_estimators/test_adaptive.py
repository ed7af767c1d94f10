import numpy as np
import pandas as pd
import pytest

import traitwise
from traitwise import phylo
from traitwise.contracts import Timeline
from traitwise_methods.markov.adaptive import estimator
from traitwise_methods.markov.adaptive.noise import NO_NOISE
from traitwise_methods.markov.adaptive.patterns import PatternSpace, accepts
from traitwise_methods.markov.simulation import equal_rates

TREE = phylo.pure_birth(80, np.random.default_rng(3))
CLADE = int(np.abs(np.diff(TREE.tip_ranges)[:, 0] - 25).argmin())
NODES = np.arange(TREE.n_nodes)


def error(branches, truth):
    weights = branches.end - branches.start
    rmse = np.average((branches.rate - truth) ** 2, weights=weights) ** 0.5
    return rmse / np.average(truth, weights=weights)


def test_without_a_likelihood_the_moves_sample_the_prior():
    rng = np.random.default_rng(0)
    tree = phylo.pure_birth(8, rng)
    patterns = PatternSpace(Timeline.of(tree, 5), rng)
    # These counts steer the proposals, which must not change where the chain settles.
    counts, hazards = np.append(0.0, rng.poisson(0.2, 14)), np.ones(15)
    moves = [
        patterns.toggle,
        patterns.resize,
        lambda p: patterns.replace_shift(p, counts, hazards, NO_NOISE),
    ]
    pattern, seen, sizes = patterns.constant(), [], []
    for move in moves * 10_000:
        new, ratio = move(pattern)
        pattern = new if accepts(ratio, rng) else pattern
        seen.append([bool(pattern.trend.slope), not pattern.trend.steps, not pattern.shifts])
        sizes += [shift.size for shift in pattern.shifts]
    assert np.mean(seen, axis=0) == pytest.approx([1 / 3, 0.75, 0.5], abs=0.05)
    assert (np.mean(sizes), np.std(sizes)) == pytest.approx((0, 1.5), abs=0.2)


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


@pytest.mark.parametrize("repeats", [1, 10])
def test_repeated_draws_are_worth_no_more(repeats):
    timeline = Timeline.of(TREE, 1)
    levels = np.random.default_rng(0).lognormal(size=300).repeat(repeats)
    draws = np.outer(levels, np.ones(len(timeline.nodes)))
    assert estimator._effective(draws, timeline) == pytest.approx(300, rel=0.25)


@pytest.mark.parametrize(
    ("spec", "effective", "sweeps"),
    [("adaptive", 49, 1000), ("adaptive", 50, 200), ("adaptive(sweeps=30)", 1, 30)],
)
def test_a_default_chain_that_mixes_slowly_is_run_longer(monkeypatch, spec, effective, sweeps):
    monkeypatch.setattr(estimator, "_WORK", 200 * TREE.n_nodes)
    monkeypatch.setattr(estimator, "_effective", lambda *_: effective)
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
