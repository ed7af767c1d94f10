"""Simulated heads, in which a longer cranium goes with a more slender jaw."""

from pathlib import Path

import numpy as np
import pandas as pd

from traitwise import Shapes, csv_text, phylo
from traitwise_methods.morphometrics.superimposition import rotations

_SPECIES, _INDIVIDUALS = 40, 3
_CRANIUM = [(0, 1), (1.5, 2.6), (4.2, 3.7), (7.4, 3.9), (9.6, 2.7), (8.8, 0.8), (5, 1.6), (3, 0.7)]
_JAW = [(0.6, 0), (3.8, -0.2), (7, 0.3), (8.7, -0.2), (7.6, -1.8), (3.6, -1.4)]


def write_inputs(folder: Path, seed: int) -> dict[str, object]:
    """Write landmarks, their blocks, each specimen's species and a tree; return the options."""
    rng = np.random.default_rng(seed)
    tree = phylo.pure_birth(_SPECIES, rng)
    head = np.array(_CRANIUM + _JAW, dtype=float)
    in_jaw = np.arange(len(head)) >= len(_CRANIUM)
    axis = np.column_stack([-0.15 * np.maximum(6 - head[:, 0], 0), -0.2 * in_jaw * head[:, 1]])
    rates = np.outer(axis, axis) + 0.012 * np.eye(head.size)
    means = head + phylo.brownian(tree, rates, rng).reshape(_SPECIES, *head.shape)
    heads = means.repeat(_INDIVIDUALS, axis=0)
    heads += rng.normal(0, 0.03, heads.shape)
    tilts = rotations(np.eye(2) + rng.normal(0, 0.2, (len(heads), 2, 2)))
    sizes, shifts = (
        rng.lognormal(0, 0.2, (len(heads), 1, 1)),
        rng.uniform(20, 30, (len(heads), 1, 2)),
    )
    ids = [f"simulated_{number + 1:03}" for number in range(len(heads))]
    specimens = {"id": ids, "species": np.repeat(tree.tip_names, _INDIVIDUALS)}
    blocks = {"landmark": np.arange(len(head)) + 1, "block": np.where(in_jaw, "jaw", "cranium")}
    files = {
        "data": ("heads.tps", Shapes((sizes * heads @ tilts + shifts).round(4), ids).to_text()),
        "blocks": ("blocks.csv", csv_text(pd.DataFrame(blocks))),
        "specimens": ("specimens.csv", csv_text(pd.DataFrame(specimens))),
        "tree": ("tree.nwk", tree.to_text()),
    }
    for name, text in files.values():
        (folder / name).write_text(text, encoding="utf-8")
    return {option: folder / name for option, (name, _) in files.items()}
