"""The contract of the role that runs folds on other machines."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol, runtime_checkable

__all__ = ["Cluster", "Timed"]


class Timed(NamedTuple):
    """A task's result, and how long it took if that is typical."""

    result: Any
    seconds: float | None


@runtime_checkable
class Cluster(Protocol):
    """Runs tasks elsewhere. Its factory is given the user's ``scheduler``."""

    def recognises(self) -> bool:
        """Whether that scheduler is of its kind, judged without connecting."""

    def run(
        self, work: Callable[[Any], Any], tasks: Mapping[int, Any]
    ) -> Iterator[tuple[int, Any, int]]:
        """As each task ends: its number, ``work(task)``, and how many can run side by side."""

    def close(self) -> None:
        """Cancel what is unfinished, and leave the cluster running."""
