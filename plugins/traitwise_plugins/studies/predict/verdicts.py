"""The outcome for each trait, in plain words."""

from typing import Any

import pandas as pd

from traitwise import listing
from traitwise_plugins.evaluation.task import CASES, Task
from traitwise_plugins.studies.predict.calibration import FEWEST_ERRORS, LEAST_SKILL

_GRADES = [(0.8, "predicted well"), (0.5, "predicted fairly"), (LEAST_SKILL, "predicted poorly")]
_WHERE = {CASES[False]: "in measured species", CASES[True]: "in unmeasured species"}


def verdicts(task: Task, model: str, metrics: pd.DataFrame, predictions: pd.DataFrame) -> list[str]:
    """A sentence or two for each target."""
    sentences, gaps = [], predictions["trait"].value_counts()
    is_unchecked = predictions["flags"].astype(str).str.contains("not_validated")
    for trait, lines in metrics[metrics["model"] == model].groupby("trait", sort=False):
        is_clear = lines["case"].is_unique and lines["case"].isin(_WHERE).all()
        outcomes = [
            _outcome(line, _WHERE[line.case] if is_clear else f"under {line.splitter}", task)
            for line in lines.itertuples()
        ]
        count = int(gaps.get(trait, 0))
        done = f"{count:,} gap{'s' * (count != 1)} filled" if count else "No gaps to fill"
        unchecked = predictions["case"][is_unchecked & (predictions["trait"] == trait)]
        if len(unchecked):
            kinds = "" if not task.has_species else f" in {listing(unchecked.unique())}"
            done += f", {len(unchecked):,} of them{kinds} with accuracy unknown"
        sentences.append(f"{trait}: {'; '.join(outcomes)}. {done}.")
    return sentences


def _outcome(line: Any, where: str, task: Task) -> str:
    place = "" if not task.has_species and where in _WHERE.values() else f" {where}"
    if line.n < FEWEST_ERRORS:
        return f"too few values to judge{place}"
    # A training mean can be far off under a buffer, so skill alone would flatter.
    score = min(line.skill, line.r2)
    grade = next((words for least, words in _GRADES if score >= least), "no better than the mean")
    off = f"{line.proportional_error:.0%}" if line.scale == "log" else f"{line.mae:.3g}"
    unit = "" if line.scale == "log" else task.table.units.get(line.trait, "")
    r2 = f"{line.r2:.3f}" if line.r2 >= 0.995 else f"{line.r2:.2f}"
    return f"{grade}{place} (R² {r2}, typically off by {f'{off} {unit}'.strip()})"
