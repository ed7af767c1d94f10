import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from traitwise import Registry
from traitwise_methods.morphometrics import Burnaby, Pca, RemoveEffect
from traitwise_methods.morphometrics.discriminant import Discriminant, score_evidence
from traitwise_methods.morphometrics.subspaces import (
    confounder_contrasts,
    effect_directions,
    orthonormal,
    without,
)
from traitwise_methods.morphometrics.superimposition import centroid_sizes, superimpose, tangent
from traitwise_methods.morphometrics.tempering import posteriors
from traitwise_plugins.readers.landmarks.tps import TpsReader


def refitted_without_each(values, groups, covariates):
    design = np.column_stack([groups[:, None] == np.unique(groups), covariates])
    count, rows = groups.max() + 1, []
    for row in range(len(values)):
        others, model = np.delete(values, row, axis=0), np.delete(design, row, axis=0)
        effects = np.linalg.lstsq(model, others)[0]
        residuals = others - model @ effects
        precision = np.linalg.inv(residuals.T @ residuals / (len(model) - model.shape[1]))
        offsets = values[row] - covariates[row] @ effects[count:] - effects[:count]
        rows.append(-np.einsum("gi,ij,gj->g", offsets, precision, offsets) / 2)
    return np.array(rows)


@given(st.integers(0, 999), st.integers(2, 4), st.integers(0, 2))
def test_the_sweep_is_refitting_without_each_specimen(seed, count, covariates):
    rng = np.random.default_rng(seed)
    groups = np.arange(23) % count
    values = rng.normal(size=(23, 7)) + rng.normal(size=(count, 7))[groups]
    contrasts = [confounder_contrasts(rng.normal(size=23), groups) for _ in range(covariates)]
    removed = orthonormal(np.hstack([values[:, :0], *contrasts]))
    values = Pca().fit_transform(without(values, effect_directions(values, removed)))
    fit = Discriminant.fit(values, groups, count, removed)
    [swept] = fit.by_k()
    for k in (1, 3, 5):
        slow = refitted_without_each(values[:, :k], groups, removed)
        assert_allclose(swept[:, k - 1].T, slow, rtol=1e-7, atol=1e-9)
        assert_allclose(fit.left_out(k), slow, rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("rows", [3000, 12_000])
def test_the_sweep_carries_over_between_blocks(rows):
    values, groups = np.random.default_rng(0).normal(size=(rows, 12)), np.arange(rows) % 4
    fit = Discriminant.fit(values, groups, 4)
    blocks = list(fit.by_k())
    assert len(blocks) > 1
    assert_allclose(blocks[-1][:, -1].T, fit.left_out(12))
    assert_allclose(fit.thinned(rows // 3).left_out(12), fit.left_out(12)[::3])


@pytest.mark.parametrize("name", ["apes", "brains", "plethodon", "pupfish", "pupfish_species"])
def test_the_plain_sweep_reproduces_mass(shared, name):
    """The references are from MASS 7.3.66, on geomorph's superimposition."""
    folder = shared / "shapes" / name
    reference = json.loads((folder / "reference.json").read_text())
    specimens = pd.read_csv(folder / "specimens.csv")
    points = TpsReader().read(folder / "landmarks.tps").coordinates
    if (folder / "aligned.csv").exists():
        values = pd.read_csv(folder / "aligned.csv", index_col=0).to_numpy()
    else:
        aligned = superimpose(points)
        values = tangent(aligned.aligned, aligned.mean).reshape(len(points), -1)
    labels = specimens[reference["lda_loo"]["arguments"]["grouping"]]
    variants = {"lda_loo": values}
    if "lda_loo_burnaby" in reference:
        cells, sizes = labels + specimens["sex"], np.log(centroid_sizes(points))
        free = variants["lda_loo_burnaby"] = Burnaby().fit_transform(values, cells, log_size=sizes)
        sexless = RemoveEffect().fit_transform(free, confounder=specimens["sex"])
        variants["lda_loo_burnaby_sex"] = sexless
    for entry, corrected in variants.items():
        mass = reference[entry]["result"]
        groups, priors = labels.map(mass["classes"].index).to_numpy(), np.array(mass["priors"])
        scores = Pca(len(mass["errors_by_k"])).fit_transform(corrected)
        fit = Discriminant.fit(scores, groups, len(priors))
        errors, _ = score_evidence(fit.by_k(), groups, priors)
        complete = np.array(mass["undefined_by_k"]) == 0
        assert errors[complete].tolist() == np.array(mass["errors_by_k"])[complete].tolist()
        for k, expected in mass["posterior_by_k"].items():
            # With every corrected component, the scatter is singular and the answer is rounding.
            if entry != "lda_loo" and name != "apes" and int(k) == len(errors):
                continue
            # MASS leaves out the specimens whose densities underflow.
            expected = np.array(expected, dtype=float)
            defined = ~np.isnan(expected[:, 0])
            found = posteriors(fit.left_out(int(k)), priors)[defined]
            assert_allclose(found, expected[defined], atol=1e-6)


@pytest.mark.parametrize("name", ["lda", "shrinkage-lda", "knn", "svm", "random-forest"])
def test_every_classifier_learns_three_groups(name):
    rng, labels = np.random.default_rng(0), np.array(list("abc") * 40)
    values = rng.normal(size=(120, 3)) + 5 * (labels[:, None] == list("abc"))
    classifier = Registry.installed().choose("classifier", name).build(random_state=0)
    classifier.fit(values[:60], labels[:60])
    assert classifier.score(values[60:], labels[60:]) > 0.9
    assert_allclose(classifier.predict_proba(values).sum(axis=1), 1)


def test_a_lucky_leave_one_out_near_the_sample_size_gives_no_certainty():
    groups, priors, luckiest = np.arange(20) % 2, np.array([0.5, 0.5]), []
    for seed in range(300):
        values = np.random.default_rng(seed).normal(size=(120, 17))
        fit = Discriminant.fit(values[:20], groups, 2)
        if (fit.left_out(17).argmax(axis=1) == groups).all():
            luckiest.append(fit.probabilities(values[20:], 17, priors).max())
    assert luckiest
    assert max(luckiest) < 0.99
