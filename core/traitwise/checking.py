"""What a file holds, and what looks wrong in it."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import attrs

from traitwise import option
from traitwise.components import load
from traitwise.context import Context
from traitwise.data.tree import Tree, Trees
from traitwise.errors import InputError
from traitwise.files import read_head
from traitwise.matching import Matching
from traitwise.names import listing
from traitwise.options import declared
from traitwise.reading import read
from traitwise.registry import Registry
from traitwise.saved_model import SavedModel
from traitwise.signatures import known_format
from traitwise.study import find_study
from traitwise.study_file import StudyFile
from traitwise.suggestions import Suggestion, synonyms_table
from traitwise.table_options import TableOptions
from traitwise.taxonomy import taxonomy_of

if TYPE_CHECKING:
    import pandas as pd

    from traitwise.data.table import BadCell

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


@attrs.frozen(eq=False, repr=False)
class Checked:
    """What `check` found.

    Attributes:
        data: The file as it was read; None for a model or a study file.
        descriptions: For the file and any tree, sentences about what it holds.
        findings: What looked wrong, or was decided, in reading and matching.
        bad_cells: The cells that keep their columns from being used.
        suggestions: One for each species that the tree lacks.
        synonyms: Those as the table that ``--synonyms`` takes, or None.
    """

    data: Any
    descriptions: Mapping[str, Sequence[str]]
    findings: tuple[str, ...]
    bad_cells: tuple["BadCell", ...]
    suggestions: tuple[Suggestion, ...]
    synonyms: "pd.DataFrame | None"

    def lines(self) -> list[str]:
        """The report, as the command prints it."""
        sections = {**self.descriptions, "Findings": self.findings}
        lines = [
            line
            for title, said in sections.items()
            if said
            for line in (f"{title}:", *(f"  {sentence}" for sentence in said))
        ]
        return lines if self.findings else [*lines, "No findings."]

    def __repr__(self) -> str:
        return "\n".join(self.lines())


def check(file: str | Path, **given: Any) -> Checked:
    """Say what a file holds and what looks wrong in it; only an unreadable one is an error.

    The options are those of ``traitwise check``, such as ``tree``, ``kind`` and ``species``.
    Nothing is written.
    """
    options = CheckOptions(file=Path(file), **given)
    context = Context(options, Registry.installed(map(Path, options.plugin)))
    path, data = options.file, None
    trees = None if options.tree is None else context.trees(options.tree)
    if path.suffix.lower() == ".toml":
        described = _study(path, context)
    elif path.suffix == ".traitwise" or (path.is_file() and SavedModel.recognises(path)):
        described = SavedModel.read(path, context.registry).describe()
    else:
        data = read(context.registry, options, path, _kind(options))
        if options.kind is None and _is_numbered_matrix(data):
            data = read(context.registry, options, path, "Characters")
        if isinstance(data, Trees):
            data = context.trees(data)
        elif hasattr(data, "categorical"):
            data = context.table(data, trees[0] if trees else None)
        context.note(*data.findings)
        described = data.describe()
    descriptions, suggestions = {str(path): described}, tuple[Suggestion, ...]()
    if data is not None and hasattr(data, "categorical"):
        from traitwise.kinds import Kinds

        traits = [*data.numeric, *data.categorical]
        kinds = Kinds.find(context.registry, data, traits).describe(traits)
        descriptions["Kinds of trait, which predict's --kinds overrules"] = kinds
    if trees is not None:
        matched, suggestions = _match(data, trees[0], context)
        descriptions[str(options.tree)] = [*trees.describe(), *matched]
    bad_cells = tuple(cell for cells in getattr(data, "faults", {}).values() for cell in cells)
    synonyms = synonyms_table(context.findings)
    return Checked(data, descriptions, tuple(context.findings), bad_cells, suggestions, synonyms)


def _kind(options: CheckOptions) -> str | None:
    """The data type asked for. Only a table of characters has cells such as 0&1 or {01}."""
    if options.kind is not None:
        return _KINDS[options.kind]
    head = "" if known_format(options.file) else read_head(options.file)
    return "Characters" if _STATE_SET.search(head) else None


def _is_numbered_matrix(data: Any) -> bool:
    """Whether a table has only digits, under headings that count its columns as 1, 2 or C1, C2."""
    names = getattr(data, "numeric", [])
    is_counted = [name.lstrip("CX") for name in names] == [str(n + 1) for n in range(len(names))]
    return (
        len(names) > 2 and is_counted and data.frame[names].fillna(0).isin(range(10)).all(axis=None)
    )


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


def _match(data: Any, tree: Tree, context: Context) -> tuple[list[str], tuple[Suggestion, ...]]:
    species = _species(data, tree)
    names = tuple(filter(None, dict.fromkeys(species)))
    if not names:
        context.note("The file names no species to match with the tree; try --species COLUMN.")
        return [], ()
    taxonomy = taxonomy_of(data.frame, species) if hasattr(data, "frame") else None
    matching = Matching(names, tree, tree, tree.locate(names), {}, "the file", taxonomy)
    context.note(*matching.unmatched())
    held = f"It holds {len(matching.rows):,} of the file's {len(names):,} species."
    return [held], matching.suggestions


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
