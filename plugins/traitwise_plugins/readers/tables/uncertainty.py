"""Finding the columns that are the errors of a trait's means, such as ``mass_se``."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

import numpy as np

from traitwise import Floats, Uncertainty, split_unit
from traitwise_plugins.readers.tables.headings import words

_PARTS = {
    "se": r"s ?e(?: ?m)?|(?:std?|standard) ?err(?:or)?",
    "sd": r"s ?d|std|(?:std?|standard) ?dev(?:iation)?",
    "n": r"n|sample size",
}
_PATTERNS = {
    part: re.compile(rf"(?:(.+) )?(?:{names})|(?:{names}) (.+)") for part, names in _PARTS.items()
}
_SAMPLED = {"individuals", "specimens", "animals", "samples", "obs", "observations", "records"}
_MEAN = {"mean", "avg", "average"}


def find_uncertainty(
    numeric: Mapping[str, Floats], traits: Collection[str]
) -> dict[str, Uncertainty]:
    """Each trait's errors among some columns, of which ``traits`` are known not to be errors.

    A standard deviation counts only beside a sample size: alone it may be a trait, as that of a
    climate is.
    """
    claims = {name: _claim(name, values) for name, values in numeric.items() if name not in traits}
    errors = {name: claim for name, claim in claims.items() if claim}
    if not errors:
        return {}
    means = {_stem(name): name for name in reversed(list(numeric)) if name not in errors}
    bare = Counter(part for part, stem in errors.values() if not stem)
    found: dict[str, dict[str, str]] = {}
    before, shared_n = "", None
    for name in numeric:
        if name not in errors:
            before = name
            continue
        part, stem = errors[name]
        # A bare SD may be a snout's depth, unless it recurs, follows a mean or has an N beside it.
        is_clear = bare[part] > 1 or bare["n"] > 0 or not _MEAN.isdisjoint(words(before))
        follows = not stem and before and is_clear
        if not stem and part == "n" and bare[part] == 1:
            shared_n = name
        elif trait := before if follows else stem and means.get(stem):
            found.setdefault(trait, {}).setdefault(part, name)
    whole = {trait: Uncertainty(**{"n": shared_n} | parts) for trait, parts in found.items()}
    return {trait: each for trait, each in whole.items() if each.se or each.n}


def about_the_sample(numeric: Mapping[str, Floats]) -> list[str]:
    """Among some traits, those that still look like sample sizes or errors, such as ``n_bite``.

    `find_uncertainty` could not tell whose they are. A count of something that no other column
    measures, such as ``n_eggs``, is not one; nor is a standard deviation with no such count.
    """
    claims = {name: claim for name, values in numeric.items() if (claim := _claim(name, values))}
    means = [set(_stem(name).split()) for name in numeric if name not in claims]
    counted = {
        stem
        for part, stem in claims.values()
        if part == "n" and (stem in _SAMPLED or any(mean >= set(stem.split()) for mean in means))
    }
    return [name for name, (part, stem) in claims.items() if part == "se" or stem in counted]


def _stem(name: str) -> str:
    return " ".join(word for word in words(split_unit(name)[0]) if word not in _MEAN)


def _claim(name: str, values: Floats) -> tuple[str, str] | None:
    """Which error a column's name and values could be, and of what."""
    text = " ".join(words(split_unit(name)[0]))
    for part, pattern in _PATTERNS.items():
        if (match := pattern.fullmatch(text)) and not (values < 0).any():
            stem = _stem(match[1] or match[2] or "")
            if part != "n" or not np.nansum(values % 1):
                # A repeated heading has been given a number.
                return part, "" if stem.isdecimal() else stem
    return None
