"""The whole default ``predict``, on one core, beside the first release and one missForest call.

``$TRAITWISE_RELEASED`` names the ``traitwise`` command of an installation of that release.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean

from tests.benchmarks.harness import SHARED, Comparison, process, r_seconds, r_text

OURS, RELEASED = (sys.executable, "-m", "traitwise"), os.environ.get("TRAITWISE_RELEASED")
TABLES = [
    *("lepidosaur-bite", "skink-morphology", "british-flora-ellenberg"),
    *("lizard-species-traits", "pantheria-mammals", "avonet-specimens"),
]
#: R's forests take categories of at most so many levels.
MOST_LEVELS = 53
#: A peer is stopped after so many processor seconds, which makes its ratio a lower bound.
PATIENCE = 120


def predict(command, *inputs, limit=0):
    """The processor seconds and peak megabytes."""
    with tempfile.TemporaryDirectory() as scratch:
        return process(*command, "predict", *inputs, "--jobs=1", cwd=scratch, limit=limit)[1:]


def beside_the_release(what, *inputs, target=None):
    ours, peak = predict(OURS, *inputs)
    theirs = RELEASED and predict([RELEASED], *inputs, limit=PATIENCE)[0]
    return Comparison(
        what, ours, "the first release", theirs, target, f"{peak:.0f} MB" + stopped(theirs)
    )


def stopped(seconds):
    return "; the peer was stopped" if seconds and seconds > PATIENCE - 2 else ""


def missforest(file):
    setup = (
        f"d <- read.csv({r_text(file)}, na.strings=c('', 'NA'), stringsAsFactors=TRUE); "
        f"d <- d[sapply(d, nlevels) <= {MOST_LEVELS}]"
    )
    call = f"try({{ setTimeLimit(cpu={PATIENCE}); missForest(d, num.threads=1) }}); setTimeLimit()"
    return r_seconds(["missForest"], setup, call)


def overall(what, rows, target):
    theirs = [row.theirs for row in rows]
    mean = None if None in theirs else gmean(theirs)
    return Comparison(what, gmean([row.ours for row in rows]), rows[0].peer, mean, target)


def real_tables():
    every, large = [], []
    for name in TABLES:
        table, tree = (SHARED / "traits" / name / file for file in ("traits.csv", "tree.nwk"))
        every.append(row := beside_the_release(name, table, "--tree", tree))
        yield row
        if len(pd.read_csv(table)) >= 2000:
            theirs = missforest(table)
            note = stopped(theirs).lstrip("; ")
            large.append(row := Comparison(name, row.ours, "missForest", theirs, note=note))
            yield row
    yield overall("geometric mean of the real tables", every, 2.5)
    yield overall("geometric mean of those with 2,000 rows", large, 2)


def wide_table(folder, predictors, targets):
    """200 rows of five latent factors and noise; each target lacks a quarter of its values."""
    rng, width = np.random.default_rng(0), predictors + targets
    values = rng.normal(size=(200, 5)) @ rng.normal(size=(5, width)) + rng.normal(size=(200, width))
    values[:, predictors:][rng.random((200, targets)) < 0.25] = np.nan
    species = pd.Index([f"s{row}" for row in range(200)], name="species")
    path = folder / f"{predictors}_{targets}.csv"
    pd.DataFrame(values.round(4), species).add_prefix("trait_").to_csv(path)
    return path


def wide_tables(folder):
    yield beside_the_release("simulated, 2,000 columns", wide_table(folder, 2000, 1), target=5)
    yield (many := beside_the_release("simulated, 60 targets", wide_table(folder, 5, 60), target=5))
    few = predict(OURS, wide_table(folder, 5, 6))[0]
    yield Comparison("simulated, 60 targets", many.ours, "20 times 6 targets", 20 * few, 1)
    for what, shape in {"5,000 columns": (5000, 1), "200 targets": (5, 200)}.items():
        seconds, peak = predict(OURS, wide_table(folder, *shape))
        yield Comparison(f"simulated, {what}", seconds, note=f"{peak:.0f} MB")


def comparisons():
    with tempfile.TemporaryDirectory() as scratch:
        for command in [OURS, *[[RELEASED]] * bool(RELEASED)]:  # So that neither has to compile.
            process(*command, "demo", "--overwrite", "--jobs=1", cwd=scratch)
        yield from real_tables() if SHARED.is_dir() else ()
        yield from wide_tables(Path(scratch))
