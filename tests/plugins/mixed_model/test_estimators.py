import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

from tests.support.trees import parse_newick
from traitwise import InputError, phylo
from traitwise_plugins.imputers.phylo_mixed import Auto, PhyloMixed
from traitwise_plugins.studies.predict.simulation import simulate_lizards

R = np.array([[1.0, 0.7], [0.7, 1.0]])
S = np.array([[0.2, -0.1], [-0.1, 0.3]])
W = np.array([[0.1, 0.05], [0.05, 0.2]])
both = pytest.mark.parametrize("model", [PhyloMixed, Auto])


def simulate(tips, each, seed=0):
    rng = np.random.default_rng(seed)
    tree = phylo.pure_birth(tips, rng)
    means = phylo.brownian(tree, R, rng) + rng.multivariate_normal([0, 0], S, tips)
    values = means.repeat(each, axis=0) + rng.multivariate_normal([0, 0], W, tips * each)
    return tree, pd.DataFrame(values, np.repeat(tree.tip_names, each), ["x", "y"])


def with_gaps(table, share=0.3):
    return table.mask(np.random.default_rng(1).random(table.shape) < share)


def error(filled, truth):
    return np.sqrt(np.mean((filled.to_numpy() - truth.to_numpy()) ** 2))


@both
def test_scikit_learn_checks(model):
    results = check_estimator(model(steps=4), on_skip=None, on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


def test_simulated_covariances_are_recovered():
    tree, table = simulate(4000, 3)
    fitted = PhyloMixed(tree.with_lengths(tree.lengths * 50)).fit(with_gaps(table)).models_[0]
    assert np.allclose(fitted.rates * 50, R, atol=0.2)
    assert np.allclose(fitted.between, S, atol=0.04)
    assert np.allclose(fitted.within, W, atol=0.015)


@both
@pytest.mark.parametrize("setting", ["one row each", "one species", "no tree", "no species"])
def test_it_beats_the_mean_whatever_is_known(model, setting):
    tree, truth = simulate(150, 1 if setting == "one row each" else 3)
    if setting == "one species":
        truth.index = [tree.tip_names[0]] * len(truth)
    if setting == "no species":
        truth = truth.reset_index(drop=True)
    table = with_gaps(truth)
    filled = model(None if setting.startswith("no") else tree).fit_transform(table)
    assert error(filled, truth) < 0.97 * error(table.fillna(table.mean()), truth)
    assert filled.where(table.notna().to_numpy()).equals(table)


@both
def test_a_new_species_is_placed_by_a_larger_tree_in_any_units(model):
    tree, truth = simulate(200, 1)
    new = np.arange(200) % 4 == 0
    fitted = model(tree.prune(np.flatnonzero(~new))).fit(truth[~new])
    unknown = truth[new] * np.nan
    unplaced = fitted.transform(unknown)
    placed = fitted.set_params(tree=tree).transform(unknown)
    assert error(placed, truth[new]) < 0.9 * error(unplaced, truth[new])
    rescaled = fitted.set_params(tree=tree.with_lengths(tree.lengths * 100)).transform(unknown)
    assert np.allclose(placed, rescaled)


@both
def test_polytomies_equal_their_resolution_and_row_order_does_not_matter(model):
    [bushy] = parse_newick("((a:1,b:1,c:1,d:1):1,(e:0,f:0):2,g:2);")
    table = with_gaps(simulate(7, 9)[1].set_axis(np.repeat(list("abcdefg"), 9)))
    expected = model(bushy).fit_transform(table)
    assert np.allclose(model(bushy.resolved()).fit_transform(table[::-1])[::-1], expected)


@both
def test_the_training_table_does_not_count_twice(model):
    tree, truth = simulate(30, 3)
    table, estimator = with_gaps(truth).rename({tree.tip_names[0]: ""}), model(tree)
    assert np.allclose(estimator.fit_transform(table), estimator.transform(table))


@both
def test_constant_collinear_and_more_traits_than_species(model):
    rng = np.random.default_rng(0)
    tree = phylo.pure_birth(12, rng)
    truth = pd.DataFrame(phylo.brownian(tree, np.eye(60) * 0.1 + 1, rng), tree.tip_names)
    truth = truth.add_prefix("t").assign(constant=3.0, copy=truth[0])
    filled = model(tree, ["t0", "constant"]).fit_transform(with_gaps(truth, 0.15))
    assert np.isfinite(filled).all(axis=None) and (filled["constant"] == 3).all()


@both
@pytest.mark.parametrize(("tips", "each"), [(24, 8), (12, 400)])
def test_columns_that_describe_a_whole_species_do_no_harm(model, tips, each):
    tree, truth = simulate(tips, each)
    unmeasured = np.arange(len(truth)) // each % 4 == 0
    table = truth.assign(y=truth["y"].mask(unmeasured))
    climate = np.random.default_rng(0).normal(size=(tips, 4)).repeat(each, axis=0)
    joined = table.assign(**dict(zip("abcd", climate.T, strict=True)))
    (plain, plain_spreads), (means, spreads) = (
        (part[unmeasured, 1] for part in model(tree, ["y"]).fit(t).complete())
        for t in (table, joined)
    )
    hidden = truth["y"].to_numpy()[unmeasured]
    assert np.linalg.norm(means - hidden) < 1.3 * np.linalg.norm(plain - hidden)
    assert spreads.mean() < 1.5 * plain_spreads.mean()


@both
def test_a_target_that_describes_a_whole_species_is_copied_within_it(model):
    tree, truth = simulate(20, 8)
    truth["y"] = truth["y"].groupby(level=0).transform("mean")
    table = truth.assign(y=truth["y"].mask(np.arange(160) % 8 < 2))
    assert np.allclose(model(tree, ["y"]).fit_transform(table), truth, atol=0.02)


def test_useless_columns_of_a_wide_table_are_left_out():
    tree, truth = simulate(30, 3)
    noise = np.random.default_rng(0).normal(size=(90, 200))
    wide = pd.concat([with_gaps(truth), pd.DataFrame(noise, truth.index).add_prefix("n")], axis=1)
    modelled = PhyloMixed(tree, ["y"]).fit(wide).models_[0].traits
    assert modelled[:2] == ["x", "y"] and len(modelled) < 6


@pytest.mark.parametrize("parameters", [{"steps": "many"}, {"shrinkage": -1}])
def test_a_bad_parameter_is_named(parameters):
    with pytest.raises(InputError, match=next(iter(parameters))):
        Auto(**parameters).fit(np.eye(3))


def test_auto_uses_categories_and_curvature():
    rng = np.random.default_rng(0)
    x, sex = rng.normal(size=400), rng.choice(["f", "m"], 400)
    truth = pd.DataFrame({"x": x, "sex": sex, "y": x**2 + (sex == "m") + rng.normal(0, 0.2, 400)})
    table = truth.assign(y=truth["y"].mask(np.arange(400) < 100))
    auto, plain = (m(targets=["y"]).fit_transform(table)["y"] for m in (Auto, PhyloMixed))
    assert error(auto, truth["y"]) < 0.5 * error(plain, truth["y"])


def test_auto_resists_a_slip_but_believes_in_a_giant():
    lizards = simulate_lizards(20, 600)
    table = np.log(lizards.truth.set_index("species").loc[:, "svl":"bite_force"])
    animal = table.iloc[[0]].assign(bite_force=np.nan)
    slipped = animal.assign(head_width=animal["head_width"] + np.log(10))
    small = (animal * np.nan).assign(svl=animal["svl"])
    giant = small.assign(svl=small["svl"] + 0.7)

    def shift(model, changed, usual):
        fitted = model(lizards.tree, ["bite_force"]).fit(table)
        return (fitted.transform(changed) - fitted.transform(usual))["bite_force"].item()

    assert abs(shift(Auto, slipped, animal)) < 0.3 * abs(shift(PhyloMixed, slipped, animal))
    assert shift(Auto, giant, small) == pytest.approx(shift(PhyloMixed, giant, small), rel=0.15)
