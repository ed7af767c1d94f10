"""Suggestions for names that match nothing, and the synonyms file in which a user settles them."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

import attrs
import numpy as np

from traitwise.errors import InputError
from traitwise.files import csv_text
from traitwise.names import listing, match_names, name_key

if TYPE_CHECKING:
    import pandas as pd

#: Whether a name and a known one are of one family; None if that is not known.
Related = Callable[[str, str], bool | None]

#: An epithet takes the gender of its genus.
_ENDING = re.compile(r"(?<=\w{3})(?:us|a|um|is|e|ii|i)$")
_NAMES_AT_ONCE = 500


@attrs.frozen
class Suggestion:
    """What a name might stand for. It is never applied until the user passes it back.

    Attributes:
        name: The name in the user's data, or a rule in which ``*`` is any name.
        use: The name that it very likely stands for, or "".
        others: Further candidates, the likeliest first.
        why: The reason, in a few words.
    """

    name: str
    use: str = ""
    others: tuple[str, ...] = ()
    why: str = "no name is like it"


class NameFinding(str):
    """A finding about names, which carries them as data.

    Attributes:
        suggestions: Its rows of a synonyms file.
        settled: Whether those are the user's own synonyms.
    """

    suggestions: tuple[Suggestion, ...]
    settled: bool

    def __new__(
        cls, text: str, suggestions: Iterable[Suggestion] = (), settled: bool = False
    ) -> Self:
        finding = super().__new__(cls, text)
        finding.suggestions, finding.settled = tuple(suggestions), settled
        return finding


class UnmatchedNames(InputError):
    """Names that stop a study, as a tree lacks them. ``suggestions`` has one for each."""

    def __init__(self, message: str, suggestions: Iterable[Suggestion] = ()) -> None:
        super().__init__(message)
        self.suggestions = tuple(suggestions)


def suggest(
    names: Iterable[str], known: Sequence[str], related: Related | None = None
) -> list[Suggestion]:
    """A suggestion for each name that is not known, after a rule for any suffix that all share.

    A candidate has a suffix more or less, a slip of spelling, or the same epithet in another genus
    that is not known to be of another family. A mere congener is never one.

    >>> [(s.name, s.use) for s in suggest(["Aus albus"], ["Aus_alba", "Aus_nigra"])]
    [('Aus albus', 'Aus_alba')]
    >>> suggest(["Aus alba"], ["Aus_alba1", "Aus_alba2"])[0].others
    ('Aus_alba1', 'Aus_alba2')
    """
    distinct = list(dict.fromkeys(names))
    places = match_names(distinct, known)
    absent = [name for name, at in zip(distinct, places, strict=True) if at < 0]
    if not absent:
        return []
    ours, theirs = _shared_suffix(distinct), _shared_suffix(known)
    keys, known_keys = _keys(absent, ours), _keys(known, theirs)
    if set(keys).isdisjoint(known_keys):
        ours, theirs, keys, known_keys = "", "", _keys(absent, ""), _keys(known, "")
    rule = [Suggestion(f"*{ours}", f"*{theirs}", why="a rule for every name")] * (ours != theirs)
    taken, found = set(places), []
    for name, candidates in zip(absent, _candidates(keys, known_keys), strict=True):
        sure, unsure = dict[str, str](), dict[str, str]()
        for at, why in candidates:
            kin = related(name, known[at]) if related else None
            is_moved = why.endswith("genus")
            if why == "same" or kin is not False:
                is_free = at not in taken or why.startswith("a suffix")
                if is_free and (kin or not is_moved):
                    sure.setdefault(known[at], why + " of its family" * is_moved)
                elif is_free or not is_moved:
                    unsure.setdefault(known[at], f"{why}; check it")
        found.append(_choice(name, sure, unsure))
    return rule + found


def _choice(name: str, sure: dict[str, str], unsure: dict[str, str]) -> Suggestion:
    every = sure | {other: why for other, why in unsure.items() if other not in sure}
    ranked, reasons = list(every)[:6], list(every.values())
    if not ranked:
        return Suggestion(name)
    if reasons[0] == "same":
        return Suggestion(name, "", (ranked[0],), "the rule covers it")
    if sure and reasons.count(reasons[0]) == 1:
        return Suggestion(name, ranked[0], tuple(ranked[1:]), reasons[0])
    return Suggestion(name, "", tuple(ranked), reasons[0])


def _shared_suffix(names: Sequence[str]) -> str:
    """The whole words that end every name, with the mark before them."""
    backwards = zip(*(reversed(name) for name in names), strict=False)
    shared = itertools.takewhile(lambda letters: len(set(letters)) == 1, backwards)
    ending = "".join(letters[0] for letters in shared)[::-1] if len(names) > 2 else ""
    return match[0] if (match := re.search(r"[\W_].*", ending)) else ""


def _keys(names: Sequence[str], suffix: str) -> list[str]:
    return [name_key(name.removesuffix(suffix)) for name in names]


def _candidates(keys: Sequence[str], known: Sequence[str]) -> Iterator[list[tuple[int, str]]]:
    """For each name, the positions of those like it with the reasons, the likeliest first."""
    from rapidfuzz import fuzz, process

    exact, longer, epithets = dict[str, int](), defaultdict(list), defaultdict(list)
    for at, key in enumerate(known):
        exact[key] = at
        epithets[_epithet(key)].append(at)
        for start in _starts(key):
            longer[start].append(at)
    for first in range(0, len(keys), _NAMES_AT_ONCE):
        some = keys[first : first + _NAMES_AT_ONCE]
        ratios = process.cdist(some, known, scorer=fuzz.ratio, score_cutoff=80, dtype=np.uint8)
        for key, scores in zip(some, ratios, strict=True):
            near = sorted(np.flatnonzero(scores).tolist(), key=lambda at: -int(scores[at]))[:5]
            suffixed = [exact[start] for start in _starts(key) if start in exact][-1:]
            yield [
                *([(exact[key], "same")] if key in exact else []),
                *((at, "a suffix differs") for at in suffixed + longer.get(key, [])[:6]),
                *((at, "spelt alike") for at in near if _is_slip(key, known[at], int(scores[at]))),
                *(
                    (at, "the same epithet in another genus")
                    for at in epithets.get(_epithet(key) or "?", [])[:50]
                ),
            ]


def _starts(key: str) -> list[str]:
    """A name without each of its suffixes. A genus alone is no species' name."""
    marks = re.finditer(r"(?<=\w)\W|(?<=[a-z]{4})\d+$", key[:200])
    starts = [key[: mark.start()] for mark in marks]
    return starts if _epithet(key) == "" and " " not in key else starts[bool(_epithet(key)) :]


def _epithet(key: str) -> str:
    words = key.split()
    is_named = len(words) > 1 and words[1].isalpha() and words[1] not in ("sp", "spp", "cf", "aff")
    return _ENDING.sub("", words[1]) if is_named else ""


def _is_slip(key: str, other: str, score: int) -> bool:
    from rapidfuzz import fuzz

    pairs = list(zip(key.split(), other.split(), strict=False))
    is_regendered = pairs[0][0] == pairs[0][1] and _epithet(key) == _epithet(other) != ""
    is_close = score >= 85 and all(fuzz.ratio(*pair) >= 75 for pair in pairs)
    is_renumbered = re.sub(r"\d", "", key) == re.sub(r"\d", "", other)
    return (score >= 93 or is_close or is_regendered) and not is_renumbered


def describe_unmatched(
    names: Iterable[str],
    known: Sequence[str],
    here: str,
    there: str,
    suggestions: Sequence[Suggestion] | None = None,
) -> list[str]:
    """Sentences that list the names found on one side only, with near matches."""
    distinct = list(dict.fromkeys(names))
    found = set(match_names(distinct, known))
    offered = suggest(distinct, known) if suggestions is None else suggestions
    nearest = ((s.name, s.use or "".join(s.others[:1])) for s in offered if s.name[:1] != "*")
    only_here = [f"{name} (nearest: {near})" if near else name for name, near in nearest]
    only_there = [name for at, name in enumerate(known) if at not in found]
    sides = [(here, there, only_here, 20), (there, here, only_there, 8)]
    return [
        f"In {inside} but not in {outside} ({len(missing):,}): {listing(missing, most)}."
        for inside, outside, missing, most in sides
        if missing
    ]


def synonyms_table(
    findings: Iterable[str], more: Iterable[Suggestion] = ()
) -> "pd.DataFrame | None":
    """The synonyms in force and each open name of some findings; None if no name is open."""
    named = [finding for finding in findings if isinstance(finding, NameFinding)]
    unsettled = [*more, *(each for f in named if not f.settled for each in f.suggestions)]
    if not unsettled:
        return None
    import pandas as pd

    # A synonym that led to no tip is open again, under the name in the user's data.
    settled = {s.name: s for f in named if f.settled for s in f.suggestions}
    written = {name_key(s.use): s.name for s in settled.values()}
    reopened = (attrs.evolve(s, name=written.get(name_key(s.name), s.name)) for s in unsettled)
    rows = {s.name: s for s in reopened}
    rows |= {name: s for name, s in settled.items() if name not in rows}
    cells = [(s.name, s.use, s.why, " | ".join(s.others)) for s in rows.values()]
    return pd.DataFrame(cells, columns=["name", "use", "why", "candidates"])


def synonyms_stems() -> Iterator[str]:
    """The names for a synonyms file, in the order in which they are tried."""
    return itertools.chain(["synonyms"], (f"synonyms-{number}" for number in itertools.count(2)))


def write_synonyms(table: "pd.DataFrame", folder: Path) -> str:
    """Save a synonyms table under a name that is free, and say where; "" if that cannot be done."""
    text = csv_text(table)
    data = text.encode("ascii" if text.isascii() else "utf-8-sig")
    paths = (folder / f"{stem}.csv" for stem in synonyms_stems())
    with suppress(OSError):
        path = next(path for path in paths if not path.exists() or path.read_bytes() == data)
        path.write_bytes(data)
        return advice(path)
    return ""


def advice(path: object) -> str:
    """What to do with a synonyms file."""
    return (
        f"Every unmatched name is in {path}, with suggestions; check its column 'use', and pass "
        "it back with --synonyms."
    )
