"""The audit study: from the published protocol down to the honest figure."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import attrs
import pandas as pd

from traitwise import Context, InputError, Result, offers
from traitwise_plugins.evaluation.pipeline import choose_pipeline
from traitwise_plugins.evaluation.posing import pose
from traitwise_plugins.evaluation.schemes import plan, usual_splitters
from traitwise_plugins.evaluation.validation import HeldOut, validate
from traitwise_plugins.studies.audit.leaks import leaky_scores
from traitwise_plugins.studies.audit.options import AuditOptions
from traitwise_plugins.studies.audit.report import make_report

_LEAKS = (
    "residuals in the meta layer",
    "imputed cells scored",
    "imputer and base layer fitted outside the folds",
)
#: The leaks that each protocol still has.
PROTOCOLS = {
    name: "; ".join(_LEAKS[removed:])
    for removed, name in enumerate(["published", "no-residuals", "measured-only", "honest"])
}


def run(options: AuditOptions, context: Context) -> Result:
    model = choose_pipeline(context, options.model, options.imputer)
    tree = None if options.tree is None else context.tree(options.tree)
    task = pose(options, context, tree, options.policy)
    supplies: dict[str, Any] = {"tree": task.tree, "random_state": options.seed}
    if not offers(model.regressor(**supplies).estimator, "fit_bases"):
        raise InputError(
            f"audit needs a stack, and {model.predictor.label} is not one; give --model one of sm1 "
            "to sm5 or stack(base=[...], meta=...), or score it with compare."
        )
    specs = {f"{name}(folds={options.folds})": name for name in usual_splitters(task)}
    schemes = [attrs.evolve(s, label=specs[s.label]) for s in plan(task, list(specs), context)]
    held_out = validate(context, task, [model], schemes).held_out
    for each in held_out:
        if each.errors:
            raise InputError(f"{model.label} failed on {each.target}: {each.errors[0]}")
    by_rows = [each for each in held_out if each.scheme is schemes[0]]
    leaky = leaky_scores(context, task.data, by_rows, model, supplies)

    def names(each: HeldOut) -> dict[str, str]:
        about = {"trait": each.target, "scale": task.scale(each.target)}
        return {"splitter": each.scheme.label, "model": model.predictor.label, **about}

    metrics = pd.DataFrame(
        names(each) | scores | {"protocol": protocol, "leaks": PROTOCOLS[protocol]}
        for each, found in zip(by_rows, leaky, strict=True)
        for protocol, scores in (found | {"honest": each.scores(0)}).items()
    )
    transfer = pd.DataFrame(names(each) | each.scores(0) for each in held_out)

    summary = {"targets": task.targets, "model": model.label, "protocols": PROTOCOLS}
    tables = {"metrics": metrics, "transfer": transfer}
    report = partial(make_report, metrics, transfer, model, options.folds)
    return Result(tables, summary, list(_verdicts(metrics)), report)


def _verdicts(metrics: pd.DataFrame) -> Iterator[str]:
    for trait, rows in metrics.groupby("trait", sort=False):
        published, honest = rows.iloc[0], rows.iloc[-1]
        yield (
            f"{trait}: the honest figure is r = {honest.r:.2f} (R² {honest.r2:.2f}). The published "
            f"protocol, which leaks, would claim r = {published.r:.2f} (R² {published.r2:.2f})."
        )
    yield "Quote only the honest figures; the others show what each shortcut invents."
