"""A whole comparison, with a tree, gaps and built-in models, that loses a worker or is stopped."""

import os
import signal
import subprocess
from functools import partial
from pathlib import Path

import pytest

from tests.support import slow_plugin
from tests.support.mixed_tables import mixed_table
from tests.support.processes import dask_cluster, started, wait_for

FOREST = "random-forest(n_estimators=3)"
MODELS = ["slow", "auto", "elastic-net", f"stack(base=[ridge, {FOREST}])"]
SPLITTERS = ["random(folds=4)", "leave-one-species-out", "phylo-buffer(level=strong)"]
STUDY = [
    *["compare", "traits.csv", "--tree", "tree.nwk", "--targets", "y"],
    *["--plugin", slow_plugin.__file__],
    *(f"--model={model}" for model in MODELS),
    *(f"--splitter={splitter}" for splitter in SPLITTERS),
]


def numbers(folder):
    names = ["metrics", "held_out", "differences", "splits"]
    return [Path(folder, f"{name}.csv").read_text() for name in names]


@pytest.fixture
def local(cli, tmp_path, monkeypatch):
    """The numbers of an undisturbed run, with later runs slowed down and their fits logged."""
    table, tree = mixed_table()
    table.to_csv("traits.csv")
    Path("tree.nwk").write_text(tree.to_text())
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("FIT_LOG", os.devnull)
    assert cli(*STUDY, "--jobs", 1, "--out", "local")[0] == 0
    assert "failed" not in numbers("local")[0]
    (tmp_path / "fits").touch()
    monkeypatch.setenv("FIT_LOG", str(tmp_path / "fits"))
    monkeypatch.setenv("FIT_SECONDS", "0.3")
    return numbers("local")


def fitters():
    return Path("fits").read_text().split()


def test_a_cluster_that_loses_a_worker(local, tmp_path):
    with (
        dask_cluster(tmp_path) as (address, (doomed, survivor)),
        started("-m", "traitwise", *STUDY, "--scheduler", address, "--out", "far") as run,
    ):
        wait_for(lambda: fitters().count(str(doomed.pid)) > 1)
        doomed.kill()
        assert run.wait() == 0
    assert set(fitters()) == {str(doomed.pid), str(survivor.pid)}
    assert numbers("far") == local


def test_ctrl_c_and_resume(local, tmp_path):
    command = ["-m", "traitwise", *STUDY, "--jobs", 1, "--out", "resumed"]
    default_sigint = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with started(*command, preexec_fn=default_sigint) as run:
        wait_for(lambda: list(tmp_path.glob("cache/traitwise/folds/*/*-*")))
        run.send_signal(signal.SIGINT)
        assert run.wait() == 130
    with started(*command, env=os.environ | {"FIT_SECONDS": "0"}, stderr=subprocess.PIPE) as run:
        assert "resuming, with" in run.communicate()[1]
    assert numbers("resumed") == local
