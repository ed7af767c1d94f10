"""The forms that each character's Q may take, packed so that one call handles every character.

A model chosen at a constant rate can mistake variation in rate for lopsided change, with many times
too many changes. So each character keeps its simplest model as a rival to the chosen one.
"""

import copy
import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import attrs
import numpy as np

from traitwise import Bools, Floats, Ints, Tree, frozen_array, kernel
from traitwise.contracts import CharacterFit, Kept
from traitwise_methods.markov.adaptive.discarded import log_mean_tries, simulate_discarded
from traitwise_methods.markov.ascertainment import (
    chance_lost,
    copies_needed,
    shown_states,
)
from traitwise_methods.markov.kernels import draw_maps, jump_powers, most_terms, prune
from traitwise_methods.markov.process import Process, uniformise, with_diagonal

#: The log odds against each parameter that was fitted to the same tips; BIC's, for about 50 tips.
_PENALTY = 2.0


class Tallies(NamedTuple):
    """Changes whose likelihood is Poisson, with a mean of exposure times speed times length.

    Attributes:
        by_character: Each character's changes.
        by_node: Each branch's changes.
        exposures: Characters by nodes.
        visible: Each character's visible changes per unit of length at a speed of 1, given the
            states that it spent its time in.
    """

    by_character: Floats
    by_node: Floats
    exposures: Floats
    visible: Floats


_NO_TALLIES = Tallies(np.zeros(0), np.zeros(0), np.zeros((0, 0)), np.zeros(0))


class Candidates:
    """All characters' simplest fits, followed by their chosen ones.

    Attributes:
        other: Each form's rival, which is itself if the simplest model was chosen.
        speeds: The changes per unit of length that each form was fitted with.
        coverage: For each branch, how many characters' tips say anything about it. Only those are
            mapped there: other changes would echo the rates that they were drawn under.
    """

    def __init__(
        self,
        tree: Tree,
        simplest: Sequence[CharacterFit],
        chosen: Sequence[CharacterFit],
        kept: Kept,
    ) -> None:
        total = float(tree.lengths.sum())
        fits = self._fits = [_with_unseen_state(fit, 1 / total) for fit in (*simplest, *chosen)]
        self.log_priors = -_PENALTY * np.array([fit.n_parameters for fit in fits])
        own = np.arange(len(fits))
        rivals = np.roll(own, len(chosen))
        self.other = np.where(self.log_priors != self.log_priors[rivals], rivals, own)
        self.speeds, with_hidden = np.maximum([_mean_rates(tree, f) for f in fits], 1e-12 / total).T
        self._visible = self.speeds / with_hidden
        paces, jumps, forgets = zip(*(uniformise(fit.rates) for fit in fits), strict=True)
        self._paces, self._forgets = np.array(paces) / self.speeds, np.array(forgets, np.int64)
        self._copies = np.array([copies_needed(shown_states(fit), kept) for fit in fits])
        self._sizes = np.array([len(fit.rates) for fit in fits])
        self._roots = np.zeros((len(fits), self._sizes.max()))
        self._observed = np.zeros(self._roots.shape, dtype=np.int64)
        self._jumps = np.zeros((*self._roots.shape, self._sizes.max()))
        for at, (size, fit) in enumerate(zip(self._sizes, fits, strict=True)):
            self._jumps[at, :size, :size], self._roots[at, :size] = jumps[at], fit.root
            self._observed[at, :size] = fit.observed
        self._leaving = np.array([1 - jump.diagonal().min() for jump in jumps])
        drift = np.einsum("fi,fij->fj", self._roots, self._jumps) - self._roots
        self._stationary = np.abs(drift).max(axis=1) < 1e-12
        self._n_shown = self._observed.max(axis=1) + 1
        self._symmetric = np.array([_is_symmetric(fit) for fit in fits])
        self._place(tree, chosen)

    def on(self, tree: Tree, chosen: Sequence[CharacterFit]) -> Self:
        """The same forms on another tree, for which these fits have the tips."""
        moved = copy.copy(self)
        moved._place(tree, chosen)
        return moved

    def _place(self, tree: Tree, chosen: Sequence[CharacterFit]) -> None:
        self._shown = [shown_states(_with_unseen_state(fit, 1)) for fit in chosen]
        options = np.array([shown.sum(axis=1) for shown in self._shown] * 2)
        known = options < self._n_shown[:, None]
        allowed = np.full((len(options), tree.n_nodes), -1)
        for at, fit in enumerate(self._fits):
            tips = self._shown[at % len(chosen)][:, fit.observed]
            allowed[at, tree.tips] = tips @ (1 << np.arange(tips.shape[1]))
        scored = np.zeros(allowed.shape, dtype=bool)
        scored[:, tree.tips] = options == 1
        before = np.pad(known.cumsum(axis=1), [(0, 0), (1, 0)])
        below = before[:, tree.tip_ranges[:, 1]] - before[:, tree.tip_ranges[:, 0]]
        # A process that starts in equilibrium is still there at the known tips' common ancestor.
        on_stem = (below == below[:, :1]) & self._stationary[:, None] & ~tree.is_tip
        informed = np.ascontiguousarray((below > 0) & ~on_stem)
        self.coverage, informed[:, 0] = informed[: len(chosen)].sum(axis=0), True
        # Each form's own tree, of the root and the informed nodes; the stem merges into the root.
        forms, self._nodes = np.nonzero(informed)
        self._offsets = np.append(0, informed.sum(axis=1).cumsum())
        places = (informed.cumsum(axis=1) - 1) * informed
        # Read-only like a tree's own, or the kernels would be compiled a second time.
        self._parents = frozen_array(places[forms, tree.parents[self._nodes]], np.int64)
        self._allowed, self._nodes = allowed[informed], self._nodes.copy()
        self._scored = scored[informed]

    def fit(self, form: int, speed: float) -> CharacterFit:
        """A form, rescaled to some changes per unit of length."""
        fit = self._fits[form]
        tips = self._shown[form % len(self._shown)][:, fit.observed]
        return attrs.evolve(fit, tips=tips, rates=fit.rates * speed / self.speeds[form])

    def log_likelihoods(
        self, forms: Ints, speeds: Floats, lengths: Floats, rng: np.random.Generator
    ) -> Floats:
        """Each character's, given that it was kept, in some form and at some speed."""
        return self._prune(forms, speeds, lengths, rng, _NO_TALLIES)

    def tally(
        self, forms: Ints, speeds: Floats, lengths: Floats, rng: np.random.Generator
    ) -> Tallies:
        """Draw each character's changes, and those of the ones passed over before it was kept."""
        shape = len(forms), len(lengths)
        found = Tallies(
            np.zeros(shape[0]), np.zeros(shape[1]), np.zeros(shape), self._visible[forms]
        )
        self._prune(forms, speeds, lengths, rng, found)
        if self._copies.any():
            simulate_discarded(
                lengths,
                forms,
                speeds,
                self._offsets,
                self._nodes,
                self._parents,
                self._scored,
                self._copies,
                self._paces,
                self._leaving,
                self._jumps,
                self._roots,
                self._observed,
                rng,
                *found[:3],
            )
        return found

    def _prune(
        self, forms: Ints, speeds: Floats, lengths: Floats, rng: np.random.Generator, out: Tallies
    ) -> Floats:
        log_likelihoods = np.empty(len(forms))
        _prune_each(
            lengths,
            forms,
            speeds,
            self._offsets,
            self._nodes,
            self._parents,
            self._allowed,
            self._scored,
            self._copies,
            self._paces,
            self._leaving,
            self._jumps,
            self._roots,
            self._observed,
            self._sizes,
            self._n_shown,
            self._forgets,
            self._symmetric,
            rng,
            log_likelihoods,
            *out,
        )
        return log_likelihoods


def _mean_rates(tree: Tree, fit: CharacterFit) -> tuple[float, float]:
    """The rate of leaving the states that the tree is likely in: visibly, and in any way."""
    likely = Process(tree, fit.tips, fit.rates, list(fit.root)).ancestral_states()
    shares = tree.lengths @ (likely + likely[tree.parents]) / (2 * tree.lengths.sum())
    visible = fit.rates * (fit.observed != fit.observed[:, None])
    return float(shares @ visible.sum(axis=1)), float(shares @ -fit.rates.diagonal())


def _is_symmetric(fit: CharacterFit) -> bool:
    """Whether all states are alike, so that one can stand for them all as the common state."""
    changes = fit.rates[~np.eye(len(fit.rates), dtype=bool)]
    return not (np.ptp(changes) or np.ptp(fit.root)) and fit.observed.max() + 1 == len(fit.rates)


def _with_unseen_state(fit: CharacterFit, rate: float) -> CharacterFit:
    """An invariant character as one that could have changed, which is evidence of a low rate."""
    if fit.observed.any():
        return fit
    tips = np.column_stack([fit.tips[:, 0], ~fit.scored])
    rates = with_diagonal(rate * (1 - np.eye(2)))
    return attrs.evolve(fit, tips=tips, rates=rates, root=np.full(2, 0.5), observed=np.arange(2))


@kernel
def _prune_each(
    lengths: Floats,
    forms: Ints,
    speeds: Floats,
    offsets: Ints,
    nodes: Ints,
    parents: Ints,
    allowed: Ints,
    scored: Bools,
    copies: Ints,
    paces: Floats,
    leaving: Floats,
    jumps: Floats,
    priors: Floats,
    observed: Ints,
    sizes: Ints,
    n_shown: Ints,
    forgets: Ints,
    symmetric: Bools,
    rng: np.random.Generator,
    log_likelihoods: Floats,
    by_character: Floats,
    by_node: Floats,
    exposures: Floats,
    visible: Floats,
) -> None:
    """Each character's conditioned log-likelihood; or if there is room for them, its tallies."""
    spans, quiet = np.empty(len(lengths)), np.empty(len(lengths))
    changes, hazards, shares = np.empty(len(spans)), np.empty(len(spans)), np.empty(len(spans))
    # Only tallies are wanted, so all states are passed off as alike and no change is listed.
    alike, ends = np.zeros(priors.shape[1], dtype=np.int64), np.zeros(2, dtype=np.int64)
    root = np.empty(1, dtype=np.uint8)
    no_nodes, no_positions = np.empty(0, dtype=np.int32), np.empty(0, dtype=np.float32)
    for at in range(len(forms)):
        form, span = forms[at], 1e-300
        first, stop, size, prior = offsets[form], offsets[form + 1], sizes[form], priors[form]
        above, own = parents[first:stop], nodes[first:stop]
        for node in range(len(own)):
            spans[node] = paces[form] * speeds[at] * lengths[own[node]]
            span += spans[node]
        terms = 2 if forgets[form] else most_terms(spans[: len(own)], size)
        powers = jump_powers(jumps[form], size, terms)
        partials, messages = np.empty((len(own), size)), np.empty((len(own), size))
        scale = prune(above, allowed[first:stop], spans, powers, partials, messages, quiet)
        at_root = 0.0
        for state in range(size):
            at_root += prior[state] * partials[0, state]
        log_likelihoods[at] = scale + math.log(at_root)
        if copies[form] and not len(by_node):
            lost, shown, known = 0.0, observed[form], scored[first:stop]
            for common in range(1 if symmetric[form] else n_shown[form]):
                lost += chance_lost(above, known, spans, powers, prior, shown, copies[form], common)
            kept = 1 - lost * (size if symmetric[form] else 1)
            log_likelihoods[at] += log_mean_tries(kept, span * leaving[form])
        if not len(by_node) or at_root <= 0:
            continue
        if forgets[form]:
            ways = jumps[form, 0]
            _draw_ends(above, spans, partials, quiet, prior, ways, rng, changes, hazards, shares)
        else:
            draw_maps(
                above,
                spans,
                powers,
                partials,
                messages,
                quiet,
                prior,
                alike,
                rng,
                root,
                ends,
                no_nodes,
                no_positions,
                root,
                changes,
                hazards,
            )
        hazard = 1e-300 * leaving[form]
        for node in range(1, len(own)):
            hazard += hazards[node] * spans[node]
            by_character[at] += changes[node]
            by_node[own[node]] += changes[node]
            exposures[at, own[node]] = paces[form] * (shares if forgets[form] else hazards)[node]
        visible[at] *= paces[form] * hazard / span


@kernel
def _draw_ends(
    parents: Ints,
    spans: Floats,
    partials: Floats,
    quiet: Floats,
    prior: Floats,
    ways: Floats,
    rng: np.random.Generator,
    changes: Floats,
    hazards: Floats,
    exposures: Floats,
) -> None:
    """As `draw_maps` tallies, but drawing less, where any jump leads to state j with ``ways[j]``.

    Changes that hide each other only echo the rates that they were drawn under, and slow the chain.
    On a branch of span x, another state is reached with chance w (1 − exp(−x)): as by one jump,
    with exposure until its time. A state stays with chance w + (1 − w) exp(−x): either regardless
    of x, and so with no exposure, or with exposure throughout.

    Here ``hazards`` are means over the paths between the ends.
    """
    size, reached = partials.shape[1], np.empty(len(parents), dtype=np.int64)
    left, usual = 0.0, 0.0
    for state in range(size):
        left, usual = left + prior[state] * partials[0, state], usual + ways[state] ** 2
    left *= rng.random()
    for state in range(size):
        if left >= 0 and prior[state] * partials[0, state] > 0:
            left, reached[0] = left - prior[state] * partials[0, state], state
    for node in range(1, len(parents)):
        before = after = reached[parents[node]]
        span, some, total = spans[node], 1 - quiet[node], quiet[node] * partials[node, before]
        for state in range(size):
            total += some * ways[state] * partials[node, state]
        left = rng.random() * total - (1 - ways[before]) * quiet[node] * partials[node, before]
        exposures[node] = left < 0
        left -= ways[before] * partials[node, before]
        for state in range(size if left >= 0 else 0):
            if left >= 0 and state != before and ways[state] * partials[node, state] > 0:
                left, after = left - some * ways[state] * partials[node, state], state
        reached[node], changes[node] = after, after != before
        if after != before:
            exposures[node] = -math.log(1 - rng.random() * some) / span
        # Given a jump, this share of the branch lies before the first, and again after the last.
        edge = 1 / span - quiet[node] / some if span > 1e-4 else 0.5
        jumped = 1.0 if after != before else some * ways[after] / (some * ways[after] + quiet[node])
        stays = edge * (ways[before] + ways[after]) + (1 - 2 * edge) * usual
        hazards[node] = 1 - jumped * stays - (1 - jumped) * ways[before]
