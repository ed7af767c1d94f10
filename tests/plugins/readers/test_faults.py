"""Bad cells, workbooks that hide things, and files that are no tables."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

from traitwise import InputError, check, read_characters, read_table

SPOILT = (
    "species,svl,mass,tail,head\nAus a,1.5,12-14,3.5,1.1\nAus b,<0.1,3.5,4.5,1.2\n"
    "Aus c,2..5,4.5,5.5,1e-90\nAus d,3.5,5.5,6.5,1.4\n"
    + "".join(f"Bus {name},4.5,6.5,7.5,1.5\n" for name in "abcdefgh")
)


def test_every_bad_cell_is_named_and_only_its_column_is_barred(save):
    table = read_table(save(SPOILT))
    assert table.traits(["tail"]).shape == (12, 1)
    with pytest.raises(InputError) as caught:
        table.traits(["tail", "mass"])
    for place in ("'<0.1' in svl, row 2", "'2..5' in svl, row 3", "'12-14' in mass", "'1e-90'"):
        assert place in str(caught.value)
    assert str(caught.value).startswith(save(SPOILT).name)
    assert table.to_text() == SPOILT
    assert [cell.row for cell in check(save(SPOILT)).bad_cells] == [1, 2, 0, 2]


def test_every_bad_cell_of_a_matrix_is_named(save):
    with pytest.raises(InputError, match=r"a has '0.3' for x and c has '1.5' for y.*b has '1-Feb'"):
        read_characters(save("species,x,y\na,0.3,0\nb,1,1-Feb\nc,0,1.5\n"))


def test_a_repeated_heading_is_renamed(read):
    table = read("Species,SVL,Ecology,Ecology\nAus alba,51,burrowing,1\nAus nigra,60,surface,2\n")
    assert table.frame["Ecology_2"].tolist() == [1, 2]
    assert "Ecology in column 4 as Ecology_2" in table.findings[0]


def test_short_headings_of_genus_and_epithet(read):
    table = read("id,gen,spp,len\n1,Aus,alba,10.2\n2,Aus,nigra,12.0\n3,Bus,alba,21.0\n")
    assert table.species == ("Aus alba", "Aus nigra", "Bus alba")


def test_hidden_sheets_and_formulas_without_values(tmp_path):
    book = openpyxl.Workbook()
    shown = book.create_sheet("data")
    for row in (["list", "code"], ["a", 1], ["b", 2]):
        book.active.append(row)
    for row in (["species", "svl", "mass"], ["Aus a", 1.5, "=B2*2"], ["Aus b", 2.5, 4.5]):
        shown.append(row)
    book.active.sheet_state, book.active = "hidden", 1
    book.save(tmp_path / "book.xlsx")
    table = read_table(tmp_path / "book.xlsx")
    assert table.traits(["svl"])["svl"].tolist() == [1.5, 2.5]
    assert "C2 were saved without their values" in table.findings[0]
    with pytest.raises(InputError, match=r"mass, row 1.*save it again"):
        table.traits(["mass"])
    assert list(read_table(tmp_path / "book.xlsx", sheet="Sheet").frame) == ["list", "code"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("TPS", "LM=2\n1 2\n3 4\nID=a\n"),
        ("TNT", "xread\n2 2\na 01\nb 10\n;"),
        ("TNT", '"nstates 4;"\nxread\n2 2\na 01\nb 10\n";"\n'),
        ("FASTA", ">Aus_bus\nACGT\n>Aus_cus\nACGA\n"),
        ("PHYLIP", "2 4\nAus_bus 0101\nAus_cus 0011\n"),
        ("OBO", "format-version: 1.2\n\n[Term]\nid: X:1\n"),
        ("JSON", '[{"species": "Aus", "svl": 1}]'),
        ("Landmark Editor", "Version 1.0\n1\nS000 1 2 3\n"),
        ("RevBayes", "Iteration\tpsi\n0\t(A:1,B:1);\n"),
    ],
)
def test_a_known_format_is_never_a_table(save, name, text):
    for options in ({}, {"reader": ["table"]}):
        with pytest.raises(InputError, match=name):
            read_table(save(text), **options)


@pytest.mark.parametrize(
    "text",
    [
        "#NEXUS\nbegin data; dimensions ntax=2 nchar=2; format datatype=continuous;\n"
        "charlabels svl mass; matrix\nA 51.2 3.1\nB (60.4) ?\n; end;",
        "nstates cont;\nxread 3 2\n&[cont]\nA 51.2 3.1\nB 60.4 ?\n&[num]\nA 0\nB 1\n;\n"
        "cnames {0 svl; {1 mass; ;",
    ],
)
def test_continuous_characters_are_a_table(save, text):
    assert read_table(save(text)).to_text() == "species,svl,mass\nA,51.2,3.1\nB,60.4,\n"


def test_numbered_columns_are_characters(save):
    found = check(
        save(",1,2,3,4\nAus_a,0,-,-,0\nAus_b,0,-,-,1\nBus_c,1,0,?,1\nBus_d,1,1,0,0\n")
    ).data
    assert (found.names, found.cells[2].tolist()) == (("1", "2", "3", "4"), [2, 1, 0, 2])


def test_gaps_of_r_and_of_nullable_columns():
    columns = {
        "from_r": np.array([3, -(2**31), 5], dtype=np.int32),
        "whole": pd.array([3, None, 5], "Int32"),
        "real": pd.array([3, None, 5], "Float64"),
        "flag": pd.array([True, None, False], "boolean"),
        "text": pd.array(["a", None, "b"], "string"),
        "level": pd.Categorical([1, None, 2]),
    }
    table = read_table(pd.DataFrame(columns))
    assert table.to_text().splitlines()[1:] == ["3,3,3,True,a,1", ",,,,,", "5,5,5,False,b,2"]
    assert table.numeric == ["from_r", "whole", "real"]


def test_an_initial_does_not_merge_the_species_of_two_genera(save):
    text = "genus,species,mass\nAus,A. alba,1\nAlus,A.alba,2\nAlus,A. alba,3\nBus,Bus nigra,4\n"
    assert read_table(save(text)).species == ("Aus alba", "Alus alba", "Alus alba", "Bus nigra")


@pytest.mark.parametrize("heading", [" 3 1\n\n", "tree one = [&R] "])
def test_a_tree_under_a_heading_is_a_tree(save, heading):
    [tree] = check(save(heading + "((A:1,B:1):1,C:2);\n")).data
    assert tree.tip_names == ("A", "B", "C")


@pytest.mark.parametrize(
    ("text", "format"),
    [
        ("# skull\nv 0 0 0\nv 1 0 0\nv 0 1 0\n", "3D mesh"),
        ("{\\rtf1\\ansi\nspecies,mass\\\n}\n", "rich text"),
        ("version 1\noid sha256:4d7a\nsize 12345\n", "Git LFS pointer"),
    ],
)
def test_a_file_that_holds_no_data_says_what_it_is(save, text, format):
    with pytest.raises(InputError, match=format):
        check(save(text))
