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


def test_a_classifier_is_refused(suite):
    with pytest.raises(InputError, match="lda predicts categories"):
        traitwise.benchmark(suite, model="lda", jobs=1)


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
        (SUITE, "task = 3", "no tasks"),
        ("targets", 'plugin = "code.py"\ntargets', "no option of a task named 'plugin'"),
    ],
)
def test_a_mistake_in_a_suite_names_its_task(suite, old, new, message):
    suite.write_text(SUITE.replace(old, new))
    with pytest.raises(InputError, match=message):
        traitwise.benchmark(suite, model="mean", jobs=1)
