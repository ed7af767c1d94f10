"""The tests of ``shape`` beside geomorph's, on simulated species, with 999 resamples.

Both sides start from aligned data in memory. Ours also fit λ and branch rates.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks.harness import RSCRIPT, Comparison, has_r, process, r_seconds, r_text, seconds
from tests.support.shape_evolution import evolved
from traitwise import Shapes
from traitwise_methods import morphometrics

FORMULA, QUIET = "shape ~ size + group", "print.progress=FALSE"
PGLS = f"procD.pgls(Y ~ size + group, tree, data=frame, {QUIET})"
READ = """
d <- read.csv("table.csv", row.names=1); tree <- read.tree("tree.nwk")
Y <- as.matrix(read.csv("shapes.csv", row.names=1)); group <- setNames(factor(d$group), rownames(d))
frame <- geomorph.data.frame(Y=Y, size=d$size, group=group)
"""
PAPER = f"""
suppressMessages({{library(geomorph); library(ape)}})
d <- read.csv("table.csv", row.names=1); tree <- read.tree("tree.nwk")
g <- gpagen(readland.tps("skulls.tps", specID="ID"), {QUIET}); Y <- g$coords
group <- setNames(factor(d$group), rownames(d))
frame <- geomorph.data.frame(Y=Y, size=log(g$Csize), group=group)
pca <- gm.prcomp(Y, tree); write.csv(pca$x, "scores.csv"); fit <- {PGLS}
pairs <- RRPP::pairwise(fit, groups=group); rates <- compare.evol.rates(Y, tree, group, {QUIET})
spread <- morphol.disparity(Y ~ group, groups=group, data=frame, {QUIET})
svg("figure.svg"); plot(pca, phylo=TRUE); dev.off()
"""


def comparisons():
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as name:
        for tips in (100, 1000):
            yield from tests_on(Path(name), tips, rng)
        yield whole_process(Path(name), rng)


def tests_on(folder, tips, rng):
    def beside(what, ours, call, target):
        setup = f"setwd({r_text(folder)}){READ}"
        theirs = r_seconds(["geomorph", "ape"], setup, call, repeats=3 if tips < 200 else 1)
        what = f"{what}, {tips:,} species × 100 coordinates"
        return Comparison(what, seconds(ours), call.partition("(")[0], theirs, target)

    def terms(data, tree):
        return morphometrics.procrustes_anova(data.shapes, FORMULA, data.table, tree).terms

    for how in ("branch rates", "Brownian"):
        data = written(folder, tips, rng, how)
        ours = partial(terms, data, data.tree)
        yield beside(f"two terms, {how}", ours, PGLS, 20 if tips == 1000 else 5)
    call = f"procD.lm(Y ~ size + group, data=frame, {QUIET})"
    yield beside("two terms, no tree", partial(terms, data, None), call, 2)
    given = data.shapes, data.table["group"]
    call = f"compare.evol.rates(Y, tree, group, {QUIET})"
    yield beside("rates", partial(morphometrics.rates_by_group, *given, data.tree), call, 2)
    call = f"morphol.disparity(Y ~ group, groups=group, data=frame, {QUIET})"
    yield beside("disparity", partial(morphometrics.disparity, *given), call, 2)


def written(folder, tips, rng, how="Brownian"):
    data = evolved(rng, how, tips, traits=100)
    names = pd.Index(data.tree.tip_names, name="id")
    pd.DataFrame(data.shapes, names).to_csv(folder / "shapes.csv")
    data.table.set_axis(names).to_csv(folder / "table.csv")
    (folder / "tree.nwk").write_text(data.tree.to_text())
    return data


def whole_process(folder, rng):
    data = written(folder, 100, rng)
    points = rng.normal(0, 20, (50, 2)) + data.shapes.reshape(100, 50, 2) + 100
    points *= np.exp(data.table[["size"]].to_numpy() / 4)[..., None]
    (folder / "skulls.tps").write_text(Shapes(points, data.tree.tip_names).to_text())
    (folder / "paper.R").write_text(PAPER)
    command = [sys.executable, "-m", "traitwise", "shape", "skulls.tps", "--specimens", "table.csv"]
    command += ["--tree", "tree.nwk", "--group", "group", "--formula", FORMULA, "--overwrite"]
    ours = min(process(*command, "--out", "out", cwd=folder)[1] for _ in range(2))
    theirs = process(RSCRIPT, "paper.R", cwd=folder)[1] if has_r("geomorph") else None
    what = "the whole command, 100 species × 50 landmarks"
    return Comparison(what, ours, "an R script", theirs, 1.5, "ours draws 10 figures, R one")
