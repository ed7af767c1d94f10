"""The columns from which a classifier learns a trait's states."""

import itertools

import numpy as np
import pandas as pd

from traitwise import Bools, Floats, Ints
from traitwise_methods.categories.relatives import Relatives, indicators
from traitwise_methods.categories.units import Units

#: Beyond these, numbers give way to their principal components, and levels to their states' shares.
MOST_NUMBERS, MOST_LEVELS = 30, 16
#: Columns are scaled by how much they usually say, so that one penalty suits them all.
_MINOR = 0.4
_MARKOV_RATES = (0.3, 1, 2, 4, 10, 30)


def gather(
    others: pd.DataFrame,
    units: Units,
    codes: Ints,
    shares: Floats,
    wanted: Bools,
    whole_species: bool,
    rng: np.random.Generator,
    compact: bool = False,
) -> Floats:
    """Units by features, from the table's other columns and the units' states, ``codes``.

    No unit's features hold its own state, and those of known state have as many gaps as the
    ``wanted`` ones, so that what is learnt from the first holds for the second. With ``compact``,
    columns that overlap are merged or left out, as a classifier without a penalty needs. With
    ``whole_species``, the units are individuals that may not see the states of their own species.
    """
    relatives, known = units.relatives, codes >= 0
    numbers = standardised(units.means(few_numbers(others)), least_spread=0)
    levels = [
        pd.factorize(others[name], sort=True)[0] for name in others.select_dtypes(exclude="number")
    ]
    few = [units.shares(c, c.max() + 1) for c in levels if 0 < c.max() < MOST_LEVELS]
    many = [units.firsts(c) for c in levels if c.max() >= MOST_LEVELS]
    measured = np.column_stack(
        [~np.isnan(numbers), *(~np.isnan(v[:, 0]) for v in few), *(c >= 0 for c in many)]
    )
    shown = _as_gappy(measured, known, wanted, rng)
    shown_numbers, shown_few, shown_many = np.split(
        shown, np.cumsum([numbers.shape[1], len(few)]), 1
    )

    traits, departures = _completed(numbers, shown_numbers, relatives)
    variances, axes = np.linalg.eigh(traits.T @ traits / len(traits))
    components = traits @ axes / variances.clip(1e-4) ** 0.35
    if whole_species:
        views = _brownian_views(relatives, codes, shares, whole_species)
    else:
        views = _views(relatives, codes, shares, components[:, -12:])
        for crowd, view in itertools.product(relatives.crowds(known), views):
            view[crowd] = view[crowd].mean(axis=0)
    views = [np.mean(views, axis=0)] if compact else views
    views += [
        _by_level(np.where(on, c, -1), c, codes, shares)
        for c, on in zip(many, shown_many.T, strict=True)
    ]
    minor = [standardised(departures), standardised(np.abs(traits))] * (not compact)
    for values, on in zip(few, shown_few.T, strict=True):
        centred = values - np.nanmean(values, axis=0)
        expected = relatives.brownian(centred, 0.1)
        minor.append(standardised(np.where(on[:, None], centred, expected), 0.1))
    if compact:
        return np.hstack(
            [traits, *(_MINOR * m[:, 1:] for m in minor), *(4 * v[:, 1:] for v in views)]
        )
    major = [traits, *(standardised(np.log(view), 0.3) for view in views)]
    return np.hstack([*major, _MINOR * np.hstack([*minor, components / 2])])


def few_numbers(table: pd.DataFrame) -> Floats:
    """The numeric columns that vary or, if there are too many, their leading components."""
    numbers = table.select_dtypes("number")
    values = numbers.loc[:, numbers.max() > numbers.min()].to_numpy(float)
    if values.shape[1] <= MOST_NUMBERS:
        return np.asarray(values)
    scores = np.linalg.svd(np.nan_to_num(standardised(values, 0)), full_matrices=False)[0]
    return np.asarray(scores[:, :MOST_NUMBERS])


def standardised(values: Floats, least_spread: float = 0.05) -> Floats:
    """Centred and scaled, except that a column which hardly varies is not blown up."""
    known = ~np.isnan(values)
    # A product with ones sums the columns of a tall matrix several times faster than sum does.
    ones = np.ones(len(values))
    counts = (ones @ known).clip(1)
    centred = values - ones @ np.where(known, values, 0) / counts
    spreads = np.sqrt(ones @ np.where(known, centred**2, 0) / counts)
    return np.asarray(centred / spreads.clip(max(least_spread, 1e-300))).clip(-6, 6)


def _as_gappy(measured: Bools, known: Bools, wanted: Bools, rng: np.random.Generator) -> Bools:
    """Lend each known unit a wanted unit's gaps, in the columns where it has too few."""
    has, should_have = measured[known].mean(axis=0), measured[wanted].mean(axis=0)
    excess = (has - should_have) / (has * (1 - should_have)).clip(1e-9)
    lenders = rng.choice(np.flatnonzero(wanted), len(measured))
    hidden = ~measured[lenders] & (rng.random((len(measured), 1)) < excess) & known[:, None]
    return np.asarray(measured & ~hidden)


def _completed(numbers: Floats, shown: Bools, relatives: Relatives) -> tuple[Floats, Floats]:
    """The numbers without gaps, and their departures from the relatives' numbers.

    A gap departs as the regression on the unit's other departures says.
    """
    expected = relatives.brownian(numbers, 0.05)
    departures = np.where(shown, numbers - expected, 0)
    if not shown.all():
        pairwise = pd.DataFrame(numbers - expected).cov().fillna(0).to_numpy()
        variances, axes = np.linalg.eigh(pairwise)
        covariance = axes * variances.clip(0.03 * variances.mean() + 1e-9) @ axes.T
        patterns = pd.DataFrame(shown).groupby(list(range(shown.shape[1]))).indices
        for rows in patterns.values():
            on = shown[rows[0]]
            slopes = np.linalg.solve(covariance[on][:, on], covariance[on])
            departures[rows] = departures[rows][:, on] @ slopes
    return expected + departures, departures


def _views(relatives: Relatives, codes: Ints, shares: Floats, traits: Floats) -> list[Floats]:
    """State probabilities under models that look at near and at far relatives."""
    known = np.flatnonzero(codes >= 0)
    by_rate = {rate: relatives.markov(codes, shares, rate, 0.1) for rate in _MARKOV_RATES}
    rate = max(by_rate, key=lambda rate: np.log(by_rate[rate][known, codes[known]]).sum())
    others = ((4, 0.02), (1 / 4, 0.3), (1 / 16, 0.7))
    return [
        by_rate[rate],
        *(relatives.markov(codes, shares, rate * times, error) for times, error in others),
        *_brownian_views(relatives, codes, shares, False),
        relatives.threshold(codes, shares, 20, traits).probabilities,
        relatives.with_even_branches().threshold(codes, shares, 10, traits).probabilities,
    ]


def _brownian_views(
    relatives: Relatives, codes: Ints, shares: Floats, whole_species: bool
) -> list[Floats]:
    centred = indicators(codes, len(shares)) - shares
    return [
        (shares + relatives.brownian(centred, noise, whole_species)).clip(0.003)
        for noise in (0.01, 0.1, 1)
    ]


def _by_level(shown: Ints, levels: Ints, codes: Ints, shares: Floats) -> Floats:
    """The states' shares among the other units of a unit's locality, say, shrunk to the overall."""
    own = np.nan_to_num(indicators(codes, len(shares)))
    counts = np.zeros((levels.max() + 2, len(shares)))
    np.add.at(counts, levels, own)
    others = (counts[shown] - own) * (shown >= 0)[:, None] + 2 * shares
    return np.asarray(others / others.sum(axis=1, keepdims=True))
