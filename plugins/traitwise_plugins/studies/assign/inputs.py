"""Reading the specimens: what was measured on each, and what is said about it."""

from collections.abc import Callable, Sequence
from itertools import compress

import attrs
import numpy as np
import pandas as pd

from traitwise import (
    Bools,
    Context,
    Floats,
    InputError,
    Ints,
    Shapes,
    TraitTable,
    find_name,
    listing,
    match_names,
    name_key,
)
from traitwise_methods.assignment.variables import Landmarks, Traits
from traitwise_plugins.readers.landmarks.base import origin
from traitwise_plugins.readers.landmarks.sources import holds_shapes
from traitwise_plugins.readers.landmarks.specimens import id_columns, matched_rows
from traitwise_plugins.readers.tables.cells import read_cells
from traitwise_plugins.studies.assign.options import AssignOptions
from traitwise_plugins.studies.drawing.landmarks import ShapeSketch
from traitwise_plugins.studies.landmarks.aligner import Aligner
from traitwise_plugins.studies.landmarks.sketching import sketcher
from traitwise_plugins.studies.landmarks.specimens import read_specimens


@attrs.frozen(eq=False)
class AssignInputs:
    """References and unknowns together.

    Attributes:
        measured: Landmarks, completed by symmetry where that was possible, or traits.
        gaps: How many landmarks or traits each specimen lacked.
        described: Their groups and whatever else is said of them, as text.
        shapes: The landmarks as read, if it is not a table.
        aligner: How they are superimposed.
        sketch: How to draw their mean.
    """

    kind: Landmarks | Traits
    measured: Floats
    gaps: Ints
    names: tuple[str, ...]
    described: pd.DataFrame
    shapes: Shapes | None = None
    aligner: Aligner | None = None
    sketch: Callable[[Floats], ShapeSketch] | None = None

    def take(self, rows: Bools) -> "AssignInputs":
        """Some of the specimens, without their landmarks as read."""
        names = tuple(compress(self.names, rows))
        return AssignInputs(
            self.kind, self.measured[rows], self.gaps[rows], names, self.described[rows]
        )


def read_inputs(options: AssignOptions, context: Context) -> AssignInputs:
    """All the data sources as one set."""
    shaped = {holds_shapes(context, source) for source in options.data}
    if len(shaped) != 1:
        raise InputError(
            "Give DATA as landmarks or as tables of traits, not both or neither; a table that "
            "describes the specimens goes after --specimens."
        )
    return _landmarks(options, context) if shaped.pop() else _traits(options, context)


def row_names(table: TraitTable) -> tuple[str, ...]:
    """Each row's id, or its number if it has none."""
    frame = table.frame
    unique = [name for name in table.labels if frame[name].is_unique and frame[name].notna().all()]
    distinct = [name for name in table.categorical if frame[name].is_unique]
    columns = [*id_columns([*table.labels, *distinct]), *unique]
    names = frame[columns[0]].fillna("") if columns else [""] * len(frame)
    return tuple(name or str(row) for row, name in enumerate(names, 1))


def _landmarks(options: AssignOptions, context: Context) -> AssignInputs:
    if options.traits:
        raise InputError("--traits chooses among the columns of a table; omit it for landmarks.")
    found = read_specimens(context, options, options.data)
    shapes, described = found.shapes, found.described
    if described.columns.empty:
        raise InputError(
            "The landmarks come with no groups; give a table of id and group with --specimens."
        )
    kind, gaps = Landmarks(found.aligner.run), shapes.missing.sum(axis=1)
    return AssignInputs(
        kind,
        found.points,
        gaps,
        found.names,
        described,
        shapes,
        found.aligner,
        sketcher(options, found),
    )


def _traits(options: AssignOptions, context: Context) -> AssignInputs:
    if any(file is not None for file in (options.pairs, options.sliders, options.surfaces)):
        raise InputError("--pairs, --sliders and --surfaces are for landmarks; omit them here.")
    tables = [context.table(source) for source in options.data]
    units = {name: tables[0].units.get(name, "") for name in tables[0].numeric}
    tables[1:] = [table.in_units(units) for table in tables[1:]]
    context.note(*(finding for table in tables for finding in table.findings))
    frame = _stacked(tables)
    names = row_names(TraitTable(frame, labels=tables[0].labels))
    numeric = [name for name in tables[0].numeric if frame[name].dtype.kind == "f"]
    asked = {name_key(name) for name in (options.group, *options.remove, options.individual)}
    measurements = [name for name in numeric if name_key(name) not in asked]
    described = read_cells(frame.assign(**dict.fromkeys(measurements, "")))
    if tables[0].species is not None and name_key(options.group) == "species":
        described = described.drop(columns=[c for c in described if name_key(c) == "species"])
        described["species"] = [s for t in tables for s in t.species or [""] * len(t.frame)]
    if options.specimens is not None:
        _, rows = matched_rows(context, [names], options.specimens, options.id_column)
        own = [name for name in described if match_names([name], list(rows)) == [-1]]
        described = pd.concat([rows, described[own]], axis=1)
    wanted = [find_name(name, numeric, "numeric trait") for name in options.traits] or measurements
    if not wanted:
        raise InputError(f"{origin(options.data[0])} has no measurements; give numeric columns.")
    for table in tables:
        table.require([name for name in wanted if name in table.frame])
    values = frame[wanted].to_numpy(float)
    kind = Traits(tuple(wanted), ~(values <= 0).any(axis=0), {name: units[name] for name in wanted})
    return AssignInputs(kind, values, np.isnan(values).sum(axis=1), names, described)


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
