"""Choosing a character's model, and reining in a fit that the tips do not bound."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import attrs
import numpy as np
from scipy.optimize import minimize_scalar

from traitwise import Bools, Tree
from traitwise.contracts import CharacterFit, CharacterModel, Kept, RootPrior
from traitwise_methods.markov.ascertainment import chance_kept
from traitwise_methods.markov.process import Process, with_diagonal

#: A rate is suspect above this many changes on a branch of mean length.
_FAST = 0.5
#: The log-likelihood that slowing may cost: one standard error's worth.
_SLACK = 0.5
_MOST_PARAMETERS = 60


class Selection(NamedTuple):
    """A character's best model and its simplest, with their fits, and each model's AIC.

    ``saturated`` says whether the best fit had to be slowed.
    """

    model: str
    fit: CharacterFit
    simplest_model: str
    simplest: CharacterFit
    aic: dict[str, float]
    saturated: bool


def select(
    tree: Tree,
    tips: Bools,
    models: Mapping[str, CharacterModel],
    root: RootPrior = "flat",
    kept: Kept = "all",
) -> Selection:
    """The model of lowest AIC. Those with more parameters than the tips could fix are not tried."""
    sizes = {name: model.n_parameters(tips.shape[1]) for name, model in models.items()}
    scored = int((~tips.all(axis=1)).sum())
    most = max(min(scored // 2, _MOST_PARAMETERS), min(sizes.values()))
    fits: dict[str, CharacterFit] = {}
    for name in sorted(models, key=sizes.__getitem__):
        if sizes[name] <= most:
            fits[name] = models[name].fit(tree, tips, root)
    if kept != "all":
        fits = {name: _conditioned(tree, fit, kept) for name, fit in fits.items()}
    aic = {name: fit.aic for name, fit in fits.items()}
    best = min(aic, key=lambda name: round(aic[name], 6))
    simplest = next(iter(fits))
    slowed = {name: _slowest_alike(tree, fits[name], kept) for name in {best, simplest}}
    saturated = slowed[best] is not fits[best]
    return Selection(best, slowed[best], simplest, slowed[simplest], aic, saturated)


def log_likelihood(tree: Tree, fit: CharacterFit, kept: Kept) -> float:
    """The log probability of the tips under a fit's rates, given that the character was kept."""
    return Process.of(tree, fit).log_likelihood - math.log(chance_kept(tree, fit, kept))


def _conditioned(tree: Tree, fit: CharacterFit, kept: Kept) -> CharacterFit:
    """Refit the overall speed. The ratios among a model's rates stay as they were."""

    def loss(log_factor: float) -> float:
        scaled = attrs.evolve(fit, rates=fit.rates * math.exp(log_factor))
        return -log_likelihood(tree, scaled, kept)

    found = minimize_scalar(loss, bounds=(-10, 1), method="bounded")
    return attrs.evolve(fit, rates=fit.rates * math.exp(found.x), log_likelihood=-float(found.fun))


def _slowest_alike(tree: Tree, fit: CharacterFit, kept: Kept) -> CharacterFit:
    """Halve very high rates while the tips cannot tell.

    Once states are shuffled, the likelihood is flat out to an infinite rate, and a maximum anywhere
    on that plateau would swamp every other character's changes.
    """
    fast, slowed = _FAST / float(tree.lengths[1:].mean()), fit
    while (rates := slowed.rates).max() > fast:
        # Either all rates together, which keeps the states' frequencies, or only the high ones.
        halved = [rates / 2, with_diagonal(np.where(rates > fast, rates / 2, rates))]
        tried = [attrs.evolve(fit, rates=option) for option in halved]
        scores = [log_likelihood(tree, each, kept) for each in tried]
        if max(scores) < fit.log_likelihood - _SLACK:
            break
        slowed = tried[int(np.argmax(scores))]
    return slowed
