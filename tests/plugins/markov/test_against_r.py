"""Values for made-up inputs from phytools 2.5.2, corHMM 2.8 and stats, under R 4.5.3."""

import numpy as np
import pandas as pd
import pytest

from tests.support.trees import parse_newick
from traitwise import InputError
from traitwise_methods import markov
from traitwise_methods.markov.bandwidths import SELECTORS
from traitwise_methods.markov.process import with_diagonal

[TREE] = parse_newick(
    "((((a:1,b:1):2,(c:0.5,d:2.5):0.5):1,(e:3,f:2):1):2,"
    "(((g:1,h:1):1,i:2):3,((j:2,k:1):1,l:3):2):1);"
)
STATES = pd.Series(list("xxxyxxzzyyyy"), list("abcdefghijkl"))
BINARY = np.eye(2, dtype=bool)[[0, 0, 0, 1, 0, 0, 1, 1, 0, 1, 1, 1]]


def test_fits_and_ancestral_states_are_those_of_phytools():
    equal, symmetric = (markov.fit(STATES.iloc[::-1], TREE, model) for model in ("er", "sym"))
    assert equal.log_likelihood == pytest.approx(-10.31594122)
    assert equal.rates.loc["x", "y"] == pytest.approx(0.0678839, rel=1e-4)
    assert symmetric.log_likelihood == pytest.approx(-9.66102739)
    assert symmetric.rates.loc["y", ["x", "z"]].tolist() == pytest.approx([0.0911, 0.1011], 1e-3)
    ancestors = equal.ancestral_states
    assert ancestors.loc["a", "l"].tolist() == pytest.approx([0.45720, 0.41501, 0.12779], abs=1e-4)
    assert ancestors.loc["a", "d"].tolist() == pytest.approx([0.98520, 0.01236, 0.00245], abs=1e-4)


def test_species_are_matched_by_name():
    gaps = markov.fit(STATES.where(STATES.index != "c"), TREE)
    assert gaps.log_likelihood == markov.fit(STATES.drop("c"), TREE).log_likelihood
    both = markov.fit(pd.concat([STATES, pd.Series({"A": "y"})]), TREE)
    assert both.selection.fit.tips[0].tolist() == [True, True, False]
    with pytest.raises(InputError, match="stray"):
        markov.fit(STATES.rename({"a": "stray"}), TREE)


def test_hidden_rate_classes_have_the_likelihood_of_corhmm():
    rates = [[0, 0.2, 0.15, 0], [0.1, 0, 0, 0.15], [0.05, 0, 0, 0.13], [0, 0.05, 0.09, 0]]
    observed = np.array([0, 1, 0, 1])
    process = markov.Process(TREE, BINARY[:, observed], with_diagonal(rates), "flat", observed)
    assert process.log_likelihood == pytest.approx(-7.25374139447)
    assert process.ancestral_states()[TREE.tips] == pytest.approx(BINARY * 1.0)
    maps = process.sample(4000, np.random.default_rng(0))
    assert set(maps.states) == set(maps.roots) == {0, 1}
    assert np.diff(maps.offsets).mean() == pytest.approx(process.expected_changes(), rel=0.03)


def test_bandwidths_are_those_of_r():
    sample = np.array([-1.2, 0.3, 0.5, 2.2, -0.7, 1.1, 0.05, 3.4, -2.1, 0.9, 1.7, -0.2])
    found = [SELECTORS[name](sample) for name in ("nrd0", "nrd", "ucv", "bcv", "SJ")]
    assert found == pytest.approx([0.643550, 0.757958, 1.044614, 1.044410, 1.036970], rel=0.01)


def test_the_morphospace_is_that_of_cmdscale():
    states = np.array([[0, 0, 0, 0], [0, 1, 0, 0], [1, 1, 0, 2], [1, 1, 1, 2], [0, 0, 1, 1]])
    x, y = markov.ClassicalScaling().embed(states).T
    assert x == pytest.approx([-1.686258, -0.367972, 1.686258, 1.839858, -1.471887], abs=1e-6)
    assert y == pytest.approx([-0.793725, -1.171690, -0.793725, 1.096097, 1.663044], abs=1e-6)
