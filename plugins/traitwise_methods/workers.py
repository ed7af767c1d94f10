"""How a function of the library hands out a long loop, without knowing who runs it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

#: Does as `map` does, perhaps on many cores.
Map = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]


def first_here(workers: Map, work: Callable[[Any], Any], tasks: Sequence[Any]) -> list[Any]:
    """Do the first task in this process, so that the usual single one starts no workers."""
    return [work(tasks[0]), *workers(work, tasks[1:])]
