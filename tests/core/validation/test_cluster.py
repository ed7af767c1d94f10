import socket
import subprocess

import pytest

from tests.support import slow_study
from tests.support.processes import dask_cluster, started, wait_for
from traitwise import InputError
from traitwise.validation import cluster, run_folds

STUDY = ["slow", "--plugin", slow_study.__file__]


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FOLD_LOG", str(folder / "log"))
        patch.setenv("FOLD_SECONDS", "0.1")
        with dask_cluster(folder) as (address, workers):
            yield address, workers, folder / "log"


def test_losing_a_worker_changes_no_number(dask, cli, tmp_path, monkeypatch):
    address, (doomed, survivor), log = dask
    with started("-m", "traitwise", *STUDY, "--scheduler", address, "--out", "far") as study:
        wait_for(lambda: log.exists() and log.read_text().count(f" {doomed.pid}\n") > 1)
        doomed.kill()
        assert len(log.read_text().splitlines()) < 40
        assert study.wait() == 0
    assert set(log.read_text().split()[1::2]) == {str(doomed.pid), str(survivor.pid)}
    monkeypatch.setenv("FOLD_SECONDS", "0")
    assert cli(*STUDY, "--jobs", 1, "--out", "near")[0] == 0
    assert (tmp_path / "far/means.csv").read_text() == (tmp_path / "near/means.csv").read_text()


def test_a_module_beside_the_script_reaches_the_workers(dask, tmp_path):
    (tmp_path / "mine.py").write_text("def double(n): return 2 * n")
    script = f"""import mine, traitwise
print(traitwise.validation.run_folds(mine.double, [1, 2], scheduler={dask[0]!r}))"""
    with started("-c", script, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        assert run.communicate() == ("[2, 4]\n", "")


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
        status, _, errors = cli(*STUDY, "--scheduler", address)
    assert status == 2
    assert f"No Dask scheduler answers at {address}" in errors
