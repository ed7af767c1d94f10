"""How well the categorical targets were predicted, as tables and in plain words."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from traitwise_methods import categories
from traitwise_plugins.evaluation.states import BASELINE, Forecasts, StatePipeline
from traitwise_plugins.evaluation.task import CASES, Task
from traitwise_plugins.studies.predict.calibration import FEWEST_ERRORS, LEAST_SKILL, like
from traitwise_plugins.studies.predict.estimates import Calibrator

_GRADES = [(0.6, "predicted well"), (0.3, "predicted fairly"), (LEAST_SKILL, "predicted poorly")]
_KNOWN, _UNKNOWN = "known from other rows", "accuracy unknown"


def accuracy(
    task: Task, cells: Mapping[str, pd.DataFrame], fits: Mapping[str, categories.StatePrediction]
) -> pd.DataFrame:
    """A line for each target and kind of its gaps or, if it has none, of its held-out cells."""
    cases = Calibrator(task.copies, task.kinds, task.placement, {}, 0).cases(task.data)
    lines = []
    for target, own in zip(task.targets, cases[task.copies.individuals].T, strict=True):
        gaps, fit = own[task.copies.table[target].isna()], fits[target]
        # Such gaps are copied from another row of the same unit.
        looked_up = CASES[: 2 if fit.by_species else int(len(fit.codes) < len(own))]
        found = _by_case(cells[target], task.kinds[target].states, gaps, looked_up)
        lines += [{"trait": target} | line for line in found]
    return pd.DataFrame(lines)


def expected_skill(accuracy: pd.DataFrame) -> dict[str, float]:
    """For each trait, the Brier skill over the filled cells that had to be predicted."""
    weights = accuracy["gaps"].clip(lower=1).where(accuracy["skill"].notna())
    sums = pd.concat([weights * accuracy["skill"], weights], axis=1)
    sums = sums.groupby(accuracy["trait"], sort=False).sum(min_count=1)
    return dict((sums.iloc[:, 0] / sums.iloc[:, 1]).items())


def _by_case(
    cells: pd.DataFrame, states: Sequence[str], gaps: Any, looked_up: Sequence[str]
) -> Iterator[dict[str, Any]]:
    for case in CASES:
        line = {"case": case, "gaps": int(np.sum(gaps == case)), "skill": np.nan}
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


def verdicts(task: Task, accuracy: pd.DataFrame) -> Iterator[str]:
    """A sentence or two for each target."""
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


def metrics(cells: Mapping[str, pd.DataFrame], model: StatePipeline) -> pd.DataFrame:
    """A line for each target and splitter, of the model and of the states' shares."""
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


def confusion(target: str, cells: pd.DataFrame, states: Sequence[str]) -> pd.DataFrame:
    """A line for each pair of an observed and a predicted state."""
    found = Forecasts.of(hardest(cells), states)
    pairs = pd.MultiIndex.from_product(
        [[target], states, states], names=["trait", "observed", "predicted"]
    )
    counts = categories.confusion(found.observed, found.probabilities).ravel()
    return pd.DataFrame({"count": counts}, pairs).reset_index()
