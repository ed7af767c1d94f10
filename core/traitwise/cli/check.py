"""``traitwise check``: what a file holds, and what looks wrong in it."""

from collections.abc import Sequence
from pathlib import Path

from traitwise.checking import CheckOptions, check
from traitwise.cli.commands import TOOLS
from traitwise.cli.parser import Parser
from traitwise.errors import InputError
from traitwise.options import Options, declared
from traitwise.suggestions import write_synonyms


def check_command(arguments: Sequence[str]) -> int:
    """Print what was read and the findings. Only a file or a cell that cannot be read fails."""
    used = {"plugin", "reader", "drop_duplicate_tips", "burn_in"}
    unused = {field.name for field in declared(Options)} - used
    fields = [field for field in declared(CheckOptions) if field.name not in unused]
    given = Parser("check", TOOLS["check"][0], fields).given(arguments)
    if "file" not in given:
        raise InputError("check needs a file, such as lizards.csv.")
    checked = check(**given)
    print(*map(_printable, checked.lines()), sep="\n")
    if checked.synonyms is not None:
        print(write_synonyms(checked.synonyms, Path()))
    return 2 if checked.bad_cells else 0


def _printable(line: str) -> str:
    """A line in which text from a file cannot act on the terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in line)
