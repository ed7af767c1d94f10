import numpy as np
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

from traitwise_methods.morphometrics import Burnaby, Pca, RemoveEffect


def test_burnaby_leaves_no_slope_in_any_cell():
    rng, cells = np.random.default_rng(0), np.arange(40) % 4
    sizes = rng.normal(size=40)
    values = rng.normal(size=(40, 12)) + sizes[:, None] * rng.normal(size=(4, 12))[cells]
    free = Burnaby().fit_transform(values, cells, log_size=sizes)
    assert np.linalg.matrix_rank(free) == 8
    for cell in range(4):
        assert_allclose(np.polyfit(sizes[cells == cell], free[cells == cell], 1)[0], 0, atol=1e-12)


def test_an_uneven_sex_ratio_does_not_remove_the_group_difference():
    groups, sexes = np.repeat([0, 1], 10), np.repeat(["f", "m", "f", "m"], [8, 2, 2, 8])
    values = np.column_stack([groups, sexes == "m"]).astype(float)
    sexless = RemoveEffect().fit_transform(values, groups, confounder=sexes)
    assert_allclose(sexless, values * [1, 0], atol=1e-12)


def test_pca_is_scikit_learns_for_wide_and_tall_data():
    for size in [(10, 30), (30, 10)]:
        values = np.random.default_rng(0).normal(size=size)
        for wanted in (5, 0.8):
            assert_allclose(Pca(wanted).fit_transform(values), PCA(wanted).fit_transform(values))
