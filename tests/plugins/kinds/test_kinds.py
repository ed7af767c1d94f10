import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import traitwise
from traitwise import InputError, Kinds, Registry, TraitTable

RNG = np.random.default_rng(0)


def kinds_of(frame, **settings):
    table = traitwise.read_table(frame)
    return Kinds.find(Registry.installed(), table, list(frame), **settings)


@pytest.mark.parametrize(
    ("name", "values", "kind", "scale"),
    [
        ("PC1", RNG.normal(size=60), "continuous", "raw"),
        ("mass", RNG.lognormal(size=60), "positive", "log"),
        ("mass", [0, *RNG.lognormal(2, size=59)], "positive", "log"),
        ("mass", [-1, *RNG.lognormal(2, size=59)], "positive", "log"),
        ("svl_mm", RNG.lognormal(4, 0.4, 60).round(), "positive", "log"),
        ("mass_kg", RNG.uniform(0.01, 0.9, 60) ** 2, "positive", "log"),
        ("parasites", RNG.negative_binomial(1, 0.1, 60), "count", "raw"),
        ("clutch", 1 + RNG.negative_binomial(1, 0.4, 60), "count", "log"),
        ("toes", RNG.integers(3, 6, 60), "rating", None),
        ("prop", RNG.random(60), "proportion", "logit"),
        ("mortality", [0, *RNG.uniform(0, 90, 59)], "proportion", "raw"),
        ("canopy (%)", RNG.integers(1, 100, 60), "proportion", "logit"),
        ("viviparous", RNG.integers(0, 2, 60), "binary", "states"),
        ("nocturnal", [1, np.nan] * 30, "presence", "raw"),
        ("cover", ["High", "low", "medium"] * 20, "ordinal", "states"),
        ("diet", ["seeds", "fruit", "ants"] * 20, "nominal", "states"),
    ],
)
def test_kinds_are_detected(name, values, kind, scale):
    found = kinds_of(pd.DataFrame({name: values, "other": RNG.normal(size=60)}))
    assert found.name(name) == kind
    assert scale in (None, found[name].scale)


def test_the_user_overrules():
    frame = pd.DataFrame({"habitat": [1, 2, 3] * 5, "flag": [0, 1, 1] * 5, "tone": [*"bac"] * 5})
    given = {"habitat": "nominal", "tone": "ordinal(levels=[c, a, b])"}
    found = kinds_of(frame, given=given, scales={"flag": "raw"})
    assert [list(kind.states) for kind in found.values()] == [[*"123"], [], [*"cab"]]
    with pytest.raises(InputError, match="habitat cannot be binary, as it has 3 states"):
        kinds_of(frame, given={"habitat": "binary"})
    with pytest.raises(InputError, match="it holds b"):
        kinds_of(frame, given={"tone": "ordinal(levels=[c, a])"})


def test_a_composition_is_found_among_other_columns():
    shares = (RNG.dirichlet([1, 1, 2], 80) * 100).round()
    frame = pd.DataFrame(
        {
            "diet_seed": shares[:, 0],
            "size": RNG.lognormal(size=80),
            "diet_fruit": shares[:, 1],
            "diet_insect": shares[:, 2],
            "ratio": RNG.random(80),
        }
    )
    found = kinds_of(frame.mask(RNG.random(frame.shape) < 0.2))
    parts = ["diet_seed", "diet_fruit", "diet_insect"]
    assert [name for name in frame if found.name(name) == "composition"] == parts
    assert (found["diet_seed"].parts, found["diet_seed"].total) == (parts, 100)


def test_columns_that_hardly_vary_are_no_composition():
    frame = pd.DataFrame(RNG.normal([2000, 36, 5], [3, 0.2, 1], (50, 3)), columns=[*"abc"])
    assert "composition" not in map(kinds_of(frame).name, frame)


@given(st.lists(st.floats(0, 100), min_size=3, max_size=3), st.integers(1, 7))
def test_reconciled_parts_sum_to_their_total(guesses, pattern):
    frame = pd.DataFrame(np.random.default_rng(0).dirichlet([1, 1, 1], 9) * 100, columns=[*"abc"])
    kind = Kinds.find(Registry.installed(), TraitTable(frame), ["a"])["a"]
    gaps = (pattern >> np.arange(3) & 1).astype(bool)[None]
    found = kind.reconcile(np.where(gaps, guesses, frame.iloc[:1]), gaps)
    assert found.sum() == pytest.approx(100) and found.min() >= 0


def test_check_names_the_kinds(cli, tmp_path):
    frame = pd.DataFrame({"eggs": RNG.poisson(3, 30), "mass": RNG.lognormal(size=30)})
    frame.to_csv(tmp_path / "table.csv", index=False)
    shown = cli("check", "table.csv")[1]
    assert "count: eggs" in shown and "positive, on the log scale: mass" in shown
