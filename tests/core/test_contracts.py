"""Every built-in keeps its contract, and each kind of fault is caught and named."""

import threading

import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import KFold

from traitwise import Choice, Component, Reader, Registry
from traitwise.hookspecs import ROLES
from traitwise.testing import assert_contract, check
from traitwise.testing.checking import RULES

REGISTRY = Registry.installed()
# Studies are checked in tests/packaging, as each runs its demo twice.
BUILT_IN = [
    (role, entry.component.name)
    for role in ROLES.keys() - {"study"}
    for entry in REGISTRY.entries(role)
    if entry.origin == "traitwise"
]
QUICKER = {f"sm{number}": f"sm{number}(n_estimators=10)" for number in range(1, 6)}


@pytest.mark.parametrize(("role", "name"), sorted(BUILT_IN))
def test_built_in(role, name):
    assert_contract(role, QUICKER.get(name, name), REGISTRY)


def test_every_role_has_rules_and_every_plugin_loads():
    assert RULES.keys() == ROLES.keys()
    assert not REGISTRY.failures


@pytest.mark.parametrize(
    ("role", "instance"),
    [
        ("regressor", LinearRegression()),
        ("classifier", LogisticRegression()),
        ("imputer", SimpleImputer()),
        ("splitter", KFold()),
    ],
)
def test_scikit_learn_instances_pass(role, instance):
    assert_contract(role, instance)


class Sound(RegressorMixin, BaseEstimator):
    def __init__(self, tree=None):
        self.tree = tree

    def fit(self, X, y):
        self.mean_ = y.mean()
        return self

    def predict(self, X):
        return self.mean_ + np.asarray(X, dtype=float)[:, 0]


def altered(base, **methods):
    return type("Altered", (base,), methods)


def centres_in_place(self, X, y):
    X -= X.mean(axis=0)
    return Sound.fit(self, X, y)


def accumulates(self, X, y):
    self.mean_ = getattr(self, "mean_", 0) + y.mean()
    return self


def overlapping(self, X, y=None, groups=None):
    return ((np.arange(len(X)), test) for _, test in KFold().split(X))


class Locked(Sound):
    def __init__(self):
        self.lock = threading.Lock()


class Pooled:
    def measure(self, first, between, second):
        return np.abs(between).sum(axis=(1, 2)) / np.abs(between).sum()


class FirstCodes:
    def embed(self, states):
        return np.column_stack([states.sum(axis=1), states[:, 0]])


REGRESSORS = [
    ("factory", "No module named 'absent'", "absent:Model", {}),
    ("factory", "give LinearRegression without ()", LinearRegression(), {}),
    ("methods", "lacks fit, predict", lambda: object(), {}),
    ("declaration", "no tree parameter", LinearRegression, {"needs": {"tree"}}),
    ("travels to workers", "cannot pickle", Locked, {}),
    ("shapes", "(20, 1), not (20,)", altered(Sound, predict=lambda _, X: X[:, :1]), {}),
    ("shapes", "did not return self", altered(Sound, fit=lambda *_: None), {}),
    ("shapes", "'index' (in test_contracts.py", altered(Sound, fit=lambda _, X, y: X.index), {}),
    (
        "determinism",
        "two runs",
        altered(Sound, predict=lambda _, X: np.random.default_rng().random(len(X))),
        {},
    ),
    ("inputs unchanged", "changed what it was given", altered(Sound, fit=centres_in_place), {}),
    ("fresh in every fold", "an earlier fit", altered(Sound, fit=accumulates), {}),
    (
        "new rows stand alone",
        "the other new rows",
        altered(Sound, predict=lambda _, X: X[:, 0] - X[:, 0].mean()),
        {},
    ),
    ("row order", "reversed", altered(Sound, fit=lambda s, X, y: Sound.fit(s, X, y[:9])), {}),
    ("accepts missing values", "NaN", Sound, {"accepts": {"missing"}}),
    ("accepts categories", "could not convert", Sound, {"accepts": {"categories"}}),
    ("uses the tree", "same result", Sound, {"needs": {"tree"}}),
    ("grid", "Invalid parameter 'depth'", Sound, {"grid": {"depth": [1, 2]}}),
]
OTHERS = [
    ("splitter", "disjoint folds", "in both", lambda: altered(KFold, split=overlapping)(), {}),
    ("splitter", "whole species", "in both", lambda: KFold(), {"needs": {"species"}}),
    ("splitter", "shapes", "says 9", lambda: altered(KFold, get_n_splits=lambda *_: 9)(), {}),
    (
        "imputer",
        "shapes",
        "changed measured cells",
        altered(SimpleImputer, transform=lambda _, X: np.nan_to_num(X).round()),
        {},
    ),
    (
        "classifier",
        "shapes",
        "do not sum to 1",
        altered(LogisticRegression, predict_proba=LogisticRegression.decision_function),
        {},
    ),
    ("integration_statistic", "resamples stand alone", "the other resamples", Pooled, {}),
    ("embedding", "states are unordered", "renumbering", FirstCodes, {}),
]


@pytest.mark.parametrize(
    ("role", "rule", "message", "factory", "declared"),
    [*(("regressor", *case) for case in REGRESSORS), *OTHERS],
)
def test_a_fault_breaks_the_right_rule_first(role, rule, message, factory, declared):
    choice = Choice(role, Component("faulty", "", factory, **declared), "faulty")
    first = next(verdict for verdict in check(role, choice, REGISTRY) if not verdict.passed)
    assert first.rule == rule
    assert message in first.problem


def test_a_reader_must_refuse_with_an_input_error():
    reader = altered(object, recognises=lambda *_: True, read=lambda _, path: int(path.read_text()))
    choice = Choice("reader", Reader("faulty", "", reader, produces="Trees"), "faulty")
    with pytest.raises(AssertionError, match=r"bad input: it raised ValueError(.|\n)*InputError"):
        assert_contract("reader", choice, REGISTRY)
