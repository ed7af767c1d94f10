"""`compare` beside scikit-learn loops, and `missforest` beside R's, on the real tables."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import ensemble
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from xgboost import XGBRegressor

import traitwise
from tests.benchmarks.harness import SHARED, Comparison, r_seconds, r_text, seconds
from traitwise.phylo import distances_from
from traitwise_methods.learning.tuning import inner_folds
from traitwise_plugins.evaluation.completers import inner_groups
from traitwise_plugins.imputers.missforest import MissForest
from traitwise_plugins.readers.trees.newick import NewickReader
from traitwise_plugins.regressors import SVR_GRID

TRAITS = SHARED / "traits"
PLANT = ["sla_mm2_mg", "ldmc_g_g", "seed_mass_mg", "leaf_area_mm2", "height_m"]
LIZARD = ["svl_mm", "mass_g", "head_length_mm", "head_width_mm", "head_height_mm"]
LEVELS = ["none", "moderate", "strong"]
TREES = 100


def complete_table(name, predictors, target):
    """The rows with the target, logged and without gaps, so that only fitting is timed."""
    table = pd.read_csv(TRAITS / name / "traits.csv", index_col="species").dropna(subset=target)
    logs = np.log(table[[*predictors, target]].where(lambda values: values > 0))
    return logs.fillna(logs.mean())


def compare(table, **options):
    columns = {"targets": table.columns[-1], "raw": list(table)}
    return traitwise.compare(table.reset_index(), **columns, **options, jobs=1)


def buffers(what, spec, make_peer, levels, target, every=1, equal=True):
    """A slow peer's loop runs over one species in ``every``, and its time is scaled up."""
    table = complete_table("british-flora-ellenberg", PLANT, "ellenberg_nitrogen")
    tree = NewickReader().read(TRAITS / "british-flora-ellenberg" / "tree.nwk")[0]
    splitters = [f"phylo-buffer(level={level})" for level in levels]
    ours = partial(compare, table, tree=tree, model=spec, splitter=splitters, control=False)
    result, tips = ours(), tree.locate(table.index)
    X, y = table[PLANT].to_numpy(), table.ellenberg_nitrogen.to_numpy()
    species, loops = range(0, len(table), every), []
    for level, threshold in zip(levels, result.splits.threshold, strict=True):
        for row in species:
            far = distances_from(tree, tips[row])[tips] > threshold * (1 + 1e-6)
            loops.append((row, far, make_peer(table[far], None if level == "none" else tree)))
    predicted = []

    def loop():
        predicted[:] = [peer.fit(X[far], y[far]).predict(X[[row]])[0] for row, far, peer in loops]

    theirs = seconds(loop, repeats=1, warm=False) * len(table) / len(species)
    if equal:
        held_out = result.held_out.set_index(["splitter", "row"]).predicted
        expected = [held_out[splitter, row + 1] for splitter in splitters for row in species]
        np.testing.assert_allclose(predicted, expected, rtol=1e-8)
    notes = ["equal predictions"] * equal + [f"loop scaled from {len(species)} species"] * (
        every > 1
    )
    time = seconds(ours, repeats=3 if every == 1 else 1, warm=False)
    return Comparison(what, time, "scikit-learn loop", theirs, target, "; ".join(notes))


def plain_ridge(training, clades):
    return make_pipeline(StandardScaler(), Ridge(1))


def tuned_ridge(training, clades):
    alphas = traitwise.Registry.installed().find("regressor", "ridge").component.grid["alpha"]
    return GridSearchCV(
        plain_ridge(training, clades),
        {"ridge__alpha": alphas},
        cv=inner_folds(inner_groups(training, clades)),
        scoring=lambda fitted, X, y: -np.sum((fitted.predict(X) - y) ** 2),
    )


def forest(training, clades):
    return ensemble.RandomForestRegressor(TREES, max_features=0.4, min_samples_leaf=5)


def stacks():
    table = complete_table("lepidosaur-bite", LIZARD, "bite_force_N")
    specs = [f"sm{number}(n_estimators={TREES})" for number in range(1, 6)]
    ours = partial(compare, table, model=specs, splitter="holdout(repeats=1)")
    tested = np.isin(np.arange(len(table)), ours().held_out.row - 1)
    X, y = table[LIZARD].to_numpy(), table.bite_force_N.to_numpy()
    settings = {"min_child_weight": 5, "subsample": 0.9, "max_bin": 500, "n_jobs": 1}
    base = {
        "extra-trees": ensemble.ExtraTreesRegressor(TREES),
        "gradient-boosting": ensemble.GradientBoostingRegressor(),
        "random-forest": ensemble.RandomForestRegressor(TREES),
        "xgboost": XGBRegressor(n_estimators=100, learning_rate=0.1, **settings),
    }
    grid = {"C": SVR_GRID["C"], "gamma": np.divide(SVR_GRID["gamma"], len(LIZARD) + len(base))}
    svr = make_pipeline(StandardScaler(), GridSearchCV(SVR(), grid))

    def theirs():
        for meta in [*base.values(), svr]:
            stack = ensemble.StackingRegressor(list(base.items()), meta, passthrough=True)
            stack.fit(X[~tested], y[~tested]).predict(X[tested])

    times = seconds(ours, 2, warm=False), seconds(theirs, 1, warm=False)
    what = f"sm1 to sm5, one fold of lepidosaur-bite, forests of {TREES} trees"
    return Comparison(what, times[0], "five StackingRegressors", times[1], 4)


def missforest(name):
    """Both fill the same logged measurements, a tenth of them hidden."""
    table = pd.read_csv(TRAITS / name / "traits.csv").select_dtypes("float")
    truth = np.log(table.where(table > 0))
    truth = truth.loc[:, truth.nunique() > 10]
    table = truth.mask(np.random.default_rng(0).random(truth.shape) < 0.1)
    fill = partial(MissForest(random_state=0).fit_transform, table)
    ours, fills = seconds(fill, 1), {"ours": fill()}
    with tempfile.TemporaryDirectory() as folder:
        given, filled = Path(folder, "given.csv"), Path(folder, "filled.csv")
        table.to_csv(given, index=False)
        setup = f"x <- read.csv({r_text(given)}); set.seed(1)"
        call = f"write.csv(missForest(x, num.threads=1)$ximp, {r_text(filled)}, row.names=FALSE)"
        if (theirs := r_seconds(["missForest"], setup, call)) is not None:
            fills["R"] = pd.read_csv(filled)
    errors = {who: (fill.to_numpy() - truth)[table.isna()] ** 2 for who, fill in fills.items()}
    note = "RMSE " + ", ".join(f"{who} {np.nanmean(e) ** 0.5:.3f}" for who, e in errors.items())
    return Comparison(f"missforest on {name}", ours, "R missForest", theirs, 2, note)


def comparisons():
    if not TRAITS.is_dir():
        return
    flora = "buffers on 1,386 plants"
    yield buffers(f"Three {flora}, ridge(alpha=1)", "ridge(alpha=1)", plain_ridge, LEVELS, 20)
    yield buffers(f"Three {flora}, tuned ridge", "ridge", tuned_ridge, LEVELS, 20, every=70)
    spec = f"random-forest(n_estimators={TREES}, max_features=0.4, min_samples_leaf=5)"
    what = f"Moderate and strong {flora}, random forest"
    yield buffers(what, spec, forest, LEVELS[1:], 10, every=70, equal=False)
    yield stacks()
    yield from map(missforest, ["lepidosaur-bite", "skink-morphology"])
