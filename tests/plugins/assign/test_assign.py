import json
import subprocess
import sys
from pathlib import Path

import attrs
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.linear_model import LogisticRegression

import traitwise
from traitwise import InputError, Shapes
from traitwise_plugins.readers.landmarks.tps import TpsReader
from traitwise_plugins.studies.assign.demo import simulate

FIXTURES = Path(__file__).parents[2] / "fixtures"
SHELLS, SPECIMENS = simulate(0)
POSTERIORS = ["p_East", "p_West"]


def assign(shapes=SHELLS, specimens=SPECIMENS, **options):
    defaults = {"group": "lineage", "remove": "sex", "folds": 3, "shuffles": 0, "jobs": 1}
    return traitwise.assign(shapes, specimens=specimens, **defaults | options)


def with_copies(rows, jitter=0.0):
    """The shells, and some of them again under new ids."""
    copies = SHELLS.coordinates[rows] + np.random.default_rng(0).normal(0, jitter, (1, 25, 3))
    table = SPECIMENS.assign(individual=SPECIMENS["id"])
    table = pd.concat([table, table.iloc[rows].assign(id=lambda t: t["id"] + "b")])
    return Shapes(np.concatenate([SHELLS.coordinates, copies]), table["id"]), table


def lizards(rows=90):
    rng, groups = np.random.default_rng(0), np.arange(rows) % 3
    logs = rng.normal(0, 0.05, (rows, 4)) + rng.normal(3, 0.2, (rows, 1)) + 0.3 * np.eye(4)[groups]
    table = pd.DataFrame(np.exp(logs), columns=["svl", "head", "tail", "toe"])
    table = table.mask(rng.random(table.shape) < 0.1)
    truth = np.array(["Anolis a", "Anolis b", "Anolis c"])[groups]
    return table.assign(species=np.where(np.arange(rows) < rows - 15, truth, "")), truth[-15:]


def test_the_demo_and_its_saved_model(cli, tmp_path):
    status, _, err = cli("demo", "assign", "--out", "demo", "--jobs", 1)
    assert status == 0
    assert "contains the reference specimens" in err
    summary = json.loads((tmp_path / "demo/summary.json").read_text())
    assert (summary["references"], summary["unknowns"], summary["folds"]) == (53, 14, 53)
    assert summary["error_lower"] <= summary["error_rate"] < summary["error_upper"] < 0.25
    assert 0.4 < summary["chance_error_rate"] < 0.6
    found = pd.read_csv(tmp_path / "demo/assignments.csv")
    assert list(found)[:7] == ["id", "assigned", *POSTERIORS, "typicality", "stability", "flags"]
    assert list(found["id"][found["flags"] == "atypical"]) == ["M14"]
    curves = pd.read_csv(tmp_path / "demo/error_by_components.csv")
    assert curves.groupby(["allometry", "confounder_removed"]).ngroups == 4
    assert cli("apply", "demo/model.traitwise", "demo/inputs/museum.tps", "--out", "new")[0] == 0
    assert_frame_equal(pd.read_csv(tmp_path / "new/assignments.csv"), found)


@pytest.mark.parametrize("classifier", ["lda", "knn"])
def test_a_held_out_specimen_is_treated_exactly_as_an_unknown(classifier):
    options = {"classifier": classifier, "priors": "equal"}
    first = assign(**options).held_out.query("fold == 1")
    hidden = SPECIMENS.assign(lineage=SPECIMENS["lineage"].mask(SPECIMENS["id"].isin(first["id"])))
    again = assign(specimens=hidden, folds=2, **options).assignments.set_index("id")
    assert_allclose(again.loc[first["id"], POSTERIORS], first[POSTERIORS], atol=1e-8)


def test_noise_is_at_chance_and_posteriors_stay_modest_when_k_nears_n():
    errors, sureness = [], []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        points = SHELLS.coordinates[-1] + rng.normal(0, 10, SHELLS.coordinates.shape)
        noise = Shapes(points, SHELLS.ids)
        errors.append(assign(noise, folds=5, allometry=True).summary["error_rate"])
        sureness.append(assign(noise, components=45, folds=2).assignments[POSTERIORS].max(axis=1))
    assert 0.42 < np.mean(errors) < 0.58
    assert np.mean(sureness) < 0.7


def test_references_passed_again_as_unknowns_are_typical_and_change_nothing():
    shapes, table = with_copies(np.arange(53))
    table.iloc[67:, table.columns.get_loc("lineage")] = ""
    result = assign(shapes, table)
    typicality = result.assignments["typicality"]
    assert typicality[14:].median() > 0.5
    assert_frame_equal(result.assignments.head(14), assign().assignments)


@pytest.mark.parametrize(("jitter", "named"), [(0.5, True), (0.0, False)])
def test_a_specimen_digitised_twice_stays_in_one_fold(jitter, named):
    shapes, table = with_copies(np.arange(0, 53, 2), jitter)
    result = assign(shapes, table if named else table.drop(columns="individual"), folds=7)
    held_out = result.held_out
    assert (len(held_out), result.summary["references"]) == (80, 53)
    assert (held_out.groupby(held_out["id"].str[:6])["fold"].nunique() == 1).all()


def test_position_hand_and_row_order_do_not_matter(tmp_path):
    plain = assign(out=tmp_path / "out").assignments
    points = SHELLS.coordinates[:, :, [1, 2, 0]] * 3 + 7
    points[[2, 60], :, 0] *= -1
    moved = assign(Shapes(points, SHELLS.ids), SPECIMENS[::-1])
    assert_frame_equal(moved.assignments, plain, atol=1e-6)
    mirror = Shapes(np.tile(points[[60]], (60, 1, 1)))
    applied = traitwise.apply(tmp_path / "out", mirror).assignments
    assert_allclose(applied[POSTERIORS], plain.loc[[7] * 60, POSTERIORS], atol=1e-6)


def test_partial_scale_runs_without_size_and_refuses_allometry():
    partial = attrs.evolve(SHELLS, unscaled=np.arange(67) == 4)
    assert not assign(partial).error_by_components["allometry"].any()
    with pytest.raises(InputError, match=r"--allometry needs sizes.*wild05"):
        assign(partial, allometry="on")


def test_a_wide_table_brings_its_own_groups():
    labels = {name: tuple(SPECIMENS[name]) for name in ("lineage", "sex")}
    wide = attrs.evolve(SHELLS, labels=labels).to_frame()
    assert_frame_equal(assign(wide, None).assignments, assign().assignments)


def test_priors_scale_the_odds():
    odds = [
        assign(priors=p).assignments.eval("p_East / p_West") for p in ("equal", "east=9,West=1")
    ]
    assert_allclose(odds[1] / odds[0], 9, rtol=1e-6)


def test_classifiers_are_compared_on_the_same_folds():
    compared = assign(classifier=["lda", "shrinkage-lda", "svm(C=3)"], allometry=False).classifiers
    assert list(compared["classifier"]) == ["lda", "shrinkage-lda", "svm(C=3)"]
    assert compared["brier"][0] == assign(allometry="off").summary["brier"]
    assert (compared["error_rate"] < 0.25).all()


@pytest.mark.parametrize("classifier", ["lda", LogisticRegression(C=10)])
def test_a_trait_table_with_gaps_and_its_saved_model(tmp_path, classifier):
    table, truth = lizards()
    options = {"group": "species", "remove": (), "allometry": "off", "classifier": classifier}
    result = assign(table, None, out=tmp_path / "out", **options)
    assert np.mean(result.assignments["assigned"] == truth) > 0.8
    one = traitwise.apply(tmp_path / "out", set=table.iloc[-1, :4].dropna().to_dict()).assignments
    assert_allclose(one.filter(like="p_"), result.assignments.filter(like="p_").tail(1))


def test_an_unknown_with_no_measurements_is_not_assigned():
    table, _ = lizards()
    table.iloc[-1, :4] = np.nan
    last = assign(table.assign(id=range(90)), None, group="species", remove=()).assignments.iloc[-1]
    assert pd.isna(last["assigned"])
    assert last["flags"] == "unmeasured"


def test_a_trait_that_says_little_gives_no_confidence():
    rng, groups = np.random.default_rng(0), np.repeat(list("abc"), 30)
    table = pd.DataFrame({"group": groups, "tail": np.repeat([-1, 0, 1], 30), "mass": 0.0})
    table[["tail", "mass"]] = table[["tail", "mass"]] + rng.normal(0, 0.1, (90, 2))
    table.loc[90] = ["", np.nan, 0.01]
    [posteriors] = (
        assign(table, None, group="group", remove=()).assignments.filter(like="p_").values
    )
    assert posteriors.max() < 0.55


def changed(column, row, value):
    return {
        "specimens": SPECIMENS.assign(
            **{column: SPECIMENS[column].mask(SPECIMENS.index == row, value)}
        )
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (changed("lineage", 0, "North"), "'North' has only one reference.*--min-group 2"),
        (changed("sex", 2, ""), "sex is to be removed, but is not given for the references wild03"),
        (changed("sex", 2, "NA"), "not given for the references wild03"),
        (changed("id", 3, "wild4"), r"absent from.*wild04.*wild4"),
        ({"specimens": pd.concat([SPECIMENS, SPECIMENS.head(1)])}, "more than one row for wild01"),
        ({"specimens": SPECIMENS.replace("East", "West")}, "two or more groups"),
        (
            {
                "shapes": [Shapes(SHELLS.coordinates[:53]), Shapes(SHELLS.coordinates[53:])],
                "specimens": SPECIMENS.assign(id=range(1, 68)),
            },
            "counters that start again",
        ),
        ({"specimens": None}, "--specimens"),
        ({"group": "linage"}, "did you mean 'lineage'"),
        ({"priors": "East=1"}, "no positive number for West"),
    ],
)
def test_mistakes_get_a_clear_message(options, message):
    with pytest.raises(InputError, match=message):
        assign(**options)


def test_untidy_labels_and_unknowns_without_a_sex_change_nothing():
    untidy = changed("lineage", 0, " east")["specimens"].replace("", "NA")
    untidy.loc[60, ["lineage", "sex"]] = ["Unknown", ""]
    untidy.loc[[61, 62], "lineage"] = "East?"
    untidy.loc[[2, 3], "lineage"] += "."
    untidy.loc[[1, 12], "sex"] = ["male", "♀"]
    untidy.loc[[4, 55], "id"] = ["WILD 05", "M-3"]
    assert_frame_equal(assign(specimens=untidy).assignments, assign().assignments)


@pytest.mark.parametrize("heading", ["Catalog No.", "catalogNumber"])
def test_a_museum_s_id_column_need_not_come_first(heading):
    sheet = SPECIMENS[["lineage", "sex", "id"]].rename(columns={"id": heading})
    assert_frame_equal(assign(specimens=sheet).assignments, assign().assignments)


def test_the_error_rate_is_not_promised_for_a_broken_unknown():
    points = SHELLS.coordinates.copy()
    points[55, :10] = np.nan
    assert assign(Shapes(points, SHELLS.ids)).verdicts[-1].endswith("not the error rate: M3.")


def test_a_model_of_format_1_assigns_as_when_it_was_saved():
    """Its references are `SHELLS.take(range(0, 53, 3))`, with sex removed."""
    found = traitwise.apply(FIXTURES / "assign-format-1.traitwise", SHELLS.take([53, 58, 63]))
    assert_allclose(found.assignments["p_East"], [0.81288, 0.3155, 0.91444], atol=1e-4)


def test_tpsdig_s_counters_give_way_to_the_images():
    images = [f"C:\\shells\\{name}.JPG" for name in SHELLS.ids[53:55]]
    drawer = Shapes(SHELLS.coordinates[53:55], range(2), images=images)
    found = traitwise.apply(FIXTURES / "assign-format-1.traitwise", drawer).assignments
    assert list(found["id"]) == ["M1", "M2"]


def test_groups_of_two_work(tmp_path):
    result = assign(SHELLS.take([0, 1, 30, 31, 60]), remove=(), folds=None, out=tmp_path / "out")
    assert_allclose(result.assignments[POSTERIORS].sum(axis=1), 1)


@pytest.mark.parametrize("genus", ["Gorilla", "Pan", "Pongo"])
def test_a_genus_of_apes_left_out_is_atypical(shared, genus):
    folder = shared / "shapes" / "apes"
    specimens = pd.read_csv(folder / "specimens.csv").replace(genus, "")
    result = assign(TpsReader().read(folder / "landmarks.tps"), specimens, group="genus", remove=())
    assert (result.assignments["flags"] == "atypical").mean() >= 0.55


def test_the_default_path_imports_neither_scikit_learn_nor_numba(tmp_path):
    program = (
        "import sys, pathlib, traitwise; from traitwise_plugins.studies.assign.demo import *;"
        "traitwise.assign(**write_inputs(pathlib.Path(), 0), folds=2, shuffles=1, jobs=1);"
        "print({'sklearn', 'numba'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path).strip() == b"set()"
    )
