"""The app, started as a user would start it."""

import subprocess
from contextlib import contextmanager

from tests.support.processes import started


@contextmanager
def running_app(*arguments, **settings):
    """Its address."""
    command = ["-m", "traitwise", "app", *arguments, "--no-browser", "--jobs", 1]
    with started(*command, stdout=subprocess.PIPE, **settings) as process:
        yield process.stdout.readline().strip()
