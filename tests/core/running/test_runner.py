import os
import subprocess
import sys
import threading
import time
import warnings
from functools import partial
from textwrap import dedent

import pytest

from tests.support.processes import started, wait_for
from traitwise import InputError, events
from traitwise.running import progress
from traitwise.running.runner import FoldRunner
from traitwise.validation import run_folds


def in_worker(marker, action):
    """Work that squares its task. This process waits until a worker has taken one and acted."""
    main = os.getpid()

    def work(task):
        if os.getpid() != main:
            marker.write_text(str(os.getpid()))
            action()
        while not marker.exists():
            time.sleep(0.02)
        return task**2

    return work


def test_short_work_starts_no_worker():
    assert run_folds(lambda _: os.getpid(), range(30), jobs=4) == [os.getpid()] * 30
    assert run_folds(str, [], jobs=4) == []


def test_many_short_runs_get_a_worker():
    def nap(_):
        time.sleep(0.02)
        return os.getpid()

    with FoldRunner(jobs=2) as runner:
        wait_for(lambda: len(set(runner.run(nap, range(4), "Naps"))) == 2)


def test_a_worker_serves_several_runs_passes_on_warnings_and_is_gone_afterwards(tmp_path):
    def noisy():
        print("this must not reach the pipe")
        warnings.warn("from a worker", stacklevel=1)

    with FoldRunner(jobs=2) as runner:
        for name in "ab":
            with pytest.warns(UserWarning, match="from a worker"):
                squares = runner.run(in_worker(tmp_path / name, noisy), range(50), "Folds")
            assert squares == [n**2 for n in range(50)]
    assert (tmp_path / "a").read_text() == (tmp_path / "b").read_text()
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "a").read_text()), 0)


@pytest.mark.parametrize("failure", [lambda: os._exit(1), lambda: 1 / 0])
def test_a_failed_workers_folds_are_done_here(tmp_path, capsys, failure):
    assert run_folds(in_worker(tmp_path / "a", failure), range(4), jobs=2) == [0, 1, 4, 9]
    assert "A worker failed" in capsys.readouterr().err


def test_work_that_cannot_be_pickled_runs_here(capsys):
    assert run_folds(partial(lambda _, n: n, threading.Lock()), [1, 2], jobs=2) == [1, 2]
    assert "cannot be sent" in capsys.readouterr().err


def test_a_tasks_error_is_raised_as_it_is():
    def refuse(task):
        raise InputError(f"Not {task}.")

    with pytest.raises(InputError, match="Not 0"):
        run_folds(refuse, range(5), jobs=2)


def test_an_unguarded_script_runs_once_with_one_thread_per_task_and_exits_quietly(tmp_path):
    script = """
        import os, pathlib, time, threadpoolctl
        from traitwise.validation import run_folds

        def threads():
            import scipy.linalg
            return {pool["num_threads"] for pool in threadpoolctl.threadpool_info()}

        def work(task, main=os.getpid(), marker=pathlib.Path("marker")):
            if os.getpid() != main:
                marker.touch()
            while not marker.exists():
                time.sleep(0.02)
            return threads()

        print(run_folds(work, range(2), jobs=2), threads(), os.environ["OMP_NUM_THREADS"])
    """
    (tmp_path / "script.py").write_text(dedent(script))
    env = os.environ | {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2"}
    command = [sys.executable, "-W", "error", "script.py"]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    if len(os.sched_getaffinity(0)) > 1:
        assert (done.stdout, done.stderr) == ("[{1}, {1}] {2} 2\n", "")
    assert done.returncode == 0


def test_a_busy_worker_dies_with_a_killed_study(tmp_path):
    script = """
        import os, time
        from traitwise.validation import run_folds
        run_folds(lambda n: (open(f"busy{n}", "w"), time.sleep(600)), range(2), jobs=2)
    """
    with started("-c", dedent(script), cwd=tmp_path, stderr=subprocess.PIPE) as study:
        wait_for((tmp_path / "busy1").exists)
        study.kill()
        # The worker shares the study's stderr, which ends only when both have.
        assert study.communicate(timeout=30)[1] == ""


def test_the_expected_time_is_early_and_allows_for_slow_tasks_at_the_end(monkeypatch, capsys):
    clock, costs = [0.0], [0.01] * 500 + [2.0] * 500
    monkeypatch.setattr(progress.time, "monotonic", lambda: clock[0])

    def work(cost):
        clock[0] += cost
        return capsys.readouterr().err if clock[0] < 15 else ""

    early = "".join(run_folds(work, costs, jobs=1))
    assert "of 1,000 done; expect about 17 min more." in early


def test_a_listener_gets_progress_as_data_and_stderr_gets_nothing(capsys):
    heard = []
    with events.listening(heard.append):
        run_folds(time.sleep, [0.15] * 4, "Naps", jobs=1)
    first, *middle, last = heard
    assert first == events.Progress("Naps", 0, 4)
    assert middle[0].seconds_left > 0
    assert (last.done, last.ended) == (4, True)
    assert capsys.readouterr().err == ""


def test_a_warm_worker_works_while_this_process_does_something_else(tmp_path):
    marker = tmp_path / "worker"
    with FoldRunner(jobs=2) as runner:
        runner.warm_up()
        work = in_worker(marker, lambda: None)
        assert runner.beside(lambda: wait_for(marker.exists), work, [3]) == [9]
    with pytest.raises(ProcessLookupError):
        os.kill(int(marker.read_text()), 0)
