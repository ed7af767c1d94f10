"""The choice of species against a search that conditions on each in turn."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.mixed_tables import mixed_table
from traitwise import Tree
from traitwise_methods import comparative
from traitwise_methods.comparative.mixed_model.posterior import Posterior, Sampling


@settings(max_examples=8)
@given(seed=st.integers(0, 999), each=st.integers(1, 3))
def test_the_first_choice_removes_the_most_variance_from_the_other_species(seed, each):
    table, tree = mixed_table(seed, tips=12, rows=12 * each, gaps=0.35)
    model = comparative.fit_mixed_model(table, tree, targets=["y", "z"], steps=2)
    sampling, rows = model.training.sampling(tree), np.arange(len(table))

    def variances(measured):
        posterior = Posterior(Sampling(sampling.layout, measured), model.fit.covariances)
        return posterior.variances(rows)[:, model.is_target].sum(axis=1)

    before, gains = variances(sampling.measured), {}
    for code, name in enumerate(model.training.names):
        own = model.training.species == code
        after = variances(sampling.measured | np.outer(own, model.is_target))
        gains[name] = (before - after)[~own].sum() / before.sum()
    [chosen] = comparative.next_to_measure(model, 1).itertuples()
    assert chosen.error_saved == pytest.approx(max(gains.values()), rel=1e-5)
    assert chosen.error_saved == pytest.approx(gains[chosen.species], rel=1e-5)


def test_two_unmeasured_clades_get_a_species_each():
    clades = np.repeat(np.arange(1, 13), [8, 6, *[3] * 10])
    names = [f"c{clade}s{tip}" for tip, clade in enumerate(clades)]
    lengths = [0, *[0.95] * 12, *[0.05] * len(names)]
    tree = Tree.from_parents([-1, *[0] * 12, *clades], lengths, [""] * 13 + names)
    rng = np.random.default_rng(0)
    y = rng.normal(size=13)[clades] + rng.normal(0, 0.2, len(names))
    model = comparative.fit_mixed_model(
        pd.DataFrame({"y": np.where(clades > 2, y, np.nan)}, names), tree
    )
    assert [name[:3] for name in comparative.next_to_measure(model, 2)["species"]] == ["c1s", "c2s"]
