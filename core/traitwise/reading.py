"""Finding the reader for a source."""

from pathlib import Path
from typing import Any

from traitwise.components import Choice, Reader
from traitwise.errors import InputError
from traitwise.files import LIMITS
from traitwise.names import listing
from traitwise.option import Source
from traitwise.options import Options
from traitwise.registry import Registry


def read(
    registry: Registry,
    options: Options,
    source: Source,
    produces: str | None = None,
    **parameters: object,
) -> Any:
    """Read with the reader that the options name, or else the first that recognises the source."""
    supplies = {k: v for k, v in (options.reading() | parameters).items() if v is not None}

    def suitable(choices: list[Choice]) -> list[Choice]:
        return [c for c in choices if produces in (None, _record(c).produces)]

    if named := suitable([registry.choose("reader", spec) for spec in options.reader]):
        return named[0].build(**supplies).read(source)
    known = [Choice(e.role, e.component, e.component.name) for e in registry.entries("reader")]
    candidates = sorted(suitable(known), key=lambda choice: _turn(_record(choice)))
    broken = []
    for choice in candidates:
        try:
            reader = choice.build(**supplies)
        except ImportError as error:
            broken.append(f" The reader {choice.label} failed to load: {error}.")
            continue
        if reader.recognises(source):
            return reader.read(source)
    if isinstance(source, Path) and not source.is_dir():
        LIMITS.check_file(source)
        if not source.stat().st_size:
            raise InputError(f"{source} is empty; check that it is the file you meant.")
    what = source if isinstance(source, Path) else f"The {type(source).__name__} given"
    formats = listing((choice.label for choice in candidates), 20)
    raise InputError(
        f"{what} is in none of the formats expected here ({formats}); check that it is the one."
        + "".join(broken)
    )


def _turn(reader: Reader) -> tuple[bool, ...]:
    """Distinctive formats go first; then plain trees, and a table is a table of traits."""
    late = reader.fallback
    return late, late and reader.produces != "Trees", late and reader.produces != "TraitTable"


def _record(choice: Choice) -> Reader:
    if not isinstance(choice.component, Reader):
        raise InputError(f"{choice.label} is not a registered reader; see traitwise plugins.")
    return choice.component
