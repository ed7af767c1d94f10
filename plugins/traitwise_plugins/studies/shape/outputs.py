"""The tables that describe the specimens: coordinates, sizes, scores, suspects and error."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from traitwise import Floats, Shapes, listing
from traitwise_methods import morphometrics
from traitwise_methods.morphometrics.suspects import find_suspects
from traitwise_plugins.studies.shape.sample import Sample
from traitwise_plugins.studies.shape.units import Units


def specimen_tables(sample: Sample, space: morphometrics.Morphospace) -> dict[str, pd.DataFrame]:
    """Everything that needs no test."""
    aligned, shapes = sample.digitised.aligned, sample.specimens.shapes
    # A size in pixels would be taken for one in the others' unit.
    sizes = np.where(shapes.unscaled & (not shapes.sizes_comparable), np.nan, aligned.sizes)
    distances = np.linalg.norm(aligned.coordinates - aligned.mean, axis=(1, 2))
    components = {"component": space.scores.columns, "variance": space.variances}
    tables = {
        "aligned": coordinates(aligned.coordinates, aligned.ids),
        "sizes": pd.DataFrame(
            {"id": aligned.ids, "centroid_size": sizes, "distance_from_mean": distances}
        ),
        "scores": _scores(sample, sample.digitised, space).assign(centroid_size=sizes),
        "components": pd.DataFrame(components).assign(
            share=space.shares, cumulative=space.shares.cumsum()
        ),
        "loadings": coordinates(
            space.axes.T.reshape(-1, *aligned.mean.shape), space.scores.columns
        ).rename(columns={"id": "component"}),
        "suspects": _suspects(sample),
    }
    if len(units := sample.units) < len(aligned.ids):
        stem = units.noun.replace("individuals", "individual")
        tables[f"{stem}_means"] = coordinates(units.aligned.coordinates, units.aligned.ids)
        tables[f"{stem}_scores"] = _scores(sample, units, space)
        if not shapes.sizes_comparable:
            tables[f"{stem}_scores"]["centroid_size"] = np.nan
    if (symmetry := sample.symmetry) is not None:
        tables["symmetry"] = symmetry.table
        tables["symmetric"] = coordinates(symmetry.symmetric, aligned.ids)
        tables["asymmetric"] = coordinates(symmetry.asymmetric, aligned.ids)
        tables["sizes"]["asymmetry"] = 2 * np.linalg.norm(symmetry.asymmetric, axis=(1, 2))
    return tables | _repeatability(sample)


def coordinates(points: Floats, names: Sequence[str]) -> pd.DataFrame:
    """``id``, then ``x1``, ``y1`` and so on."""
    return Shapes(points, names).to_frame()


def _scores(sample: Sample, units: Units, space: morphometrics.Morphospace) -> pd.DataFrame:
    first = pd.DataFrame({"id": units.aligned.ids, "centroid_size": units.aligned.sizes})
    table = pd.concat([first, space.project(units.aligned.coordinates)], axis=1)
    if units.species is not None:
        table["species"] = units.species
    if sample.group is not None and sample.group not in table:
        table[sample.group] = units.known[sample.group]
    return table


def _suspects(sample: Sample) -> pd.DataFrame:
    shapes = sample.specimens.as_read
    found = find_suspects(shapes.coordinates, shapes.sizes_comparable)
    rows = [(row, "mirror image", "") for row in np.flatnonzero(found.mirrored).tolist()]
    for row, (first, second) in found.swapped.items():
        rows.append((row, "swapped landmarks", f"{first + 1} with {second + 1}"))
    for row, worst in found.outlying.items():
        rows.append((row, "outlying shape", f"most at landmark {worst + 1}"))
    for row, ratio in found.sized.items():
        rows.append((row, "odd size", f"{float(f'{ratio:.2g}'):g} times the median, as read"))
    for row in np.flatnonzero(shapes.missing.any(axis=1)).tolist():
        rows.append(
            (row, "missing landmarks", listing(np.flatnonzero(shapes.missing[row]) + 1, 30))
        )
    named = [(sample.specimens.names[row], *rest) for row, *rest in sorted(rows)]
    return pd.DataFrame(named, columns=["id", "problem", "detail"])


def _repeatability(sample: Sample) -> dict[str, pd.DataFrame]:
    """Within species if they have several individuals each, as that is the harder test."""
    individuals, species = sample.individuals, sample.digitised.species
    if not individuals.repeated or individuals.count < 2:
        return {}
    points, sizes = sample.digitised.aligned.coordinates, sample.digitised.aligned.sizes
    measures = {"shape": morphometrics.repeatability(points, individuals.codes)}
    if not measures["shape"].within > 1e-20:
        return {}
    if species is not None and 1 < species.nunique() < individuals.count:
        within = morphometrics.repeatability(points, individuals.codes, species.tolist())
        measures["shape within species"] = within
    if sample.specimens.shapes.sizes_comparable and not morphometrics.sizes_are_lost(np.log(sizes)):
        measures["log centroid size"] = morphometrics.repeatability(
            np.log(sizes), individuals.codes
        )
    rows = [(name, found.value, found.among, found.within) for name, found in measures.items()]
    errors = np.sqrt(measures["shape"].errors.reshape(points.shape[1:]).sum(axis=1))
    return {
        "repeatability": pd.DataFrame(
            rows, columns=["measure", "repeatability", "variance_among", "variance_within"]
        ),
        "landmark_errors": pd.DataFrame({"landmark": np.arange(len(errors)) + 1, "error": errors}),
    }
