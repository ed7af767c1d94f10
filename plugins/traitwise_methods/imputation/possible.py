"""From the modelling scale to values that can occur, alone and together in a row."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from traitwise import Floats, Kinds, offers
from traitwise.contracts import Kind
from traitwise_methods.imputation.training import Training

PREDICTION_COLUMNS = ["row", "species", "trait", "estimate", "lower", "upper", "flags", "case"]
PREDICTION_COLUMNS += ["unrounded"]
_LEAST = re.compile(r"(?<![a-z])min(?=imum|[^a-z]|$)|Min(?=imum|[^a-z]|$)|(?<![A-Z])MIN")
_GREATEST = {"min": "max", "Min": "Max", "MIN": "MAX"}


def limits(kind: Kind, centres: Floats, reach: Floats) -> dict[str, Floats]:
    """The estimate and its limits, and the estimate before any rounding.

    Limits are rounded inwards, which leaves the same possible values between them; but to the
    nearest if fewer than two would remain.
    """
    centres = centres.clip(*kind.bounds)
    unrounded, low, high = (kind.decode(centres + side * reach) for side in (0, -1, 1))
    estimate, lower, upper = (
        kind.possible(unrounded),
        kind.possible(low, 1),
        kind.possible(high, -1),
    )
    ends = {
        "estimate": estimate,
        "lower": np.where(lower < upper, np.minimum(lower, estimate), kind.possible(low)),
        "upper": np.where(lower < upper, np.maximum(upper, estimate), kind.possible(high)),
        "unrounded": unrounded if _rounds(kind, unrounded) else np.full(len(centres), np.nan),
    }
    return {name: rounded(values) for name, values in ends.items()}


def rounded(values: Floats) -> Floats:
    """To six significant digits, which is more than any estimate deserves."""
    digits = 5 - np.floor(
        np.log10(np.abs(values), where=np.abs(values) > 0, out=np.zeros_like(values))
    )
    up, down = 10.0 ** digits.clip(0, 300), 10.0 ** (-digits).clip(0)
    return np.asarray(np.round(values * up / down) / up * down)


def slope(kind: Kind, values: Floats) -> Floats:
    """How many of the trait's units one unit of the modelling scale is worth, near some values."""
    return np.asarray((kind.decode(values + 1e-4) - kind.decode(values - 1e-4)) / 2e-4)


def _rounds(kind: Kind, values: Floats) -> bool:
    return not np.array_equal(kind.possible(values * 1.001 + 1e-3), values * 1.001 + 1e-3)


def reconciled(training: Training, frame: pd.DataFrame, filled: pd.DataFrame) -> pd.DataFrame:
    """A filled table whose rows agree with themselves, by changes to the gaps of ``frame`` alone.

    Ranges are in order, compositions sum to their totals, and computed columns follow their
    sources.
    """
    filled = _in_order(training.kinds, frame, filled)
    for kind, gaps, values in _compositions(training.kinds, frame, filled):
        for part, column in zip(kind.parts, kind.reconcile(values, gaps).T, strict=True):
            if part in filled:
                filled[part] = column
    return _computed(training, frame, filled)


def unfilled(frame: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The tables that `with_numbers` and `with_states` add to."""
    return {"filled": frame, "predictions": pd.DataFrame(columns=PREDICTION_COLUMNS)}


def with_numbers(
    tables: Mapping[str, pd.DataFrame], training: Training, predictions: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """The tables with the gaps filled from some predictions, made to agree within each row."""
    predictions = _settled(training, tables["filled"], predictions)
    return {**tables, "filled": _filled(tables["filled"], predictions), "predictions": predictions}


def _settled(training: Training, frame: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
    """The predictions of the table's real gaps, `reconciled`, with intervals that hold them.

    A stray zero was a gap to the model, but it is the user's value and stays.
    """
    rows, (columns, traits) = predictions["row"].to_numpy() - 1, pd.factorize(predictions["trait"])
    is_gap = frame.reindex(columns=traits).isna().to_numpy(bool)[rows, columns]
    predictions, rows, columns = predictions[is_gap], rows[is_gap], columns[is_gap]
    table = _filled(frame, predictions)
    found = reconciled(training, frame, table)[traits].to_numpy(float)[rows, columns]
    estimates, low, high = predictions[["estimate", "lower", "upper"]].to_numpy(float).T
    lower, upper, moved = np.minimum(low, found), np.maximum(high, found), found - estimates
    # A part's interval stretches as far as its estimate moved, within what the others leave.
    for kind, gaps, values in _compositions(training.kinds, frame, table):
        own = predictions["trait"].isin(kind.parts).to_numpy()
        least, most = kind.room(values, gaps)[rows[own]].T
        lower[own] = (low + moved.clip(max=0))[own].clip(least, found[own])
        upper[own] = (high + moved.clip(min=0))[own].clip(found[own], most)
    return predictions.assign(estimate=found, lower=lower, upper=upper).reset_index(drop=True)


def _filled(frame: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
    """A table with the estimates in its gaps; a target that it lacks becomes a new column."""
    table = frame.copy()
    for trait, cells in predictions.groupby("trait", sort=False):
        values = table[trait].to_numpy(float, copy=True) if trait in table else np.empty(len(table))
        values[cells["row"] - 1] = cells["estimate"]
        table[trait] = values
    return table


def _computed(training: Training, frame: pd.DataFrame, filled: pd.DataFrame) -> pd.DataFrame:
    """In each row, the last gap of each relation is found from the others, where that can be."""
    names = list({name: None for columns, _ in training.solvers for name in columns})
    table = filled.reindex(columns=names).astype(float)
    free = frame.reindex(columns=names).isna() & table.notna()
    for columns, solve in training.solvers:
        values, is_open = table[columns].to_numpy(copy=True), np.ones(len(table), dtype=bool)
        for at, name in reversed(list(enumerate(columns))):
            kind, found = training.kinds[name], solve(values, at)
            least, most = kind.decode(np.array([-np.inf, np.inf]))
            rows = is_open & free[name].to_numpy() & (least <= found) & (found <= most)
            values[rows, at] = rounded(kind.possible(found[rows]))
            is_open &= ~rows
        # A later relation must not undo this one.
        table[columns], free[columns] = values, False
    return filled.assign(**{n: table[n] for n in names if n in training.targets and n in filled})


def _in_order(kinds: Kinds, frame: pd.DataFrame, filled: pd.DataFrame) -> pd.DataFrame:
    """Where a minimum came out above its maximum, each of the two that is a gap takes the other."""
    ordered = filled.copy()
    for pair in _ranges(kinds, frame, filled):
        values, gaps = filled[pair].to_numpy(float), frame.reindex(columns=pair).isna().to_numpy()
        crossed = gaps & (values[:, :1] > values[:, 1:])
        for trait, is_crossed, other in zip(pair, crossed.T, values.T[::-1], strict=True):
            ordered[trait] = filled[trait].mask(is_crossed, other)
    return ordered


def _ranges(kinds: Kinds, frame: pd.DataFrame, filled: pd.DataFrame) -> Iterator[list[str]]:
    """Pairs such as clutch_min and clutch_max, unless a measured row has them the other way."""
    numbers = [name for name in filled.select_dtypes("number") if name in kinds]
    for least in numbers:
        greatest = _LEAST.sub(lambda found: _GREATEST[found[0]], least, count=1)
        if greatest != least and greatest in numbers:
            low, high = frame.reindex(columns=[least, greatest]).to_numpy(float).T
            if not (low > high).any():
                yield [least, greatest]


def _compositions(
    kinds: Kinds, frame: pd.DataFrame, filled: pd.DataFrame
) -> Iterator[tuple[Any, Any, Floats]]:
    """Each one's kind, its gaps, and its values as filled."""
    bound: list[Any] = [kind for kind in kinds.values() if offers(kind, "reconcile")]
    for kind in {tuple(kind.parts): kind for kind in bound}.values():
        gaps = frame.reindex(columns=kind.parts).isna().to_numpy()
        yield kind, gaps, filled.reindex(columns=kind.parts).to_numpy(float)
