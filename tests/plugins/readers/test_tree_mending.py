import numpy as np
import pytest

from traitwise import InputError, read_trees


def nexus(*trees):
    return f"#NEXUS\nbegin trees;\n{''.join(f'tree {tree};' for tree in trees)}\nend;"


@pytest.mark.parametrize(
    "text",
    [
        "(A,(B,(C,D)));",
        "(A:0,(B:0,(C:0,D:0):0):0);",
        "tread 'from TNT'\n(A (B (C D )));\nproc-;",
        "xread 1 4\nD 0\nC 0\nB 1\nA 1\n;\ntread\n(3 (2 (1 0 )))*(3 (2(1 0)));",
        '"(A,(B,(C,D)));"\r\n',
    ],
)
def test_a_tree_without_lengths_gets_grafen_s(save, text):
    trees = read_trees(save(text))
    assert trees[0].tip_names == tuple("ABCD")
    # As ape::compute.brlen gives them.
    np.testing.assert_allclose(trees[0].lengths * 3, [0, 3, 1, 2, 1, 1, 1])
    assert "no branch lengths" in trees.findings[0]


def test_small_negative_branches_keep_the_depths_of_the_tips(save):
    trees = read_trees(save("(((a:4.1,b:4.1):-0.1,c:4):6,d:10);"))
    np.testing.assert_allclose(trees[0].lengths, [0, 5.9, 0, 4.1, 4.1, 4.1, 10], atol=1e-12)
    assert "ancestor of a and b" in trees.findings[0]


def test_one_of_each_duplicate_tip_can_be_kept(save):
    path = save("((a:1,b:1):1,(A:1,c:1):1);")
    with pytest.raises(InputError, match=r"a and A.*--drop-duplicate-tips"):
        read_trees(path)
    assert read_trees(path, drop_duplicate_tips=True).to_text() == "((a:1.0,b:1.0):1.0,c:2.0);\n"


@pytest.mark.parametrize(
    "text",
    [
        "((A:2,(B:1)#H1:1):1,(#H1:1,C:2):1);",
        "((A:2,(B:1)x#H1:1::0.7):1,(x#H1:1::0.3,C:2):1);",
        nexus("t = ((A,(B)#H1[&gamma=0.7]),(#H1,C))"),
    ],
    ids=["plain", "with inheritance", "nexus"],
)
def test_a_network_is_refused(save, text):
    with pytest.raises(InputError, match=r"network in extended Newick.*#H1"):
        read_trees(save(text))


def test_a_tip_may_be_named_like_a_hybrid_node(save):
    assert read_trees(save("(A#H1:1,A#H2:1);"))[0].tip_names == ("A#H1", "A#H2")


def test_a_tree_with_other_tips_is_named(save):
    trees = read_trees(save(nexus("t1 = (A:1,B:1)", "t2 = (b:1,a:1)", "t3 = (A:1,X:1)")))
    assert trees.findings == (
        "Not all trees have the tips of the first: tree 3 (t3) has X and lacks B.",
    )


@pytest.mark.parametrize("text", [nexus("t = [&U] (A:2,B:2,(C:1,D:1):1)"), "[&u](A:1,B:1);"])
def test_a_tree_that_is_marked_unrooted(save, text):
    assert "calls the tree unrooted" in read_trees(save(text)).findings[0]


@pytest.mark.parametrize(
    ("text", "generations", "is_trace"),
    [
        (nexus("STATE_0 [&lnP=-1] = (A:1,B:1)", "STATE_500 = (A:1,B:1)"), (0, 500), True),
        (nexus("gen.1 = (A:1,B:1)", "gen.100 = (A:1,B:1)"), (1, 100), True),
        (nexus("STATE_500 = (A:1,B:1)", "STATE_600 = (A:1,B:1)"), (500, 600), False),
        (nexus("tree_0 = (A:1,B:1)", "tree_1 = (A:1,B:1)"), (), False),
        ("Iteration\tPrior\tpsi\n0\t-1\t(A[&index=1]:1,B:1);\n10\t-2\t(A:2,B:2);\n", (0, 10), True),
    ],
)
def test_a_chain_s_trace_is_told_from_a_sample(save, text, generations, is_trace):
    trees = read_trees(save(text))
    assert (len(trees), trees.generations, trees.is_trace) == (2, generations, is_trace)
