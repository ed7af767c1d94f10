import numpy as np

from traitwise.testing import assert_contract
from traitwise_umap.embedding import Umap


def test_it_keeps_the_contract():
    assert_contract("embedding", "umap")


def test_equal_phenotypes_share_a_point():
    states = np.random.default_rng(0).integers(3, size=(30, 12))
    points = Umap().embed(np.vstack([states, states]))
    assert (points[:30] == points[30:]).all()
    assert len(np.unique(points, axis=0)) == 30
