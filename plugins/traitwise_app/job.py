"""One run's process. It starts in the run's ``inputs`` folder, and ends if the app does."""

import json
import os
import sys
import threading
import traceback
from pathlib import Path

import attrs

from traitwise import InputError, events
from traitwise.process import dedicate
from traitwise.study import run_demo, run_study


def main() -> None:
    dedicate()
    # On Windows, a read that waits on the standard input blocks the loading of some libraries.
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_end_with_the_app, args=[lifeline], daemon=True).start()
    request = json.loads(Path("../request.json").read_text(encoding="utf-8"))
    options = (request["options"] or {}) | json.loads(sys.argv[1]) | {"out": "../results"}
    run = run_demo if request["options"] is None else run_study
    try:
        with events.listening(_record):
            run(request["study"], options)
        _write(state="finished")
    except InputError as error:
        _write(state="refused", error=str(error), option=error.option)
    except Exception as error:
        _write(state="failed", error=repr(error), details=traceback.format_exc())


def _end_with_the_app(lifeline: int) -> None:
    os.read(lifeline, 1)
    os._exit(1)


def _record(event: events.Event) -> None:
    if not isinstance(event, events.Progress):
        _write(finding=event.text)
    else:
        _write(**attrs.asdict(event), text=event.text)


def _write(**event: object) -> None:
    with Path("../events.jsonl").open("a", encoding="utf-8") as file:
        file.write(json.dumps(event) + "\n")


if __name__ == "__main__":
    main()
