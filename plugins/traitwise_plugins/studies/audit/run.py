"""The audit study: from the published protocol down to the honest figure."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pandas as pd

from traitwise import Context, InputError, Result
from traitwise_plugins.regressors.stack import Stack
from traitwise_plugins.studies.audit.leaks import leaky_scores
from traitwise_plugins.studies.audit.options import AuditOptions
from traitwise_plugins.studies.compare.cases import make_case, read_problem, usual_splitters
from traitwise_plugins.studies.compare.tables import score
from traitwise_plugins.studies.compare.trials import Plan, make_plan, run_plans
from traitwise_plugins.studies.prediction.models import choose_model

if TYPE_CHECKING:
    from traitwise.report import Report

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
    model = choose_model(context, options.model, options.imputer)
    problem, rows = read_problem(options, context)
    supplies: dict[str, Any] = {"tree": problem.tree, "random_state": options.seed}
    if not isinstance(model.regressor(**supplies).estimator, Stack):
        raise InputError(
            f"audit needs a stack, and {model.predictor.label} is not one; give --model one of sm1 "
            "to sm5 or stack(base=[...], meta=...), or score it with compare."
        )
    cases = [make_case(problem, rows, target, options.seed) for target in problem.targets]
    splitters = {
        name: context.build("splitter", f"{name}(folds={options.folds})", tree=problem.tree)
        for name in usual_splitters(cases)
    }
    plans = [make_plan(*each, cases, at) for each in splitters.items() for at in range(len(cases))]
    trials = run_plans(context, plans, cases, [model])
    for trial in trials:
        if trial.errors:
            raise InputError(f"{model.label} failed on {trial.plan.case.target}: {trial.errors[0]}")
    leaky = leaky_scores(context, problem.data, rows, plans[: len(cases)], model, supplies)

    def names(plan: Plan) -> dict[str, str]:
        about = {"trait": plan.case.target, "scale": plan.case.scale}
        return {"splitter": plan.label, "model": model.predictor.label, **about}

    metrics = pd.DataFrame(
        names(trial.plan) | scores | {"protocol": protocol, "leaks": PROTOCOLS[protocol]}
        for trial, found in zip(trials, leaky, strict=False)
        for protocol, scores in (found | {"honest": score(trial, 0)}).items()
    )
    transfer = pd.DataFrame(names(trial.plan) | score(trial, 0) for trial in trials)

    def make_report() -> "Report":
        from traitwise_plugins.studies.audit.report import make_report

        return make_report(metrics, transfer, model, options.folds)

    summary = {"targets": problem.targets, "model": model.label, "protocols": PROTOCOLS}
    tables = {"metrics": metrics, "transfer": transfer}
    return Result(tables, summary, list(_verdicts(metrics)), make_report)


def _verdicts(metrics: pd.DataFrame) -> Iterator[str]:
    for trait, rows in metrics.groupby("trait", sort=False):
        published, honest = rows.iloc[0], rows.iloc[-1]
        yield (
            f"{trait}: the honest figure is r = {honest.r:.2f} (R² {honest.r2:.2f}). The published "
            f"protocol, which leaks, would claim r = {published.r:.2f} (R² {published.r2:.2f})."
        )
    yield "Quote only the honest figures; the others show what each shortcut invents."
