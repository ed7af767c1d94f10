"""The forms that each character's Q may take, packed so that one call maps every character.

A model chosen at a constant rate can mistake variation in rate for lopsided change, with many times
too many changes. So each character keeps its simplest model as a rival to the chosen one.
"""

from collections.abc import Sequence
from typing import NamedTuple

import attrs
import numpy as np

from traitwise import Floats, Ints, Tree, kernel
from traitwise.contracts import CharacterFit
from traitwise_methods.markov.kernels import draw_maps, jump_powers, most_terms, prune
from traitwise_methods.markov.process import Process, state_masks, uniformise, with_diagonal

#: The log odds against each parameter that was fitted to the same tips; BIC's, for about 50 tips.
_PENALTY = 2.0


class MapCounts(NamedTuple):
    """Each character's log-likelihood, and by node the tallies of `draw_maps` for one map."""

    log_likelihoods: Floats
    counts: Floats
    hazards: Floats


class Candidates:
    """All characters' simplest fits, followed by their chosen ones.

    Attributes:
        simplest: Each character's simplest form.
        other: Each form's rival, which is itself if the simplest model was chosen.
        speeds: The changes per unit of length that each form was fitted with.
        visible: The share of its changes that are not between hidden states.
        paces: Its rate of jumps at a speed of 1.
    """

    def __init__(
        self, tree: Tree, simplest: Sequence[CharacterFit], chosen: Sequence[CharacterFit]
    ) -> None:
        self._tree, self._fits = tree, [*simplest, *chosen]
        total = float(tree.lengths.sum())
        fits = [f if len(f.rates) > 1 else _with_unseen_state(f, 1 / total) for f in self._fits]
        self.log_priors = -_PENALTY * np.array([fit.n_parameters for fit in fits])
        self.simplest, own = np.arange(len(chosen)), np.arange(len(fits))
        rivals = np.roll(own, len(chosen))
        self.other = np.where(self.log_priors != self.log_priors[rivals], rivals, own)
        changes = [Process.of(tree, f).expected_changes() for f in fits]
        with_hidden = [
            Process(tree, f.tips, f.rates, list(f.root)).expected_changes() for f in fits
        ]
        self.visible = np.maximum(changes, 1e-12) / np.maximum(with_hidden, 1e-12)
        self.speeds = np.maximum(changes, 1e-12) / total
        paces, jumps, forgets = zip(*(uniformise(fit.rates) for fit in fits), strict=True)
        self.paces, self._forgets = np.array(paces) / self.speeds, np.array(forgets, np.int64)
        self._sizes = np.array([len(fit.rates) for fit in fits])
        self._allowed = np.array([state_masks(tree, fit.tips) for fit in fits])
        self._roots = np.zeros((len(fits), self._sizes.max()))
        self._jumps = np.zeros((*self._roots.shape, self._sizes.max()))
        for at, size in enumerate(self._sizes):
            self._jumps[at, :size, :size], self._roots[at, :size] = jumps[at], fits[at].root

    def fit(self, form: int, speed: float) -> CharacterFit:
        """A form, rescaled to some changes per unit of length."""
        fit = self._fits[form]
        return attrs.evolve(fit, rates=fit.rates * speed / self.speeds[form])

    def map(
        self, forms: Ints, speeds: Floats, lengths: Floats, rng: np.random.Generator
    ) -> MapCounts:
        """Map each character once, in some form and at some speed, on these branch lengths."""
        mapped = MapCounts(np.empty(len(speeds)), *np.zeros((2, len(forms), len(lengths))))
        _map_each(
            self._tree.parents,
            lengths,
            self._allowed[forms],
            self._sizes[forms],
            self._forgets[forms],
            self._jumps[forms],
            self._roots[forms],
            self.paces[forms] * speeds,
            rng,
            *mapped,
        )
        return mapped


def _with_unseen_state(fit: CharacterFit, rate: float) -> CharacterFit:
    """An invariant character as one that could have changed, which is evidence of a low rate."""
    tips = np.column_stack([fit.tips, ~fit.tips])
    rates = with_diagonal(rate * (1 - np.eye(2)))
    return attrs.evolve(fit, tips=tips, rates=rates, root=np.full(2, 0.5), observed=np.arange(2))


@kernel
def _map_each(
    parents: Ints,
    lengths: Floats,
    allowed: Ints,
    sizes: Ints,
    forgets: Ints,
    jumps: Floats,
    priors: Floats,
    paces: Floats,
    rng: np.random.Generator,
    log_likelihoods: Floats,
    counts: Floats,
    hazards: Floats,
) -> None:
    """Each character's log-likelihood, and the tallies of one map of it."""
    spans, quiet = np.empty(len(parents)), np.empty(len(parents))
    root, offsets = np.empty(1, dtype=np.uint8), np.empty(2, dtype=np.int64)
    nodes, positions = np.empty(0, dtype=np.int32), np.empty(0, dtype=np.float32)
    observed = np.zeros(priors.shape[1], dtype=np.int64)
    for at in range(len(paces)):
        size, prior = sizes[at], priors[at]
        for node in range(len(parents)):
            spans[node] = paces[at] * lengths[node]
        powers = jump_powers(jumps[at], size, 2 if forgets[at] else most_terms(spans, size))
        partials, messages = np.empty((len(parents), size)), np.empty((len(parents), size))
        scale = prune(parents, allowed[at], spans, powers, partials, messages, quiet)
        at_root = 0.0
        for state in range(size):
            at_root += prior[state] * partials[0, state]
        log_likelihoods[at] = scale + np.log(at_root)
        if at_root > 0:
            draw_maps(
                parents,
                spans,
                powers,
                partials,
                messages,
                quiet,
                prior,
                observed,
                rng,
                root,
                offsets,
                nodes,
                positions,
                root,
                counts[at],
                hazards[at],
            )
