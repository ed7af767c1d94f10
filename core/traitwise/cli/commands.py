"""The commands: one per study, and the few that serve them all."""

import itertools
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from traitwise import events, option
from traitwise.cli.parser import Parser
from traitwise.components import load
from traitwise.errors import InputError
from traitwise.names import find_name
from traitwise.options import Declared, Options, declared
from traitwise.registry import Registry

if TYPE_CHECKING:
    from traitwise.result import Result

#: The commands that are not studies: their summary, and a function of their arguments.
TOOLS = {
    "demo": ("Simulate a study's inputs and run it.", f"{__name__}:demo_command"),
    "check": ("Say what a file holds and what looks wrong.", "traitwise.cli.check:check_command"),
    "run": ("Repeat a study from its study.toml.", f"{__name__}:run_command"),
    "plugins": ("List, show, check or start plugins.", "traitwise.cli.plugins:plugins_command"),
}


def dispatch(arguments: list[str]) -> int:
    """Run the command that the first argument names."""
    command, *rest = arguments or ["--help"]
    if command == "--version":
        from importlib.metadata import version

        print(version("traitwise"))
        return 0
    if command in TOOLS:
        return int(load(TOOLS[command][1])(rest))
    registry = Registry.installed(plugin_files(rest))
    for plugin, why in registry.failures.items():
        print(f"traitwise: the plugin {plugin} failed to load: {why}", file=sys.stderr)
    entries = {e.component.name: e for role in ("study", "command") for e in registry.entries(role)}
    summaries = {name: entry.component.summary for name, entry in entries.items()}
    summaries |= {name: summary for name, (summary, _) in TOOLS.items()}
    if command in ("--help", "-h", "help"):
        print("usage: traitwise COMMAND [options]\n")
        print("Predict, compare and reconstruct phenotypes across a phylogeny.\n")
        print(*(f"  {name:11}{summary}" for name, summary in summaries.items()), sep="\n")
        print("\nStart with 'traitwise demo'; 'traitwise COMMAND --help' lists its options.")
        return 0
    if (name := find_name(command, summaries, "command")) != command:
        return dispatch([name, *rest])
    if entries[name].role == "command":
        return int(load(registry.find("command", name).component.factory)(rest))
    study: Any = registry.find("study", name).component
    given = Parser(name, study.summary, declared(load(study.options))).given(rest)
    from traitwise.study import run_study

    return _finish(name, given, lambda options: run_study(name, options, registry))


def demo_command(arguments: Sequence[str]) -> int:
    """``traitwise demo [STUDY]``."""
    which = Declared("study", option.Text("The study to show.", positional=True), "predict")
    shared = [field for field in declared(Options) if field.name not in ("preset", "reader")]
    given = Parser("demo", TOOLS["demo"][0], [which, *shared]).given(arguments)
    name = given.pop("study", which.default)
    from traitwise.study import run_demo

    return _finish("demo", given, lambda options: run_demo(name, options))


def run_command(arguments: Sequence[str]) -> int:
    """``traitwise run STUDY.toml``, with any of that study's options to change."""
    from traitwise.study import find_study, run
    from traitwise.study_file import StudyFile

    file = Declared("study_file", option.File("A study.toml.", positional=True), None)
    fields: Iterable[Declared] = declared(Options)
    if arguments and Path(arguments[0]).is_file():
        name = StudyFile.read(Path(arguments[0])).document.get("study")
        if name:
            study = find_study(Registry.installed(plugin_files(arguments)), name)
            fields = (f for f in declared(load(study.options)) if not f.kind.positional)
    given = Parser("run", TOOLS["run"][0], [file, *fields]).given(arguments)
    if file.name not in given:
        raise InputError("run needs a study file, such as out/study.toml.")
    path = given.pop(file.name)
    return _finish("run", given, lambda options: run(path, **options))


def plugin_files(arguments: Sequence[str]) -> list[Path]:
    """The ``--plugin`` files, which are needed before the rest can be parsed."""
    words = [part for word in arguments for part in word.split("=", word.startswith("--plugin="))]
    return [Path(file) for flag, file in itertools.pairwise(words) if flag == "--plugin"]


def _finish(command: str, given: dict[str, Any], run: Callable[[dict[str, Any]], "Result"]) -> int:
    if "out" not in given:
        numbered = (f"traitwise-{command}-{number}" for number in itertools.count(2))
        folders = itertools.chain([f"traitwise-{command}"], numbered)
        given["out"] = next(f for f in folders if given.get("overwrite") or not Path(f).exists())
    with events.listening(events.Terminal(findings=True)):
        result = run(given)
    if result.provenance.simulated:
        print("The inputs are simulated.")
    print(*result.verdicts, f"Report: {Path(given['out'], 'report.html')}", sep="\n")
    return 0
