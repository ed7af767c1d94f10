"""What a second core gains on a long study, in wall time for the whole process."""

import sys
import tempfile
from pathlib import Path

from tests.benchmarks.harness import Comparison, process

TRAITWISE = [sys.executable, "-m", "traitwise"]
STUDY = ["run", "demo/study.toml", "--model", "extra-trees(n_estimators=400)"]


def comparisons():
    with tempfile.TemporaryDirectory() as folder:
        process(*TRAITWISE, "demo", "compare", "--out", "demo", cwd=folder)
        one, two = (
            process(*TRAITWISE, *STUDY, "--jobs", jobs, "--out", jobs, cwd=folder)[0]
            for jobs in (1, 2)
        )
        tables = {Path(folder, jobs, "held_out.csv").read_text() for jobs in "12"}
    note = "identical predictions" if len(tables) == 1 else "THE PREDICTIONS DIFFER"
    yield Comparison("compare, --jobs 2", two, "--jobs 1", one, target=1.6, note=note)
