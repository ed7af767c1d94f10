"""Validating, filling and drawing the categorical targets."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import attrs
import numpy as np
import pandas as pd

from traitwise import Context, InputError, Kinds, Result, Tree, Trees, listing
from traitwise_methods import categories
from traitwise_plugins.evaluation.copies import Copies
from traitwise_plugins.evaluation.placement import Placement
from traitwise_plugins.evaluation.schemes import plan
from traitwise_plugins.evaluation.states import BASELINE, Forecasts, StatePipeline, as_written
from traitwise_plugins.evaluation.task import CASES, Task
from traitwise_plugins.evaluation.validation import validate
from traitwise_plugins.studies.predict.calibration import FEWEST_ERRORS, LEAST_SKILL, like
from traitwise_plugins.studies.predict.estimates import Calibrator
from traitwise_plugins.studies.predict.folds import like_the_gaps, weighted_cells
from traitwise_plugins.studies.predict.options import PredictOptions
from traitwise_plugins.studies.predict.state_tables import with_states

_GRADES = [(0.6, "predicted well"), (0.3, "predicted fairly"), (LEAST_SKILL, "predicted poorly")]
_KNOWN, _UNKNOWN = "known from other rows", "accuracy unknown"


def add_states(
    result: Result,
    options: PredictOptions,
    context: Context,
    task: Task,
    trees: Trees | None,
) -> Result:
    """The result for the numbers, with the task's categorical targets added to it."""
    states = {target: task.kinds[target].states for target in task.targets}
    model = StatePipeline.choose(context, options.model, options.classifier, task.data, states)
    if (
        options.classifier is None
        and model.label != context.registry.choose("model", options.model).label
    ):
        context.note(
            f"{listing(states)}: categories, so the model was {model.label}; see --classifier."
        )
    schemes = plan(task, options.splitter, context) or like_the_gaps(task, context)
    cells = _validated(context, task, model, schemes)
    predict = partial(_predict, model, task.copies, options.seed)
    fits = dict(
        zip(
            states,
            context.run_folds(predict, [(task.tree, t) for t in states], "Fits"),
            strict=True,
        )
    )
    cases = Calibrator(task.copies, task.kinds, task.placement, {}, options.level).cases(task.data)
    accuracy = pd.DataFrame(
        line
        for target, own in zip(states, cases[task.copies.individuals].T, strict=True)
        for line in _accuracy(
            target, cells[target], states[target], own[task.copies.table[target].isna()], model
        )
    )
    found = {target: fit.probabilities for target, fit in fits.items()}
    tables = with_states(result.tables, task.kinds, task.copies.table, found, options.level)
    own = {"accuracy": accuracy, "metrics": _metrics(cells, model)}
    tables |= {
        name: pd.concat([tables.get(name), new], ignore_index=True) for name, new in own.items()
    }
    tables["confusion"] = pd.concat(_confusion(t, cells[t], states[t]) for t in states)
    tables["held_out_states"] = pd.concat(as_written(cells[t], states[t]) for t in states)
    if options.draws:
        tables |= _drawn(tables, options, context, task, model, trees, fits)

    def make_report() -> Any:
        from traitwise_plugins.studies.predict.state_report import extended

        report = extended(result.make_report(), task, model, schemes, cells, tables)
        return attrs.evolve(report, overview=[*report.overview, *_verdicts(task, accuracy)])

    weights = accuracy["gaps"].clip(lower=1).where(accuracy["skill"].notna())
    summary = {
        "model": result.summary.get("model", model.label),
        "state_model": model.label,
        "filled_cells": int(
            task.table.as_written().isna().sum().sum() - tables["filled"].isna().sum().sum()
        ),
        "one_state_per_species": [target for target in states if model.by_species[target]],
        "expected_brier_skill": {
            trait: (lines["skill"] * weights).sum() / (weights[lines.index].sum() or np.nan)
            for trait, lines in accuracy.groupby("trait", sort=False)
        },
    }
    verdicts = [*result.verdicts, *_verdicts(task, accuracy)]
    return Result(tables, result.summary | summary, verdicts, make_report)


def _validated(
    context: Context, task: Task, model: StatePipeline, schemes: Sequence[Any]
) -> dict[str, pd.DataFrame]:
    held_out, cells = validate(context, task, [model], schemes).held_out, {}
    for target in task.targets:
        own = [each for each in held_out if each.target == target]
        failed = [each for each in own if each.errors and (len(each.rows) or each.scheme.error)]
        if failed or not any(each.answers for each in own):
            first = (failed or own)[0]
            raise InputError(f"{model.label} failed under {first.scheme.label}: {first.errors[0]}")
        cells[target] = weighted_cells(task, target, [each for each in own if each.answers])
    return {target: frame.assign(model=model.label) for target, frame in cells.items()}


def _predict(
    model: StatePipeline, copies: Copies, seed: int, job: tuple[Tree | None, str]
) -> categories.StatePrediction:
    fitted = model.build(tree=job[0], random_state=seed).fit(copies.table)
    return fitted.predict(None, job[1], copies.individuals)


def _accuracy(
    target: str, cells: pd.DataFrame, states: Sequence[str], gaps: Any, model: StatePipeline
) -> Iterator[dict[str, Any]]:
    """A line for each kind of the target's gaps or, if it has none, of its held-out cells."""
    looked_up = CASES[: 1 + model.by_species[target]]
    for case in CASES:
        line = {"trait": target, "case": case, "gaps": int(np.sum(gaps == case)), "skill": np.nan}
        tested = cells["individual"][cells["case"] == case].nunique()
        if not (line["gaps"] if len(gaps) else tested):
            continue
        if case in looked_up or tested < FEWEST_ERRORS:
            yield line | {"tested": tested, "verdict": _KNOWN if case in looked_up else _UNKNOWN}
            continue
        found = Forecasts.of(like(cells, case), states)
        scores, totals = found.scores(), np.bincount(found.observed, found.weights)
        grades = (words for least, words in _GRADES if scores["skill"] >= least)
        yield line | {
            "tested": tested,
            "verdict": next(grades, "no better than the states' shares"),
            "skill": scores["skill"],
            "accuracy": scores["accuracy"],
            "accuracy_of_commonest": totals.max() / totals.sum(),
        }


def _verdicts(task: Task, accuracy: pd.DataFrame) -> Iterator[str]:
    for trait, lines in accuracy.groupby("trait", sort=False):
        outcomes = []
        for line in lines.itertuples():
            outcome = line.verdict + f" in {line.case}" * (task.has_species or len(lines) > 1)
            if not np.isnan(line.skill):
                outcome += (
                    f" (Brier skill {line.skill:z.2f}; {line.accuracy:.0%} right, against "
                    f"{line.accuracy_of_commonest:.0%} for the commonest state)"
                )
            outcomes.append(outcome)
        count = int(lines["gaps"].sum())
        done = f"{count:,} gap{'s' * (count != 1)} filled" if count else "No gaps to fill"
        yield f"{trait}: {'; '.join(outcomes)}. {done}."


def _metrics(cells: Mapping[str, pd.DataFrame], model: StatePipeline) -> pd.DataFrame:
    lines = []
    for target, frame in cells.items():
        for splitter, own in frame.groupby("splitter", sort=False):
            found = Forecasts.of(own, model.states[target])
            lines += [
                {"splitter": splitter, "model": label, "trait": target, "scale": "states"}
                | each.scores()
                | {"case": " and ".join(sorted(own["case"].unique()))}
                for label, each in {model.label: found, BASELINE: found.baseline()}.items()
            ]
    return pd.DataFrame(lines)


def hardest(cells: pd.DataFrame) -> pd.DataFrame:
    """The cells of the first splitter. By default it holds out whole species, if there are any."""
    return cells[cells["splitter"] == cells["splitter"].iloc[0]]


def _confusion(target: str, cells: pd.DataFrame, states: Sequence[str]) -> pd.DataFrame:
    found = Forecasts.of(hardest(cells), states)
    pairs = pd.MultiIndex.from_product(
        [[target], states, states], names=["trait", "observed", "predicted"]
    )
    counts = categories.confusion(found.observed, found.probabilities).ravel()
    return pd.DataFrame({"count": counts}, pairs).reset_index()


def _drawn(
    tables: Mapping[str, pd.DataFrame],
    options: PredictOptions,
    context: Context,
    task: Task,
    model: StatePipeline,
    trees: Trees | None,
    fits: Mapping[str, categories.StatePrediction],
) -> dict[str, pd.DataFrame]:
    """Each draw of the numbers, with the categories drawn in turn to suit it, on the same tree."""
    dealt = np.arange(options.draws) * len(trees or [None]) // options.draws
    jobs, drawn = [], dict[str, pd.DataFrame]()
    for at in np.unique(dealt).tolist():
        stems = [f"draws/draw_{number + 1:03}" for number in np.flatnonzero(dealt == at)]
        own = {stem: tables.get(stem, task.table.as_written()) for stem in stems}
        given = trees[at] if trees and at else None
        jobs.append(_Draws(at, own, given, None if at else fits))
    work = partial(_draw, model, task.copies, task.kinds, task.placement.taxonomy, options.seed)
    for done in context.run_folds(work, jobs, "Draws"):
        drawn |= done
    if trees:
        drawn["draw_trees"] = pd.DataFrame({"draw": np.arange(len(dealt)), "tree": dealt}) + 1
    return drawn


@attrs.frozen
class _Draws:
    """The tables to complete on one tree, which is needed only if it has no fits yet."""

    number: int
    tables: Mapping[str, pd.DataFrame]
    tree: Tree | None
    fits: Mapping[str, categories.StatePrediction] | None


def _draw(
    model: StatePipeline, copies: Copies, kinds: Kinds, taxonomy: Any, seed: int, job: _Draws
) -> dict[str, pd.DataFrame]:
    rng, fits = np.random.default_rng([seed, job.number, 1]), job.fits
    if fits is None:
        tree = Placement.of(copies.table.index, job.tree, taxonomy).tree
        fits = {target: _predict(model, copies, seed, (tree, target)) for target in copies.targets}
    drawers = {target: categories.draw_states(fit, rng) for target, fit in fits.items()}
    tables = {stem: table.copy() for stem, table in job.tables.items()}
    for table in tables.values():
        data = kinds.encode(table[copies.table.columns]).set_axis(copies.table.index)
        for target, draw in drawers.items():
            data[target] = draw(data.drop(columns=target)).to_numpy()
            kind = kinds[target]
            table[target] = kind.decode(pd.Index(kind.states).get_indexer(data[target]))
    return tables
