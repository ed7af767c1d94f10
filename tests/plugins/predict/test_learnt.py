"""Means with errors, what the model learnt, and what to measure next."""

import numpy as np
import pandas as pd
import pytest

import traitwise
from traitwise import phylo


@pytest.fixture(scope="module")
def means():
    """Species' mean masses, a third of them very rough and a quarter hidden, and the truth."""
    rng = np.random.default_rng(0)
    tree = phylo.pure_birth(120, rng)
    length, mass = phylo.brownian(tree, np.array([[1, 0.8], [0.8, 1]]), rng).T
    se = np.where(rng.random(120) < 0.33, 2.0, 0.05)
    seen = np.where(np.arange(120) % 4 == 0, np.nan, mass + se * rng.normal(size=120))
    table = pd.DataFrame({"species": tree.tip_names, "length": length, "mass": seen})
    return table.assign(mass_se=np.where(np.isnan(seen), np.nan, se)), tree, mass


@pytest.fixture(scope="module")
def results(means):
    table, tree, _ = means
    tables = {
        "se": table,
        "sd": table.assign(mass_sd=table["mass_se"] * 2, mass_n=4).drop(columns="mass_se"),
        "none": table.drop(columns="mass_se"),
    }
    return {name: traitwise.predict(each, tree=tree, jobs=1) for name, each in tables.items()}


def test_errors_weigh_the_rows_and_are_not_traits(means, results):
    weighed, from_sd, plain = (r.predictions["estimate"] - means[2][::4] for r in results.values())
    assert results["se"].summary["predictors"] == ["length"]
    assert np.allclose(weighed, from_sd)
    assert weighed.std() < 0.8 * plain.std()


def test_a_saved_model_keeps_the_errors(means, results, tmp_path):
    results["se"].save(tmp_path / "out")
    again = traitwise.apply(tmp_path / "out", means[0][::4]).predictions
    assert np.allclose(again["estimate"], results["se"].predictions["estimate"], atol=1e-4)


def test_every_mean_has_a_standard_error(means, results):
    stated, guessed = results["se"].species_means, results["none"].species_means
    measured = means[0]["mass"].notna()
    assert np.allclose(stated["se"][measured], means[0]["mass_se"][measured])
    assert set(guessed["se_from"]) == {"model", "prediction"}
    for each in (stated, guessed):
        assert (each["se"] > 0).all()
        assert 0.3 < ((each["mean"] - means[2]) / each["se"]).std() < 1.4


def test_shares_and_correlations_are_those_simulated(results):
    shares = results["se"].tables["variance_shares"].set_index("trait")
    assert (shares["phylogeny"] > 0.9).all() and shares["individual"].isna().all()
    assert results["none"].tables["variance_shares"].set_index("trait")["species"]["mass"] > 0.3
    [correlation] = results["se"].tables["evolutionary_correlations"]["correlation"]
    assert correlation == pytest.approx(0.8, abs=0.1)


def test_only_species_with_gaps_are_suggested(means, results):
    chosen = results["se"].tables["next_to_measure"]
    assert chosen["species"].nunique() == 10 and set(chosen["traits"]) == {"mass"}
    assert set(chosen["species"]) <= set(means[0]["species"][::4])
