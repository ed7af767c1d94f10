import json
import subprocess
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.benchmarks.harness import RSCRIPT, has_r, r_text
from tests.support.mangling import mangled
from tests.support.trees import trees
from traitwise import Histories, InputError
from traitwise_methods.markov.process import Process, with_diagonal
from traitwise_plugins.readers.characters.histories import (
    RevBayesReader,
    SimmapReader,
    join,
    parse_simmap,
)

BACKWARD = "((a:{y,0.25:x,0.75},b:{x,1}):{x,1},c:{x,0.5:y,1:x,0.5});"
FORWARD = BACKWARD.replace("y,0.25:x,0.75", "x,0.75:y,0.25")
REORDERED = "(c:{x,0.5:y,1:x,0.5},(b:{x,1},a:{y,0.25:x,0.75}):{x,1});"
COMMENTED = """#NEXUS
begin trees; translate 1 a, 2 b, 3 c;
tree * t = [&R] ((1:[&map={y,0.25,x}]1,2:[&map={x}]1):[&map={x}]1,3:[&map={x,0.5,y,1,x}]2); end;"""


@st.composite
def histories(draw):
    tree, rng = draw(trees(max_tips=6)), np.random.default_rng(draw(st.integers(0, 99)))
    tips = [np.eye(2, dtype=bool)[np.arange(tree.n_tips) // step % 2] for step in (1, 2)]
    maps = [Process(tree, each, with_diagonal(1 - np.eye(2))).sample(3, rng) for each in tips]
    return Histories(tree, ["a [b]", "é"], [("not, there", "{x}: y"), ("0", "1")], maps)


def events(found, number=0):
    changes = found.amalgamate(number)
    states = [found.states[c][s] for c, s in zip(changes.characters, changes.states, strict=True)]
    return changes.nodes.tolist(), changes.times.round(4).tolist(), states


@pytest.mark.parametrize("text", [BACKWARD, FORWARD, COMMENTED])
def test_every_notation_gives_the_same_history(text):
    assert events(parse_simmap(text, "c")) == ([2, 4, 4], [1.75, 0.5, 1.5], ["y", "y", "x"])


def test_the_order_of_children_does_not_matter():
    one, other = parse_simmap(BACKWARD + REORDERED, "p"), parse_simmap(REORDERED, "q")
    assert events(one, 0) == events(one, 1) == events(join([one, other]).select([1]))


@pytest.mark.parametrize(("old", "new"), [("b:", "d:"), ("{x,1}", "{x,2}"), ("c:", "(c:{x,0}):")])
def test_maps_on_different_trees_are_refused(old, new):
    with pytest.raises(InputError, match="map 2 is on another tree"):
        parse_simmap(BACKWARD + BACKWARD.replace(old, new), "c")


def test_revbayes_logs_and_their_burn_in(tmp_path):
    (log := tmp_path / "c.stm").write_text(
        "Iteration\t1\tsimmap\n" + f"0\t{{x,1}}\t{BACKWARD}\n" * 4
    )
    assert RevBayesReader().recognises(log)
    assert RevBayesReader(0.25).read(log).counts.tolist() == [[3, 3, 3]]


@given(histories())
def test_histories_read_back_the_same(drawn):
    read = parse_simmap(drawn.to_text(), "unused")
    assert (read.names, read.tree.tip_names) == (drawn.names, drawn.tree.tip_names)
    assert all(events(read, number) == events(drawn, number) for number in range(3))


@given(histories())
def test_amalgamation_loses_no_change(drawn):
    together = parse_simmap("".join(drawn.simmap()), "both")
    assert together.counts[0].tolist() == drawn.counts.sum(axis=0).tolist()
    at_nodes, _ = drawn.amalgamate(0).phenotypes(np.arange(0))
    assert at_nodes[drawn.tree.tips, 0].tolist() == [tip % 2 for tip in range(drawn.tree.n_tips)]


@settings(max_examples=150)
@given(mangled(BACKWARD + REORDERED) | mangled(COMMENTED))
def test_mangled_text_gives_maps_or_a_message(text):
    with suppress(InputError):
        assert parse_simmap(text, "c").to_text()


@pytest.mark.skipif(not has_r("phytools"), reason="needs R and phytools")
def test_phytools_reads_the_export(tmp_path):
    (tmp_path / "c.tre").write_text("".join(parse_simmap(FORWARD, "c").simmap()))
    script = f"""map <- phytools::read.simmap({r_text(tmp_path / "c.tre")}, format = "phylip")
        stays <- unlist(map$maps); cat(names(stays), stays)"""
    printed = subprocess.run([RSCRIPT, "-e", script], capture_output=True, text=True, check=True)
    assert printed.stdout == "x x y x x y x 1 0.75 0.25 1 0.5 1 0.5"


@pytest.mark.parametrize(
    ("reader", "file", "truth"),
    [
        (SimmapReader, "hymenoptera/CH7_simmap_v1.tre", "hymenoptera/CH7_simmap_truth.json"),
        (SimmapReader, "hymenoptera/CH7_simmap_v1.nex", "hymenoptera/CH7_simmap_truth.json"),
        (SimmapReader, "hymenoptera/CH7_simmap_v1.5.nex", "hymenoptera/CH7_simmap_truth.json"),
        (RevBayesReader, "paramo/revbayes_C7.stm", "paramo/revbayes_C7_truth.json"),
    ],
)
def test_real_maps_are_read_as_phytools_has_them(shared, reader, file, truth):
    assert reader().recognises(shared / "characters" / file)
    found = reader().read(shared / "characters" / file)
    expected = json.loads((shared / "characters" / truth).read_text())["maps"]
    assert found.counts[0].tolist() == [each["changes"] for each in expected]
    for number, each in enumerate(expected):
        changes, tree = found.amalgamate(number), found.tree
        starts = changes.phenotypes(np.arange(0))[0][tree.parents, 0]
        dwell = np.bincount(starts, tree.lengths, len(each["dwell"]))
        for node, time, state in zip(changes.nodes, changes.times, changes.states, strict=True):
            dwell[[starts[node], state]] += np.array([-1, 1]) * (tree.depths[node] - time)
            starts[node] = state
        assert dwell == pytest.approx(each["dwell"], rel=1e-5)
