"""Naming what looks wrong in a set of specimens, before any analysis."""

from collections import Counter

import attrs
import numpy as np

from traitwise import Shapes, listing
from traitwise_plugins.readers.landmarks.suspects import Suspects, find_suspects


def screened(shapes: Shapes) -> Shapes:
    """The shapes with their mirror images marked, and findings on gaps, scales and suspects."""
    suspects = find_suspects(shapes.coordinates, shapes.sizes_comparable)
    names = shapes.distinct_names()
    findings = [*shapes.findings, *_gaps(shapes), *_repeats(shapes), *_named(suspects, names)]
    return attrs.evolve(shapes, mirrored=suspects.mirrored, findings=tuple(dict.fromkeys(findings)))


def _gaps(shapes: Shapes) -> list[str]:
    findings = []
    missing = shapes.missing
    if missing.any():
        gappy = missing.any(axis=1)
        findings.append(
            f"Missing landmarks: {missing.sum():,}, at "
            f"{listing(np.flatnonzero(missing.any(axis=0)) + 1)}, in {gappy.sum():,} of "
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


def _named(suspects: Suspects, names: tuple[str, ...]) -> list[str]:
    kinds = {
        "Mirror images of the other specimens": [
            names[row] for row in np.flatnonzero(suspects.mirrored)
        ],
        "Landmarks that look swapped": [
            f"{a + 1} with {b + 1} in {names[row]}" for row, (a, b) in suspects.swapped.items()
        ],
        "Shapes far from the others": [
            f"{names[row]} (most at landmark {at + 1})" for row, at in suspects.outlying.items()
        ],
        "Sizes far from the others, as from a wrong scale or unit": [
            f"{names[row]} ({ratio:.2g} × the median)" for row, ratio in suspects.sized.items()
        ],
        "Too few distinct landmarks to have a shape": [
            names[row] for row in np.flatnonzero(suspects.shapeless)
        ],
    }
    return [f"{kind} ({len(f):,}): {listing(f, 12)}." for kind, f in kinds.items() if f]
