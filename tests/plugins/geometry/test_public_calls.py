"""geomorph.json holds made-up specimens, with what gpagen and estimate.missing make of them."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist

import traitwise
from tests.support.landmarks import specimens
from traitwise import InputError, Shapes
from traitwise_methods import morphometrics

GEOMORPH = json.loads(Path(__file__).with_name("geomorph.json").read_text())


@pytest.mark.parametrize("case", [GEOMORPH["2d"], GEOMORPH["3d"]])
def test_sizes_distances_and_fills_are_geomorphs(case):
    aligned = morphometrics.procrustes(case["points"])
    assert_allclose(aligned.sizes, case["sizes"], rtol=1e-9)
    assert_allclose(pdist(aligned.to_frame()), case["distances"], atol=1e-8)
    # geomorph weights its reference by the specimens' sizes, so both had them at unit size.
    damaged = case["points"] / aligned.sizes[:, None, None]
    damaged[0, 1] = np.nan
    filled = morphometrics.fill_landmarks(damaged).coordinates[0, 1]
    assert_allclose(filled, case["filled"], atol=1e-5)


def test_a_files_curves_slide_and_its_mirror_images_are_reflected(tmp_path):
    points = specimens(np.random.default_rng(0))
    expected = morphometrics.procrustes(points, sliders=[[6, 7, 8], [7, 8, 9]])
    assert not np.allclose(expected.coordinates, morphometrics.procrustes(points).coordinates)
    points[3, :, 0] *= -1
    (tmp_path / "a.tps").write_text(Shapes(points, list("abcdefghijkl"), curves=(4,)).to_text())
    aligned = morphometrics.procrustes(traitwise.read_shapes(tmp_path / "a.tps"))
    assert_allclose(aligned.coordinates, expected.coordinates, atol=1e-9)
    assert aligned.to_frame().index[3] == "d"


def test_numbers_that_are_no_landmarks_are_refused():
    with pytest.raises(InputError, match="numbered from 1 to 9"):
        morphometrics.procrustes(specimens(np.random.default_rng(0)), sliders=[[0, 1, 2]])
