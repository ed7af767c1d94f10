"""Save default chains on the penguins: ``python penguin_chains.py FOLDER OUT.npz``.

It uses only what the first release has too, so that it runs under both.
"""

import sys
import time
from pathlib import Path

import numpy as np

import traitwise

SEEDS = 3


class Stopwatch:
    """An estimator, and its own plugin, that times `adaptive` on the study's evidence."""

    @traitwise.hookimpl
    def traitwise_rate_estimators(self):
        return [traitwise.Component("stopwatch", "Times adaptive.", Stopwatch)]

    def estimate(self, evidence):
        registry, timeline, runs = traitwise.Registry.installed(), evidence.timeline, {}
        registry.choose("rate_estimator", "adaptive(sweeps=60)").build().estimate(evidence)
        for seed in range(SEEDS):
            start = time.process_time()
            estimator = registry.choose("rate_estimator", "adaptive").build(random_state=seed)
            rates = estimator.estimate(evidence)
            runs[f"seconds{seed}"] = time.process_time() - start
            branches = timeline.by_branch(rates.draws)[:, timeline.tree.lengths[1:] > 0]
            runs[f"draws{seed}"] = np.column_stack([timeline.mean(rates.draws), branches])
        np.savez(sys.argv[2], **runs)
        return rates


if __name__ == "__main__":
    folder, registry = Path(sys.argv[1]), traitwise.Registry.installed()
    registry.add(Stopwatch())
    given = {"estimator": "stopwatch", "registry": registry, "jobs": 1}
    traitwise.phenome(folder / "characters.csv", folder / "tree.nwk", **given)
