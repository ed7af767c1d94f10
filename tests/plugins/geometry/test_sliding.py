import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.interpolate import RBFInterpolator

from tests.support.landmarks import (
    distances,
    geomorph_results,
    real_landmarks,
    scattered,
    specimens,
)
from traitwise import InputError
from traitwise_methods.morphometrics.sliding import CRITERIA, slide, superimpose_sliding
from traitwise_methods.morphometrics.splines import bending_energy, warp
from traitwise_methods.morphometrics.superimposition import (
    align,
    rotations,
    superimpose,
    unit_sized,
)
from traitwise_plugins.readers.landmarks.side_files import read_pairs, read_sliders

seeds, criteria = st.integers(0, 999), st.sampled_from(CRITERIA)
CURVES = [(1, 2, 3), (2, 3, 4)]


@given(seeds, st.sampled_from([(2, "thin_plate_spline"), (3, "linear")]))
def test_the_spline_is_scipys(seed, space):
    source, target, points = np.random.default_rng(seed).normal(size=(3, 8, space[0]))
    expected = RBFInterpolator(source, target, kernel=space[1], degree=1)(points)
    assert_allclose(warp(points, source, target), expected, atol=1e-6)


@given(seeds, criteria)
def test_a_pass_is_the_least_squares_slide(seed, criterion):
    fit = superimpose(specimens(np.random.default_rng(seed), 4, 10, 3))
    sliders = read_sliders(CURVES, [7, 9], 10, criterion)
    tangents = sliders.tangents(fit.aligned, fit.mean)
    cost = np.kron(bending_energy(fit.mean) if criterion == CRITERIA[0] else np.eye(10), np.eye(3))
    slid = slide(fit.aligned, tangents, fit.mean, sliders)
    for shape, own, found in zip(fit.aligned, tangents, slid, strict=True):
        moves = np.array(
            [np.kron(np.eye(10)[p], t) for p, t in zip(sliders.points, own, strict=True)]
        )
        amounts = np.linalg.solve(moves @ cost @ moves.T, moves @ cost @ (fit.mean - shape).ravel())
        assert_allclose(found.ravel(), shape.ravel() + amounts @ moves, atol=1e-6)


@given(seeds, criteria)
def test_position_size_and_order_do_not_matter(seed, criterion):
    rng = np.random.default_rng(seed)
    shapes, sliders = specimens(rng, 6, 10, 3), read_sliders(CURVES, [7, 9], 10, criterion)
    moved, _ = superimpose_sliding(scattered(shapes, rng)[::-1], sliders)
    assert_allclose(moved.aligned[::-1], superimpose_sliding(shapes, sliders)[0].aligned, atol=1e-7)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_sliding_removes_uneven_spacing(criterion):
    angles = np.tile(np.linspace(0, np.pi, 15), (20, 1))
    angles[:, 1:-1] += np.random.default_rng(0).normal(0, 0.03, (20, 13))
    arcs = np.stack([np.cos(angles), np.sin(angles)], axis=2)
    arcs = np.concatenate([arcs, np.tile([0, -0.5], (20, 1, 1))], axis=1)
    sliders = read_sliders(np.arange(2, 15)[:, None] + [-1, 0, 1], None, 16, criterion)
    slid, _ = superimpose_sliding(arcs, sliders)
    assert distances(slid.aligned).mean() < 0.2 * distances(superimpose(arcs).aligned).mean()


@pytest.mark.parametrize("name", ["larval_heads", "scallops"])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_one_pass_matches_geomorph(shared, name, criterion):
    folder = shared / "shapes" / name
    shapes = real_landmarks(folder)
    sliders = read_sliders(folder / "sliders.csv", None, shapes.shape[1], criterion)
    # geomorph slides first towards the mean of an alignment to the first specimen.
    aligned = align(shapes, unit_sized(shapes[0]))
    mean = aligned.mean(axis=0)
    slid = slide(aligned, sliders.tangents(aligned, mean), mean, sliders)
    expected = geomorph_results(folder)[f"gpagen_slide_{criterion.replace('-', '_')}_one_pass"]
    found = distances(slid @ rotations(slid.swapaxes(1, 2) @ mean))
    assert_allclose(found, expected["distance_to_mean"], rtol=0, atol=1e-8)


@pytest.mark.parametrize(
    "text",
    [
        "1,2,3\n2,3,4\n",
        "before,slide,after\r\n1,2,3\r\n2,3,4\r\n\r\n",
        '"","before","slide","after"\n"1",1,2,3\n"2",2,3,4\n',
        "before;slide;after\n1;2;3\n2;3;4\n",
        "1\t2\t3\n2\t3\t4",
        "Slide,Before,After,note\n2,1,3,a\n3,2,4,b\n",
        "1 2 3\n2 3 4\n",
    ],
)
def test_sliders_are_read_as_they_are_saved(tmp_path, text):
    (tmp_path / "sliders.csv").write_text(text)
    assert read_sliders(tmp_path / "sliders.csv", None, 4).curves.tolist() == [[0, 1, 2], [1, 2, 3]]


@pytest.mark.parametrize(
    ("read", "words"),
    [
        (lambda: read_pairs([(0, 1)], 4), "row 1: '0' is not a landmark; use numbers from 1 to 4"),
        (lambda: read_pairs([(1, 2), (2, 3)], 4), "landmark 2 is in two pairs"),
        (lambda: read_pairs(CURVES, 4), "has 3 columns; give it 2"),
        (lambda: read_sliders(CURVES, [2], 4), "Landmark 2 is listed twice"),
        (lambda: read_sliders("absent.csv", None, 4), "no file absent.csv"),
    ],
)
def test_wrong_landmark_numbers_are_named(read, words):
    with pytest.raises(InputError, match=words):
        read()
