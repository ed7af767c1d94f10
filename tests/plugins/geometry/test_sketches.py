import re
from xml.etree import ElementTree

import numpy as np
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from tests.support.landmarks import scattered, specimens
from traitwise_methods import morphometrics
from traitwise_plugins.studies.drawing.landmarks import ShapeSketch


def test_2d_shapes_are_drawn_the_way_up_that_they_were_digitised():
    digitised = specimens(np.random.default_rng(0), noise=0.001)[..., ::-1]
    mean = morphometrics.procrustes(digitised).mean
    drawn = mean @ ShapeSketch.turn_of(mean, digitised) * morphometrics.centroid_sizes(digitised[0])
    assert_allclose(drawn, digitised[0] - digitised[0].mean(axis=0), atol=0.01)


def test_3d_views_are_square_to_the_midline_though_the_shape_is_wider_than_long():
    rng = np.random.default_rng(0)
    side = specimens(rng, landmarks=8, dimensions=3, noise=0.02) + np.array([0, 9, 0])
    digitised = scattered(np.hstack([side, side * [1, -1, 1]]), rng)
    mean = morphometrics.procrustes(digitised).mean @ Rotation.random(rng=1).as_matrix()
    turn = ShapeSketch.turn_of(mean, digitised)
    left, right = np.split(mean @ turn, 2)
    assert_allclose(left * [1, -1, 1], right, atol=0.005)
    assert np.linalg.det(turn) > 0


def test_a_block_keeps_its_own_links_and_a_change_is_magnified_as_asked():
    sketch = ShapeSketch(np.eye(2), np.array([[0, 1], [1, 3], [3, 4]]), np.arange(1, 6), magnify=3)
    block = sketch.within(np.array([1, 3, 4]))
    assert (block.links.tolist(), block.numbers.tolist()) == ([[0, 1], [1, 2]], [2, 4, 5])
    mean = np.array([[-1.0, 0], [1, -1], [0, 1]])
    plot = block.changes("change", mean, {"Wider": mean * [0.1, 0]}, "A change.")
    landmarks = ElementTree.fromstring(plot.figure)[-1].get("d")
    drawn = np.array(re.findall(r"M([\d.]+) ([\d.]+)", landmarks), float)
    drawn -= drawn.mean(axis=0)
    assert_allclose(drawn / -drawn[2, 1], mean * [1.3, -1], atol=0.01)
    assert "magnified 3 times" in plot.caption
