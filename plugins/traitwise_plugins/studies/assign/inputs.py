"""Reading the specimens: what was measured on each, and what is said about it."""

from collections.abc import Sequence

import attrs
import numpy as np
import pandas as pd

from traitwise import (
    Context,
    Floats,
    InputError,
    Shapes,
    TraitTable,
    find_name,
    listing,
    match_names,
    name_key,
)
from traitwise_methods.morphometrics.filling import fill_by_symmetry
from traitwise_plugins.readers.landmarks.base import origin
from traitwise_plugins.readers.landmarks.joining import joined
from traitwise_plugins.readers.landmarks.side_files import read_pairs, read_sliders
from traitwise_plugins.readers.landmarks.sources import holds_shapes, prepared
from traitwise_plugins.readers.landmarks.specimens import (
    describe_specimens,
    id_columns,
    matched_rows,
)
from traitwise_plugins.readers.tables.cells import read_cells
from traitwise_plugins.studies.assign.options import AssignOptions
from traitwise_plugins.studies.assign.variables import Landmarks, Traits

_INDIVIDUAL_COLUMNS = ("individual", "individual id", "animal id")


@attrs.frozen(eq=False)
class Specimens:
    """References and unknowns together.

    Attributes:
        measured: Landmarks, completed by symmetry where that was possible, or traits.
        gaps: How many landmarks or traits each specimen lacked.
        described: Their groups and whatever else is said of them, as text.
        shapes: The landmarks as read, if it is not a table.
    """

    kind: Landmarks | Traits
    measured: Floats
    gaps: Floats
    names: tuple[str, ...]
    described: pd.DataFrame
    shapes: Shapes | None = None


def read_specimens(options: AssignOptions, context: Context) -> Specimens:
    """All the data sources as one set."""
    shaped = {holds_shapes(context, source) for source in options.data}
    if len(shaped) != 1:
        raise InputError(
            "Give DATA as landmarks or as tables of traits, not both or neither; a table that "
            "describes the specimens goes after --specimens."
        )
    return _landmarks(options, context) if shaped.pop() else _traits(options, context)


def individual_column(options: AssignOptions, columns: Sequence[str]) -> str | None:
    """The column that names individuals: the one given, or one with a usual name."""
    if options.individual is not None:
        return find_name(options.individual, columns, "column for --individual")
    return next((name for name in columns if name_key(name) in _INDIVIDUAL_COLUMNS), None)


def completed_by_symmetry(shapes: Shapes, kind: Landmarks) -> Floats:
    """The coordinates with what the other side tells, if enough is known to fill the rest."""
    points = shapes.coordinates
    extents = np.fmax.reduce(points, axis=1) - np.fmin.reduce(points, axis=1)
    least = points.shape[2] + 1
    bare = shapes.missing.any(axis=1) & ((~shapes.missing).sum(axis=1) < least)
    if (bare := bare | ~extents.any(axis=1) | (points.shape[1] < 3)).any():
        raise InputError(
            f"Too few distinct landmarks are left on {shapes.naming(bare)}; remove those specimens."
        )
    return fill_by_symmetry(points, kind.pairs) if len(kind.pairs) else points


def row_names(table: TraitTable) -> tuple[str, ...]:
    """Each row's id, or its number if it has none."""
    frame = table.frame
    unique = [name for name in table.labels if frame[name].is_unique and frame[name].notna().all()]
    distinct = [name for name in table.categorical if frame[name].is_unique]
    columns = [*id_columns([*table.labels, *distinct]), *unique]
    names = frame[columns[0]].fillna("") if columns else [""] * len(frame)
    return tuple(name or str(row) for row, name in enumerate(names, 1))


def _landmarks(options: AssignOptions, context: Context) -> Specimens:
    if options.traits:
        raise InputError("--traits chooses among the columns of a table; omit it for landmarks.")
    parts = {
        f"{origin(source)} (input {number})": context.read(Shapes, source, screen=False)
        for number, source in enumerate(options.data, 1)
    }
    shapes = joined(parts) if len(parts) > 1 else next(iter(parts.values()))
    shapes = prepared(context, shapes, options.mirrored)
    count = shapes.coordinates.shape[1]
    sliders = read_sliders(None, None, count)
    if options.slide_by != "none":
        curves = shapes.sliders if options.sliders is None else options.sliders
        sliders = read_sliders(curves, options.surfaces, count, options.slide_by)
    kind = Landmarks(read_pairs(options.pairs, count), sliders)
    names, described = describe_specimens(context, shapes, options.specimens)
    if described.columns.empty:
        raise InputError(
            "The landmarks come with no groups; give a table of id and group with --specimens."
        )
    measured = completed_by_symmetry(shapes, kind)
    return Specimens(kind, measured, shapes.missing.sum(axis=1), names, described, shapes)


def _traits(options: AssignOptions, context: Context) -> Specimens:
    if any(file is not None for file in (options.pairs, options.sliders, options.surfaces)):
        raise InputError("--pairs, --sliders and --surfaces are for landmarks; omit them here.")
    tables = [context.read(TraitTable, source) for source in options.data]
    frame = _stacked(tables)
    names = row_names(TraitTable(frame, labels=tables[0].labels))
    numeric = [name for name in tables[0].numeric if frame[name].dtype.kind == "f"]
    asked = {name_key(name) for name in (options.group, *options.remove, options.individual)}
    measurements = [n for n in numeric if name_key(n) not in (*asked, *_INDIVIDUAL_COLUMNS)]
    described = read_cells(frame.assign(**dict.fromkeys(measurements, "")))
    if tables[0].species is not None and name_key(options.group) == "species":
        described = described.drop(columns=[c for c in described if name_key(c) == "species"])
        described["species"] = [s for t in tables for s in t.species or [""] * len(t.frame)]
    if options.specimens is not None:
        _, rows = matched_rows(context, [names], options.specimens)
        own = [name for name in described if match_names([name], list(rows)) == [-1]]
        described = pd.concat([rows, described[own]], axis=1)
    roles = [options.group, *options.remove, individual_column(options, list(described))]
    taken = {name_key(role) for role in roles if role}
    numeric = [name for name in numeric if name_key(name) not in taken]
    wanted = [find_name(name, numeric, "numeric trait") for name in options.traits] or numeric
    if not wanted:
        raise InputError(f"{origin(options.data[0])} has no measurements; give numeric columns.")
    values = frame[wanted].to_numpy(float)
    kind = Traits(tuple(wanted), ~(values <= 0).any(axis=0))
    return Specimens(kind, values, np.isnan(values).sum(axis=1), names, described)


def _stacked(tables: Sequence[TraitTable]) -> pd.DataFrame:
    """Tables one below the other, in the first one's spelling of the columns."""
    first, frames = tables[0], []
    known = list(first.frame)
    for table in tables:
        places = zip(table.frame, match_names(table.frame, known), strict=True)
        spelling = {name: known[at] for name, at in places if at >= 0}
        texts = [n for n in spelling if spelling[n] in first.numeric and n not in table.numeric]
        extra = [n for n in table.numeric if n not in spelling]
        if texts or (extra and set(first.numeric) - set(spelling.values())):
            raise InputError(
                f"The tables differ in their traits ({listing(texts or extra)}); give them the "
                "same headings, with numbers below."
            )
        frames.append(table.frame.rename(columns=spelling))
    return pd.concat(frames, ignore_index=True)
