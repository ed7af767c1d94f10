"""Bias and coverage of `adaptive` on simulated matrices kept in each of the three ways.

    python -m tests.calibration.phenome_kept [--repeats 20] [--sweeps N] [--only WORD]

Each matrix has 60 equal-rates characters, a fifth of them with three states, on a pure-birth tree.
A character is expected to change 1.5 times on the whole tree, and a tenth of the cells are missing.
How the matrix was kept is recognised from it.
"""

import argparse

import numpy as np
import pandas as pd

from traitwise import phylo
from traitwise_methods import markov
from traitwise_methods.markov.ascertainment import COPIES
from traitwise_methods.markov.simulation import equal_rates

CHARACTERS, CHANGES = 60, 1.5


def kept_matrix(tree, kept, rng, characters=CHARACTERS, changes=CHANGES):
    lengths = np.outer(tree.lengths / tree.lengths.sum(), np.full(20 * characters, changes))
    states = equal_rates(tree, lengths, 2, rng).astype(float)
    states[:, 4::5] = equal_rates(tree, lengths[:, 4::5], 3, rng)
    states[rng.random(states.shape) < 0.1] = np.nan
    second = np.sort([(states == state).sum(axis=0) for state in range(3)], axis=0)[-2]
    return pd.DataFrame(states[:, second >= COPIES[kept]][:, :characters], tree.tip_names)


def trial(kept, tips, sweeps, rng):
    """The mean rate over the truth, that of terminal over inner branches, and two coverages."""
    tree = phylo.pure_birth(tips, rng)
    reconstruction = markov.reconstruct(kept_matrix(tree, kept, rng), tree, "er")
    found = markov.rates(reconstruction, markov.Adaptive(sweeps, int(rng.integers(2**32))))
    truth, whole = CHARACTERS * CHANGES / tree.lengths.sum(), found.overall.iloc[0]
    branches, lengths, is_tip = found.by_branch, tree.lengths[1:], tree.is_tip[1:]
    outer, inner = (np.average(branches.rate, weights=lengths * w) for w in (is_tip, ~is_tip))
    covered = np.average((branches.lower <= truth) & (truth <= branches.upper), weights=lengths)
    return whole.rate / truth, outer / inner, whole.lower <= truth <= whole.upper, covered


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=20)
    parser.add_argument("--sweeps", type=int)
    parser.add_argument("--only", default="")
    given = parser.parse_args()
    print("| kept | tips | mean rate | terminal / inner | coverage: mean | branches |")
    print("| --- |" + " --: |" * 5)
    for tips in (30, 250):
        for kept in COPIES:
            if given.only in f"{kept} {tips}":
                rng = np.random.default_rng([tips, COPIES[kept]])
                runs = [trial(kept, tips, given.sweeps, rng) for _ in range(given.repeats)]
                (rate, ratio, *_), (*_, whole, each) = np.median(runs, 0), np.mean(runs, 0)
                cells = f"{rate:.2f} | {ratio:.2f} | {whole:.0%} | {each:.0%}"
                print(f"| {kept} | {tips} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
