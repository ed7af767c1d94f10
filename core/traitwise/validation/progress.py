"""Progress and the expected time, on stderr."""

import sys
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

_PROBES = 8
_QUIET_SECONDS = 3
_SECONDS_BEFORE_REMINDER = 10
_SECONDS_BETWEEN_LOG_LINES = 60
#: A task that imported something says little about the others, unless it took this long anyway.
_IMPORT_SECONDS = 10


class Outcome(NamedTuple):
    """A task's result, and how long it took if that is typical."""

    result: Any
    seconds: float | None


#: Takes a task's number, its outcome, and how many tasks run side by side.
Record = Callable[[int, Outcome, int], None]


def timed(work: Callable[[Any], Any], task: object) -> Outcome:
    """Do one task."""
    start, modules = time.monotonic(), len(sys.modules)
    result = work(task)
    seconds = time.monotonic() - start
    return Outcome(
        result, seconds if len(sys.modules) == modules or seconds > _IMPORT_SECONDS else None
    )


def probes_first(numbers: list[int]) -> list[int]:
    """Start with a few tasks from all along the list, so that the expected time is soon right."""
    if len(numbers) <= 2 * _PROBES:
        return numbers
    probes = [numbers[at] for at in np.linspace(0, len(numbers) - 1, _PROBES, dtype=int)]
    return list(dict.fromkeys([*numbers[:2], *probes, *numbers]))


def say(message: str) -> None:
    """Print a line for the user now."""
    print(message, file=sys.stderr, flush=True)


class Progress:
    """One line that is rewritten on a terminal; elsewhere, a line when there is news."""

    def __init__(self, label: str, total: int, pending: list[int]) -> None:
        self._label = label
        self._left = np.isin(np.arange(total), pending)
        self._seconds = np.full(total, np.nan)
        self._start = self._checked = self._logged = time.monotonic()
        self._promised = 0.0
        self._line = ""
        self._reminder = threading.Timer(_SECONDS_BEFORE_REMINDER, self._remind)
        self._reminder.daemon = True
        self._reminder.start()

    def advance(self, number: int, seconds: float | None, lanes: int) -> None:
        """Count a task as done, with so many running side by side."""
        self._left[number] = False
        self._seconds[number] = np.nan if seconds is None else seconds
        now = time.monotonic()
        elapsed, known = now - self._start, ~np.isnan(self._seconds)
        if elapsed < _QUIET_SECONDS or now - self._checked < 0.2 or not known.any():
            return
        self._checked = now
        self._reminder.cancel()
        # Neighbouring tasks tend to be alike, as when they share a model.
        costs = np.interp(np.flatnonzero(self._left), np.flatnonzero(known), self._seconds[known])
        left = costs.sum() / max(1, min(lanes, len(costs)))
        line = f"{self._count()}; expect about {_in_words(left)} more."
        is_news = not self._promised / 2 < elapsed + left < self._promised * 2
        if sys.stderr.isatty():
            self._rewrite(line)
        elif left > _QUIET_SECONDS and (is_news or now - self._logged > _SECONDS_BETWEEN_LOG_LINES):
            self._promised, self._logged = elapsed + left, now
            say(line)

    def close(self) -> None:
        """Clear the line."""
        self._reminder.cancel()
        if self._line:
            self._rewrite("")

    def _count(self) -> str:
        return f"{self._label}: {np.count_nonzero(~self._left):,} of {len(self._left):,} done"

    def _remind(self) -> None:
        """Show a sign of life while the first tasks are still running."""
        (self._rewrite if sys.stderr.isatty() else say)(f"{self._count()}; working.")

    def _rewrite(self, line: str) -> None:
        print(f"\r{' ' * len(self._line)}\r{line}", end="", file=sys.stderr, flush=True)
        self._line = line


def _in_words(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
