"""The one fold runner."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import cloudpickle
from threadpoolctl import threadpool_limits
from tqdm import tqdm

T = TypeVar("T")
R = TypeVar("R")

#: Starting a worker costs a second or two of imports, which shorter work would never repay.
_SECONDS_BEFORE_WORKERS = 0.5
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


def run_folds(
    work: Callable[[T], R], tasks: Sequence[T], label: str = "Folds", jobs: int | None = None
) -> list[R]:
    """``[work(task) for task in tasks]``, in parallel, with progress on stderr.

    Every task runs on one thread, so the numbers do not depend on ``jobs`` as long as any random
    seed is part of the task. This process starts on the tasks at once and workers join it if they
    last. Bind shared data into ``work`` with `functools.partial`: it is sent once per worker.
    """
    import joblib

    pending = deque(range(len(tasks)))
    results: dict[int, R] = {}
    errors: list[BaseException] = []
    busy, finished = threading.Semaphore(0), threading.Event()
    interval = 0.2 if sys.stderr.isatty() else 15
    progress = tqdm(total=len(tasks), desc=label, delay=2, mininterval=interval, leave=False)

    def drain(do: Callable[[T], R]) -> None:
        while not errors:
            try:
                number = pending.popleft()
            except IndexError:
                return
            try:
                results[number] = do(tasks[number])
                progress.update()
            except BaseException as error:
                errors.append(error)
            busy.release()

    def drive_worker() -> None:
        if finished.wait(_SECONDS_BEFORE_WORKERS) or not pending:
            return
        from joblib.externals.loky import ProcessPoolExecutor

        pool = ProcessPoolExecutor(1, env=_ONE_THREAD)
        pools.append(pool)
        # A worker that cannot start leaves its share to this process.
        with suppress(Exception):
            pool.submit(_receive, cloudpickle.dumps(work)).result()
            drain(lambda task: pool.submit(_perform, task).result())

    pools: list[Any] = []
    workers = min(jobs or joblib.cpu_count(), len(tasks)) - 1
    drivers = [threading.Thread(target=drive_worker, daemon=True) for _ in range(workers)]
    with progress, threadpool_limits(1):
        try:
            for driver in drivers:
                driver.start()
            drain(work)
            while len(results) < len(tasks) and not errors:
                busy.acquire()
        finally:
            finished.set()
            pending.clear()
            for pool in pools:
                pool.shutdown(wait=False, kill_workers=True)
    if errors:
        raise errors[0]
    return [results[number] for number in range(len(tasks))]


_received: list[Callable[[Any], Any]] = []


def _receive(work: bytes) -> None:
    _received[:] = [cloudpickle.loads(work)]


def _perform(task: object) -> Any:
    return _received[0](task)
