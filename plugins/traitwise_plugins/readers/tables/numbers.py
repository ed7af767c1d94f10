"""Numbers as people type them: decimal commas, thousands marks, units and missing codes."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress

import attrs
import numpy as np

from traitwise import Bools, Floats

#: What stands for a formula that a workbook holds without its value.
UNSAVED = "#FORMULA!"
#: Gaps in any column.
GAPS = {"", "NA", "na", "N/A", "n/a", "N.A.", "n.a.", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"}
GAPS |= {"?", ".", "-", "--", "–", "—", "N/a", "-999", "-9999", "-999.0", "-9999.0"}
GAPS |= {"#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!", UNSAVED}
#: Further gaps among categories, in lower case. A tail can be "missing", so that is not one.
UNKNOWN = {"unknown", "unk", "undetermined", "indet", "unsexed", "not recorded", "no data"}
#: Beside one of these, those words are real categories, as "indet." growth is beside "det.".
OPPOSITES = {"known", "determined", "det", "determinate", "sexed", "recorded"}
#: Further gaps among numbers, in lower case.
_NUMERIC_GAPS = {gap.lower() for gap in GAPS if "9" not in gap}
_NUMERIC_GAPS |= {"nd", "n.d.", "n/d", "missing", "unknown", "no data", "..."}

_UNIT = (
    r"(?:[kcmµμun]?m|[kmµμun]?g|[kmµμ]?[lL]|[km]?N|[kM]?Pa|k?Hz|[km]?[JW]|m?s|sec|min|hr?|ha|d"
    r"|days?|months?|years?|yrs?|M[ay]r?|°\s?[CF]?|deg(?:rees)?|rad|%|count|ratio|lbs?|oz|in|ft)"
)
#: Up to four units with their powers, to the end of a text.
UNIT = re.compile(rf"(?:{_UNIT}(?:\^?-?[123]|[²³])?(?:[/ .·](?!\Z)|\Z)){{1,4}}")
_SPACES = " \u00a0\u202f\u2009'’"
_NUMBER = re.compile(
    rf"([-+−–]?) ?([0-9.,](?:[0-9.,]|[{_SPACES}](?=[0-9]{{3}}(?![0-9])))*+)([eE][-+]?[0-9]++)?"
    rf"\s?({UNIT.pattern})?"
)
_PLAIN = {".": re.compile(r"[-+0-9.eE\n]*+"), ",": re.compile(r"[-+0-9,eE\n]*+")}
#: 1,234 and 1.234 are a thousand times apart, by country.
_AMBIGUOUS = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_SHAPES = {
    mark: re.compile(
        rf"(?:[0-9]++|[1-9][0-9]{{0,2}}(?:[{other}{_SPACES}][0-9]{{3}})++)(?:[{mark}][0-9]*+)?"
        rf"|[{mark}][0-9]++"
    )
    for mark, other in (".,", ",.")
}
SAMPLE = 200


def is_unknown(cell: str) -> bool:
    """Whether a word says only that a row's category is not known."""
    return cell.lower().rstrip(".") in UNKNOWN


def is_gap(cell: str) -> bool:
    """Whether a cell among numbers stands for no value."""
    return cell.lower() in _NUMERIC_GAPS


def looks_numeric(cell: str) -> bool:
    """Whether a cell is a number under some convention."""
    match = _NUMBER.fullmatch(cell)
    return match is not None and any(shape.fullmatch(match[2]) for shape in _SHAPES.values())


def decimal_marks(cells: Sequence[str]) -> set[str]:
    """The marks that some of these cells can only be using as decimal marks."""
    marks = set()
    for match in filter(None, map(_NUMBER.fullmatch, cells)):
        fitting = [mark for mark, shape in _SHAPES.items() if shape.fullmatch(match[2])]
        if len(fitting) == 1:
            marks.add(fitting[0])
    return marks


@attrs.frozen(eq=False)
class Parsed:
    """Cells read as numbers.

    Attributes:
        values: NaN for gaps and for text.
        ambiguous: Where a cell such as 1,234 could not be decided.
        units: The unit written in each cell, or "".
    """

    values: Floats
    ambiguous: Bools
    units: Sequence[str] = ()


def parse(cells: Sequence[str], given: str | None, elsewhere: Collection[str] = ()) -> Parsed:
    """Read cells that are not gaps, with the decimal mark given, or as they and the table show."""
    undecided = np.zeros(len(cells), dtype=bool)
    joined = "\n".join(cells)
    usual = given or ("," if set(elsewhere) == {","} else ".")
    if _PLAIN[usual].fullmatch(joined) and joined.count("\n") == len(cells) - 1:
        with suppress(ValueError):
            plain = joined.replace(",", ".").split("\n") if usual == "," else cells
            return Parsed(np.fromiter(map(float, plain), float, len(cells)), undecided)

    own, has_whole = decimal_marks(cells), any(map(str.isdecimal, cells))
    values, units = np.full(len(cells), np.nan), [""] * len(cells)
    for at, match in enumerate(map(_NUMBER.fullmatch, cells)):
        if match is None:
            continue
        sign, digits, exponent, units[at] = match.groups("")
        marks = [mark for mark, shape in _SHAPES.items() if shape.fullmatch(digits)]
        if _AMBIGUOUS.fullmatch(digits):
            marks = [given] if given else _decide(digits[-4], own, set(elsewhere), has_whole)
            undecided[at] = not marks
        if marks:
            bare = re.sub(rf"[^0-9{marks[0]}]", "", digits).replace(",", ".")
            values[at] = float(bare + exponent) * (1 if sign in "+" else -1)
    return Parsed(values, undecided, units)


def _decide(written: str, own: set[str], elsewhere: set[str], has_whole: bool) -> list[str]:
    """The decimal mark for a cell such as 1,234; none if it could be either."""
    if own:
        # Among 12.5 and 13.1, a 1,234 may be a slip of the finger as well as a thousand.
        return [written] if own == {written} or (written == "." and "." in own) else []
    # A column pasted from elsewhere may keep its own mark, so thousands need an 850 beside them.
    if len(elsewhere) == 1 and (has_whole or written in elsewhere):
        return list(elsewhere)
    return ["."] if written == "." and not elsewhere else []


def may_be_thousands(cells: Sequence[str]) -> Bools:
    """Where cells such as 1.234 stand among cells such as 850, and could be their thousands."""
    grouped = np.array([_AMBIGUOUS.fullmatch(cell) is not None for cell in cells], dtype=bool)
    grouped &= any(len(cell) == 3 and cell.isdecimal() for cell in cells)
    return grouped


def missing_codes(values: Floats) -> list[float]:
    """The values such as -999 that lie so far from all others that they must stand for gaps."""
    low = [-float("9" * nines + end) for nines in (2, 3, 4, 5, 6) for end in ("", ".9", ".99")]
    high = [999.0, 9999.0, 99999.0]
    is_code = np.abs(values) >= 99
    is_code[is_code] = np.isin(values[is_code], low + high)
    if not is_code.any():
        return []
    others = values[~is_code & ~np.isnan(values)]
    least, most = others.min(initial=0), others.max(initial=0)
    codes = [code for code in low if least > code / (2 if code < -100 else 10)]
    codes += [code for code in high if len(others) >= 5 and 10 * most < code]
    return [code for code in codes if code in values[is_code]]
