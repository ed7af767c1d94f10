"""The verdicts and report of ``assign``, and of applying its model."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from traitwise import Floats, listing
from traitwise.report import Block, Plot, Report, Section, Table
from traitwise_methods.assignment import Assignment
from traitwise_methods.assignment.sweeps import Rules
from traitwise_methods.assignment.variables import Traits
from traitwise_methods.groups import group_means
from traitwise_plugins.studies.assign import figures
from traitwise_plugins.studies.assign.inputs import AssignInputs
from traitwise_plugins.studies.drawing.landmarks import ShapeSketch
from traitwise_plugins.studies.landmarks.aligner import Aligner

Tables = Mapping[str, pd.DataFrame]
Summary = Mapping[str, Any]

_TITLE = "Assignment of specimens"
_MOST_POSTERIORS, _MOST_GROUP_COLUMNS = 3, 16
_MOST_ROWS = 200


def error_verdicts(summary: Summary) -> list[str]:
    """The validation in two or three sentences."""
    chance = summary["chance_error_rate"]
    removed = ["allometry"] * summary["allometry"] + summary["removed"]
    verdicts = [
        f"Expect {summary['error_rate']:.1%} of assignments to be wrong (95% interval "
        f"{summary['error_lower']:.1%} to {summary['error_upper']:.1%}, from "
        f"{summary['references']:,} references held out in turn)"
        + ("." if chance is None else f"; shuffled labels give {chance:.0%}."),
        f"Components used by {summary['classifier']}: {summary['components']:,}"
        + (f", after removing {listing(removed)}." if removed else ", with no correction.")
        + " Size is among the predictors." * summary["use_size"],
    ]
    if chance is not None and summary["error_upper"] >= chance:
        verdicts.append("That may be no better than chance, so do not rely on these assignments.")
    return verdicts


def assignment_verdicts(assignments: pd.DataFrame) -> list[str]:
    """The unknowns in a sentence or two."""
    if assignments.empty:
        return ["No specimen has an empty group, so there were no unknowns to assign."]
    counts = assignments["assigned"].value_counts()
    verdicts = [f"Assigned {listing(f'{n:,} to {name}' for name, n in counts.items()) or 'none'}."]
    incomplete = (assignments["missing"] > 0) & assignments["assigned"].notna()
    doubts = {
        "Unlike every group, so the posteriors mean little": assignments["flags"] == "atypical",
        "Assigned otherwise at some near-best number of components": assignments["stability"] < 1,
        "Incomplete, so go by their posteriors and not the error rate": incomplete,
        "Not assigned, as nothing was measured": assignments["flags"] == "unmeasured",
    }
    named = ((doubt, assignments["id"][rows]) for doubt, rows in doubts.items())
    return verdicts + [f"{doubt}: {listing(ids)}." for doubt, ids in named if len(ids)]


def build_report(
    found: Assignment, specimens: AssignInputs, tables: Tables, summary: Summary
) -> Report:
    sections = [
        _assignments(found, tables, summary),
        _validation(tables, summary),
        _choice(tables, summary),
        _differences(found, tables, specimens.sketch),
    ]
    methods = _preparation(found, specimens.aligner), _selection(summary, found.rules)
    return Report(_TITLE, sections, " ".join([*methods, _assignment(summary)]))


def build_applied_report(
    found: Assignment, aligner: Aligner | None, tables: Tables, summary: Summary
) -> Report:
    methods = f"{_preparation(found, aligner)} {_assignment(summary)}"
    return Report(_TITLE, [_assignments(found, tables, summary)], methods)


def _assignments(found: Assignment, tables: Tables, summary: Summary) -> Section:
    assignments = tables["assignments"]
    figure = figures.discriminant_figure(found, tables)
    caption = (
        "The specimens on the discriminant axes; unknowns have the colour of the group that they "
        "were assigned to. The axes were fitted to these references, so they look better "
        "separated than new specimens would."
    )
    blocks: list[Block] = [Plot("discriminant_axes", figure, caption)]
    if assignments.empty:
        return Section("The references", blocks)
    shown = assignments.head(_MOST_ROWS + 1).copy()
    posteriors = [f"p_{name}" for name in found.collection.group_names]
    if len(posteriors) > _MOST_POSTERIORS:
        shown.insert(2, "posterior", shown[posteriors].max(axis=1))
        shown, posteriors = shown.drop(columns=posteriors), ["posterior"]
    shown[[*posteriors, "typicality"]] = shown[[*posteriors, "typicality"]].map(_chance)
    shown["stability"] = shown["stability"].map("{:.0%}".format, na_action="ignore")
    blocks += [
        Table(
            shown,
            f"Posteriors assume that a specimen is from one of the groups, with priors of "
            f"{_priors(summary)}. Typicality is the chance that a true member would look as "
            "unusual, if the groups are normal; a few real members in 100 fall below 1%. "
            "Stability is the share of near-best numbers of components that agree.",
            _MOST_ROWS,
        ),
        Table(
            _by_components(tables["assignments_by_components"]),
            "Each assignment and its posterior at the near-best numbers of components, k, whose "
            "leave-out errors are in brackets.",
            _MOST_ROWS,
        ),
    ]
    return Section("Assignments", blocks)


def _by_components(long: pd.DataFrame) -> pd.DataFrame:
    width = max(long["components"].nunique(), 1)
    long = long.head(width * (_MOST_ROWS + 1))
    first = long.head(width)
    heads = [
        f"k = {k} ({e:.0%})" for k, e in zip(first["components"], first["error_rate"], strict=True)
    ]
    cells = [f"{a} {_chance(p)}" for a, p in zip(long["assigned"], long["posterior"], strict=True)]
    columns = {head: cells[at::width] for at, head in enumerate(heads)}
    return pd.DataFrame({"id": list(long["id"][::width]), **columns})


def _validation(tables: Tables, summary: Summary) -> Section:
    compared = tables["classifiers"]
    interval = compared["error_lower"].map("{:.1%} to ".format) + compared["error_upper"].map(
        "{:.1%}".format
    )
    shown = pd.DataFrame(
        {
            "classifier": compared["classifier"],
            "error rate": compared["error_rate"].map("{:.1%}".format),
            "95% interval": interval,
            "balanced accuracy": compared["balanced_accuracy"].map("{:.1%}".format),
            "Brier score": compared["brier"],
            "components": compared["components"],
        }
    )
    caption = "Nested validation: each reference was assigned by a run that never saw it."
    if len(shown) > 1:
        shown["P against the first"] = compared["p_against_first"]
        caption += (
            " All classifiers had the same folds, and P is from McNemar's test. Picking the best "
            "of them makes its error rate a little optimistic."
        )
    blocks: list[Block] = [Table(shown, caption)]
    if len(summary["priors"]) <= _MOST_GROUP_COLUMNS:
        confusion = tables["confusion"].rename(columns=lambda name: name.replace("_", " ", 1))
        blocks.append(Table(confusion, "Where the held-out references of each group went."))
    else:
        wrong = tables["held_out"].query("group != assigned").value_counts(["group", "assigned"])
        blocks.append(Table(wrong.reset_index(), "The commonest confusions.", 20))
    return Section("How far to trust them", blocks)


def _choice(tables: Tables, summary: Summary) -> Section:
    curves = tables["error_by_components"]
    figure = figures.error_figure(curves, summary["removed"], summary["error_rate"])
    caption = (
        f"The inner loop's errors. Their lowest, {summary['lowest_inner_error_rate']:.1%}, is the "
        f"best of many tries; the nested {summary['error_rate']:.1%} is the one to quote."
    )
    return Section("The number of components", [Plot("error_by_components", figure, caption)])


def _differences(
    found: Assignment, tables: Tables, sketch: Callable[[Floats], ShapeSketch] | None
) -> Section:
    collection, references = found.collection, found.references
    names, colours = collection.group_names, figures.group_colours(tables["discriminant_scores"])
    which = "groups" if len(colours) == len(names) else "coloured groups"
    means = group_means(references.values, references.groups)
    if isinstance(collection.kind, Traits):
        figure = figures.trait_figure(means, names, colours, collection.kind.names)
        plots = [Plot("trait_difference", figure, f"The traits in which the {which} differ most.")]
    elif sketch is not None:
        mean = means.mean(axis=0).reshape(collection.measured.shape[1:])
        changes = {name: means[names.index(name)] - mean.ravel() for name in colours}
        caption = f"The uncorrected mean shapes of the {which}, against the mean of all groups."
        plots = [sketch(mean).changes("shape_difference", mean, changes, caption)]
    return Section("How the groups differ", plots)


def _preparation(found: Assignment, aligner: Aligner | None) -> str:
    collection, steps = found.collection, found.rules.steps
    if aligner is None:
        start = (
            f"The {collection.measured.shape[1]:,} traits were standardised, positive ones as "
            "logarithms, and any gaps were estimated under a normal model."
        )
    else:
        _, landmarks, dimensions = collection.measured.shape
        filling = "by symmetry or else " if len(aligner.pairs) else ""
        sliders = aligner.sliders
        sliding = f", sliding semilandmarks by {sliders.criterion.replace('-', ' ')}"
        start = (
            f"Specimens of {landmarks:,} landmarks in {dimensions}D, with any missing ones "
            f"estimated {filling}by thin-plate spline, were superimposed on the references' "
            f"Procrustes mean{sliding if len(sliders.points) else ''}."
        )
    sized = " Log centroid size was added to the shape variables." * steps.use_size
    removed = [
        f"allometry (by the {steps.size_correction.label} method)"
    ] * found.tuned.chosen.allometry
    removed += collection.confounders
    corrected = f" The effects of {listing(removed)} were removed." if removed else ""
    return (
        f"{start}{sized}{corrected} The variables were reduced ({steps.reduction.label}), and a "
        f"classifier ({found.classifier.label}) was fitted to the first {found.tuned.k:,} "
        f"components of {len(collection.groups):,} reference individuals in "
        f"{len(collection.group_names):,} groups."
    )


def _selection(summary: Summary, rules: Rules) -> str:
    free = ["the number of components"] * (rules.components is None)
    free += ["whether to correct for allometry"] * (len(rules.allometry) > 1)
    chosen = f"Inner cross-validation chose {listing(free)}. " if free else ""
    alone = summary["folds"] == summary["references"]
    scheme = "leave-one-out" if alone else f"{summary['folds']}-fold"
    chance = f" The chance level is the error over {summary['shuffles']:,} label shuffles."
    return (
        f"{chosen}The error rate is from {scheme} validation that repeated every step without the "
        f"individuals being scored, with an exact interval."
        f"{chance if summary['shuffles'] else ''}"
    )


def _assignment(summary: Summary) -> str:
    return (
        f"Posteriors use priors of {_priors(summary)}, and were calibrated on held-out references. "
        "An incomplete specimen's were averaged over what its missing values might be. A specimen "
        "is atypical if the predictive probability of its uncorrected distance from the nearest "
        "group, on what was measured, is below 0.01."
    )


def _priors(summary: Summary) -> str:
    return listing(f"{share:.0%} for {name}" for name, share in summary["priors"].items())


def _chance(value: float) -> str:
    if pd.isna(value):
        return ""
    return "<0.1%" if value < 0.001 else ">99.9%" if value > 0.999 else f"{value:.1%}"
