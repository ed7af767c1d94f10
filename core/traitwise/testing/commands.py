"""The rules of readers, studies, and the roles that serve them."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from traitwise import contracts, option
from traitwise.components import Reader, Study, load
from traitwise.errors import InputError
from traitwise.files import read_toml
from traitwise.options import Options, declared
from traitwise.study import find_study, run_study
from traitwise.study_file import StudyFile
from traitwise.testing.general import declaration, factory, protocol
from traitwise.testing.rules import Subject, expect, rule, same
from traitwise.testing.samples import sample


def _files() -> Iterator[Path]:
    """Sound files of the commonest kinds, and some that are of no kind."""
    data = sample()
    contents = {
        "table.csv": data.traits.to_csv().encode(),
        "tree.nwk": data.tree.to_text().encode(),
        "empty.txt": b"",
        "prose.txt": b"Nothing to read here.\n",
        "binary.dat": bytes(range(256)),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, content in contents.items():
            Path(folder, name).write_bytes(content)
            yield Path(folder, name)
            expect(Path(folder, name).read_bytes() == content, f"it changed the file {name}")


@rule("record", "return a traitwise.Reader from the hook, naming its data type.", essential=True)
def reader_record(subject: Subject) -> None:
    expect(isinstance(subject.component, Reader), "it is a plain Component")


@rule("recognises", "answer True or False for any source; every reader is asked about every file.")
def recognises(subject: Subject) -> None:
    for source in _files():
        expect(subject.build().recognises(source) in (True, False), "its answer is not a bool")
    subject.build().recognises(sample().traits)


@rule(
    "bad input",
    "return the data type that the record names, or raise traitwise.InputError naming the file, "
    "the place and the cure.",
)
def reads_or_refuses(subject: Subject) -> None:
    produces = getattr(subject.component, "produces", "")
    for source in _files():
        with suppress(InputError):
            data = subject.build().read(source)
            expect(type(data).__name__ == produces, f"{source.name} did not give a {produces}")
            expect(isinstance(data, contracts.Data), "its result is not a traitwise.contracts.Data")
            again = subject.build().read(source)
            expect(data.to_text() == again.to_text(), f"two readings of {source.name} differ")


def _study(subject: Subject) -> Any:
    return subject.component


@rule(
    "options",
    "return a traitwise.Study whose options extend traitwise.Options, each annotated with a kind "
    "from traitwise.option.",
    essential=True,
)
def study_options(subject: Subject) -> None:
    expect(isinstance(subject.component, Study), "it is a plain Component")
    expect(callable(load(subject.component.factory)), "its factory is not a function")
    options = load(_study(subject).options)
    expect(issubclass(options, Options), f"{options.__name__} does not extend Options")
    for field in declared(options):
        expect(isinstance(field.kind, option.Kind), f"the option {field.name} has no kind")


@rule(
    "demo",
    "draw every random number from options.seed, leave the input files alone, and return a Result "
    "whose report can be drawn.",
    applies=lambda subject: _study(subject).demo,
)
def demo(subject: Subject) -> None:
    with tempfile.TemporaryDirectory() as inputs, tempfile.TemporaryDirectory() as out:
        options = load(_study(subject).demo)(Path(inputs), 0)
        before = {file: file.read_bytes() for file in Path(inputs).rglob("*") if file.is_file()}
        first, second = (
            run_study(subject.component.name, options | extra, subject.registry)
            for extra in ({"out": out}, {"jobs": 1})
        )
        expect(all(f.read_bytes() == old for f, old in before.items()), "it changed an input file")
        page = Path(out, "report.html").read_text(encoding="utf-8")
        failure = re.search(r"The [^<>]* could not be drawn [^<]*", page)
        expect(not failure, failure[0] if failure else "")
    for name, table in first.tables.items():
        untimed = [column for column in table if "seconds" not in str(column)]
        expect(same(table[untimed], second.tables[name][untimed]), f"two runs differ in {name}")


@rule(
    "options",
    'return the path of a TOML file with study = "name" and that study\'s options under [options].',
)
def preset_options(subject: Subject) -> None:
    file = StudyFile.read(subject.build())
    name = file.document.get("study")
    studies = [name] if name else [e.component.name for e in subject.registry.entries("study")]
    refusals = []
    for study in studies:
        options = load(find_study(subject.registry, study).options)
        kinds = {field.name: field.kind for field in declared(options)}
        try:
            for key, value in file.options(options).items():
                kind = kinds[key]
                converted = kind.convert(value)
                if isinstance(kind, option.Component):
                    for spec in converted if kind.many else [converted]:
                        subject.registry.choose(kind.role, spec)
        except InputError as error:
            refusals.append(str(error).rstrip("."))
    expect(len(refusals) < len(studies), "; ".join(refusals[:1]))


@rule("factory", "name a function of the command's arguments.", essential=True)
def command(subject: Subject) -> None:
    expect(callable(load(subject.component.factory)), "its factory is not a function")


@rule("recognises", "take a scheduler parameter, and answer True or False without connecting.")
def declines_strangers(subject: Subject) -> None:
    expect(subject.build(scheduler=object()).recognises() is False, "it took a stranger's")


@rule("tasks", 'return the path of a suite file, or {"task": [{"name": ..., "table": ...}, ...]}.')
def suite_tasks(subject: Subject) -> None:
    made = subject.build()
    tasks = (read_toml(made) if isinstance(made, Path) else made)["task"]
    expect(
        tasks and all("table" in task for task in tasks), "it has a task without a table, or none"
    )


RULES = {
    "suite": [factory, declaration, suite_tasks],
    "command": [command, declaration],
    "cluster": [factory, declaration, protocol(contracts.Cluster), declines_strangers],
    "reader": [
        *(reader_record, factory, declaration),
        *(protocol(contracts.FileReader), recognises, reads_or_refuses),
    ],
    "study": [study_options, declaration, demo],
    "preset": [factory, declaration, preset_options],
}
