"""``traitwise check``: what a file holds, and what looks wrong in it."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import attrs

from traitwise import option
from traitwise.cli.commands import TOOLS
from traitwise.cli.parser import Parser
from traitwise.components import load
from traitwise.context import Context
from traitwise.data.tree import Tree, Trees
from traitwise.errors import InputError
from traitwise.files import read_head
from traitwise.names import describe_unmatched, listing
from traitwise.options import Options, declared
from traitwise.reading import read
from traitwise.registry import Registry
from traitwise.saved_model import SavedModel
from traitwise.study import find_study
from traitwise.study_file import StudyFile
from traitwise.table_options import TableOptions

_KINDS = {"traits": "TraitTable", "trees": "Trees", "landmarks": "Shapes"}
_KINDS |= {"characters": "Characters", "maps": "Histories", "anatomy": "Anatomy"}
_STATE_SET = re.compile(r'[,;\t]"?(\d(&\d)+|\{\d\d+\})"?[,;\t\r\n]')


@attrs.frozen
class CheckOptions(TableOptions):
    """A file, how to read it, and perhaps a tree."""

    file: Annotated[Path, option.File("Any input, a saved model or a study file.", positional=True)]
    tree: Annotated[Path | None, option.File("A tree to match its species against.")] = None
    kind: Annotated[
        str | None, option.OneOf("What it holds, if its content does not tell.", tuple(_KINDS))
    ] = None


def check_command(arguments: Sequence[str]) -> int:
    """Print what was read and the findings. Only a file that cannot be read is an error."""
    unused = {field.name for field in declared(Options)} - {"plugin", "reader"}
    fields = [field for field in declared(CheckOptions) if field.name not in unused]
    given = Parser("check", TOOLS["check"][0], fields).given(arguments)
    if "file" not in given:
        raise InputError("check needs a file, such as lizards.csv.")
    options = CheckOptions(**given)
    context = Context(options, Registry.installed(map(Path, options.plugin)))
    print(*map(_printable, list(_lines(options, context))), sep="\n")
    return 0


def _lines(options: CheckOptions, context: Context) -> Iterator[str]:
    path, data = options.file, None
    if path.suffix.lower() == ".toml":
        described = _study(path, context)
    elif path.suffix == ".traitwise" or (path.is_file() and SavedModel.recognises(path)):
        described = SavedModel.read(path, context.registry).describe()
    else:
        data = read(context.registry, options, path, _kind(options))
        described = data.describe()
        context.note(*data.findings)
    yield from _section(path, described)
    if options.tree is not None:
        trees = context.trees(options.tree)
        yield from _section(options.tree, [*trees.describe(), *_match(data, trees[0], context)])
    yield from _section("Findings", context.findings) if context.findings else ["No findings."]


def _kind(options: CheckOptions) -> str | None:
    """The data type asked for. Only a table of characters has cells such as 0&1 or {01}."""
    if options.kind is not None:
        return _KINDS[options.kind]
    return "Characters" if _STATE_SET.search(read_head(options.file)) else None


def _section(title: object, lines: Sequence[str]) -> list[str]:
    return [f"{title}:", *(f"  {line}" for line in lines)]


def _study(path: Path, context: Context) -> list[str]:
    file = StudyFile.read(path)
    if "study" not in file.document:
        return [f"A preset that sets {listing(file.document.get('options', ['nothing']), 50)}."]
    study = find_study(context.registry, file.document["study"])
    options_class = load(study.options)
    given = file.options(options_class)
    if absent := [f.name for f in declared(options_class) if f.required and f.name not in given]:
        raise InputError(f"{path} does not set {listing(absent)}; add that under [options].")
    options = options_class(**given)
    if changed := file.changed_inputs():
        context.note(f"Changed since the study first ran: {listing(changed)}.")
    settings = (f"{name} = {getattr(options, name)}" for name in sorted(given))
    return [f"A study file for {study.name}.", *settings]


def _match(data: Any, tree: Tree, context: Context) -> list[str]:
    names = [name for name in dict.fromkeys(_species(data, tree)) if name]
    if not names:
        context.note("The file names no species to match with the tree; try --species COLUMN.")
        return []
    context.note(*describe_unmatched(names, tree.tip_names, "the file", "the tree"))
    return [f"It holds {(tree.locate(names) >= 0).sum():,} of the file's {len(names):,} species."]


def _species(data: Any, tree: Tree) -> Sequence[str]:
    if isinstance(data, Trees):
        return data[0].tip_names
    if hasattr(data, "tree"):
        return tuple(data.tree.tip_names)
    if hasattr(data, "namings"):
        # Specimens may carry their species as an ID, an image's name or a label.
        namings: list[Sequence[str]] = [*data.namings(), *data.labels.values()]
        return max(namings, key=lambda names: (tree.locate(names) >= 0).sum())
    return getattr(data, "species", None) or ()


def _printable(line: str) -> str:
    """A line in which text from a file cannot act on the terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in line)
