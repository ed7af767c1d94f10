"""The forms that each character's Q may take, with their likelihoods and changes.

A model chosen at a constant rate can mistake variation in rate for lopsided change, with many times
too many changes. So each character keeps its simplest model as a rival to the chosen one.
"""

import copy
import math
from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np

from traitwise import Floats, Ints, Tree, frozen_array, kernel
from traitwise.contracts import CharacterFit, Kept
from traitwise_methods.markov.adaptive.discarded import log_mean_tries, simulate_discarded
from traitwise_methods.markov.adaptive.packed import Processes, Subtrees, Tallies
from traitwise_methods.markov.ascertainment import (
    chance_lost,
    copies_needed,
    shown_states,
)
from traitwise_methods.markov.kernels import draw_maps, jump_powers, most_terms, prune
from traitwise_methods.markov.process import Process, uniformise, with_diagonal

#: The log odds against each parameter that was fitted to the same tips; BIC's, for about 50 tips.
_PENALTY = 2.0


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
        self._processes = _packed(fits, self.speeds, kept)
        self._place(tree, chosen)

    def on(self, tree: Tree, chosen: Sequence[CharacterFit]) -> Self:
        """The same forms on another tree, for which these fits have the tips."""
        moved = copy.copy(self)
        moved._place(tree, chosen)
        return moved

    def _place(self, tree: Tree, chosen: Sequence[CharacterFit]) -> None:
        self._shown = [shown_states(_with_unseen_state(fit, 1)) for fit in chosen]
        options = np.array([shown.sum(axis=1) for shown in self._shown] * 2)
        known = options < self._processes.n_shown[:, None]
        allowed = np.full((len(options), tree.n_nodes), -1)
        for at, fit in enumerate(self._fits):
            tips = self._shown[at % len(chosen)][:, fit.observed]
            allowed[at, tree.tips] = tips @ (1 << np.arange(tips.shape[1]))
        scored = np.zeros(allowed.shape, dtype=bool)
        scored[:, tree.tips] = options == 1
        before = np.pad(known.cumsum(axis=1), [(0, 0), (1, 0)])
        below = before[:, tree.tip_ranges[:, 1]] - before[:, tree.tip_ranges[:, 0]]
        # A process that starts in equilibrium is still there at the known tips' common ancestor.
        priors = self._processes.priors
        drift = np.einsum("fi,fij->fj", priors, self._processes.jumps) - priors
        is_stationary = np.abs(drift).max(axis=1) < 1e-12
        on_stem = (below == below[:, :1]) & is_stationary[:, None] & ~tree.is_tip
        informed = np.ascontiguousarray((below > 0) & ~on_stem)
        self.coverage, informed[:, 0] = informed[: len(chosen)].sum(axis=0), True
        # The stem merges into the root.
        forms, nodes = np.nonzero(informed)
        places = (informed.cumsum(axis=1) - 1) * informed
        self._subtrees = Subtrees(
            offsets=np.append(0, informed.sum(axis=1).cumsum()),
            nodes=nodes.copy(),
            # Read-only like a tree's own, or the kernels would be compiled a second time.
            parents=frozen_array(places[forms, tree.parents[nodes]], np.int64),
            allowed=allowed[informed],
            scored=scored[informed],
        )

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
        if self._processes.copies.any():
            simulate_discarded(lengths, forms, speeds, self._processes, self._subtrees, rng, found)
        return found

    def _prune(
        self, forms: Ints, speeds: Floats, lengths: Floats, rng: np.random.Generator, out: Tallies
    ) -> Floats:
        found = np.empty(len(forms))
        _prune_each(lengths, forms, speeds, self._processes, self._subtrees, rng, found, out)
        return found


def _packed(fits: Sequence[CharacterFit], speeds: Floats, kept: Kept) -> Processes:
    paces, own_jumps, forgets = zip(*(uniformise(fit.rates) for fit in fits), strict=True)
    sizes = np.array([len(fit.rates) for fit in fits])
    shape = len(fits), sizes.max()
    priors, observed = np.zeros(shape), np.zeros(shape, dtype=np.int64)
    jumps = np.zeros((*shape, sizes.max()))
    for at, (size, fit) in enumerate(zip(sizes, fits, strict=True)):
        jumps[at, :size, :size] = own_jumps[at]
        priors[at, :size], observed[at, :size] = fit.root, fit.observed
    return Processes(
        paces=np.array(paces) / speeds,
        jumps=jumps,
        leaving=np.array([1 - jump.diagonal().min() for jump in own_jumps]),
        priors=priors,
        observed=observed,
        copies=np.array([copies_needed(shown_states(fit), kept) for fit in fits]),
        sizes=sizes,
        n_shown=observed.max(axis=1) + 1,
        forgets=np.array(forgets, np.int64),
        symmetric=np.array([_is_symmetric(fit) for fit in fits]),
    )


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
    processes: Processes,
    subtrees: Subtrees,
    rng: np.random.Generator,
    log_likelihoods: Floats,
    tallies: Tallies,
) -> None:
    """Each character's conditioned log-likelihood; or if there is room for them, its tallies."""
    paces, jumps, leaving, priors, observed, copies, sizes, n_shown, forgets, symmetric = processes
    offsets, nodes, parents, allowed, scored = subtrees
    by_character, by_node, exposures, visible = tallies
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
