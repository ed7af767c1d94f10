import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import traitwise
from traitwise import InputError, Registry, SavedModel
from traitwise_plugins.studies.predict.saved import inputs

FIXTURES = Path(__file__).parents[2] / "fixtures"


def test_the_training_table_gets_the_same_predictions(lizards, result, folder):
    table = lizards.table.rename(columns=str.upper).iloc[:, ::-1]
    table["SPECIES"] = table["SPECIES"].str.replace("_", " ")
    applied = traitwise.apply(folder / "model.traitwise", table)
    expected = result.predictions.drop(columns="species")
    pd.testing.assert_frame_equal(applied.predictions.drop(columns="species"), expected)
    assert list(applied.filled) == list(table) and applied.filled["BITE_FORCE"].notna().all()


def test_one_animal(cli, folder):
    status, out, _ = cli("apply", folder, "--set", "svl=52", "--set", "sex=Male", "--out", "one")
    assert status == 0 and "bite_force = " in out and "90% interval" in out
    larger = traitwise.apply(folder, set={"svl": 80, "sex": "male"}).filled
    assert larger["bite_force"][0] > 1.5 * pd.read_csv("one/filled.csv")["bite_force"][0]


@pytest.mark.parametrize(
    ("values", "message"),
    [({"svll": 3}, "did you mean 'svl'"), ({"svl": "long"}, "long"), ({"svl": 0}, "log scale")],
)
def test_a_bad_value_is_named(folder, values, message):
    with pytest.raises(InputError, match=message):
        traitwise.apply(folder, set=values)


def test_a_misspelt_species_is_named(lizards, folder):
    name = lizards.tree.tip_names[0]
    right, wrong = (
        " ".join(traitwise.apply(folder, set={"species": n}).summary["findings"])
        for n in (name, name[1:])
    )
    assert "not in the model" not in right and f"{name[1:]} (nearest: " in wrong


def test_the_results_never_replace_their_own_model(folder, tmp_path):
    own = shutil.copytree(folder, tmp_path / "own")
    with pytest.raises(InputError, match="holds the model"):
        traitwise.apply(own, set={"svl": 60}, out=own, overwrite=True)
    assert (own / "model.traitwise").exists()


@pytest.mark.parametrize("options", [{}, {"model": "ridge", "transform": "phylo-eigenvectors"}])
def test_a_larger_tree_places_a_new_species(lizards, tmp_path, options):
    new, tree = lizards.tree.tip_names[5], lizards.tree
    known = lizards.table[lizards.table["species"] != new]
    options |= {"targets": "sprint_speed", "splitter": "species(folds=3)", "jobs": 1}
    fitted = traitwise.predict(known, tree=tree.prune(np.delete(np.arange(40), 5)), **options)
    fitted.files["model.traitwise"](model := tmp_path / "model.traitwise")
    animal = {"species": new, "svl": 55}
    alone, placed = (traitwise.apply(model, set=animal, tree=t).predictions for t in (None, tree))
    assert "not_in_tree" in alone["flags"][0] and "not_in_tree" not in placed["flags"][0]
    assert alone["estimate"][0] != placed["estimate"][0]


@pytest.fixture(scope="module")
def in_millimetres(tmp_path_factory):
    rng = np.random.default_rng(0)
    svl = rng.lognormal(4, 0.4, 60)
    table = pd.DataFrame({"svl (mm)": svl, "mass": 2e-5 * svl**3 * rng.lognormal(0, 0.1, 60)})
    out = tmp_path_factory.mktemp("units") / "out"
    traitwise.predict(table, targets="mass", model="ols", jobs=1, out=out)
    return out


@pytest.mark.parametrize(
    "given",
    [
        {"table": pd.DataFrame({"svl (cm)": [6.0]})},
        {"set": {"svl": "6 cm"}},
        {"set": {"svl_cm": 6}},
        {"set": {"svl": 60}},
    ],
)
def test_units_are_converted_to_the_models(in_millimetres, given):
    [estimate] = traitwise.apply(in_millimetres, **given).predictions.estimate
    assert estimate == pytest.approx(2e-5 * 60**3, rel=0.05)


def test_a_unit_of_something_else_is_refused(in_millimetres):
    with pytest.raises(InputError, match="cannot be converted to mm"):
        traitwise.apply(in_millimetres, pd.DataFrame({"svl (g)": [6.0]}))


def test_a_model_says_what_it_asks_of_an_animal(lizards, folder):
    asked = {
        each.name: each
        for each in inputs(SavedModel.read(folder / "model.traitwise", Registry.installed()))
    }
    assert list(asked) == ["species", "sex", "svl", "mass", "head_width", "femur"]
    assert asked["sex"].choices == ["female", "male"]
    assert asked["svl"].usual == pytest.approx(
        tuple(lizards.table.svl.quantile([0.01, 0.99])), rel=0.01
    )


def test_a_new_species_is_placed_beside_its_genus(tmp_path):
    rng = np.random.default_rng(0)
    genera = np.repeat(["Aus", "Bus", "Cus", "Dus"], 8)
    names = [f"{genus} {letter}a" for genus, letter in zip(genera, "abcdefgh" * 4, strict=True)]
    table = pd.DataFrame({"species": names, "y": rng.normal(np.repeat([-9, -3, 3, 9], 8), 0.5)})
    traitwise.predict(table, targets="y", jobs=1, out=tmp_path / "out")
    new = traitwise.apply(tmp_path / "out", pd.DataFrame({"species": ["Aus nova", "Dus nova"]}))
    # A genus and a species have branches of one length, so eight congeners get 8/9 of the weight.
    assert new.predictions.estimate.tolist() == pytest.approx([-8, 8], abs=0.5)


def by_habitat(habitats, folder, **options):
    """A model of a mass that doubles from each habitat to the next."""
    doublings = np.arange(60) % len(habitats)
    mass = 2.0**doublings * np.random.default_rng(0).lognormal(sigma=0.02, size=60)
    table = pd.DataFrame({"habitat": np.array(habitats)[doublings], "mass": mass})
    fitted = traitwise.predict(table, targets="mass", jobs=1, **options)
    fitted.files["model.traitwise"](model := folder / "model.traitwise")
    return model


def test_levels_that_a_model_was_trained_on_are_neither_gaps_nor_merged(tmp_path):
    habitats = ["forest", "scrub", "scrub.", "unknown"]
    model = by_habitat(habitats, tmp_path, categories="habitat")
    applied = traitwise.apply(model, pd.DataFrame({"habitat": habitats}))
    filled = applied.filled
    assert not applied.summary["findings"]
    assert filled["habitat"].tolist() == habitats
    np.testing.assert_allclose(filled["mass"], [1, 2, 4, 8], rtol=0.1)
    assert traitwise.apply(model, set={"habitat": "unknown"}).filled["mass"][0] > 7


def test_a_final_full_stop_makes_no_new_level(tmp_path):
    model = by_habitat(["forest", "scrub", "desert."], tmp_path)
    filled = traitwise.apply(model, pd.DataFrame({"habitat": ["forest.", "desert"]})).filled
    np.testing.assert_allclose(filled["mass"], [1, 4], rtol=0.1)
