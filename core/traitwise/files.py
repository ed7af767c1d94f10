"""Text in and text out: decoding under a size limit, and CSV that is safe in a spreadsheet."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from traitwise.errors import InputError

if TYPE_CHECKING:
    from zipfile import ZipFile

    import pandas as pd

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_STORED_OR_DEFLATED = (0, 8)
# Spreadsheets evaluate what starts like this. Signed numbers and a lone sign are only values.
_FORMULA = re.compile(r"'*+\s*+(?:[=@]|[-+](?!(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?\d++)?\Z|\Z))")
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_LONG_KEY = re.compile(rf"(?m)(?:^[ \t]*+\[{{0,2}}|[{{,])(?:{_KEY_PART}\.){{51}}")
_NEEDS_QUOTES = re.compile(r'[",;|\t\r\n]')


@attrs.frozen
class Limits:
    """The largest inputs that are accepted; ``docs/formats/limits.md`` explains each."""

    file_bytes: int = 2**30
    study_file_bytes: int = 2**20
    table_cells: int = 25_000_000
    table_columns: int = 20_000
    tree_nodes: int = 2_000_000
    archive_bytes: int = 2**31
    archive_ratio: int = 100
    archive_ratio_from_bytes: int = 2**26

    def check_file(self, path: Path, most: int | None = None) -> None:
        """Stop unless a path is an ordinary file of at most ``file_bytes``, or of ``most``."""
        most = most or self.file_bytes
        if not path.exists():
            raise InputError(f"There is no file {path}; check the path.")
        if not path.is_file():
            what = "a folder" if path.is_dir() else "a pipe or device"
            raise InputError(f"{path} is {what}; give the path of a saved file.")
        if path.stat().st_size > most:
            raise InputError(f"{path} is larger than the limit of {most:,} bytes; split it.")

    def check_archive(self, path: Path, archive: "ZipFile") -> None:
        """Stop if a zip archive would expand too far."""
        parts = archive.infolist()
        by_ratio = max(self.archive_ratio * path.stat().st_size, self.archive_ratio_from_bytes)
        most = min(by_ratio, self.archive_bytes)
        if sum(part.file_size for part in parts) > most:
            raise InputError(f"{path} would expand past the limit of {most:,} bytes; split it.")
        if any(part.compress_type not in _STORED_OR_DEFLATED for part in parts):
            raise InputError(f"{path} was packed again in an unusual way; use the original.")


LIMITS = Limits()


def read_text(path: Path) -> str:
    """A file's text, from UTF-8, UTF-16 or Windows-1252, with its line ends as they are."""
    import chardet

    LIMITS.check_file(path)
    data = path.read_bytes()
    found = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)["encoding"]
    try:
        return data.decode(found or "")
    except (UnicodeError, LookupError):
        raise InputError(f"{path} is not plain text; unpack it, or save it as UTF-8.") from None


def read_toml(path: Path) -> dict[str, Any]:
    """The content of a TOML file."""
    import tomllib

    LIMITS.check_file(path, LIMITS.study_file_bytes)
    text = re.sub(r"\r+\n?", "\n", read_text(path))
    # The parser's time and memory grow with the square of a key's parts.
    if _LONG_KEY.search(text):
        raise InputError(f"{path} has a key with over 50 dots, the limit; mend that line.")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError(f"{path} nests its brackets too deeply; mend that line.") from None
    except ValueError as error:
        raise InputError(
            f"{path} is not valid TOML ({error}); put text in straight quotes, and write paths "
            "with /."
        ) from None


def read_head(path: Path) -> str:
    """The ASCII characters at the start of a file, which are enough to recognise its format."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return file.read(2**16).replace(b"\0", b"").decode("ascii", errors="ignore")


def csv_text(table: "pd.DataFrame", headings: bool = True) -> str:
    """A table as CSV, with every digit of its numbers and no text that passes for a formula."""
    columns = [[_field(name)] * headings + _fields(column) for name, column in table.items()]
    lines = [line or '""' for line in map(",".join, zip(*columns, strict=True))]
    return "\n".join([*lines, ""])


def _fields(column: "pd.Series") -> list[str]:
    import numpy as np

    codes, distinct = column.factorize()
    values = distinct.to_numpy() if column.dtype == np.float32 else distinct.tolist()
    if column.dtype == np.float64:
        texts = [text.removesuffix(".0") for text in map(repr, values)]
    else:
        texts = list(map(_field, values))
    fields: list[str] = np.array([*texts, ""], dtype=object)[codes].tolist()
    return fields


def _field(value: object) -> str:
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    text = str(value)
    if _FORMULA.match(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
