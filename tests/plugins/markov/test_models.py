import json

import numpy as np
import pytest

from traitwise import Registry, Tree, phylo
from traitwise_methods.markov import HiddenRates
from traitwise_methods.markov.process import Process, with_diagonal
from traitwise_methods.markov.selection import select
from traitwise_methods.markov.simulation import equal_rates
from traitwise_plugins.readers.characters.table import CharacterTableReader
from traitwise_plugins.readers.trees.newick import NewickReader

MODELS = {
    name: Registry.installed().choose("character_model", name).build()
    for name in ("er", "sym", "ard", "ordered")
}


def simulated(states, rate, tips=60, seed=1):
    rng = np.random.default_rng(seed)
    tree = phylo.pure_birth(tips, rng)
    return tree, equal_rates(tree, rate * tree.lengths[:, None], states, rng) == np.arange(states)


def test_parameters_are_counted():
    assert [model.n_parameters(4) for model in MODELS.values()] == [1, 6, 12, 1]


@pytest.mark.parametrize("root", ["flat", "stationary", "fitzjohn"])
def test_fits_are_maxima_and_nest(root):
    tree, tips = simulated(3, 1.0)
    er, sym, ard = (MODELS[name].fit(tree, tips, root) for name in ("er", "sym", "ard"))
    assert er.log_likelihood <= sym.log_likelihood <= ard.log_likelihood
    rng = np.random.default_rng(0)
    for _ in range(50):
        nearby = with_diagonal(ard.rates * rng.lognormal(0, 0.05, (3, 3)))
        assert Process(tree, tips, nearby, root).log_likelihood <= ard.log_likelihood + 1e-6


def test_hidden_classes_find_a_clade_that_is_faster():
    tree, rng = simulated(2, 1.0, tips=150)[0], np.random.default_rng(0)
    clade = np.abs(np.diff(tree.tip_ranges)[:, 0] - 60).argmin()
    fast = (clade <= np.arange(tree.n_nodes)) & (np.arange(tree.n_nodes) < tree.ends[clade])
    tips = equal_rates(tree, (tree.lengths * np.where(fast, 8, 0.01))[:, None], 2, rng) == [0, 1]
    assert HiddenRates(within="ard").n_parameters(2) == 6
    assert HiddenRates().fit(tree, tips).aic < MODELS["ard"].fit(tree, tips).aic


def test_the_units_of_time_do_not_matter():
    tree, tips = simulated(2, 1.0)
    fit, in_years = (
        MODELS["ard"].fit(t, tips) for t in (tree, tree.with_lengths(tree.lengths * 1e8))
    )
    assert in_years.rates * 1e8 == pytest.approx(fit.rates, rel=1e-4)


def test_ordered_maps_never_skip_a_state():
    tree = Tree([-1, 0, 0], [0, 1, 1], ("a", "b"))
    tips = np.eye(3, dtype=bool)[[0, 2]]
    maps = Process(tree, tips, MODELS["ordered"].fit(tree, tips).rates).sample(
        50, np.random.default_rng(0)
    )
    for root, changes in zip(
        maps.roots, np.split(np.arange(len(maps.nodes)), maps.offsets[1:-1]), strict=True
    ):
        for node in (1, 2):
            path = [int(root), *maps.states[changes][maps.nodes[changes] == node].tolist()]
            assert (np.abs(np.diff(path)) == 1).all()
            assert path[-1] == 2 * (node - 1)


def test_an_invariant_character_has_a_constant_history():
    tree, _ = simulated(2, 1.0)
    fit = select(tree, np.ones((tree.n_tips, 1), bool), MODELS).fit
    assert fit.log_likelihood == pytest.approx(0, abs=1e-9)
    assert not Process(tree, fit.tips, fit.rates).sample(5, np.random.default_rng(0)).nodes.size


def test_a_shuffled_character_is_slowed_and_flagged():
    tree, _ = simulated(2, 1.0)
    tips = np.eye(2, dtype=bool)[np.arange(tree.n_tips) % 2]
    tree = tree.with_lengths(np.append(0, np.ones(tree.n_nodes - 1)))
    chosen, best = select(tree, tips, MODELS), MODELS["er"].fit(tree, tips)
    assert chosen.saturated
    assert chosen.fit.rates.max() < best.rates.max() / 3
    assert Process(tree, tips, chosen.fit.rates).log_likelihood >= best.log_likelihood - 0.5


@pytest.mark.parametrize("name", ["hymenoptera", "hymenoptera_simulated", "paramo", "penguins"])
def test_agreement_with_r(shared, name):
    """phytools 2.5.2, corHMM 2.8 and castor 1.8.3, under R 4.5.3."""
    folder = shared / "characters" / name
    reference = json.loads((folder / "reference.json").read_text())
    tree = NewickReader().read(folder / "tree.nwk")[0]
    matrix = CharacterTableReader().read(folder / "characters.csv")
    pairs = [tree.tips[tree.locate(pair)] for pair in reference["nodes"]]
    nodes = [np.flatnonzero(tree.ends[: pair.min()] > pair.max())[-1] for pair in pairs]
    for entry in reference["mk"].values():
        at = matrix.names.index(entry["character"].removesuffix("+poly"))
        tips = matrix.allowed(at)[np.argsort(tree.locate(matrix.species))]
        for tip, cell in (entry["tip_overrides"] or {}).items():
            tips[tree.locate([tip])] = np.isin(entry["states"], cell.split("&"))
        for fixed in entry["fixed_Q"].values():
            rates = np.array(fixed["Q"])
            for root, expected in fixed["loglik"][0]["by_root_prior"].items():
                assert abs(Process(tree, tips, rates, root).log_likelihood - expected) < 1e-8
            process, exact = Process(tree, tips, rates), fixed["expected_changes_exact"]["value"]
            if "marginal" in fixed:
                expected = fixed["marginal"]["probabilities"]
                assert np.abs(process.ancestral_states()[nodes] - expected).max() < 1e-8
            assert process.expected_changes() == pytest.approx(exact, abs=1e-8)
            counts = np.diff(process.sample(5000, np.random.default_rng(0)).offsets)
            assert abs(counts.mean() - exact) < 4 * counts.std() / 5000**0.5
        for model, best in entry["best_loglik"].items():
            assert MODELS[model.lower()].fit(tree, tips).log_likelihood >= best - 1e-8
