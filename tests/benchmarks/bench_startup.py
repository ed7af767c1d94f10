"""What users wait for besides the study: start-up, one animal, and the gain from a second core."""

import sys
import tempfile
from pathlib import Path

from tests.benchmarks import jobs
from tests.benchmarks.harness import COMMAND, Comparison, process, wall

#: Studies of ten seconds or more.
LONG_JOBS = [
    (jobs.predict, 24_000, 240_000),
    (jobs.compare, 400, ["ridge", "random-forest", "svr"]),
    (jobs.audit, 1_200),
    (jobs.regress, 2_000, 1_000),
    (jobs.ancestors, 5_000, 100),
    (jobs.phenome, 500, 200),
]


def comparisons():
    importing, _ = wall(sys.executable, "-c", "import sklearn.ensemble")
    for word in ("--help", "plugins"):
        ours, _ = wall(*COMMAND, word)
        yield Comparison(f"`traitwise {word}`", ours, "`import sklearn.ensemble`", importing, 2)
    with tempfile.TemporaryDirectory() as name:
        yield one_animal(Path(name))
    for write, *size in LONG_JOBS:
        with tempfile.TemporaryDirectory() as name:
            yield two_cores(write(Path(name), *size), Path(name))


def one_animal(folder):
    process(*COMMAND, *jobs.predict(folder, 68, 2_000).arguments(), "--out=fit", cwd=folder)
    ours, _ = wall(*COMMAND, "apply", "fit", "--set=svl=52", "--overwrite", cwd=folder)
    return Comparison("`apply`, one animal", ours)


def two_cores(job, folder):
    study = (*COMMAND, *job.arguments())
    one, two = (process(*study, f"--jobs={n}", f"--out={n}", cwd=folder)[0] for n in "12")
    summaries = {(folder / n / "summary.json").read_text() for n in "12"}
    note = "identical summaries" if len(summaries) == 1 else "THE SUMMARIES DIFFER"
    return Comparison(f"`{job.study}`, {job.size}, two cores", two, "one core", one, 1.7, note)
