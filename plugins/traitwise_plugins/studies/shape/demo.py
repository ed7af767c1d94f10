"""Simulated skulls from above, which change with size and diet; seed eaters evolve faster."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from traitwise import Shapes, csv_text, phylo
from traitwise_methods.morphometrics.superimposition import rotations

_SPECIES, _INDIVIDUALS, _REPLICATES = 48, 2, 2
_MIDLINE = [(0, 10), (0, 5.2), (0, 0)]
_RIGHT_SIDE = [(0.9, 9.2), (1.5, 7), (3, 5.2), (3.3, 3), (2.3, 0.7), (1.1, 4.6)]
_OUTLINE = [1, 4, 5, 6, 7, 8, 3, 14, 13, 12, 11, 10, 1]
_ORBITS = [(5, 9), (9, 7), (9, 2), (11, 15), (15, 13), (15, 2)]


def write_inputs(folder: Path, seed: int) -> dict[str, object]:
    """Write landmarks, a table of specimens, a tree, links and pairs; return the options."""
    rng = np.random.default_rng(seed)
    tree = phylo.pure_birth(_SPECIES, rng)
    half = np.array(_MIDLINE + _RIGHT_SIDE, dtype=float)
    liability = phylo.sum_down(tree, rng.normal(size=tree.n_nodes) * np.sqrt(tree.lengths))
    eats_seeds = liability > np.median(liability[tree.tips])
    faster = tree.with_lengths(tree.lengths * np.where(eats_seeds, 4, 1))
    log_sizes = phylo.brownian(tree, 0.15, rng)[:, :, None]
    longer_snout = np.maximum(half - [np.inf, 5], 0) * 0.12
    wider_cheeks = np.maximum(half - [1, np.inf], 0) * 0.11
    halves = half + log_sizes * longer_snout + eats_seeds[tree.tips, None, None] * wider_cheeks
    halves += phylo.brownian(faster, 0.012 * np.eye(half.size), rng).reshape(halves.shape)
    halves[:, : len(_MIDLINE), 0] = 0
    skulls = np.hstack([halves, halves[:, len(_MIDLINE) :] * [-1, 1]])
    sizes = np.exp(log_sizes)
    for copies, spread in ((_INDIVIDUALS, 0.03), (_REPLICATES, 0.015)):
        skulls, sizes = skulls.repeat(copies, axis=0), sizes.repeat(copies, axis=0)
        skulls += rng.normal(0, spread, skulls.shape)
        sizes *= rng.lognormal(0, spread, sizes.shape)
    tilts = rotations(np.eye(2) + rng.normal(0, 0.1, (len(skulls), 2, 2)))
    ids = [f"simulated_{number + 1:03}" for number in range(len(skulls))]
    each = _INDIVIDUALS * _REPLICATES
    specimens = {
        "id": ids,
        "individual": np.arange(len(ids)) // _REPLICATES + 1,
        "species": np.repeat(tree.tip_names, each),
        "diet": np.where(eats_seeds[tree.tips], "seeds", "insects").repeat(each),
    }
    right = np.arange(len(_MIDLINE), len(half)) + 1
    pairs = {"left": right + len(_RIGHT_SIDE), "right": right}
    links = pd.DataFrame([*pairwise(_OUTLINE), *_ORBITS], columns=["from", "to"])
    files = {
        "landmarks": ("skulls.tps", Shapes((sizes * skulls @ tilts + 40).round(4), ids).to_text()),
        "specimens": ("specimens.csv", csv_text(pd.DataFrame(specimens))),
        "tree": ("tree.nwk", tree.to_text()),
        "links": ("links.csv", csv_text(links)),
        "pairs": ("pairs.csv", csv_text(pd.DataFrame(pairs))),
    }
    for name, text in files.values():
        (folder / name).write_text(text, encoding="utf-8")
    inputs = {option: folder / name for option, (name, _) in files.items()}
    return {**inputs, "group": "diet", "formula": "shape ~ size + diet"}
