"""SM1 to SM5 of Lailvaux et al. (2022): one base layer under five meta layers."""

from typing import Any

from traitwise_methods.learning.forest import ExtraTrees, GradientBoosting, RandomForest
from traitwise_methods.learning.tuning import Tuned
from traitwise_plugins.regressors import SVR_GRID
from traitwise_plugins.regressors.boosting import XGBoost
from traitwise_plugins.regressors.stack import Stack
from traitwise_plugins.regressors.svr import SupportVectors


def _stack(meta: str, trees: int, seed: int | None) -> Stack:
    base: dict[str, Any] = {
        "xgboost": XGBoost(random_state=seed),
        "random-forest": RandomForest(trees, random_state=seed),
        "gradient-boosting": GradientBoosting(random_state=seed),
        "extra-trees": ExtraTrees(trees, random_state=seed),
    }
    metas = base | {"svr": Tuned(SupportVectors(), SVR_GRID)}
    return Stack(list(base.values()), metas[meta], passthrough=True)


def sm1(n_estimators: int = 1000, random_state: int | None = None) -> Stack:
    return _stack("extra-trees", n_estimators, random_state)


def sm2(n_estimators: int = 1000, random_state: int | None = None) -> Stack:
    return _stack("gradient-boosting", n_estimators, random_state)


def sm3(n_estimators: int = 1000, random_state: int | None = None) -> Stack:
    return _stack("random-forest", n_estimators, random_state)


def sm4(n_estimators: int = 1000, random_state: int | None = None) -> Stack:
    return _stack("xgboost", n_estimators, random_state)


def sm5(n_estimators: int = 1000, random_state: int | None = None) -> Stack:
    return _stack("svr", n_estimators, random_state)
