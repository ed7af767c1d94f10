"""The default classifier: a logistic regression and extra trees, weighted out of sample."""

import numpy as np
from scipy import optimize

from traitwise import Floats, Ints
from traitwise_methods import learning
from traitwise_methods.categories.logistic import fit_logistic, softmax

_PENALTY, FOLDS = 30.0, 5
_TREES, _MANY_UNITS, _MOST_TRIES = 64, 4000, 16
#: A share that leaves one unit out is lower if that unit has the state. Among units that are
#: otherwise alike a forest would read the answer from its last digits, so they are blurred.
_JITTER = 0.25
#: The weights of the regression and the forest that are assumed, and the units behind them.
_PRIOR_WEIGHTS, _PRIOR_UNITS = np.array([0.65, 0.35]), 100


def blend(features: Floats, codes: Ints, shares: Floats, rng: np.random.Generator) -> Floats:
    """Units by states: probabilities, from fits that have not seen the unit's own state."""
    known = codes >= 0
    truth = np.eye(len(shares))[codes[known]]
    gains = np.array([fit(features, codes, shares, rng) - shares for fit in (_regression, _forest)])
    excess = (truth - shares).ravel()
    seen = gains[:, known].reshape(2, -1).T
    prior = np.sqrt(_PRIOR_UNITS * np.mean(seen**2) * len(shares))
    design, aim = np.vstack([seen, prior * np.eye(2)]), np.append(excess, prior * _PRIOR_WEIGHTS)
    weights = optimize.nnls(design, aim)[0]
    return np.asarray(shares + np.tensordot(weights / max(1, weights.sum()), gains, 1))


def deal_folds(codes: Ints, rng: np.random.Generator) -> Ints:
    """Each known unit's fold, with every state spread evenly; -1 for the other units."""
    order = np.lexsort([rng.random(len(codes)), codes])
    return np.where(codes >= 0, np.argsort(order) % FOLDS, -1)


def _regression(features: Floats, codes: Ints, shares: Floats, rng: np.random.Generator) -> Floats:
    # A large constant column leaves the intercept nearly free of the penalty.
    X, truth = np.column_stack([np.full(len(codes), 5.0), features]), np.eye(len(shares))[codes]
    folds, logits, slopes = deal_folds(codes, rng), np.empty(truth.shape), None
    for fold in range(-1, FOLDS):
        fitted = (folds >= 0) & (folds != fold)
        slopes = fit_logistic(X[fitted], truth[fitted], np.log(shares), _PENALTY, slopes)
        logits[folds == fold] = np.log(shares) + X[folds == fold] @ slopes
    return softmax(logits)


def _forest(features: Floats, codes: Ints, shares: Floats, rng: np.random.Generator) -> Floats:
    known = codes >= 0
    # Rounding keeps the noise of arithmetic from deciding where a tree splits.
    blurred = features[known] + _JITTER * rng.standard_normal(features[known].shape)
    X, excess = blurred.round(4), np.eye(len(shares))[codes[known]] - shares
    tries = min(_MOST_TRIES, 1 + X.shape[1] // 3)
    grower = learning.Grower(
        X, learning.Rules(tries=tries, least_leaf=3, damping=1), rng, outputs=len(shares)
    )
    count = _TREES if len(X) < _MANY_UNITS else _TREES // 2
    bags = rng.permuted(np.tile(np.arange(count) % 4 > 0, (len(X), 1)), axis=1).T
    bags = bags[bags.any(axis=1)]
    trees = [grower.tree(excess, bag) for bag in bags]
    found = np.empty((len(codes), len(shares)))
    found[known] = np.nan_to_num(learning.out_of_bag(X, trees, bags))
    found[~known] = learning.Forest.joined(trees).predict(features[~known])
    return found + shares
