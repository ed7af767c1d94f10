"""Completing and aligning specimens as a whole, or block by block."""

from collections.abc import Mapping, Sequence

import numpy as np

from traitwise import Context, Floats, InputError, Ints, listing
from traitwise_methods.morphometrics.filling import missing
from traitwise_methods.morphometrics.superimposition import centred, centroid_sizes, rotations
from traitwise_plugins.studies.landmarks.aligner import Aligner
from traitwise_plugins.studies.landmarks.specimens import Specimens


def completed(context: Context, specimens: Specimens, units: Sequence[Ints]) -> Floats:
    """The landmarks filled and transformed, with findings on what is filled and what will slide.

    Each unit is a set of landmarks that is filled and slid by itself: estimating a landmark from
    another block's would make the blocks covary.
    """
    shapes, aligner, used = specimens.shapes, specimens.aligner, np.concatenate(units)
    points = np.array(specimens.points)
    by_warping = int(missing(points[:, used]).sum())
    # A transformer may use landmarks that are in no block.
    for unit in [*units, np.arange(points.shape[1])] if aligner.transforms else units:
        present = ~missing(points[:, unit])
        if (never := unit[~present.any(axis=0)]).size:
            raise InputError(f"No specimen has landmark {listing(never + 1)}; leave it out.")
        if (bare := np.flatnonzero(present.sum(axis=1) < min(len(unit), points.shape[2] + 1))).size:
            raise InputError(
                f"{shapes.naming(bare)}: too few of landmarks {listing(unit + 1)} are present to "
                "estimate the rest; remove those specimens."
            )
        points[:, unit] = aligner.within(unit).filled(points[:, unit])
    if (gaps := shapes.missing[:, used]).any():
        context.note(
            f"Missing landmarks of {shapes.naming(gaps.sum(axis=1) > 0)} were estimated: "
            f"{gaps.sum() - by_warping:,} by symmetry and {by_warping:,} from the other specimens."
        )
    if len((sliders := aligner.sliders).points):
        moving = np.concatenate([unit[sliders.within(unit).points] for unit in units])
        criterion = sliders.criterion.replace("-", " ").replace("pro", "Pro")
        context.note(f"{len(set(moving)):,} semilandmarks were slid by {criterion}.")
        if (held := np.intersect1d(np.setdiff1d(sliders.points, moving), used)).size:
            context.note(f"Not slid, as a neighbour is outside their block: {listing(held + 1)}.")
    return aligner.transformed(points)


def aligned_blocks(
    aligner: Aligner, points: Floats, partition: Mapping[str, Ints], joint: bool
) -> tuple[Floats, dict[str, Floats]]:
    """The blocks aligned together; and each, cut from that or by itself, lying as it does there."""
    used = np.sort(np.concatenate(list(partition.values())))
    whole = aligner.within(used).aligned(points[:, used])
    blocks = {name: whole[:, used.searchsorted(own)] for name, own in partition.items()}
    for name, own in {} if joint else partition.items():
        if (flat := np.flatnonzero(centroid_sizes(blocks[name]) < 1e-9)).size:
            raise InputError(
                f"The landmarks of {name} coincide in specimen number {flat[0] + 1}; mend it."
            )
        alone = aligner.within(own).aligned(points[:, own])
        product = alone.mean(axis=0).T @ centred(blocks[name].mean(axis=0))
        blocks[name] = alone @ rotations(product[None])
    return whole, blocks
