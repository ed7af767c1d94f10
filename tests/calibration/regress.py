"""Coverage and power of regress, beside phylolm on the same simulated tables.

python -m tests.calibration.regress [DATA_SETS] [WORDS IN SCENARIOS' NAMES ...]
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks.harness import RSCRIPT, has_r
from tests.support import regressions as simulated
from traitwise import InputError, phylo
from traitwise_methods import comparative

_R = """
suppressMessages(library(phylolm)); arguments <- commandArgs(TRUE)
trees <- read.tree(arguments[1], keep.multi=TRUE); table <- read.csv(arguments[2])
for (i in seq_along(trees)) {
  d <- na.omit(table[table$set == i, ]); rownames(d) <- d$species
  tree <- keep.tip(trees[[i]], d$species)
  cat(tryCatch(suppressWarnings({
    fit <- switch(arguments[3], gaussian=phylolm(y ~ x, d, tree, model="lambda"),
      binomial=phyloglm(y ~ x, d, tree), poisson=phyloglm(y ~ x, d, tree, method="poisson_GEE"))
    s <- summary(fit)$coefficients[2, 1:2]; s[1] + c(0, -1, 1) * qt(0.975, nrow(d) - 2) * s[2]
  }), error=function(e) rep("nan", 3)), "\\n", file=arguments[4], append=TRUE)
}"""


def markov_binary(rng):
    table, tree, _ = simulated.brownian(rng)
    while True:
        flips = rng.poisson(0.6 * tree.lengths)
        states = phylo.sum_down(tree, flips)[tree.tips] % 2
        if 0.1 <= states.mean() <= 0.9:
            return table.assign(y=states), tree, 0.0


def uncertain_tree(rng):
    """The true tree and the 20 that are given are alike in differing from a common one."""
    centre = phylo.pure_birth(100, rng)
    true, *sample = (
        centre.with_lengths(centre.lengths * rng.lognormal(0, 0.5, centre.n_nodes))
        for _ in range(21)
    )
    x, y = phylo.brownian(true, np.eye(2), rng).T
    return simulated.table_of(centre, x, y), sample, 0.0


SCENARIOS = {
    "Brownian, no slope": simulated.brownian,
    "Brownian, for power": partial(simulated.brownian, slope=0.25),
    "Brownian, 30 species": partial(simulated.brownian, tips=30),
    "branch rates log-normal, shared": simulated.uneven_rates,
    "one shared burst": simulated.shared_burst,
    "1 to 5 individuals": simulated.individuals,
    "individuals, slope 1.5 within species": simulated.slope_within,
    "means with standard errors": simulated.stated_errors,
    "three trials of each individual": simulated.repeated_trials,
    "noisy tips": simulated.noisy_tips,
    "a sample of trees": uncertain_tree,
    "gaps: half of y": simulated.half_missing(simulated.sloped, "y"),
    "gaps: half of x, at random": simulated.half_missing(simulated.sloped, "x"),
    "gaps: half of x, where y is large": simulated.half_missing(simulated.sloped, "x", "y"),
    "gaps: individuals, half of x": simulated.half_missing(simulated.individuals, "x"),
    "binomial: Brownian logit": simulated.binary,
    "binomial: threshold": partial(simulated.binary, threshold=True),
    "binomial: Markov": markov_binary,
    "binomial: Brownian logit, slope 1": partial(simulated.binary, slope=1.0),
    "poisson: no slope": partial(simulated.counts, slope=0.0),
    "poisson: slope 0.5": simulated.counts,
}


def ours(table, tree, family, seed):
    """With one seed for all, every table would share the luck of the same ten draws."""
    try:
        fit = comparative.regress("y ~ x", table, tree, family=family, draws=10, seed=seed)
    except InputError:
        return [np.nan] * 3
    return fit.coefficients.loc[1, ["estimate", "lower", "upper"]].to_numpy(float)


def phylolm(sets, family):
    with tempfile.TemporaryDirectory() as folder:
        script, trees, table, out = (Path(folder, name) for name in ("R", "nwk", "csv", "out"))
        script.write_text(_R)
        trees.write_text(
            "".join((t[0] if isinstance(t, list) else t).to_text() for _, t, _ in sets)
        )
        means = {
            at: each[0].groupby("species")[["x", "y"]].mean() for at, each in enumerate(sets, 1)
        }
        pd.concat(means, names=["set"]).to_csv(table)
        subprocess.run(
            [RSCRIPT, script, trees, table, family, out], capture_output=True, check=True
        )
        return np.loadtxt(out)


def figures(found, truth):
    estimates, lower, upper = found[np.isfinite(found).all(axis=1)].T
    covered, rejected = np.mean((lower <= truth) & (truth <= upper)), np.mean(lower * upper > 0)
    failed = f" ({len(found) - len(lower)} failed)" * (len(lower) < len(found))
    return f"{estimates.mean():.2f} | {covered:.1%} | {rejected:.1%}{failed}"


if __name__ == "__main__":
    count, words = int((sys.argv[1:] or [1000])[0]), sys.argv[2:] or [""]
    print("| data | slope | estimate | covers | rejects 0 | phylolm's | covers | rejects 0 |")
    print("| --- |" + " --: |" * 7)
    for seed, (name, scenario) in enumerate(SCENARIOS.items()):
        if any(word in name for word in words):
            rng = np.random.default_rng([seed, 16])
            family = next((f for f in ("binomial", "poisson") if f in name), "gaussian")
            sets = [scenario(rng) for _ in range(count)]
            truth = sets[0][2]
            own = np.array([ours(*each[:2], family, at) for at, each in enumerate(sets)])
            # Power is compared on the very same tables; elsewhere fewer of phylolm's slow fits do.
            shared = sets if "power" in name else sets[:100]
            peer = figures(phylolm(shared, family), truth) if has_r("phylolm") else "| |"
            print(f"| {name} | {truth:g} | {figures(own, truth)} | {peer} |", flush=True)
