"""What users wait for besides the study: start-up, one animal, and the gain from a second core."""

import sys
import tempfile
from pathlib import Path

from tests.benchmarks import jobs
from tests.benchmarks.harness import Comparison, process

COMMAND = (sys.executable, "-m", "traitwise")


def wall(*command, cwd=None, repeats=5):
    return min(process(*command, cwd=cwd)[0] for _ in range(repeats))


def comparisons():
    importing = wall(sys.executable, "-c", "import sklearn.ensemble")
    for word in ("--help", "plugins"):
        ours = wall(*COMMAND, word)
        yield Comparison(f"`traitwise {word}`", ours, "`import sklearn.ensemble`", importing, 2)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        job = jobs.predict(folder, 4_000, 40_000)
        study = (*COMMAND, *job.arguments(), "--out=out", "--overwrite")
        one, two = (wall(*study, f"--jobs={cores}", cwd=folder, repeats=1) for cores in (1, 2))
        yield Comparison(f"`predict`, {job.size}, two cores", two, "one core", one, 1.6)
        process(*COMMAND, *jobs.predict(folder, 68, 2_000).arguments(), "--out=small", cwd=folder)
        ours = wall(*COMMAND, "apply", "small", "--set=svl=52", "--overwrite", cwd=folder)
        modules = (
            "traitwise_plugins.studies.predict.apply, traitwise_plugins.imputers.auto.estimator"
        )
        importing = wall(sys.executable, "-c", f"import {modules}")
        yield Comparison("`apply`, one animal", ours, "its imports alone", importing)
