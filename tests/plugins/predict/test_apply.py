import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import traitwise
from traitwise import InputError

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
