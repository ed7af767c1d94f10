"""What a running study tells whoever is watching: the terminal, a notebook or the app."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import attrs

_QUIET_SECONDS = 3
_SECONDS_BEFORE_REMINDER = 10
_SECONDS_BETWEEN_LOG_LINES = 60


@attrs.frozen
class Finding:
    """Something that was matched, changed or left out. It will also head the report."""

    text: str


@attrs.frozen
class Message:
    """News of the run itself, such as that it is resuming."""

    text: str


@attrs.frozen
class Progress:
    """How far one batch of folds has got.

    Attributes:
        seconds: How long it has run.
        seconds_left: How much longer it should take, once that is known.
        ended: Whether it has finished, or been stopped.
    """

    label: str
    done: int
    total: int
    seconds: float = 0.0
    seconds_left: float | None = None
    ended: bool = False

    @property
    def text(self) -> str:
        left = self.seconds_left
        outlook = "working" if left is None else f"expect about {_in_words(left)} more"
        return f"{self.label}: {self.done:,} of {self.total:,} done; {outlook}."


Event = Finding | Message | Progress
Listener = Callable[[Event], object]


class Terminal:
    """Shows events on stderr. Progress rewrites one line or, in a log, adds one now and then."""

    def __init__(self, findings: bool = False) -> None:
        self._findings = findings
        self._line = ""
        self._promised = self._logged = 0.0
        self._reminder: threading.Timer | None = None

    def __call__(self, event: Event) -> None:
        if isinstance(event, Progress):
            self._progress(event)
        elif isinstance(event, Message):
            self._print(event.text)
        elif self._findings:
            self._print(f"Note: {event.text}")

    def _progress(self, event: Progress) -> None:
        left = event.seconds_left
        if self._reminder and (event.ended or event.seconds > _QUIET_SECONDS):
            self._reminder.cancel()
        if event.ended:
            self._rewrite("")
        elif not event.seconds:
            # A sign of life, in case the first folds are long.
            self._promised = self._logged = 0.0
            show = self._rewrite if sys.stderr.isatty() else self._print
            self._reminder = threading.Timer(_SECONDS_BEFORE_REMINDER, show, [event.text])
            self._reminder.daemon = True
            self._reminder.start()
        elif left is not None and event.seconds > _QUIET_SECONDS:
            is_news = not self._promised / 2 < event.seconds + left < self._promised * 2
            is_due = is_news or event.seconds - self._logged > _SECONDS_BETWEEN_LOG_LINES
            if sys.stderr.isatty():
                self._rewrite(event.text)
            elif is_due and left > _QUIET_SECONDS:
                self._promised, self._logged = event.seconds + left, event.seconds
                self._print(event.text)

    def _print(self, line: str) -> None:
        self._rewrite("")
        print(line, file=sys.stderr, flush=True)

    def _rewrite(self, line: str) -> None:
        if line or self._line:
            print(f"\r{' ' * len(self._line)}\r{line}", end="", file=sys.stderr, flush=True)
        self._line = line


_listener: ContextVar[Listener] = ContextVar("listener", default=Terminal())  # noqa: B039


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send the events of the studies run inside the block to a function, in place of stderr."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def listener() -> Listener:
    """Where events go from this thread."""
    return _listener.get()


def say(text: str) -> None:
    """Tell the user something now."""
    listener()(Message(text))


def _in_words(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
