"""From raw landmarks to a sample: fill, transform, slide, superimpose, average."""

from collections.abc import Mapping, Sequence

import attrs
import numpy as np
import pandas as pd

from traitwise import Context, Floats, InputError, Ints, Shapes, Trees, find_name, listing, name_key
from traitwise.contracts import Transformer
from traitwise_methods.morphometrics import filling
from traitwise_methods.morphometrics.sliding import Sliders, superimpose_sliding
from traitwise_methods.morphometrics.superimposition import (
    centroid_sizes,
    superimpose,
    tangent,
    unit_sized,
)
from traitwise_plugins.readers.landmarks.side_files import read_pairs, read_sliders
from traitwise_plugins.readers.landmarks.specimens import describe_specimens
from traitwise_plugins.studies.integrate.options import IntegrateOptions
from traitwise_plugins.studies.integrate.sample import Block, Sample
from traitwise_plugins.studies.integrate.species import group_by_species
from traitwise_plugins.studies.integrate.traits import logged_sizes
from traitwise_plugins.studies.landmarks.partition import read_partition


def landmark_sample(
    context: Context, options: IntegrateOptions, shapes: Shapes, trees: Trees | None, joint: bool
) -> Sample:
    """The aligned blocks, with specimens averaged to species if there is a tree."""
    if options.standardise:
        raise InputError("--standardise is for tables, and would distort shapes; remove it.")
    numbers = [str(number + 1) for number in range(shapes.coordinates.shape[1])]
    partition = read_partition(context, options.blocks, numbers, "landmark", shapes.landmark_names)
    if not joint and (small := [name for name, own in partition.items() if len(own) < 3]):
        raise InputError(
            f"The block {small[0]} has fewer than three landmarks, so no shape of its own; "
            "enlarge it, or use --align joint."
        )
    names, described = describe_specimens(context, shapes, options.specimens)
    grouping = group_by_species(context, options, _namings(options, shapes, described), trees)
    rows = np.arange(len(shapes)) if grouping is None else grouping.rows
    shapes, names = shapes.take(rows), tuple(names[row] for row in rows)
    used = np.sort(np.concatenate(list(partition.values())))
    # Estimating or sliding a landmark by another block's would make the blocks covary.
    units = [used] if joint else list(partition.values())
    points = _filled(context, options, shapes, units)
    for spec in options.transform:
        transformer = context.build("transformer", spec, dimensions=points.shape[2])
        points = _transformed(transformer, points)
    sliders = _sliders(context, options, shapes, units)
    context.used.append(context.registry.find("transformer", "procrustes").component)
    sample = aligned_sample(points, names, partition, sliders, joint)
    if options.size is not None:
        sizes = logged_sizes(described[find_name(options.size, list(described), "column")])[rows]
        if np.isnan(sizes).any():
            raise InputError(f"{shapes.naming(np.isnan(sizes))}: no {options.size}; fill it in.")
        sample = attrs.evolve(sample, log_sizes=sizes)
    elif options.allometry:
        shapes.require_sizes("--allometry")
        sample = attrs.evolve(sample, log_sizes=np.log(centroid_sizes(points[:, used])))
    return sample if grouping is None else sample.averaged(grouping.codes, grouping.species)


def aligned_sample(
    points: Floats,
    names: Sequence[str],
    partition: Mapping[str, Ints],
    sliders: Sliders,
    joint: bool,
) -> Sample:
    """Tangent coordinates of each block, lying as the block does in the mean of the whole."""
    count, _, dimensions = points.shape
    used = np.sort(np.concatenate(list(partition.values())))
    whole, _ = superimpose_sliding(points[:, used], sliders.within(used))
    together = tangent(whole.aligned, whole.mean)
    blocks = []
    for name, own in partition.items():
        places = used.searchsorted(own)
        aligned, mean = together[:, places], whole.mean[places]
        if not joint:
            if (flat := np.flatnonzero(centroid_sizes(aligned) < 1e-9)).size:
                raise InputError(f"The landmarks of {name} coincide in {names[flat[0]]}; mend it.")
            slid, _ = superimpose_sliding(points[:, own], sliders.within(own))
            fit = superimpose(slid.aligned, start=unit_sized(mean))
            aligned, mean = tangent(fit.aligned, fit.mean), fit.mean
        traits = [f"{axis}{number + 1}" for number in own for axis in "xyz"[:dimensions]]
        blocks.append(Block(name, traits, aligned.reshape(count, -1), own, mean))
    return Sample(names, blocks, together.reshape(count, -1))


def _namings(
    options: IntegrateOptions, shapes: Shapes, described: pd.DataFrame
) -> dict[str, Sequence[str]]:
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


def _filled(
    context: Context, options: IntegrateOptions, shapes: Shapes, units: Sequence[Ints]
) -> Floats:
    points = np.array(shapes.coordinates)
    if options.pairs is not None:
        points = filling.fill_by_symmetry(points, read_pairs(options.pairs, points.shape[1]))
    gaps = shapes.missing[:, np.concatenate(units)]
    by_spline = int(filling.missing(points[:, np.concatenate(units)]).sum())
    # A transformer may use landmarks that are in no block.
    for unit in [*units, np.arange(points.shape[1])] if options.transform else units:
        present = ~filling.missing(points[:, unit])
        if present.all():
            continue
        if (never := unit[~present.any(axis=0)]).size:
            raise InputError(f"No specimen has landmark {listing(never + 1)}; give it no block.")
        if (bare := np.flatnonzero(present.sum(axis=1) < min(len(unit), points.shape[2] + 1))).size:
            raise InputError(
                f"{shapes.naming(bare)}: too few of landmarks {listing(unit + 1)} are present to "
                "estimate the rest; remove those specimens."
            )
        part = points[:, unit]
        points[:, unit] = filling.fill_by_spline(part, filling.reference_shape(part))
    if gaps.any():
        context.note(
            f"Missing landmarks of {shapes.naming(gaps.sum(axis=1) > 0)} were estimated: "
            f"{gaps.sum() - by_spline:,} by symmetry and {by_spline:,} by thin-plate spline."
        )
    return points


def _transformed(transformer: Transformer, points: Floats) -> Floats:
    rows = np.asarray(transformer.fit_transform(points.reshape(len(points), -1)), dtype=np.float64)
    if rows.size != points.size:
        raise InputError("--transform must turn landmarks into landmarks, as fix-angle does.")
    return rows.reshape(points.shape)


def _sliders(
    context: Context, options: IntegrateOptions, shapes: Shapes, units: Sequence[Ints]
) -> Sliders:
    landmarks, curves = shapes.coordinates.shape[1], options.sliders
    if options.slide_by == "none":
        return read_sliders(None, None, landmarks)
    if curves is None and shapes.curves:
        curves = shapes.sliders
    sliders = read_sliders(curves, options.surfaces, landmarks, options.slide_by)
    if len(sliders.points):
        moving = np.concatenate([unit[sliders.within(unit).points] for unit in units])
        criterion = options.slide_by.replace("-", " ")
        context.note(f"{len(set(moving)):,} semilandmarks were slid by {criterion}.")
        if (held := np.intersect1d(np.setdiff1d(sliders.points, moving), np.hstack(units))).size:
            context.note(f"Not slid, as a neighbour is outside their block: {listing(held + 1)}.")
    return sliders
