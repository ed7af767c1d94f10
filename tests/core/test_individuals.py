import numpy as np
import pandas as pd
import pytest

from traitwise import find_individuals


def animals(count=60, trials=3, digits=2):
    rng = np.random.default_rng(0)
    size = rng.normal(50, 6, count)
    table = pd.DataFrame({"svl": size, "head": size / 4 + rng.normal(0, 1, count)}).round(digits)
    table = table.loc[table.index.repeat(trials)]
    table["bite"] = table.svl / 5 + rng.normal(size=len(table))
    return table.reset_index(drop=True), table.index.to_numpy()


def found(table, **given):
    return find_individuals(table, table.select_dtypes("number"), **given)


@pytest.mark.parametrize("heading", ["individual", "Animal ID", "ring_no", "PIT tag", "id", "fish"])
@pytest.mark.parametrize("dtype", [str, float])
def test_usual_headings_name_individuals(heading, dtype):
    table, truth = animals()
    table = table[["svl", "bite"]] + np.random.default_rng(1).normal(0, 0.3, (len(table), 2))
    individuals = found(table.assign(**{heading: truth.astype(dtype)}))
    assert individuals.column == heading
    assert individuals.codes.tolist() == truth.tolist()


def test_numbering_restarts_in_each_species_and_unknown_is_nobody():
    table = pd.DataFrame({"animal": ["1", "1", "1", "2", None, None, "?", "?"], "x": range(8)})
    assert found(table, within=list("aabbbbbb")).codes.tolist() == [0, 0, 1, 2, 3, 4, 5, 6]
    assert not found(table, column="none").repeated


def test_trials_are_known_by_their_repeated_morphology():
    table, truth = animals()
    assert found(table, within=truth // 5).codes.tolist() == truth.tolist()


@pytest.mark.parametrize(
    "extra",
    [
        lambda table, rng: {},
        lambda table, rng: {"log_svl": np.log(table.svl)},
        lambda table, rng: {"band": rng.integers(3, 12, len(table)).astype(float)},
        lambda table, rng: {"specimen": rng.choice(["live", "museum"], len(table))},
    ],
)
def test_rounding_derived_columns_and_categories_make_no_copies(extra):
    table, _ = animals(400, trials=1, digits=0)
    assert not found(table.assign(**extra(table, np.random.default_rng(2)))).repeated


def test_the_climate_of_a_site_makes_no_copies():
    table, sites = animals()
    assert not found(table, within=np.arange(len(sites)) % 2).repeated
