"""Error and interval coverage of the rate estimators, on fresh simulations.

    python -m tests.calibration.phenome [--repeats 10] [--seed 0] [--sweeps N] [--only WORD]

Each line gives, over the repeats: the median of estimated over true total change; the median RMSE
of the branch rates as a share of the mean true rate; and the share of the tree's length whose 95%
interval holds the true rate. The first two groups are the scenarios of Porto et al. (2024).
"""

import argparse
import zlib
from functools import partial

import numpy as np

from traitwise import Histories, Registry, phylo
from traitwise.contracts import Evidence, Timeline
from traitwise_methods.markov import how_kept
from traitwise_methods.markov.process import Process
from traitwise_methods.markov.selection import select
from traitwise_methods.markov.simulation import equal_rates

REGISTRY = Registry.installed()


def constant(timeline, rng):
    return np.ones(len(timeline.nodes))


def in_time(curve):
    return lambda timeline, rng: curve(timeline.starts + timeline.lengths / 2)


def in_clades(*factors):
    def shape(timeline, rng):
        tree, rates = timeline.tree, np.ones(timeline.tree.n_nodes)
        sizes = np.diff(tree.tip_ranges)[:, 0] / tree.n_tips
        clades = rng.permutation(np.flatnonzero((sizes >= 0.1) & (sizes <= 0.4)))
        for node, factor in zip(clades, factors, strict=False):
            rates[node + rng.integers(2) : tree.ends[node]] = factor
        return rates[timeline.nodes]

    return shape


def by_branch(timeline, rng):
    return rng.lognormal(0, 0.7, timeline.tree.n_nodes)[timeline.nodes]


def scenarios():
    """Name, shape, characters, states, tips, and a character's changes from root to tip."""
    for states in (2, 3, 4):
        for rate in (0.1, 1):
            yield f"{states} states, rate {rate}", constant, 1, states, 250, rate
        yield f"{states} states, rate 1", constant, states, states, 250, 1
    trends = {
        "constant": constant,
        "rising 100×": in_time(lambda t: 100**t),
        "falling 100×": in_time(lambda t: 100**-t),
    }
    for name, shape in trends.items():
        for characters in (1, 5, 10):
            yield name, shape, characters, 2, 100, 0.5
    others = {
        "rising 100×, linearly": in_time(lambda t: 1 + 99 * t),
        "falling 5× at one time": in_time(lambda t: np.where(t < 0.7, 5.0, 1.0)),
        "one clade 10× faster": in_clades(10),
        "one clade 5× slower": in_clades(0.2),
        "clades at 10×, 4× and 0.2×": in_clades(10, 4, 0.2),
    }
    for name, shape in others.items():
        yield name, shape, 10, 2, 100, 0.5
    yield "clades at 10×, 4× and 0.2×", in_clades(10, 4, 0.2), 40, 2, 100, 0.5
    yield "log-normal branches", by_branch, 40, 2, 100, 0.5


def histories(tree, fits, rng):
    maps = [Process(tree, fit.tips, fit.rates).sample(100, rng) for fit in fits]
    return Histories(tree, [""] * len(fits), [()] * len(fits), maps)


def trial(shape, characters, states, tips, rate, sweeps, rng):
    tree = phylo.pure_birth(tips, rng)
    timeline, weights = Timeline.of(tree), tree.lengths[1:] / tree.lengths.sum()
    truth = shape(timeline, rng)
    truth = timeline.by_branch(truth / timeline.mean(truth)) * rate * characters
    speeds = rng.lognormal(0, 0.4, characters)
    changes = np.outer(np.append(0, truth) * tree.lengths, speeds / speeds.sum())
    models = {n: REGISTRY.choose("character_model", n).build() for n in ("er", "sym", "ard")}
    columns = equal_rates(tree, changes, states, rng).T
    chosen = [select(tree, tips[:, None] == np.unique(tips), models) for tips in columns]
    fits, simplest = [each.fit for each in chosen], [each.simplest for each in chosen]
    kept = how_kept(fit.tips for fit in fits)
    evidence = Evidence(timeline, fits, partial(histories, tree, fits, rng), simplest, kept)
    for name in (f"adaptive(sweeps={sweeps})" if sweeps else "adaptive", "pnhpp"):
        estimator = REGISTRY.choose("rate_estimator", name).build(random_state=rng.integers(2**32))
        rates = estimator.estimate(evidence)
        found = timeline.by_branch(rates.estimate)
        lower, upper = np.quantile(timeline.by_branch(rates.draws), [0.025, 0.975], axis=0)
        yield weights @ found / (weights @ truth)
        yield np.sqrt(weights @ (found - truth) ** 2) / (weights @ truth)
        yield weights @ ((lower <= truth) & (truth <= upper))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--sweeps", type=int)
    parser.add_argument("--only", default="")
    given = parser.parse_args()
    print("| true rates | characters | adaptive: total | RMSE | coverage ", end="")
    print("| pnhpp: total | RMSE | coverage |\n| --- |" + " --: |" * 7)
    for name, shape, characters, *rest in scenarios():
        if given.only in name:
            rng = np.random.default_rng([given.seed, zlib.crc32(name.encode()), characters])
            runs = np.array(
                [
                    [*trial(shape, characters, *rest, given.sweeps, rng)]
                    for _ in range(given.repeats)
                ]
            )
            medians, means = np.median(runs, axis=0), runs.mean(axis=0)
            cells = [
                f"{medians[i]:.2f} | {medians[i + 1]:.0%} | {means[i + 2]:.0%}" for i in (0, 3)
            ]
            print(f"| {name} | {characters} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
