"""Naming what looks wrong in a set of specimens, before any analysis."""

from collections import Counter
from itertools import pairwise

import attrs
import numpy as np

from traitwise import Shapes, listing
from traitwise_methods.morphometrics.suspects import Suspects, find_suspects


def screened(shapes: Shapes, references: int = 0) -> Shapes:
    """The shapes with their mirror images marked, and findings on gaps, scales and suspects.

    Any ``references`` at the start are the standard for the rest, and are not returned.
    """
    suspects = find_suspects(shapes.coordinates, shapes.sizes_comparable and not references)
    if references:
        shapes, suspects = shapes.take(range(references, len(shapes))), suspects.after(references)
    findings = [*shapes.findings, *_gaps(shapes), *_repeats(shapes), *_named(suspects, shapes)]
    return attrs.evolve(shapes, mirrored=suspects.mirrored, findings=tuple(dict.fromkeys(findings)))


def _gaps(shapes: Shapes) -> list[str]:
    findings = []
    missing = shapes.missing
    if missing.any():
        gappy = np.flatnonzero(missing.any(axis=1))
        findings.append(
            f"Missing landmarks: {missing.sum():,}, at "
            f"{listing(np.flatnonzero(missing.any(axis=0)) + 1)}, in {len(gappy):,} of "
            f"{len(shapes):,} specimens ({shapes.naming(gappy)})."
        )
    if not shapes.sizes_comparable:
        findings.append(
            f"{shapes.unscaled.sum():,} of {len(shapes):,} specimens have no SCALE, so shapes can "
            f"be compared but sizes cannot: {shapes.naming(shapes.unscaled)}."
        )
    return findings


def _repeats(shapes: Shapes) -> list[str]:
    findings = []
    if repeated := [name for name, count in Counter(shapes.ids).items() if count > 1]:
        findings.append(
            f"{len(shapes):,} specimens have only {len(set(shapes.ids)):,} distinct ids; "
            f"repeated: {listing(repeated)}."
        )
    first: dict[bytes, int] = {}
    originals = [first.setdefault(p.tobytes(), row) for row, p in enumerate(shapes.coordinates)]
    names = shapes.distinct_names()
    if copies := [f"{names[a]} = {names[b]}" for b, a in enumerate(originals) if a != b]:
        findings.append(f"Identical coordinates: {listing(copies)}.")
    return findings


def _swap(first: int, second: int, shapes: Shapes) -> str:
    ends = shapes.fixed + np.cumsum([0, *shapes.curves])
    for curve, (start, stop) in enumerate(pairwise(ends), 1):
        if (first, second) == (start, stop - 1):
            return f"the ends of curve {curve}"
    return f"{first + 1} with {second + 1}"


def _named(suspects: Suspects, shapes: Shapes) -> list[str]:
    names = shapes.distinct_names()
    kinds = {
        "Mirror images of the other specimens": [
            names[row] for row in np.flatnonzero(suspects.mirrored)
        ],
        "Landmarks that look swapped": [
            f"{_swap(*pair, shapes)} in {names[row]}" for row, pair in suspects.swapped.items()
        ],
        "Shapes far from the others": [
            f"{names[row]} (most at landmark {at + 1})" for row, at in suspects.outlying.items()
        ],
        "Sizes far from the others, as from a wrong scale or unit": [
            f"{names[row]} ({float(f'{ratio:.2g}'):g} × the median)"
            for row, ratio in suspects.sized.items()
        ],
        "Too few distinct landmarks to have a shape": [
            names[row] for row in np.flatnonzero(suspects.shapeless)
        ],
    }
    return [f"{kind} ({len(f):,}): {listing(f, 12)}." for kind, f in kinds.items() if f]
