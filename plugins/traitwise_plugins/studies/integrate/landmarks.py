"""From raw landmarks to aligned blocks."""

import attrs
import numpy as np

from traitwise import Context, InputError, Ints, Shapes, Trees, find_name, name_key
from traitwise_methods.morphometrics import centroid_sizes
from traitwise_methods.morphometrics.observations import Observations
from traitwise_plugins.studies.integrate.design import Design, make_design
from traitwise_plugins.studies.integrate.ecology import ECOLOGY, ecology_block
from traitwise_plugins.studies.integrate.options import IntegrateOptions
from traitwise_plugins.studies.integrate.species import find_species
from traitwise_plugins.studies.integrate.traits import logged_sizes
from traitwise_plugins.studies.landmarks.blocks import aligned_blocks, completed
from traitwise_plugins.studies.landmarks.partition import read_partition
from traitwise_plugins.studies.landmarks.sketching import sketcher
from traitwise_plugins.studies.landmarks.species import specimen_table
from traitwise_plugins.studies.landmarks.specimens import log_sizes, read_specimens


def landmark_blocks(
    context: Context, options: IntegrateOptions, trees: Trees | None, align: str
) -> Design:
    """The aligned blocks and any block of ecology, as independent observations."""
    if options.standardise:
        raise InputError("--standardise is for tables, and would distort shapes; remove it.")
    specimens = read_specimens(context, options, [options.data])
    numbers = [str(number + 1) for number in range(specimens.points.shape[1])]
    has_ecology, joint = options.ecology is not None or bool(options.traits), align == "joint"
    partition = _partition(context, options, numbers, specimens.shapes, has_ecology, joint)
    table = specimen_table(context, options, specimens, trees[0] if trees else None)
    if table.species is None:
        table = attrs.evolve(table, frame=table.frame.reindex(range(len(specimens.names))))
        table = attrs.evolve(table, species=specimens.shapes.ids) if options.average else table
    species = find_species(context, options, table, trees)
    specimens = specimens.take(species.rows)
    shapes, described = specimens.shapes, specimens.described
    used = np.sort(np.concatenate(list(partition.values())))
    points = completed(context, specimens, [used] if joint else list(partition.values()))
    whole, blocks = aligned_blocks(
        specimens.aligner, points, partition, joint or len(partition) < 2
    )
    sizes = None
    if options.size is not None:
        sizes = logged_sizes(described[find_name(options.size, list(described), "column")])
        if np.isnan(sizes).any():
            raise InputError(f"{shapes.naming(np.isnan(sizes))}: no {options.size}; fill it in.")
    elif options.allometry:
        sizes = log_sizes(options, shapes, centroid_sizes(points[:, used]), "--allometry")
    members = {name: [numbers[at] for at in own] for name, own in partition.items()}
    if has_ecology:
        members[ECOLOGY], blocks[ECOLOGY] = ecology_block(
            context, options, species, specimens.names
        )
    # Ids that are the names of species, or counters, say nothing of individuals.
    are_species = list(map(name_key, shapes.ids)) == list(map(name_key, species.names or ()))
    is_own = not shapes.ids_are_counters and not are_species
    whole, ids = whole.reshape(len(whole), -1), shapes.ids if is_own else None
    data = Observations(specimens.names, blocks, members, whole, sizes, ids)
    design = make_design(context, options, data, species)
    return attrs.evolve(design, align=align, sketch=sketcher(options, specimens, used))


def _partition(
    context: Context,
    options: IntegrateOptions,
    numbers: list[str],
    shapes: Shapes,
    has_ecology: bool,
    joint: bool,
) -> dict[str, Ints]:
    """Each block's landmarks."""
    if options.blocks is not None:
        partition = read_partition(
            context, options.blocks, numbers, "landmark", shapes.landmark_names
        )
    elif has_ecology:
        partition = {"shape": np.arange(len(numbers))}
    else:
        raise InputError(
            "Divide the landmarks with --blocks, or set shape against --ecology or --traits."
        )
    if has_ecology and ECOLOGY in partition:
        raise InputError(f"A block of landmarks is named {ECOLOGY}; rename it in --blocks.")
    if not joint and (small := [name for name, own in partition.items() if len(own) < 3]):
        raise InputError(
            f"The block {small[0]} has fewer than three landmarks, so no shape of its own; "
            "enlarge it, or use --align joint."
        )
    return partition
