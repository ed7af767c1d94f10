"""Stochastic maps, model fits and the whole phenome pipeline, against R and PhyKIT.

PhyKIT is found on PATH, or at $PHYKIT. ontophylo, if installed, takes several minutes.
``$TRAITWISE_RELEASED`` names the ``traitwise`` command of an installation of the first release.
"""

import os
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import traitwise
from tests.benchmarks import penguin_chains
from tests.benchmarks.harness import SHARED, Comparison, process, r_seconds, r_text, seconds
from traitwise import phylo
from traitwise_methods.markov.adaptive.convergence import effective_draws
from traitwise_methods.markov.models import EqualRates
from traitwise_methods.markov.process import Process
from traitwise_methods.markov.simulation import equal_rates

PHYKIT = os.environ.get("PHYKIT") or shutil.which("phykit")
RELEASED = os.environ.get("TRAITWISE_RELEASED")
PHENOME = (sys.executable, "-m", "traitwise", "phenome")
REGIONS = ("head", "mesosoma", "metasoma")


def comparisons():
    with tempfile.TemporaryDirectory() as scratch:
        for tips in (100, 1000):
            yield from one_character(Path(scratch), tips)
        if SHARED.is_dir():
            yield from showcase(Path(scratch))
            yield from real_trees()
            yield from effective_draws_of_the_penguins(Path(scratch))
        yield from large(Path(scratch))


def write_simulation(folder, tips, characters):
    """Characters that change about once from root to tip; every fifth has three states."""
    rng = np.random.default_rng(tips)
    tree = phylo.pure_birth(tips, rng)
    changes = np.outer(tree.lengths, [1, *rng.lognormal(0, 0.5, characters - 1)])
    states = equal_rates(tree, changes, 2, rng)
    states[:, 4::5] = equal_rates(tree, changes[:, 4::5], 3, rng)
    matrix = pd.DataFrame(states, pd.Index(tree.tip_names, name="taxon")).add_prefix("C")
    matrix.to_csv(folder / "matrix.tsv", sep="\t")
    (folder / "tree.nwk").write_text(tree.to_text())
    return tree, states


def one_character(folder, count):
    tree, states = write_simulation(folder, count, 1)
    tips, maps = states == [0, 1], 100_000 // count
    rates, rng = EqualRates().fit(tree, tips).rates, np.random.default_rng(0)
    setup = f"""
        tree <- read.tree({r_text(folder / "tree.nwk")})
        table <- read.delim({r_text(folder / "matrix.tsv")})
        x <- setNames(factor(table$C0), table$taxon)[tree$tip.label]
        Q <- matrix(c(-1, 1, 1, -1) * {rates[0, 1]}, 2, dimnames = list(0:1, 0:1))"""
    ours = seconds(lambda: Process(tree, tips, rates).sample(maps, rng), 7) / maps
    few = maps // 20
    call = "make.simmap(tree, x, Q = Q, nsim = {}, message = FALSE)".format
    first, all_ = (r_seconds(["phytools"], setup, call(n), 2) for n in (1, 1 + few))
    what, note = f"a map, {count:,} tips", "the peer's cost of each further map"
    yield Comparison(what, ours, "make.simmap", first and (all_ - first) / few, 1000, note)
    yield Comparison(what, ours, "PhyKIT", PHYKIT and phykit_per_map(folder, 2 * maps), 50, note)
    ours = seconds(lambda: EqualRates().fit(tree, tips), 7)
    theirs = r_seconds(["ape"], setup, 'for (j in 1:5) ace(x, tree, type = "discrete")', 2)
    yield Comparison(f"an er fit, {count:,} tips", ours, "ace", theirs and theirs / 5, 10)


def phykit_per_map(folder, maps):
    command = [PHYKIT, "stochastic_character_map", "-t", "tree.nwk", "-d", "matrix.tsv", "-c", "C0"]
    first, all_ = (
        min(process(*command, "-m", "ER", "-n", n, cwd=folder)[1] for _ in range(2))
        for n in (1, 1 + maps)
    )
    return (all_ - first) / maps


def showcase(folder):
    data = SHARED / "characters"
    inputs = {
        "tree": data / "hymenoptera_simulated/tree.nwk",
        "annotations": data / "hymenoptera_simulated/annotations.csv",
        "ontology": data / "hymenoptera/HAO.obo",
        "estimator": "pnhpp",
        "jobs": 1,
    }
    matrix = data / "hymenoptera_simulated/characters.csv"
    flags = [f"--{key}={value}" for key, value in inputs.items()]
    flags += [*(f"--region={region}" for region in REGIONS), "--overwrite", "--out", folder / "out"]
    _, command, megabytes = min(process(*PHENOME, matrix, *flags) for _ in range(2))
    call = seconds(lambda: traitwise.phenome(matrix, region=REGIONS, **inputs), 2)
    traitwise.phenome(matrix, simmap=True, out=folder / "maps", **inputs)
    setup = f"""
        files <- file.path({r_text(folder / "maps/histories")}, paste0("CH", 1:30, ".tre"))
        maps <- lapply(files, function(f) read.simmap(f, format = "phylip"))
        tree <- read.tree({r_text(inputs["tree"])})"""
    per_map_stages = """
        cut <- setNames(lapply(maps, discr_Simmap_all, res = 500), paste0("CH", 1:30))
        for (members in list(1:10, 11:20, 21:30, 1:30)) {
            joined <- paramo.list(paste0("CH", members), cut, ntrees = 100)
            path_hamming_over_trees_KDE(merge_tree_cat_list(joined))
        }"""
    part = r_seconds(["phytools", "ontophylo"], setup, per_map_stages)
    what = "pnhpp, 30 characters, 100 maps, 4 regions"
    note = "the peer only discretises, amalgamates and traces paths"
    yield Comparison(f"{what}: Python call", call, "ontophylo", part, 100, note)
    note = f"the same; ours with start-up, report and GIF, in {megabytes:,.0f} MB (limit 500)"
    yield Comparison(f"{what}: command", command, "ontophylo", part, 100, note)


def real_trees():
    data = SHARED / "characters"
    matrix, trace = data / "brachiopods/matrix.nex", data / "brachiopods/posterior.trees"
    given = {"drop_unmatched": True, "burn_in": 0.01, "jobs": 1}
    reference = traitwise.Trees(traitwise.read_trees(trace)[1:]).reference
    traitwise.phenome(matrix, reference, estimator="adaptive(sweeps=20)", **given)
    for estimator in ("adaptive", "pnhpp"):
        run = partial(traitwise.phenome, matrix, estimator=estimator, **given)
        one, hundred = (seconds(partial(run, tree), 1, warm=False) for tree in (reference, trace))
        what = f"{estimator}, brachiopods, 100 trees: Python call"
        yield Comparison(what, hundred, "ours on one tree", one, 0.1)


def effective_draws_of_the_penguins(folder):
    def costs(python):
        """Seconds for 100 effective draws of the mean rate, and of the median branch."""
        process(python, penguin_chains.__file__, SHARED / "characters/penguins", folder / "c.npz")
        with np.load(folder / "c.npz") as runs:
            seeds = range(penguin_chains.SEEDS)
            found = sum(effective_draws(runs[f"draws{seed}"]) for seed in seeds)
            cpu = sum(runs[f"seconds{seed}"] for seed in seeds)
        return 100 * cpu / found[0], 100 * cpu / np.median(found[1:])

    theirs = costs(Path(RELEASED).with_name("python")) if RELEASED else (None, None)
    for of, *both in zip(
        ["mean rate", "median branch"], costs(sys.executable), theirs, strict=True
    ):
        what = f"adaptive, penguins: 100 effective draws of the {of}"
        yield Comparison(
            what, both[0], "the first release", both[1], 5, "over three default chains"
        )


def large(folder):
    write_simulation(folder, 2000, 500)
    for estimator, models in (("adaptive", "er sym ard"), ("pnhpp", "er")):
        flags = ["--tree", "tree.nwk", "--estimator", estimator, "--jobs", 1, "--out", estimator]
        flags += [f"--model={model}" for model in models.split()]
        _, cpu, megabytes = process(*PHENOME, "matrix.tsv", *flags, cwd=folder)
        what = f"{estimator}, 2,000 tips × 500 characters × 100 maps: command"
        yield Comparison(what, cpu, note=f"models: {models}; {megabytes:,.0f} MB (limit 4,096)")
