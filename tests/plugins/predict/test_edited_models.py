"""A model file that was edited by hand is refused in plain words."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest

import traitwise


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    size = np.random.default_rng(0).normal(size=(2, 30))
    table = pd.DataFrame({"svl": np.exp(size[0]), "mass": np.exp(3 * size[0] + size[1])})
    result = traitwise.predict(table, targets="mass", model="ols", jobs=1)
    return result.save(tmp_path_factory.mktemp("edited") / "out") / "model.traitwise"


@pytest.mark.parametrize(
    ("section", "edit"),
    [
        ("fit", {"model": None}),
        ("fit", {"seed": "x"}),
        ("fit", {"units": 3}),
        ("fit", {"transforms": 3}),
        ("fit", {"categorical_targets": ["svl"]}),
        (None, {"level": 90}),
        (None, {"taxonomy": 3}),
    ],
)
def test_an_impossible_recipe_is_called_damaged(model, tmp_path, section, edit):
    path = tmp_path / "edited.traitwise"
    with zipfile.ZipFile(model) as saved, zipfile.ZipFile(path, "w") as edited:
        facts = json.loads(saved.read("model.json"))
        facts["recipe"].get(section, facts["recipe"]).update(edit)
        edited.writestr("model.json", json.dumps(facts))
        edited.writestr("tables.bin", saved.read("tables.bin"))
    with pytest.raises(traitwise.InputError, match="damaged"):
        traitwise.apply(path, set={"svl": 1})
