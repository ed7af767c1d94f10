"""`adaptive` with and without conditioning, on simulated matrices like the fossil penguins'.

    python -m tests.calibration.phenome_penguins [--repeats 10]

Each has their tree, their numbers of states and their missing cells, and only variable characters.
The truth is in turn what each analysis finds in the real matrix: its branch rates and its speeds.
"""

import argparse

import numpy as np
import pandas as pd

import traitwise
from tests.benchmarks.harness import SHARED
from traitwise_methods import markov
from traitwise_methods.markov.simulation import equal_rates

FOLDER, RULES = SHARED / "characters" / "penguins", ("variable", "all")


def analyse(matrix, tree, kept, rng):
    reconstruction = markov.reconstruct(matrix, tree, "er", kept=kept)
    return markov.rates(reconstruction, markov.Adaptive(random_state=int(rng.integers(2**32))))


def variable_like(fit, tree, lengths, rng):
    """A character as fast as the fit's, and scored in the same species."""
    changes, scored = np.outer(lengths, np.full(100, -fit.rates[0, 0])), fit.tips.sum(axis=1) == 1
    while True:
        states = equal_rates(tree, changes, len(fit.rates), rng)
        if (varies := np.ptp(states[scored], axis=0) > 0).any():
            return np.where(scored, states[:, varies.argmax()], np.nan)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=10)
    repeats, rng = parser.parse_args().repeats, np.random.default_rng(0)
    real = traitwise.read_characters(FOLDER / "characters.csv")
    tree = traitwise.read_trees(FOLDER / "tree.nwk").reference
    print("| truth from | true rate | `variable`: rate | coverage | `all`: rate | coverage |")
    print("| --- |" + " --: |" * 5)
    for source in RULES:
        found = analyse(real, tree, source, rng)
        lengths = tree.lengths * np.append(0, found.by_branch.rate)
        lengths *= tree.lengths.sum() / lengths.sum()
        truth, runs = -sum(fit.rates[0, 0] for fit in found.fits), []
        for _ in range(repeats):
            columns = [variable_like(fit, tree, lengths, rng) for fit in found.fits]
            matrix = pd.DataFrame(np.transpose(columns), tree.tip_names)
            rows = [analyse(matrix, tree, kept, rng).overall.iloc[0] for kept in RULES]
            runs.append([(row.rate / truth, row.lower <= truth <= row.upper) for row in rows])
        ratios, covered = np.median(runs, axis=0)[:, 0], np.mean(runs, axis=0)[:, 1]
        cells = " | ".join(f"{r:.2f} | {c:.0%}" for r, c in zip(ratios, covered, strict=True))
        print(f"| `{source}` | {truth:.1f} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
