from hashlib import sha256

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.linear_model import Ridge

import traitwise
from tests.support.mixed_tables import mixed_table
from traitwise import Component, InputError, Registry, hookimpl
from traitwise_methods.learning import mean_ranks, paired_ratios

SUITE = """
data = "data"

[[task]]
name = "with a tree"
table = "traits.csv"
tree = "tree.nwk"
targets = ["y"]
splitter = ["species(folds=3)", "random(folds=3)"]

[[task]]
name = "without"
table = "traits.csv"
targets = ["y"]
splitter = "species(folds=3)"
"""


@pytest.fixture
def suite(tmp_path):
    table, tree = mixed_table(tips=40, rows=120)
    (tmp_path / "data").mkdir()
    table.to_csv(tmp_path / "data" / "traits.csv")
    (tmp_path / "data" / "tree.nwk").write_text(tree.to_text())
    (tmp_path / "mine.toml").write_text(SUITE)
    return tmp_path / "mine.toml"


def test_ranks_and_ratios_are_t_intervals_over_tasks():
    errors = pd.DataFrame(
        np.random.default_rng(0).uniform(1, 2, (8, 3)), list("aabcdefg"), list("xyz")
    )
    logs = np.log(errors.x / errors.y).groupby(level=0).mean()
    [line] = paired_ratios(errors).query("model == 'x' and other == 'y'").itertuples()
    assert_allclose(
        np.log([line.lower, line.upper]), stats.ttest_1samp(logs, 0).confidence_interval()
    )
    assert (line.tasks, line.wins) == (7, (logs < 0).sum())
    ranks = stats.rankdata(errors, axis=1)
    expected = (ranks[:2].mean(axis=0) + ranks[2:].sum(axis=0)) / 7
    assert_allclose(mean_ranks(errors).set_index("model")["mean_rank"][list("xyz")], expected)


def test_a_task_scores_as_compare_does(suite):
    models = ["ridge", "ols + phylo-eigenvectors", "mean"]
    result = traitwise.benchmark(suite, model=models, jobs=1)
    alone = traitwise.compare(
        suite.with_name("data") / "traits.csv",
        tree=suite.with_name("data") / "tree.nwk",
        targets="y",
        model="ridge",
        splitter=["species(folds=3)", "random(folds=3)"],
        jobs=1,
    )
    ours = result.metrics.query("task == 'with a tree' and model == 'ridge'")
    assert ours["rmse"].tolist() == alone.metrics["rmse"].tolist()
    assert result.ranks["model"].iloc[0] == "ridge"
    assert_allclose(result.metrics.query("model == 'mean'")["relative_error"], 1)
    assert result.ranks.set_index("model")["failed_tasks"][models].tolist() == [0, 1, 0]
    assert "failed, and ranks last, in without" in result.verdicts[-1]


def test_a_single_task_has_a_winner_but_no_interval(suite):
    result = traitwise.benchmark(suite, model=["mean", "ridge+knn"], tasks="without", jobs=1)
    assert result.ranks["mean_rank"].tolist() == [1, 2]
    assert result.ranks["rank_lower"].isna().all()
    assert result.verdicts[0].startswith("ridge")
    assert result.verdicts[0].endswith("(1.00), but is not clearly ahead of mean.")


def test_a_suite_that_no_model_can_predict_is_refused(suite):
    with pytest.raises(InputError, match="No model predicts the suite's numbers"):
        traitwise.benchmark(suite, model="lda", jobs=1)


def test_categories_are_scored_as_compare_does_and_ranked_apart(suite, tmp_path):
    suite.write_text(SUITE.replace('["y"]', '["y", "sex"]'))
    result = traitwise.benchmark(suite, model=["ridge", "lda"], tasks="without", jobs=1)
    table = suite.with_name("data") / "traits.csv"
    alone = traitwise.compare(
        table, targets="y,sex", model="lda", splitter="species(folds=3)", jobs=1
    )
    [skill] = alone.metrics.query("trait == 'sex' and model == 'lda'")["skill"]
    assert_allclose(result.metrics.query("trait == 'sex'")["relative_error"], [1 - skill])
    ranked = result.ranks[["predicts", "model"]].to_numpy().tolist()
    assert ranked == [["numbers", "ridge"], ["categories", "lda"]]
    assert any("for categories" in note and "ridge" in note for note in result.summary["findings"])
    result.save(tmp_path / "out")
    assert len(list((tmp_path / "out" / "figures").glob("*.svg"))) == 4


def hiding(table, tree, **keys):
    return {"table": table.reset_index(), "tree": tree, "hide": "species", "hide_seed": 3} | keys


def benchmark_of(tasks, **options):
    class Plugin:
        @hookimpl
        def traitwise_suites(self):
            return [Component("mine", "Some tasks.", lambda: {"task": tasks})]

    registry = Registry.installed()
    registry.add(Plugin())
    return traitwise.benchmark("mine", registry=registry, jobs=1, **options)


def test_hidden_cells_score_as_predict_fills_them():
    table, tree = mixed_table(tips=40, rows=120)
    table["y"], table["z"] = np.exp(table["y"]), (table["z"] > 0) * 1.0
    result = benchmark_of([hiding(table, tree, targets=["y", "z"], log=["y"])], model="auto")
    is_hidden = np.array([sha256(f"3:{name}".encode()).digest()[0] < 64 for name in table.index])
    shown = table.reset_index()
    shown.loc[is_hidden, ["y", "z"]] = np.nan
    alone = traitwise.predict(shown, tree=tree, targets="y,z", log="y", jobs=1)
    truth = table.reset_index()[is_hidden]
    assert result.hidden.query("trait == 'y'")["row"].tolist() == list(
        truth["y"].dropna().index + 1
    )
    misses = np.log(alone.filled["y"].astype(float) / truth["y"]).dropna()
    chances = alone.probabilities.query("state == '1'").set_index("row")["probability"]
    brier = np.square(chances[truth.index + 1].to_numpy() - truth["z"]).mean()
    expected = [
        np.sqrt(np.square(misses).mean()) / np.log(truth["y"]).std(),
        brier / np.square(shown["z"].mean() - truth["z"]).mean(),
    ]
    assert_allclose(result.metrics["relative_error"], expected, rtol=1e-3)


def test_the_copies_of_a_hidden_row_do_not_give_it_away():
    table, _ = mixed_table(tips=40, rows=120, gaps=0)
    table["y"] = np.random.default_rng(0).normal(size=120)
    twice = pd.concat([table, table])
    result = benchmark_of([hiding(twice, None, hide="rows", targets=["y"])], model="ridge")
    assert result.metrics["relative_error"].item() > 0.9


def test_a_zero_among_hidden_sizes_is_not_scored():
    table, _ = mixed_table(tips=40, rows=120, gaps=0)
    table["y"] = np.exp(3 + table["y"])
    task = hiding(table, None, hide="rows", targets=["y"], log=["y"])
    before = benchmark_of([task], model="ols")
    task["table"].loc[before.hidden["row"][0] - 1, "y"] = 0
    after = benchmark_of([task], model="ols").metrics
    assert after["n"].item() == before.metrics["n"].item() - 1
    assert after["relative_error"].item() < 1


def test_recorded_errors_are_ranked_only_if_every_task_has_them(tmp_path):
    table, tree = mixed_table(tips=40, rows=120)
    tasks = [
        hiding(table, tree, targets=["y"], recorded={"poor": 5, "partial": 0.01}),
        hiding(table, tree, targets=["z"], recorded={"poor": 4}),
    ]
    result = benchmark_of(tasks, model="ols", out=tmp_path / "out")
    assert result.ranks["model"].tolist() == ["ols", "poor"]
    ratios = result.ratios.query("model == 'ols'").set_index("other")
    assert ratios[["tasks", "wins"]].to_numpy().tolist() == [[2, 2], [1, 0]]
    assert_allclose(ratios["ratio"]["poor"], np.sqrt(result.metrics["relative_error"].prod() / 20))
    assert "not clearly ahead of partial" in result.verdicts[0]
    assert "could not be drawn" not in (tmp_path / "out" / "report.html").read_text()


def test_the_last_tasks_mistake_is_found_before_any_fit(suite, monkeypatch):
    monkeypatch.setattr(Ridge, "fit", lambda *_: pytest.fail("It was fitted."))
    suite.write_text(SUITE + 'predictors = ["absent"]')
    with pytest.raises(InputError, match=r"without.*absent"):
        traitwise.benchmark(suite, model=Ridge(), jobs=1)


def test_the_simulated_suite_is_labelled_and_its_intervals_cover(cli, tmp_path):
    status, printed, _ = cli("benchmark", "--model", "ols", "--model", "mean", "--out", "out")
    assert (status, "simulated" in printed) == (0, True)
    assert "data of this suite is simulated" in (tmp_path / "out" / "report.html").read_text()
    ranks = pd.read_csv("out/ranks.csv")
    assert ranks["model"].tolist() == ["ols", "mean"]
    assert ranks["coverage"].between(0.85, 0.95).all()
    assert cli("run", "out/study.toml", "--tasks", "nonlinear", "--out", "again")[0] == 0
    first, again = (pd.read_csv(f"{out}/metrics.csv") for out in ("out", "again"))
    assert first.query("task == 'nonlinear'")["rmse"].tolist() == again["rmse"].tolist()


def test_a_plugin_registers_a_suite_and_equal_models_tie(suite):
    class Plugin:
        @hookimpl
        def traitwise_suites(self):
            return [Component("mine", "Two tasks.", lambda: suite)]

    registry = Registry.installed()
    registry.add(Plugin())
    result = traitwise.benchmark("mine", model=[Ridge(), Ridge()], registry=registry, jobs=1)
    assert result.ranks["mean_rank"].tolist() == [1.5, 1.5]
    assert "not clearly ahead" in result.verdicts[0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("targets", "targest", "with a tree.*did you mean 'targets'"),
        ("tree.nwk", "absent.nwk", "with a tree.*no file"),
        ('"without"', '"with a tree"', "share a name"),
        ('["y"]', '["why not"]', "with a tree.*no column"),
        ('"tree.nwk"', '"data\\tree.nwk"', "with a tree.*write the path"),
        ('data = "data"', 'simulated = "false"', "without quotes"),
        ("targets", "recorded = {other = 1}\ntargets", "give hide too"),
        ("targets", 'hide = "rows"\nrecorded = {other = "low"}\ntargets', "recorded"),
        (SUITE, "task = 3", "no tasks"),
        ("targets", 'plugin = "code.py"\ntargets', "no option of a task named 'plugin'"),
    ],
)
def test_a_mistake_in_a_suite_names_its_task(suite, old, new, message):
    suite.write_text(SUITE.replace(old, new))
    with pytest.raises(InputError, match=message):
        traitwise.benchmark(suite, model="mean", jobs=1)
