"""From raw landmarks to aligned blocks."""

from collections.abc import Sequence

import numpy as np

from traitwise import Context, InputError, Trees, find_name, name_key
from traitwise_methods.morphometrics import centroid_sizes
from traitwise_plugins.studies.integrate.observations import Observations
from traitwise_plugins.studies.integrate.options import IntegrateOptions
from traitwise_plugins.studies.integrate.species import group_by_species
from traitwise_plugins.studies.integrate.traits import logged_sizes
from traitwise_plugins.studies.landmarks.blocks import aligned_blocks, completed
from traitwise_plugins.studies.landmarks.partition import read_partition
from traitwise_plugins.studies.landmarks.specimens import Specimens, read_specimens


def landmark_blocks(
    context: Context, options: IntegrateOptions, trees: Trees | None, joint: bool
) -> Observations:
    """The aligned blocks, with specimens averaged to species if there is a tree."""
    if options.standardise:
        raise InputError("--standardise is for tables, and would distort shapes; remove it.")
    specimens = read_specimens(context, options, [options.data])
    numbers = [str(number + 1) for number in range(specimens.points.shape[1])]
    aliases = specimens.shapes.landmark_names
    partition = read_partition(context, options.blocks, numbers, "landmark", aliases)
    if not joint and (small := [name for name, own in partition.items() if len(own) < 3]):
        raise InputError(
            f"The block {small[0]} has fewer than three landmarks, so no shape of its own; "
            "enlarge it, or use --align joint."
        )
    if grouping := group_by_species(context, options, _namings(options, specimens), trees):
        specimens = specimens.take(grouping.rows)
    shapes, described = specimens.shapes, specimens.described
    used = np.sort(np.concatenate(list(partition.values())))
    points = completed(context, specimens, [used] if joint else list(partition.values()))
    whole, blocks = aligned_blocks(specimens.aligner, points, partition, joint)
    sizes = None
    if options.size is not None:
        sizes = logged_sizes(described[find_name(options.size, list(described), "column")])
        if np.isnan(sizes).any():
            raise InputError(f"{shapes.naming(np.isnan(sizes))}: no {options.size}; fill it in.")
    elif options.allometry:
        shapes.require_sizes("--allometry")
        sizes = np.log(centroid_sizes(points[:, used]))
    members = {name: [numbers[at] for at in own] for name, own in partition.items()}
    data = Observations(specimens.names, blocks, members, whole.reshape(len(whole), -1), sizes)
    return data if grouping is None else data.averaged(grouping.codes, grouping.species)


def _namings(options: IntegrateOptions, specimens: Specimens) -> dict[str, Sequence[str]]:
    shapes, described = specimens.shapes, specimens.described
    columns = list(described)
    if options.species is not None:
        return {"species": described[find_name(options.species, columns, "column")].tolist()}
    if usual := [column for column in columns if name_key(column) in ("species", "taxon")]:
        return {"species": described[usual[0]].tolist()}
    if options.tree is None and len(set(shapes.ids)) < len(shapes):
        return {"species": shapes.ids}
    sources = ("specimens' ids", "image names", "image paths")
    own: dict[str, Sequence[str]] = dict(zip(sources, shapes.namings(), strict=False))
    return own | {f"column {column!r}": described[column].tolist() for column in columns}
