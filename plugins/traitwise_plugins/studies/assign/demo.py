"""Simulated tortoise shells, in the design of Chiari and Claude (2012)."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from traitwise import Floats, Shapes, csv_text

#: The references of each lineage and sex, then the museum's specimens and their true origins.
_REFERENCES = {("East", "M"): 11, ("East", "F"): 16, ("West", "M"): 10, ("West", "F"): 16}
_MUSEUM = ["West"] * 9 + ["East"] * 4 + ["unsampled"]
_MIDLINE, _PAIRS = 5, 10


def write_inputs(folder: Path, seed: int) -> dict[str, object]:
    """Write 53 references and 14 unknowns, of 25 landmarks in 3D; return the study's options."""
    shapes, specimens = simulate(seed)
    left = np.arange(_PAIRS) + _MIDLINE + 1
    files = {
        "references.tps": shapes.take(specimens["lineage"] != "").to_text(),
        "museum.tps": shapes.take(specimens["lineage"] == "").to_text(),
        "specimens.csv": csv_text(specimens),
        "pairs.csv": csv_text(pd.DataFrame({"left": left, "right": left + _PAIRS})),
    }
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return {
        "data": [folder / "references.tps", folder / "museum.tps"],
        "specimens": folder / "specimens.csv",
        "pairs": folder / "pairs.csv",
        "group": "lineage",
        "remove": ["sex"],
    }


def simulate(seed: int, museum: Sequence[str] = _MUSEUM) -> tuple[Shapes, pd.DataFrame]:
    """Shells that differ by lineage, sex and size, 16 of them chipped, and their descriptions."""
    rng = np.random.default_rng(seed)
    cells = [cell for cell, count in _REFERENCES.items() for _ in range(count)]
    references = len(cells)
    cells += [(origin, str(rng.choice(["F", "M"]))) for origin in museum]
    origins, sexes = (np.array(values) for values in zip(*cells, strict=True))
    shell, count = _shell(), len(cells)
    east, stranger, male, growth, *habits = (_deformation(rng) for _ in range(16))
    log_sizes = rng.normal(0.2 * (sexes == "M"), 0.12)
    amounts = [0.085 * (origins == "East"), 0.4 * (origins == "unsampled"), 0.15 * (sexes == "M")]
    amounts += [0.4 * log_sizes, *(rng.normal(0, 0.07 / rank**0.5, count) for rank in range(1, 13))]
    points = shell + np.tensordot(np.array(amounts).T, [east, stranger, male, growth, *habits], 1)
    points += rng.normal(0, 0.012, points.shape)
    turns = np.linalg.qr(rng.normal(size=(count, 3, 3))).Q
    turns *= np.linalg.det(turns)[:, None, None]
    points = 400 * np.exp(log_sizes)[:, None, None] * points @ turns
    points += rng.uniform(500, 900, (count, 1, 3))
    points[rng.choice(references, 16, replace=False), rng.integers(_MIDLINE, len(shell), 16)] = (
        np.nan
    )
    ids = [f"wild{n + 1:02}" for n in range(references)] + [f"M{n + 1}" for n in range(len(museum))]
    lineages = np.where(np.arange(count) < references, origins, "")
    table = {
        "id": ids,
        "lineage": lineages,
        "sex": sexes,
        "note": np.char.add("simulated: ", origins),
    }
    return Shapes(points.round(2), ids), pd.DataFrame(table)


def _shell() -> Floats:
    """A dome: the midline, then the left side, then the right."""
    along = np.concatenate([np.linspace(0.1, 0.9, _MIDLINE), *[np.linspace(0.15, 0.85, 5)] * 2])
    down = np.repeat([0, 0.8, 1.5], 5)
    x, radius = np.cos(np.pi * along), np.sin(np.pi * along)
    half = np.column_stack([x, 0.75 * radius * np.sin(down), 0.65 * radius * np.cos(down)])
    return np.vstack([half, half[_MIDLINE:] * [1, -1, 1]])


def _deformation(rng: np.random.Generator) -> Floats:
    """A random change of unit length that keeps the shell symmetric."""
    half = rng.normal(size=(_MIDLINE + _PAIRS, 3))
    half[:_MIDLINE, 1] = 0
    change = np.vstack([half, half[_MIDLINE:] * [1, -1, 1]])
    return np.asarray(change / np.linalg.norm(change))
