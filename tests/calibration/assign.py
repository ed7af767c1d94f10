"""Is ``assign`` honest and accurate? ``python -m tests.calibration.assign [PART ...]``

noise       error rates where there is nothing to find
drawer      the reported error and posteriors against fresh simulated specimens
typicality  each genus of apes in turn, left out of the references
accuracy    held-out scores beside scikit-learn's PCA and LDA with a grid search
"""

import sys

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline

import traitwise
from tests.benchmarks.harness import SHARED
from traitwise_plugins.geometry.superimposition import align, superimpose, tangent
from traitwise_plugins.readers.landmarks.tps import TpsReader
from traitwise_plugins.studies.assign.demo import simulate

QUICK = {"shuffles": 0, "jobs": 1}
GROUPS = {
    "pupfish": "population",
    "pupfish_species": "species",
    "apes": "genus",
    "plethodon": "species",
}


def noise(runs=50):
    rows = []
    for seed in range(runs):
        shapes, specimens = simulate(seed)
        rng = np.random.default_rng(seed)
        points = shapes.coordinates[-1] + rng.normal(0, 10, shapes.coordinates.shape)
        shapes = traitwise.Shapes(points * rng.lognormal(0, 0.15, (len(points), 1, 1)), shapes.ids)
        for allometry in ("auto", "on"):
            given = {"group": "lineage", "remove": "sex", "allometry": allometry}
            result = traitwise.assign(shapes, specimens=specimens, **given, **QUICK)
            sure = result.assignments[["p_East", "p_West"]].max(axis=1)
            scores = {key: result.summary[key] for key in ("error_rate", "lowest_inner_error_rate")}
            rows.append({"allometry": allometry, **scores, "mean_top_posterior": sure.mean()})
    return pd.DataFrame(rows).groupby("allometry").agg(["mean", "sem"])


def drawer(runs=50):
    rows, truth = [], np.array(["East", "West"] * 500)
    for seed in range(runs):
        shapes, specimens = simulate(seed, truth)
        result = traitwise.assign(
            shapes, specimens=specimens, group="lineage", remove="sex", **QUICK
        )
        found, summary = result.assignments, result.summary
        wrong, sure = found["assigned"] != truth, found[["p_East", "p_West"]].max(axis=1)
        rows.append(
            {
                "reported_error": summary["error_rate"],
                "lowest_inner_error": summary["lowest_inner_error_rate"],
                "true_error": wrong.mean(),
                "error_implied_by_posteriors": 1 - sure.mean(),
                "below_interval": wrong.mean() < summary["error_lower"],
                "above_interval": wrong.mean() > summary["error_upper"],
                "over_99": (sure > 0.99).mean(),
                "over_99_and_wrong": (wrong & (sure > 0.99)).mean(),
                "atypical": (found["flags"] == "atypical").mean(),
                "components": summary["components"],
            }
        )
    return pd.DataFrame(rows).mean()


def _real(name):
    folder = SHARED / "shapes" / name
    labels = pd.read_csv(folder / "specimens.csv")[GROUPS[name]].to_numpy(str)
    return TpsReader().read(folder / "landmarks.tps"), labels


def _assigned(shapes, labels, hidden):
    specimens = pd.DataFrame({"id": shapes.ids, "group": np.where(hidden, "", labels)})
    return traitwise.assign(shapes, specimens=specimens, folds=2, **QUICK).assignments


def typicality():
    shapes, genera = _real("apes")
    rows = {}
    for genus in np.unique(genera):
        strangers = genera == genus
        members, labels = shapes.take(~strangers), genera[~strangers]
        each = np.eye(len(members), dtype=bool)
        held_out = pd.concat(_assigned(members, labels, hidden) for hidden in each)
        flags = {"strangers": _assigned(shapes, genera, strangers), "members": held_out}
        rows[genus] = {who: (found["flags"] == "atypical").mean() for who, found in flags.items()}
    return pd.DataFrame(rows).T


def _grid_search(shapes, labels, training, test):
    mean = superimpose(shapes.coordinates[training]).mean
    values = tangent(align(shapes.coordinates, mean), mean).reshape(len(shapes), -1)
    most = min(values.shape[1] - 4, int(0.8 * len(training)) - len(set(labels)) - 1)
    pipeline = make_pipeline(PCA(), LinearDiscriminantAnalysis())
    search = GridSearchCV(pipeline, {"pca__n_components": range(1, most + 1)}, cv=5)
    return search.fit(values[training], labels[training]).predict_proba(values[test])


def accuracy(repeats=3):
    rows = []
    for name in GROUPS:
        shapes, labels = _real(name)
        classes = np.unique(labels)
        for seed in range(repeats):
            for training, test in StratifiedKFold(5, shuffle=True, random_state=seed).split(
                labels, labels
            ):
                ours = _assigned(shapes, labels, np.isin(np.arange(len(labels)), test))
                methods = {
                    "assign": ours[[f"p_{label}" for label in classes]].to_numpy(),
                    "scikit-learn": _grid_search(shapes, labels, training, test),
                }
                truth = labels[test, None] == classes
                for method, shares in methods.items():
                    error = np.mean(shares.argmax(axis=1) != truth.argmax(axis=1))
                    brier = ((shares - truth) ** 2).sum(axis=1).mean()
                    rows.append({"data": name, "method": method, "error": error, "brier": brier})
    table = pd.DataFrame(rows).pivot_table(index="data", columns="method", sort=False)
    table.loc["mean"] = table.mean()
    return table


if __name__ == "__main__":
    for part in (noise, drawer, typicality, accuracy):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(part.__name__, part().round(4).to_string(), sep="\n", end="\n\n", flush=True)
