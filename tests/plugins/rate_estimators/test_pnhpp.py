import json

import numpy as np
import pytest
from hypothesis import given
from scipy.stats import norm

from tests.support.trees import trees
from traitwise import Histories, InputError, Maps, Tree, phylo
from traitwise.contracts import Evidence, Timeline
from traitwise_methods.markov.bandwidths import SELECTORS
from traitwise_methods.markov.pnhpp import Pnhpp
from traitwise_methods.markov.process import Process, with_diagonal
from traitwise_methods.markov.simulation import equal_rates


def estimate(histories, **parameters):
    timeline = Timeline.of(histories.tree)
    return timeline, Pnhpp(random_state=0, **parameters).estimate(
        Evidence(timeline, (), lambda: histories)
    )


def one_map(tree, nodes, positions):
    changes = np.int32(nodes), np.float32(positions), np.uint8(np.arange(1, len(nodes) + 1) % 2)
    return Histories(
        tree, ["c"], [("0", "1")], [Maps(np.uint8([0]), np.array([0, len(nodes)]), *changes)]
    )


@given(trees())
def test_a_timeline_covers_each_branch_exactly(tree):
    timeline = Timeline.of(tree, 7)
    assert np.bincount(timeline.nodes, timeline.lengths) == pytest.approx(tree.lengths)
    middles, real = timeline.starts + timeline.lengths / 2, timeline.lengths > 1e-9
    assert (timeline.locate(timeline.nodes, middles) == np.arange(len(middles)))[real].all()
    assert timeline.by_branch(middles) == pytest.approx((tree.depths - tree.lengths / 2)[1:])
    assert timeline.by_slice(timeline.slices * 1.0) == pytest.approx(np.arange(7))


def test_one_change_gives_the_half_normal_on_its_own_lineage():
    tree = Tree([-1, 0, 0], [0, 1, 1], ("a", "b"))
    timeline, rates = estimate(one_map(tree, [1], [0.405]), bandwidth=0.1, smoothing=0)
    since = timeline.starts + timeline.lengths / 2 - 0.405
    expected = np.where((timeline.nodes == 1) & (since > 0), 2 * norm.pdf(since, scale=0.1), 0)
    away = np.abs(since) > 0.006
    assert rates.estimate[away] == pytest.approx(expected[away], abs=0.01)


def test_even_changes_give_an_even_rate_even_on_a_short_root_branch():
    tree = Tree([-1, 0, 1, 1, 0], [0, 0.01, 0.99, 0.99, 1], ("a", "b", "c"))
    counts = np.round(tree.lengths * 1000).astype(int)
    positions = np.concatenate([(np.arange(count) + 0.5) / count for count in counts[1:]])
    _, rates = estimate(one_map(tree, np.repeat(np.arange(5), counts), positions))
    assert rates.estimate == pytest.approx(1000, rel=0.01)


@pytest.mark.parametrize("selector", ["nrd", "SJ"])
def test_more_maps_are_not_more_data(selector):
    rng = np.random.default_rng(0)
    tree = phylo.pure_birth(50, rng)
    columns = equal_rates(tree, np.outer(tree.lengths, np.ones(10)), 2, rng).T
    processes = [Process(tree, c[:, None] == [0, 1], with_diagonal(1 - np.eye(2))) for c in columns]
    found = []
    for count in (20, 500):
        histories = Histories(
            tree, "abcdefghij", [()] * 10, [p.sample(count, rng) for p in processes]
        )
        timeline, rates = estimate(histories, bandwidth=selector)
        assert rates.estimate @ timeline.lengths == pytest.approx(histories.counts.sum() / count)
        widths = np.diff(np.quantile(rates.draws, [0.025, 0.975], axis=0), axis=0)[0]
        amplitude = rates.summary["amplitude_upper"] - rates.summary["amplitude_lower"]
        found.append([rates.summary["bandwidth"], amplitude, timeline.mean(widths)])
    assert found[0] == pytest.approx(found[1], rel=0.12)


@pytest.mark.parametrize("name", SELECTORS)
def test_selectors_follow_the_scale_and_survive_two_points(name):
    sample, select = np.random.default_rng(0).normal(size=300), SELECTORS[name]
    assert 0.15 < select(sample) < 0.45
    assert select(sample * 1e6) == pytest.approx(select(sample) * 1e6, rel=1e-3)
    assert select(np.array([-1.0, 1.0])) > 0


@pytest.mark.parametrize("name", SELECTORS)
@pytest.mark.parametrize("file", ["bandwidth_sample_path.txt", "bandwidth_sample_mixture.txt"])
def test_selectors_agree_with_r(shared, name, file):
    folder = shared / "characters/hymenoptera_simulated"
    expected = json.loads((folder / "reference.json").read_text())["bandwidth"][file][f"bw.{name}"]
    assert SELECTORS[name](np.loadtxt(folder / file)) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("given", [{"bandwidth": 0}, {"bandwidth": "wide"}, {"alpha": "x"}])
def test_bad_parameters_are_refused(given):
    with pytest.raises(InputError):
        Pnhpp(**given)
