"""The tests of ``shape`` beside geomorph's, on simulated species, with 999 resamples.

Both sides start from aligned data in memory. Ours also fit λ and branch rates.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks.harness import Comparison, r_seconds, r_text, seconds
from tests.support.shape_evolution import evolved
from traitwise_methods import morphometrics

FORMULA, QUIET = "shape ~ size + group", "print.progress=FALSE"
PGLS = f"procD.pgls(Y ~ size + group, tree, data=frame, {QUIET})"
READ = """
d <- read.csv("table.csv", row.names=1); tree <- read.tree("tree.nwk")
Y <- as.matrix(read.csv("shapes.csv", row.names=1)); group <- setNames(factor(d$group), rownames(d))
frame <- geomorph.data.frame(Y=Y, size=d$size, group=group)
"""


def comparisons():
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as name:
        for tips in (100, 1000):
            yield from tests_on(Path(name), tips, rng)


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
