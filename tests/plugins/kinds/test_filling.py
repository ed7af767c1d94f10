"""Every kind of trait through predict, apply and compare."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import traitwise
from traitwise import InputError, Registry, phylo

PARTS = ["diet_seeds", "diet_fruit", "diet_insects"]
POSSIBLE = {
    "score": np.isfinite,
    "load": lambda x: x > 0,
    "eggs": lambda x: (x >= 0) & (x % 1 == 0),
    "shade": lambda x: x.isin([1, 3, 5]),
    "survival": lambda x: x.between(0, 1),
    "mortality": lambda x: x.between(0, 100),
    "viviparous": lambda x: x.isin([0, 1]),
    "cover": lambda x: x.isin(["low", "medium", "high"]),
    "habitat": lambda x: x.isin(["rock", "sand", "tree"]),
    **dict.fromkeys(PARTS, lambda x: x.between(0, 100)),
}
CLASSIFIERS = [entry.component.name for entry in Registry.installed().entries("classifier")]


def simulated(seed=0, species=60, rows=1, missing=0.2):
    rng = np.random.default_rng(seed)
    tree = phylo.pure_birth(species, rng)
    size = phylo.brownian(tree, np.eye(1), rng)[:, 0]
    size = (size - size.mean()) / size.std()
    habitat = np.digitize(size + rng.normal(0, 0.3, species), [-0.5, 0.5]).repeat(rows)
    size = size.repeat(rows) + rng.normal(0, 0.2, species * rows)

    def near():
        return size + rng.normal(0, 0.5, len(size))

    shares = np.exp([near(), -near(), rng.normal(size=len(size))])
    traits = pd.DataFrame(
        {
            "score": near(),
            "load": np.maximum(near() + 1, rng.uniform(0.01, 0.03, len(size))),
            "eggs": rng.poisson(np.exp(size)),
            "shade": 1 + 2 * np.digitize(near(), [-0.5, 0.5]),
            "survival": 1 / (1 + np.exp(-2 * near())),
            "mortality": (50 + 45 * near()).clip(0, 100),
            "viviparous": 1 * (near() > 0),
            "cover": np.array(["low", "medium", "high"])[np.digitize(near(), [-0.5, 0.5])],
            "habitat": np.array(["rock", "sand", "tree"])[habitat],
            **dict(zip(PARTS, 100 * shares / shares.sum(axis=0), strict=True)),
        }
    )
    traits = traits.mask(rng.random(traits.shape) < missing)
    return traits.assign(species=np.repeat(tree.tip_names, rows), size=size), tree


def predict(table, **options):
    return traitwise.predict(table, **{"jobs": 1, "splitter": "species(folds=2)"} | options)


def assert_possible(result, table):
    for complete in (result.filled, *result.draws):
        for trait, is_possible in POSSIBLE.items():
            assert is_possible(complete[trait]).all(), trait
            assert (complete[trait] == table[trait])[table[trait].notna()].all(), trait
        assert complete[PARTS].sum(axis=1).to_numpy() == pytest.approx(100, abs=0.01)
    for trait, lines in result.predictions.groupby("trait"):
        assert all(POSSIBLE[trait](lines[end]).all() for end in ("estimate", "lower", "upper")), (
            trait
        )
        assert lines.eval("lower <= estimate <= upper").all(), trait
        assert trait not in ("load", "survival", "mortality") or lines.eval("lower < upper").all()
    sums = result.probabilities.groupby(["row", "trait"])["probability"].sum()
    assert len(sums) == table[["viviparous", "cover", "habitat"]].isna().sum().sum()
    assert sums.to_numpy() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(
    ("model", "rows", "missing"),
    [
        ("auto", 2, 0.4),
        ("phylo-mixed", 1, 0.1),
        ("ols", 1, 0.3),
        ("knn", 2, 0.2),
        ("missforest(n_estimators=5, max_iter=2)", 1, 0.4),
    ],
)
def test_every_estimate_limit_and_draw_is_possible(model, rows, missing):
    table, tree = simulated(0, 60 // rows, rows, missing)
    assert_possible(predict(table, tree=tree, targets="all", model=model, draws=2), table)


@pytest.mark.parametrize("model", [*CLASSIFIERS, LogisticRegression()])
def test_any_classifier_can_be_the_model(model):
    table, tree = simulated(species=100)
    result = predict(table, tree=tree, targets="habitat", predictors="size", model=model, draws=1)
    own = result.metrics.query("model != 'commonest'")
    assert result.summary["state_model"] == str(model) and own["accuracy"].item() > 0.55
    assert result.predictions.empty and result.draws[0]["habitat"].notna().all()


def test_text_is_filled_only_on_request_and_the_verdict_says_so():
    table, tree = simulated()
    result = predict(table[["species", "size", "eggs", "habitat"]], tree=tree)
    assert result.filled["habitat"].hasnans
    assert any("left with gaps: habitat" in verdict for verdict in result.verdicts)
    assert result.predictions.eval(
        "abs(estimate - unrounded) <= 0.5 and estimate != unrounded"
    ).any()


def test_a_column_of_ones_and_blanks_predicts_and_is_not_filled():
    table = simulated()[0][["size", "score"]]
    table["nocturnal"] = np.where(table.pop("size") > 0, 1, np.nan)
    result = predict(table, splitter=())
    assert result.summary["predictors"] == ["nocturnal"] and result.filled["nocturnal"].hasnans
    assert result.accuracy["r2"].item() > 0.3
    with pytest.raises(InputError, match="blanks may as well mean absent"):
        predict(table, targets="nocturnal")


def test_a_stray_zero_stays_and_does_not_move_its_target_off_the_log_scale():
    table = simulated()[0]
    table = pd.DataFrame({"size": table["size"], "mass": np.exp(3 + table["score"])})
    table.loc[0, "mass"] = 0
    result = predict(table, splitter=())
    assert result.summary["log_scale"] == ["mass"]
    assert result.filled["mass"][0] == 0 and 1 not in set(result.predictions["row"])


@pytest.mark.parametrize(
    ("trait", "code", "kind", "scale"),
    [
        ("mass", 0, "positive", "log"),
        ("eggs", -1, "count", "raw"),
        ("survival", -1, "proportion", "logit"),
        ("mortality", -1, "proportion", "raw"),
    ],
)
def test_a_stray_code_does_not_change_the_kind_of_a_trait(trait, code, kind, scale):
    table = simulated()[0]
    table = table.assign(mass=np.ceil(np.exp(1.5 + table["score"])))[["size", trait]]
    table.loc[0, trait] = code
    result = predict(table, splitter=())
    assert (result.summary["kinds"][trait], result.summary["scales"][trait]) == (kind, scale)
    assert result.filled[trait][0] == code and result.predictions["lower"].min() >= 0
    assert any("looks like a code" in finding for finding in result.summary["findings"])


def test_the_zeros_of_shares_in_steps_of_ten_are_not_placeholders():
    table = simulated(missing=0)[0][["size", *PARTS]]
    table[PARTS] = table[PARTS].round(-1)
    table[PARTS[2]] = 100 - table[PARTS[:2]].sum(axis=1)
    table.loc[::4, PARTS] = np.nan
    result = predict(table, splitter=())
    assert not any("placeholder" in finding for finding in result.summary["findings"])
    assert not result.predictions["estimate"].between(0, 1e-6, inclusive="neither").any()


@pytest.mark.parametrize("model", ["auto", "ridge"])
def test_a_part_that_its_total_settles_is_expected_to_have_no_error(model):
    table = simulated(missing=0)[0][["size", *PARTS]]
    table.loc[::4, PARTS[0]] = np.nan
    result = predict(table, model=model, splitter=())
    assert result.summary["expected_rmse"][PARTS[0]] < 1e-6


def test_a_minimum_is_never_filled_or_drawn_above_its_maximum():
    rng = np.random.default_rng(0)
    least = rng.normal(30, 4, 80)
    table = pd.DataFrame({"tb_min": least, "tb_max": least + rng.exponential(0.3, 80)})
    table = table.mask(rng.random(table.shape) < 0.4).assign(size=rng.normal(size=80))
    result = predict(table, model="mean", splitter=(), draws=2)
    for complete in (result.filled, *result.draws):
        assert complete.eval("tb_min <= tb_max").all()
        pd.testing.assert_frame_equal(complete.where(table.notna()), table)
    assert result.predictions.eval("lower <= estimate <= upper and lower < upper").all()


def test_a_kind_can_be_overruled():
    table, tree = simulated()
    result = predict(table, tree=tree, targets="shade", kinds={"shade": "nominal"})
    assert set(result.probabilities["state"]) == {"1", "3", "5"}
    assert result.filled["shade"].isin([1, 3, 5]).all()


def test_a_kind_under_another_name_gives_the_same_results(tmp_path):
    (plugin := tmp_path / "tally.py").write_text(
        "import traitwise\n"
        "from traitwise_plugins.kinds.numbers import Count\n"
        "@traitwise.hookimpl\n"
        "def traitwise_kinds():\n"
        "    return [traitwise.Component('tally', 'A copy.', Count)]\n"
    )
    table = simulated()[0][["size", "eggs"]]
    copy = predict(table, kinds={"eggs": "tally"}, plugin=plugin, splitter=())
    assert copy.summary["kinds"]["eggs"] == "tally"
    pd.testing.assert_frame_equal(copy.predictions, predict(table, splitter=()).predictions)


def test_targets_without_gaps_are_only_scored():
    table, tree = simulated(missing=0)
    result = predict(table, tree=tree, targets="eggs,habitat")
    assert result.predictions.empty and result.probabilities.empty
    assert all("No gaps to fill" in verdict for verdict in result.verdicts[:2])


def test_noise_has_no_skill():
    table, tree = simulated(species=300)
    table["habitat"] = np.random.default_rng(0).permutation(table["habitat"])
    result = predict(table, tree=tree, targets="habitat", splitter=())
    assert abs(result.summary["expected_brier_skill"]["habitat"]) < 0.05
    assert "no better than" in result.verdicts[0]


def test_a_saved_model_fills_every_kind_and_reports(tmp_path):
    table, tree = simulated(rows=2)
    out = predict(table[:90], tree=tree, targets="all").save(tmp_path / "fit")
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "Brier skill" in page and "composition" in page
    new = table[80:].reset_index(drop=True)
    applied = traitwise.apply(out / "model.traitwise", new)
    assert_possible(applied, new)
    applied.save(tmp_path / "applied")
    known = table[:90].dropna(subset="habitat").iloc[0]
    one = traitwise.apply(out / "model.traitwise", set={"species": known["species"].upper()})
    assert f"habitat = {known['habitat']} (probability 100%)" in one.verdicts


def test_compare_scores_categories_as_predict_does(tmp_path):
    table, tree = simulated()
    shared = {"tree": tree, "targets": "habitat,score", "splitter": "species(folds=3)", "jobs": 1}
    compared = traitwise.compare(table, model=["auto", "lda", "ridge"], **shared)
    scores = compared.metrics.set_index(["trait", "model"])["skill"]
    assert set(scores["habitat"].index) == {"auto", "lda", "commonest"}
    assert set(scores["score"].index) == {"auto", "ridge"}
    own = traitwise.predict(table, **shared).metrics.query("trait == 'habitat' and model == 'auto'")
    assert own["skill"].item() == pytest.approx(scores["habitat", "auto"])
    compared.save(tmp_path / "out")


def test_categories_are_drawn_on_every_tree():
    table, tree = simulated()
    trees = [tree, tree.with_lengths(tree.lengths**0.5)]
    result = predict(table, tree=trees, targets="habitat", draws=4)
    assert result.draw_trees["tree"].nunique() == 2
    assert all(drawn["habitat"].notna().all() for drawn in result.draws)


@pytest.mark.parametrize(
    ("case", "is_possible"),
    [
        ("binary_trait", {"viviparous": lambda x: x.isin([0, 1]), "toes": lambda x: x % 1 == 0}),
        ("proportion", {"prop": lambda x: x.between(0, 1)}),
        ("positive_near_zero", {"load": lambda x: x > 0}),
    ],
)
def test_the_made_up_cases_get_possible_values(shared, case, is_possible):
    result = predict(shared.parent / "cases" / "tables" / f"{case}.csv", splitter=(), draws=5)
    for trait, holds in is_possible.items():
        lines = result.predictions[result.predictions["trait"] == trait]
        assert len(lines) and holds(lines[["estimate", "lower", "upper"]].stack()).all()
        assert all(holds(drawn[trait]).all() for drawn in result.draws)
        assert case == "binary_trait" or lines.eval("upper > 1.01 * lower").all()
