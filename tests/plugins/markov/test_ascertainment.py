import itertools

import attrs
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.calibration.phenome_kept import kept_matrix
from tests.support.trees import trees
from traitwise import InputError, phylo
from traitwise.contracts import CharacterFit
from traitwise_methods import markov
from traitwise_methods.markov.adaptive.candidates import Candidates
from traitwise_methods.markov.ascertainment import COPIES, chance_kept, copies_seen
from traitwise_methods.markov.process import with_diagonal

RULES = st.sampled_from(["variable", "informative"])


@st.composite
def characters(draw):
    """On five tips, one of which may be unscored; with equal, unequal or hidden rates."""
    tree = draw(trees(max_tips=5).filter(lambda tree: tree.n_tips >= 5 and tree.lengths[1:].all()))
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    observed = np.array(draw(st.sampled_from([[0, 1], [0, 1, 2], [0, 1, 0, 1]])))
    size, equal = len(observed), draw(st.booleans())
    rates = with_diagonal(np.ones((size, size)) if equal else rng.random((size, size)))
    root = np.full(size, 1 / size) if equal else rng.dirichlet(np.ones(size))
    tips = np.eye(observed.max() + 1, dtype=bool)[np.arange(tree.n_tips) % 2]
    tips[4] |= draw(st.booleans())
    return tree, CharacterFit(tips[:, observed], rates / tree.lengths.sum(), root, 0, 1, observed)


def by_enumeration(tree, fit, kept):
    states, scored, total = np.eye(fit.observed.max() + 1, dtype=bool), ~fit.tips.all(axis=1), 0
    for pattern in itertools.product(states, repeat=scored.sum()):
        if copies_seen(np.array(pattern)) >= COPIES[kept]:
            tips = fit.tips.copy()
            tips[scored] = np.array(pattern)[:, fit.observed]
            total += np.exp(markov.Process.of(tree, attrs.evolve(fit, tips=tips)).log_likelihood)
    return total


@given(characters(), RULES)
def test_the_conditioned_likelihood_equals_enumeration(character, kept):
    tree, fit = character
    chance = by_enumeration(tree, fit, kept)
    assert chance_kept(tree, fit, kept) == pytest.approx(chance, rel=1e-8)
    candidates, rng = Candidates(tree, [fit], [fit], kept), np.random.default_rng(0)
    [found] = candidates.log_likelihoods(np.array([0]), candidates.speeds[:1], tree.lengths, rng)
    exact = markov.Process.of(tree, fit).log_likelihood - np.log(chance)
    # The chain leaves out runs of a hundred failures.
    assert exact + np.log1p(-((1 - chance) ** 100)) - 1e-6 <= found <= exact + 1e-6


@given(characters(), RULES)
def test_the_tallies_give_the_slope_of_the_conditioned_likelihood(character, kept):
    """Fisher's identity, which holds only if maps and failed tries are both drawn rightly."""
    tree, fit = character
    candidates, forms = Candidates(tree, [fit], [fit], kept), np.zeros(3000, dtype=np.int64)
    speeds, rng = candidates.speeds[forms], np.random.default_rng(0)
    around = speeds[:2] * np.exp([-0.01, 0.01])
    [slope] = np.diff(candidates.log_likelihoods(forms[:2], around, tree.lengths, rng)) / 0.02
    if chance_kept(tree, fit, kept) > 1e-3:
        found = candidates.tally(forms, speeds, tree.lengths, rng)
        slopes = found.by_character - speeds * (found.exposures @ tree.lengths)
        assert slopes.mean() == pytest.approx(slope, abs=5 * slopes.std() / len(forms) ** 0.5)


def test_a_fit_is_conditioned_when_asked():
    tree, matrix = markov.simulate(tips=12, characters=8, rate=0.4)
    states = matrix.loc[:, matrix.sum().between(2, 10)].iloc[:, 0]
    plain, kept = (markov.fit(states, tree, kept=rule) for rule in ("all", "variable"))
    assert kept.rates.iloc[0, 1] < plain.rates.iloc[0, 1]
    process = markov.Process.of(tree, kept.selection.fit)
    chance = chance_kept(tree, kept.selection.fit, "variable")
    assert kept.log_likelihood == pytest.approx(process.log_likelihood - np.log(chance))
    with pytest.raises(InputError, match="not variable"):
        markov.fit(pd.Series(0, tree.tip_names), tree, kept="variable")


@pytest.mark.parametrize("kept", COPIES)
def test_rates_are_right_however_the_characters_were_kept(kept):
    rng = np.random.default_rng(0)
    tree = phylo.pure_birth(30, rng)
    reconstruction = markov.reconstruct(kept_matrix(tree, kept, rng, 200, 1.5), tree, "er")
    assert reconstruction.kept == kept
    found = markov.rates(reconstruction, markov.Adaptive(150, 0)).overall
    assert found.rate_per_character[0] * tree.lengths.sum() == pytest.approx(1.5, rel=0.2)


def test_one_stray_in_a_large_matrix_does_not_change_its_kind():
    constant, informative = np.eye(2, dtype=bool)[[[0, 0, 0, 0], [0, 0, 1, 1]]]
    assert markov.how_kept([constant] + [informative] * 60) == "informative"
    assert markov.how_kept([constant] + [informative] * 20) == "all"
