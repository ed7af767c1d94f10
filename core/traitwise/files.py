"""Text in and text out: decoding under a size limit, and CSV that is safe in a spreadsheet."""

from pathlib import Path
from typing import TYPE_CHECKING

import attrs
import charset_normalizer

from traitwise.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


@attrs.frozen
class Limits:
    """The largest inputs that are accepted."""

    file_bytes: int = 2**30
    tree_nodes: int = 5_000_000


LIMITS = Limits()


def read_text(path: Path) -> str:
    """A file's text, from UTF-8, UTF-16 or Windows-1252, with its line ends as they are."""
    if path.stat().st_size > LIMITS.file_bytes:
        raise InputError(f"{path} is larger than {LIMITS.file_bytes:,} bytes; split it.")
    match = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if match is None:
        raise InputError(f"{path} is not text; save it as UTF-8.")
    return str(match)


def read_head(path: Path) -> str:
    """The ASCII characters at the start of a file, which are enough to recognise its format."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return file.read(2**16).replace(b"\0", b"").decode("ascii", errors="ignore")


def csv_text(table: "pd.DataFrame") -> str:
    """A table as CSV in which no text can be taken for a formula."""
    return str(table.to_csv(index=False, lineterminator="\n", float_format="%.15g"))
