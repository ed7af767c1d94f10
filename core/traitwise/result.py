"""What a study returns."""

import html
import json
import math
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import attrs

from traitwise.files import csv_text
from traitwise.report.folder import Writer, publish, text_writer
from traitwise.study_file import Provenance

if TYPE_CHECKING:
    import pandas as pd

    from traitwise.context import Context
    from traitwise.report import Report

_CELLS_IN_A_BLOCK, _LEAST_ROWS_IN_A_BLOCK = 200_000, 1_000


@attrs.frozen(repr=False)
class Result:
    """A study's tables, summary and report. Each table is also an attribute: ``result.metrics``.

    Attributes:
        tables: DataFrames by the stem of their CSV file.
        summary: The content of ``summary.json``.
        verdicts: The outcome in plain sentences, for the terminal and the top of the report.
        make_report: Draws the report. It is called only when the report is saved or shown.
        files: Writers of any further files, by path within the output folder.
        provenance: How the result came about; filled in once the study returns.
    """

    tables: Mapping[str, "pd.DataFrame"]
    summary: dict[str, Any]
    verdicts: Sequence[str]
    make_report: Callable[[], "Report"]
    files: Mapping[str, Writer] = attrs.field(factory=dict)
    provenance: Provenance = attrs.field(default=None)

    def __getattr__(self, name: str) -> "pd.DataFrame":
        if name != "tables" and name in self.tables:
            return self.tables[name]
        raise AttributeError(f"This result has no table {name!r}.")

    @property
    def draws(self) -> list["pd.DataFrame"]:
        """The tables under ``draws/``: the input table, filled anew in each."""
        return [table for stem, table in self.tables.items() if stem.startswith("draws/draw_")]

    def __dir__(self) -> list[str]:
        return [*object.__dir__(self), *self.tables]

    def __repr__(self) -> str:
        return "\n".join([*self.verdicts, f"Tables: {', '.join(self.tables)}."])

    def save(
        self, out: str | Path, overwrite: bool = False, context: "Context | None" = None
    ) -> Path:
        """Write everything to a folder, whole or not at all, and return its path.

        The workers of a study's ``context`` spell out large tables while the report is drawn.
        """
        out, writers = Path(out).expanduser(), dict[str, Writer]()

        def draw() -> None:
            writers.update({name: text_writer(text) for name, text in self._pages().items()})
            summary = json.dumps(_plain(self.summary), indent=2, ensure_ascii=False)
            writers.update({"summary.json": text_writer(summary + "\n"), **self._further_files()})

        blocks = [block for named in self.tables.items() for block in _blocks(*named)]
        if context and sum(block.rows.size for block in blocks) > _CELLS_IN_A_BLOCK:
            texts = context.runner.beside(draw, _Block.text, blocks)
        else:
            draw()
            texts = list(map(_Block.text, blocks))
        parts: dict[str, list[str]] = {stem: [] for stem in self.tables}
        for block, text in zip(blocks, texts, strict=True):
            parts[block.stem].append(text)
        writers = {f"{stem}.csv": partial(_write_csv, parts[stem]) for stem in parts} | writers
        writers |= self.provenance.writers(out, list(writers))
        publish(out, writers, overwrite, list(self.provenance.options.inputs()))
        return out

    def _further_files(self) -> dict[str, Writer]:
        """Figures are drawn now, so that one which fails can be left out."""
        from traitwise.report.page import drawing

        writers = {name: w for name, w in self.files.items() if not name.startswith("figures/")}
        for name in sorted(self.files.keys() - writers.keys()):
            with drawing(name, []), tempfile.TemporaryDirectory() as folder:
                self.files[name](drawn := Path(folder, Path(name).name))
                writers[name] = partial(Path.write_bytes, data=drawn.read_bytes())
        return writers

    def _pages(self) -> dict[str, str]:
        from traitwise.report.page import render

        return render(self.make_report, self.verdicts, self.provenance)

    def _repr_html_(self) -> str:
        page = html.escape(self._pages()["report.html"])
        style = "width:100%;height:80vh;border:0"
        allowed = "allow-scripts allow-downloads"
        return f'<iframe sandbox="{allowed}" style="{style}" srcdoc="{page}"></iframe>'


class _Block(NamedTuple):
    """Some rows of a table."""

    stem: str
    rows: "pd.DataFrame"
    is_first: bool

    def text(self) -> str:
        return csv_text(self.rows, headings=self.is_first)


def _blocks(stem: str, table: "pd.DataFrame") -> Iterator[_Block]:
    step = max(_CELLS_IN_A_BLOCK // max(table.shape[1], 1), _LEAST_ROWS_IN_A_BLOCK)
    for start in range(0, max(len(table), 1), step):
        yield _Block(stem, table.iloc[start : start + step], not start)


def _write_csv(parts: Sequence[str], path: Path) -> None:
    text = "".join(parts)
    # Without a byte-order mark, Excel garbles anything beyond ASCII.
    path.write_text(text, encoding="ascii" if text.isascii() else "utf-8-sig", newline="")


def _plain(value: Any) -> Any:
    """A value as strict JSON holds it: no numpy types and no NaN."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    return None if isinstance(value, float) and not math.isfinite(value) else value
