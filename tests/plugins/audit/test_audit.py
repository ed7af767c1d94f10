import pytest

import traitwise
from tests.support.mixed_tables import mixed_table
from traitwise import InputError
from traitwise_plugins.studies.audit.demo import simulate

QUICK = "stack(base=[ridge, pls], meta=ols)"


def test_noise_looks_predictable_only_through_the_leaks():
    table = simulate().drop(columns="species")
    result = traitwise.audit(table, targets="noise", model="sm2(n_estimators=10)", folds=5, jobs=1)
    metrics = result.metrics.set_index("protocol")
    assert metrics.index.tolist() == ["published", "no-residuals", "measured-only", "honest"]
    assert metrics.r["published"] > 0.9
    assert abs(metrics.r["honest"]) < 0.15
    assert metrics.n.tolist() == [1000, 1000, *[table.noise.count()] * 2]
    assert (metrics.leaks != "").tolist() == [True, True, True, False]


def test_the_honest_figures_are_compares_and_no_model_or_filled_table_is_written(tmp_path):
    table, tree = mixed_table()
    table = table.rename(index={"species_01": "Other"}).reset_index()
    given = {"tree": tree, "targets": "y,z", "model": QUICK, "drop_unmatched": True, "jobs": 1}
    audit = traitwise.audit(table, **given, folds=3, out=tmp_path / "out")
    splitters = [f"{name}(folds=3)" for name in ("random", "species", "clade")]
    compared = traitwise.compare(table, **given, splitter=splitters).metrics
    assert sorted(audit.transfer.r2) == sorted(compared.r2)
    assert audit.metrics.r2[3::4].tolist() == compared.r2[::3].tolist()
    written = {path.name for path in (tmp_path / "out").iterdir() if path.is_file()} - {
        "synonyms.csv"
    }
    assert written == {"metrics.csv", "transfer.csv", "summary.json", "study.toml", "report.html"}
    assert "published (leaky)" in (tmp_path / "out" / "report.html").read_text()


def test_needs_a_stack():
    with pytest.raises(InputError, match="ridge is not one"):
        traitwise.audit(simulate(100), model="ridge")
