"""What users wait for besides the study: start-up, one animal, and the gain from a second core."""

import sys
import tempfile
from pathlib import Path

from tests.benchmarks import jobs
from tests.benchmarks.harness import Comparison, process

COMMAND = (sys.executable, "-m", "traitwise")


def wall(*command, cwd=None, repeats=5):
    return min(process(*command, cwd=cwd)[0] for _ in range(repeats))


def two_cores(job, folder, target=1.6):
    """The target is for long studies, where start-up and the report weigh little."""
    study = (*COMMAND, *job.arguments(), "--overwrite")
    one, two = (wall(*study, f"--jobs={n}", f"--out={n}", cwd=folder, repeats=1) for n in "12")
    tables = {(folder / n / "held_out.csv").read_text() for n in "12"}
    note = "identical predictions" if len(tables) == 1 else "THE PREDICTIONS DIFFER"
    return Comparison(f"`{job.study}`, {job.size}, two cores", two, "one core", one, target, note)


def comparisons():
    importing = wall(sys.executable, "-c", "import sklearn.ensemble")
    for word in ("--help", "plugins"):
        ours = wall(*COMMAND, word)
        yield Comparison(f"`traitwise {word}`", ours, "`import sklearn.ensemble`", importing, 2)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        first = ("env", f"NUMBA_CACHE_DIR={folder / 'cache'}", *COMMAND, "demo")
        yield Comparison("`traitwise demo`, first run", wall(*first, cwd=folder, repeats=1))
        yield two_cores(jobs.predict(folder, 8_000, 80_000), folder, target=None)
        yield two_cores(jobs.predict(folder, 500, 20_000, every_trait=True), folder)
        yield two_cores(jobs.compare(folder, 2_000, ["ridge", "random-forest", "svr"]), folder)
        process(*COMMAND, *jobs.predict(folder, 68, 2_000).arguments(), "--out=small", cwd=folder)
        ours = wall(*COMMAND, "apply", "small", "--set=svl=52", "--overwrite", cwd=folder)
        modules = ("studies.predict.apply", "imputers.phylo_mixed")
        imports = "; ".join(f"import traitwise_plugins.{module}" for module in modules)
        importing = wall(sys.executable, "-c", imports)
        yield Comparison("`apply`, one animal", ours, "its imports alone", importing)
