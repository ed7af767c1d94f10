"""Simulated lizards, whose bite rises with size faster within species than between them."""

from pathlib import Path

import numpy as np
import pandas as pd

from traitwise import csv_text, phylo

_SPECIES = 60
_BETWEEN, _WITHIN, _HERBIVORES = 2.0, 2.8, 0.4


def write_inputs(folder: Path, seed: int) -> dict[str, object]:
    """Write one to five individuals of each species, with a few gaps, and a tree."""
    rng = np.random.default_rng(seed)
    tree = phylo.pure_birth(_SPECIES, rng)
    size, residual, liking = phylo.brownian(tree, np.diag([0.2, 0.1, 1]), rng).T
    eats_plants = liking > np.quantile(liking, 0.6)
    species = np.repeat(np.arange(_SPECIES), rng.integers(1, 6, _SPECIES))
    own_size, own_bite = rng.normal(0, [0.12, 0.15], (len(species), 2)).T
    bite = (_BETWEEN * size + _HERBIVORES * eats_plants + residual)[species]
    table = pd.DataFrame(
        {
            "species": np.array(tree.tip_names)[species],
            "diet": np.where(eats_plants, "plants", "insects")[species],
            "svl": (80 * np.exp(size[species] + own_size)).round(1),
            "bite": (12 * np.exp(bite + _WITHIN * own_size + own_bite)).round(2),
        }
    )
    table["svl"] = table["svl"].mask(rng.random(len(table)) < 0.1)
    files = {"table": ("lizards.csv", csv_text(table)), "tree": ("tree.nwk", tree.to_text())}
    for name, text in files.values():
        (folder / name).write_text(text, encoding="utf-8")
    paths = {option: folder / name for option, (name, _) in files.items()}
    return {**paths, "formula": "log(bite) ~ log(svl) + diet"}
