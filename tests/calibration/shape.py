"""False positives and power of the tests in ``shape``, beside geomorph's if R has it.

``python -m tests.calibration.shape [DATA SETS]`` prints the tables of ``docs/methods/shape.md``.
Every data set has its own tree. geomorph gets the first 100 of each line, or all those for power.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from tests.benchmarks.harness import RSCRIPT, has_r
from tests.support.shape_evolution import PROCESSES, evolved
from traitwise_methods import morphometrics

ALPHA, RESAMPLES, FOR_GEOMORPH = 0.05, 199, 100
FORMULA = "shape ~ size + group"

GEOMORPH = """
suppressMessages({library(geomorph); library(RRPP); library(ape)})
trees <- read.tree("trees.nwk"); sets <- split(all <- read.csv("sets.csv"), all$set)
for (i in seq_along(sets)) {
  d <- sets[[i]]; tree <- trees[[i]]; Y <- as.matrix(d[grep("^X", names(d))])
  rownames(Y) <- d$name; group <- setNames(factor(d$group), d$name)
  frame <- geomorph.data.frame(Y=Y, size=d$size, group=group)
  fit <- function() procD.pgls(Y ~ size + group, tree, data=frame, iter=199, print.progress=FALSE)
  cat(switch(commandArgs(TRUE)[1],
    size = fit()$aov.table[1, 7], group = fit()$aov.table[2, 7],
    pair = summary(pairwise(fit(), groups=group))$summary.table[1, 4],
    rates = compare.evol.rates(Y, tree, group, iter=199, print.progress=FALSE)$P.value), "\\n")
}
"""


def model(data, seed):
    return morphometrics.procrustes_anova(
        data.shapes, FORMULA, data.table, data.tree, permutations=RESAMPLES, seed=seed
    )


def compared(function):
    def p_value(data, seed):
        given = data.shapes, data.table["group"], data.tree
        return function(*given, permutations=RESAMPLES, seed=seed).p_value

    return p_value


def of_blocks(data, seed):
    """The traits are turned so that both blocks have the same rate, and covary."""
    first, second = np.hsplit(data.shapes, 2)
    blocks = {"sum": first + second, "difference": first - second}
    return morphometrics.rates_by_block(
        blocks, data.tree, permutations=RESAMPLES, seed=seed
    ).p_value


#: Each test's P, then how to simulate its null, and an effect that it finds about half the time.
TESTS = {
    "size": (lambda *a: model(*a).terms["p_value"][0], {"shift": 3}, {"slope": 2.2}),
    "group": (lambda *a: model(*a).terms["p_value"][1], {"slope": 3}, {"shift": 2.2}),
    "pair": (
        lambda *a: model(*a).pairs("group")["p_value"][0],
        {"groups": 3, "shift": 4},
        {"shift": 2.2},
    ),
    "rates": (compared(morphometrics.rates_by_group), {}, {"speed": 1.5}),
    "disparity": (compared(morphometrics.disparity), {}, None),
    "blocks": (of_blocks, {}, None),
}
IN_GEOMORPH = ("size", "group", "pair", "rates")


def geomorph(test, sets):
    """Its P-values for the same data sets."""
    frames = [
        pd.DataFrame(data.shapes)
        .add_prefix("X")
        .join(data.table)
        .assign(name=data.tree.tip_names, set=at)
        for at, data in enumerate(sets)
    ]
    with tempfile.TemporaryDirectory() as folder:
        pd.concat(frames).to_csv(Path(folder, "sets.csv"), index=False)
        Path(folder, "trees.nwk").write_text("".join(data.tree.to_text() for data in sets))
        Path(folder, "peer.R").write_text(GEOMORPH)
        return np.array(
            subprocess.check_output([RSCRIPT, "peer.R", test], cwd=folder).split(), float
        )


def rejections(test, count, seed, for_geomorph, **settings):
    rng = np.random.default_rng(seed)
    sets = [evolved(rng, **settings) for _ in range(count)]
    ours = np.array([TESTS[test][0](data, at) for at, data in enumerate(sets)])
    cell = f"{np.mean(ours <= ALPHA):.1%}"
    if test in IN_GEOMORPH and has_r("geomorph"):
        cell += f" ({np.mean(geomorph(test, sets[:for_geomorph]) <= ALPHA):.1%})"
    return cell


def without_tree(count, species, each=8):
    """A diet that whole species share, and no tree: resampling by species, and by individual."""
    rng, rejected = np.random.default_rng(species), []
    codes = np.arange(species).repeat(each)
    table = pd.DataFrame({"diet": np.where(codes % 2, "a", "b")})
    for seed in range(count):
        shapes = rng.normal(size=(species, 10))[codes] + rng.normal(size=(len(codes), 10))
        models = (
            morphometrics.procrustes_anova(
                shapes, "shape ~ diet", table, clusters=clusters, permutations=RESAMPLES, seed=seed
            )
            for clusters in (codes, None)
        )
        rejected.append([each.terms["p_value"][0] <= ALPHA for each in models])
    return "{:.1%} ({:.1%})".format(*np.mean(rejected, axis=0))


def main(count=1000):
    print(f"| test | {' | '.join(PROCESSES)} | power |\n|{' --- |' * (len(PROCESSES) + 2)}")
    for row, (test, (_, null, effect)) in enumerate(TESTS.items()):
        cells = [
            rejections(test, count, [row, at], FOR_GEOMORPH, process=process, **null)
            for at, process in enumerate(PROCESSES)
        ]
        power = rejections(test, count // 2, [row, 9], count, **effect) if effect else ""
        print(f"| {test} | {' | '.join(cells)} | {power} |", flush=True)
    for species in (8, 20):
        print(f"No tree, {species} species of 8 individuals: {without_tree(count // 2, species)}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*map(int, sys.argv[1:]))
