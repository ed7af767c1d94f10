"""The default classifier: a logistic regression and extra trees, weighted out of sample."""

import numpy as np
from scipy import optimize

from traitwise import Floats, Ints
from traitwise_methods import learning
from traitwise_methods.categories.logistic import fit_logistic, softmax

_PENALTY, FOLDS = 30.0, 5
#: With this many known units, one fold is enough to weigh the two, and a few trees are steady.
_MANY_UNITS = 4000
_TREES, _FEW_TREES, _MOST_TRIES = 64, 20, 16
#: A share that leaves one unit out is lower if that unit has the state. Among units that are
#: otherwise alike a forest would read the answer from its last digits, so they are blurred.
_JITTER = 0.25
#: The weights of the regression and the forest that are assumed, and the units behind them.
_PRIOR_WEIGHTS, _PRIOR_UNITS = np.array([0.65, 0.35]), 100


def blend(
    features: Floats, codes: Ints, shares: Floats, groups: Ints, rng: np.random.Generator
) -> Floats:
    """Units by states: probabilities. Unless they are many, no known unit's has seen its group."""
    folds = deal_folds(codes, groups, rng)
    is_large = bool(np.count_nonzero(codes >= 0) >= _MANY_UNITS)
    tested = folds == 0 if is_large else folds >= 0
    by_regression = _regression(features, codes, shares, folds, 1 if is_large else FOLDS)
    gains = np.array(
        [by_regression - shares, _forest(features, codes, shares, groups, is_large, rng)]
    )
    excess = (np.eye(len(shares))[codes[tested]] - shares).ravel()
    seen = gains[:, tested].reshape(2, -1).T
    prior = np.sqrt(_PRIOR_UNITS * np.mean(seen**2) * len(shares))
    design, aim = np.vstack([seen, prior * np.eye(2)]), np.append(excess, prior * _PRIOR_WEIGHTS)
    weights = optimize.nnls(design, aim)[0]
    return np.asarray(shares + np.tensordot(weights / max(1, weights.sum()), gains, 1))


def deal_folds(codes: Ints, groups: Ints, rng: np.random.Generator) -> Ints:
    """Each known unit's fold, which its group shares, with the states spread evenly; else -1."""
    states = np.full(groups.max() + 1, -1)
    np.maximum.at(states, groups, codes)
    order = np.lexsort([rng.random(len(states)), states])
    return np.where(codes >= 0, np.argsort(order)[groups] % FOLDS, -1)


def _regression(features: Floats, codes: Ints, shares: Floats, folds: Ints, refits: int) -> Floats:
    # A large constant column leaves the intercept nearly free of the penalty.
    X, truth = np.column_stack([np.full(len(codes), 5.0), features]), np.eye(len(shares))[codes]
    slopes = fit_logistic(X[folds >= 0], truth[folds >= 0], np.log(shares), _PENALTY)
    logits = X @ slopes
    for fold in range(refits):
        fitted = (folds >= 0) & (folds != fold)
        refitted = fit_logistic(X[fitted], truth[fitted], np.log(shares), _PENALTY, slopes)
        logits[folds == fold] = X[folds == fold] @ refitted
    return softmax(np.log(shares) + logits)


def _forest(
    features: Floats,
    codes: Ints,
    shares: Floats,
    groups: Ints,
    is_large: bool,
    rng: np.random.Generator,
) -> Floats:
    """Probabilities less the shares; out of bag for the known units."""
    known = codes >= 0
    # Rounding keeps the noise of arithmetic from deciding where a tree splits.
    blurred = features[known] + _JITTER * rng.standard_normal((known.sum(), features.shape[1]))
    X, excess = blurred.round(4), np.eye(len(shares))[codes[known]] - shares
    rules = learning.Rules(min(_MOST_TRIES, 1 + X.shape[1] // 3), least_leaf=3, damping=1)
    turns = np.arange(_FEW_TREES) % 2 if is_large else np.arange(_TREES) % 4
    bags = rng.permuted(np.tile(turns > 0, (groups.max() + 1, 1)), axis=1)[groups[known]].T
    bags = bags[bags.any(axis=1)]
    forest = learning.Grower(X, rules, rng).forest(excess, bags)
    found = np.empty((len(codes), len(shares)))
    found[known] = np.nan_to_num(forest.out_of_bag(X, bags))
    found[~known] = forest.predict(features[~known])
    return found
