import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation
from sklearn.pipeline import make_pipeline

from tests.support.landmarks import (
    distances,
    geomorph_results,
    real_landmarks,
    scattered,
    specimens,
)
from traitwise import InputError
from traitwise_methods.morphometrics.filling import fill_by_spline
from traitwise_methods.morphometrics.superimposition import centroid_sizes
from traitwise_plugins.transformers.landmarks.fill import FillLandmarks
from traitwise_plugins.transformers.landmarks.fix_angle import FixAngle
from traitwise_plugins.transformers.landmarks.procrustes import Procrustes

seeds, dimensions = st.integers(0, 999), st.sampled_from([2, 3])
PAIRS = [(1, 5), (2, 6), (3, 7), (4, 8)]


@given(seeds, dimensions, st.sampled_from([None, [(1, 2, 3), (2, 3, 4)]]))
def test_reference_specimens_as_unknowns_align_as_in_the_fit(seed, dimensions, sliders):
    rng = np.random.default_rng(seed)
    shapes, procrustes = specimens(rng, dimensions=dimensions), Procrustes(sliders=sliders)
    fitted = procrustes.fit_transform(shapes)
    assert_allclose(procrustes.transform(scattered(shapes[3:4], rng)), fitted[3:4], atol=1e-9)
    assert_allclose(fitted, procrustes.fit(shapes).transform(shapes), atol=1e-9)
    assert_allclose(fitted.mean(axis=0), procrustes.mean_, atol=1e-9)


def test_flat_rows_go_through_a_pipeline():
    shapes = specimens(np.random.default_rng(0), dimensions=3)
    shapes[0, 0] = np.nan
    pipeline = make_pipeline(FillLandmarks(dimensions=3), Procrustes(dimensions=3))
    rows = pipeline.fit_transform(shapes.reshape(len(shapes), -1))
    assert_allclose(rows, pipeline.fit_transform(shapes).reshape(rows.shape))
    with pytest.raises(InputError, match="27 columns are not landmarks in 2 dimensions"):
        Procrustes().fit(rows)


@given(seeds, dimensions, st.booleans())
def test_the_spline_restores_identical_shapes(seed, dimensions, none_complete):
    rng = np.random.default_rng(seed)
    shapes = scattered(specimens(rng, 4, 9, dimensions, noise=0), rng)
    damaged, rows = shapes.copy(), np.arange(4 if none_complete else 2)
    damaged[rows, rows] = np.nan
    filled = FillLandmarks().fit_transform(damaged)
    assert_allclose(filled, shapes, atol=1e-6)
    assert_array_equal(filled[~np.isnan(damaged)], shapes[~np.isnan(damaged)])


def symmetric(rng, dimensions):
    left, middle = specimens(rng, 5, 4, dimensions, 1), specimens(rng, 5, 3, dimensions, 1)
    middle[..., 0] = 0
    return scattered(np.hstack([left, left * [-1, 1, 1][:dimensions], middle]), rng)


@given(seeds, dimensions, st.sampled_from([[0], [1, 6], [0, 1, 2, 3]]))
def test_symmetry_restores_a_side(seed, dimensions, lost):
    shapes = symmetric(np.random.default_rng(seed), dimensions)
    damaged = shapes.copy()
    damaged[:, lost] = np.nan
    assert_allclose(FillLandmarks(pairs=PAIRS).fit_transform(damaged), shapes, atol=1e-8)


def test_wrong_pairs_and_bare_specimens_are_refused():
    shapes = symmetric(np.random.default_rng(1), 2)
    shapes[1, 0] = np.nan
    with pytest.raises(InputError, match="number 2 is far from symmetric"):
        FillLandmarks(pairs=[(1, 5), (2, 3)]).fit(shapes)
    shapes[1, 2:] = np.nan
    with pytest.raises(InputError, match="numbered 2 have fewer than 3 landmarks"):
        FillLandmarks().fit_transform(shapes)


@pytest.mark.parametrize("name", ["plethodon", "brains", "pupfish"])
def test_filled_landmarks_match_geomorph(shared, name):
    folder = shared / "shapes" / name
    damaged = real_landmarks(folder, "landmarks_missing.tps")
    # geomorph weights its reference by the specimens' sizes.
    procrustes = Procrustes()
    complete = procrustes.fit_transform(damaged[~np.isnan(damaged).any(axis=(1, 2))])
    filled = fill_by_spline(damaged, np.average(complete, axis=0, weights=procrustes.sizes_))
    for hole in geomorph_results(folder)["estimate_missing_TPS"]["holes"]:
        shape = filled[int(hole["id"][1:]) - 1]
        apart = np.linalg.norm(shape[hole["landmark"] - 1] - hole["estimate"])
        assert apart < 1e-6 * centroid_sizes(shape)


@given(seeds, dimensions)
def test_fixing_the_angle_removes_the_gape_alone(seed, dimensions):
    rng = np.random.default_rng(seed)
    heads = specimens(rng, 6, 8, dimensions, noise=0)
    heads -= heads[:, :1]
    axis = heads[0, 1] / np.linalg.norm(heads[0, 1]) if dimensions == 3 else [0, 0, 1]
    gapes = Rotation.from_rotvec(np.outer(rng.uniform(-0.5, 0.5, 6), axis)).as_matrix()
    heads[:, 5:] = heads[:, 5:] @ gapes[:, :dimensions, :dimensions]
    heads = scattered(heads, rng)
    fixer = FixAngle([1, 2][: dimensions - 1], fixed=[3, 4], moving=[6, 7, 8])
    fixed = fixer.fit_transform(heads)
    assert distances(Procrustes().fit_transform(fixed)).max() < 1e-9
    assert_array_equal(fixed[:, :5], heads[:, :5])
    assert_allclose(pdist(fixed[0, [0, 5, 6, 7]]), pdist(heads[0, [0, 5, 6, 7]]))


def test_a_given_angle_is_set():
    jaw = np.array([[[0, 0], [2, 0], [1, -1.0]]])
    assert_allclose(
        FixAngle(1, 2, 3, degrees=90).fit_transform(jaw)[0, 2], [0, -(2**0.5)], atol=1e-12
    )
    with pytest.raises(InputError, match="one landmark in 2D"):
        FixAngle([1, 2], 2, 3).fit(jaw)
