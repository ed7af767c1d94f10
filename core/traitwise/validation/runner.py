"""The one fold runner."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from typing import Self, TypeVar

from traitwise.validation.cluster import Cluster
from traitwise.validation.local import Cores
from traitwise.validation.progress import Outcome, Progress, probes_first, say
from traitwise.validation.store import Store

T = TypeVar("T")
R = TypeVar("R")


class FoldRunner:
    """Runs folds on this machine's cores or a Dask cluster.

    As a context manager it keeps its workers between runs, and clears the store on success.
    """

    def __init__(
        self, jobs: int | None = None, scheduler: str | None = None, store: Store | None = None
    ) -> None:
        self._machines = Cluster(scheduler) if scheduler else Cores(jobs)
        self._store = store

    def run(self, work: Callable[[T], R], tasks: Sequence[T], label: str) -> list[R]:
        """See `run_folds`. With a store, what an interrupted run finished is not repeated."""
        with ExitStack() as stack:
            shelf = self._store and stack.enter_context(closing(self._store.shelf(work, tasks)))
            results: dict[int, R] = shelf.load() if shelf else {}
            if results:
                say(f"{label}: resuming, with {len(results):,} of {len(tasks):,} already done.")
            pending = [number for number in range(len(tasks)) if number not in results]
            progress = stack.enter_context(closing(Progress(label, len(tasks), pending)))

            def record(number: int, outcome: Outcome, lanes: int) -> None:
                results[number] = outcome.result
                if shelf:
                    shelf.keep(number, outcome.result)
                progress.advance(number, outcome.seconds, lanes)

            try:
                if pending:
                    self._machines.run(work, tasks, probes_first(pending), record)
            except BaseException:
                self.close()
                if shelf:
                    shelf.flush()
                raise
        return [results[number] for number in range(len(tasks))]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.close()
        if self._store and kind is None:
            self._store.clear()
        elif self._store and self._store.kept and kind is KeyboardInterrupt:
            say(f"{self._store.kept:,} finished folds are kept; run the same study to resume.")

    def close(self) -> None:
        """Stop the workers, or leave the cluster."""
        self._machines.close()


def run_folds(
    work: Callable[[T], R],
    tasks: Sequence[T],
    label: str = "Folds",
    jobs: int | None = None,
    scheduler: str | None = None,
) -> list[R]:
    """``[work(task) for task in tasks]``, in parallel and in any order, with progress on stderr.

    Every task runs on one thread, so the numbers do not depend on ``jobs`` or ``scheduler`` as long
    as any random seed is part of the task. Bind shared data into ``work`` with `functools.partial`:
    it is sent once per worker.
    """
    with FoldRunner(jobs, scheduler) as runner:
        return runner.run(work, tasks, label)
