"""Saved references, and ``apply``.

A model holds the references as measured and the choices made. Fitting it again takes a moment, so
that is how it is opened, and it does not depend on any library's classes.
"""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
import pandas as pd

from traitwise import (
    Context,
    Floats,
    Input,
    InputError,
    Result,
    SavedModel,
    Shapes,
    find_name,
    listing,
    match_names,
    option,
)
from traitwise_methods.assignment import Assignment
from traitwise_methods.assignment.references import ReferenceCollection
from traitwise_methods.assignment.sweeps import Rules
from traitwise_methods.assignment.variables import Landmarks, Traits
from traitwise_plugins.readers.landmarks.base import origin
from traitwise_plugins.readers.landmarks.joining import joined
from traitwise_plugins.readers.landmarks.screening import screened
from traitwise_plugins.readers.landmarks.sources import prepared
from traitwise_plugins.readers.landmarks.specimens import describe_specimens
from traitwise_plugins.studies.assign.design import chosen_steps
from traitwise_plugins.studies.assign.inputs import AssignInputs, row_names
from traitwise_plugins.studies.assign.options import AssignOptions
from traitwise_plugins.studies.assign.report import assignment_verdicts, build_applied_report
from traitwise_plugins.studies.landmarks.aligner import Aligner
from traitwise_plugins.studies.landmarks.specimens import completed_by_symmetry

if TYPE_CHECKING:
    from traitwise_plugins.studies.apply.options import ApplyOptions

_CARRIED = ("error_rate", "error_lower", "error_upper", "components", "allometry", "priors")
#: The options that name a transformer. A model of format 1 lacks them, and had the defaults.
_STEPS = ("fill", "superimpose", "size_correction", "removal", "reduction")


def write_model(
    context: Context,
    options: AssignOptions,
    collection: ReferenceCollection,
    specimens: AssignInputs,
    classifier: option.ComponentSpec,
    summary: Mapping[str, Any],
    path: Path,
) -> None:
    """Save the references with the choices that were made."""
    kind, shapes, aligner = collection.kind, specimens.shapes, specimens.aligner
    steps = {name: getattr(options, name) for name in _STEPS}
    recipe = {key: summary[key] for key in _CARRIED} | {
        "classifier": str(classifier),
        "steps": {name: str(spec) for name, spec in steps.items()},
        "transform": [str(spec) for spec in options.transform],
        "seed": options.seed,
        "use_size": options.use_size,
        "levels": collection.levels,
        "forced": options.components is not None,
    }
    if isinstance(kind, Traits):
        recipe["traits"] = dict(zip(kind.names, kind.logged.tolist(), strict=True))
        recipe["units"] = dict(kind.units)
    elif shapes is not None and aligner is not None:
        recipe["landmarks"] = {
            "dimensions": shapes.coordinates.shape[2],
            "names": shapes.landmark_names,
            "pairs": aligner.pairs + 1,
            "sliders": aligner.sliders.curves + 1,
            "surfaces": aligner.sliders.surfaces + 1,
            "slide_by": aligner.sliders.criterion,
            "mirrored": options.mirrored,
        }
    measured = pd.DataFrame(collection.measured.reshape(len(collection.names), -1))
    confounders = {f"remove {name}": values for name, values in collection.confounders.items()}
    tables = {
        "measurements": measured.rename(columns=str),
        "specimens": pd.DataFrame({"id": collection.names, "individual": collection.individuals}),
        "individuals": pd.DataFrame({"group": collection.groups, **confounders}),
    }
    components = [classifier, *steps.values(), *options.transform]
    SavedModel("assign", recipe, tables, components).write(path)
    context.say(f"{path.name} contains the reference specimens; share it only as you would them.")


def apply(saved: SavedModel, options: "ApplyOptions", context: Context) -> Result:
    """Assign every specimen given to the groups of a saved model."""
    try:
        collection, aligner, rules = _restored(saved, context)
        summary = {key: saved.recipe[key] for key in (*_CARRIED, "classifier")}
        expected = (
            f"In validation, {summary['error_rate']:.1%} of the references were assigned wrongly "
            f"(95% interval {summary['error_lower']:.1%} to {summary['error_upper']:.1%})."
        )
        k, settings = int(summary["components"]), saved.recipe.get("landmarks", {})
    except (LookupError, TypeError, ValueError, AttributeError):
        raise InputError(f"{options.model} is damaged; run assign again.") from None
    classifier = context.choose("classifier", saved.component(str(summary["classifier"])))
    assign = partial(Assignment.of, collection, classifier, rules)
    if isinstance(collection.kind, Traits):
        found = assign(*_new_traits(collection.kind, options, context))
    elif aligner is not None:
        names, shapes = _new_shapes(collection, settings, options, context)
        found = assign(
            names, completed_by_symmetry(shapes, aligner.pairs), shapes.missing.sum(axis=1)
        )
        found.require_sizes(shapes)
    if k in found.tuned.chosen.ks:
        found = attrs.evolve(found, tuned=attrs.evolve(found.tuned, k=k))
    tables = found.tables()
    return Result(
        tables,
        summary | {"unknowns": len(found.names)},
        [*assignment_verdicts(found.assignments), expected],
        partial(build_applied_report, found, aligner, tables, summary),
    )


def inputs(saved: SavedModel) -> list[Input]:
    """The traits that a model asks for, with the references' ranges; none for landmarks."""
    measured, units = saved.tables["measurements"], saved.recipe.get("units", {})
    ranges = zip(saved.recipe.get("traits", ()), measured.min(), measured.max(), strict=False)
    return [
        Input(name, units.get(name, ""), (low, high)) for name, low, high in ranges if low < high
    ]


def _restored(
    saved: SavedModel, context: Context
) -> tuple[ReferenceCollection, Aligner | None, Rules]:
    recipe, tables = saved.recipe, saved.tables
    measured = tables["measurements"].to_numpy(float)
    steps = {name: saved.component(text) for name, text in recipe.get("steps", {}).items()}
    transform = [saved.component(text) for text in recipe.get("transform", ())]
    options = AssignOptions(
        (), seed=recipe["seed"], transform=transform, use_size=bool(recipe.get("use_size")), **steps
    )
    kind: Traits | Landmarks
    aligner = None
    if "traits" in recipe:
        traits, units = recipe["traits"], recipe.get("units", {})
        logged = np.array(list(traits.values()), dtype=bool)
        kind = Traits(tuple(traits), logged, {name: units.get(name, "") for name in traits})
        measured = measured.reshape(len(measured), len(kind.names))
    else:
        given = recipe["landmarks"]
        shapes = Shapes(measured.reshape(len(measured), -1, given["dimensions"]))
        # As arrays, so that a model file cannot name a path to read.
        numbers: dict[str, Any] = {
            n: np.array(given[n], int) for n in ("pairs", "sliders", "surfaces") if given[n]
        }
        options = attrs.evolve(options, slide_by=given["slide_by"], **numbers)
        aligner = Aligner.chosen(context, options, shapes)
        kind, measured = Landmarks(aligner.run), shapes.coordinates
    individuals = tables["specimens"]["individual"].to_numpy(int)
    groups, priors = tables["individuals"]["group"].to_numpy(int), recipe["priors"]
    if (
        len(individuals) != len(measured)
        or set(individuals) != set(range(len(groups)))
        or set(groups) != set(range(len(priors)))
    ):
        raise ValueError
    removed = tables["individuals"].drop(columns="group")
    collection = ReferenceCollection(
        kind,
        measured,
        tuple(tables["specimens"]["id"]),
        individuals,
        groups,
        tuple(priors),
        {name.removeprefix("remove "): removed[name].to_numpy() for name in removed},
        {name: tuple(levels) for name, levels in recipe["levels"].items()},
    )
    forced = int(recipe["components"]) if recipe["forced"] else None
    shares = np.array(list(priors.values()), dtype=float)
    allometry = (bool(recipe["allometry"]),)
    chosen = chosen_steps(context, options, allometry[0], bool(collection.confounders))
    return collection, aligner, Rules(shares, allometry, forced, chosen, options.seed)


def _new_shapes(
    collection: ReferenceCollection,
    settings: Mapping[str, Any],
    options: "ApplyOptions",
    context: Context,
) -> tuple[tuple[str, ...], Shapes]:
    if options.table is None:
        raise InputError("This model is of landmarks; give a landmark file in place of --set.")
    new = context.read(Shapes, options.table, screen=False)
    names, _ = describe_specimens(context, new, options.specimens)
    known = Shapes(
        collection.measured, collection.names, landmark_names=tuple(settings.get("names", ()))
    )
    both = joined({"the model": known, origin(options.table): new})
    shapes = screened(both, references=len(known))
    context.note(*shapes.findings)
    return names, prepared(context, shapes, settings.get("mirrored", "reflect"))


def _new_traits(
    kind: Traits, options: "ApplyOptions", context: Context
) -> tuple[tuple[str, ...], Floats]:
    source = pd.DataFrame([dict(options.set)]) if options.set else options.table
    table = context.table(source).in_units(kind.units)
    context.note(*table.findings)
    columns = list(table.frame)
    found = dict(zip(kind.names, match_names(kind.names, columns), strict=True))
    present = {name: columns[at] for name, at in found.items() if at >= 0}
    if texts := [column for column in present.values() if column not in table.numeric]:
        raise InputError(f"{listing(texts)} must be numbers; correct them, or leave them empty.")
    table.require(list(present.values()))
    if not present:
        raise InputError(
            f"{origin(source)} has none of the traits {listing(kind.names)}; add some."
        )
    if options.set:
        for name in set(columns) - set(present.values()):
            find_name(name, kind.names, "trait in the model")
    if absent := [name for name in kind.names if name not in present]:
        context.note(f"Traits of the model that were not given: {listing(absent, 30)}.")
    frame = table.frame[list(present.values())].set_axis(list(present), axis=1)
    values = frame.reindex(columns=kind.names).to_numpy(float)
    names = row_names(table)
    if (impossible := np.argwhere((values <= 0) & kind.logged)).size:
        row, trait = impossible[0]
        raise InputError(
            f"{kind.names[trait]} is {values[row, trait]:g} for specimen {names[row]}, but the "
            "model takes its logarithm; correct it, or leave it empty."
        )
    return names, values
