from contextlib import suppress

import dendropy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.mangling import mangled
from tests.support.trees import parse_newick, trees
from traitwise import Context, InputError, Options, Registry, Tree, name_key, read_trees
from traitwise_plugins.readers.trees.mending import mended
from traitwise_plugins.readers.trees.nexus import scan_nexus
from traitwise_plugins.readers.trees.plain import scan_plain
from traitwise_plugins.readers.trees.syntax import scan_any, scan_newick

NEWICK = "[&R] (('Aus, bus':1[&a={1,2}],'O''Neil''s':[&rate=2]1e0)0.95:1.5,C_d:2.5):0.1;"
NEXUS = """#nexus [written by us; [nested]]
BEGIN TAXA; DIMENSIONS NTAX=3; TAXLABELS 'Aus, bus' 'O''Neil''s' C_d; END;
begin trees;
  Translate 1 'Aus, bus', 2 'O''Neil''s',
    3 C_d [last]
  ;
  tree STATE_0 [&lnP=-1.5] = [&R] ((1[&height=0]:1,2:1):1.5,3:2.5);
  TREE * 'second; one' = ((1:1,3:1):1,2:2);
End;
"""
UNTRANSLATED = NEXUS[: NEXUS.index("Translate")] + NEXUS[NEXUS.index("tree STATE") :]


@pytest.fixture(scope="module")
def context():
    return Context(Options(), Registry.installed())


@pytest.fixture
def read(tmp_path):
    def trees_of(text, encoding="utf-8"):
        (tmp_path / "tree.txt").write_bytes(text.encode(encoding))
        return read_trees(tmp_path / "tree.txt")

    return trees_of


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        NEWICK,
        NEWICK[:-1],
        NEWICK.replace(":", " :\r\n"),
        NEXUS,
        NEXUS.replace("\n", "\r"),
        UNTRANSLATED,
    ],
)
def test_quotes_comments_and_translations_are_read_as_written(read, text, encoding):
    tree = read(text, encoding)[0]
    assert tree.tip_names == ("Aus, bus", "O'Neil's", "C_d")
    assert tree.lengths.tolist() == [0, 1.5, 1, 1, 2.5]


def test_many_trees(read):
    assert len(read(NEXUS)) == len(read(f"{NEWICK}\n{NEWICK}\n")) == 2


def test_branch_text_and_comments_are_exposed():
    [raw] = scan_newick("(A[&x]:{0,1.5:1,0.2},B:[&y] 2 [z]);")
    assert (raw.branches, raw.comments) == (["", "{0,1.5:1,0.2}", "2"], ["", "[&x]", "[&y][z]"])
    assert [raw.name for raw in scan_nexus(NEXUS)] == ["STATE_0", "second; one"]


def test_rounded_and_fossil_tips_are_not_stretched(read):
    rounded, fossil = read("(A:1.00001,B:1);"), read("(A:1,B:0.25);")
    assert (rounded[0].lengths.tolist(), rounded.findings) == ([0, 1.00001, 1], ())
    assert fossil[0].lengths.tolist() == [0, 1, 0.25]
    assert "not ultrametric" in fossil.findings[0]


def test_a_tree_that_looks_unrooted_is_pointed_out(read):
    assert "may be unrooted" in read("(A:0.1,B:0.2,(C:0.1,D:0.3):0.1);").findings[1]
    assert read("(A:1,B:1,C:1);").findings == ()


def test_polytomies_and_zero_branches_are_kept_and_zero_tips_named(read):
    found = read("((A:0,B:0):1,(C:1):0,D:1);")
    assert found[0].n_nodes == 7
    assert found.findings == ("The branches to these tips have length zero: A and B.",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("((A:1,B):1,C:1);", "above B has no length"),
        ("(A:1,B:-0.5);", "above B has length -0.5"),
        ("(A:1,B:nan);", "above B has length nan"),
        ("(A:1,B:1x);", "'1x' for its length"),
        ("(A:1,5,B:2,25);", "above 5 has no length"),
        ("(Aus_bus:1,'aus bus':1,C:1);", "share a name: Aus_bus and aus bus"),
        ("(A:1,,B:1);", "Tip 2 has no name"),
        ("((A:1,B:1):1,C:", "still open"),
        ("(A:1,B:1));", r"more '\)'"),
        ("(A:1,B:1)\n(A:1,B:1);", "Line 2.*semicolon is missing"),
        ("(A:1,\n'B:1);", "Line 2.*not closed"),
        ("(A:1,B:1);(A:1,A:1);", "tree 2"),
        ("#NEXUS\nbegin data; end;", "holds no tree"),
        ("#NEXUS\nbegin trees; translate 1 A, 1 B; end;", "each key"),
        ("#NEXUS\nbegin trees; translate 1 A 2 B; tree t = (1:1,2:1);", "no name for 2"),
        ("(Aus_bus(2):1,B:1);", "a name needs quotes"),
        ("species,svl\nA,1\n", "none of the formats"),
        ("(Draft, do not cite)\nspecies,svl\nA,1\n", "none of the formats"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(InputError, match=f"tree.txt.*{message}"):
        read(text)


def test_a_ladder_of_50_000_tips(read):
    text = "(" * 49_999 + "t0:1" + "".join(f",t{tip}:{tip}):1" for tip in range(1, 50_000)) + ";"
    tree = read(text)[0]
    assert (tree.n_tips, tree.height, tree.is_ultrametric) == (50_000, 49_999, True)


LABELS = st.text("aB_ '(),:;[]é1", min_size=1, max_size=6).filter(name_key)


@given(
    trees(zero_tips=True).filter(lambda tree: tree.height),
    st.lists(LABELS, min_size=12, max_size=12, unique_by=name_key),
)
def test_what_we_write_reads_back_here_and_in_dendropy(tree, names):
    tree = Tree(tree.parents, tree.lengths, [f"x{name}" for name in names[: tree.n_tips]])
    [back] = parse_newick(tree.to_text())
    assert back.tip_names == tree.tip_names
    np.testing.assert_array_equal([back.parents, back.lengths], [tree.parents, tree.lengths])
    oracle = dendropy.Tree.get(data=tree.to_text(), schema="newick", preserve_underscores=True)
    [raw] = scan_nexus(oracle.as_string("nexus", translate_tree_taxa=True))
    assert mended(raw)[0].locate(leaf.taxon.label for leaf in oracle.leaf_node_iter()).tolist() == [
        *range(tree.n_tips)
    ]
    assert mended(raw)[0].lengths.tolist() == [node.edge_length or 0 for node in oracle]


@given(trees().map(lambda tree: tree.newick()[:-1]), st.data())
@settings(max_examples=80)
def test_the_compiled_scan_agrees_with_the_plain_loop(text, data):
    assert scan_plain(text)
    damaged = "(" + data.draw(mangled(text[1:])).replace(";", "")
    annotated = text.replace(":", " [&a={1,2}]:[b] ").replace(",t", ",\n t")
    assert scan_plain(annotated)
    spoilt = "(" + data.draw(mangled(annotated[1:])).replace(";", "")
    for each in (text, text.replace(")", ")0.9") + ":1", damaged, annotated, spoilt):
        if fast := scan_plain(each):
            slow, _ = scan_any(each, 0)
            assert fast[0].tolist() == slow.parents.tolist()
            assert fast[1] == slow.tip_names
            np.testing.assert_array_equal(fast[2][1:], [float(b or 0) for b in slow.branches[1:]])


@given(st.lists(st.text("0123456789", max_size=18), min_size=2, max_size=2).map(".".join))
def test_the_compiled_scan_rounds_as_python_does(length):
    assert scan_plain(f"(a:0{length},b:{length}0)")[2][1:].tolist() == [float(f"0{length}")] * 2


@given(st.sampled_from([NEWICK, NEXUS]).flatmap(mangled))
@settings(max_examples=250)
def test_mangled_trees_give_a_result_or_a_clear_error(read, text):
    with suppress(InputError):
        assert all(np.isfinite(tree.height) for tree in read(text))


@pytest.mark.parametrize(
    ("name", "tips", "height", "ultrametric"),
    [
        ("4705sp.tree", 4705, 2.02339, True),
        ("Tiliquini_BEAST.tre", 38, 54.98, False),
        ("WrightTree.nex", 4162, 228, True),
    ],
)
def test_real_trees(shared, context, name, tips, height, ultrametric):
    [tree] = context.trees(shared / "files" / "tables_and_trees" / name)
    assert (tree.n_tips, tree.is_ultrametric) == (tips, ultrametric)
    assert tree.height == pytest.approx(height, rel=1e-4)
    assert not any(map(str.isdigit, tree.tip_names))
