import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Lasso

import traitwise
from traitwise import InputError, phylo
from traitwise_plugins.kinds.sizes import is_size_like, stray_zeros

QUICK = {"splitter": "species(folds=3)", "jobs": 1}


def truths(lizards, predictions):
    return np.array([lizards.truth.at[r - 1, t] for r, t in predictions[["row", "trait"]].values])


def test_gaps_are_filled_and_measured_cells_kept(lizards, folder):
    filled, table = pd.read_csv(folder / "filled.csv"), lizards.table
    assert list(filled) == list(table)
    assert filled[["bite_force", "sprint_speed"]].notna().all(axis=None)
    pd.testing.assert_frame_equal(filled.where(table.notna()), table, check_exact=True)
    assert json.loads((folder / "summary.json").read_text())["model"] == "auto"


def test_intervals_cover_and_are_wider_in_unmeasured_species(lizards, result):
    cells = result.predictions
    truth = truths(lizards, cells)
    assert 0.82 < np.mean((cells["lower"] <= truth) & (truth <= cells["upper"])) < 0.97
    widths = np.log(cells["upper"] / cells["lower"]).groupby([cells["trait"], cells["case"]])
    by_case = widths.median().unstack()
    assert (by_case["unmeasured species"] > by_case["measured species"]).all()
    assert (widths.std() > 0).all()


def test_metrics_are_of_measured_values_beside_the_baselines(lizards, result):
    metrics = result.metrics.set_index(["splitter", "trait", "model"])
    own = metrics.loc["species", "bite_force", "auto"]
    cells = result.held_out.query("splitter == 'species' and trait == 'bite_force'")
    assert np.allclose(np.exp(cells["observed"]), lizards.table["bite_force"][cells["row"] - 1])
    assert own["n"] == lizards.table["bite_force"].count() == len(cells)
    errors = cells["predicted"] - cells["observed"]
    assert own["r2"] == pytest.approx(1 - np.mean(errors**2) / np.var(cells["observed"]))
    assert own["proportional_error"] == pytest.approx(np.abs(np.exp(errors) - 1).mean())
    species = lizards.table["species"][cells["row"] - 1].to_numpy()
    assert own["species_average_mae"] == pytest.approx(errors.abs().groupby(species).mean().mean())
    departures = errors - errors.groupby(species).transform("mean")
    spread = cells["observed"] - cells["observed"].groupby(species).transform("mean")
    assert own["within_species_skill"] == pytest.approx(1 - sum(departures**2) / sum(spread**2))
    assert metrics.loc[("species", "bite_force", "mean"), "skill"] == 0
    assert own["rmse"] < metrics.loc[("species", "bite_force", "ols"), "rmse"]


def test_draws_are_joint_and_give_the_species_means_their_errors(lizards, result):
    drawn = np.log([result.tables[f"draws/draw_{n:03}"]["sprint_speed"] for n in range(1, 41)])
    measured = lizards.table["sprint_speed"].notna()
    assert np.ptp(drawn[:, measured], axis=0).max() == 0
    means = result.species_means.query("trait == 'sprint_speed'").set_index("species")
    assert means["n_measured"].sum() == measured.sum()
    largest = means.query("n_measured == 0")["n_predicted"].idxmax()
    own = drawn[:, lizards.table["species"] == largest]
    assert np.corrcoef(own.T)[np.triu_indices(own.shape[1], 1)].mean() > 0.15
    truth = np.log(lizards.truth["sprint_speed"]).groupby(lizards.truth["species"]).mean()
    assert np.mean(abs(means["mean_log"] - truth) < 2 * means["se_log"]) > 0.85


def test_draws_spread_over_the_trees():
    rng = np.random.default_rng(0)
    tree = phylo.pure_birth(60, rng)
    reversed_tree = traitwise.Tree(
        tree.parents, tree.lengths, tuple(rng.permutation(tree.tip_names))
    )
    values = phylo.brownian(tree, 1.0, rng)[:, 0]
    table = pd.DataFrame(
        {"species": tree.tip_names, "y": np.where(np.arange(60) % 3, values, np.nan)}
    )
    result = traitwise.predict(table, tree=[tree, reversed_tree], draws=8, **QUICK)
    errors = [np.std(result.tables[f"draws/draw_{n:03}"]["y"] - values) for n in range(1, 9)]
    assert np.mean(errors[:4]) < 0.85 * np.mean(errors[4:])
    with pytest.raises(InputError, match="Tree 2 lacks"):
        traitwise.predict(table, tree=[tree, tree.prune(np.arange(30))], draws=2, **QUICK)


@pytest.mark.parametrize(
    "model", ["auto", "ridge", "stack(base=[ols, extra-trees(n_estimators=20)])"]
)
def test_noise_is_not_predicted(model):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(1000, 6)), columns=list("abcdey"))
    table.loc[rng.random(1000) < 0.7, "y"] = np.nan
    table["species"] = [f"s{code}" for code in rng.integers(40, size=1000)]
    splitters = ["species(folds=4)", "random(folds=4)"]
    result = traitwise.predict(table, model=model, splitter=splitters, jobs=1)
    assert result.metrics["r2"].max() <= 0.03
    assert result.predictions["flags"].str.contains("no_better_than_mean").all()


def test_flags(lizards):
    table = lizards.table.copy()
    first_clade = lizards.tree.tip_names[: lizards.tree.tip_ranges[1, 1]]
    table.loc[table["species"].isin(first_clade), "sprint_speed"] = np.nan
    table.loc[399, ["species", "sprint_speed", "svl"]] = "Simulated 4O", np.nan, 900
    result = traitwise.predict(table, tree=lizards.tree, targets="sprint_speed", **QUICK)
    flags = result.predictions.set_index("row")["flags"]
    assert {"not_in_tree", "outside_range"} <= set(flags[400].split(";"))
    assert "no_close_relative" in flags[1]
    assert flags.str.contains("not_in_tree").sum() == 1
    assert any("Simulated 4O" in finding for finding in result.summary["findings"])


def test_default_targets_are_the_numeric_traits_with_gaps(lizards):
    table = lizards.table.assign(id=np.where(np.arange(400) % 9, np.arange(400), np.nan))
    result = traitwise.predict(table, model="phylo-mixed", **QUICK)
    assert result.summary["targets"] == [
        "mass",
        "head_width",
        "femur",
        "bite_force",
        "sprint_speed",
    ]
    assert result.summary["predictors"] == ["sex", "svl"]


@pytest.mark.parametrize("model", ["auto", "ols"])
def test_awkward_traits_get_possible_finite_estimates(model):
    rng = np.random.default_rng(0)
    x = rng.normal(size=120)
    traits = {
        "near_zero": rng.uniform(1e-9, 1, 120),
        "heavy": np.where(np.arange(120) < 20, np.exp(4 * rng.normal(size=120)), np.nan),
        "count": rng.poisson(np.exp(x - 1)),
        "constant": 2.0,
    }
    table = pd.DataFrame(traits).mask(rng.random((120, 4)) < 0.3).assign(x=x)
    cells = traitwise.predict(table, model=model, splitter="random(folds=3)", jobs=1).predictions
    ends = cells[["lower", "estimate", "upper"]].to_numpy()
    assert np.isfinite(ends).all() and (np.diff(ends) >= 0).all() and (ends >= 0).all()
    assert (ends[cells["trait"].isin(["near_zero", "heavy"])] > 0).all()
    assert np.allclose(ends[cells["trait"] == "constant"], 2)


def test_sizes_are_logged_and_ratings_and_temperatures_are_not():
    rng = np.random.default_rng(0)
    assert is_size_like(rng.lognormal(3, 1, 300)) and is_size_like(rng.normal(50, 5, 300))
    assert not is_size_like(rng.integers(1, 10, 300).astype(float))
    assert not is_size_like(42 - rng.gamma(3, 2, 300))
    assert not is_size_like(rng.normal(0, 1, 300))


def test_a_zero_in_a_size_is_a_gap_in_a_predictor_and_is_named_in_a_target(lizards):
    table = lizards.table[["species", "svl", "bite_force"]]
    gap, measured = table["bite_force"].isna().idxmax(), table["bite_force"].notna().idxmax()

    def with_cell(row, column, value):
        changed = table.assign(**{column: table[column].mask(table.index == row, value)})
        return traitwise.predict(changed, targets="bite_force", model="phylo-mixed", **QUICK)

    zero, empty = with_cell(gap, "svl", 0), with_cell(gap, "svl", np.nan)
    pd.testing.assert_frame_equal(zero.predictions, empty.predictions)
    assert zero.filled["svl"][gap] == 0 and "ignores that" in zero.summary["findings"][-1]
    target = with_cell(measured, "bite_force", 0)
    assert target.filled["bite_force"][measured] == 0
    assert '--missing "bite_force=0"' in target.summary["findings"][-1]


def test_counts_and_signed_traits_have_no_stray_zeros():
    rng = np.random.default_rng(0)
    for values in (rng.poisson(4, 300), rng.normal(2, 1, 300), rng.exponential(1, 300).round(1)):
        assert 0 < np.mean(values <= 0) < 0.08 and not stray_zeros(values.astype(float)).any()


def test_the_verdict_owns_up_to_gaps_that_could_not_be_validated(lizards):
    table = lizards.truth[["species", "svl", "bite_force"]].copy()
    others = table["species"] != table["species"].mode()[0]
    table.loc[others, "bite_force"] = np.nan
    verdict = traitwise.predict(table, model="ols", jobs=1).verdicts[0]
    assert f"{others.sum()} of them in unmeasured species with accuracy unknown" in verdict


def test_a_row_entered_twice_gives_no_grade_and_is_no_replicate(lizards):
    table = lizards.table.drop_duplicates("species")[["species", "svl", "bite_force"]]
    table = pd.concat([table, table.dropna().head(1)], ignore_index=True)
    result = traitwise.predict(table, model="phylo-mixed", imputer="mean", jobs=1)
    assert "in measured species" not in result.verdicts[0]
    means = result.species_means
    assert (means["se"] > 0).all() and "replicates" not in set(means["se_from"])
    assert "--imputer does not apply" in " ".join(result.summary["findings"])


def test_an_instance_is_a_model(lizards):
    result = traitwise.predict(lizards.table, targets="bite_force", model=Lasso(0.01), **QUICK)
    assert result.metrics["model"].tolist() == ["Lasso(alpha=0.01)", "ols", "mean"]
    assert result.metrics["r2"][0] > 0.6


def test_the_study_file_repeats_the_study(result, folder):
    again = traitwise.run(folder / "study.toml", jobs=1, draws=0)
    pd.testing.assert_frame_equal(again.predictions, result.predictions)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv"], "no file absent.csv"),
        (["t.csv", "--targets", "bite_froce"], "did you mean 'bite_force'"),
        (["t.csv", "--targets", "species"], "species cannot be a target"),
        (["t.csv", "--model", "rigde"], "did you mean 'ridge'"),
        (["t.csv", "--model", "ridge(alhpa=1)"], "did you mean 'alpha'"),
        (["t.csv", "--model", "ridge(alpha=-1)"], "alpha"),
        (["t.csv", "--splitter", "phylo-buffer"], "--tree"),
        (["t.csv", "--tree", "other.nwk"], "No species of the table is in the tree"),
        (["t.csv", "--draws", "many"], "--draws: expected a number"),
        (["t.csv", "--traget", "mass"], "did you mean '--targets'"),
    ],
)
def test_a_mistake_gets_one_sentence_and_leaves_nothing(cli, tmp_path, lizards, arguments, message):
    lizards.table.to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "other.nwk").write_text("(a:1,b:1);")
    status, _, error = cli("predict", *arguments, "--out", "out", "--jobs", 1)
    assert status == 2 and message in error and error.count("\n") == 1
    assert {path.name for path in tmp_path.iterdir()} - {"synonyms.csv"} == {"other.nwk", "t.csv"}


def test_forcing_the_log_of_a_negative_trait_names_the_row():
    table = pd.DataFrame({"x": np.arange(10.0) - 1, "y": [np.nan, 3, 1, 4, 1, 5, 9, 2, 6, 5]})
    with pytest.raises(InputError, match="row 1"):
        traitwise.predict(table, log="x")


def test_the_default_path_loads_neither_scikit_learn_nor_matplotlib(lizards, tmp_path):
    lizards.table[["species", "svl", "bite_force"]].to_csv(tmp_path / "t.csv", index=False)
    script = (
        "import sys, traitwise; traitwise.predict('t.csv', out='out', jobs=1); "
        "print(sorted({'sklearn', 'matplotlib'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).strip() == b"[]"
