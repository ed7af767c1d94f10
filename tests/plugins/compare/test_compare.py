import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import traitwise
from tests.support.mixed_tables import mixed_table
from tests.support.trees import cophenetic
from traitwise import InputError, Registry
from traitwise_methods.comparative.mixed_model.correction import Correction
from traitwise_methods.learning.forest import RandomForest
from traitwise_methods.learning.tuning import Tuned
from traitwise_plugins.evaluation.pipeline import Pipeline
from traitwise_plugins.imputers.knn import TwoStepNeighbours
from traitwise_plugins.imputers.phylo_mixed import Auto
from traitwise_plugins.studies.compare.demo import simulate

BUFFERS = [f"phylo-buffer(level={level})" for level in ("none", "moderate", "strong")]


def compare(table, **options):
    return traitwise.compare(table, **{"jobs": 1, "model": "ols"} | options)


def individuals(**options):
    table, tree = mixed_table()
    return compare(table.reset_index(), **{"tree": tree, "targets": "y"} | options)


def count_fits(monkeypatch, estimator):
    calls, fit = [], estimator.fit
    monkeypatch.setattr(estimator, "fit", lambda *given: calls.append(1) or fit(*given))
    return calls


def test_buffers_equal_a_loop_over_species():
    table, tree = simulate(40)
    result = compare(table, tree=tree, targets="related", model="ridge(alpha=2)", splitter=BUFFERS)
    X, y = table.drop(columns=["species", "related"]).to_numpy(), table.related.to_numpy()
    for split, metrics in zip(result.splits.itertuples(), result.metrics.itertuples(), strict=True):
        beyond = cophenetic(tree) > split.threshold * (1 + 1e-6)
        ridge = make_pipeline(StandardScaler(), Ridge(2))
        expected = [ridge.fit(X[far], y[far]).predict(X[[s]])[0] for s, far in enumerate(beyond)]
        held_out = result.held_out[result.held_out.splitter == split.splitter].sort_values("row")
        np.testing.assert_allclose(held_out.predicted, expected)
        means = beyond @ y / beyond.sum(axis=1)
        skill = 1 - np.sum((y - expected) ** 2) / np.sum((y - means) ** 2)
        assert metrics.skill == pytest.approx(skill)
        assert split.min_train_species == beyond.sum(axis=1).min()
        assert split.median_train_species == np.median(beyond.sum(axis=1))
    assert result.metrics.control_r2.notna().tolist() == [False, True, True]


@pytest.mark.parametrize("gaps", [0, 0.2])
def test_shared_work_gives_what_each_model_gives_alone(gaps):
    table, tree = mixed_table(gaps=gaps)
    table = table.dropna(subset="y")
    table.iloc[0, 0] = "rare"
    forest = "random-forest(n_estimators=3, max_features=0.5, min_samples_leaf=2)"
    specs = ["ridge", forest, *(f"stack(base=[pls, {forest}], meta={m})" for m in ("nnls", "ols"))]
    held_out = compare(
        table.reset_index(), tree=tree, targets="y", model=specs, splitter="clade(folds=2)"
    ).held_out
    for (spec, _), fold in held_out.groupby(["model", "fold"]):
        model = Pipeline.of(Registry.installed(), spec)
        alone = model.build(tree=tree, targets=["y"], random_state=0, by_clade=True)
        tested = np.isin(np.arange(len(table)), fold.row - 1)
        alone.fit(table[~tested])
        np.testing.assert_allclose(
            alone.answer(table[tested].assign(y=np.nan), "y")["predicted"], fold.predicted
        )


def test_imputations_base_layers_and_training_sets_are_shared(monkeypatch):
    imputations = count_fits(monkeypatch, TwoStepNeighbours)
    forests = count_fits(monkeypatch, RandomForest)
    forest = "random-forest(n_estimators=2, max_features=1.0, min_samples_leaf=1)"
    stacks = [f"stack(base=[{forest}], meta={meta})" for meta in ("nnls", "average")]
    individuals(model=["ols", *stacks], splitter=["leave-one-species-out", BUFFERS[0]])
    assert (len(imputations), len(forests)) == (12, 12 * 6)


def test_every_combination_is_scored_on_the_same_rows():
    result = individuals(
        targets="y,z",
        model=["ols", "species-mean"],
        imputer=["mean", "knn"],
        transform=["none", "phylo-eigenvectors(n_components=2)"],
        splitter=["holdout(repeats=2)", GroupKFold(2)],
    )
    assert len(result.summary["models"]) == 4 + 2
    assert "ols + mean + phylo-eigenvectors(n_components=2)" in result.summary["models"]
    assert (result.metrics.status == "ok").sum() == 6 * 2 * 2
    assert len(result.differences) == 15 * 2 * 2
    rows = result.held_out.groupby(["trait", "splitter", "model"]).row.agg(tuple)
    assert rows.groupby(["trait", "splitter"]).nunique().tolist() == [1] * 4


def test_differences_resample_what_was_held_out():
    table, tree = simulate(80)
    result = compare(table, tree=tree, targets="related", model=["mean", "ols", "ridge(alpha=1)"])
    pairs = result.differences.set_index(["splitter", "other"])
    assert pairs.resampled.to_dict().items() >= {(("random", "mean"), "species")}
    assert set(pairs.loc["clade"].resampled) == {"clades"}
    assert (pairs.xs("mean", level="other").rmse_upper < 0).all()
    assert (pairs.r2_lower < pairs.r2_difference).all()
    twins = pairs.drop("mean", level="other")
    assert (twins.r2_upper - twins.r2_lower < 0.1).all()


def test_a_forest_without_a_relationship_has_no_skill_beyond_its_relatives():
    options = {
        "targets": "independent",
        "predictors": "x1,x2,x3,x4,x5",
        "model": "random-forest(n_estimators=20, max_features=1.0, min_samples_leaf=1)",
        "splitter": ["random", BUFFERS[2]],
    }
    samples = (simulate(300, seed=seed) for seed in range(5))
    metrics = pd.concat(compare(table, tree=tree, **options).metrics for table, tree in samples)
    medians = metrics.groupby("splitter")[["skill", "control_skill"]].median()
    assert medians.skill[BUFFERS[2]] <= 0
    assert min(medians.skill["random"], medians.control_skill[BUFFERS[2]]) > 0.1


@pytest.mark.parametrize("has_species", [True, False])
def test_auto_prepares_only_for_the_gaps_that_a_fold_has(monkeypatch, has_species):
    table = mixed_table(rows=120)[0].reset_index(drop=not has_species)
    splitters = ["random(folds=2)", *["species(folds=2)"] * has_species]
    fits = count_fits(monkeypatch, Correction)
    quick = compare(table, targets="y", model="auto", splitter=splitters).held_out
    fewer = len(fits)
    monkeypatch.setattr(Auto, "capabilities", ())
    assert compare(table, targets="y", model="auto", splitter=splitters).held_out.equals(quick)
    assert 0 < fewer < len(fits) - fewer or not has_species


class Centring(RegressorMixin, BaseEstimator):
    def __init__(self, alpha=1, in_place=True):
        self.alpha = alpha
        self.in_place = in_place

    def fit(self, X, y):
        self.centre_ = X.mean(axis=0)
        self.line_ = Ridge(self.alpha).fit(self._centred(X), y)
        return self

    def predict(self, X):
        return self.line_.predict(self._centred(X))

    def _centred(self, X):
        return np.subtract(X, self.centre_, out=X if self.in_place else None)


@pytest.mark.parametrize("gaps", [0, 0.2])
def test_a_regressor_may_overwrite_what_it_is_given(gaps):
    table = mixed_table(gaps=gaps)[0].eval("a = a + 50").reset_index()
    models = [Tuned(Centring(in_place=way), {"alpha": [1e4, 1, 30]}) for way in (True, False)]
    result = compare(table, targets="y", raw="a", model=models, splitter="random(folds=3)")
    np.testing.assert_allclose(*result.held_out.predicted.to_numpy().reshape(2, -1))


class Broken(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        raise RuntimeError("out of order")

    def predict(self, X): ...


class Leaky:
    def split(self, X, y, groups):
        yield np.arange(len(X)), np.arange(3)


def test_a_failing_component_is_recorded_and_the_rest_finish(tmp_path):
    result = individuals(model=[Broken(), "ols"], splitter=["random", Leaky()], out=tmp_path / "o")
    assert result.metrics.status.tolist() == ["failed", "ok", "failed", "failed"]
    assert "holds a tested row" in result.metrics.error[3]
    assert "RuntimeError: out of order" in (tmp_path / "o" / "report.html").read_text()
    with pytest.raises(InputError, match=r"Nothing could be scored.*alpha must be"):
        individuals(model="ridge(alpha=-1)")


def test_a_species_off_the_tree_stops_the_study_unless_placed_or_dropped():
    table, tree = mixed_table()
    table = table.rename(index={"species_01": "species_01x"}).reset_index()
    with pytest.raises(InputError, match="--drop-unmatched"):
        compare(table, tree=tree, targets="y")
    kept = compare(table, tree=tree, targets="y", splitter="species", place_unmatched=True)
    assert set(kept.held_out.query("species == 'species_01x'").case) == {"species off the tree"}
    assert "species_01x (nearest: species_01)" in " ".join(kept.summary["findings"])
    result = compare(table, tree=tree, targets="y", drop_unmatched=True)
    assert "species_01x" not in set(result.held_out.species)
    np.testing.assert_array_equal(table.y[result.held_out.row - 1], result.held_out.observed)
    assert result.summary["splitters"] == ["random", "species", "clade"]


def test_a_strong_buffer_that_is_the_narrower_is_pointed_out():
    table, tree = simulate(40)
    splitters = [BUFFERS[1], "phylo-buffer(level=strong, min_train=36)"]
    result = compare(table, tree=tree, targets="related", splitter=splitters)
    assert any("narrower than the moderate" in note for note in result.summary["findings"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"splitter": "phylo-buffer(distance=9)"}, "the widest that works"),
        ({"tree": None, "splitter": "clade"}, "needs a tree"),
        ({"tree": None, "transform": "phylo-eigenvectors"}, "needs a tree"),
        ({"model": "rigde"}, "did you mean 'ridge'"),
        ({"model": ["ols"] * 201}, "201 combinations"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        individuals(**options)


def test_a_table_without_species():
    result = compare(
        simulate(40)[0].drop(columns="species"), targets="related", model=["ols", "knn"]
    )
    assert result.differences.resampled.tolist() == ["rows"]


def test_the_preset_from_the_command_line_repeats_on_more_workers(cli, tmp_path):
    table, tree = simulate(20)
    table.to_csv("traits.csv", index=False)
    (tmp_path / "tree.nwk").write_text(tree.to_text())
    given = "traits.csv --tree tree.nwk --targets related --preset transferability --jobs 1"
    assert cli("compare", *given.split(), "--out", "one")[0] == 0
    assert cli("run", "one/study.toml", "--out", "two", "--jobs", "2")[0] == 0
    assert (pd.read_csv("one/metrics.csv").status == "ok").sum() == 4 * 4
    assert (tmp_path / "one/figures/transferability.svg").exists()
    for name in ("metrics", "held_out", "differences", "splits"):
        one, two = (tmp_path / out / f"{name}.csv" for out in ("one", "two"))
        assert one.read_text() == two.read_text()


AWKWARD = {
    "a constant target": lambda table: table.assign(related=2.5),
    "five values": lambda table: table.assign(related=table.related[:5]),
    "one species": lambda table: table.assign(species="Only one"),
    "no predictors": lambda table: table[["species", "related"]],
    "only categories": lambda table: table[["species", "related"]].assign(diet=list("abc") * 4),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("change", AWKWARD.values(), ids=AWKWARD)
def test_awkward_tables_with_more_traits_than_species(change):
    table = change(simulate(12, predictors=20)[0])
    models = ["ols", "ridge", "elastic-net", "pls", "svr(C=1)", "knn", "stack(base=[ridge])"]
    models += [f"{name}(n_estimators=2)" for name in ("random-forest", "lightgbm", "missforest")]
    result = compare(table, targets="related", model=models, splitter="random(folds=2)")
    assert result.metrics.error.tolist() == [""] * len(models)
    assert result.make_report().sections


def test_a_best_model_is_named_only_when_the_data_names_one():
    def verdict(tips, models, splitter="random"):
        table, tree = simulate(tips)
        given = {"tree": tree, "targets": "related", "model": models, "splitter": splitter}
        return compare(table, **given).verdicts[0]

    assert "ols is best" in verdict(100, ["mean", "ols"])
    assert "no model is clearly ahead" in verdict(100, ["ridge(alpha=0.01)", "ols"])
    assert "is best" not in verdict(14, ["mean", "ols"], "clade(folds=2)")
