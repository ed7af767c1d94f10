"""Any table as text, before its columns are given a meaning."""

import io
from pathlib import Path

import pandas as pd

from traitwise import read_text


def read_cells(source: Path | pd.DataFrame, header: bool | None = True) -> pd.DataFrame:
    """The cells of a table as stripped text, "" where empty."""
    text = source.to_csv(index=False) if isinstance(source, pd.DataFrame) else read_text(source)
    first = None if header is False else 0
    return pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False, header=first)
