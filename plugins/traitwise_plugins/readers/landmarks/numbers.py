"""Coordinates as text: separators, decimal commas and the codes for a missing landmark."""

import math
import re
from collections.abc import Callable, Collection, Sequence

import numpy as np

from traitwise import Floats, InputError, Shapes, listing
from traitwise_plugins.readers.tables.numbers import is_gap

#: Squares of larger numbers, summed, could overflow.
_LARGEST = 1e100


def unix_lines(text: str) -> str:
    """Text with any line ends as newlines, and without a DOS end-of-file mark."""
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


def whole_number(text: str) -> int | None:
    """The count that a text states, or None."""
    return int(text) if re.fullmatch(r"[0-9]{1,12}", text.strip()) else None


def split_numbers(text: str, expected: Collection[int]) -> list[str]:
    """The numbers of a text as words. Commas are decimal if that gives an expected count."""
    words = text.replace(";", " ").split()
    if "," not in text:
        return words
    if len(words) in expected:
        return [word.rstrip(",") for word in words]
    return text.replace(";", " ").replace(",", " ").split()


def to_numbers(words: Sequence[str], place: Callable[[int], str]) -> Floats:
    """Words as numbers, NaN for a gap; ``place`` names where the word at a position stands."""
    try:
        numbers = np.fromiter(map(float, words), float, len(words))
    except ValueError:
        numbers = np.fromiter(map(_lenient, words), float, len(words))
    if (wrong := np.flatnonzero(np.abs(numbers) > _LARGEST)).size:
        named = "; ".join(f"{place(at)}: {words[at][:40]!r}" for at in wrong[:50].tolist())
        more = f", nor are {len(wrong) - 50:,} more" if len(wrong) > 50 else ""
        raise InputError(f"{named} is not a usable number{more}; correct each, or write NA.")
    return numbers


def is_coordinate(word: str) -> bool:
    """Whether a word is a number, or stands for a missing one."""
    return not math.isinf(_lenient(word))


def _lenient(word: str) -> float:
    try:
        return float(word.replace(",", ".").replace("−", "-"))
    except ValueError:
        return np.nan if is_gap(word) or word.lower() == "none" else np.inf


def mask_codes(points: Floats, further: Sequence[str], usual: bool) -> list[str]:
    """Set to NaN the landmarks that have a missing code on every axis, and say which codes."""
    stated = [code for code in map(_lenient, further) if np.isfinite(code)]
    found = []
    for code in dict.fromkeys([*stated, *(Shapes.missing_codes if usual else ())]):
        coded = (points == code).all(axis=-1)
        if coded.any() and (code in stated or code != -1 or not _is_centred_grid(points[~coded])):
            points[coded] = np.nan
            found.append(f"{code:g}")
    if not found:
        return []
    return [f"Landmarks with {listing(found)} on every axis were read as missing."]


def _is_centred_grid(points: Floats) -> bool:
    """Whether whole numbers lie all around the origin, so that (-1, -1) is an ordinary point."""
    known = points[~np.isnan(points)]
    return bool(known.size and (known == known.round()).all() and np.mean(known < 0) >= 0.2)
