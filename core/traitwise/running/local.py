"""Folds on this machine's cores."""

import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import cloudpickle

from traitwise.contracts.running import Timed
from traitwise.events import say
from traitwise.running.progress import timed
from traitwise.running.threads import cores, one_thread
from traitwise.running.worker import Caught, Worker, WorkerError

#: Starting a worker costs a second or two of imports, which shorter work would never repay.
#: The wait runs on through a study, so that many short runs get help as one long one does.
_SECONDS_BEFORE_WORKERS = 0.5
_SECONDS_BETWEEN_WORKERS = _SECONDS_BETWEEN_IMPORTS = 0.05

#: Takes a task's number, its result, and how many tasks run side by side.
Record = Callable[[int, Timed, int], None]


class Cores:
    """This process starts on the tasks at once, and workers join it if they last.

    Whatever a worker fails at is done here, so errors and their tracebacks are a serial run's.
    """

    def __init__(self, jobs: int | None) -> None:
        self._jobs = jobs
        self._workers: list[Worker] = []
        self._has_run = threading.Event()
        self._workers_from = time.monotonic() + _SECONDS_BEFORE_WORKERS

    def warm_up(self) -> None:
        """Start a worker now, to import alongside this process and be ready for the first run."""
        if (self._jobs or cores()) > 1:
            self._workers.append(worker := Worker())
            threading.Thread(target=self._shadow, args=[worker], daemon=True).start()

    def _shadow(self, worker: Worker) -> None:
        # A worker that fails here fails again in a run, which says so.
        with suppress(WorkerError, OSError):
            while not self._has_run.wait(_SECONDS_BETWEEN_IMPORTS * worker.has_started):
                with worker.in_use:
                    worker.catch_up()

    def run(
        self,
        work: Callable[[Any], Any],
        tasks: Sequence[Any],
        order: list[int],
        record: Record,
        meanwhile: Callable[[], object] | None = None,
    ) -> None:
        """Record the outcome of each task in ``order``. This process does ``meanwhile`` first."""
        self._has_run.set()
        jobs = len(order) + bool(meanwhile)
        helpers = min(self._jobs or cores(), jobs) - 1 if jobs > 1 else 0
        queue = _TaskQueue(tasks, order, record, helpers + 1)
        try:
            if helpers:
                self._call_workers(queue, work, helpers)
            if meanwhile:
                meanwhile()
            with one_thread():
                while numbers := queue.take(1):
                    queue.hand_in(numbers, [timed(work, tasks[numbers[0]])])
        finally:
            queue.end()
        for caught in queue.warnings:
            warnings.warn_explicit(*caught)
        if queue.failure:
            self.close()
            self._workers_from = time.monotonic() + _SECONDS_BEFORE_WORKERS
            say(f"A worker failed ({queue.failure}), so its folds ran in the main process.")

    def close(self) -> None:
        """Stop the workers."""
        while self._workers:
            self._workers.pop().close()

    def _call_workers(self, queue: "_TaskQueue", work: Callable[[Any], Any], count: int) -> None:
        try:
            pickled = cloudpickle.dumps(work)
        except Exception as error:
            queue.failure = f"the work cannot be sent to it: {error}"
            return
        self._workers += [Worker() for _ in range(count - len(self._workers))]
        wait = max(self._workers_from - time.monotonic(), 0)
        for place, worker in enumerate(self._workers[:count]):
            delay = 0 if worker.has_started else wait + place * _SECONDS_BETWEEN_WORKERS
            threading.Thread(target=queue.drive, args=(worker, pickled, delay), daemon=True).start()


class _TaskQueue:
    """The queue of one run, shared by this process and the threads that drive its workers."""

    def __init__(self, tasks: Sequence[Any], order: list[int], record: Record, lanes: int) -> None:
        self._tasks, self._record, self._lanes = tasks, record, lanes
        self._pending, self._unfinished = deque(order), len(order)
        self._changed, self._ended = threading.Condition(), threading.Event()
        self.warnings: dict[Caught, None] = {}
        self.failure = ""

    def take(self, most: int) -> list[int]:
        """Some tasks to do; none once all are finished."""
        with self._changed:
            self._changed.wait_for(lambda: self._pending or not self._unfinished)
            count = min(most, -(-len(self._pending) // self._lanes))
            return [self._pending.popleft() for _ in range(count)]

    def hand_in(self, numbers: list[int], outcomes: list[Timed]) -> None:
        """Record the tasks that were done, and return the rest to the queue."""
        with self._changed:
            if self._ended.is_set():
                return
            for number, outcome in zip(numbers, outcomes, strict=False):
                self._record(number, outcome, self._lanes)
            self._unfinished -= len(outcomes)
            self._pending.extendleft(reversed(numbers[len(outcomes) :]))
            self._changed.notify_all()

    def end(self) -> None:
        with self._changed:
            self._ended.set()
            self._pending.clear()
            self._unfinished = 0
            self._changed.notify_all()

    def drive(self, worker: Worker, work: bytes, delay: float) -> None:
        """Keep a worker busy."""
        if self._ended.wait(delay) or not self._pending:
            return
        numbers: list[int] = []
        with worker.in_use:
            try:
                worker.load(work)
                batch = 1
                while numbers := self.take(batch):
                    outcomes, caught = worker.perform([self._tasks[n] for n in numbers])
                    self.warnings |= dict.fromkeys(caught)
                    self.hand_in(numbers, outcomes)
                    batch = 2 * len(outcomes)
            except Exception as error:
                self.failure = str(error)
                self.hand_in(numbers, [])
