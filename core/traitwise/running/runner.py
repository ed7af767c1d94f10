"""The one fold runner."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import Any, Self, TypeVar

from traitwise.contracts.running import Cluster, Timed
from traitwise.errors import InputError
from traitwise.events import say
from traitwise.registry import Registry
from traitwise.running.cache import FoldCache
from traitwise.running.local import Cores
from traitwise.running.progress import Tracker, probes_first, timed
from traitwise.running.threads import one_thread

T = TypeVar("T")
R = TypeVar("R")


class FoldRunner:
    """Runs folds on this machine's cores or a cluster.

    As a context manager it keeps its workers between runs, and clears the cache on success.
    """

    def __init__(
        self,
        jobs: int | None = None,
        scheduler: object = None,
        cache: FoldCache | None = None,
        registry: Registry | None = None,
    ) -> None:
        self._cores, self._cache = Cores(jobs), cache
        self._cluster = _cluster(scheduler, registry or Registry.installed()) if scheduler else None

    def run(self, work: Callable[[T], R], tasks: Sequence[T], label: str) -> list[R]:
        """See `run_folds`. With a cache, what an interrupted run finished is not repeated."""
        with ExitStack() as stack:
            cached = self._cache and stack.enter_context(closing(self._cache.open(work, tasks)))
            results: dict[int, R] = cached.load() if cached else {}
            if results:
                say(f"{label}: resuming, with {len(results):,} of {len(tasks):,} already done.")
            pending = probes_first([n for n in range(len(tasks)) if n not in results])
            tracker = stack.enter_context(closing(Tracker(label, len(tasks), pending)))

            def record(number: int, done: Timed, lanes: int) -> None:
                results[number] = done.result
                if cached:
                    cached.keep(number, done.result)
                tracker.advance(number, done.seconds, lanes)

            try:
                if pending and self._cluster:
                    sent = {number: tasks[number] for number in pending}
                    for finished in self._cluster.run(partial(_on_one_thread, work), sent):
                        record(*finished)
                elif pending:
                    self._cores.run(work, tasks, pending, record)
            except BaseException:
                self.close()
                if cached:
                    cached.flush()
                raise
        return [results[number] for number in range(len(tasks))]

    def warm_up(self) -> None:
        """Get a worker ready, since folds are sure to come."""
        if not self._cluster:
            self._cores.warm_up()

    def beside(
        self, meanwhile: Callable[[], object], work: Callable[[T], R], tasks: Sequence[T]
    ) -> list[R]:
        """Share out quick tasks that need no resuming, while this process does something else."""
        results: dict[int, R] = {}

        def record(number: int, done: Timed, _: int) -> None:
            results[number] = done.result

        self._cores.run(work, tasks, list(range(len(tasks))), record, meanwhile)
        return [results[number] for number in range(len(tasks))]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.close()
        if self._cache and kind is None:
            self._cache.clear()
        elif self._cache and self._cache.kept and kind is KeyboardInterrupt:
            say(f"{self._cache.kept:,} finished folds are kept; run the same study to resume.")

    def close(self) -> None:
        """Stop the workers, or leave the cluster."""
        self._cores.close()
        if self._cluster:
            self._cluster.close()


def _cluster(scheduler: object, registry: Registry) -> Cluster:
    for entry in registry.entries("cluster"):
        found: Cluster = registry.choose("cluster", entry.component.name).build(scheduler=scheduler)
        if found.recognises():
            return found
    raise InputError(
        f"{scheduler!r} is no scheduler's address; give one such as tcp://127.0.0.1:8786.",
        "scheduler",
    )


def _on_one_thread(work: Callable[[Any], Any], task: object) -> Timed:
    with one_thread():
        return timed(work, task)
