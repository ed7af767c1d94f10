"""Individuals, units, size, codes for the group, and what the figure shows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import traitwise
from traitwise import InputError, Shapes
from traitwise_plugins.studies.assign.demo import simulate
from traitwise_plugins.studies.assign.figures import group_colours

QUICK = {"folds": 5, "shuffles": 0, "jobs": 1}
SHELLS, SPECIMENS = simulate(0)


def measured(rows=60):
    rng, groups = np.random.default_rng(0), np.arange(rows) % 3
    values = np.exp(rng.normal(3, 0.1, (rows, 3)) + 0.2 * np.eye(3)[groups])
    table = pd.DataFrame(values, columns=["svl (mm)", "head (mm)", "tail (mm)"])
    return table.assign(id=[f"s{n}" for n in range(rows)], group=np.array(list("abc"))[groups])


def test_trials_of_an_animal_do_not_make_noise_look_learnable():
    errors = []
    for rng in map(np.random.default_rng, range(6)):
        values = rng.normal(20, 3, (30, 25)).repeat(3, axis=0) + rng.normal(0, 0.1, (90, 25))
        table = pd.DataFrame(values).add_prefix("t")
        table = table.assign(animal=np.arange(90) // 3, group=np.repeat(["east", "west"], 45))
        summary = traitwise.assign(table, **QUICK).summary
        errors.append(summary["error_rate"])
    assert summary["references"] == 30 and np.mean(errors) > 0.4


def test_units_are_converted_or_refused(tmp_path):
    table = measured()
    new = table.head(5).drop(columns="group")
    in_cm = (new.set_index("id") / 10).rename(columns=lambda c: c.replace("mm", "cm")).reset_index()
    together = traitwise.assign([table, in_cm], out=tmp_path, **QUICK).assignments
    assert_frame_equal(traitwise.apply(tmp_path, in_cm).assignments, together)
    assert_frame_equal(traitwise.apply(tmp_path, new).assignments, together)
    with pytest.raises(InputError, match="svl"):
        traitwise.apply(tmp_path, new.rename(columns={"svl (mm)": "svl (g)"}))


def test_a_code_for_the_group_is_left_out_unless_named():
    table = measured().assign(site=lambda t: t["group"].map({"a": 1.5, "b": 2.5, "c": 7.5}))
    found = traitwise.assign(table, **QUICK).summary
    assert found["error_rate"] == traitwise.assign(measured(), **QUICK).summary["error_rate"] > 0
    assert traitwise.assign(table, traits=["site", "svl (mm)"], **QUICK).summary["error_rate"] == 0


def test_size_can_be_a_predictor_and_must_then_be_in_one_unit(tmp_path):
    rng, east = np.random.default_rng(0), SPECIMENS["note"].str.endswith("East").to_numpy()
    points = SHELLS.coordinates[-1] + rng.normal(0, 10, SHELLS.coordinates.shape)
    shapes = Shapes(points * (rng.lognormal(0, 0.05, 67) + east)[:, None, None], SHELLS.ids)
    options = {"specimens": SPECIMENS, "group": "lineage", **QUICK}
    assert traitwise.assign(shapes, **options).summary["error_rate"] > 0.3
    result = traitwise.assign(shapes, use_size=True, out=tmp_path, **options)
    assert result.summary["error_rate"] == 0
    new = shapes.take(range(53, 67))
    assert_frame_equal(traitwise.apply(tmp_path, new).assignments, result.assignments)
    with pytest.raises(InputError, match=r"uses size.*references' unit"):
        traitwise.apply(tmp_path, Shapes(new.coordinates / 25.4, new.ids))


def test_discriminant_scores_have_unit_variance_within_groups():
    table = measured()
    table.loc[54:, "group"] = ""
    scores = traitwise.assign(table, components=3, allometry="off", **QUICK).discriminant_scores
    assert list(scores) == ["id", "group", "assigned", "LD1", "LD2"]
    assert list(scores["assigned"].dropna().index) == list(range(54, 60))
    within = scores[["LD1", "LD2"]] - scores.groupby("group")[["LD1", "LD2"]].transform("mean")
    assert_allclose(within[:54].T @ within[:54] / (54 - 3), np.eye(2), atol=1e-9)


def test_the_group_that_gets_the_unknowns_has_a_colour():
    groups = [*"abcdefghi" * 5, "z", "z"]
    scores = pd.DataFrame({"group": [*groups, None], "assigned": [None] * 47 + ["z"]})
    assert "z" in group_colours(scores)


def test_long_ids_keep_their_numbers_in_the_figure(tmp_path):
    table = measured()
    table.loc[59, ["id", "group"]] = "Chelonoidis_nigra_vandenburghi_Isabela_AMNH30008", ""
    table.iloc[59, :3] *= [3, 1, 0.5]
    traitwise.assign(table, out=tmp_path, **QUICK)
    assert "AMNH30008<" in (tmp_path / "figures/discriminant_axes.svg").read_text(encoding="utf-8")
