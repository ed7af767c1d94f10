"""Does measuring the ten suggested species help more than measuring ten at random?

On each real table, the targets are hidden in half of the species that have them all. Ten species
are then revealed, the model is fitted again, and the squared error in the species that are still
hidden is compared with what it was. Run: ``python -m tests.calibration.next_to_measure``.
"""

import json

import numpy as np
import pandas as pd

import traitwise
from tests.benchmarks.harness import SHARED
from traitwise_methods import comparative

SPLITS, RANDOM_SETS, MOST_SPECIES = 8, 3, 400


def squared_errors(table, tree, targets, hidden):
    """The model, and each row's squared error in standard deviations of the targets."""
    shown = table.copy()
    shown.loc[table.index.isin(hidden), targets] = np.nan
    model = comparative.fit_mixed_model(shown, tree, targets=targets, steps=10)
    errors = (model.fill().mean[targets] - table[targets]) / table[targets].std()
    return model, (errors**2).mean(axis=1)


def savings(table, tree, targets, rng):
    """The share of the remaining squared error saved by the suggested ten, and by random tens."""
    species = rng.permutation(table.index.unique())[:MOST_SPECIES]
    table, hidden = table[table.index.isin(species)], species[: len(species) // 2]
    model, before = squared_errors(table, tree, targets, hidden)

    def saved(revealed):
        left = np.setdiff1d(hidden, revealed)
        after, rows = squared_errors(table, tree, targets, left)[1], table.index.isin(left)
        return 1 - after[rows].sum() / before[rows].sum()

    at_random = [saved(rng.permutation(hidden)[:10]) for _ in range(RANDOM_SETS)]
    return saved(comparative.next_to_measure(model)["species"]), np.mean(at_random)


def main():
    for name, task in json.loads((SHARED / "traits" / "tasks.json").read_text()).items():
        if task["hide"] == "species":
            folder, targets = SHARED / "traits" / task["dataset"], task["targets"]
            table = pd.read_csv(folder / "traits.csv", index_col="species")
            table[task["log"]] = np.log(table[task["log"]].where(table[task["log"]] > 0))
            table = table[[*task["predictors"], *targets]].dropna(subset=targets)
            tree, rng = traitwise.read_tree(folder / "tree.nwk"), np.random.default_rng(0)
            found = np.array([savings(table, tree, targets, rng) for _ in range(SPLITS)])
            (ours, random), error = found.mean(axis=0), np.diff(found).std(ddof=1) / SPLITS**0.5
            print(f"{name}: suggested {ours:.1%}, random {random:.1%} (difference ±{error:.1%})")


if __name__ == "__main__":
    main()
