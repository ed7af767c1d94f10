import numpy as np
import pytest
from numpy.testing import assert_allclose

from traitwise import Context, Options, Registry, Shapes
from traitwise_methods.morphometrics.superimposition import superimpose
from traitwise_plugins.readers.landmarks.screening import screened
from traitwise_plugins.readers.landmarks.sources import prepared


def sample(dimensions, count=30, seed=0):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(10, dimensions)) + rng.normal(0, 0.03, (count, 10, dimensions))
    turns = np.linalg.qr(rng.normal(size=(count, dimensions, dimensions))).Q
    turns[:, 0] *= np.linalg.det(turns)[:, None]
    return points @ turns * rng.uniform(5, 8, (count, 1, 1)) + 100


@pytest.mark.parametrize("dimensions", [2, 3])
def test_each_fault_is_named_and_nothing_else(dimensions):
    points = sample(dimensions)
    assert screened(Shapes(points)).findings == ()
    points[0, :, 1] *= -1
    points[4, [2, 7]] = points[4, [7, 2]]
    points[9, 5] += 8
    points[12] *= 25.4
    points[[0, 20], 1] = np.nan
    _, mirror, swap, outlier, size = screened(Shapes(points)).findings
    assert mirror == "Mirror images of the other specimens (1): 1."
    assert swap == "Landmarks that look swapped (1): 3 with 8 in 5."
    assert outlier == "Shapes far from the others (1): 10 (most at landmark 6)."
    assert "unit (1): 13 (" in size


def test_shapes_without_a_hand_are_never_mirrored():
    noise = np.random.default_rng(0).normal(size=(200, 4, 2))
    flat = np.dstack([sample(2), np.random.default_rng(0).normal(0, 0.1, (30, 10))])
    assert not screened(Shapes(noise)).mirrored.any()
    assert not screened(Shapes(flat)).mirrored.any()


def test_a_study_reflects_mirror_images_and_says_so():
    points, context = sample(3), Context(Options(), Registry.installed())
    spoilt = points.copy()
    spoilt[[0, 3], :, 2] *= -1
    mended = prepared(context, Shapes(spoilt), "reflect").coordinates
    assert_allclose(superimpose(mended).aligned, superimpose(points).aligned, atol=1e-8)
    assert "Reflected to match the others: 1 and 4." in context.findings[-1]
    assert_allclose(prepared(context, Shapes(spoilt), "keep").coordinates, spoilt)


def test_check_names_suspects(cli, tmp_path):
    points = sample(2)
    points[6, :, 0] *= -1
    (tmp_path / "wings.tps").write_text(Shapes(points).to_text())
    _, out, err = cli("check", "wings.tps")
    assert "Mirror images of the other specimens (1): 7." in out + err
