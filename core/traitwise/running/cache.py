"""Finished folds, kept so that an interrupted study resumes.

They are pickles, and loading a pickle runs code. So they live in the user's own cache, never beside
a study's inputs or output, and only what no one else could have written is read.
"""

import os
import pickle
import shutil
import stat
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import cloudpickle

from traitwise.running.fingerprint import code_version, fingerprint

#: A study that is younger than this is quicker to repeat than to keep.
_SECONDS_BEFORE_KEEPING = 3
#: Saving may take this share of a run's time; results that are large or quick to make may wait.
_SHARE_OF_TIME = 0.05
_DAYS_KEPT = 30


def cache_folder() -> Path:
    """Where finished folds are kept."""
    named = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (named if named.is_absolute() else Path.home() / ".cache") / "traitwise" / "folds"


class FoldCache:
    """One study's finished folds. If they cannot be kept or read, they are simply run again."""

    def __init__(self, plugins: Iterable[str]) -> None:
        # Listing all the code takes a while, and a short study never needs it.
        self._code = cache(lambda: fingerprint(code_version(plugins)))
        self._start = time.monotonic()
        self._runs: list[CachedRun] = []

    def open(self, work: object, tasks: Sequence[object]) -> "CachedRun":
        """The place for one run's results, named by the work and all the data bound into it."""
        folder = None
        with suppress(Exception):
            folder = cache_folder() / fingerprint(work)
        keep_from = self._start + _SECONDS_BEFORE_KEEPING
        self._runs.append(CachedRun(folder, tasks, self._code, keep_from))
        return self._runs[-1]

    @property
    def kept(self) -> int:
        """How many folds a rerun would find."""
        return sum(run.kept for run in self._runs)

    def clear(self) -> None:
        """Remove this study's folds, and any that were abandoned long ago."""
        if used := [run.folder for run in self._runs if run.folder and run.kept]:
            oldest = time.time() - _DAYS_KEPT * 86400
            with suppress(OSError):
                used += [old for old in cache_folder().iterdir() if old.stat().st_mtime < oldest]
        for folder in used:
            shutil.rmtree(folder, ignore_errors=True)


class CachedRun:
    """The results of one run: a file for each task and version of the code."""

    def __init__(
        self,
        folder: Path | None,
        tasks: Sequence[object],
        code: Callable[[], str],
        keep_from: float,
    ) -> None:
        self.folder, self._tasks, self._code, self._keep_from = folder, tasks, code, keep_from
        self._unsaved: list[tuple[int, object]] = []
        self._debt = 0.0
        self.kept = 0

    def load(self) -> dict[int, Any]:
        """The results that an earlier run left, by task number."""
        found = {}
        with suppress(OSError):
            if self.folder and all(
                _is_private(f.lstat()) for f in (self.folder, self.folder.parent)
            ):
                for number in range(len(self._tasks)):
                    with suppress(Exception), (self.folder / self._name(number)).open("rb") as file:
                        if _is_private(os.fstat(file.fileno())):
                            found[number] = pickle.load(file)
        self.kept = len(found)
        return found

    def keep(self, number: int, result: object) -> None:
        """Save a result, now or once the study has run long enough."""
        self._unsaved.append((number, result))
        while self._unsaved and (now := time.monotonic()) > self._keep_from + self._debt:
            self._save_last()
            self._debt += (time.monotonic() - now) / _SHARE_OF_TIME

    def flush(self) -> None:
        """Save what is waiting, as the run is ending early."""
        while self._unsaved and time.monotonic() > self._keep_from:
            self._save_last()

    def close(self) -> None:
        """Let go of the run's data."""
        self._tasks, self._unsaved = (), []

    def _save_last(self) -> None:
        number, result = self._unsaved.pop()
        if self.folder:
            with suppress(Exception):
                self._save(self.folder, number, result)

    def _save(self, folder: Path, number: int, result: object) -> None:
        for private in (folder.parent, folder):
            private.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not _is_private(private.lstat()):
                return
        name, pickled = self._name(number), cloudpickle.dumps(result)
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
            file.write(pickled)
        Path(file.name).replace(folder / name)
        self.kept += 1

    def _name(self, number: int) -> str:
        return f"{number}-{fingerprint([self._code(), self._tasks[number]])}"


def _is_private(status: os.stat_result) -> bool:
    if os.name == "nt":  # A Windows profile is private by its access list, which has no mode bits.
        return True
    return status.st_uid == os.getuid() and not status.st_mode & (stat.S_IRWXG | stat.S_IRWXO)
