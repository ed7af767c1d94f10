"""Is ``assign`` honest and accurate? ``python -m tests.calibration.assign [PART ...]``

noise       error rates where there is nothing to find
drawer      the reported error and posteriors against fresh simulated specimens
typicality  each genus of apes in turn, left out of the references
gaps        posteriors and typicality of true members that are incomplete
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
from traitwise_methods.morphometrics.superimposition import align, superimpose, tangent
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


def _in_folds(assign_hidden, labels):
    folds = StratifiedKFold(5, shuffle=True, random_state=0).split(labels, labels)
    hidden = (np.isin(np.arange(len(labels)), test) for _, test in folds)
    return pd.concat(assign_hidden(rows).assign(truth=labels[rows]) for rows in hidden)


def _broken(name, share):
    """Each hidden specimen loses the landmarks nearest to a random one."""
    (shapes, labels), rng = _real(name), np.random.default_rng(0)

    def assign_hidden(hidden):
        points = shapes.coordinates.copy()
        for row in np.flatnonzero(hidden):
            nearest = np.linalg.norm(points[row] - rng.choice(points[row]), axis=1).argsort()
            points[row, nearest[: int(share * len(nearest))]] = np.nan
        return _assigned(traitwise.Shapes(points, shapes.ids), labels, hidden)

    return _in_folds(assign_hidden, labels)


def _lizard_families():
    table = pd.read_csv(SHARED / "traits" / "lepidosaur-bite" / "traits.csv")
    table = table[table.groupby("family")["family"].transform("size") >= 10]
    labels, traits = table["family"].to_numpy(str), table.loc[:, "svl_mm":]

    def assign_hidden(hidden):
        told = traits.assign(group=np.where(hidden, "", labels))
        return traitwise.assign(told, folds=2, **QUICK).assignments

    return _in_folds(assign_hidden, labels)


def gappy_traits(distance, share, references=60, width=8, runs=50):
    """Assignments from simulated traits, of two groups at some Mahalanobis distance."""
    found, truth = [], np.resize(["A", "B"], references + 100)
    for seed in range(runs):
        rng = np.random.default_rng([seed, 1])
        offsets = np.outer(truth == "A", np.full(width, distance / np.sqrt(width)))
        turn = np.linalg.qr(rng.normal(size=(width, width)))[0]
        values = (rng.normal(size=offsets.shape) + offsets) * np.geomspace(1, 0.2, width) @ turn
        values[rng.random(values.shape) < share] = np.nan
        groups = np.where(np.arange(len(truth)) < references, truth, "")
        table = pd.DataFrame(values).add_prefix("trait ").assign(group=groups)
        result = traitwise.assign(table, folds=5, **QUICK)
        reported = result.summary["error_rate"]
        found.append(result.assignments.assign(truth=truth[references:], reported=reported))
    return pd.concat(found).query("flags != 'unmeasured'")


def gaps():
    cases = {
        "apes, 25% broken off": _broken("apes", 0.25),
        "apes, 50% broken off": _broken("apes", 0.5),
        "pupfish, 50% broken off": _broken("pupfish", 0.5),
        "lizard families": _lizard_families(),
        "simulated, 30% gaps": gappy_traits(3, 0.3),
        "30 traits, 40 references, 30% gaps": gappy_traits(3, 0.3, 40, 30),
        "30 traits, 20 references, no gaps": gappy_traits(3, 0, 20, 30),
        "noise, 30% gaps": gappy_traits(0, 0.3),
    }
    rows = {}
    for name, found in cases.items():
        wrong, sure = found["assigned"] != found["truth"], found.filter(like="p_").max(axis=1)
        rows[name] = {
            "reported_error": np.mean(found.get("reported", np.nan)),
            "true_error": wrong.mean(),
            "error_implied_by_posteriors": 1 - sure.mean(),
            "over_99": (sure > 0.99).mean(),
            "wrong_if_over_99": wrong[sure > 0.99].mean(),
            "atypical": (found["flags"] == "atypical").mean(),
        }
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
    for part in (noise, drawer, typicality, gaps, accuracy):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(part.__name__, part().round(4).to_string(), sep="\n", end="\n\n", flush=True)
