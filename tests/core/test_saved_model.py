import json
import zipfile
from contextlib import suppress
from typing import NamedTuple

import attrs
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import ensemble, linear_model, model_selection, pipeline, preprocessing, svm
from sklearn.base import BaseEstimator

from tests.support.mangling import mangled
from traitwise import Component, InputError, Registry, SavedModel, Tree, hookimpl

X = np.random.default_rng(0).uniform(size=(60, 3))
Y = X @ [1, 2, 3]
TABLES = {"training": pd.DataFrame({"species": ["a", None], "svl": [0.1, np.nan]})}
TREE = Tree([-1, 0, 1, 1, 0], [0, 1, 1, 1, 2], ["a", "b", "c"])


@attrs.frozen
class Record:
    weights: np.ndarray
    tree: Tree
    _extra: dict


class Pair(NamedTuple):
    left: object
    right: object


class Indexed(BaseEstimator):
    def check_loaded(self):
        if self.position_ < 0:
            raise ValueError


class Plugin:
    @hookimpl
    def traitwise_regressors(self):
        return [Component("record", "Makes this module a plugin's.", Record)]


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

    def through_a_file(fitted, changes=(), tables=TABLES):
        SavedModel("predict", {"model": "m", "seed": np.int64(1)}, tables, fitted).write(path)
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
        "boosting": ensemble.GradientBoostingRegressor(n_estimators=3),
        "histogram": ensemble.HistGradientBoostingRegressor(max_iter=3),
        "search": model_selection.GridSearchCV(svm.SVR(), {"C": [1, 2]}, cv=2),
        "ridge": linear_model.RidgeCV(),
    }[name]


@pytest.mark.parametrize(
    "name",
    ["forest", "boosting", "histogram", "search", "ridge", "lightgbm", "xgboost", "catboost"],
)
def test_nested_estimators_predict_the_same(reread, name):
    model = pipeline.make_pipeline(preprocessing.FunctionTransformer(np.log), make(name)).fit(X, Y)
    back = reread({"svl": [model]})
    assert back.why_refit is None
    np.testing.assert_array_equal(back.fitted["svl"][0].predict(X), model.predict(X))


def test_records_arrays_and_trees(reread):
    extra = {("a", 1): {2.5, None}, "inf": -np.inf, "n": np.int32(3), "slice": slice(1, None)}
    back = reread(Pair(Record(np.asfortranarray(X), TREE, extra), TREE))
    assert (back.study, back.recipe) == ("predict", {"model": "m", "seed": 1})
    record, tree = back.fitted.left, back.fitted.right
    assert record.tree is tree
    assert (tree.newick(), record._extra) == (TREE.newick(), extra)
    assert np.isfortran(record.weights)
    np.testing.assert_array_equal(record.weights, X)


@given(st.lists(st.tuples(st.floats(), st.none() | st.text(), st.integers(-9, 9)), max_size=6))
def test_tables_come_back_exactly(reread, rows):
    frame = pd.DataFrame(rows, columns=["x", "text", 3]).astype({"x": float, "text": "str", 3: int})
    frame = frame.assign(kind=frame.text.astype("category"), n=frame[3].astype("Int64"))
    tables = {"plain": frame, "indexed": frame.set_index("text"), "empty": frame[[]]}
    back = reread(None, tables=tables)
    for name, table in tables.items():
        pd.testing.assert_frame_equal(back.tables[name], table, check_exact=True)


def test_what_cannot_be_stored_is_refitted(reread):
    back = reread([lambda x: x])
    assert back.fitted is None
    assert "a function cannot be stored" in back.why_refit
    pd.testing.assert_frame_equal(back.tables["training"], TABLES["training"])


def test_records_of_unregistered_plugins_are_not_trusted(reread, path):
    assert reread(Pair(1, 2)).fitted == (1, 2)
    assert "not part of a registered plugin" in SavedModel.read(path, Registry()).why_refit


def test_other_versions_and_moved_classes_are_refitted(reread):
    model = linear_model.Ridge().fit(X, Y)
    for part, old, new, why in [
        ("model.json", b'"traitwise":"', b'"traitwise":"0.0.', "saved by traitwise 0.0."),
        ("fitted.json", b'_ridge":"', b'_ridge":"0.', "another version of sklearn"),
        ("fitted.json", b'"Ridge"', b'"Gone"', "no model class Gone"),
    ]:
        back = reread(model, {part: replacing(old, new)})
        assert back.fitted is None
        assert why in back.why_refit
    with pytest.raises(InputError, match="later traitwise"):
        reread(model, {"model.json": replacing(b'"format":1', b'"format":2')})


@pytest.mark.parametrize(
    "form",
    [
        ["object", "subprocess", "Popen", {"args": "true"}],
        ["object", "sklearn.pipeline", "Parallel", {}],
        ["object", "sklearn.pipeline", "make_pipeline", {}],
        ["object", "sklearn.feature_extraction.text", "CountVectorizer", {"input": "filename"}],
        ["object", "sklearn.pipeline", "Pipeline", {"steps": ["list"], "memory": "cache"}],
        ["object", "sklearn.linear_model._ridge", "Ridge", {"predict": ["ufunc", "log"]}],
        ["object", "traitwise.components", "Component", {"name": "", "factory": "os:getcwd"}],
        ["ufunc", "save"],
        ["array", "O", [1], "C", 0, 8],
        ["range", 0, 10**15, 1],
        ["objects", [10**12]],
    ],
)
def test_a_file_can_name_only_trusted_things(reread, form):
    document = json.dumps({"stamps": {}, "fitted": form}).encode()
    back = reread(X, {"fitted.json": lambda _: document})
    assert back.fitted is None
    assert back.why_refit


@pytest.mark.parametrize(
    ("name", "part", "old", "new"),
    [
        ("forest", "fitted.bin", np.int64(1).tobytes(), np.int64(10**9).tobytes()),
        ("forest", "fitted.bin", np.int64(1).tobytes(), np.int64(0).tobytes()),
        ("forest", "fitted.json", b'"decision-tree",3', b'"decision-tree",99'),
        ("search", "fitted.json", b'"kernel":"rbf"', b'"kernel":"precomputed"'),
        ("lightgbm", "fitted.bin", b"max_feature_idx=2", b"max_feature_idx=0"),
        ("lightgbm", "fitted.bin", b"left_child=-1", b"left_child=99"),
        ("xgboost", "fitted.bin", b'"left_children":[1', b'"left_children":[0'),
    ],
)
def test_indices_that_lead_astray_are_caught(reread, name, part, old, new):
    model = make(name).fit(X, Y)
    if name == "search":
        model = model.best_estimator_
    if name == "forest":
        model = model.estimators_[0]
    assert "damaged" in reread(model, {part: replacing(old, new)}).why_refit


def test_a_fitted_estimator_checks_itself_on_loading(reread):
    estimator = Indexed()
    assert reread(estimator).why_refit is None
    estimator.position_ = -1
    assert reread(estimator).why_refit


def test_a_phylogeny_out_of_order_is_caught(reread):
    change = replacing(TREE.parents.tobytes(), np.array([-1, 0, 4, 1, 0]).tobytes())
    assert "phylogeny" in reread(TREE, {"fitted.bin": change}).why_refit


@given(st.data(), st.sampled_from(["model.json", "fitted.json"]))
@settings(max_examples=150)
def test_mangled_models_give_a_result_or_a_clear_error(reread, data, part):
    with suppress(InputError):
        fitted = Record(X, TREE, {"frame": TABLES["training"]})
        back = reread(fitted, {part: lambda text: data.draw(mangled(text.decode())).encode()})
        assert back.describe()


def test_other_files_are_refused(reread, path, registry):
    reread(X)
    for content in (b"", b"\x80\x04K\x01.", path.read_bytes()[:300]):
        path.write_bytes(content)
        with pytest.raises(InputError, match="not a traitwise model"):
            SavedModel.read(path, registry)
