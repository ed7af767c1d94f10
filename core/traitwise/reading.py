"""Finding the reader for a source."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from traitwise.components import Choice, Reader, load
from traitwise.errors import InputError
from traitwise.files import LIMITS
from traitwise.names import listing
from traitwise.option import Source
from traitwise.options import Options
from traitwise.registry import Registry
from traitwise.signatures import known_format


def read(
    registry: Registry,
    options: Options,
    source: Source,
    produces: str | None = None,
    **parameters: object,
) -> Any:
    """Read with the reader that the options name, or else the first that recognises the source."""
    supplies = {"drop_duplicate_tips": options.drop_duplicate_tips} | options.reading() | parameters
    wanted = [produces] if produces else []
    if found := find_reader(registry, source, wanted, options.reader, **supplies):
        return found[1].read(source)
    if isinstance(source, Path) and not source.is_dir():
        LIMITS.check_file(source)
        if not source.stat().st_size:
            raise InputError(f"{source} is empty; check that it is the file you meant.")
    what = source if isinstance(source, Path) else f"The {type(source).__name__} given"
    candidates, broken = _in_turn(registry, wanted), ""
    for choice in candidates:
        try:
            load(choice.component.factory)
        except ImportError as error:
            broken += f" The reader {choice.label} failed to load: {error}."
    formats = listing((choice.label for choice in candidates), 20)
    if isinstance(source, Path) and (known := known_format(source)):
        what = f"{source}, which looks like {known},"
    raise InputError(
        f"{what} is in none of the formats expected here ({formats}); check that it is the one."
        + broken
    )


def find_reader(
    registry: Registry,
    source: Source,
    produces: Collection[str] = (),
    named: Iterable[object] = (),
    **supplies: object,
) -> tuple[Reader, Any] | None:
    """The record and an instance of the reader for a source, of some data types or of any.

    One that is ``named`` goes first. If it is a fallback, and another type would do, it must also
    recognise the source, as the name may be meant for another of a study's files. It is
    built with those supplies that it names, among them the ``registry``.
    """
    asked = _giving(produces, (registry.choose("reader", spec) for spec in named))
    given = {name: value for name, value in supplies.items() if value is not None}
    for choice in asked:
        if len(produces) < 2 or not _record(choice).fallback:
            return _record(choice), choice.build(registry=registry, **given)
    for choice in asked + _in_turn(registry, produces):
        with suppress(ImportError):
            if (reader := choice.build(registry=registry, **given)).recognises(source):
                return _record(choice), reader
    return None


def _in_turn(registry: Registry, produces: Collection[str]) -> list[Choice]:
    known = (Choice(e.role, e.component, e.component.name) for e in registry.entries("reader"))
    return sorted(_giving(produces, known), key=_turn)


def _giving(produces: Collection[str], choices: Iterable[Choice]) -> list[Choice]:
    return [choice for choice in choices if not produces or _record(choice).produces in produces]


def _turn(choice: Choice) -> int:
    """Distinctive formats go first; then plain trees, and a table is a table of traits."""
    reader = _record(choice)
    return {"Trees": 1, "TraitTable": 2}.get(reader.produces, 3) if reader.fallback else 0


def _record(choice: Choice) -> Reader:
    if not isinstance(choice.component, Reader):
        raise InputError(f"{choice.label} is not a registered reader; see traitwise plugins.")
    return choice.component
