import attrs
import numpy as np
import pandas as pd
import pytest

import traitwise
from traitwise import Component, Registry, hookimpl
from traitwise.contracts import CharacterFit
from traitwise.testing import assert_contract
from traitwise_methods import markov
from traitwise_methods.markov.process import with_diagonal

TREE, MATRIX = markov.simulate(tips=20, characters=4, rate=1)


class OnAndOff:
    """A stranger's model: change goes on only in one of two hidden classes."""

    speeds = (2, 0)

    def n_parameters(self, n_states):
        return 0

    def fit(self, tree, tips, root="flat"):
        count = tips.shape[1]
        observed = np.tile(np.arange(count), 2)
        changes = np.kron(np.diag(self.speeds), np.ones((count, count)))
        rates = with_diagonal(changes + np.kron([[0, 5], [5, 0]], np.eye(count)))
        found = markov.Process(tree, tips[:, observed], rates, root, observed)
        return CharacterFit(tips[:, observed], rates, found.root, found.log_likelihood, 0, observed)


def copies(role):
    originals = (entry.component for entry in Registry.installed().entries(role))
    return [attrs.evolve(each, name=f"{each.name}-copy") for each in originals]


class Strangers:
    @hookimpl
    def traitwise_character_models(self):
        return [*copies("character_model"), Component("on-off", "Hidden classes.", OnAndOff)]

    @hookimpl
    def traitwise_rate_estimators(self):
        return copies("rate_estimator")

    @hookimpl
    def traitwise_embeddings(self):
        return copies("embedding")


@pytest.fixture(scope="module")
def registry():
    registry = Registry.installed()
    registry.add(Strangers())
    return registry


@pytest.mark.parametrize("estimator", ["adaptive{}(sweeps=40)", "pnhpp{}"])
def test_components_under_other_names_give_the_same_results(registry, estimator):
    own, copy = (
        traitwise.phenome(
            MATRIX,
            TREE,
            model=[f"er{suffix}", f"ard{suffix}"],
            estimator=estimator.format(suffix),
            embedding=f"mds{suffix}",
            registry=registry,
            jobs=1,
        ).tables
        for suffix in ("", "-copy")
    )
    for name in ("branch_rates", "morphospace", "ancestral_states"):
        pd.testing.assert_frame_equal(own[name], copy[name])


def test_a_model_with_hidden_states_meets_the_contract_and_runs(registry):
    assert_contract("character_model", "on-off", registry=registry)
    given = {"model": "on-off", "estimator": "adaptive(sweeps=100)", "jobs": 1}
    tree, matrix = markov.simulate(tips=40, characters=8, rate=1)
    result = traitwise.phenome(matrix, tree, registry=registry, **given)
    assert set(result.ancestral_states.state) == {"0", "1"}
    # Switches between the classes, five times as many, are not changes of the phenotype: counted
    # as such, they would give at least 6.
    assert 0.4 < result.regions.rate_per_character[0] < 2.5


def test_hidden_classes_that_are_alike_give_the_plain_rate():
    """Unlike classes give more, rightly: changes that come in bursts more often undo each other."""
    tree, matrix = markov.simulate(tips=30, characters=8, rate=0.5)
    alike = OnAndOff()
    alike.speeds = (1, 1)
    plain, hidden = (
        markov.rates(markov.reconstruct(matrix, tree, model), markov.Adaptive(1000, 0)).overall.rate
        for model in ("er", alike)
    )
    assert hidden[0] == pytest.approx(plain[0], rel=0.1)


def test_the_library_gives_the_studys_rates():
    study = traitwise.phenome(MATRIX, TREE, estimator="pnhpp", jobs=1).branch_rates
    direct = markov.rates(markov.reconstruct(MATRIX[::-1], TREE), markov.Pnhpp(random_state=0))
    pd.testing.assert_frame_equal(direct.by_branch, study.drop(columns="region"))
