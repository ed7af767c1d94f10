"""Reading tables and trees beside R, and how the cost grows with ten times the input."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks.harness import Comparison, r_seconds, r_text, seconds
from traitwise import Tree, csv_text
from traitwise_plugins.readers.tables.traits import TableReader
from traitwise_plugins.readers.trees.newick import NewickReader
from traitwise_plugins.readers.trees.nexus import NexusReader


def simulated_table(rows, digits):
    rng = np.random.default_rng(0)
    species = rng.integers(rows // 20, size=rows)
    sizes = rng.normal(3, 1, rows // 20)[species, None] + rng.normal(0, 0.1, (rows, 9))
    traits = np.where(rng.random(sizes.shape) < 0.2, np.nan, np.exp(sizes).round(digits))
    labels = {
        "species": [f"Genus_sp{number}" for number in species],
        "id": np.arange(rows),
        "sex": rng.choice(["F", "M"], rows),
    }
    return pd.DataFrame(labels).join(pd.DataFrame(traits).add_prefix("trait_"))


def simulated_tree(tips):
    rng = np.random.default_rng(0)
    parents, loose = [-1] * tips, list(range(tips))
    while len(loose) > 1:
        for _ in range(2):
            at = rng.integers(len(loose))
            loose[at], loose[-1] = loose[-1], loose[at]
            parents[loose.pop()] = len(parents)
        loose.append(len(parents))
        parents.append(-1)
    names = [f"t{node}" for node in range(len(parents))]
    return Tree.from_parents(parents, rng.random(len(parents)).round(6), names)


def nexus_text(tips, comment=""):
    tree = simulated_tree(tips)
    names = tree.tip_names
    numbered = Tree(tree.parents, tree.lengths, [str(n) for n in range(1, tips + 1)])
    table = ",\n".join(f"{number} {name}" for number, name in enumerate(names, 1))
    newick = numbered.newick().replace(":", f"{comment}:")
    trees = f"TREE one = [&R] {newick}\n" * 10
    return f"#NEXUS\nBEGIN TREES;\nTRANSLATE\n{table}\n;\n{trees}END;\n"


CASES = [
    ("table of {:,} rows by 12", 50_000, TableReader, lambda n: csv_text(simulated_table(n, 2))),
    ("{:,} rows of 17 digits", 50_000, TableReader, lambda n: csv_text(simulated_table(n, 15))),
    ("Newick tree of {:,} tips", 5_000, NewickReader, lambda n: simulated_tree(n).to_text()),
    ("10 NEXUS trees of {:,} tips", 1_000, NexusReader, nexus_text),
    ("10 BEAST trees of {:,} tips", 1_000, NexusReader, lambda n: nexus_text(n, "[&rate=0.25]")),
]
PEERS = {
    TableReader: ("utils", "read.csv"),
    NewickReader: ("ape", "read.tree"),
    NexusReader: ("ape", "read.nexus"),
}


def comparisons():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input")
        for what, usual, reader, make in CASES:
            package, function = PEERS[reader]
            times = []
            for size in (usual, 10 * usual):
                path.write_text(make(size))
                times.append(seconds(lambda reader=reader: reader().read(path), 3))
                theirs = r_seconds([package], "", f"{function}({r_text(path)})", 3)
                note = f"{times[1] / times[0]:.1f} times the cost of a tenth" if times[1:] else ""
                peer = f"{package}::{function}"
                yield Comparison(f"Read: {what.format(size)}", times[-1], peer, theirs, 2, note)
