import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.support.processes import started, wait_for
from tests.support.slow_plugin import study
from traitwise.running import cache as fold_cache
from traitwise.running.fingerprint import fingerprint
from traitwise.running.runner import FoldRunner


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("FIT_LOG", str(tmp_path / "log"))
    return fold_cache.cache_folder()


def test_ctrl_c_then_resume_gives_the_same_numbers(cli, cache):
    command = ["-m", "traitwise", *study(90), "--jobs", 2, "--out", "resumed"]
    slow = os.environ | {"FIT_SECONDS": "1"}
    default_sigint = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with started(*command, env=slow, stderr=subprocess.PIPE, preexec_fn=default_sigint) as run:
        wait_for(lambda: len(list(cache.glob("*/*-*"))) > 5)
        run.send_signal(signal.SIGINT)
        errors = run.communicate(timeout=60)[1]
    assert run.returncode == 130
    assert "finished folds are kept" in errors
    assert "Traceback" not in errors
    kept = len(list(cache.glob("*/*-*")))

    Path("log").unlink()
    with started(*command, stderr=subprocess.PIPE) as run:
        assert f"resuming, with {kept} of" in run.communicate()[1]
    assert 0 < len(Path("log").read_text().split()) <= 90 - kept
    assert not list(cache.iterdir())
    assert cli(*study(90), "--jobs", 1, "--out", "whole")[0] == 0
    assert Path("resumed/held_out.csv").read_text() == Path("whole/held_out.csv").read_text()


def test_a_short_run_writes_nothing(cache):
    FoldRunner(1, cache=fold_cache.FoldCache(())).run(str, range(9), "Folds")
    assert not cache.exists()


def draw(data, task):
    return os.urandom(8)


@pytest.fixture
def unfinished(monkeypatch):
    """Run folds whose results are never the same twice, in a study that does not complete."""
    monkeypatch.setattr(fold_cache, "_SECONDS_BEFORE_KEEPING", -1000)

    def run(data=1, tasks=(0, 1), plugins=()):
        return FoldRunner(1, cache=fold_cache.FoldCache(plugins)).run(
            partial(draw, data), tasks, "Folds"
        )

    return run


def test_folds_are_reused_only_for_the_same_data_tasks_and_code(unfinished, tmp_path, monkeypatch):
    first = unfinished()
    assert unfinished() == first
    assert unfinished(data=2)[0] != first[0]
    assert [a == b for a, b in zip(unfinished(tasks=(0, 5)), first, strict=True)] == [True, False]
    (tmp_path / "my_plugin.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    __import__("my_plugin")
    before = unfinished(plugins=["my_plugin"])
    (tmp_path / "my_plugin.py").write_text("edited = True")
    assert unfinished(plugins=["my_plugin"]) != before


@pytest.mark.parametrize("pattern", ["folds", "folds/*", "folds/*/0-*"])
def test_what_others_could_have_written_is_not_read(unfinished, cache, pattern):
    first = unfinished()
    next(cache.parent.glob(pattern)).chmod(0o777)
    assert unfinished()[0] != first[0]


def test_a_damaged_file_or_an_unusable_cache_costs_only_time(unfinished, cache, monkeypatch):
    first = unfinished()
    next(cache.glob("*/0-*")).write_text("cut short")
    assert unfinished()[1] == first[1]
    monkeypatch.setenv("XDG_CACHE_HOME", str(next(cache.glob("*/1-*"))))
    assert len(unfinished()) == 2


def test_fingerprints_tell_data_apart():
    frame = pd.DataFrame({"x": [1.0, 2.0], "sex": ["f", "m"]}, index=["a", "b"])
    values = [frame, frame * 2, frame.set_axis(["a", "c"]), frame.replace("m", "f"), 1, 1.0, "1"]
    values += [np.zeros((2, 3)), np.zeros((3, 2)), np.zeros(0), lambda: 1, lambda: 2, [[1], 2]]
    assert len(set(map(fingerprint, values))) == len(values)
    assert fingerprint(frame.copy()) == fingerprint(frame)


def test_a_notebooks_class_has_the_same_fingerprint_in_a_new_session_until_it_is_edited():
    script = """
from traitwise.running.fingerprint import fingerprint
class Model:
    needs = {"tree", "species", "more"}
    def fit(self): return super().fit(SHIFT)
print(fingerprint(Model()))
"""
    first, again, edited = (
        subprocess.check_output([sys.executable, "-c", f"SHIFT = {shift}{script}"])
        for shift in (1, 1, 2)
    )
    assert first == again != edited
