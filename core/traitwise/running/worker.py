"""A worker process, and the handle on it.

It is a fresh interpreter that never imports the user's script, so that needs no ``__main__`` guard,
and it exits as soon as its pipe closes, so it cannot outlive the study however that ends.

A library's pool would not do. Those of `concurrent.futures` import the script again, or fork, which
OpenMP does not survive. loky's workers outlive a killed study, print tracebacks on a Ctrl-C while
they start, and fail if the current folder has a file such as ``random.py``.
"""

import importlib
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import IO, Any

import cloudpickle

from traitwise.contracts.running import Timed
from traitwise.process import dedicate
from traitwise.running.progress import timed
from traitwise.running.threads import ONE_THREAD

#: Quick tasks travel in batches; a worker hands back what it has not begun after this long.
_BATCH_SECONDS = 0.25
#: A worker imports what the study has of these before it takes a task that others would wait for.
_SLOW_IMPORTS = ("traitwise", "numba", "scipy", "sklearn", "lightgbm", "xgboost", "catboost")

#: The arguments of `warnings.warn_explicit`.
Caught = tuple[str, type[Warning], str, int]


class WorkerError(Exception):
    """A worker died, or could not do what it was sent."""


class Worker:
    """Runs tasks in another process, which starts when it is first given work.

    Attributes:
        in_use: Held by the one thread that talks to the process.
    """

    def __init__(self) -> None:
        self.in_use = threading.Lock()
        self._life = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False
        self._imported: set[str] = set()

    @property
    def has_started(self) -> bool:
        return self._process is not None

    def catch_up(self) -> None:
        """Have it import the slow modules that this process has."""
        with self._life:
            if self._closed:
                raise WorkerError("it was stopped")
            self._process = self._process or subprocess.Popen(
                [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
                start_new_session=True,  # Ctrl-C is for the study, which then stops its workers.
            )
        slow = (name for name in [*sys.modules] if name.startswith(_SLOW_IMPORTS))
        if new := [name for name in slow if name not in self._imported]:
            self._call(_import, new)
            self._imported.update(new)

    def load(self, work: bytes) -> None:
        """Give it the pickled function that later tasks are for."""
        self.catch_up()
        self._call(_load, work)

    def perform(self, tasks: Sequence[object]) -> tuple[list[Timed], list[Caught]]:
        """The outcomes of the first of some tasks, or of more if they are quick; and warnings."""
        outcomes, caught = self._call(_perform, tasks)
        return outcomes, caught

    def close(self) -> None:
        """Stop the process, whatever it is doing."""
        with self._life:
            self._closed = True
        if self._process is not None:
            self._process.kill()
            with self.in_use, suppress(OSError), self._process:
                pass

    def _call(self, function: Callable[..., Any], *arguments: object) -> Any:
        assert self._process and self._process.stdin and self._process.stdout
        try:
            _send(self._process.stdin, (function, arguments))
            reply = pickle.loads(pickle.load(self._process.stdout))
        except (EOFError, OSError, pickle.UnpicklingError):
            raise WorkerError("it crashed or ran out of memory") from None
        if isinstance(reply, WorkerError):
            raise reply
        return reply


def serve() -> None:
    """The worker's side: answer each call on stdin."""
    dedicate()
    calls, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Whatever a component reads or prints must stay out of the pipes.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                inbox.put(pickle.load(calls))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        try:
            function, arguments = pickle.loads(inbox.get())
            _send(replies, function(*arguments))
        except BrokenPipeError:
            os._exit(0)
        except Exception as error:
            _send(replies, WorkerError(f"{type(error).__name__}: {error}"))


def _send(pipe: IO[bytes], message: object) -> None:
    # Pickled twice, so that a message which cannot be made or read leaves the pipe in step.
    pickle.dump(cloudpickle.dumps(message), pipe)
    pipe.flush()


_work: list[Callable[[Any], Any]] = []


def _import(modules: list[str]) -> None:
    with warnings.catch_warnings(action="ignore"):
        for name in modules:
            with suppress(ImportError):
                importlib.import_module(name)


def _load(work: bytes) -> None:
    _work[:] = [pickle.loads(work)]


def _perform(tasks: Sequence[object]) -> tuple[list[Timed], list[Caught]]:
    deadline, outcomes = time.monotonic() + _BATCH_SECONDS, []
    with warnings.catch_warnings(record=True) as caught:
        for task in tasks:
            outcomes.append(timed(_work[0], task))
            if time.monotonic() > deadline:
                break
    return outcomes, [(str(w.message), w.category, w.filename, w.lineno) for w in caught]
