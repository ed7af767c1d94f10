import json
import shutil
import zipfile
from pathlib import Path

import attrs
import numpy as np
import pandas as pd
import pytest

import traitwise
from traitwise import InputError, Registry, SavedModel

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


def test_a_model_whose_fitted_parts_are_lost_is_refitted_and_says_so(folder, tmp_path):
    saved = SavedModel.read(folder / "model.traitwise", Registry.installed())
    attrs.evolve(saved, fitted=None).write(tmp_path / "bare.traitwise")
    whole, bare = (
        traitwise.apply(m, set={"svl": 60}) for m in (folder, tmp_path / "bare.traitwise")
    )
    pd.testing.assert_frame_equal(whole.predictions, bare.predictions)
    said = ["fitted again" in " ".join(found.summary["findings"]) for found in (whole, bare)]
    assert said == [False, True]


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


@pytest.mark.parametrize("damage", ["covariances", "traits", "species"])
def test_mismatched_arrays_are_refitted_and_never_used(folder, tmp_path, damage):
    saved = SavedModel.read(folder / "model.traitwise", Registry.installed())
    model, kept = saved.fitted, saved.fitted.training_
    if damage == "covariances":
        model.covariances_ = model.covariances_[:, :2, :2]
    elif damage == "traits":
        model.training_ = attrs.evolve(kept, values=kept.values[:, :2])
    else:
        model.training_ = attrs.evolve(kept, species=kept.species + 1)
    saved.write(damaged := tmp_path / "damaged.traitwise")
    assert SavedModel.read(damaged, Registry.installed()).fitted is None
    whole, mended = (traitwise.apply(m, set={"svl": 60}).predictions for m in (folder, damaged))
    pd.testing.assert_frame_equal(whole, mended)


@pytest.mark.parametrize("refitted", [False, True])
def test_a_model_of_format_1_predicts_as_when_it_was_saved(monkeypatch, refitted):
    """It was fitted to `simulate_lizards(12, 80)`. Stamps decide whether its parts are loaded."""
    path = FIXTURES / "predict-format-1.traitwise"
    with zipfile.ZipFile(path) as archive:
        stamps = json.loads(archive.read("fitted.json"))["stamps"]
        saved_by = json.loads(archive.read(archive.namelist()[0]))["traitwise"]
    monkeypatch.setattr("traitwise.saved_model.version", lambda _: saved_by)
    monkeypatch.setattr("traitwise.storage.fitted._stamp", ({} if refitted else stamps).get)
    result = traitwise.apply(path, set={"svl": 55})
    assert ("fitted again" in " ".join(result.summary["findings"])) == refitted
    [found] = result.predictions.itertuples()
    assert found.trait == "bite_force"
    when_saved = pytest.approx([2.04724, 5.30394, 13.7413], rel=0.05 if refitted else 1e-4)
    assert [found.lower, found.estimate, found.upper] == when_saved
