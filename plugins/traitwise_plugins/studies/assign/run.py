"""Sort the specimens, assign the unknowns, and validate the whole procedure."""

from functools import partial
from typing import Any

from traitwise import Context, Result
from traitwise_methods.assignment import Assignment, validate
from traitwise_methods.assignment.validation import effort
from traitwise_plugins.evaluation.folds import cross_predict
from traitwise_plugins.studies.assign import report
from traitwise_plugins.studies.assign.design import make_rules, split_specimens
from traitwise_plugins.studies.assign.inputs import read_inputs
from traitwise_plugins.studies.assign.options import USUAL_CLASSIFIER, AssignOptions
from traitwise_plugins.studies.assign.saving import write_model


def run(options: AssignOptions, context: Context) -> Result:
    specs = options.classifier or (USUAL_CLASSIFIER,)
    classifiers = [context.choose("classifier", spec) for spec in specs]
    specimens = read_inputs(options, context)
    collection, new = split_specimens(specimens, options, context)
    folds, shuffles = effort(collection, classifiers, options.folds, options.shuffles)
    rules = make_rules(collection, options, context)

    found = Assignment.of(collection, classifiers[0], rules, new.names, new.measured, new.gaps)
    rivals = [found.by(classifier) for classifier in classifiers[1:]]
    if options.components not in (None, k := found.tuned.k):
        context.note(f"The references allow only {k:,} components, so that many were used.")
    if specimens.shapes is not None:
        found.require_sizes(specimens.shapes)
    run_folds = partial(cross_predict, context)
    validation = validate(found, *rivals, folds=folds, shuffles=shuffles, run_folds=run_folds)

    by_rivals = {f"by_{each.classifier.label}": each.assignments["assigned"] for each in rivals}
    tables = found.tables() | {
        "assignments": found.assignments.assign(**by_rivals),
        "error_by_components": found.error_by_components(),
        "confusion": validation.confusion,
        "classifiers": validation.classifiers,
        "held_out": validation.held_out,
    }
    inner = found.tuned.chosen
    summary: dict[str, Any] = {
        **validation.scores,
        "chance_error_rate": validation.chance,
        "lowest_inner_error_rate": float(inner.errors.min() / inner.individuals),
        "components": k,
        "allometry": inner.allometry,
        "use_size": options.use_size,
        "removed": list(collection.confounders),
        "classifier": classifiers[0].label,
        "priors": dict(zip(collection.group_names, rules.priors.tolist(), strict=True)),
        "references": len(collection.groups),
        "unknowns": len(new.names),
        "folds": folds,
        "shuffles": shuffles,
    }
    return Result(
        tables,
        summary,
        [*report.error_verdicts(summary), *report.assignment_verdicts(found.assignments)],
        partial(report.build_report, found, specimens, tables, summary),
        {
            "model.traitwise": partial(
                write_model, context, options, collection, specimens, specs[0], summary
            )
        },
    )
