"""Boosted trees from their own libraries, each on one thread and writing no files."""

from typing import Any

from traitwise_plugins.regressors.limits import check_limits


def xgboost(
    n_estimators: int = 100,
    learning_rate: float = 0.1,
    max_depth: int = 6,
    min_child_weight: float = 5,
    subsample: float = 0.9,
    random_state: int | None = None,
) -> Any:
    """XGBoost, by default with the settings of Lailvaux et al. (2022)."""
    check_limits(settings := dict(locals()))
    from xgboost import XGBRegressor

    return XGBRegressor(**settings, tree_method="hist", max_bin=500, n_jobs=1)


def lightgbm(
    n_estimators: int = 200,
    learning_rate: float = 0.05,
    num_leaves: int = 31,
    min_samples_leaf: int = 5,
    random_state: int | None = None,
) -> Any:
    """LightGBM, with leaves small enough for tables of a few dozen species."""
    check_limits(locals())
    from lightgbm import LGBMRegressor

    return LGBMRegressor(
        n_estimators=n_estimators,
        learning_rate=learning_rate,
        num_leaves=num_leaves,
        min_child_samples=min_samples_leaf,
        random_state=None if random_state is None else random_state % 2**31,
        n_jobs=1,
        verbose=-1,
    )


def catboost(
    n_estimators: int = 300,
    learning_rate: float = 0.08,
    max_depth: int = 6,
    random_state: int | None = None,
) -> Any:
    """CatBoost."""
    check_limits(settings := dict(locals()))
    from catboost import CatBoostRegressor

    return CatBoostRegressor(
        **settings, thread_count=1, verbose=False, allow_writing_files=False, allow_const_label=True
    )
