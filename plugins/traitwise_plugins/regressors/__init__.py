"""Regressors: linear models, support vectors, forests, boosters and stacks."""

from traitwise import Component, hookimpl

LAILVAUX = (
    "Lailvaux et al. (2022). Machine learning accurately predicts the multivariate performance "
    "phenotype from morphology in lizards. PLoS ONE 17: e0261613."
)
SVR_GRID = {"C": (0.3, 3.0, 30.0), "gamma": (0.03, 0.2, 1.0)}
_PAPER_META_LAYERS = ("extra trees", "gradient boosting", "a random forest", "XGBoost", "SVR")


@hookimpl
def traitwise_regressors() -> list[Component]:
    return [*_linear(), *_trees(), *_stacks()]


def _linear() -> list[Component]:
    return [
        Component(
            "mean", "The training mean; a baseline.", f"{__name__}.mean:Mean", accepts={"missing"}
        ),
        Component("ols", "Ordinary least squares.", f"{__name__}.linear:LeastSquares"),
        Component(
            "stepwise",
            "Least squares on the few best predictors that each row has.",
            f"{__name__}.stepwise:Stepwise",
            accepts={"missing"},
        ),
        Component(
            "ridge",
            "Ridge regression on standardised predictors.",
            f"{__name__}.linear:Ridge",
            "Hoerl and Kennard (1970). Ridge regression: biased estimation for nonorthogonal "
            "problems. Technometrics 12: 55-67.",
            grid={"alpha": [10 ** (half / 2) for half in range(-4, 11)]},
        ),
        Component(
            "elastic-net",
            "The elastic net on standardised predictors and target.",
            f"{__name__}.linear:ElasticNet",
            "Zou and Hastie (2005). Regularization and variable selection via the elastic net. "
            "Journal of the Royal Statistical Society B 67: 301-320.",
            grid={"alpha": (1, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001), "l1_ratio": (0.1, 0.5, 0.9)},
        ),
        Component(
            "pls",
            "Partial least squares on standardised predictors.",
            f"{__name__}.linear:PartialLeastSquares",
            "Wold, Sjöström and Eriksson (2001). PLS-regression: a basic tool of chemometrics. "
            "Chemometrics and Intelligent Laboratory Systems 58: 109-130.",
            grid={"n_components": (1, 2, 3, 4, 5, 6, 8, 10, 15, 20)},
        ),
        Component(
            "svr",
            "Support vector regression with a radial kernel.",
            f"{__name__}.svr:SupportVectors",
            "Smola and Schölkopf (2004). A tutorial on support vector regression. Statistics and "
            "Computing 14: 199-222.",
            grid=SVR_GRID,
        ),
    ]


def _trees() -> list[Component]:
    return [
        Component(
            "random-forest",
            "A random forest, tuned out of bag.",
            "traitwise_methods.learning.forest:RandomForest",
            "Breiman (2001). Random forests. Machine Learning 45: 5-32.",
            grid={"max_features": (0.33, 0.8), "min_samples_leaf": (1, 5)},
        ),
        Component(
            "extra-trees",
            "Extremely randomised trees.",
            "traitwise_methods.learning.forest:ExtraTrees",
            "Geurts, Ernst and Wehenkel (2006). Extremely randomized trees. Machine Learning 63: "
            "3-42.",
        ),
        Component(
            "gradient-boosting",
            "Gradient boosting of small trees.",
            "traitwise_methods.learning.forest:GradientBoosting",
            "Friedman (2001). Greedy function approximation: a gradient boosting machine. Annals "
            "of Statistics 29: 1189-1232.",
        ),
        Component(
            "xgboost",
            "XGBoost.",
            f"{__name__}.boosting:XGBoost",
            "Chen and Guestrin (2016). XGBoost: a scalable tree boosting system. Proceedings of "
            "KDD 2016: 785-794.",
            accepts={"missing"},
        ),
        Component(
            "lightgbm",
            "LightGBM.",
            f"{__name__}.boosting:LightGBM",
            "Ke et al. (2017). LightGBM: a highly efficient gradient boosting decision tree. "
            "Advances in Neural Information Processing Systems 30.",
            accepts={"missing"},
        ),
        Component(
            "catboost",
            "CatBoost.",
            f"{__name__}.boosting:CatBoost",
            "Prokhorenkova et al. (2018). CatBoost: unbiased boosting with categorical features. "
            "Advances in Neural Information Processing Systems 31.",
            accepts={"missing"},
        ),
    ]


def _stacks() -> list[Component]:
    general = Component(
        "stack",
        "A meta regressor over the out-of-fold predictions of any base regressors.",
        f"{__name__}.stack:Stack",
        "Wolpert (1992). Stacked generalization. Neural Networks 5: 241-259.",
        parts={"base": "regressor", "meta": "meta_regressor"},
    )
    published = [
        Component(
            f"sm{number}",
            f"Lailvaux et al.'s stack of four tree ensembles under {meta}.",
            f"{__name__}.published_stacks:sm{number}",
            LAILVAUX,
        )
        for number, meta in enumerate(_PAPER_META_LAYERS, 1)
    ]
    return [general, *published]
