"""Three models of what a unit's relatives say about it, each leaving the unit itself out.

A unit is a species or an individual. Its state is a code from 0, or -1 if it is not known.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import attrs
import numpy as np
from scipy import special

from traitwise import Bools, Floats, Ints, Tree, phylo
from traitwise_methods.categories import kernels

#: Rounds of expectation propagation, and the share of each step that is taken.
_ROUNDS, _STEP = 4, 0.8
_SLOPE_PENALTY = 10.0
#: In heights of the tree: what a species with several individuals does not inherit.
_OWN_BRANCH = 0.1
#: A crowd has this many known units, or one in this many.
_CROWD = 16


class Liabilities(NamedTuple):
    """A threshold model's view of each unit and state, and how precisely each is pinned down."""

    probabilities: Floats
    precisions: Floats


@attrs.frozen(eq=False)
class Relatives:
    """A tree of mean height 1, whose last nodes are the units."""

    parents: Ints
    lengths: Floats
    units: int

    @classmethod
    def of(cls, tree: Tree | None, names: Sequence[str], species: Ints) -> Self:
        """Hang each unit from its species, and that from its tip or else from the root."""
        parents, lengths, hooks = np.array([-1]), np.zeros(1), np.zeros(len(names), np.int64)
        if tree is not None and tree.height and ((tips := tree.locate(names)) >= 0).any():
            placed, parents = tips >= 0, tree.parents
            hooks[placed] = tree.tips[tips[placed]]
            lengths = tree.lengths / (tree.depths[hooks[placed]].mean() or tree.height)
        own = np.where(hooks, _OWN_BRANCH * (len(species) > len(names)), 1.0)
        if len(species) == len(names):
            return cls(
                np.append(parents, hooks[species]), np.append(lengths, own[species]), len(species)
            )
        return cls(
            np.concatenate([parents, hooks, len(parents) + species]),
            np.concatenate([lengths, own, np.zeros(len(species))]),
            len(species),
        )

    def crowds(self, known: Bools) -> list[Ints]:
        """The units of each species, or of each polytomy, that holds many known ones.

        Within one, leave-one-out predictions differ by little but the state that was left out.
        """
        nodes, children = self.parents[-self.units :], np.bincount(self.parents[1:])
        for _ in range(2):
            nodes = np.where((children[nodes] == 1) & (nodes > 0), self.parents[nodes], nodes)
        sizes = np.bincount(nodes, known & (nodes > 0))
        crowded = np.flatnonzero(sizes >= np.clip(known.sum() / _CROWD, 4, _CROWD))
        return [np.flatnonzero(nodes == node) for node in crowded]

    def with_even_branches(self) -> Self:
        """With the square roots of the lengths, as if change came partly at speciations."""
        depths = np.sqrt(self.lengths)[:, None]
        phylo.accumulate_down(self.parents, depths)
        return attrs.evolve(self, lengths=np.sqrt(self.lengths) / depths[-self.units :].mean())

    def _outside(self, rate: float, precisions: Floats, pulls: Floats) -> Floats:
        given, outside = np.zeros((2, 2, len(self.parents), pulls.shape[1]))
        given[0, -self.units :], given[1, -self.units :] = precisions, pulls
        kernels.brownian_from_others(self.parents, rate * self.lengths, given[0], given[1], outside)
        return np.asarray(outside)

    def _brownian(self, rate: float, precisions: Floats, pulls: Floats) -> Floats:
        return self._outside(rate, precisions, pulls)[:, -self.units :]

    def brownian(self, values: Floats, noise: float, whole_species: bool = False) -> Floats:
        """Centred values with gaps, as expected under Brownian motion of rate 1 with some noise.

        With ``whole_species``, an individual's whole species is left out.
        """
        means: Floats = self._outside(1, ~np.isnan(values) / noise, np.nan_to_num(values) / noise)[
            0
        ]
        return means[self.parents[-self.units :]] if whole_species else means[-self.units :]

    def markov(self, codes: Ints, shares: Floats, rate: float, error: float) -> Floats:
        """State probabilities under a Markov model, where some units' states are haphazard."""
        partials = np.ones((len(self.parents), len(shares)))
        partials[-self.units :] = np.nan_to_num(indicators(codes, len(shares)), nan=1)
        outside, stays = np.tile(shares, (len(partials), 1)), np.exp(-rate * self.lengths)
        stays[-self.units :] *= 1 - error
        kernels.markov_from_others(
            self.parents, stays.clip(max=1 - 1e-9), shares, partials, outside
        )
        return outside[-self.units :]

    def threshold(self, codes: Ints, shares: Floats, rate: float, traits: Floats) -> Liabilities:
        """Each state against the rest, as a liability that crosses zero (Felsenstein 2005).

        The liability is Brownian, plus a regression on ``traits``, plus noise of variance 1. By
        expectation propagation (Rasmussen and Williams 2006, 3.6), each known state is replaced
        by the Gaussian datum that moves its liability's mean and variance as much.
        """
        known = np.flatnonzero(codes >= 0)
        signs, X = 2 * indicators(codes[known], len(shares)) - 1, traits[known]
        intercepts = special.ndtri(shares) * np.sqrt(1 + rate / 2)
        slopes, ridge = np.zeros((X.shape[1], len(shares))), _SLOPE_PENALTY * np.eye(X.shape[1])
        precision, pull = np.full(signs.shape, 0.1), 0.1 * signs * np.sqrt(1 + rate / 2)
        precisions, pulls = np.zeros((2, self.units, len(shares)))
        for rounds_left in range(_ROUNDS, -1, -1):
            fixed = intercepts + X @ slopes
            precisions[known], pulls[known] = precision, pull - precision * fixed
            means, variances = self._brownian(rate, precisions, pulls)
            if not rounds_left:
                break
            mean, variance = means.take(known, axis=0) + fixed, variances.take(known, axis=0)
            spreads = np.sqrt(1 + variance)
            z = (signs * mean / spreads).clip(-30)
            hazards = np.exp(-z * z / 2) / np.sqrt(2 * np.pi) / special.ndtr(z)
            slope, curvature = signs * hazards / spreads, hazards * (z + hazards) / spreads**2
            gain = 1 / (1 - curvature * variance)
            precision += _STEP * (gain * curvature - precision)
            pull += _STEP * (gain * (slope + curvature * mean) - pull)
            for state, gradient in enumerate((X.T @ slope - ridge @ slopes).T):
                information = (X.T * curvature[:, state]) @ X + ridge
                slopes[:, state] += _STEP * np.linalg.solve(information, gradient)
        scores = (means + intercepts + traits @ slopes) / np.sqrt(1 + variances)
        chances = special.ndtr(scores) + 1e-3
        return Liabilities(chances / chances.sum(axis=1, keepdims=True), precisions)

    def surprises(self, rate: float, precisions: Floats, rng: np.random.Generator) -> Floats:
        """Standard normal errors of the unknown units' liabilities, which relatives share.

        They are those of predicting a simulated history from data as precise as the real data.
        """
        history = rng.standard_normal((len(self.parents), precisions.shape[1]))
        history *= np.sqrt(rate * self.lengths)[:, None]
        phylo.accumulate_down(self.parents, history)
        truth, noise = history[-self.units :], rng.standard_normal((2, *precisions.shape))
        pulls = precisions * truth + np.sqrt(precisions) * noise[0]
        means, variances = self._brownian(rate, precisions, pulls)
        return np.asarray((truth - means + noise[1]) / np.sqrt(1 + variances))


def indicators(codes: Ints, states: int) -> Floats:
    """Units by states: 1 or 0, or NaN where the state is not known."""
    return np.where(codes[:, None] < 0, np.nan, codes[:, None] == np.arange(states))
