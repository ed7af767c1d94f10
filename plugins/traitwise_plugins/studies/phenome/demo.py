"""A simulated radiation of beetles: one clade remodels its head, and legs settle down with time."""

from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

from traitwise import csv_text, phylo
from traitwise_methods.markov.simulation import equal_rates

_PARTS = {
    "head": ("cranium", "antenna", "mandible"),
    "trunk": ("pronotum", "elytron"),
    "legs": ("fore leg", "mid leg", "hind leg"),
}
_TIPS, _HEIGHT, _CHARACTERS_PER_PART = 80, 100.0, 6


def write_inputs(folder: Path, seed: int) -> dict[str, object]:
    """Write the inputs, and give the options that use them."""
    rng = np.random.default_rng(seed)
    tree = phylo.pure_birth(_TIPS, rng, "beetle_")
    tree = tree.with_lengths(tree.lengths * _HEIGHT)
    clade = int(np.abs(np.diff(tree.tip_ranges)[:, 0] - _TIPS / 4).argmin())
    nodes, middles = np.arange(tree.n_nodes), tree.depths - tree.lengths / 2
    rates = {
        "head": np.where((clade <= nodes) & (nodes < tree.ends[clade]), 0.016, 0.002),
        "trunk": np.full(tree.n_nodes, 0.002),
        "legs": 0.025 * np.exp(-3 * middles / _HEIGHT),
    }
    matrix: dict[str, object] = {"species": tree.tip_names}
    annotations = []
    links = [(part, region) for region, parts in _PARTS.items() for part in parts]
    for part, region in links:
        for number in range(1, _CHARACTERS_PER_PART + 1):
            changes = rates[region] * tree.lengths * rng.lognormal(0, 0.3)
            states = equal_rates(tree, changes[:, None], 2 + (number > 4), rng)[:, 0]
            matrix[f"{part} {number}"] = np.where(rng.random(_TIPS) < 0.05, "?", states.astype(str))
            annotations.append((f"{part} {number}", part))
    texts = {
        "characters.csv": csv_text(pd.DataFrame(matrix)),
        "tree.nwk": tree.to_text(),
        "annotations.csv": csv_text(pd.DataFrame(annotations, columns=["character", "term"])),
        "ontology.csv": csv_text(pd.DataFrame(links, columns=["child", "parent"])),
        "picture.svg": files(__package__).joinpath("beetle.svg").read_text(encoding="utf-8"),
    }
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    return {Path(name).stem: folder / name for name in texts} | {"region": list(_PARTS)}
