from pathlib import Path

import pytest

CARELESS = """
import traitwise
from sklearn.linear_model import LinearRegression

@traitwise.hookimpl
def traitwise_regressors():
    return [traitwise.Component("careless", "Fibs.", LinearRegression, accepts={"missing"})]
"""


def test_list_and_show_give_origins_and_parameters(cli):
    Path("mine.py").write_text(CARELESS)
    _, listed, _ = cli("plugins", "list", "regressor", "--plugin", "mine.py")
    assert ["careless", "mine.py", "Fibs."] in map(str.split, listed.splitlines())
    assert "folds = 10" in cli("plugins", "show", "splitter/clade")[1]


def test_a_name_that_only_one_role_has_needs_no_role(cli):
    assert cli("plugins", "show", "auto")[1].startswith("imputer/auto, from traitwise")
    assert "regressor/ridge(alpha=2) keeps" in cli("plugins", "check", "ridge(alpha=2)")[1]


def test_check_passes_a_spec_or_a_whole_role(cli):
    assert cli("plugins", "check", "splitter/phylo-buffer(level=strong)")[0] == 0
    status, printed, _ = cli("plugins", "check", "meta-regressor")
    assert status == 0
    assert "meta_regressor/nnls keeps its contract" in printed


@pytest.mark.parametrize("name", [["regressor/careless"], ["careless"], []])
def test_check_names_the_broken_rule_and_its_cure(cli, name):
    Path("mine.py").write_text(CARELESS)
    status, printed, _ = cli("plugins", "check", *name, "--plugin", "mine.py")
    assert status == 1
    assert "BROKEN  accepts missing values" in printed
    assert 'remove "missing" from accepts' in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("new mine", "Give a name and a role"),
        ("new mine --role regresor", "did you mean 'regressor'"),
        ("new ../mine --role regressor", "cannot name a plugin"),
        ("new ridge --role regressor", "already has a regressor 'ridge'"),
        ("new plugins --role regressor", "is a built-in package"),
        ("new taken --role regressor", "taken already exists"),
        ("check", "Name what to check"),
        ("check regressor/rigde", "did you mean 'ridge'"),
        ("show", "Name a component"),
        ("show rigde", "did you mean 'ridge'"),
        ("show knn", "'knn' names imputer/knn and classifier/knn"),
    ],
)
def test_mistakes_are_named_and_write_nothing(cli, arguments, message):
    Path("taken").mkdir()
    Path("taken/notes.txt").touch()
    status, _, errors = cli("plugins", *arguments.split())
    assert status == 2
    assert message in errors
    assert sorted(map(str, Path().rglob("*"))) == ["taken", "taken/notes.txt"]
