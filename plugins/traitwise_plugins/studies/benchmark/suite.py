"""A suite: tasks that each have the options of a comparison."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import attrs

from traitwise import Context, InputError, declared, find_name, listing, option, read_toml
from traitwise_plugins.evaluation.options import ValidationOptions
from traitwise_plugins.studies.benchmark.options import BenchmarkOptions

_KEYS = ("task", "data", "simulated")


@attrs.frozen(kw_only=True)
class TaskOptions(ValidationOptions):
    """What a task may set."""

    splitter: Annotated[
        Sequence[option.ComponentSpec], option.Component("What to hold out.", "splitter", many=True)
    ] = ()
    hide: Annotated[
        str | None, option.OneOf("Score a fixed quarter, in place of folds.", ("rows", "species"))
    ] = None
    hide_seed: Annotated[int, option.Integer("Which quarter is hidden.", 0, 2**32 - 1)] = 0
    recorded: Annotated[
        Any, option.Assignments("Other programs' relative errors on the hidden cells.")
    ] = ()

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        if self.recorded_errors and not self.hide:
            raise InputError("recorded errors are only fair on the same cells; give hide too.")
        if self.hide and self.drop_unmatched:
            raise InputError(
                "with hide, species off the tree are placed; leave out drop_unmatched."
            )

    @property
    def recorded_errors(self) -> dict[str, float]:
        try:
            return {name: option.Number("", 0).one(v) for name, v in dict(self.recorded).items()}
        except InputError as error:
            raise InputError(f"recorded: {error}") from None


@attrs.frozen
class Suite:
    """Tasks by name."""

    name: str
    tasks: Mapping[str, TaskOptions]
    simulated: bool


def read_suite(options: BenchmarkOptions, context: Context) -> Suite:
    """The suite of a name or a file, with every task checked before any is run."""
    source = options.suite
    name = source.stem if isinstance(source, Path) else str(source)
    if not isinstance(source, Path):
        source = context.build("suite", source)
    document = read_toml(source) if isinstance(source, Path) else source
    what = f"key of the suite {name}, above its first [[task]],"
    document = {find_name(key, _KEYS, what): value for key, value in document.items()}
    entries = document.get("task") or None
    if not isinstance(entries, Sequence) or not all(isinstance(e, Mapping) for e in entries):
        raise InputError(
            f"The suite {name} has no tasks; start each with a line [[task]].", "suite"
        )
    if not isinstance(simulated := document.get("simulated", False), bool):
        raise InputError(f"In {name}, write simulated = true or false, without quotes.", "suite")
    entries = [{key.lower(): value for key, value in entry.items()} for entry in entries]
    beside = source.parent if isinstance(source, Path) else Path()
    folder = options.data or beside / _path(str(document.get("data", "")))
    names = [str(entry.get("name", f"task {at}")) for at, entry in enumerate(entries, 1)]
    if repeated := dict.fromkeys(each for each in names if names.count(each) > 1):
        raise InputError(
            f"Tasks of {name} share a name: {listing(repeated)}; rename them.", "suite"
        )
    tasks = {}
    for task in [find_name(each, names, "task") for each in options.tasks] or names:
        try:
            tasks[task] = _task(entries[names.index(task)], folder, options.seed)
        except InputError as error:
            raise InputError(f"{name}, {task}: {as_keys(str(error))}", "suite") from None
    return Suite(name, tasks, simulated)


def as_keys(message: str) -> str:
    """A message about a task, which names options as a suite's keys and not as flags."""
    return re.sub(
        r"(?<![\w-])--([a-z][a-z-]*)", lambda flag: f"“{flag[1].replace('-', '_')}”", message
    )


def _path(text: str) -> Path:
    # TOML makes a tab of the \t in "data\traits.csv".
    if not text.isprintable():
        raise InputError(f"write the path {text!r} with / and not with \\.")
    return Path(text.replace("\\", "/")).expanduser()


def _task(entry: Mapping[str, Any], folder: Path, seed: int) -> TaskOptions:
    kinds = {field.name: field.kind for field in declared(TaskOptions) if not field.kind.local}
    given: dict[str, Any] = {"table": None, "seed": seed}
    for key, value in entry.items():
        if key != "name":
            key = find_name(key.replace("-", "_"), kinds, "option of a task")
            is_path = isinstance(kinds[key], option.File) and isinstance(value, str)
            given[key] = folder / _path(value) if is_path else value
    return TaskOptions(**given)
