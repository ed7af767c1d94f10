"""Every study through the app, from pressing Run until its report is fetched, beside the command.

Times are on the wall clock, on one core. ``SMALL=1`` in the environment leaves out the large jobs.
"""

import json
import os
import tempfile
import time
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import Request, urlopen

import attrs
from werkzeug.datastructures import FileStorage, MultiDict
from werkzeug.test import encode_multipart

from tests.benchmarks.harness import COMMAND, Comparison, wall
from tests.benchmarks.jobs import JOBS
from tests.support.app import running_app
from traitwise import Registry, declared, load

#: The least that a user takes over a form, in seconds. The app loads its readers meanwhile.
FILLING_IN = 2


def comparisons():
    for write, sizes in JOBS.items():
        for size in sizes[:1] if os.environ.get("SMALL") else sizes:
            with tempfile.TemporaryDirectory() as name:
                yield compare(write(Path(name), *size), Path(name))


def compare(job, folder):
    if job.study == "benchmark":  # A form offers a suite by its name alone.
        job = attrs.evolve(job, data="simulated", size="the simulated suite, ridge and pls")
    files = list(folder.iterdir())
    command, _ = wall(
        *COMMAND, *job.arguments(), "--jobs=1", "--out=out", "--overwrite", cwd=folder
    )
    with running_app("--folder", folder / "app") as address:
        for path in files:
            with path.open("rb") as stream:
                post(f"{address}files", {"file": FileStorage(stream, path.name)})
        app = min(submit(address, job) for _ in range(2 if command < 5 else 1))
    return Comparison(f"`{job.study}` in the app, {job.size}", app, "the command", command)


def submit(address, job):
    study = Registry.installed().find("study", job.study).component
    first = next(field for field in declared(load(study.options)) if field.kind.positional)
    time.sleep(FILLING_IN)
    start = time.perf_counter()
    reply = post(f"{address}studies/{job.study}", {first.name: job.data} | job.options)
    assert "go" in reply, reply
    run = urljoin(address, reply["go"])
    while "go" not in json.loads(get(f"{run}/progress")):
        pass
    get(f"{run}/results/report.html")
    return time.perf_counter() - start


def post(address, fields):
    boundary, body = encode_multipart(MultiDict(fields))
    kind = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
    return json.loads(get(Request(address, body, kind)))


def get(address):
    with urlopen(address) as reply:
        return reply.read()
