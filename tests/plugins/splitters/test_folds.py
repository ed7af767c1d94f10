import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, KFold, cross_validate

from tests.support.trees import trees
from traitwise import InputError, Registry, phylo
from traitwise_plugins.evaluation.schemes import unit_of
from traitwise_plugins.splitters.clade import CladeFolds

TREE = phylo.pure_birth(30, np.random.default_rng(0))
X = pd.DataFrame({"x": np.arange(60.0)}, index=np.repeat(TREE.tip_names, 2))
Y = X["x"].to_numpy() % 7
SPECS = ["random", "holdout", "species", "leave-one-species-out", "clade", "phylo-buffer"]


def build(spec, tree=TREE):
    return Registry.installed().choose("splitter", spec).build(tree=tree, random_state=0)


@pytest.mark.parametrize("spec", SPECS)
def test_works_in_cross_validate_by_index_or_groups(spec):
    by_index = cross_validate(Ridge(), X, Y, cv=build(spec))["test_score"]
    by_groups = cross_validate(Ridge(), X.to_numpy(), Y, groups=X.index, cv=build(spec))
    assert by_index == pytest.approx(by_groups["test_score"])
    assert len(by_index) == build(spec).get_n_splits(X)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("splitter", "unit"), [(KFold(3), "rows"), (GroupKFold(3), "species")])
def test_scikit_learns_splitters_say_what_they_hold_out(splitter, unit):
    assert unit_of(splitter) == unit


@pytest.mark.parametrize("spec", SPECS)
def test_unmeasured_rows_are_in_no_fold(spec):
    y = np.where(np.arange(60) < 9, np.nan, Y)
    assert min(np.append(*split).min() for split in build(spec).split(X, y)) == 9


@pytest.mark.parametrize(("spec", "count"), [("random", 6), ("species", 3), ("clade", 3)])
def test_small_tables_get_fewer_folds(spec, count):
    assert build(spec).get_n_splits(X[:6]) == count


def test_holdout_tests_a_quarter():
    assert [len(test) for _, test in build("holdout(repeats=3)").split(X)] == [15] * 3


def test_spellings_of_one_species_stay_together():
    groups = ["Anolis sagrei", "anolis_sagrei", "B b", "", ""]
    splits = build("leave-one-species-out").split(np.zeros((5, 1)), groups=groups)
    assert sorted(list(test) for _, test in splits) == [[0, 1], [2], [3], [4]]


@given(trees(min_tips=4, max_tips=25), st.integers(2, 6))
def test_no_clade_that_fits_a_fold_is_divided(tree, folds):
    tests = [t for _, t in CladeFolds(folds, tree).split(tree.tip_names, groups=tree.tip_names)]
    fold_of = {tip: fold for fold, test in enumerate(tests) for tip in test}
    assert len(tests) == min(folds, tree.n_tips)
    for start, stop in tree.tip_ranges:
        if stop - start <= tree.n_tips // folds:
            assert len({fold_of[tip] for tip in range(start, stop)}) == 1


@pytest.mark.parametrize(
    ("spec", "rows", "message"),
    [
        ("random(folds=1)", X, "folds: the least allowed is 2"),
        ("species(folds=many)", X, "folds: expected a number"),
        ("phylo-buffer(level=strng)", X, "did you mean 'strong'"),
        ("species", X.to_numpy(), "needs each row's species"),
        ("species", X[:2], "Only one species"),
        ("random", X[:1], "at least 2 measured rows"),
    ],
)
def test_mistakes_are_named(spec, rows, message):
    with pytest.raises(InputError, match=message):
        list(build(spec).split(rows))
