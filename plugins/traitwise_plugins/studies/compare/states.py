"""Comparing models of the categorical targets."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np
import pandas as pd
from scipy.special import stdtrit

from traitwise import Context, Floats, InputError, Ints, Result, listing
from traitwise_plugins.evaluation.resampling import units_of
from traitwise_plugins.evaluation.schemes import plan, usual_splitters
from traitwise_plugins.evaluation.states import BASELINE, Forecasts, StatePipeline, as_written
from traitwise_plugins.evaluation.task import Task
from traitwise_plugins.evaluation.validation import HeldOut, validate
from traitwise_plugins.studies.compare.options import CompareOptions

_SHOWN = ["trait", "splitter", "model", "skill", "skill_lower", "skill_upper", "log_loss"]
_SHOWN += ["accuracy", "balanced_accuracy"]


def add_states(result: Result, options: CompareOptions, context: Context, task: Task) -> Result:
    """The comparison for the numbers, with that for the task's categorical targets added."""
    states = {target: task.kinds[target].states for target in task.targets}
    specs = [(None, spec) for spec in options.classifier] or [
        (spec, None) for spec in options.model
    ]
    chosen = (StatePipeline.choose(context, *spec, task.data, states) for spec in specs)
    models = list({model.label: model for model in chosen}.values())
    schemes = plan(task, options.splitter or usual_splitters(task), context)
    lines, pairs, cells = [], [], []
    for each in validate(context, task, models, schemes).held_out:
        frames = {at: each.frame(at, models[at].label) for at in each.answers}
        found = {models[at].label: Forecasts.of(f, states[each.target]) for at, f in frames.items()}
        cells += [as_written(frame, states[each.target]) for frame in frames.values()]
        names = {"splitter": each.scheme.label, "trait": each.target, "scale": "states"}
        for at, error in each.errors.items():
            lines.append(
                names | {"model": models[at].label, "n": 0, "status": "failed", "error": error}
            )
        if found:
            lines += [names | line for line in _scores(each, found)]
            pairs += [names | pair for pair in _differences(each, found)]
    if not cells:
        raise InputError(f"Nothing could be scored. {lines[0]['model']}: {lines[0]['error']}")
    metrics, differences = pd.DataFrame(lines), pd.DataFrame(pairs).drop(columns="scale")
    tables = dict(result.tables) | {"held_out_states": pd.concat(cells, ignore_index=True)}
    for name, new in {"metrics": metrics, "differences": differences}.items():
        tables[name] = pd.concat([tables.get(name), new], ignore_index=True)
    failed = metrics.query("status == 'failed'")[["splitter", "model", "trait", "error"]]
    summary = result.summary | {
        "targets": [*result.summary["targets"], *task.targets],
        "state_models": [model.label for model in models],
        "failed": [*result.summary["failed"], *failed.to_dict("records")],
    }
    failures = (
        f"{f.model} failed on {f.trait} under {f.splitter}: {f.error}" for f in failed.itertuples()
    )
    verdicts = [*result.verdicts, *_verdicts(metrics, differences), *failures]
    return Result(tables, summary, verdicts, lambda: _report(result.make_report(), metrics, models))


def _scores(held_out: HeldOut, found: dict[str, Forecasts]) -> Iterator[dict[str, Any]]:
    baseline, units = next(iter(found.values())).baseline(), units_of(held_out)[1]
    naive = baseline.squared_errors()
    for label, each in (found | {BASELINE: baseline}).items():
        lower, upper = _interval(naive - each.squared_errors(), naive, units)
        limits = {"skill_lower": lower, "skill_upper": min(upper, 1)}
        yield {"model": label} | each.scores() | limits | {"status": "ok", "error": ""}


def _differences(held_out: HeldOut, found: dict[str, Forecasts]) -> Iterator[dict[str, Any]]:
    """Every pair, the best first."""
    (unit, units), naive = (
        units_of(held_out),
        next(iter(found.values())).baseline().squared_errors(),
    )
    errors = {label: each.squared_errors() for label, each in found.items()} | {BASELINE: naive}
    for one, other in itertools.combinations(sorted(errors, key=lambda m: errors[m].sum()), 2):
        lower, upper = _interval(errors[other] - errors[one], naive, units)
        yield {
            "model": one,
            "other": other,
            "skill_difference": (lower + upper) / 2,
            "skill_lower": lower,
            "skill_upper": upper,
            "resampled": unit,
            "units": len(np.unique(units)),
        }


def _interval(saved: Floats, naive: Floats, units: Ints) -> tuple[float, float]:
    """The 95% interval of the ratio of two sums over independent units, by the delta method."""
    codes = np.unique(units, return_inverse=True)[1]
    sizes, total = np.bincount(codes), naive.sum() or np.nan
    ratio, freedom = saved.sum() / total, max(sizes.sum() ** 2 / (sizes @ sizes) - 1, 1)
    variance = np.square(np.bincount(codes, saved - ratio * naive)).sum() / total**2
    reach = stdtrit(freedom, 0.975) * np.sqrt(variance * (1 + 1 / freedom))
    return ratio - reach, ratio + reach


def _verdicts(metrics: pd.DataFrame, differences: pd.DataFrame) -> Iterator[str]:
    skills = metrics.set_index(["trait", "splitter", "model"])["skill"]
    for trait, pairs in differences.groupby("trait", sort=False):
        leads: dict[str, list[str]] = {}
        clear = []
        for splitter, own in pairs.groupby("splitter", sort=False):
            best = own["model"].iloc[0]
            leads.setdefault(best, []).append(
                f"{skills[trait, splitter, best]:z.2f} under {splitter}"
            )
            clear += [splitter] * bool((own["skill_lower"][own["model"] == best] > 0).all())
        wins = "; ".join(f"{model} with {listing(scores)}" for model, scores in leads.items())
        lead = f"The lead is clear under {listing(clear)}" if clear else "No model is clearly ahead"
        yield f"{trait}, best held-out Brier skill: {wins}. {lead}."


def _report(report: Any, metrics: pd.DataFrame, models: Sequence[StatePipeline]) -> Any:
    from traitwise.report import Section, Table

    scored = metrics.query("status == 'ok'")
    order = scored.groupby(["trait", "splitter"], sort=False).ngroup()
    ranked = scored.assign(order=order).sort_values(["order", "brier"], kind="stable")[_SHOWN]
    table = Table(
        ranked.round(3).rename(columns=lambda name: name.replace("_", " ")),
        "Brier skill is 0 for the states' shares (commonest) and 1 for perfect probabilities; its "
        "limits are a 95% interval. Where a species has one state, holding out rows only tests "
        "looking it up. differences.csv has every pair of models.",
    )
    methods = (
        f"We compared {listing([model.label for model in models], 200)} at predicting the states "
        f"of {listing(scored.trait.unique(), 50)}, on identical folds from "
        f"{listing(scored.splitter.unique(), 50)}, by the Brier skill of their probabilities. Its "
        "intervals treat the held-out species or clades as independent units."
    )
    sections = [*report.sections, Section("Categories", [table])]
    return attrs.evolve(report, sections=sections, methods=f"{report.methods} {methods}".strip())
