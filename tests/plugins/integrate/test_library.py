"""The public calls and the study against R on made-up traits, and components under other names."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import traitwise
from tests.support.copies import plugin_of_copies
from tests.support.made_up_traits import NEWICK, TRAITS
from traitwise_methods import comparative, morphometrics

BLOCKS = {"one": list("uvw"), "two": list("xyz")}
FRAMES = {name: TRAITS[columns] for name, columns in BLOCKS.items()}
#: random.r of two.b.pls with 19 iterations: for the blocks, and for u, v against w, x.
RESAMPLES = (
    np.array(
        [
            [71721, 38089, 60226, 42780, 47126, 57697, 72473, 50326, 48650, 40372],
            [56995, 53396, 57400, 47110, 83382, 28350, 65404, 37235, 50289, 75908],
            [80355, 26788, 30201, 40304, 40417, 41133, 34119, 56718, 44773, 37528],
            [42236, 31037, 62908, 55572, 80395, 28652, 38093, 43125, 47306, 76482],
        ]
    ).reshape(2, 20)
    / 1e5
)


@pytest.fixture
def tree(tmp_path):
    (tmp_path / "tree.nwk").write_text(NEWICK)
    return traitwise.read_tree(tmp_path / "tree.nwk")


def test_p_effect_size_and_their_comparison_are_geomorphs():
    first, second = map(morphometrics.NullDistribution, RESAMPLES)
    assert (first.p_value, first.effect_size) == pytest.approx((0.2, 1.21628), abs=1e-3)
    assert second.versus(first) == pytest.approx((1.10966, 0.26714), abs=1e-3)


def test_pls_and_cr_are_geomorphs():
    found = morphometrics.integration(FRAMES)
    assert found.overall.statistic == pytest.approx(0.717212283)
    assert_allclose(
        found.axes("one", "two").covariances, [0.72906974, 0.07574859, 0.03857782], 1e-6
    )
    assert morphometrics.modularity(FRAMES).overall.statistic == pytest.approx(1.06407351)


def test_the_study_reports_r_of_apes_contrasts_and_geomorphs_k(tree):
    result = traitwise.integrate(TRAITS, BLOCKS, tree, evolution="brownian", test="permute")
    null = morphometrics.NullDistribution(result.null["r"].to_numpy())
    assert result.summary["statistic"] == pytest.approx(0.856611099)
    assert result.summary["K"] == pytest.approx(0.396298834)
    assert result.summary["effect_size"] == null.effect_size
    assert result.summary["p_value"] == null.p_value


def test_frames_are_matched_by_label(tree):
    sizes = TRAITS["u"].cumsum()
    settings = {"tree": tree, "evolution": comparative.Brownian()}
    plain = morphometrics.integration(FRAMES, log_sizes=sizes, **settings)
    shuffled = {"one": FRAMES["one"][::-1], "two": FRAMES["two"].sort_values("x")}
    found = morphometrics.integration(shuffled, log_sizes=sizes.sort_values(), **settings)
    assert_allclose(found.overall.values, plain.overall.values)
    with pytest.raises(traitwise.InputError, match="Nothing is given for a"):
        morphometrics.integration(FRAMES | {"two": FRAMES["two"][1:]})


@pytest.mark.parametrize("statistic", ["pls", "rv", "cr"])
def test_components_under_other_names_give_the_same_results(tree, tmp_path, statistic):
    plugin = plugin_of_copies(
        tmp_path, integration_statistic=[statistic], transformer=["size-residuals", "procrustes"]
    )
    points = np.random.default_rng(0).normal(0, 0.1, (12, 16, 2)) + np.arange(32).reshape(16, 2) % 7
    shapes = traitwise.Shapes(points * np.arange(5, 17)[:, None, None], TRAITS.index)
    steps = {
        "statistic": statistic,
        "size_correction": "size-residuals",
        "superimpose": "procrustes",
    }
    given = shapes, {"one": range(1, 9), "two": range(9, 17)}, tree
    usual = traitwise.integrate(*given, allometry=True, **steps)
    copies = {option: f"{name}-copy" for option, name in steps.items()}
    renamed = traitwise.integrate(*given, allometry=True, plugin=plugin, **copies)
    assert_frame_equal(renamed.null, usual.null, check_exact=True)
    swapped = traitwise.integrate(*given, allometry=True, **steps | {"size_correction": "burnaby"})
    assert swapped.summary["statistic"] != pytest.approx(usual.summary["statistic"])
