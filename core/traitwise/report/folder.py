"""The output folder, which appears whole or not at all."""

import tempfile
import tomllib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from traitwise.errors import InputError
from traitwise.names import listing

STUDY_FILE = "study.toml"

#: Writes one file, given its path.
Writer = Callable[[Path], object]


def text_writer(text: str) -> Writer:
    """A writer of UTF-8 text."""
    return lambda path: path.write_text(text, encoding="utf-8", newline="")


def refuse_unusable(out: Path, overwrite: bool) -> None:
    """Stop before any work is done if its result could not be saved."""
    if not _nearest_existing(out).is_dir():
        raise InputError(f"{_nearest_existing(out)} is a file; give --out a folder.")
    if (out / STUDY_FILE).exists() and not overwrite:
        raise InputError(f"{out} holds an earlier result; choose another --out or add --overwrite.")


def publish(
    out: Path, writers: Mapping[str, Writer], overwrite: bool, inputs: Sequence[Path]
) -> None:
    """Write files aside, then move them in. Files that no study wrote are left where they are."""
    refuse_unusable(out, overwrite)
    kept = {path.resolve() for path in inputs}
    if escaping := [name for name in writers if not _inside(out, name)]:
        raise InputError(
            f"{listing(escaping)} would be written outside {out}; choose another --out."
        )
    clashes = [name for name in writers if (out / name).exists()]
    if needed := [n for n in clashes if (out / n).resolve() in kept or (out / n).is_dir()]:
        raise InputError(f"The output would replace {out / needed[0]}; choose another --out.")
    if clashes and not overwrite:
        raise InputError(f"{out} has {listing(clashes)}; choose another --out or add --overwrite.")
    earlier = [name for name in _earlier_outputs(out) if (out / name).resolve() not in kept]
    with tempfile.TemporaryDirectory(prefix=".traitwise-", dir=_nearest_existing(out)) as scratch:
        new, old = Path(scratch, "new"), Path(scratch, "old")
        for name, write in writers.items():
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            write(new / name)
        if out.exists():
            moves = [(out / name, old / name) for name in {*clashes, *earlier}]
            _move_all(moves + [(new / name, out / name) for name in writers])
        else:
            _move_all([(new, out)])


def _nearest_existing(path: Path) -> Path:
    return next(place for place in (path, *path.absolute().parents) if place.exists())


def _inside(out: Path, name: str) -> bool:
    relative = not Path(name).is_absolute() and ".." not in Path(name).parts
    return relative and (out / name).resolve().is_relative_to(out.resolve())


def _earlier_outputs(out: Path) -> list[str]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        names = tomllib.loads((out / STUDY_FILE).read_text(encoding="utf-8"))["outputs"]
        return [name for name in names if _inside(out, name) and (out / name).is_file()]
    return []


def _move_all(moves: Sequence[tuple[Path, Path]]) -> None:
    done = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.rename(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.rename(source)
        raise
