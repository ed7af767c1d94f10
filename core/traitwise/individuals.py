"""Finding the rows that are copies of one individual."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import attrs
import numpy as np
from numpy.typing import ArrayLike

from traitwise.data.arrays import Floats, Ints
from traitwise.names import find_name, name_key

if TYPE_CHECKING:
    import pandas as pd

_WORD = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z]?[^\W\d_A-Z]+|[A-Z]")
_ANIMAL = {"individual", "indiv", "ind", "animal", "specimen", "subject", "voucher"}
#: These also head counts and codes, so their rows must be alike as well.
_MARK = {"ring", "band", "tag", "pit", "chip", "clip", "catalog", "catalogue", "accession"}
_MARK |= {"bird", "fish", "lizard", "frog", "snake", "bat", "mouse", "plant", "tree", "id"}
_NUMBERING = {"id", "no", "nr", "num", "number", "code", "name", "label", "toe", "ear", "leg"}
_UNKNOWN = {"", "nan", "na", "none", "unknown", "unmarked", "unringed", "untagged", "?", "-"}
#: Rows that agree in so many numbers and differ in none are copies, whatever the rest are like.
_SURELY_COPIES = 6
#: How many times more repeats there must be than rounding would give.
_BEYOND_CHANCE = 30
_MOST_COLUMNS = 40


@attrs.frozen(eq=False)
class Individuals:
    """Which rows are one individual.

    Attributes:
        codes: Each row's individual, numbered from 0 in order of appearance.
        column: The column that names them, if there is one. It is not a trait.
        findings: How copies were recognised, if there are any.
    """

    codes: Ints
    column: str | None = None
    findings: tuple[str, ...] = ()

    @property
    def count(self) -> int:
        return int(self.codes.max(initial=-1)) + 1

    @property
    def repeated(self) -> bool:
        """Whether any individual has several rows."""
        return self.count < len(self.codes)


def names_individuals(heading: str) -> bool:
    """Whether a heading is one of the usual: ``animal``, ``SpecimenID``, ``ring_no``."""
    words = _words(heading)
    return not words.isdisjoint(_ANIMAL | _MARK) and words <= _ANIMAL | _MARK | _NUMBERING


def find_individuals(
    columns: "pd.DataFrame",
    measurements: ArrayLike,
    within: Sequence[object] | None = None,
    column: str | None = None,
    ids: Sequence[str] | None = None,
) -> Individuals:
    """Find repeated trials, recaptures and digitisings of one individual.

    Rows are copies if they share a value of ``column``, by default one with a usual heading; or
    share one of ``ids``; or repeat measurements more exactly than chance allows.

    Args:
        columns: What is known of each row, with any column that names individuals.
        measurements: Rows by numbers, with NaN for gaps.
        within: Each row's species or group. Copies share it, as numbering often restarts in each.
        column: The user's choice of column; ``"none"`` makes every row an individual.
        ids: Further names, such as those of a landmark file.

    >>> import pandas as pd
    >>> trials = pd.DataFrame({"animal": ["a", "a", "b"], "bite": [1.0, 1.2, 3.0]})
    >>> find_individuals(trials, trials[["bite"]]).codes.tolist()
    [0, 0, 1]
    """
    values = np.asarray(measurements, dtype=np.float64)
    values = values.reshape(len(values), values[:1].size)
    groups = _codes([0] * len(values) if within is None else within)
    if column is not None and name_key(column) == "none" and column not in columns:
        return Individuals(np.arange(len(values)))
    if column is not None:
        column = find_name(column, list(columns), "column for --individual")
    else:
        column = next(_usual_columns(columns, values, groups), None)
    marks = {"the same numbers": _repeats(values, groups, is_named=column is not None)}
    if ids is not None:
        marks["their ids"] = _by_name(ids, groups)
    if column is not None:
        marks[f"the column {column}"] = _by_name(columns[column].tolist(), groups)
    marks = {why: codes for why, codes in marks.items() if codes.max(initial=-1) + 1 < len(codes)}
    found = Individuals(_joined(list(marks.values()), len(values)), column)
    finding = (
        f"The {len(values):,} rows are {found.count:,} individuals, going by "
        f"{' and '.join(reversed(marks))}; the copies of each count once. --individual names "
        "another column, or none."
    )
    return attrs.evolve(found, findings=(finding,) * found.repeated)


def _words(heading: str) -> set[str]:
    return set(map(str.lower, _WORD.findall(str(heading))))


def _codes(keys: Sequence[object]) -> Ints:
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.int64)


def _by_name(names: Sequence[object], groups: Ints) -> Ints:
    keys = zip(groups.tolist(), map(name_key, names), strict=True)
    return _codes([row if key[1] in _UNKNOWN else key for row, key in enumerate(keys)])


def _usual_columns(columns: "pd.DataFrame", values: Floats, groups: Ints) -> Iterator[str]:
    """The columns that seem to name individuals; first those in which some name repeats."""
    usual = sorted(filter(names_individuals, columns), key=lambda h: _words(h).isdisjoint(_ANIMAL))
    unrepeated = []
    for heading in usual:
        cells = columns[heading].dropna()
        if cells.dtype.kind == "f" and (cells % 1).any():
            continue
        codes = _by_name(columns[heading].tolist(), groups)
        if codes.max(initial=-1) + 1 == len(codes):
            unrepeated += [heading] * cells.is_unique
        # A few values for many rows are categories, such as museum and live specimens.
        elif cells.nunique() >= min(4, len(cells) // 3):
            is_itself = (values == columns[[heading]].to_numpy()).sum(axis=0) == len(cells)
            is_plain = not _words(heading).isdisjoint(_ANIMAL)
            if is_plain or _are_alike(values[:, ~is_itself], codes, groups):
                yield heading
    yield from unrepeated


def _are_alike(values: Floats, codes: Ints, groups: Ints) -> bool:
    """Whether, in some measurement, copies are clearly closer than the rows of a group."""
    for column in values.T[:_MOST_COLUMNS]:
        known = np.isfinite(column)
        (among_copies, freedom), (in_group, total_freedom) = (
            _spread(column[known], labels[known]) for labels in (codes, groups)
        )
        if freedom < total_freedom and among_copies < in_group * np.exp(-0.5 - 4 / freedom**0.5):
            return True
    return False


def _spread(column: Floats, labels: Ints) -> tuple[float, float]:
    """The variance among values with one label, and its degrees of freedom."""
    counts = np.bincount(labels)
    means = np.bincount(labels, column) / counts.clip(1)
    freedom = max(len(column) - int(np.count_nonzero(counts)), 1e-9)
    return float(np.square(column - means[labels]).sum() / freedom), freedom


def _repeats(values: Floats, groups: Ints, is_named: bool) -> Ints:
    """Rows that repeat all their numbers or, if no column names the individuals, most of them.

    Trials of an animal repeat its morphology, beside a performance that differs.
    """
    rows = np.arange(len(values))
    is_long = np.asarray(np.isfinite(values).sum(axis=1) >= _SURELY_COPIES)
    whole = _codes(
        [(groups[row], values[row].tobytes()) if is_long[row] else row for row in rows.tolist()]
    )
    fixed = [] if is_named else _fixed_columns(values[:, :_MOST_COLUMNS], groups)
    if not fixed:
        return whole
    chosen = values[:, fixed]
    is_known = np.asarray(np.isfinite(chosen).all(axis=1))
    anywhere = _codes([chosen[row].tobytes() if is_known[row] else row for row in rows.tolist()])
    codes = _codes((anywhere * len(rows) + groups).tolist())
    firsts = np.unique(codes, return_index=True)[1]
    firsts = firsts[is_known[firsts]]
    distinct_pairs = _pairs(groups[firsts])
    chance = np.prod(
        [(_pairs(groups[firsts], column[firsts]) + 1) / (distinct_pairs + 1) for column in chosen.T]
    )
    is_beyond_chance = _pairs(codes) > _BEYOND_CHANCE * chance * _pairs(groups[is_known])
    # What other species repeat as well describes a place or a day.
    is_private = _pairs(codes) > 0.9 * _pairs(anywhere)
    return _joined([whole, codes], len(rows)) if is_beyond_chance and is_private else whole


def _fixed_columns(values: Floats, groups: Ints) -> list[int]:
    """The columns in which near-copies most often agree, if those are half of the informative."""
    informative: list[int] = []
    for at, column in enumerate(values.T):
        known = np.isfinite(column)
        varies = 0 < _pairs(groups[known], column[known]) < _pairs(groups[known])
        # A logarithm repeats whenever its source does, and so adds no evidence.
        if varies and not any(_in_step(values[:, other], column) for other in informative):
            informative.append(at)
    patterns: Counter[bytes] = Counter()
    for at in informative:
        order = np.lexsort((values[:, at], groups))
        ordered = values[order][:, informative]
        agree = (ordered[1:] == ordered[:-1])[np.diff(groups[order]) == 0]
        patterns.update(map(bytes, agree[agree.sum(axis=1) >= max(2, len(informative) / 2)]))
    commonest = max(patterns, key=patterns.__getitem__, default=b"")
    return [at for at, agrees in zip(informative, commonest, strict=False) if agrees]


def _in_step(one: Floats, other: Floats) -> bool:
    """Whether one column only rises, or only falls, with another."""
    known = np.flatnonzero(np.isfinite(one) & np.isfinite(other))
    steps = np.diff(one[known[np.argsort(other[known])]])
    return len(steps) > 4 and bool((steps >= 0).all() or (steps <= 0).all())


def _pairs(labels: Ints, column: Floats | None = None) -> int:
    """How many pairs of rows share a label, and a value if a column is given."""
    if column is not None:
        labels = labels * len(labels) + np.unique(column, return_inverse=True)[1]
    counts = np.unique(labels, return_counts=True)[1]
    return int(counts @ (counts - 1) // 2)


def _joined(partitions: Sequence[Ints], rows: int) -> Ints:
    """Rows are together if any chain of the partitions links them."""
    leaders, before = np.arange(rows), None
    while before is None or (leaders != before).any():
        before = leaders
        for codes in partitions:
            lowest = np.full(rows, rows)
            np.minimum.at(lowest, codes, leaders)
            leaders = lowest[codes]
    return np.unique(leaders, return_inverse=True)[1]
