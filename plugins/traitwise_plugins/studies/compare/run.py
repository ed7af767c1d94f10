"""The compare study: every recipe on identical folds."""

import itertools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import attrs
import pandas as pd

from traitwise import Context, InputError, Result, listing
from traitwise_plugins.splitters.adapter import adapted
from traitwise_plugins.splitters.base import BaseSplitter
from traitwise_plugins.studies.compare.cases import Case, make_cases, read_problem
from traitwise_plugins.studies.compare.options import CompareOptions
from traitwise_plugins.studies.compare.tables import make_tables
from traitwise_plugins.studies.compare.trials import Plan, make_plan, run_plans
from traitwise_plugins.studies.prediction.models import Model, choose_model

if TYPE_CHECKING:
    from traitwise.report import Report

MOST_MODELS = 200


def run(options: CompareOptions, context: Context) -> Result:
    models = _models(options, context)
    problem, rows = read_problem(options, context)
    cases = make_cases(problem, rows, options.seed)
    splitters = _splitters(options, context, cases)
    plans = [
        make_plan(label, splitter, cases, at)
        for at in range(len(cases))
        for label, splitter in splitters.items()
    ]
    context.note(*_inverted_buffers(plans))
    controls = {
        place: make_plan(plan.label, control, cases, cases.index(plan.case))
        for place, plan in enumerate(plans)
        if options.control and (control := plan.splitter.control())
    }
    done = run_plans(context, [*plans, *controls.values()], cases, models)
    trials, controlled = done[: len(plans)], dict(zip(controls, done[len(plans) :], strict=True))
    if all(len(trial.errors) == len(models) for trial in trials):
        raise InputError(f"Nothing could be scored. {models[0].label}: {trials[0].errors[0]}")
    tables = make_tables(trials, controlled, models, options.seed)
    failed = tables["metrics"].query("status == 'failed'")

    def make_report() -> "Report":
        from traitwise_plugins.studies.compare.report import make_report

        return make_report(tables)

    summary = {
        "targets": problem.targets,
        "models": [model.label for model in models],
        "splitters": list(splitters),
        "failed": failed[["splitter", "model", "trait", "error"]].to_dict("records"),
    }
    return Result(tables, summary, [*_verdicts(tables), *_failures(failed)], make_report)


def _models(options: CompareOptions, context: Context) -> list[Model]:
    """Every distinct recipe."""
    transforms = [() if _is_none(spec) else (spec,) for spec in options.transform]
    factors = options.model, options.imputer or [None], transforms or [()]
    if not 0 < (count := len(factors[0]) * len(factors[1]) * len(factors[2])) <= MOST_MODELS:
        raise InputError(
            f"--model, --imputer and --transform make {count:,} combinations; give from 1 to "
            f"{MOST_MODELS}."
        )
    models: dict[str, Model] = {}
    for recipe in itertools.product(*factors):
        model = choose_model(context, *recipe)
        twin = models.get(model.label)
        if twin is not None and twin.choices != model.choices:
            # Two instances from Python can print alike.
            model = attrs.evolve(model, label=f"{model.label} #{len(models) + 1}")
        models.setdefault(model.label, model)
        for choice in model.choices:
            if options.tree is None and any("tree" in part.needs for part in choice.components()):
                raise InputError(f"{choice.label} needs a tree; give one with --tree.")
    return list(models.values())


def _is_none(spec: object) -> bool:
    return spec is None or (isinstance(spec, str) and spec.strip().lower() == "none")


def _splitters(
    options: CompareOptions, context: Context, cases: Sequence[Case]
) -> dict[str, BaseSplitter]:
    tree = cases[0].tree
    choices = [context.choose("splitter", s) for s in options.splitter or usual_splitters(cases)]
    return {c.label: adapted(c.build(tree=tree, random_state=options.seed)) for c in choices}


def usual_splitters(cases: Sequence[Case]) -> list[str]:
    """Rows; species, if some have several rows; and clades, if there is a tree."""
    species = [case.species.max() + 1 for case in cases]
    repeated = any(count < len(case.rows) for count, case in zip(species, cases, strict=True))
    suits = {"species": repeated, "clade": cases[0].tree is not None}
    return ["random", *(name for name in suits if suits[name] and min(species) > 1)]


def _inverted_buffers(plans: Sequence[Plan]) -> Iterator[str]:
    widths: dict[tuple[str, Any], float] = {
        (plan.case.target, getattr(plan.splitter, "level", None)): plan.threshold
        for plan in plans
        if plan.threshold is not None and getattr(plan.splitter, "distance", None) is None
    }
    for (target, level), strong in widths.items():
        if level == "strong" and strong < (moderate := widths.get((target, "moderate"), 0)):
            yield (
                f"For {target}, the strong buffer ({strong:.4g}) is narrower than the moderate "
                f"one ({moderate:.4g}), since it must leave every species enough to train on."
            )


def _verdicts(tables: dict[str, pd.DataFrame]) -> Iterator[str]:
    scored = tables["metrics"].query("status == 'ok'")
    for (trait, splitter), rows in scored.groupby(["trait", "splitter"], sort=False):
        best, pairs = rows.loc[rows.rmse.idxmin()], tables["differences"]
        pairs = pairs[(pairs.trait == trait) & (pairs.splitter == splitter)]
        close = pairs.other[(pairs.model == best.model) & ~(pairs.r2_lower > 0)].tolist()
        scores = f"R² {best.r2:.2f}, skill {best.skill:.2f}"
        if not best.skill > 0:
            outcome = f"no model beats the training mean (at best {scores})"
        elif len(rows) == 1:
            outcome = f"{best.model} scores {scores}"
        elif close:
            outcome = f"{best.model} leads ({scores}), but not clearly over {listing(close, 4)}"
        else:
            outcome = f"{best.model} is clearly best ({scores})"
        yield f"{trait} under {splitter}: {outcome}."


def _failures(failed: pd.DataFrame) -> Iterator[str]:
    for (model, error), rows in failed.groupby(["model", "error"], sort=False):
        yield f"{model} failed under {listing(rows.splitter.unique())}: {error}"
