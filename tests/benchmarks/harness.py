"""What the benchmarks share: timing, R peers, and one way to state a comparison.

A benchmark module has a function ``comparisons()`` that yields `Comparison` records. Run it with
``python -m tests.benchmarks NAME``, which keeps every library to one thread.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import attrs

from traitwise.jit import Kernel, LightKernel

SHARED = Path(__file__).parents[3] / "shared" / "data"
COMMAND = (sys.executable, "-m", "traitwise")
RSCRIPT = os.environ.get("RSCRIPT") or shutil.which("Rscript")

# A process's peak memory starts at its parent's, so a small parent stands between.
_STOPWATCH = """
import resource, subprocess, sys, time
if limit := int(sys.argv[1]):
    resource.setrlimit(resource.RLIMIT_CPU, (limit, limit))
start = time.perf_counter()
done = subprocess.run(sys.argv[2:], stdout=subprocess.DEVNULL)
if not (limit and done.returncode < 0):
    done.check_returncode()
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


@attrs.frozen
class Comparison:
    """Our seconds beside a peer's, None if it is absent, and the speed-up that is aimed for."""

    what: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    target: float | None = None
    note: str = ""


def seconds(function, repeats=3, warm=True):
    """The least CPU time of a call; by default after one call that loads compiled code."""
    if warm:
        with mock.patch.object(LightKernel, "__call__", Kernel.__call__):
            function()
    times = []
    for _ in range(repeats):
        start = time.process_time()
        function()
        times.append(time.process_time() - start)
    return min(times)


def has_r(*packages):
    """Whether R and some of its packages are installed."""
    if RSCRIPT is None:
        return False
    test = " && ".join(f'nzchar(system.file(package="{name}"))' for name in packages)
    return subprocess.run([RSCRIPT, "-e", f"quit(status=!({test}))"]).returncode == 0


def r_seconds(packages, setup, call, repeats=1):
    """The least CPU time of an R call after its set-up, or None if a package is absent."""
    if not has_r(*packages):
        return None
    script = "\n".join(
        [
            *(f"suppressMessages(library({name}))" for name in packages),
            setup,
            f"times <- sapply(1:{repeats}, function(i) sum(system.time({{ {call} }})[1:2]))",
            'cat("\\n", min(times), "\\n")',
        ]
    )
    done = subprocess.run([RSCRIPT, "-"], input=script, text=True, capture_output=True)
    if done.returncode:
        raise RuntimeError(f"R failed:\n{done.stderr[-2000:]}")
    return float(done.stdout.split()[-1])


def r_text(path):
    """A path as an R string."""
    return json.dumps(str(path))


def process(*command, cwd=None, limit=0):
    """The wall seconds, CPU seconds and peak megabytes of a whole process, up to any CPU limit."""
    words = [sys.executable, "-c", _STOPWATCH, str(limit), *map(str, command)]
    return tuple(map(float, subprocess.check_output(words, cwd=cwd).split()))


def wall(*command, cwd=None, repeats=3):
    """The least wall seconds of a process, and its peak megabytes. Only quick ones are repeated."""
    runs = [process(*command, cwd=cwd)]
    while len(runs) < repeats and runs[0][0] < 2:
        runs.append(process(*command, cwd=cwd))
    least, _, peak = min(runs)
    return least, peak
