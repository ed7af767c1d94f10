"""Where each sweep's changes come from: fresh maps under the current rates, or imported ones."""

import math
from typing import NamedTuple

import numpy as np

from traitwise import Floats, Histories
from traitwise.contracts import CharacterFit, Evidence
from traitwise_methods.markov.adaptive.candidates import Candidates, MapCounts
from traitwise_methods.markov.adaptive.noise import draw_noise
from traitwise_methods.markov.adaptive.patterns import Pattern, PatternSpace, accepts

#: The shape of Jeffreys's prior for a Poisson rate.
_JEFFREYS = 0.5


class Sweep(NamedTuple):
    """The pattern, and each branch's changes and their rate per unit of the pattern's lengths.

    ``taper`` is what each unit of a pattern's peak costs in log prior, at the present level.
    ``visible`` is the share of the changes that are not between hidden states.
    """

    pattern: Pattern
    counts: Floats
    hazards: Floats
    taper: float = 0.0
    visible: float = 1.0


class ImportedMaps:
    """Takes imported maps in turn."""

    def __init__(self, histories: Histories, rng: np.random.Generator) -> None:
        self._histories, self._rng, self._next = histories, rng, 0

    def sweep(self, pattern: Pattern, noise: Floats, settled: bool) -> Sweep:
        nodes = self._histories.amalgamate(self._next % self._histories.n_maps).nodes
        self._next += 1
        counts = np.bincount(nodes, minlength=len(noise)).astype(np.float64)
        rate = self._rng.gamma(_JEFFREYS + len(nodes)) / (pattern.lengths @ noise)
        return Sweep(pattern, counts, np.full(len(noise), rate))


class FreshMaps:
    """Maps every character afresh, sampling its speed and which of two forms its Q has.

    A character's changes per unit of length are ``level`` times a gamma multiplier of mean 1. The
    level's prior is Jeffreys's, tapered off at a change on every third branch: beyond that the
    tips say less and less, and the likelihood ends in a plateau. The taper acts on the level times
    the pattern's peak, or shuffled states would evade it by crowding change on to short branches.
    """

    def __init__(
        self, evidence: Evidence, patterns: PatternSpace, rng: np.random.Generator
    ) -> None:
        tree = evidence.timeline.tree
        self._tree, self._patterns, self._rng = tree, patterns, rng
        self._branches = np.flatnonzero(tree.lengths)
        self._taper = 3 * float(tree.lengths[1:].mean())
        self._forms = Candidates(tree, evidence.simplest or evidence.fits, evidence.fits)
        self._form = self._forms.simplest.copy()
        speeds = np.maximum(self._forms.speeds[self._form], _JEFFREYS / tree.lengths.sum())
        self._level, self._shape = float(speeds.mean()), 1.0
        self._relative = speeds / self._level
        self._visits, self._speed_sums = np.zeros((2, len(self._forms.speeds)))

    def record(self) -> None:
        """Count the present state towards `fits`."""
        self._visits[self._form] += 1
        self._speed_sums[self._form] += self._level * self._relative

    def fits(self) -> list[CharacterFit]:
        """Each character in its likelier form, at its mean speed in that form."""
        pairs = zip(self._forms.simplest, self._forms.other[self._forms.simplest], strict=True)
        likelier = (int(max(pair, key=self._visits.__getitem__)) for pair in pairs)
        return [self._forms.fit(at, self._speed_sums[at] / self._visits[at]) for at in likelier]

    def sweep(self, pattern: Pattern, noise: Floats, settled: bool) -> Sweep:
        """Move with the maps integrated out, which alone mixes where changes are many; then map."""
        forms, lengths = self._forms, pattern.lengths * noise
        mapped = forms.map(self._form, self._level * self._relative, lengths, self._rng)
        if settled and self._rng.random() < 0.35:
            self._move_characters(lengths, mapped)
        else:
            pattern, mapped = self._move_pattern(pattern, noise, mapped)
        paces = forms.paces[self._form]
        exposures = mapped.hazards @ (pattern.lengths * noise) * paces
        self._draw_speeds(mapped.counts.sum(axis=1), exposures, pattern)
        hazards = (self._level * self._relative * paces) @ mapped.hazards
        visible = float(np.average(forms.visible[self._form], weights=self._relative * exposures))
        return Sweep(
            pattern, mapped.counts.sum(axis=0), hazards, self._taper * self._level, visible
        )

    def _move_characters(self, lengths: Floats, mapped: MapCounts) -> None:
        """Propose a new speed for every character, and for half of them the other form."""
        forms, rng, count = self._forms, self._rng, len(self._form)
        form = np.where(rng.random(count) < 0.5, self._form, forms.other[self._form])
        logs = rng.normal(0, min(0.7, 2 / math.sqrt(self._shape)), count)
        fitted_gap = np.log(forms.speeds[form] / forms.speeds[self._form]).clip(-3, 3)
        logs += rng.random(count) * fitted_gap
        relative = self._relative * np.exp(logs)
        other = forms.map(form, self._level * relative, lengths, rng)
        ratios = other.log_likelihoods - mapped.log_likelihoods
        ratios += self._shape * (logs - relative + self._relative)
        log_priors = self._draw_form_priors()
        ratios += log_priors[form] - log_priors[self._form]
        taken = ratios > -rng.exponential(size=count)
        now, proposed = [self._form, self._relative, *mapped], [form, relative, *other]
        for kept, new in zip(now, proposed, strict=True):
            kept[taken] = new[taken]

    def _draw_form_priors(self) -> Floats:
        """Each form's log prior. The share of richer forms is learnt from all the characters."""
        forms, count = self._forms, len(self._form)
        richer = np.count_nonzero(self._form != forms.simplest)
        share = self._rng.beta(1 + richer, 1 + count - richer)
        priors: Floats = forms.log_priors + np.log([1 - share, share]).repeat(count)
        return priors

    def _move_pattern(
        self, pattern: Pattern, noise: Floats, mapped: MapCounts
    ) -> tuple[Pattern, MapCounts]:
        move = self._patterns.resize if self._rng.random() < 0.7 else self._patterns.toggle
        new, ratio = move(pattern)
        # The level follows, to hold the rate of one branch: the data pin some and not others.
        anchor = self._branches[int(self._rng.random() * len(self._branches))]
        level = self._level * float(pattern.lengths[anchor] / new.lengths[anchor])
        if new is pattern:
            level *= math.exp(self._rng.normal() * math.exp(self._rng.uniform(-3, 0)))
        ratio += self._log_prior(level, new) - self._log_prior(self._level, pattern)
        # A level far beyond the taper would be slow to map, and never accepted.
        if level * self._taper < 100:
            other = self._forms.map(
                self._form, level * self._relative, new.lengths * noise, self._rng
            )
            if accepts(ratio + (other.log_likelihoods - mapped.log_likelihoods).sum(), self._rng):
                self._level = level
                return new, other
        return pattern, mapped

    def _log_prior(self, level: float, pattern: Pattern) -> float:
        return _JEFFREYS * math.log(level) - self._taper * level * pattern.peak

    def _draw_speeds(self, counts: Floats, exposures: Floats, pattern: Pattern) -> None:
        rng = self._rng
        self._shape, self._relative = draw_noise(counts, self._level * exposures, rng)
        exposure = self._taper * pattern.peak + float(self._relative @ exposures)
        self._level = rng.gamma(_JEFFREYS + counts.sum()) / exposure
        # The level again, now holding the speeds still (Yu and Meng 2011).
        factor = self._shape * self._relative.sum() / rng.gamma(self._shape * len(counts))
        level = self._level * factor
        if accepts(self._log_prior(level, pattern) - self._log_prior(self._level, pattern), rng):
            self._level, self._relative = level, self._relative / factor
