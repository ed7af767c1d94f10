import json
import zipfile
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import ensemble, linear_model, model_selection, pipeline, preprocessing, svm
from sklearn.base import BaseEstimator

from tests.support.mangling import mangled
from traitwise import Component, InputError, Registry, SavedModel, hookimpl

X = np.random.default_rng(0).uniform(size=(60, 3))
Y = X @ [1, 2, 3]
TABLES = {"training": pd.DataFrame({"species": ["a", None], "svl": [0.1, np.nan]})}


class Mine(BaseEstimator):
    def __init__(self, weights=None):
        self.weights = weights


class Plugin:
    @hookimpl
    def traitwise_regressors(self):
        return [Component("mine", "Makes this module a plugin's.", Mine)]


@pytest.fixture(scope="module")
def registry():
    registry = Registry.installed()
    registry.add(Plugin())
    return registry


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.traitwise"


@pytest.fixture
def reread(path, registry):
    """Save, change parts of the file as its author might, and read."""

    def through_a_file(instance, changes=(), tables=TABLES):
        SavedModel("predict", {"model": "m", "seed": np.int64(1)}, tables, [instance]).write(path)
        with zipfile.ZipFile(path) as archive:
            parts = {name: archive.read(name) for name in archive.namelist()}
        for name, change in dict(changes).items():
            parts[name] = change(parts[name])
        with zipfile.ZipFile(path, "w") as archive:
            for name, data in parts.items():
                archive.writestr(name, data)
        return SavedModel.read(path, registry)

    return through_a_file


def replacing(old, new):
    def change(data):
        assert old in data
        return data.replace(old, new, 1)

    return change


def make(name):
    if name == "lightgbm":
        return pytest.importorskip(name).LGBMRegressor(n_estimators=3, verbose=-1, n_jobs=1)
    if name == "xgboost":
        return pytest.importorskip(name).XGBRegressor(n_estimators=3, n_jobs=1)
    if name == "catboost":
        settings = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
        return pytest.importorskip(name).CatBoostRegressor(iterations=3, **settings)
    return {
        "forest": ensemble.RandomForestRegressor(3, random_state=0),
        "boosting": ensemble.GradientBoostingRegressor(n_estimators=3, random_state=0),
        "histogram": ensemble.HistGradientBoostingRegressor(max_iter=3),
        "search": model_selection.GridSearchCV(svm.SVR(), {"C": [1, 2]}, cv=2),
        "ridge": linear_model.RidgeCV(),
    }[name]


@pytest.mark.parametrize(
    "name",
    ["forest", "boosting", "histogram", "search", "ridge", "lightgbm", "xgboost", "catboost"],
)
def test_nested_estimators_are_built_again_and_predict_the_same(reread, name):
    model = pipeline.make_pipeline(preprocessing.FunctionTransformer(np.log), make(name))
    again = reread(model).component(str(model))
    np.testing.assert_array_equal(again.fit(X, Y).predict(X), model.fit(X, Y).predict(X))


def test_a_recipe_comes_back_and_a_spec_stays_text(reread):
    back = reread("ridge")
    assert (back.study, back.recipe) == ("predict", {"model": "m", "seed": 1})
    assert back.component("ridge") == "ridge"


@given(st.lists(st.tuples(st.floats(), st.none() | st.text(), st.integers(-9, 9)), max_size=6))
def test_tables_come_back_exactly(reread, rows):
    frame = pd.DataFrame(rows, columns=["x", "text", 3]).astype({"x": float, "text": "str", 3: int})
    frame = frame.assign(kind=frame.text.astype("category"), n=frame[3].astype("Int64"))
    tables = {"plain": frame, "indexed": frame.set_index("text"), "empty": frame[[]]}
    back = reread(None, tables=tables)
    for name, table in tables.items():
        pd.testing.assert_frame_equal(back.tables[name], table, check_exact=True)


def test_what_cannot_be_stored_is_named_and_the_tables_are_kept(reread):
    back = reread(model := Mine(lambda x: x))
    pd.testing.assert_frame_equal(back.tables["training"], TABLES["training"])
    with pytest.raises(InputError, match="a function cannot be stored"):
        back.component(str(model))


def test_classes_of_unregistered_plugins_are_not_trusted(reread, path):
    assert reread(Mine([1, 2])).component("Mine(weights=[1, 2])").weights == [1, 2]
    with pytest.raises(InputError, match="not part of a registered plugin"):
        SavedModel.read(path, Registry()).component("Mine(weights=[1, 2])")


def test_the_wrong_estimator_is_named(reread):
    forged = replacing(b'"sklearn.linear_model._ridge","Ridge"', b'"sklearn.svm._classes","SVC"')
    with pytest.raises(InputError, match="holds a SVC in its place"):
        reread(linear_model.Ridge(), {"model.json": forged}).component("Ridge()")


def test_a_later_format_is_refused(reread):
    with pytest.raises(InputError, match="later traitwise"):
        reread("ridge", {"model.json": replacing(b'"format":2', b'"format":3')})


@pytest.mark.parametrize(
    "form",
    [
        ["object", "subprocess", "Popen", {"args": "true"}],
        ["object", "sklearn.pipeline", "Parallel", {}],
        ["object", "sklearn.pipeline", "make_pipeline", {}],
        ["object", "sklearn.feature_extraction.text", "CountVectorizer", {"input": "filename"}],
        ["object", "sklearn.pipeline", "Pipeline", {"steps": ["list"], "memory": "cache"}],
        ["object", "lightgbm.sklearn", "LGBMRegressor", {"forcedsplits_filename": "notes"}],
        ["object", "traitwise.components", "Component", {"name": "", "factory": "os:getcwd"}],
        ["ufunc", "save"],
        ["array", "O", [1], "C", 0, 8],
        ["objects", [10**12]],
    ],
)
def test_a_file_can_name_only_trusted_things(reread, form):
    forged = b'"instances":' + json.dumps({"it": form}).encode()
    back = reread(None, {"model.json": replacing(b'"instances":{}', forged)})
    with pytest.raises(InputError, match="cannot be built again"):
        back.component("it")


@given(st.data())
@settings(max_examples=150)
def test_mangled_models_give_a_result_or_a_clear_error(reread, data):
    with suppress(InputError):
        change = {"model.json": lambda text: data.draw(mangled(text.decode())).encode()}
        back = reread(Mine(X), change)
        assert back.describe()
        back.component(str(Mine(X)))


def test_other_files_are_refused(reread, path, registry):
    reread(None)
    for content in (b"", b"\x80\x04K\x01.", path.read_bytes()[:300]):
        path.write_bytes(content)
        with pytest.raises(InputError, match="not a traitwise model"):
            SavedModel.read(path, registry)
