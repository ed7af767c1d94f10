"""Running ``assign``."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from traitwise import Choice, Context, InputError, Ints, Result, listing
from traitwise_plugins.studies.assign import scoring
from traitwise_plugins.studies.assign.design import make_rules, split_specimens
from traitwise_plugins.studies.assign.inputs import read_specimens
from traitwise_plugins.studies.assign.options import AssignOptions
from traitwise_plugins.studies.assign.protocol import HeldOut, Sample, Tuned, held_out, tune
from traitwise_plugins.studies.assign.references import References
from traitwise_plugins.studies.assign.saving import write_model
from traitwise_plugins.studies.assign.sweeps import Rules, has_closed_form, sweep
from traitwise_plugins.studies.assign.unknowns import (
    Unknowns,
    assignment_tables,
    assignment_verdicts,
)
from traitwise_plugins.studies.assign.variables import Landmarks

if TYPE_CHECKING:
    from traitwise.report import Report

_MOST_TO_LEAVE_OUT = 200
_FOLDS, _SHUFFLE_FOLDS = 10, 5
#: Held-out assignments enough to know the chance level within about a point.
_SHUFFLED_SPECIMENS = 2000
#: Some hours of arithmetic.
_MOST_OPERATIONS = 1e14


def run(options: AssignOptions, context: Context) -> Result:
    specs = options.classifier or ("lda",)
    classifiers = [context.choose("classifier", spec) for spec in specs]
    specimens = read_specimens(options, context)
    sample, unknown = split_specimens(specimens, options, context)
    folds, shuffles = _effort(sample, classifiers, options)
    rules = make_rules(sample, options, context)
    references, variables = sample.everyone(specimens.measured[unknown])
    names = tuple(np.array(specimens.names, dtype=object)[unknown])
    unknowns = Unknowns(names, variables, specimens.gaps[unknown])
    tuned, *rivals = (tune(references, classifier, rules) for classifier in classifiers)
    if options.components not in (None, tuned.k):
        context.note(f"The references allow only {tuned.k:,} components, so that many were used.")
    _cite_steps(context, sample, tuned)

    runs = [(classifier, sample.groups) for classifier in classifiers]
    nested, dealt = held_out(context, sample, rules, runs, folds, "Nested validation")
    tables = assignment_tables(sample, references, tuned, unknowns)
    for classifier, rival in zip(classifiers[1:], rivals, strict=True):
        assigned = rival.probabilities(variables).argmax(axis=1)
        tables["assignments"][f"by_{classifier.label}"] = np.array(sample.group_names)[assigned]
    tables |= {
        "error_by_components": _error_by_components(references, classifiers[0], rules, tuned),
        "confusion": scoring.confusion(
            nested[0].probabilities, sample.groups[sample.individuals], sample.group_names
        ),
        "classifiers": _comparison(sample, classifiers, [tuned, *rivals], nested),
        "held_out": _held_out_table(sample, nested[0], dealt),
    }
    summary: dict[str, Any] = {
        **scoring.scores(nested[0].probabilities, sample.groups, sample.individuals),
        "chance_error_rate": _chance_level(context, sample, rules, shuffles),
        "lowest_inner_error_rate": float(tuned.chosen.errors.min() / tuned.chosen.individuals),
        "components": tuned.k,
        "allometry": tuned.chosen.allometry,
        "removed": list(sample.confounders),
        "classifier": classifiers[0].label,
        "priors": dict(zip(sample.group_names, rules.priors.tolist(), strict=True)),
        "references": len(references),
        "unknowns": len(names),
        "folds": folds,
        "shuffles": shuffles,
    }

    def make_report() -> "Report":
        from traitwise_plugins.studies.assign.report import build_report

        return build_report(sample, references, tuned, unknowns, tables, summary, rules)

    verdicts = [*_error_verdicts(summary), *assignment_verdicts(tables["assignments"])]
    writer = partial(write_model, context, sample, specimens.shapes, specs[0], rules, summary)
    return Result(tables, summary, verdicts, make_report, {"model.traitwise": writer})


def _effort(
    sample: Sample, classifiers: Sequence[Choice], options: AssignOptions
) -> tuple[int, int]:
    """The numbers of outer folds and of shuffles; a job that could not finish is refused."""
    count, width = len(sample.groups), sample.measured[0].size
    quick = count <= _MOST_TO_LEAVE_OUT and all(map(has_closed_form, classifiers))
    folds = min(options.folds or (count if quick else _FOLDS), count)
    shuffles = options.shuffles
    if shuffles is None:
        shuffles = min(max(_SHUFFLED_SPECIMENS // count, 2), 20)
    fits = folds * len(classifiers) + shuffles * _SHUFFLE_FOLDS
    if (
        fits * count * min(count, width) * (width + 100 * len(sample.group_names))
        > _MOST_OPERATIONS
    ):
        raise InputError(
            f"{fits:,} fits to {count:,} references in {len(sample.group_names):,} groups would "
            "take many hours; lower --folds or --shuffles, or raise --min-group."
        )
    return folds, shuffles


def _cite_steps(context: Context, sample: Sample, tuned: Tuned) -> None:
    has_landmarks = isinstance(sample.kind, Landmarks)
    steps = {
        "fill-landmarks": has_landmarks and np.isnan(sample.measured).any(),
        "procrustes": has_landmarks,
        "burnaby": any(found.allometry for found in tuned.sweeps),
    }
    for name in filter(steps.get, steps):
        context.choose("transformer", name)


def _chance_level(context: Context, sample: Sample, rules: Rules, shuffles: int) -> float | None:
    if not shuffles:
        return None
    rng, lda = np.random.default_rng([rules.seed, 1]), context.choose("classifier", "lda")
    runs = [(lda, rng.permutation(sample.groups)) for _ in range(shuffles)]
    results, _ = held_out(context, sample, rules, runs, _SHUFFLE_FOLDS, "Shuffled labels")
    paired = zip(results, runs, strict=True)
    return float(
        np.mean([scoring.errors(r.probabilities, g, sample.individuals) for r, (_, g) in paired])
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
    sample: Sample, classifiers: Sequence[Choice], tuned: Sequence[Tuned], nested: Sequence[HeldOut]
) -> pd.DataFrame:
    wrong = [scoring.errors(run.probabilities, sample.groups, sample.individuals) for run in nested]
    return pd.DataFrame(
        {
            "classifier": classifier.label,
            **scoring.scores(run.probabilities, sample.groups, sample.individuals),
            "components": choice.k,
            "allometry": choice.chosen.allometry,
            "p_against_first": scoring.sign_test(wrong[0], wrong[at]) if at else np.nan,
        }
        for at, (classifier, choice, run) in enumerate(zip(classifiers, tuned, nested, strict=True))
    )


def _held_out_table(sample: Sample, run: HeldOut, folds: Ints) -> pd.DataFrame:
    names = np.array(sample.group_names, dtype=object)
    return pd.DataFrame(
        {
            "id": sample.names,
            "group": names[sample.groups[sample.individuals]],
            "assigned": names[run.probabilities.argmax(axis=1)],
            **{f"p_{name}": run.probabilities[:, at] for at, name in enumerate(names)},
            "fold": folds + 1,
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
        + (f", after removing {listing(removed)}." if removed else ", with no correction."),
    ]
    if chance is not None and summary["error_upper"] >= chance:
        verdicts.append("That may be no better than chance, so do not rely on these assignments.")
    return verdicts
