"""The compare study: every recipe on identical folds."""

import itertools
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import pandas as pd

from traitwise import Context, InputError, Result, listing
from traitwise_plugins.evaluation.pipeline import Pipeline, choose_pipeline, distinct
from traitwise_plugins.evaluation.posing import pose
from traitwise_plugins.evaluation.schemes import Scheme, control_of, plan, usual_splitters
from traitwise_plugins.evaluation.states import StatePipeline
from traitwise_plugins.evaluation.task import Task
from traitwise_plugins.evaluation.validation import HeldOut, validate
from traitwise_plugins.studies.compare.number_tables import number_tables
from traitwise_plugins.studies.compare.options import CompareOptions
from traitwise_plugins.studies.compare.report import make_report
from traitwise_plugins.studies.compare.state_tables import state_tables
from traitwise_plugins.studies.compare.verdicts import failures, verdicts

Tables = dict[str, pd.DataFrame]
MOST_MODELS = 200


def run(options: CompareOptions, context: Context) -> Result:
    for spec in options.model:
        context.registry.choose("model", spec)
    tree = None if options.tree is None else context.tree(options.tree)
    task = pose(options, context, tree, options.policy, with_states=True)
    of_numbers, of_states = task.split()
    numbers = _compare_numbers(options, context, of_numbers) if of_numbers.targets else {}
    states = _compare_states(options, context, of_states) if of_states.targets else {}
    tables = numbers | states
    for name in numbers.keys() & states.keys():
        tables[name] = pd.concat([numbers[name], states[name]], ignore_index=True)
    failed = tables["metrics"].query("status == 'failed'")[["splitter", "model", "trait", "error"]]
    summary = {
        "targets": task.targets,
        "models": list(numbers["metrics"].model.unique()) if numbers else [],
        "state_models": list(states["metrics"].model.unique()) if states else [],
        "splitters": list(tables["metrics"].splitter.unique()),
        "failed": failed.to_dict("records"),
    }
    said = [*verdicts(numbers, "r2"), *verdicts(states, "skill"), *failures(failed)]
    return Result(tables, summary, said, partial(make_report, numbers, states, failed))


def _compare_numbers(options: CompareOptions, context: Context, task: Task) -> Tables:
    models = _models(options, context)
    for choice in (choice for model in models for choice in model.choices):
        if task.tree is None and any("tree" in part.needs for part in choice.components()):
            raise InputError(f"{choice.label} needs a tree; give one with --tree.")
    schemes = plan(task, options.splitter or usual_splitters(task), context)
    context.note(*_inverted_buffers(schemes))
    controls = [control for s in schemes if options.control and (control := control_of(task, s))]
    done = validate(context, task, models, [*schemes, *controls]).held_out
    held_out, controlled = ([h for h in done if h.scheme in kind] for kind in (schemes, controls))
    _require_scores(held_out, models)
    return number_tables(held_out, controlled, models, options.seed)


def _compare_states(options: CompareOptions, context: Context, task: Task) -> Tables:
    states = {target: task.kinds[target].states for target in task.targets}
    specs = [(None, each) for each in options.classifier] or [
        (each, None) for each in options.model
    ]
    models = distinct(StatePipeline.choose(context, *spec, task.data, states) for spec in specs)
    schemes = plan(task, options.splitter or usual_splitters(task), context)
    held_out = validate(context, task, models, schemes).held_out
    _require_scores(held_out, models)
    return state_tables(held_out, models)


def _require_scores(held_out: Sequence[HeldOut], models: Sequence[Pipeline]) -> None:
    if not any(each.answers for each in held_out):
        raise InputError(f"Nothing could be scored. {models[0].label}: {held_out[0].errors[0]}")


def _models(options: CompareOptions, context: Context) -> list[Pipeline]:
    """Every distinct recipe."""
    transforms = [() if _is_none(spec) else (spec,) for spec in options.transform]
    factors = options.model, options.imputer or [None], transforms or [()]
    if not 0 < (count := len(factors[0]) * len(factors[1]) * len(factors[2])) <= MOST_MODELS:
        raise InputError(
            f"--model, --imputer and --transform make {count:,} combinations; give from 1 to "
            f"{MOST_MODELS}."
        )
    return distinct(choose_pipeline(context, *recipe) for recipe in itertools.product(*factors))


def _is_none(spec: object) -> bool:
    return spec is None or (isinstance(spec, str) and spec.strip().lower() == "none")


def _inverted_buffers(schemes: Sequence[Scheme]) -> Iterator[str]:
    widths: dict[tuple[str, Any], float] = {
        (listing(scheme.targets), getattr(scheme.splitter, "level", None)): scheme.threshold
        for scheme in schemes
        if scheme.threshold is not None and getattr(scheme.splitter, "distance", None) is None
    }
    for (target, level), strong in widths.items():
        if level == "strong" and strong < (moderate := widths.get((target, "moderate"), 0)):
            yield (
                f"For {target}, the strong buffer ({strong:.4g}) is narrower than the moderate "
                f"one ({moderate:.4g}), since it must leave every species enough to train on."
            )
