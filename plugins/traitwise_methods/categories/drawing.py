"""Draws of a categorical trait's gaps, for multiple imputation."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import special

from traitwise import Floats
from traitwise_methods.categories.evidence import MOST_LEVELS, few_numbers, standardised
from traitwise_methods.categories.logistic import fit_logistic
from traitwise_methods.categories.prediction import StatePrediction

#: Weak, so that a later regression on the drawn states is not shrunk.
_PENALTY = 0.5
#: The variance of the bootstrap's weights. The excess over 1 stands for the offset's own error.
_SPREAD = 1.4
_RATES = (0.01, 0.3, 1, 3, 10, 30, 100)


def draw_states(
    prediction: StatePrediction, rng: np.random.Generator
) -> Callable[[pd.DataFrame], pd.Series]:
    """A function from the table's other columns, as drawn so far, to a draw of the whole trait.

    Each draw regresses the known states on those columns, with the prediction as an offset and
    the units weighted by a Bayesian bootstrap (Rubin 1981). That undoes the prediction's
    shrinkage, and carries the uncertainty of the coefficients. A state is then chosen as
    argmax(log p + G), with Gumbel noise G that close relatives share as far as a threshold model
    says they should.

    Examples:
        >>> from traitwise_methods.categories import predict_states
        >>> table = pd.DataFrame({"mass": np.arange(9.0), "sex": [*"ffmfmmfm", None]})
        >>> draw = draw_states(predict_states(table, "sex"), np.random.default_rng(0))
        >>> draw(table[["mass"]]).iloc[-1] in {"f", "m"}
        True
    """
    units, codes, states = prediction.units, prediction.codes, prediction.probabilities.columns
    known, offsets = codes >= 0, np.log(prediction.expected)
    truth = np.eye(len(states))[codes[known]]
    shares, none = (
        (truth.sum(axis=0) + 0.5) / (len(truth) + len(states) / 2),
        np.empty((len(codes), 0)),
    )
    fits = {rate: units.relatives.threshold(codes, shares, rate, none) for rate in _RATES}
    rate = max(fits, key=lambda rate: np.vdot(truth, np.log(fits[rate].probabilities[known])))
    recorded = prediction.probabilities.to_numpy().argmax(axis=1)

    def draw(others: pd.DataFrame) -> pd.Series:
        X = np.nan_to_num(standardised(units.means(_design(others)), 0))
        X = np.column_stack([np.full(len(X), 5.0), X])
        counts = truth * rng.gamma(1 / _SPREAD, _SPREAD, (len(truth), 1))
        # As many imaginary units as there are states hold the prediction, lest a state vanish.
        counts += prediction.expected[known] * len(states) / len(truth) / 2
        logits = offsets + X @ fit_logistic(X[known], counts, offsets[known], _PENALTY)
        surprises = units.relatives.surprises(rate, fits[rate].precisions, rng)
        drawn = (logits - np.log(-special.log_ndtr(surprises))).argmax(axis=1)
        chosen = np.where(known[units.of_row], recorded, drawn[units.of_row])
        return pd.Series(states[chosen], prediction.probabilities.index)

    return draw


def _design(table: pd.DataFrame) -> Floats:
    """The numbers, and indicators of the categories that have few levels."""
    columns = [few_numbers(table)]
    for name in table.select_dtypes(exclude="number"):
        codes, levels = pd.factorize(table[name], sort=True)
        if 1 < len(levels) <= MOST_LEVELS:
            columns.append(np.where(codes[:, None] < 0, np.nan, np.eye(len(levels))[codes]))
    return np.hstack(columns)
