"""What NEXUS, PAUP, MrBayes and TNT say of a matrix is obeyed, or else named."""

from contextlib import suppress

import pytest
from hypothesis import given, settings

from tests.support.mangling import mangled
from traitwise import InputError, check
from traitwise_plugins.readers.characters.nexus import parse_matrix, parse_sets
from traitwise_plugins.readers.characters.tnt import TntReader

ROWS = "A 012\nB 120\nC 201\nD 011\n"
CELLS = [[1, 2, 4], [2, 4, 1], [4, 1, 2], [1, 2, 2]]
TNT = """nstates 4;
xread 'a title; with a semicolon'
4 3
Aus_a 00?1
Aus_b@Aidae 1[01]-0
Bus_c 12
00
;
ccode + 1 * ] 3 * /2 0;
cnames {1 tail absent short long;
;
proc /;
ccode + .;
"""


def nexus(inside="", after="", form="", rows=ROWS):
    return (
        "#NEXUS\nbegin taxa; taxlabels A B C D; end;\nbegin data; dimensions ntax=4 nchar=3;\n"
        f"format {form}; {inside}\nmatrix\n{rows};\nend;\nbegin paup; {after} end;"
    )


def test_commands_may_be_shortened():
    found = parse_matrix(nexus(after="excl 2; cty ord: 1; del B;"))
    assert (found.species, found.ordered, found.excluded) == (tuple("ACD"), ("C1",), ("C2",))


def test_a_letter_for_missing_cells_has_either_case():
    letters = parse_matrix(nexus(form="missing=n", rows="A 0n2\nB 1N0\nC 201\nD 011\n"))
    assert letters.states[1] == ("0", "1")


@pytest.mark.parametrize(("second", "is_named"), [("all", True), ("variable", False)])
def test_partitions_that_differ_in_coding_are_named(second, is_named):
    after = "partition p = 2: 1, 2-3; lset applyto=(1) coding=variable; "
    found = parse_matrix(nexus(after=f"{after} lset applyto=(2) coding={second};"))
    assert ("only some of its partitions" in " ".join(found.findings)) == is_named


@pytest.mark.parametrize(
    ("form", "rows"),
    [
        ("[a [b [c] ] ; ]", ROWS),
        ("transpose", "x 0120\ny 1201\nz 2011\n"),
        ("transpose nolabels", "0120\n1201\n2011\n"),
        ("", "1 012\n2 120\n3 201\n4 011\n"),
        ("interleave", "A 01\nB 12\nC 20\nD 01\na 2\n'b' 0\nc 1\nd 1\n"),
        ("labels=no", "012\n120\n201\n011\n"),
        ('equate="x=1 y=(2)"', ROWS.replace("1", "x").replace("2", "y")),
    ],
)
def test_layouts_of_one_matrix(form, rows):
    found = parse_matrix(nexus(form=form, rows=rows))
    assert (found.species, found.cells.tolist(), found.findings) == (tuple("ABCD"), CELLS, ())


def test_labels_in_double_quotes():
    found = parse_matrix(nexus('charstatelabels 1 "head shape" / "very flat" round long;'))
    assert (found.names[0], found.states[0]) == ("head shape", ("very flat", "round", "long"))


def test_states_by_name_and_a_dash_beside_another_gap():
    labels = "charstatelabels 1 x / red 'pale blue';"
    rows = "A red 0 -\nB 'pale blue' 1 0\nC (red pale_blue) 0 x\nD ? 1 1\n"
    found = parse_matrix(nexus(labels, form="tokens gap=x", rows=rows))
    assert found.cells.tolist() == [[1, 1, -1], [2, 2, 1], [3, 1, -1], [0, 2, 2]]


def test_eliminated_characters_and_deleted_taxa():
    found = parse_matrix(nexus("eliminate 2;", "taxset far = C-D; delete far a; restore 4;"))
    assert (found.excluded, found.species) == (("C2",), ("B", "D"))
    assert "deletes, which are left out: A and C" in found.findings[0]


def test_irreversible_and_dollo_characters_and_the_coding():
    found = parse_matrix(nexus(after="ctype irrev: 1, dollo: 2, irrev.dn: 3; lset coding=inf;"))
    for each in (found, parse_matrix(found.to_text())):
        assert (each.irreversible, each.dollo, each.coding) == (
            ("C1", "C3"),
            ("C2",),
            "informative",
        )
        assert (each.states[2], each.cells[0, 2], each.findings) == (("2", "1", "0"), 1, ())


def test_an_ordered_character_keeps_the_states_between():
    found = parse_matrix(nexus(after="ctype ord: 1;", rows=ROWS.replace("B 1", "B 0")))
    assert found.states[0] == ("0", "1", "2")


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("wtset * w = 2: 1, 1: 2-3;", "wtset * w"),
        ("weights 2: 1;", "weights 2: 1"),
        ("usertype s (stepmatrix) = 2 01 . 2 1 .; ctype s: 1;", "C1 (s)"),
        ("ancstates * a = 0: all;", "ancstates"),
        ("lset coding=variable rates=gamma;", "'lset rates=gamma'"),
        ("execute ordering.nex;", "execute ordering.nex"),
        ("prset symdirihyperpr=fixed(1);", "prset"),
        ("options gapmode=newstate;", "gapmode=newstate"),
        ("exclude unknown_set;", "exclude unknown_set"),
        ("exclude 9;", "exclude 9"),
        ("outgroup A;", "outgroup A"),
    ],
)
def test_what_is_not_obeyed_is_named(command, named):
    assert named in " ".join(parse_matrix(nexus(after=command)).findings)


def test_what_changes_nothing_is_not_named():
    usual = "options deftype=unord polytcount=minsteps; wtset * w = 1: all; mcmc ngen=9; sumt;"
    assert parse_matrix(nexus(after=usual)).findings == ()


def test_the_standard_part_of_a_mixed_matrix():
    text = (
        "#NEXUS\nbegin data; dimensions nchar=5; format datatype=mixed(DNA:1-2, standard:3-5);\n"
        f"matrix\n{ROWS.replace(' ', ' AC')}; end;\n"
        "begin mrbayes; charset gene = 1-2; charset head = 4-.; ctype ordered: head; end;"
    )
    found = parse_matrix(text)
    assert (found.names, found.ordered) == (("C3", "C4", "C5"), ("C4", "C5"))
    assert (found.cells.tolist(), parse_sets(text)) == (CELLS, [("head", "2 3")])
    assert "2 of type dna" in found.findings[0]


def test_tnt(tmp_path):
    (tmp_path / "matrix").write_text(TNT)
    found = check(tmp_path / "matrix").data
    assert found.species == ("Aus_a", "Aus_b", "Bus_c")
    assert found.cells.tolist() == [[1, 1, 0, 2], [2, 3, -1, 1], [2, 4, 1, 1]]
    assert (found.ordered, found.excluded) == (("tail",), ("C4",))
    assert found.states[1] == ("absent", "short", "long")
    assert "/2 0" in " ".join(found.findings)


def test_tnt_blocks_may_lack_taxa():
    text = "xread 4 3\n&[dna]\na AC\nb AG\nc AT\n&[num]\na 01\nc 10\n;\ntaxcode -a;"
    found = TntReader().parse(text)
    assert (found.species, found.cells.tolist()) == (("b", "c"), [[0, 0], [1, 1]])


@pytest.mark.parametrize(
    ("link", "links"),
    [
        ("intersection_of: X:9\nintersection_of: part_of X:1", {("X:2", "X:1"), ("X:2", "X:9")}),
        ('relationship: part_of X:1 {gci_relation="part_of", gci_filler="T:9"} ! head', set()),
        ('relationship: part_of X:1 {source="A:1"} ! head', {("X:2", "X:1")}),
    ],
)
def test_an_ontology_s_links_count_if_they_always_hold(tmp_path, link, links):
    (tmp_path / "obo").write_text(f"[Term]\nid: X:1\nname: head\n\n[Term]\nid: X:2\n{link}\n")
    assert set(check(tmp_path / "obo").data.links) == links


@settings(max_examples=150)
@given(mangled(TNT), mangled(nexus("eliminate 2;", "delete A; typeset * t = irrev.dn: remainder;")))
def test_mangled_commands_give_a_matrix_or_a_message(tnt, text):
    for parse, each in ((TntReader().parse, tnt), (parse_matrix, text)):
        with suppress(InputError):
            assert parse(each).describe()
