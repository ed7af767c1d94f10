"""Matching names as people type them, and suggesting the nearest when none matches."""

import functools
import unicodedata
from collections.abc import Collection, Iterable, Sequence

from traitwise.errors import InputError


def name_key(name: object) -> str:
    """The form in which names are compared: ``Anolis_sagrei`` is ``anolis  sagrei``."""
    return _key(str(name))


@functools.lru_cache(maxsize=2**17)
def _key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def match_names(names: Iterable[object], known: Sequence[str]) -> list[int]:
    """The position of each name among the known ones, or -1. Near matches never count."""
    wanted = list(names.tolist() if hasattr(names, "tolist") else names)
    places: dict[object, int] = dict(zip(known, range(len(known)), strict=True))
    if inexact := set(wanted) - places.keys():
        by_key = {name_key(name): position for position, name in enumerate(known)}
        places |= {name: by_key.get(name_key(name), -1) for name in inexact}
    return [places[name] for name in wanted]


def nearest(name: str, known: Collection[str], limit: int = 3) -> list[str]:
    """The known names that look most like a name, best first."""
    from rapidfuzz import process

    found = process.extract(name, list(known), processor=name_key, limit=limit, score_cutoff=70)
    return [match for match, score, _ in found if score >= found[0][1] - 5]


def _near_match(name: str, known: Sequence[str]) -> str | None:
    """The name with a slip, a suffix or another genus; never a mere congener."""
    from rapidfuzz import fuzz, process

    words = name_key(name).split()
    for other, score, _ in process.extract(name, known, scorer=fuzz.ratio, processor=name_key):
        pairs = list(zip(words, name_key(other).split(), strict=False))
        is_slip = all(fuzz.ratio(*pair) >= (75 if score >= 85 else 100) for pair in pairs)
        is_moved = len(pairs) > 1 and pairs[1][0] == pairs[1][1] and pairs[1][0].isalpha()
        if is_slip or is_moved or score >= 93:
            return other
    return None


def find_name(name: str, known: Collection[str], what: str) -> str:
    """The known name that a name stands for; an error with suggestions if there is none."""
    candidates = list(known)
    [position] = match_names([name], candidates)
    if position >= 0:
        return candidates[position]
    if near := nearest(name, candidates):
        cure = f"did you mean {' or '.join(map(repr, near))}?"
    else:
        cure = f"choose from {listing(candidates, 25)}." if candidates else "there are none."
    raise InputError(f"There is no {what} named {name!r}; {cure}")


def listing(items: Iterable[object], most: int = 8) -> str:
    """Items as a phrase, cut short: ``a, b and 3 more``."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def describe_unmatched(
    names: Iterable[str], known: Sequence[str], here: str, there: str
) -> list[str]:
    """Sentences that list the names found on one side only, with near matches."""
    distinct = list(dict.fromkeys(names))
    positions = match_names(distinct, known)
    found = set(positions)
    only_here = [name for name, at in zip(distinct, positions, strict=True) if at < 0]
    only_there = [name for at, name in enumerate(known) if at not in found]
    shown = 20
    for at, name in enumerate(only_here[:shown]):
        if near := _near_match(name, only_there):
            only_here[at] = f"{name} (nearest: {near})"
    sides = [(here, there, only_here, shown), (there, here, only_there, 8)]
    return [
        f"In {inside} but not in {outside} ({len(missing):,}): {listing(missing, most)}."
        for inside, outside, missing, most in sides
        if missing
    ]
