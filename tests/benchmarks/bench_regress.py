"""Regression and ancestors beside phylolm, nlme and phytools, on simulated data."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from tests.benchmarks.harness import Comparison, r_seconds, r_text, seconds
from tests.support import regressions as simulated
from traitwise import Tree
from traitwise_methods import comparative


def comparisons():
    with tempfile.TemporaryDirectory() as folder:
        for part in (lambda_fit, many_trees, logistic, ancestors, scaling):
            yield from part(Path(folder), np.random.default_rng(0))


def in_r(folder, table, trees):
    table.to_csv(folder / "table.csv", index=False)
    (folder / "trees.nwk").write_text("".join(tree.to_text() for tree in trees))
    return (
        f"d <- read.csv({r_text(folder / 'table.csv')}); rownames(d) <- d$species\n"
        f"trees <- read.tree({r_text(folder / 'trees.nwk')}, keep.multi=TRUE); tree <- trees[[1]]\n"
        "y <- setNames(d$y, d$species)"
    )


def noisy(rng, tips):
    table, tree, _ = simulated.brownian(rng, tips, 0.5)
    return table.assign(y=table["y"] + rng.normal(0, 0.5, tips)), tree


def fit(table, *trees):
    # New trees, so that nothing is left over from the run before.
    fresh = [Tree(tree.parents, tree.lengths, tree.tip_names) for tree in trees]
    return comparative.regress("y ~ x", table, fresh).coefficients


def lambda_fit(folder, rng):
    calls = {
        "phylolm": "phylolm(y ~ x, d, tree, model='lambda')",
        "nlme": "gls(y ~ x, d, corPagel(0.5, tree, form=~species), method='ML')",
    }
    for tips, peer, target in [(100, "phylolm", 2), (10_000, "phylolm", 20), (500, "nlme", 100)]:
        table, tree = noisy(rng, tips)
        theirs = r_seconds(
            ["ape", peer], in_r(folder, table, [tree]), calls[peer], 1 + (tips < 500)
        )
        ours = seconds(partial(fit, table, tree))
        yield Comparison(f"λ regression, {tips:,} species", ours, peer, theirs, target)


def many_trees(folder, rng):
    table, tree = noisy(rng, 300)
    stretches = rng.lognormal(0, 0.2, (1000, tree.n_nodes))
    trees = [tree.with_lengths(tree.lengths * stretch) for stretch in stretches]
    call = "for (each in trees) phylolm(y ~ x, d, each, model='lambda')"
    theirs = r_seconds(["phylolm"], in_r(folder, table, trees[:50]), call)
    ours = seconds(partial(fit, table, *trees), repeats=2, warm=False)
    yield Comparison("1,000 trees of 300 species", ours, "phylolm, 50 trees", theirs, 1)


def logistic(folder, rng):
    table, tree, _ = simulated.binary(rng, 1000, 1.0)
    theirs = r_seconds(["phylolm"], in_r(folder, table, [tree]), "phyloglm(y ~ x, d, tree)")
    ours = seconds(partial(fit, table, tree))
    yield Comparison("logistic regression, 1,000 species", ours, "phyloglm", theirs, 2)


def ancestors(folder, rng):
    table, tree = noisy(rng, 500)
    values, setup = table.set_index("species")["y"], in_r(folder, table, [tree])
    ours = seconds(partial(comparative.ancestors, values, tree))
    theirs = r_seconds(["phytools"], setup, "fastAnc(tree, y, CI=TRUE)")
    yield Comparison("ancestral values, 500 species", ours, "fastAnc", theirs, 2)
    call = "phylosig(tree, y, test=TRUE); phylosig(tree, y, 'lambda', test=TRUE)"
    ours, theirs = (
        seconds(partial(comparative.signal, values, tree)),
        r_seconds(["phytools"], setup, call),
    )
    yield Comparison("K and λ with tests, 500 species", ours, "phylosig", theirs, 2)


def scaling(folder, rng):
    for tips in (1000, 4000, 16_000):
        table, tree, _ = simulated.individuals(rng, tips)
        ours = seconds(partial(fit, table, tree), repeats=1, warm=tips == 1000)
        note = f"{1e6 * ours / len(table):.0f} µs a row"
        yield Comparison(f"{len(table):,} individuals of {tips:,} species", ours, note=note)
