import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from traitwise_methods.markov.scaling import ClassicalScaling


@given(st.integers(1, 30), st.integers(1, 8), st.integers(0, 100))
def test_it_matches_the_definition(points, characters, seed):
    states = np.random.default_rng(seed).integers(3, size=(points, characters))
    centring = np.eye(points) - 1 / points
    inner = -centring @ (states[:, None] != states).sum(axis=2) ** 2 @ centring / 2
    spreads = np.append([0, 0], np.linalg.eigvalsh(inner))[:-3:-1].clip(0)
    found = ClassicalScaling().embed(states)
    assert (found**2).sum(axis=0) == pytest.approx(spreads, abs=1e-6)
    assert inner @ found == pytest.approx(found * spreads, abs=1e-6)


def test_landmarks_stand_in_for_all_points():
    rng = np.random.default_rng(0)
    states = (rng.random((600, 60)) < np.linspace(0.05, 0.95, 600)[:, None]).astype(int)
    exact, quick = (ClassicalScaling(n).embed(states)[:, 0] for n in (600, 100))
    assert np.corrcoef(exact, quick)[0, 1] > 0.99


def test_agreement_with_ontophylo(shared):
    table = pd.read_csv(
        shared / "characters/hymenoptera_simulated/head_map1_mds.csv", dtype={"state": str}
    )
    found = ClassicalScaling().embed(np.array([list(map(int, state)) for state in table.state]))
    assert np.abs(found) == pytest.approx(table[["x", "y"]].abs().to_numpy(), abs=1e-8)
