import numpy as np
import pandas as pd
import pytest

import traitwise
from traitwise.testing import assert_contract, sample
from traitwise_lizards.reader import lizard_reader
from traitwise_lizards.traits import MEASUREMENTS, PERFORMANCE, identify


@pytest.mark.parametrize(("role", "name"), [("reader", "lizards"), ("preset", "mvppred")])
def test_it_keeps_the_contracts(role, name):
    assert_contract(role, name)


def test_every_spelling_names_its_own_trait():
    assert (len(MEASUREMENTS), len(PERFORMANCE)) == (14, 9)
    for trait in (*MEASUREMENTS, *PERFORMANCE):
        for spelling in (trait.name, *trait.spellings):
            assert identify(spelling.upper()) == (trait, None)
            assert identify(f"{spelling} ({trait.unit})")[0] == trait
    assert identify("toe count") is None


def test_columns_are_renamed_and_checked_but_never_changed():
    columns = {"Snout-vent length (mm)": [52, 5.5], "HeadLength_cm": [1.2, 1.3], "Bite": [4.1, 5]}
    columns |= {"mass": [3, 4], "Weight": [3.5, 4.5]}
    table = lizard_reader(species="who").read(pd.DataFrame({"who": ["A b", "C d"], **columns}))
    assert table.numeric == ["svl", "HeadLength_cm", "bite_force", "mass", "Weight"]
    assert table.frame["svl"].tolist() == [52, 5.5]
    assert table.units["bite_force"] == "N"
    findings = " ".join(table.findings)
    assert "svl is outside 10 to 1,600 mm in row 2" in findings
    assert "HeadLength_cm is not in mm" in findings
    assert "Weight is one of several columns for mass" in findings


def test_the_preset_runs_the_papers_design_with_its_k_values():
    data = sample()
    svl, bite = 50 * data.traits["x1"].to_numpy(), np.where(np.arange(90) % 4, data.target, np.nan)
    table = pd.DataFrame({"species": data.traits.index, "SVL": svl, "Bite force (N)": bite})
    result = traitwise.predict(table, preset="mvppred", model="sm2(n_estimators=5)", jobs=1)
    assert result.filled["bite_force"].notna().all()
    assert set(result.metrics["splitter"]) == {"random(folds=10)"}
    imputer = traitwise.Registry.installed().choose("imputer", result.provenance.options.imputer)
    assert sorted(imputer.parameters["k"]) == sorted(f"{t.name}={t.k}" for t in PERFORMANCE)
