"""Choosing a character's model, and reining in a fit that the tips do not bound."""

from collections.abc import Mapping
from typing import NamedTuple

import attrs
import numpy as np

from traitwise import Bools, Tree
from traitwise.contracts import CharacterFit, CharacterModel, RootPrior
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
    tree: Tree, tips: Bools, models: Mapping[str, CharacterModel], root: RootPrior = "flat"
) -> Selection:
    """The model of lowest AIC. Those with more parameters than the tips could fix are not tried."""
    sizes = {name: model.n_parameters(tips.shape[1]) for name, model in models.items()}
    scored = int((~tips.all(axis=1)).sum())
    most = max(min(scored // 2, _MOST_PARAMETERS), min(sizes.values()))
    fits: dict[str, CharacterFit] = {}
    for name in sorted(models, key=sizes.__getitem__):
        if sizes[name] <= most:
            fits[name] = models[name].fit(tree, tips, root)
    aic = {name: fit.aic for name, fit in fits.items()}
    best = min(aic, key=lambda name: round(aic[name], 6))
    simplest = next(iter(fits))
    slowed = {name: _slowest_alike(tree, fits[name]) for name in {best, simplest}}
    saturated = slowed[best] is not fits[best]
    return Selection(best, slowed[best], simplest, slowed[simplest], aic, saturated)


def _slowest_alike(tree: Tree, fit: CharacterFit) -> CharacterFit:
    """Halve very high rates while the tips cannot tell.

    Once states are shuffled, the likelihood is flat out to an infinite rate, and a maximum anywhere
    on that plateau would swamp every other character's changes.
    """
    fast, slowed = _FAST / float(tree.lengths[1:].mean()), fit
    while (rates := slowed.rates).max() > fast:
        # Either all rates together, which keeps the states' frequencies, or only the high ones.
        halved = [rates / 2, with_diagonal(np.where(rates > fast, rates / 2, rates))]
        tried = [Process.of(tree, attrs.evolve(fit, rates=option)) for option in halved]
        best = max(tried, key=lambda process: process.log_likelihood)
        if best.log_likelihood < fit.log_likelihood - _SLACK:
            break
        slowed = attrs.evolve(fit, rates=best.rates)
    return slowed
