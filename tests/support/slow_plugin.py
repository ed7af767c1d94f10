"""A plugin file with a random regressor that can be made slow, and logs where it is fitted."""

import os
import time
from pathlib import Path

from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LinearRegression
from sklearn.utils import resample

import traitwise


class Slow(RegressorMixin, BaseEstimator):
    def __init__(self, random_state=None):
        self.random_state = random_state

    def fit(self, X, y):
        time.sleep(float(os.environ.get("FIT_SECONDS", 0)))
        with Path(os.environ["FIT_LOG"]).open("a") as log:
            print(os.getpid(), file=log)
        self.line_ = LinearRegression().fit(*resample(X, y, random_state=self.random_state))
        return self

    def predict(self, X):
        return self.line_.predict(X)


@traitwise.hookimpl
def traitwise_regressors():
    return [traitwise.Component("slow", "Least squares on a bootstrap sample.", Slow)]


def study(folds):
    """Write a table here, and give the command that compares on it."""
    from traitwise.testing import sample

    data = sample()
    data.traits.iloc[:, :2].assign(force=data.target).to_csv("table.csv")
    plugin = ["--plugin", __file__, "--model", "slow", "--splitter", f"random(folds={folds})"]
    return ["compare", "table.csv", "--targets", "force", *plugin]
