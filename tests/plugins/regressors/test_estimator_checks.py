"""scikit-learn's own checks, on the regressors and the simple imputers."""

import pytest
from sklearn.utils.estimator_checks import check_estimator

from traitwise import Registry
from traitwise_methods.learning.tuning import Tuned
from traitwise_plugins.regressors.linear import Ridge

REGISTRY = Registry.installed()
SPECS = {
    "regressor": [
        *["mean", "ols", "ridge", "elastic-net", "pls", "svr"],
        "random-forest(n_estimators=5)",
        "extra-trees(n_estimators=5)",
        "gradient-boosting(n_estimators=30)",
        "xgboost(n_estimators=10, learning_rate=0.5)",
        "lightgbm(n_estimators=10, learning_rate=0.5)",
        "catboost(n_estimators=10, learning_rate=0.5, max_depth=2)",
        "stack(base=[ridge, pls], passthrough=true)",
    ],
    "meta_regressor": ["nnls", "average"],
    "imputer": ["knn", "mean", "species-mean", "missforest(n_estimators=3)"],
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("role", "spec"), [(r, spec) for r in SPECS for spec in SPECS[r]])
def test_components(role, spec):
    choice = REGISTRY.choose(role, spec)
    check_estimator(choice.build(random_state=0), on_skip=None)


def test_tuned():
    check_estimator(Tuned(Ridge(), {"alpha": [0.1, 10]}), on_skip=None)
