"""Simulated species, for seeing what a phylogenetic buffer reveals."""

from pathlib import Path

import numpy as np
import pandas as pd

from traitwise import Tree
from traitwise.phylo import brownian, pure_birth


def simulate(tips: int = 150, predictors: int = 5, seed: int = 0) -> tuple[pd.DataFrame, Tree]:
    """A row per species of Brownian predictors ``x1``, ``x2``, ..., two targets, and the tree.

    ``independent`` evolves by itself, so predictors tell of it only by pointing to relatives.
    ``related`` is the predictors' scaled sum plus a Brownian residual of a quarter of its rate.
    """
    rng = np.random.default_rng(seed)
    tree = pure_birth(tips, rng)
    evolved = brownian(tree, np.eye(predictors + 2), rng)
    X, (own, residual) = evolved[:, 2:], evolved[:, :2].T
    table = pd.DataFrame(X, columns=[f"x{number + 1}" for number in range(predictors)])
    table.insert(0, "species", tree.tip_names)
    related = X.sum(axis=1) / np.sqrt(predictors) + residual / 2
    return table.assign(related=related, independent=own), tree


def write_inputs(folder: Path, seed: int) -> dict[str, object]:
    table, tree = simulate(seed=seed)
    table.round(4).to_csv(folder / "traits.csv", index=False)
    (folder / "tree.nwk").write_text(tree.to_text())
    return {
        "table": folder / "traits.csv",
        "tree": folder / "tree.nwk",
        "targets": ["related", "independent"],
        "preset": "transferability",
        "model": ["ridge", "pls", "extra-trees(n_estimators=50)"],
    }
