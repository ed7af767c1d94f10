"""``assign`` beside MASS and scikit-learn, on simulated data."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict

import traitwise
from tests.benchmarks.harness import Comparison, r_seconds, r_text, seconds
from traitwise_methods.morphometrics.discriminant import Discriminant, score_evidence
from traitwise_methods.morphometrics.filling import fill_by_spline, reference_shape
from traitwise_methods.morphometrics.superimposition import superimpose, tangent
from traitwise_plugins.readers.landmarks.tps import TpsReader
from traitwise_plugins.studies.assign.demo import simulate

TIMED_FOLDS = 2


def comparisons():
    with tempfile.TemporaryDirectory() as folder:
        yield sweep(Path(folder), 1000, 150)
        yield sweep(Path(folder), 53, 48)
        yield from reading(Path(folder))
    yield nested()


def sweep(folder, rows, width):
    groups = np.arange(rows) % 2
    values = np.random.default_rng(0).normal(size=(rows, width)) + 0.1 * groups[:, None]
    np.savetxt(folder / "x.txt", values)
    priors = np.bincount(groups) / rows
    ours = seconds(
        lambda: score_evidence(Discriminant.fit(values, groups, 2).by_k(), groups, priors)
    )
    theirs = r_seconds(
        ["MASS"],
        f"x <- as.matrix(read.table({r_text(folder / 'x.txt')})); g <- factor(1:{rows} %% 2)",
        f"for (k in 1:{width}) sum(lda(x[, 1:k, drop=FALSE], g, CV=TRUE)$class != g)",
    )
    what = f"Leave-one-out over every k, {rows:,} × {width}"
    return Comparison(what, ours, "MASS::lda(CV=TRUE)", theirs, 20 if rows == 1000 else 2)


def reading(folder):
    rng = np.random.default_rng(0)
    for count in (500, 5000):
        points = rng.uniform(10, 900, (30, 2)) + rng.normal(0, 3, (count, 30, 2))
        path = folder / "shapes.tps"
        path.write_text(traitwise.Shapes(points.round(3)).to_text())
        call = f'readland.tps({r_text(path)}, specID="ID", warnmsg=FALSE)'
        yield Comparison(
            f"Reading and screening {count:,} TPS specimens",
            seconds(lambda path=path: TpsReader().read(path)),
            "geomorph::readland.tps",
            r_seconds(["geomorph"], "", call),
            2,
        )


def nested():
    shapes, specimens = simulate(0)
    options = {"group": "lineage", "remove": "sex", "shuffles": 0, "jobs": 1}
    ours = seconds(lambda: traitwise.assign(shapes, specimens=specimens, **options))
    points, known = shapes.coordinates[:53], specimens.head(53)
    theirs = seconds(
        lambda: [fold_from_parts(points, known, row) for row in range(TIMED_FOLDS)], 1, warm=False
    )
    return Comparison(
        "Nested leave-one-out, 53 references of 25 landmarks in 3D",
        ours,
        "scikit-learn parts",
        theirs * 53 / TIMED_FOLDS,
        50,
        f"The peer is timed on {TIMED_FOLDS} of the 53 outer folds, which are all the same size.",
    )


def fold_from_parts(points, specimens, left_out):
    """One outer fold. scikit-learn has no superimposition, so that is traitwise's."""
    points, specimens = np.delete(points, left_out, axis=0), specimens.drop(index=left_out)
    fit = superimpose(fill_by_spline(points, reference_shape(points)))
    values = tangent(fit.aligned, fit.mean).reshape(len(points), -1)
    groups = specimens["lineage"].to_numpy(str)
    cells = pd.get_dummies(specimens["lineage"] + specimens["sex"]).to_numpy(float)
    sexes = np.column_stack([specimens["sex"] == "M", groups == "East"])
    sex = LinearRegression().fit(sexes, values).coef_[:, :1]
    design = np.hstack([cells * np.log(fit.sizes)[:, None], cells])
    slopes = LinearRegression().fit(design, values).coef_[:, :4]
    errors = {}
    for removed in (sex, np.hstack([slopes, sex])):
        basis = np.linalg.qr(removed).Q
        scores = PCA().fit_transform(values - values @ basis @ basis.T)
        for k in range(1, len(groups) - 2 - basis.shape[1]):
            lda = LinearDiscriminantAnalysis()
            assigned = cross_val_predict(lda, scores[:, :k], groups, cv=LeaveOneOut())
            errors[basis.shape[1], k] = np.sum(assigned != groups)
    return min(errors, key=errors.get)
