"""Simulated individuals, with one trait that can be predicted and one that cannot."""

from pathlib import Path

import numpy as np
import pandas as pd


def simulate(rows: int = 1000, seed: int = 0) -> pd.DataFrame:
    """Five measurements of 30 species, and two targets that are each 70% missing.

    Half of the variance of ``performance`` follows from the measurements; ``noise`` is pure noise.
    """
    rng = np.random.default_rng(seed)
    species = np.sort(rng.integers(30, size=rows))
    X = rng.normal(size=(30, 5))[species] + rng.normal(scale=0.5, size=(rows, 5))
    signal = X[:, 0] + X[:, 1]
    targets = rng.normal(size=(rows, 2))
    targets[:, 0] += signal / signal.std()
    targets[rng.random((rows, 2)) < 0.7] = np.nan
    names = [*(f"x{number}" for number in range(1, 6)), "performance", "noise"]
    table = pd.DataFrame(np.hstack([X, targets]), columns=names)
    table.insert(0, "species", [f"species_{number + 1:02}" for number in species])
    return table


def write_inputs(folder: Path, seed: int) -> dict[str, object]:
    simulate(seed=seed).round(4).to_csv(folder / "traits.csv", index=False)
    return {"table": folder / "traits.csv", "model": "sm2(n_estimators=30)", "folds": 5}
