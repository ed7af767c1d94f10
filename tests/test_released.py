"""Model and study files that the first release saved, from simulated data, and its answers."""

from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import traitwise

SAVED = Path(__file__).parent / "fixtures" / "released"


@pytest.mark.parametrize(
    ("model", "tolerance"),
    # The mixed model's methods improve, and a model is fitted again with those of today.
    [("ridge", 1e-4), ("instance", 1e-4), ("phylo-mixed", 0.05), ("auto", 0.05)],
)
def test_a_model_answers_as_before(model, tolerance):
    found = traitwise.apply(SAVED / f"{model}.traitwise", SAVED / "new_lizards.csv").predictions
    before = pd.read_csv(SAVED / "answers.csv").query("model == @model")
    columns = ["row", "estimate", "lower", "upper"]
    assert_allclose(found[columns], before[columns], rtol=tolerance)


@pytest.mark.parametrize(
    ("study", "table", "keys", "column", "tolerance"),
    [
        ("integrate", "pairs", ["block"], "statistic", {"rtol": 1e-6}),
        ("assign", "assignments", ["id"], "p_East", {"atol": 1e-3}),
        ("phenome", "regions", ["region"], "rate", {"rtol": 0.15}),
        ("predict", "predictions", ["row"], "estimate", {"rtol": 0.2}),
        ("compare", "metrics", ["splitter", "model", "trait"], "r2", {"atol": 0.05}),
        ("audit", "metrics", ["splitter", "protocol"], "r", {"atol": 0.1}),
    ],
)
def test_a_study_file_runs_as_before(study, table, keys, column, tolerance):
    found = traitwise.run(SAVED / study / "study.toml", jobs=1).tables[table]
    before = pd.read_csv(SAVED / study / f"{table}.csv")
    assert set(before) <= set(found)
    both = before.merge(found, "left", keys)
    assert_allclose(both[f"{column}_y"], both[f"{column}_x"], **tolerance)
