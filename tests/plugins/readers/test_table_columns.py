import re

import numpy as np
import pandas as pd
import pytest

from tests.support.tables import column
from traitwise import InputError
from traitwise_plugins.readers.tables.traits import TableReader

WHOLE = [3, 1, 4, 15, 9, 2, 6, 5, 35, 8, 7, 32]


def test_a_stray_word_is_named_and_leaves_the_column_numeric(read):
    table = read(column("svl", ["48.5", "broken", "61.25", ""]))
    assert table.frame.svl.count() == 2
    assert table.findings == ("Not numbers, so read as gaps: 'broken' in svl, row 2 (line 3).",)


@pytest.mark.parametrize(
    ("cells", "count"),
    [
        ([3.5, -999, 4], 2),
        ([-0.5, "-999.00", 4], 2),
        ([3.5, -999.99, 4], 2),
        ([-1200, -999, -640], 3),
        ([-105.5, -99, -87], 3),
        ([1, 2, 3, 2, 1, 9999], 5),
        ([500, 800, 999, 700, 650, 720], 6),
    ],
)
def test_numbers_are_gaps_only_far_from_the_rest(read, cells, count):
    assert read(column("value", cells)).frame.value.count() == count


def test_na_among_continents_is_north_america(read):
    assert read(column("continent", ["EU", "NA"])).frame.continent.tolist() == ["EU", "NA"]
    assert read(column("where", ["AF", "NA", "SA"])).frame["where"].count() == 3
    assert read(column("continent", ["Africa", "NA", "Asia"])).frame.continent.count() == 2
    assert read(column("sex", ["F", "NA", "M"])).frame.sex.count() == 2


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        *((name, WHOLE, "labels") for name in ["ID", "SpecimenID", "Specimen #", "catalog_no"]),
        *((name, WHOLE, "categorical") for name in ["age_code", "source_group", "Site"]),
        *(
            (name, WHOLE, "numeric")
            for name in [
                *("n", "lipid", "ring_number", "individuals", "n_specimens", "group_size"),
                *("plants_per_plot", "vertebra_number", "song_notes", "laying_date", "index"),
            ]
        ),
        ("eggs", range(1, 13), "numeric"),
        ("x", range(12), "numeric"),
        ("no", range(1, 13), "labels"),
        ("ID", [4.25, 3.5, 4.75], "numeric"),
        ("toe_clip", ["001", "017", "120"], "labels"),
        ("notes", ["lost tail", "", "12"], "labels"),
        ("seen", ["28/04/2025", "28/04/2025", "29/04/2025"], "labels"),
        ("stage", ["1", "2", "adult", "adult"], "categorical"),
        ("spurs", ["+", "-", "+"], "categorical"),
    ],
)
def test_kinds_of_column(read, name, cells, kind):
    assert name in getattr(read(column(name, cells)), kind)


def test_case_is_merged_in_words_but_not_in_codes(read):
    assert read(column("sex", "FfMF")).frame.sex.tolist() == list("FFMF")
    assert read(column("genotype", ["AA", "Aa", "aa"])).frame.genotype.nunique() == 3


def test_a_final_full_stop_makes_no_new_category(read):
    assert (
        read(column("diet", ["insects", "insects.", "insects", "seeds"])).frame.diet.nunique() == 2
    )


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("svl, Scientific_Name \n1,Aus bus\n2,Aus cus\n", {}),
        ("Genus,Species,svl\nAus ,bus,1\nAus,cus,2\n", {}),
        ("genus,specificEpithet,svl\nAus,bus,1\nAus,cus,2\n", {}),
        ("genus,species,svl\nAus,Aus bus,1\nAus,Aus cus,2\n", {}),
        ("species,binomial,svl\nbus,Aus bus,1\ncus,Aus cus,2\n", {}),
        ('"","svl"\n"Aus bus",1\n"Aus cus",2\n', {}),
        ('"svl"\t"mass"\n"Aus bus"\t1\t2\n"Aus cus"\t2\t3\n', {}),
        ("who,svl\nAus bus,1\nAus cus,2\n", {"species": "WHO"}),
        ("g,e,svl\nAus,bus,1\nAus,cus,2\n", {"species": "g,e"}),
        ("species,1990,2000\nAus bus,5,1\nAus cus,2,3\n", {}),
        ("species\nAus bus\nAus cus\n", {}),
        ("Species,Scientific name\nBrown anole,Aus bus\nGreen anole,Aus cus\n", {}),
        ("scientificName,species\nAus bus (Gray),Aus bus\nAus cus L.,Aus cus\n", {}),
        ("Species1,svl\nAus bus,1\nAus cus,2\n", {}),
        ("# species,svl\nAus bus,1\nAus cus,2\n", {}),
    ],
)
def test_the_species_are_found(read, text, options):
    assert read(text, **options).species == ("Aus bus", "Aus cus")


def test_one_spelling_per_species_and_synonyms(read, tmp_path):
    text = "species,svl\nanolis_sagrei,1\nAnolis sagrei,2\nAnolis sagrei,3\nNorops sagrei,4\nNA,5\n"
    assert read(text).species == (*["Anolis sagrei"] * 3, "Norops sagrei", "")
    for header in ("", "old name;new name\n"):
        (synonyms := tmp_path / "synonyms.csv").write_text(header + "norops_sagrei;Anolis sagrei\n")
        table = read(text, synonyms=synonyms)
        assert table.species == (*["Anolis sagrei"] * 4, "")
        assert table.frame.species[3] == "Norops sagrei"
        assert "Norops sagrei as Anolis sagrei" in table.findings[0]
    synonyms.write_text("A a,B b\nA a,C c\n")
    with pytest.raises(InputError, match="renamed both"):
        read(text, synonyms=synonyms)


def birds(per_species):
    rng = np.random.default_rng(0)
    sizes = np.repeat(rng.uniform(3, 6, 120 // per_species), per_species)
    traits = np.exp(sizes[:, None] + rng.normal(0, 0.05, (120, 3))).round(2)
    frame = pd.DataFrame(traits, columns=["wing", "tail", "beak"])
    return frame.assign(species=[f"sp{row // per_species}" for row in range(120)])


@pytest.mark.parametrize("per_species", [1, 6])
def test_slips_placeholders_and_duplicates_are_found_and_left(per_species):
    frame = birds(per_species).assign(eggs=np.arange(120) % 9)
    assert TableReader().read(frame).findings == ()
    frame.loc[10, "tail"] *= 10
    frame.loc[[20, 21], "wing"] = 0.1
    frame.loc[30, "beak"] = 0
    frame.loc[120] = frame.loc[5]
    table = TableReader().read(frame)
    repeats, placeholders, slips = table.findings
    assert "row 121 those of row 6" in repeats
    assert "0.1 in wing (row 21 and 1 more) and 0 in beak (row 31)" in placeholders
    assert re.search(r": tail [\d.]+ in row 11 \(about \d+ expected\)\.", slips)
    assert table.frame.wing[20] == 0.1


def test_means_with_errors_are_not_taken_for_categories():
    table = TableReader().read(pd.DataFrame({"svl": ["1.5 ± 0.2", "2 +/- 1", "1.5 ± 0.2"]}))
    assert table.labels == ("svl",)
    assert "± error: svl" in table.findings[0]


def test_a_column_can_be_named_without_its_unit_unless_two_differ_only_in_that():
    names = ["Bite force (N)", "mass [g]", "mass [kg]"]
    table = TableReader().read(pd.DataFrame([[1.5, 2.5, 3.5]], columns=names))
    assert table.column("bite_force") == "Bite force (N)"
    with pytest.raises(InputError, match="did you mean"):
        table.column("mass")


@pytest.mark.parametrize("pair", [["Known", "Unknown"], ["det.", "indet."], ["sexed", "unsexed"]])
def test_a_word_for_a_gap_is_a_category_beside_its_opposite(read, pair):
    assert read(column("status", pair * 3)).frame["status"].tolist() == pair * 3
