import numpy as np
import pandas as pd
import pytest

from traitwise import InputError, Uncertainty, read_table, split_unit
from traitwise.units import conversion


def table(**columns):
    return read_table(pd.DataFrame(columns))


@pytest.mark.parametrize(
    ("heading", "bare", "unit"),
    [
        ("SVL (mm)", "SVL", "mm"),
        ("mass [kg]", "mass", "kg"),
        ("Mass..g.", "Mass", "g"),
        ("wing_area_cm2", "wing_area", "cm2"),
        ("length_in_mm", "length", "mm"),
        ("speed (m/s)", "speed", "m/s"),
        ("sla_mm2_mg", "sla", "mm2/mg"),
        ("speed_m_s", "speed", "m/s"),
        ("growth_rate_mm_per_day", "growth_rate", "mm per day"),
        ("svl_m_mm", "svl_m", "mm"),
        ("eggs_per_year", "eggs_per_year", ""),
        ("density_n_km2", "density_n_km2", ""),
        ("height_m", "height", "m"),
        ("Tb (°C)", "Tb", "°C"),
        *((name, name, "") for name in ("svl_m", "mass_n", "tail_min", "SVL (M)", "mass (dry)")),
    ],
)
def test_units_in_headings(heading, bare, unit):
    assert split_unit(heading) == (bare, unit)


@pytest.mark.parametrize(
    ("unit", "to", "value", "expected"),
    [
        ("cm", "mm", 2, 20),
        ("Kg", "grams", 2, 2000),
        ("µm", "MM", 500, 0.5),
        ("ha", "km²", 250, 2.5),
        ("cm3", "ml", 3, 3),
        ("km/h", "m s-1", 36, 10),
        ("°F", "°C", 212, 100),
        ("years", "months", 2, 24),
    ],
)
def test_conversions(unit, to, value, expected):
    factor, offset = conversion(unit, to)
    assert value * factor + offset == pytest.approx(expected)


@pytest.mark.parametrize(
    "text",
    [
        "species,svl\n,cm\nAus bus,1.5\n",
        "species,sex,svl,head\n,,cm,cm\nAus bus,female,1.5,2\n",
        "species,svl (cm)\nAus bus,1.5\n",
        "species,SVL_cm\nAus bus,1.5\n",
        "species,svl\nAus bus,1.5 cm\n",
        "species,svl\nAus bus,15\n",
    ],
)
def test_a_table_takes_a_model_s_names_and_units(read, text):
    found = read(text).in_units({"svl_mm": "mm"})
    assert found.frame["svl_mm"].tolist() == [15]
    assert "svl" in found.findings[-1].lower()


@pytest.mark.parametrize(
    ("theirs", "ours"), [("svl (g)", "svl (mm)"), ("log_svl_cm", "log_svl_mm")]
)
def test_what_cannot_be_converted_is_refused_by_name(theirs, ours):
    with pytest.raises(InputError, match=r"svl.* is in (g|cm), which cannot be converted to mm"):
        table(**{theirs: [1.5]}).in_units({ours: "mm"})


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("mass,mass_se,svl", {"mass": Uncertainty(se="mass_se")}),
        ("mass_g,SE mass (g),svl", {"mass_g": Uncertainty(se="SE mass (g)")}),
        ("mean_mass,mass_sd,mass_n", {"mean_mass": Uncertainty(sd="mass_sd", n="mass_n")}),
        ("mass,mass.sd,n", {"mass": Uncertainty(sd="mass.sd", n="n")}),
        ("temp,temp_sd,svl", {}),
        ("mass,SD,N", {"mass": Uncertainty(sd="SD", n="N")}),
        ("svl,SD,SW", {}),
    ],
)
def test_errors_of_means_are_not_traits(read, header, expected):
    found = read(f"species,{header}\nAus bus,10.5,2,4\nAus cus,12.5,3,9\n")
    assert found.uncertainty == expected
    assert len(found.numeric) + len(found.errors) == 3
    assert not found.categorical


def test_standard_errors_follow_their_trait():
    found = table(mass_g=[10.5, 12.5], mass_se=[0.5, None], mass_sd=[9, 3], mass_n=[4, 9], x=[1, 2])
    np.testing.assert_allclose(found.standard_errors(["mass_g", "x"]), [[0.5, np.nan], [1, np.nan]])
    in_kg = found.in_units({"mass_kg": "kg"})
    np.testing.assert_allclose(in_kg.standard_errors(["mass_kg"]), [[0.0005], [0.001]])
    assert read_table(found.frame, numbers=["mass_se"]).numeric == ["mass_g", "mass_se", "x"]


@pytest.mark.parametrize("heading", ["individual", "animal", "Ring", "tag_no", "ring_number"])
def test_numbered_individuals_are_labels(heading):
    found = table(**{heading: np.repeat(np.arange(1, 7), 2), "svl": np.arange(12) + 0.5})
    assert (found.labels, found.frame[heading].iloc[0]) == ((heading,), "1")


def test_shares_of_a_diet_are_traits():
    diet = table(
        animal=[0, 10, 100, 40, 70, 30], fish=[0, 1, 0, 1, 1, 0], plant=[3, 7, 12, 0, 5, 9]
    )
    assert diet.numeric == ["animal", "fish", "plant"]
