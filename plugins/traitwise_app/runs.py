"""Runs, each in a folder and a process of its own, so that no failure reaches the app.

request.json    the study, its options and the equivalent command
inputs/         its files, as they were then
events.jsonl    its findings and progress, and last how it ended
results/        the study's output folder
"""

import json
import re
import secrets
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import attrs

from traitwise import InputError

_MOST_AT_ONCE = 4
_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{6}")


@attrs.frozen
class Run:
    """A run as it stands.

    Attributes:
        state: ``running``, ``finished``, ``refused``, ``failed``, ``cancelled`` or ``stopped``.
        outcome: The event that ended it, with any error.
    """

    folder: Path
    request: Mapping[str, Any]
    state: str
    outcome: Mapping[str, Any]
    findings: list[str]
    progress: Mapping[str, Any] | None

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def results(self) -> Path:
        return self.folder / "results"

    @property
    def files(self) -> list[str]:
        """The result's own files, without those in its folders."""
        return sorted(path.name for path in self.results.glob("*") if path.is_file())


class Runs:
    """A folder of runs. ``local`` holds the options that the app itself was started with."""

    def __init__(self, folder: Path, local: Mapping[str, Any]) -> None:
        self.folder, self._local = folder, local
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        folder.mkdir(mode=0o700, exist_ok=True)

    def start(
        self, study: str, options: Mapping[str, Any] | None, command: str, inputs: Iterable[Path]
    ) -> str:
        """Start a study or, without options, its demo; gives the run's id."""
        if sum(map(self._is_running, list(self._processes))) >= _MOST_AT_ONCE:
            raise InputError(f"{_MOST_AT_ONCE} studies are running; wait for one, or cancel it.")
        folder = self.folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"
        (folder / "inputs").mkdir(parents=True)
        names = []
        for path in dict.fromkeys(inputs):
            (shutil.copytree if path.is_dir() else shutil.copy)(path, folder / "inputs" / path.name)
            names.append(path.name)
        request = {"study": study, "options": options, "command": command, "inputs": names}
        request["started"] = time.strftime("%Y-%m-%d %H:%M")
        (folder / "events.jsonl").touch()
        (folder / "request.json").write_text(json.dumps(request), encoding="utf-8")
        self._processes[folder.name] = subprocess.Popen(
            [sys.executable, "-P", "-m", "traitwise_app.job", json.dumps(self._local)],
            cwd=folder / "inputs",
            stdin=subprocess.PIPE,
            start_new_session=True,
        )
        return folder.name

    def all(self) -> list[Run]:
        """The newest first."""
        found = []
        for folder in sorted(self.folder.iterdir(), reverse=True):
            with suppress(KeyError):
                found.append(self[folder.name])
        return found

    def __getitem__(self, id: str) -> Run:
        # Asked first: a process that ends in between has by then written its outcome.
        is_running, folder = self._is_running(id), self.folder / id
        if not _ID.fullmatch(id) or not (folder / "request.json").is_file():
            raise KeyError(id)
        events = []
        for line in (folder / "events.jsonl").read_text(encoding="utf-8").splitlines():
            with suppress(ValueError):  # It may be half written.
                events.append(json.loads(line))
        unended = {"state": "running" if is_running else "stopped"}
        outcome = next((event for event in events if "state" in event), unended)
        return Run(
            folder,
            json.loads((folder / "request.json").read_text(encoding="utf-8")),
            outcome["state"],
            outcome,
            [event["finding"] for event in events if "finding" in event],
            next((event for event in reversed(events) if "done" in event), None),
        )

    def wait(self, id: str, seconds: float) -> None:
        """Return when a run ends, or else after some seconds."""
        if id in self._processes:
            with suppress(subprocess.TimeoutExpired):
                self._processes[id].wait(seconds)

    def cancel(self, run: Run) -> None:
        if self._is_running(run.id):
            self._processes[run.id].kill()
            self._processes[run.id].wait()
            with (run.folder / "events.jsonl").open("a", encoding="utf-8") as file:
                file.write("\n" + json.dumps({"state": "cancelled"}) + "\n")

    def delete(self, run: Run) -> None:
        self.cancel(run)
        shutil.rmtree(run.folder)

    def _is_running(self, id: str) -> bool:
        return id in self._processes and self._processes[id].poll() is None
