"""Running ``assign``."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from traitwise import Choice, Context, InputError, Result, listing, offers
from traitwise_plugins.evaluation import class_scores
from traitwise_plugins.studies.assign.design import make_rules, split_specimens
from traitwise_plugins.studies.assign.inputs import read_inputs
from traitwise_plugins.studies.assign.options import USUAL_CLASSIFIER, AssignOptions
from traitwise_plugins.studies.assign.protocol import (
    HeldOut,
    ReferenceCollection,
    Tuned,
    held_out,
    tune,
)
from traitwise_plugins.studies.assign.references import References
from traitwise_plugins.studies.assign.saving import write_model
from traitwise_plugins.studies.assign.sweeps import Rules, sweep
from traitwise_plugins.studies.assign.unknowns import (
    Unknowns,
    assignment_tables,
    assignment_verdicts,
    require_sizes,
)

if TYPE_CHECKING:
    from traitwise.report import Report

_MOST_TO_LEAVE_OUT = 200
_FOLDS, _SHUFFLE_FOLDS = 10, 5
#: Held-out assignments enough to know the chance level within about a point.
_SHUFFLED_SPECIMENS = 2000
#: Some hours of arithmetic.
_MOST_OPERATIONS = 1e14


def run(options: AssignOptions, context: Context) -> Result:
    specs = options.classifier or (USUAL_CLASSIFIER,)
    classifiers = [context.choose("classifier", spec) for spec in specs]
    specimens = read_inputs(options, context)
    collection, new = split_specimens(specimens, options, context)
    folds, shuffles = _effort(collection, classifiers, options)
    rules = make_rules(collection, options, context)
    references, variables = collection.everyone(new.measured)
    unknowns = Unknowns(new.names, variables, new.gaps)
    tuned, *rivals = (tune(references, classifier, rules) for classifier in classifiers)
    if options.components not in (None, tuned.k):
        context.note(f"The references allow only {tuned.k:,} components, so that many were used.")

    if specimens.shapes is not None:
        require_sizes(references, tuned, unknowns, specimens.shapes)
    runs = [(classifier, collection.groups) for classifier in classifiers]
    nested = held_out(context, collection, rules, runs, folds, "Nested validation")
    tables = assignment_tables(collection, references, tuned, unknowns)
    for classifier, rival in zip(classifiers[1:], rivals, strict=True):
        assigned = rival.probabilities(variables).argmax(axis=1)
        tables["assignments"][f"by_{classifier.label}"] = np.array(collection.group_names)[assigned]
    tables |= {
        "error_by_components": _error_by_components(references, classifiers[0], rules, tuned),
        "confusion": class_scores.confusion(
            nested[0].probabilities,
            collection.groups[collection.individuals],
            collection.group_names,
        ),
        "classifiers": _comparison(collection, classifiers, [tuned, *rivals], nested),
        "held_out": _held_out_table(collection, nested[0]),
    }
    summary: dict[str, Any] = {
        **class_scores.scores(nested[0].probabilities, collection.groups, collection.individuals),
        "chance_error_rate": _chance_level(context, collection, classifiers[0], rules, shuffles),
        "lowest_inner_error_rate": float(tuned.chosen.errors.min() / tuned.chosen.individuals),
        "components": tuned.k,
        "allometry": tuned.chosen.allometry,
        "use_size": options.use_size,
        "removed": list(collection.confounders),
        "classifier": classifiers[0].label,
        "priors": dict(zip(collection.group_names, rules.priors.tolist(), strict=True)),
        "references": len(references),
        "unknowns": len(new.names),
        "folds": folds,
        "shuffles": shuffles,
    }

    def make_report() -> "Report":
        from traitwise_plugins.studies.assign.report import build_report

        return build_report(collection, references, tables, summary, rules, specimens.sketch)

    verdicts = [*_error_verdicts(summary), *assignment_verdicts(tables["assignments"])]
    writer = partial(write_model, context, options, collection, specimens.shapes, specs[0], summary)
    return Result(tables, summary, verdicts, make_report, {"model.traitwise": writer})


def _effort(
    collection: ReferenceCollection, classifiers: Sequence[Choice], options: AssignOptions
) -> tuple[int, int]:
    """The numbers of outer folds and of shuffles; a job that could not finish is refused."""
    count, width = len(collection.groups), collection.measured[0].size
    quick = count <= _MOST_TO_LEAVE_OUT and all(offers(c.build(), "sweep") for c in classifiers)
    folds = min(options.folds or (count if quick else _FOLDS), count)
    shuffles = options.shuffles
    if shuffles is None:
        shuffles = min(max(_SHUFFLED_SPECIMENS // count, 2), 20)
    fits = folds * len(classifiers) + shuffles * _SHUFFLE_FOLDS
    if (
        fits * count * min(count, width) * (width + 100 * len(collection.group_names))
        > _MOST_OPERATIONS
    ):
        raise InputError(
            f"{fits:,} fits to {count:,} references in {len(collection.group_names):,} groups "
            "would take many hours; lower --folds or --shuffles, or raise --min-group."
        )
    return folds, shuffles


def _chance_level(
    context: Context,
    collection: ReferenceCollection,
    classifier: Choice,
    rules: Rules,
    shuffles: int,
) -> float | None:
    if not shuffles:
        return None
    # Chance is the same for every classifier, so a slow one need not be the one to find it.
    if not offers(classifier.build(), "sweep"):
        classifier = context.choose("classifier", USUAL_CLASSIFIER)
    rng = np.random.default_rng([rules.seed, 1])
    runs = [(classifier, rng.permutation(collection.groups)) for _ in range(shuffles)]
    results = held_out(context, collection, rules, runs, _SHUFFLE_FOLDS, "Shuffled labels")
    paired = zip(results, runs, strict=True)
    return float(
        np.mean(
            [
                class_scores.errors(r.probabilities, g, collection.individuals)
                for r, (_, g) in paired
            ]
        )
    )


def _error_by_components(
    references: References, classifier: Choice, rules: Rules, tuned: Tuned
) -> pd.DataFrame:
    sweeps = [(found, bool(references.confounders)) for found in tuned.sweeps]
    if references.confounders:
        kept = (sweep(references, classifier, rules, a, remove=False) for a in rules.allometry)
        sweeps += [(found, False) for found in kept if found]
    curves = (
        {
            "components": found.ks,
            "allometry": found.allometry,
            "confounder_removed": removed,
            "errors": found.errors,
            "error_rate": found.errors / found.individuals,
            "brier": found.brier,
            "chosen": (found.ks == tuned.k) & (found is tuned.chosen),
        }
        for found, removed in sweeps
    )
    return pd.concat(map(pd.DataFrame, curves), ignore_index=True)


def _comparison(
    collection: ReferenceCollection,
    classifiers: Sequence[Choice],
    tuned: Sequence[Tuned],
    nested: Sequence[HeldOut],
) -> pd.DataFrame:
    wrong = [
        class_scores.errors(run.probabilities, collection.groups, collection.individuals)
        for run in nested
    ]
    return pd.DataFrame(
        {
            "classifier": classifier.label,
            **class_scores.scores(run.probabilities, collection.groups, collection.individuals),
            "components": choice.k,
            "allometry": choice.chosen.allometry,
            "p_against_first": class_scores.sign_test(wrong[0], wrong[at]) if at else np.nan,
        }
        for at, (classifier, choice, run) in enumerate(zip(classifiers, tuned, nested, strict=True))
    )


def _held_out_table(collection: ReferenceCollection, run: HeldOut) -> pd.DataFrame:
    names = np.array(collection.group_names, dtype=object)
    return pd.DataFrame(
        {
            "id": collection.names,
            "group": names[collection.groups[collection.individuals]],
            "assigned": names[run.probabilities.argmax(axis=1)],
            **{f"p_{name}": run.probabilities[:, at] for at, name in enumerate(names)},
            "fold": run.fold,
            "components": run.components,
            "allometry": run.allometry,
        }
    )


def _error_verdicts(summary: dict[str, Any]) -> list[str]:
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
