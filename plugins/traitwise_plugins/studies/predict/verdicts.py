"""The accuracy to expect of the cells that were filled, as a table and in plain words."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from traitwise import listing, offers
from traitwise.contracts import Kind
from traitwise_plugins.evaluation.task import CASES, Task
from traitwise_plugins.studies.predict.calibration import LEAST_SKILL, like
from traitwise_plugins.studies.predict.estimates import Calibrator

_GRADES = [(0.8, "predicted well"), (0.5, "predicted fairly"), (LEAST_SKILL, "predicted poorly")]
_UNKNOWN = "accuracy unknown"


def accuracy(
    calibrator: Calibrator, cells: Mapping[str, pd.DataFrame], gaps: pd.DataFrame
) -> pd.DataFrame:
    """A line for each trait and kind of its gaps or, if it has none, of its held-out cells."""
    spreads = dict(iter(gaps.groupby(["trait", "case"])["spread"]))
    gappy, lines = set(gaps["trait"]), []
    for trait, own in cells.items():
        tested = set(own["case"])
        for case in CASES:
            if (trait, case) in spreads if trait in gappy else case in tested:
                line = _expected(
                    like(own, case), spreads.get((trait, case)), calibrator.kinds[trait]
                )
                if not calibrator.calibrations[trait][case].validated:
                    line |= {"r2": np.nan, "typical_error": np.nan, "verdict": _UNKNOWN}
                lines.append({"trait": trait, "case": case, **line})
    return pd.DataFrame(lines)


def _expected(cells: pd.DataFrame, spreads: pd.Series | None, kind: Kind) -> dict[str, Any]:
    """Held-out errors, rescaled to how unsure the model is of the real gaps."""

    def mean(values: Any) -> float:
        return float(np.average(values, weights=cells["weight"]))

    errors = (cells["predicted"] - cells["observed"]).to_numpy()
    # The model's spread does not know how far a composition's total settles a gap.
    if spreads is not None and not offers(kind, "reconcile"):
        errors = errors * (np.mean(spreads**2) / mean(cells["spread"] ** 2)) ** 0.5
    # A training mean can be far off under a buffer, so the score against it alone would flatter.
    variance, naive = (
        mean((cells["observed"] - c) ** 2) for c in (mean(cells["observed"]), cells["baseline"])
    )
    r2, skill = (1 - mean(errors**2) / v if v > 0 else np.nan for v in (variance, naive))
    grades = (words for least, words in _GRADES if min(r2, skill) >= least)
    off = errors
    if kind.scale not in ("log", "raw"):
        observed = cells["observed"].to_numpy()
        off = kind.decode(observed + errors) - kind.decode(observed)
    typical = mean(np.abs(off))
    return {
        "gaps": 0 if spreads is None else len(spreads),
        "tested": cells["individual"].nunique(),
        "expected_rmse": mean(errors**2) ** 0.5,
        "r2": r2,
        "typical_error": np.expm1(min(typical, 50)) if kind.scale == "log" else typical,
        "verdict": next(grades, "no better than the mean"),
    }


def expected_rmse(accuracy: pd.DataFrame) -> dict[str, float]:
    """For each trait, over all its filled cells."""
    weights, traits = accuracy["gaps"].clip(lower=1), accuracy["trait"]
    sums = (weights * accuracy["expected_rmse"] ** 2).groupby(traits, sort=False).sum()
    return dict((sums / weights.groupby(traits, sort=False).sum()).pow(0.5).items())


def verdicts(task: Task, accuracy: pd.DataFrame) -> Iterator[str]:
    """A sentence or two for each target."""
    for trait, lines in accuracy.groupby("trait", sort=False):
        known, unknown = (lines[(lines["verdict"] == _UNKNOWN) == way] for way in (False, True))
        outcomes = [
            f"{line.verdict}{_where(task, [line.case])} (R² {r2_text(line.r2)}, typically off by "
            f"{error_text(task, trait, line.typical_error)})"
            for line in known.itertuples()
        ]
        count = lines["gaps"].sum()
        done = f"{count:,} gap{'s' * int(count != 1)} filled" if count else "No gaps to fill"
        if unchecked := unknown["gaps"].sum():
            done += f", {unchecked:,} of them{_where(task, unknown['case'])} with {_UNKNOWN}"
        yield f"{trait}: {'; '.join(outcomes) or 'too few values to judge'}. {done}."


def left_with_gaps(task: Task) -> Iterator[str]:
    """A sentence that names the categories that were not filled, if there are any."""
    frame, kinds = task.table.frame, task.kinds
    used = [name for name in task.table.categorical if name in kinds and kinds[name].states]
    if left := [name for name in used if name not in task.targets and frame[name].hasnans]:
        yield f"Text columns left with gaps: {listing(left, 20)}. --targets all fills them too."


def r2_text(r2: float) -> str:
    return "" if np.isnan(r2) else f"{r2:.3f}" if r2 >= 0.995 else f"{r2:z.2f}"


def error_text(task: Task, trait: str, error: float) -> str:
    """A typical error, as a percentage on the log scale and else in the trait's unit."""
    if np.isnan(error):
        return ""
    if task.scale(trait) == "log" and error >= 1:
        return f"a factor of {1 + error:,.1f}"
    if task.scale(trait) == "log":
        return f"{error:.0%}" if error >= 0.01 else f"{error:.2%}"
    return f"{error:.3g} {task.table.units.get(trait, '')}".strip()


def _where(task: Task, cases: Any) -> str:
    return f" in {listing(cases)}" if task.has_species or task.copies.repeated else ""
