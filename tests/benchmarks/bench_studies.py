"""Every study as users call it: the whole command, beside an R script's whole process.

Times are on the wall clock, on one core. Each note gives the command's peak memory and the Python
call without a report. The smallest job is also timed on its very first run, which compiles.
"""

import tempfile
from contextlib import chdir
from functools import partial
from pathlib import Path

import traitwise
from tests.benchmarks.harness import COMMAND, RSCRIPT, Comparison, has_r, seconds, wall
from tests.benchmarks.jobs import JOBS

#: A small job is mostly start-up, and predict validates where missForest only fills.
SMALL_TARGET, LARGE_TARGET, BESIDE_MISSFOREST = 1.5, 2, 0.75


def comparisons():
    for write, sizes in JOBS.items():
        for size in sizes:
            with tempfile.TemporaryDirectory() as name:
                yield from compare(write(Path(name), *size), Path(name), size == sizes[0])


def compare(job, folder, is_small):
    command = (*COMMAND, *job.arguments(), "--jobs=1", "--out=out", "--overwrite")
    with chdir(folder):
        call = partial(getattr(traitwise, job.study), job.data, jobs=1, **job.options)
        python = seconds(call, 1, warm=is_small)
    ours, peak = wall(*command, cwd=folder)
    what, note = f"`{job.study}`, {job.size}", f"{peak:,.0f} MB; Python {python:.2g} s"
    for package, script in job.peers.items():
        (folder / "peer.R").write_text(f"suppressMessages(library({package}))\n{script}")
        theirs = wall(RSCRIPT, "peer.R", cwd=folder)[0] if has_r(package) else None
        target = BESIDE_MISSFOREST if package == "missForest" else SMALL_TARGET
        yield Comparison(what, ours, package, theirs, target if is_small else LARGE_TARGET, note)
    if not job.peers:
        yield Comparison(what, ours, note=note)
    if is_small:
        uncompiled = ("env", f"NUMBA_CACHE_DIR={folder / 'cache'}", *command)
        first, _ = wall(*uncompiled, cwd=folder, repeats=1)
        yield Comparison(f"`{job.study}`, first run", first, "a later run", ours, 0.5)
