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
