"""One fit and fill: the mixed model and the default beside their peers, and how they scale."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import (
    ExtraTreesRegressor,
    GradientBoostingRegressor,
    RandomForestRegressor,
    StackingRegressor,
)
from sklearn.impute import KNNImputer
from sklearn.preprocessing import scale
from xgboost import XGBRegressor

from tests.benchmarks.harness import SHARED, Comparison, process, r_seconds, r_text, seconds
from tests.support.trees import parse_newick
from traitwise_plugins.imputers.phylo_mixed import Auto, PhyloMixed
from traitwise_plugins.kinds.sizes import is_size_like

TARGETS = {
    "lepidosaur-bite": ["bite_force_N"],
    "british-flora-ellenberg": ["ellenberg_light", "ellenberg_moisture"],
    "lizard-species-traits": ["hatchling_svl_mm", "clutch_max"],
    "pantheria-mammals": ["GestationLen_d", "MaxLongevity_m"],
}

SCALING = """
import sys, time
import numpy as np, pandas as pd
from traitwise import phylo
from traitwise_plugins.imputers.phylo_mixed import PhyloMixed

def fit(rows, tips):
    rng = np.random.default_rng(0)
    tree, species = phylo.pure_birth(tips, rng), rng.integers(tips, size=rows)
    values = phylo.brownian(tree, np.eye(8) * 0.3 + 0.7, rng)[species]
    values += rng.normal(0, 0.2, values.shape)
    values[rng.random(values.shape) < 0.3] = np.nan
    table = pd.DataFrame(values, np.array(tree.tip_names)[species])
    start = time.process_time()
    PhyloMixed(tree).fit_transform(table)
    return time.process_time() - start

fit(200, 20)
open(sys.argv[3], "w").write(str(fit(int(sys.argv[1]), int(sys.argv[2]))))
"""


def load(name):
    """A real table on the modelling scale, with its targets hidden in a quarter of the rows."""
    folder = SHARED / "traits" / name
    table = pd.read_csv(folder / "traits.csv", index_col="species")
    table = table.drop(columns=["order", "family", "n_bite"], errors="ignore")
    for column in table.select_dtypes("number"):
        if is_size_like(table[column].dropna().to_numpy(float)):
            table[column] = np.log(table[column])
    table.loc[np.random.default_rng(0).random(len(table)) < 0.25, TARGETS[name]] = np.nan
    return table, folder / "tree.nwk"


def papers_stack(table, targets, trees):
    numbers = table.select_dtypes("number")
    predictors = KNNImputer(n_neighbors=10).fit_transform(scale(numbers.drop(columns=targets)))
    for target in targets:
        base = [
            ("xgb", XGBRegressor(max_depth=6, learning_rate=0.1, min_child_weight=5, n_jobs=1)),
            ("forest", RandomForestRegressor(trees)),
            ("boosting", GradientBoostingRegressor()),
            ("extra", ExtraTreesRegressor(trees)),
        ]
        known = table[target].notna().to_numpy()
        stack = StackingRegressor(base, GradientBoostingRegressor(), passthrough=True)
        stack.fit(predictors[known], table[target][known]).predict(predictors[~known])


def against_peers(name, scratch):
    table, tree_file = load(name)
    [tree], targets = parse_newick(tree_file.read_text()), TARGETS[name]
    table.to_csv(file := scratch / "table.csv")
    setup = f"d <- read.csv({r_text(file)}, na.strings='', stringsAsFactors=TRUE)"
    auto = seconds(lambda: Auto(tree, targets).fit_transform(table))
    # A tenth of the paper's 1,000 trees, which flatters the peer.
    stack = seconds(lambda: papers_stack(table, targets, 100), 1, warm=False)
    yield Comparison(f"`auto`, {name}", auto, "the paper's stack, 100 trees", stack, 10)
    if len(table) >= 2000:
        theirs = r_seconds(["missForest"], setup, "missForest(d[-1], num.threads=1)")
        yield Comparison(f"`auto`, {name}", auto, "missForest", theirs, 2)
    else:
        setup += (
            f"; d <- d[c(1, which(sapply(d, is.numeric)))]; t <- read.tree({r_text(tree_file)})"
        )
        theirs = r_seconds(["ape", "Rphylopars"], setup, "phylopars(d, t)")
        ours = seconds(lambda: PhyloMixed(tree).fit_transform(table))
        yield Comparison(f"`phylo-mixed`, {name}", ours, "Rphylopars", theirs, 50)


def comparisons():
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for name in TARGETS if SHARED.is_dir() else []:
            yield from against_peers(name, scratch)
        if SHARED.is_dir():
            birds, study = SHARED / "traits" / "atlantic-birds", ("-m", "traitwise", "predict")
            inputs = (birds / "traits.csv", "--tree", birds / "tree.nwk", "--jobs=1")
            _, cpu, peak = process(sys.executable, *study, *inputs, cwd=scratch)
            yield Comparison("the whole `predict`, atlantic-birds", cpu, note=f"{peak:.0f} MB")
        for rows, tips in [(50_000, 3_000), (500_000, 30_000)]:
            *_, peak = process(sys.executable, "-c", SCALING, rows, tips, scratch / "seconds")
            what = f"`phylo-mixed`, simulated, {rows:,} rows on {tips:,} tips, 8 traits"
            yield Comparison(what, float((scratch / "seconds").read_text()), note=f"{peak:.0f} MB")
