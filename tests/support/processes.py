"""Starting traitwise, and a Dask cluster on loopback, as a user would."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress

import pytest


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return found


@contextmanager
def started(*arguments, python=sys.executable, **settings):
    """A Python process that does not outlive the block."""
    with subprocess.Popen([python, *map(str, arguments)], text=True, **settings) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def dask_cluster(folder, workers=2):
    """The scheduler's address and the workers' processes."""
    distributed = pytest.importorskip("distributed")
    file = folder / "scheduler.json"
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    shared += ["--scheduler-file", file]
    quiet = {"stderr": subprocess.DEVNULL, "cwd": folder}

    def address():
        with suppress(OSError, ValueError):
            return json.loads(file.read_text())["address"]

    with ExitStack() as stack:
        stack.enter_context(started("-m", "dask", "scheduler", "--port", 0, *shared, **quiet))
        worker = ["-m", "dask", "worker", "--no-nanny", "--nthreads", 1, "--local-directory", "."]
        processes = [
            stack.enter_context(started(*worker, *shared, **quiet)) for _ in range(workers)
        ]
        with distributed.Client(wait_for(address), set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=120)
        yield address(), processes
