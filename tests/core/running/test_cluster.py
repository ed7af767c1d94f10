import os
import socket
import subprocess
import time
from pathlib import Path

import pytest

import traitwise
from tests.support.processes import dask_cluster, started, wait_for
from tests.support.slow_plugin import study
from traitwise import InputError, events
from traitwise.testing import sample
from traitwise.validation import run_folds
from traitwise_plugins.clusters import dask as cluster


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FIT_LOG", str(folder / "log"))
        patch.setenv("FIT_SECONDS", "0.15")
        with dask_cluster(folder) as (address, workers):
            yield address, workers, folder / "log"


def test_losing_a_worker_changes_no_number(dask, cli, monkeypatch):
    address, (doomed, survivor), log = dask
    with started("-m", "traitwise", *study(40), "--scheduler", address, "--out", "far") as run:
        wait_for(lambda: log.exists() and log.read_text().split().count(str(doomed.pid)) > 1)
        doomed.kill()
        assert len(log.read_text().split()) < 40
        assert run.wait() == 0
    assert set(log.read_text().split()) == {str(doomed.pid), str(survivor.pid)}
    monkeypatch.setenv("FIT_SECONDS", "0")
    assert cli(*study(40), "--jobs", 1, "--out", "near")[0] == 0
    assert Path("far/held_out.csv").read_text() == Path("near/held_out.csv").read_text()


def test_a_module_beside_the_script_reaches_the_workers(dask, tmp_path):
    (tmp_path / "mine.py").write_text("def double(n): return 2 * n")
    script = f"""import mine, traitwise
print(traitwise.validation.run_folds(mine.double, [1, 2], scheduler={dask[0]!r}))"""
    with started("-c", script, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        assert run.communicate() == ("[2, 4]\n", "")


def test_a_client_is_used_and_left_open(dask):
    with pytest.importorskip("distributed").Client(dask[0], set_as_default=False) as client:
        assert run_folds(abs, [-1, -2], scheduler=client) == [1, 2]
        assert client.submit(abs, -3).result() == 3


def test_it_says_when_all_the_workers_have_gone(tmp_path):
    def stop_at_a_message(event):
        if isinstance(event, events.Message):
            raise TimeoutError(event.text)

    with (
        dask_cluster(tmp_path, workers=1) as (address, _),
        events.listening(stop_at_a_message),
        pytest.raises(TimeoutError, match="workers have gone"),
    ):
        run_folds(lambda status: (time.sleep(1), os._exit(status)), [1], scheduler=address)


def test_a_folds_error_comes_back(dask):
    def refuse(task):
        raise InputError("Not this one.")

    with pytest.raises(InputError, match="Not this one"):
        run_folds(refuse, [1], scheduler=dask[0])


def test_other_versions_on_a_worker_are_refused(dask, monkeypatch):
    monkeypatch.setattr(cluster, "version", lambda name: "0.0")
    with pytest.raises(InputError, match="install the same on both"):
        run_folds(str, [1], scheduler=dask[0])


def test_an_absent_scheduler_is_named(cli, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        status, _, errors = cli(*study(2), "--scheduler", address)
    assert status == 2
    assert f"No Dask scheduler answers at {address}" in errors


PLUGIN = """
import os, pathlib, time
import traitwise
from sklearn.linear_model import Ridge

class Patient(Ridge):
    def fit(self, X, y):
        marker = pathlib.Path({marker!r})
        if os.getpid() != {main}:
            marker.touch()
        while not marker.exists():
            time.sleep(0.02)
        return super().fit(X, y)

@traitwise.hookimpl
def traitwise_regressors():
    return [traitwise.Component("patient", "Waits for a worker.", f"{{__name__}}:Patient")]
"""


@pytest.mark.parametrize("place", ["cores", "cluster"])
@pytest.mark.parametrize("form", ["file", "notebook"])
def test_unpackaged_components_run_on_workers(dask, tmp_path, place, form):
    source = PLUGIN.format(marker=str(tmp_path / "marker"), main=os.getpid())
    if form == "file":
        (tmp_path / "idea.py").write_text(source)
        idea = {"plugin": [tmp_path / "idea.py"], "model": "patient"}
    else:
        exec(source, cell := {"__name__": "__main__"})
        idea = {"model": cell["Patient"]()}
    data = sample()
    given = {"table": data.traits.assign(y=data.target), "targets": ["y"], **idea}
    where = {"jobs": 2} if place == "cores" else {"scheduler": dask[0]}
    far = traitwise.compare(**given, splitter="species", **where)
    near = traitwise.compare(**given, splitter="species", jobs=1)
    assert len(far.held_out) == 90
    assert far.held_out.equals(near.held_out)
