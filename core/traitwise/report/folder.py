"""The output folder, which appears whole or not at all.

Files are written aside first. A new folder then appears in one rename. In an existing folder they
move in one by one, and until the last has, the earlier result also stands whole in `EARLIER`.
"""

import filecmp
import itertools
import os
import shutil
import uuid
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from hashlib import file_digest
from hashlib import sha256 as sha256_of
from pathlib import Path

import tomli_w

from traitwise.errors import InputError
from traitwise.files import read_toml
from traitwise.names import listing

STUDY_FILE = "study.toml"
EARLIER = "traitwise-earlier-result"
_SEAL = "# Checksum of the lines below, which shows whether they were edited: "

#: Writes one file, given its path.
Writer = Callable[[Path], object]


def text_writer(text: str) -> Writer:
    """A writer of UTF-8 text."""
    return lambda path: path.write_text(text, encoding="utf-8", errors="replace", newline="")


def sha256(path: Path) -> str:
    """The checksum of a file."""
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def sealed(text: str) -> str:
    """A study file's text, under a line by which a later edit can be told."""
    return f"{_SEAL}{sha256_of(text.encode()).hexdigest()[:16]}\n{text}"


def refuse_unusable(out: Path, overwrite: bool) -> None:
    """Stop before any work is done if its result could not be saved."""
    place = _nearest_existing(out)
    if not place.is_dir():
        raise InputError(f"{place} is not a folder; give --out a folder.")
    if not os.access(place, os.W_OK | os.X_OK):
        raise InputError(f"You may not write in {place}; choose another --out.")
    if (out / EARLIER).exists():
        raise InputError(
            f"A run was stopped while saving to {out}, and the result before it is whole in "
            f"{out / EARLIER}; move that folder away or delete it, then add --overwrite."
        )
    if (out / STUDY_FILE).exists() and _listed_outputs(out) is None:
        raise InputError(f"The output would replace your {out / STUDY_FILE}; choose another --out.")
    if (out / STUDY_FILE).exists() and not overwrite:
        raise InputError(f"{out} holds an earlier result; choose another --out or add --overwrite.")


def publish(
    out: Path, writers: Mapping[str, Writer], overwrite: bool, inputs: Sequence[Path]
) -> None:
    """Write files in order, then move them in. Only what a study wrote is ever replaced."""
    refuse_unusable(out, overwrite)
    if escaping := [name for name in writers if not _inside(out, name)]:
        raise InputError(
            f"{listing(escaping)} would be written outside {out}, or through a link; "
            "choose another --out."
        )
    clashes = [name for name in writers if (out / name).exists()]
    kept = {path.resolve() for path in inputs}
    unchanged = _earlier_outputs(out)
    with _scratch_folder(_nearest_existing(out)) as scratch:
        new = scratch / "new"
        _write_all(new, writers, out)
        for path, fresh in ((out / name, new / name) for name in clashes):
            is_input = any(path.samefile(given) for given in kept if given.exists())
            if not path.is_file() or (is_input and not filecmp.cmp(path, fresh, shallow=False)):
                raise InputError(f"The output would replace {path}; choose another --out.")
        ours = {*unchanged, STUDY_FILE}
        if theirs := [n for n in clashes if n not in ours and sha256(out / n) != sha256(new / n)]:
            raise InputError(
                f"The output would replace {listing(theirs)} in {out}, which you made or edited; "
                "move that away, or choose another --out."
            )
        if clashes and not overwrite:
            raise InputError(
                f"{out} has {listing(clashes)}; choose another --out or add --overwrite."
            )
        if out.exists():
            places = {name: (out / name).resolve() for name in unchanged}
            earlier = [name for name, at in places.items() if kept.isdisjoint([at, at.parent])]
            spared = _spare_edited_study_file(out, new)
            _replace(out, new, [*writers, *spared], {*clashes, *earlier})
        else:
            out.parent.mkdir(parents=True, exist_ok=True)
            new.rename(out)


@contextmanager
def _scratch_folder(parent: Path) -> Iterator[Path]:
    """Not a `TemporaryDirectory`: on Windows, what is made in one stays private to its owner."""
    (folder := parent / f".traitwise-{uuid.uuid4().hex[:8]}").mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _spare_edited_study_file(out: Path, new: Path) -> list[str]:
    """It is usual to edit a study file and run it in place, so the edit is kept beside it."""
    if not (out / STUDY_FILE).exists():
        return []
    plain = tomli_w.dumps(read_toml(out / STUDY_FILE))
    if (out / STUDY_FILE).read_bytes() in (sealed(plain).encode(), plain.encode()):
        return []
    names = (f"study-edited-{number}.toml" for number in itertools.count(1))
    name = next(name for name in names if not os.path.lexists(out / name))
    shutil.copyfile(out / STUDY_FILE, new / name)
    return [name]


def _write_all(folder: Path, writers: Mapping[str, Writer], out: Path) -> None:
    for name, write in writers.items():
        try:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            write(folder / name)
            # Some disks report that they are full only now.
            with (folder / name).open("rb+") as file:
                os.fsync(file.fileno())
        except OSError as error:
            raise OSError(error.errno, error.strerror or str(error), str(out / name)) from error


def _replace(out: Path, new: Path, names: Sequence[str], old: Collection[str]) -> None:
    spare = new.with_name("old")
    spare.mkdir()
    for name in old:
        _link(out / name, spare / name)
    earlier = spare.rename(out / EARLIER) if old else spare
    try:
        # The study file goes first and comes last, so a folder that has one is whole.
        for name in sorted(old, key=lambda name: name != STUDY_FILE):
            (out / name).unlink()
        for name in sorted(names, key=lambda name: name == STUDY_FILE):
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            (new / name).rename(out / name)
    except BaseException:
        for name in names:
            if not (new / name).exists():
                (out / name).unlink()
        for name in old:
            if not (out / name).exists():
                _link(earlier / name, out / name)
        earlier.rename(spare)
        raise
    earlier.rename(spare)


def _link(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        target.hardlink_to(source)
    except OSError:  # Memory sticks and some network drives have no links.
        shutil.copy2(source, target)


def _nearest_existing(path: Path) -> Path:
    return next(place for place in (path, *path.absolute().parents) if os.path.lexists(place))


def _inside(out: Path, name: str) -> bool:
    """Whether a name leads straight to a place in the folder, through no link."""
    relative = not Path(name).is_absolute() and ".." not in Path(name).parts
    return relative and Path(os.path.realpath(out / name)) == out.resolve() / name


def _listed_outputs(out: Path) -> dict[str, object] | None:
    with suppress(OSError, InputError):
        outputs = read_toml(out / STUDY_FILE).get("outputs")
        return outputs if isinstance(outputs, dict) else None
    return None


def _earlier_outputs(out: Path) -> list[str]:
    """The files of an earlier result that are still as it wrote them."""
    return [
        name
        for name, checksum in (_listed_outputs(out) or {}).items()
        if (out / name).is_file() and _inside(out, name) and sha256(out / name) == checksum
    ]
