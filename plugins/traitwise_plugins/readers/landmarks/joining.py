"""Joining the specimens of several files, whose landmarks must be the same."""

from collections.abc import Mapping, Sequence

import attrs
import numpy as np

from traitwise import Floats, InputError, Shapes, listing, match_names, name_key


def joined(parts: Mapping[str, Shapes]) -> Shapes:
    """All the specimens, given by where they came from, with the first part's landmark order."""
    if all(part.omits_missing and part.landmark_names for part in parts.values()):
        parts = _with_every_landmark(parts)
    model, first = next(iter(parts.items()))
    findings = [finding for part in parts.values() for finding in part.findings]
    coordinates = []
    for place, part in parts.items():
        points, remarks = conformed(part, place, first, model)
        coordinates.append(points)
        findings += remarks
    names = dict.fromkeys(name for part in parts.values() for name in part.labels)
    return Shapes(
        np.concatenate(coordinates),
        [name for part in parts.values() for name in part.ids],
        images=[image for part in parts.values() for image in part.images],
        curves=first.curves,
        labels={
            name: tuple(v for p in parts.values() for v in p.labels.get(name, [""] * len(p)))
            for name in names
        },
        landmark_names=first.landmark_names,
        unscaled=np.concatenate([part.unscaled for part in parts.values()]),
        findings=tuple(dict.fromkeys(findings)),
    )


def _with_every_landmark(parts: Mapping[str, Shapes]) -> dict[str, Shapes]:
    """Each part with the landmarks that any has, in the order of the fullest."""
    fullest_first = sorted(parts.values(), key=lambda part: -len(part.landmark_names))
    every = {name_key(name): name for part in fullest_first for name in part.landmark_names}
    names, padded = tuple(every.values()), {}
    for place, part in parts.items():
        places = match_names(part.landmark_names, names)
        if len(set(places)) < len(places):
            raise InputError(f"{place} has two landmarks of one name; rename one.")
        points = np.full((len(part), len(names), part.coordinates.shape[2]), np.nan)
        points[:, places] = part.coordinates
        padded[place] = attrs.evolve(part, coordinates=points, landmark_names=names)
    return padded


def conformed(shapes: Shapes, place: str, like: Shapes, model: str) -> tuple[Floats, list[str]]:
    """The coordinates in the landmark order of other shapes, and what that took."""
    (count, dimensions), expected = shapes.coordinates.shape[1:], like.coordinates.shape[1:]
    if (count, dimensions) != expected:
        raise InputError(
            f"{place} has {count:,} landmarks in {dimensions}D, but {model} has {expected[0]:,} "
            f"in {expected[1]}D; give both the same landmarks, marking any that are missing."
        )
    if shapes.curves and like.curves and shapes.curves != like.curves:
        raise InputError(
            f"{place} has curves of {listing(shapes.curves)} points, but {model} has "
            f"{listing(like.curves)}; resample them alike."
        )
    ours, theirs = (list(map(name_key, s.landmark_names)) for s in (shapes, like))
    if ours == theirs or not any(ours) or not any(theirs):
        return shapes.coordinates, []
    if sorted(ours) == sorted(theirs) and len(set(ours)) == count:
        position = {name: at for at, name in enumerate(ours)}
        reordered = shapes.coordinates[:, [position[name] for name in theirs]]
        return reordered, [f"The landmarks of {place} were put in the order of {model}, by name."]
    if _are_numbers(ours) or _are_numbers(theirs):
        return shapes.coordinates, ["Landmarks numbered unlike each other were matched by order."]
    at = next(at for at in range(count) if ours[at] != theirs[at])
    raise InputError(
        f"Landmark {at + 1} is {shapes.landmark_names[at]!r} in {place} but "
        f"{like.landmark_names[at]!r} in {model}; name the landmarks alike."
    )


def _are_numbers(names: Sequence[str]) -> bool:
    return all(map(str.isdecimal, names))
