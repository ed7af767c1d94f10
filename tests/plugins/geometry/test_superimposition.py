import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from tests.support.landmarks import (
    distances,
    geomorph_results,
    real_landmarks,
    scattered,
    specimens,
)
from traitwise import InputError
from traitwise_methods.morphometrics.superimposition import (
    align,
    rotations,
    superimpose,
    tangent,
    unit_sized,
)

seeds, dimensions = st.integers(0, 999), st.sampled_from([2, 3])
SETS = """apes bats brains felids larval_heads lizards plethodon plethodon18 plethodon42
plethspecies pupfish pupfish_species scallops turtles76"""


@given(seeds, st.sampled_from([3, 60]), st.sampled_from([3, 2]))
def test_rotations_are_the_best_proper_ones(seed, count, rank):
    rng = np.random.default_rng(seed)
    shapes, target = rng.normal(size=(count, 5, 3)), rng.normal(size=(5, 3))
    shapes[..., rank:] = 0
    expected = [Rotation.align_vectors(target, shape)[0].as_matrix().T for shape in shapes]
    assert_allclose(rotations(shapes.swapaxes(1, 2) @ target), expected, atol=1e-9)


def test_landmarks_on_one_line_still_align():
    line = np.outer(np.arange(5.0) ** 2, [1, 2, 3])
    fit = superimpose(scattered(np.tile(line, (50, 1, 1)), np.random.default_rng(0)))
    assert distances(fit.aligned).max() < 1e-9


@given(seeds, dimensions, st.sampled_from([5, 50]))
def test_position_size_and_order_do_not_matter(seed, dimensions, count):
    rng = np.random.default_rng(seed)
    shapes, order = specimens(rng, count, 7, dimensions), rng.permutation(count)
    moved = superimpose(scattered(shapes, rng)[order])
    assert_allclose(moved.aligned, superimpose(shapes).aligned[order], atol=1e-8)
    assert_allclose(moved.mean, unit_sized(moved.aligned.mean(axis=0)), atol=1e-9)


@given(seeds, dimensions)
def test_a_mirror_image_is_not_reflected(seed, dimensions):
    [shape] = specimens(np.random.default_rng(seed), 1, 12, dimensions)
    mirror = shape * [-1, 1, 1][:dimensions]
    assert distances(superimpose(np.array([shape, mirror])).aligned).min() > 0.05


@given(seeds, dimensions)
def test_a_warm_start_gives_the_same_shapes(seed, dimensions):
    shapes = specimens(np.random.default_rng(seed), 20, 8, dimensions)
    cold, warm = superimpose(shapes[1:]), superimpose(shapes[1:], superimpose(shapes).mean)
    assert_allclose(align(warm.aligned, cold.mean), cold.aligned, atol=1e-9)


@pytest.mark.parametrize(("value", "words"), [(np.nan, "missing landmarks"), (0, "no size")])
def test_unusable_specimens_are_named(value, words):
    shapes = specimens(np.random.default_rng(0))
    shapes[2] = value
    with pytest.raises(InputError, match=f"numbered 3 have {words}"):
        superimpose(shapes)


@pytest.mark.parametrize("name", SETS.split())
def test_sizes_and_distances_match_geomorph(shared, name):
    folder = shared / "shapes" / name
    fit, results = superimpose(real_landmarks(folder)), geomorph_results(folder)
    projected, plain = results["gpagen_tight"], results["gpagen_tight_no_projection"]
    assert_allclose(fit.sizes, projected["centroid_size"], rtol=1e-12)
    assert_allclose(distances(fit.aligned), plain["distance_to_mean"], rtol=0, atol=1e-8)
    found = distances(tangent(fit.aligned, fit.mean))
    assert_allclose(found, projected["distance_to_mean"], rtol=0, atol=1e-8)
