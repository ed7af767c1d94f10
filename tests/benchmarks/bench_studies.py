"""Every study as users call it: the whole command, beside an R script's whole process.

Times are on the wall clock, on one core. Each note gives the command's peak memory, the Python call
without a report, and for the smallest job the very first run, which compiles.
"""

import sys
import tempfile
from contextlib import chdir
from functools import partial
from pathlib import Path

import traitwise
from tests.benchmarks.harness import RSCRIPT, Comparison, has_r, process, seconds
from tests.benchmarks.jobs import JOBS

COMMAND = (sys.executable, "-m", "traitwise")


def comparisons():
    compiled = set()
    with tempfile.TemporaryDirectory() as scratch:
        for number, (write, *size) in enumerate(JOBS):
            (folder := Path(scratch, str(number))).mkdir()
            job = write(folder, *size)
            yield from compare(job, folder, is_first=job.study not in compiled)
            compiled.add(job.study)


def compare(job, folder, is_first):
    command = (*COMMAND, *job.arguments(), "--jobs=1", "--out=out", "--overwrite")
    with chdir(folder):
        call = partial(getattr(traitwise, job.study), job.data, jobs=1, **job.options)
        python = seconds(call, 1, warm=is_first)
    wall, _, peak = min(process(*command, cwd=folder) for _ in range(1 + is_first))
    note = f"{peak:,.0f} MB; Python {python:.2g} s"
    if is_first:
        first, *_ = process("env", f"NUMBA_CACHE_DIR={folder / 'cache'}", *command, cwd=folder)
        note += f"; first run {first:.1f} s"
    what = f"`{job.study}`, {job.size}"
    for package, script in job.peers.items():
        (folder / "peer.R").write_text(f"suppressMessages(library({package}))\n{script}")
        theirs = process(RSCRIPT, "peer.R", cwd=folder)[0] if has_r(package) else None
        yield Comparison(what, wall, package, theirs, 1, note)
    if not job.peers:
        yield Comparison(what, wall, note=note)
