"""Simulated birds, with a body mass and a diet."""

from pathlib import Path

import numpy as np
import pandas as pd

from traitwise import csv_text, phylo

_SPECIES, _UNMEASURED = 40, 4


def write_inputs(folder: Path, seed: int) -> dict[str, object]:
    """Write one to four individuals of each species, a few species without a mass, and a tree."""
    rng = np.random.default_rng(seed)
    tree = phylo.pure_birth(_SPECIES, rng)
    log_mass = phylo.brownian(tree, 1.0, rng)[:, 0]
    log_mass[rng.choice(_SPECIES, _UNMEASURED, replace=False)] = np.nan
    switches = rng.choice(
        np.arange(1, tree.n_nodes), 8, False, tree.lengths[1:] / tree.lengths.sum()
    )
    steps = np.bincount(switches, rng.integers(1, 3, len(switches)), tree.n_nodes)
    diets = np.take(
        ["insects", "fruit", "seeds"], phylo.sum_down(tree, steps)[tree.tips].astype(int) % 3
    )
    species = np.repeat(np.arange(_SPECIES), rng.integers(1, 5, _SPECIES))
    masses = 40 * np.exp(log_mass[species] + rng.normal(0, 0.1, len(species)))
    names = np.array(tree.tip_names)[species]
    table = pd.DataFrame({"species": names, "mass": masses.round(1), "diet": diets[species]})
    in_myr = tree.with_lengths(30 * tree.lengths)
    files = {"table": ("birds.csv", csv_text(table)), "tree": ("tree.nwk", in_myr.to_text())}
    for name, text in files.values():
        (folder / name).write_text(text, encoding="utf-8")
    return {option: folder / name for option, (name, _) in files.items()}
