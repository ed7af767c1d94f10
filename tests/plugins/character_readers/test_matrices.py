from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.mangling import mangled
from traitwise import Characters, InputError, name_key
from traitwise_plugins.readers.characters.nexus import MatrixReader, parse_matrix, parse_sets
from traitwise_plugins.readers.characters.table import CharacterTableReader

TABLE = "taxon,tail,colour\nA a,0,red\nB b,0&1,?\nC c,1,-\nD d,?,red/blue\n"
NEXUS = """#NEXUS [a comment; with 'a quote]
begin data; dimensions ntax=4 nchar=2;
format datatype=standard symbols="0 1" missing=? gap=- matchchar=.;
charstatelabels 1 tail, 2 'colour' / blue red;
matrix
'A a' 0 1
'B b' {01} [note] ?
'C c' 1-
'D d' ?
  (0,1)
; end;
"""
CELLS = [[1, 2], [3, 0], [2, -1], [0, 3]]


def read_table(tmp_path, text, **parameters):
    (tmp_path / "m.csv").write_text(text, encoding="utf-8")
    return CharacterTableReader(**parameters).read(tmp_path / "m.csv")


def content(found):
    return found.species, found.names, found.states, found.cells.tolist()


def test_cells_are_sets_of_named_states(tmp_path):
    expected = (
        ("A a", "B b", "C c", "D d"),
        ("tail", "colour"),
        (("0", "1"), ("blue", "red")),
        CELLS,
    )
    assert content(read_table(tmp_path, TABLE)) == expected
    assert content(parse_matrix(NEXUS)) == expected
    assert content(parse_matrix(NEXUS.replace("\n", "\r"))) == expected


@pytest.mark.parametrize(
    "cell", ["{01}", "(01)", "[01]", "0/1", "1 & 0", '"{0,1}"', "{0 1}", "0 or 1"]
)
def test_ways_to_write_two_states(tmp_path, cell):
    assert read_table(tmp_path, TABLE.replace("0&1", cell)).cells.tolist() == CELLS


@pytest.mark.parametrize("cell", ["", "NA", "n/a", "-999", "#N/A"])
def test_ways_to_write_a_gap(tmp_path, cell):
    assert read_table(tmp_path, TABLE.replace("?", cell)).cells.tolist() == CELLS


@pytest.mark.parametrize("cells", ["0,0 1,0 1,0", "0E+00 1E+00 \uff11", "no yes Yes."])
def test_spellings_of_one_state_are_merged(cells):
    frame = pd.DataFrame({"species": list("abc"), "x": cells.split()})
    assert CharacterTableReader().read(frame).cells.tolist() == [[1], [2], [2]]


def test_case_floats_continents_and_row_numbers():
    frame = pd.DataFrame(
        {
            "row": range(1, 7),
            "species": list("abcdef"),
            "x": [0, 1, np.nan, 1, 0, 1],
            "y": ["Red", "red", "red", "blue", "blue", "blue"],
            "continent": ["NA", "SA", "EU", "EU", "NA", "SA"],
        }
    )
    assert CharacterTableReader().read(frame).states == (
        ("0", "1"),
        ("blue", "red"),
        ("EU", "NA", "SA"),
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0&1", "01", "write 0&1"),
        ("0&1", "0.37", "B b has '0.37' for tail, a measurement"),
        ("0&1", "01-Feb", "spreadsheet"),
        ("B b", "a_A", "share a name"),
        ("B b", "", "names no species"),
        ("B b,0&1,?", "B,broken,?\nE,0,?\nF,1,?", "B has 'broken' for tail"),
    ],
)
def test_ambiguous_tables_are_refused(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read_table(tmp_path, TABLE.replace(old, new))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1-", "1", "C c has 1 cells"),
        ("1-", "1-0", "C c has 3 cells"),
        ("1-", "1x", "C c has 'x' for character 2"),
        ("'C c'", "'A a'", "two rows"),
        ("ntax=4", "ntax=5", "NTAX is 5"),
        ("nchar=2", "nchar=999999999", "NCHAR is 999,999,999"),
        ("standard", "dna", "it has dna"),
        ("format", "format transpose", "TRANSPOSE"),
    ],
)
def test_faulty_matrices_are_refused(old, new, message):
    with pytest.raises(InputError, match=message):
        parse_matrix(NEXUS.replace(old, new))


def test_interleaving_matches_and_ordered_characters():
    found = parse_matrix(
        "#NEXUS\nBEGIN DATA; DIMENSIONS NCHAR=4; FORMAT INTERLEAVE; MATRIX\n"
        "a 01\nb .0\n\na 21\nb 0.\n;"
        "END; BEGIN ASSUMPTIONS; TYPESET * x = unord: 1, ord: 2-4\\2; END;"
    )
    assert found.cells.tolist() == [[1, 2, 2, 1], [1, 1, 1, 1]]
    assert (found.states[2], found.ordered) == (("0", "2"), ("C2", "C4"))


def test_a_range_of_symbols_and_mrbayes_s_ordered_characters():
    found = parse_matrix(
        '#NEXUS\nBEGIN DATA; DIMENSIONS NCHAR=2; FORMAT SYMBOLS="0~2 a~c"; MATRIX\n'
        "a 0b\nb 2a\n; END; BEGIN MRBAYES; ctype ordered: 2; END;"
    )
    assert (found.states, found.ordered) == ((("0", "2"), ("A", "B")), ("C2",))


@pytest.mark.parametrize(
    ("declared", "ordered", "excluded"),
    [
        ("charset set1 = 2; ctype ordered: set1;", ["colour"], []),
        ("typeset* x = ord: colour;", ["colour"], []),
        ("typeset x = ord: 1; exset y = 2;", [], []),
        ("options deftype = ord; typeset * x = unord: 2;", ["tail"], []),
        ("ctype ord: all; ctype unord: 1;", ["colour"], []),
        ("exset * x = 1;", [], ["tail"]),
        ("exclude all; include 1;", [], ["colour"]),
        ("exclude uninf;", [], ["tail", "colour"]),
        ("exclude gapped;", [], ["colour"]),
        ("exset * x (vector) = 01;", [], ["colour"]),
        ("typeset * x (vector) = ord unord;", ["tail"], []),
        ("typeset * x = unord: 1, ord: remainder;", ["colour"], []),
        ("typeset x = ord: 1; exset y = 2; assume typeset=x exset=y;", ["tail"], ["colour"]),
    ],
)
def test_declarations_of_ordered_and_excluded_characters(declared, ordered, excluded):
    found = parse_matrix(f"{NEXUS}begin assumptions; {declared} end;")
    for each in (found, parse_matrix(found.to_text())):
        assert (list(each.ordered), list(each.excluded)) == (ordered, excluded)


def test_the_sets_of_another_matrix_are_not_taken():
    text = NEXUS.replace("begin data;", "begin data; title Body_form;") + (
        "begin characters; title genes; dimensions nchar=2; format datatype=dna; matrix a AC; end;"
        "begin sets; charset coi = 1; exset * x = 1; charset head (characters = 'Body form') = 2;"
        "end; begin sets; link characters = Body_form; charset rear = 1; exset * y = 2;"
        "charset its (characters = genes) = 2; end;"
    )
    assert parse_sets(text) == [("head", "2"), ("rear", "1")]
    assert parse_matrix(text).excluded == ("colour",)


def names(**size):
    word = st.text("aB_ é'\",/;[]()=1", min_size=1, max_size=6).filter(lambda w: w == w.strip())
    return st.lists(word.filter(name_key), unique_by=name_key, min_size=1, **size)


@given(names(max_size=4), names(max_size=3), st.data())
def test_a_matrix_reads_back_the_same(species, characters, data):
    states = [data.draw(names(max_size=12)) for _ in characters]
    cell = [st.none() | st.frozensets(st.sampled_from(known)) for known in states]
    columns = [
        [frozenset(k), *(data.draw(c) for _ in species[1:])]
        for k, c in zip(states, cell, strict=True)
    ]
    matrix = Characters.from_sets(species, characters, states, columns)
    assert content(parse_matrix(matrix.to_text())) == content(matrix)


@settings(max_examples=150)
@given(mangled(NEXUS), mangled(TABLE))
def test_mangled_text_gives_a_matrix_or_a_message(tmp_path, nexus, table):
    with suppress(InputError):
        assert parse_matrix(nexus).describe()
    with suppress(InputError):
        assert read_table(tmp_path, table).describe()


def test_real_files_agree_with_their_tables(shared):
    for name, file in (("penguins", "matrix.nex"), ("paramo", "Step2_matrix.nex")):
        folder = shared / "characters" / name
        nexus, table = (
            MatrixReader().read(folder / file),
            CharacterTableReader().read(folder / "characters.csv"),
        )
        assert np.array_equal(nexus.cells.clip(0), table.cells.clip(0))
