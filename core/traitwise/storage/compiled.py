"""The parts of models that live in compiled code: decision trees, support vectors and boosters.

That code follows stored indices without checking them, so they are checked here, on loading.
"""

import json
import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from traitwise.storage.values import Packer, Unpacker, Unstorable

_PLAIN_LOSSES = ("HalfSquaredError", "AbsoluteError", "HalfBinomialLoss", "HalfPoissonLoss")
_DAMAGED = "its fitted parts are damaged, or of a kind that cannot be checked"


def pack(value: Any, packer: Packer) -> list[Any] | None:
    """The form of a library's compiled object; None for any other value."""
    match type(value).__module__.partition(".")[0], type(value).__name__:
        case "sklearn", "Tree":
            state = value.__getstate__()
            sizes = [value.n_features, value.n_classes.tolist(), value.max_depth]
            nodes = packer.store(state["nodes"].tobytes())
            return ["decision-tree", *sizes, nodes, packer.store(state["values"].tobytes())]
        case "sklearn", "TreePredictor":
            return ["histogram-tree", packer.store(value.nodes.tobytes())]
        case "sklearn", "Bunch":
            return ["bunch", packer.pack(dict(value))]
        case "sklearn", "_PassthroughScorer":
            return ["tuple"]  # A search's own scorer, which predicting does not use.
        case "sklearn", name if name in _PLAIN_LOSSES:
            return ["loss", name]
        case "lightgbm", "Booster":
            return ["lightgbm", packer.store(value.model_to_string().encode())]
        case "xgboost", "Booster":
            return ["xgboost", packer.store(value.save_raw("json"))]
        case "catboost", "CatBoost" | "CatBoostRegressor" | "CatBoostClassifier" as name:
            if not value.is_fitted():
                return ["catboost", name, None]
            with tempfile.TemporaryDirectory() as folder:
                value.save_model(f"{folder}/model")
                return ["catboost", name, packer.store(Path(folder, "model").read_bytes())]
    return None


def unpack(form: Any, unpacker: Unpacker) -> Any:
    """The reverse of `pack`."""
    match form:
        case ["decision-tree", int(width), classes, int(depth), nodes, values]:
            fetched = unpacker.fetch(*nodes), unpacker.fetch(*values)
            return _decision_tree(width, classes, depth, *fetched)
        case ["histogram-tree", nodes]:
            return _histogram_tree(unpacker.fetch(*nodes))
        case ["bunch", items]:
            from sklearn.utils import Bunch

            return Bunch(**unpacker.unpack(items))
        case ["loss", name] if name in _PLAIN_LOSSES:
            from sklearn._loss import loss

            return getattr(loss, name)()
        case ["lightgbm", place]:
            return _lightgbm(str(unpacker.fetch(*place), "utf-8"))
        case ["xgboost", place]:
            return _xgboost(bytes(unpacker.fetch(*place)))
        case ["catboost", "CatBoost" | "CatBoostRegressor" | "CatBoostClassifier" as name, place]:
            import catboost

            model = getattr(catboost, name)(allow_writing_files=False)
            return model.load_model(blob=bytes(unpacker.fetch(*place))) if place else model
    raise Unstorable("it holds something of an unknown kind")


def check_estimator(estimator: Any) -> None:
    """Refuse an estimator whose compiled parts do not agree with the input that it accepts."""
    state = getattr(estimator, "__dict__", {})
    width = state.get("n_features_in_")
    bases = {kind.__name__ for kind in type(estimator).__mro__}
    if "BaseDecisionTree" in bases and "tree_" in state:
        _require(state["tree_"].n_features == width)
    elif "BaseGradientBoosting" in bases and "estimators_" in state:
        stages, start = state["estimators_"], state["init_"]
        _require(stages.shape[1] == state["n_trees_per_iteration_"] == 1)
        _require(type(start).__name__.startswith("Dummy"))
        _require(all(_is(t.tree_, "Tree") and t.tree_.n_features == width for t in stages.flat))
        _require(_is(stages[0, 0], "DecisionTreeRegressor"))
    elif "BaseHistGradientBoosting" in bases and "_predictors" in state:
        _require(state["_preprocessor"] is None and isinstance(width, int))
        trees = [tree for stage in state["_predictors"] for tree in stage]
        _require(all(tree.nodes["feature_idx"].max() < width for tree in trees))
    elif "BaseLibSVM" in bases and "support_" in state:
        count, sizes = len(state["support_"]), state["_n_support"]
        classes = len(sizes) if "BaseSVC" in bases else 2
        pairs = (classes * (classes - 1) // 2,)
        _require(not state["_sparse"] and state["kernel"] in ("rbf", "linear", "poly", "sigmoid"))
        _require("_impl" not in state and len(sizes) == classes > 1 and sizes.min() >= 0)
        _require(state["support_vectors_"].shape == (count, width))
        _require(state["_dual_coef_"].shape == (classes - 1, count))
        _require(state["_intercept_"].shape == pairs)
        _require("BaseSVC" not in bases or sizes.sum() == count)
        _require(state["_probA"].shape == state["_probB"].shape in (pairs, (0,)))


def _is(value: object, name: str) -> bool:
    return type(value).__name__ == name and type(value).__module__.startswith("sklearn.")


def _require(holds: object) -> None:
    if not holds:
        raise Unstorable(_DAMAGED)


def _check_splits(is_split: Any, left: Any, right: Any, feature: Any, width: float) -> None:
    """Every walk must go forwards, so that it ends, and stay within the nodes and the features."""
    count = len(is_split)
    _require(0 < count == len(left) == len(right) == len(feature))
    children = (np.minimum(left, right) > np.arange(count)) & (np.maximum(left, right) < count)
    _require(((children & (feature >= 0) & (feature < width)) == is_split)[is_split].all())


def _decision_tree(width: int, classes: list[int], depth: int, nodes: Any, values: Any) -> Any:
    from sklearn.tree._tree import NODE_DTYPE, Tree

    nodes = np.frombuffer(nodes, NODE_DTYPE)
    left = nodes["left_child"]
    _check_splits(left != -1, left, nodes["right_child"], nodes["feature"], width)
    _require(min(classes) > 0)
    values = np.frombuffer(values).reshape(len(nodes), len(classes), max(classes))
    tree = Tree(width, np.array(classes, dtype=np.intp), len(classes))
    state = {"max_depth": depth, "node_count": len(nodes), "nodes": nodes, "values": values}
    tree.__setstate__(state)
    return tree


def _histogram_tree(data: memoryview) -> Any:
    from sklearn.ensemble._hist_gradient_boosting.common import PREDICTOR_RECORD_DTYPE
    from sklearn.ensemble._hist_gradient_boosting.predictor import TreePredictor

    # A copy, as a view could share its bytes with an array that is changed after the check.
    nodes = np.frombuffer(data, PREDICTOR_RECORD_DTYPE).copy()
    is_split = nodes["is_leaf"] == 0
    _check_splits(is_split, nodes["left"], nodes["right"], nodes["feature_idx"], np.inf)
    _require(not nodes["is_categorical"].any())
    no_categories = np.zeros((0, 8), dtype=np.uint32)
    return TreePredictor(nodes, no_categories, no_categories)


def _lightgbm(text: str) -> Any:
    import lightgbm

    _require("\r" not in text and "\0" not in text)
    body = text.partition("\nend of trees")[0]
    # Given the trees' sizes, LightGBM parses them in threads, where an error ends the process.
    body = re.sub(r"(?m)^tree_sizes=.*\n", "", body)
    header, *trees = map(_fields, body.split("\nTree="))
    width = int(header["max_feature_idx"]) + 1
    _require(header["num_class"] == header["num_tree_per_iteration"] != "0")
    _require(header.get("objective", "").startswith("multiclass") == (header["num_class"] != "1"))
    for tree in trees:
        leaves = int(tree["num_leaves"])
        _require(len(tree["leaf_value"].split()) == leaves > 0 and tree["is_linear"] == "0")
        if leaves > 1:
            left, right, feature, rule = (
                np.array(tree[key].split(), dtype=np.int64)
                for key in ("left_child", "right_child", "split_feature", "decision_type")
            )
            # Leaves are numbered -1, -2 and so on; here they go after the splits.
            children = [np.where(side < 0, leaves - 2 - side, side) for side in (left, right)]
            padded = (np.append(array, [0] * leaves) for array in (*children, feature))
            left, right, feature = padded
            _check_splits(np.arange(2 * leaves - 1) < leaves - 1, left, right, feature, width)
            if (rule & 1).any():
                _check_categories(tree, rule & 1 == 1)
    return lightgbm.Booster(model_str=f"{body}\nend of trees\n\n{text.splitlines()[-1]}\n")


def _fields(block: str) -> dict[str, str]:
    pairs = [line.partition("=")[::2] for line in block.split("\n") if line]
    _require(len(dict(pairs)) == len(pairs) and "\n\n" not in block.strip())
    return dict(pairs)


def _check_categories(tree: dict[str, str], by_category: Any) -> None:
    sets = np.array(tree["threshold"].split(), dtype=float)[by_category]
    bounds = np.array(tree["cat_boundaries"].split(), dtype=np.int64)
    _require(len(bounds) == int(tree["num_cat"]) + 1 and 0 <= sets.min() <= sets.max())
    _require(sets.max() < len(bounds) - 1 and bounds[0] == 0 and (np.diff(bounds) >= 0).all())
    _require(bounds[-1] == len(tree["cat_threshold"].split()))


def _xgboost(data: bytes) -> Any:
    import xgboost

    document = json.loads(data)
    booster, sizes = (document["learner"][k] for k in ("gradient_booster", "learner_model_param"))
    model = booster["model"]
    _require(booster["name"] == "gbtree" and len(model["tree_info"]) == len(model["trees"]))
    _require(set(model["tree_info"]) <= set(range(min(max(int(sizes["num_class"]), 1), 10_000))))
    _require(model["iteration_indptr"] == sorted(model["iteration_indptr"]))
    _require(model["iteration_indptr"][0] == 0)
    for number, tree in enumerate(model["trees"]):
        keys = ("left_children", "right_children", "split_indices", "parents")
        left, right, feature, parents = (np.array(tree[key], dtype=np.int64) for key in keys)
        _check_splits(left != -1, left, right, feature, int(sizes["num_feature"]))
        _require(tree["id"] == number and not tree["categories_nodes"])
        _require(not any(tree["split_type"]) and int(tree["tree_param"]["size_leaf_vector"]) <= 1)
        _require(((parents[1:] >= 0) & (parents[1:] < len(left))).all())
        _require((right == left + 1)[left != -1].all())
    # Written again, so that the library reads exactly what was checked.
    return xgboost.Booster(
        model_file=bytearray(json.dumps(document, separators=(",", ":")), "ascii")
    )
