"""What looks wrong in a table's values. Nothing here changes them."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from traitwise import Floats, Ints, TraitTable, listing

#: A slip of unit or decimal point is tenfold; this leaves room for real variation.
_SLIP = np.log(7)
_TOKENS = (0.001, 0.01, 0.1, 1)
_FEWEST_VALUES = 8
_MOST_COMPARED = 200
_ENOUGH_TO_REPEAT = 5


def oddities(table: TraitTable, numeric: Mapping[str, Floats]) -> Iterator[str]:
    """Findings about repeated rows, placeholders and slips of unit, given the numeric columns."""
    names = list(numeric)
    values = np.array(list(numeric.values())).reshape(len(names), len(table.frame)).T
    groups = np.zeros(len(values), np.int64)
    if table.species is not None:
        species = np.array(table.species, dtype=object)
        # A row without a species is a group of its own.
        species[species == ""] = np.flatnonzero(species == "")
        groups = pd.factorize(species)[0]
    yield from _repeats(table, values, groups)

    placeholders = []
    # A placeholder is a trait's least value, and a round one.
    least = np.fmin.reduce(values, axis=0)
    for at in np.flatnonzero((least % 1 == 0) | np.isin(least, _TOKENS)):
        name, column = names[at], values[:, at]
        if (value := _placeholder(column[~np.isnan(column)])) is not None:
            rows = np.flatnonzero(column == value)
            placeholders.append(f"{value:g} in {name} ({_rows(rows)})")
            column[rows] = np.nan
    if placeholders:
        yield (
            f"Likely placeholders, used as they are: {listing(placeholders, 6)}. To read one as a "
            "gap, use --missing COLUMN=VALUE."
        )
    slips = sorted(_slips(names, values, groups), reverse=True)
    if slips:
        yield (
            "Possible slips of unit or decimal point, used as they are: "
            f"{listing((text for _, text in slips), 4)}."
        )


def _rows(rows: Ints) -> str:
    return f"row {rows[0] + 1:,}" + (f" and {len(rows) - 1:,} more" if len(rows) > 1 else "")


def _repeats(table: TraitTable, values: Floats, groups: Ints) -> Iterator[str]:
    """A few values may agree by chance, so a repeat needs many, or the same identifier."""
    # A quick hash of each row's species and numbers leaves few rows to compare in full.
    bits = np.where(np.isnan(values), 0.1, values).view(np.uint64)
    mixers = np.random.default_rng(0).integers(2**64, size=bits.shape[1], dtype=np.uint64) | 1
    keys = pd.Index((bits ^ bits >> 32) @ mixers + groups.astype(np.uint64))
    rows = np.flatnonzero(keys.duplicated(keep=False))
    if not rows.size:
        return
    frame, measured = table.frame.iloc[rows], np.isfinite(values[rows]).sum(axis=1)
    alike = frame[[*table.numeric, *table.categorical]].assign(_species=groups[rows]).duplicated()
    # With few columns, rows repeat by chance unless hardly any do.
    rare = len(rows) <= max(2, 0.02 * len(values)) and values.shape[1] > 1
    enough = measured >= (min(values.shape[1], _ENOUGH_TO_REPEAT) if rare else _ENOUGH_TO_REPEAT)
    identified = any(table.frame[name].nunique() > 0.8 * len(values) for name in table.labels)
    repeats = rows[(alike & enough) | (frame.duplicated() & identified)]
    if repeats.size:
        original = np.flatnonzero(keys == keys[repeats[0]])[0]
        count = "1 row duplicates" if len(repeats) == 1 else f"{len(repeats):,} rows duplicate"
        yield (
            f"{count} the values of an earlier row (row {repeats[0] + 1:,} those of row "
            f"{original + 1:,}); all are kept."
        )


def _placeholder(values: Floats) -> float | None:
    """The least value, if it is a round one that lies far below a trait that is well above zero."""
    if len(values) < _FEWEST_VALUES:
        return None
    least = float(values.min())
    others = values[values > least]
    if len(others) < len(values) / 2 or (following := others.min()) <= 0:
        return None
    if least > 0:
        is_round = least in _TOKENS and len(values) - len(others) > 1
        return least if is_round and following > 10 * least else None
    # Counts and scores reach zero by steps; a size is further from zero than from its neighbours.
    step = np.quantile(others, 0.1) - following
    is_apart = following > 2 * step and (following > 3 or (others != np.round(others)).any())
    steps = np.diff(np.unique(others))
    if not is_apart or len(steps) < _FEWEST_VALUES - 3:
        return None
    return least if following - least > 1.5 * steps.min() else None


def _slips(names: list[str], values: Floats, groups: Ints) -> Iterator[tuple[float, str]]:
    """Values far from their species' median or, failing that, from what a related trait implies."""
    sizes = np.flatnonzero(~(values <= 0).any(axis=0) & (np.isfinite(values).sum(axis=0) >= 5))
    spans = np.fmax.reduce(values[:, sizes]) / 7 > np.fmin.reduce(values[:, sizes])
    if not spans.any():
        return
    logs = np.log(values[:, sizes])
    departures = _from_species(logs, groups)
    # Other traits judge a value that its species cannot, and any in a table of one species.
    is_one_species = groups.max() == 0
    is_unjudged = np.isnan(departures) & ~np.isnan(logs)
    needs_others = is_one_species or is_unjudged.any()
    related = _related(logs) if needs_others and 1 < len(sizes) <= _MOST_COMPARED else {}
    is_far = (np.abs(departures) > _SLIP).any(axis=0)
    for at in sorted({*np.flatnonzero(is_far).tolist(), *related}):
        column, away = sizes[at], _if_outlying(departures[:, at])
        if at in related:
            implied = [_if_outlying(_residuals(logs[:, at], logs[:, o])) for o in related[at]]
            # Only if two other traits agree is it this one that is wrong.
            agreed = np.where(implied[0] * implied[-1] > 0, implied[0], 0)
            away = np.where(is_unjudged[:, at] | (is_one_species & (away == 0)), agreed, away)
        if (rows := np.flatnonzero(away)).size:
            row = rows[np.abs(away[rows]).argmax()]
            value, usual = values[row, column], float(f"{np.exp(logs[row, at] - away[row]):.2g}")
            more = f"; {len(rows) - 1:,} more" if len(rows) > 1 else ""
            text = f"{names[column]} {value:g} in row {row + 1:,} (about {usual:g} expected{more})"
            yield abs(away[row]), text


def _from_species(logs: Floats, groups: Ints) -> Floats:
    """Each value less its species' median; NaN where the species has fewer than three values."""
    departures = np.full_like(logs, np.nan)
    if np.bincount(groups).max() < 3:
        return departures
    for at, column in enumerate(logs.T):
        known = ~np.isnan(column)
        counts = np.bincount(groups, known)
        means = np.bincount(groups, np.where(known, column, 0)) / np.where(
            counts < 3, np.nan, counts
        )
        departures[:, at] = column - means[groups]
    # Means are far quicker, and a trait that stays within half a slip of them has no slip.
    if (unsure := np.flatnonzero((np.abs(departures) > _SLIP / 2).any(axis=0))).size:
        by_species = pd.DataFrame(logs[:, unsure]).groupby(groups)
        medians = np.where(by_species.count() >= 3, by_species.median(), np.nan)
        departures[:, unsure] = logs[:, unsure] - medians[groups]
    return departures


def _if_outlying(residuals: Floats) -> Floats:
    """The residuals that are both tenfold or so and far beyond the usual ones; 0 elsewhere."""
    sizes = np.abs(residuals)
    if not (sizes > _SLIP).any():
        return np.zeros(len(sizes))
    usual = np.quantile(sizes[~np.isnan(sizes)], 0.75)
    return np.where(sizes > max(_SLIP, 10 * usual), residuals, 0)


def _related(logs: Floats) -> dict[int, list[int]]:
    """For each trait, the one or two that follow it most closely, if any do."""
    ranks = pd.DataFrame(logs[:: len(logs) // 2000 + 1]).rank()
    strength = np.nan_to_num(ranks.corr(min_periods=_FEWEST_VALUES).abs().to_numpy())
    np.fill_diagonal(strength, 0)
    best = np.argsort(-strength, axis=1)[:, :2].tolist()
    close = {at: [o for o in others if strength[at, o] > 0.7] for at, others in enumerate(best)}
    return {at: others for at, others in close.items() if len(others) == min(2, len(best) - 1)}


def _residuals(y: Floats, x: Floats) -> Floats:
    """From a line through the medians of the lower and upper halves, which slips cannot move."""
    both = np.flatnonzero(np.isfinite(x + y))
    both = both[:: len(both) // 2000 + 1]
    lower, upper = np.array_split(both[np.argsort(x[both])], 2)
    run = np.median(x[upper]) - np.median(x[lower])
    residuals = y - x * ((np.median(y[upper]) - np.median(y[lower])) / run if run else 0)
    return np.asarray(residuals - np.median(residuals[both]))
