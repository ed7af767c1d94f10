"""Timing folds, and working out how long the rest will take."""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from traitwise import events
from traitwise.contracts.running import Timed

_PROBES = 8
_SECONDS_BETWEEN_EVENTS = 0.2
#: A task that imported something says little about the others, unless it took this long anyway.
_IMPORT_SECONDS = 10


def timed(work: Callable[[Any], Any], task: object) -> Timed:
    """Do one task."""
    start, modules = time.monotonic(), len(sys.modules)
    result = work(task)
    seconds = time.monotonic() - start
    is_typical = len(sys.modules) == modules or seconds > _IMPORT_SECONDS
    return Timed(result, seconds if is_typical else None)


def probes_first(numbers: list[int]) -> list[int]:
    """Start with a few tasks from all along the list, so that the expected time is soon right."""
    if len(numbers) <= 2 * _PROBES:
        return numbers
    probes = [numbers[at] for at in np.linspace(0, len(numbers) - 1, _PROBES, dtype=int)]
    return list(dict.fromkeys([*numbers[:2], *probes, *numbers]))


class Tracker:
    """Turns finished tasks into `Progress` events."""

    def __init__(self, label: str, total: int, pending: list[int]) -> None:
        self._label, self._listener = label, events.listener()
        self._left = np.isin(np.arange(total), pending)
        self._seconds = np.full(total, np.nan)
        self._start = self._reported = time.monotonic()
        self._report()

    def advance(self, number: int, seconds: float | None, lanes: int) -> None:
        """Count a task as done, with so many running side by side."""
        self._left[number] = False
        self._seconds[number] = np.nan if seconds is None else seconds
        known = ~np.isnan(self._seconds)
        if time.monotonic() - self._reported < _SECONDS_BETWEEN_EVENTS or not known.any():
            return
        self._reported = time.monotonic()
        # Neighbouring tasks tend to be alike, as when they share a model.
        costs = np.interp(np.flatnonzero(self._left), np.flatnonzero(known), self._seconds[known])
        self._report(float(costs.sum()) / max(1, min(lanes, len(costs))))

    def close(self) -> None:
        self._report(ended=True)

    def _report(self, left: float | None = None, ended: bool = False) -> None:
        done, total = int(np.count_nonzero(~self._left)), len(self._left)
        seconds = self._reported - self._start
        self._listener(events.Progress(self._label, done, total, seconds, left, ended))
