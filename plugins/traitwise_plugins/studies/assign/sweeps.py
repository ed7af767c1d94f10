"""The inner loop: how well a classifier does on the first k components, for many k."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import Protocol

import attrs
import numpy as np

from traitwise import Choice, Floats, InputError, Ints
from traitwise_methods.morphometrics.discriminant import Discriminant
from traitwise_methods.morphometrics.tempering import evidence_weights, tempered
from traitwise_plugins.studies.assign.references import Components, References
from traitwise_plugins.studies.assign.variables import Variables

#: The classifiers whose leave-one-out has a closed form, and whether each shrinks.
_CLOSED_FORM = {"lda": False, "shrinkage-lda": True}
_MOST_COMPONENTS = 1000
#: With very many groups, some thousands of the references are enough to choose k.
_MOST_SCORED_CELLS, _FEWEST_SCORED = 500_000, 3000
_INNER_FOLDS = 5
_CELLS_AT_ONCE = 2**23
#: Added to a classifier's probabilities, so that no vote rules a group out.
_DOUBT = 0.01


@attrs.frozen(eq=False)
class Rules:
    """What stays the same in every fold.

    Attributes:
        allometry: The settings of Burnaby's correction to choose between.
        components: The number of components, if it is not to be chosen.
    """

    priors: Floats
    allometry: tuple[bool, ...]
    components: int | None
    seed: int


class Rule(Protocol):
    """A classifier that can be used with any of the numbers of components that were tried."""

    def probabilities(self, scores: Floats, k: int) -> Floats:
        """Calibrated posteriors."""


@attrs.frozen(eq=False)
class Sweep:
    """Held-out error counts and Brier scores for some numbers of components, ``ks``.

    Attributes:
        tilt: Each group's prior over its share of the references.
    """

    allometry: bool
    components: Components
    rule: Rule
    tilt: Floats
    individuals: int
    ks: Ints
    errors: Ints
    brier: Floats

    def ranked(self) -> Ints:
        """Positions from best to worst: by errors, then by Brier score, then by k."""
        return np.lexsort((self.ks, self.brier.round(9), self.errors))

    def probabilities(self, specimens: Variables, k: int) -> Floats:
        """Posteriors, averaged over what any missing values might be."""
        shares = self.rule.probabilities(self.components.scores(specimens.values), k)
        _, draws, width = specimens.draws.shape
        doubtful, step = specimens.doubtful, max(_CELLS_AT_ONCE // (draws * shares.shape[1]), 1)
        for start in range(0, len(doubtful), step):
            scores = self.components.scores(
                specimens.draws[start : start + step].reshape(-1, width)
            )
            drawn = self.rule.probabilities(scores, k).reshape(-1, draws, shares.shape[1])
            # The draws follow the references' shares, so they are weighted to follow the priors.
            weighted = (drawn / (drawn @ (1 / self.tilt))[..., None]).sum(axis=1)
            shares[doubtful[start : start + step]] = weighted / weighted.sum(axis=1, keepdims=True)
        return shares


def has_closed_form(classifier: Choice) -> bool:
    """Whether every k can be tried by leave-one-out at the cost of about one fit."""
    return classifier.component.name in _CLOSED_FORM


def sweep(
    references: References, classifier: Choice, rules: Rules, allometry: bool, remove: bool = True
) -> Sweep | None:
    """Try a classifier under some corrections; None if they leave nothing that varies."""
    components = Components.fit(references, allometry, remove)
    scores, groups = components.scores(references.values), references.groups
    most = min(scores.shape[1], _MOST_COMPONENTS)
    if not most:
        return None
    count = len(rules.priors)
    tilt = rules.priors * len(groups) / np.maximum(np.bincount(groups, minlength=count), 1)
    if has_closed_form(classifier):
        shrink = _CLOSED_FORM[classifier.component.name]
        freedom = len(groups) - len(np.unique(groups)) - components.removed.shape[1]
        most = most if shrink else min(most, max(freedom - 1, 1))
        fit = Discriminant.fit(scores[:, :most], groups, count, components.removed, shrink)
        fit = fit.thinned(max(_MOST_SCORED_CELLS // count, _FEWEST_SCORED))
        errors, brier = score_evidence(fit.sweep(), fit.groups, rules.priors)
        rule, every = _Linear(fit, rules.priors), np.arange(most) + 1
        return Sweep(allometry, components, rule, tilt, len(fit.groups), every, errors, brier)
    fixed = [] if rules.components is None else [min(rules.components, most)]
    ks = np.unique(fixed or np.geomspace(min(2, most), most, 5).round().astype(np.int64))
    trials = _Trials(classifier, rules, scores, groups)
    errors, brier = trials.run(ks, _inner_folds(references, allometry, remove, rules.seed))
    return Sweep(allometry, components, trials, tilt, len(groups), ks, errors, brier)


def score_evidence(blocks: Iterable[Floats], groups: Ints, priors: Floats) -> tuple[Ints, Floats]:
    """Each trial's errors and Brier score, from blocks of groups × trials × specimens."""
    errors, brier = [], []
    for evidence in blocks:
        odds = evidence + np.log(priors)[:, None, None]
        odds -= odds.max(axis=0)
        # Far below this, exp is slow and changes nothing.
        np.exp(np.maximum(odds, -100, out=odds), out=odds)
        total, own = odds.sum(axis=0), odds[groups, :, np.arange(len(groups))].T
        errors.append(((own < 1) | (total == len(priors))).sum(axis=1))
        squares = np.einsum("gkn,gkn->kn", odds, odds) / total**2
        brier.append((squares - 2 * own / total + 1).mean(axis=1))
    return np.concatenate(errors), np.concatenate(brier)


def deal_folds(groups: Ints, folds: int, seed: int) -> Ints:
    """A fold for each individual, with every group spread evenly."""
    order = np.lexsort((np.random.default_rng(seed).random(len(groups)), groups))
    return np.argsort(order) % folds


@attrs.frozen(eq=False)
class _Linear:
    fit: Discriminant
    priors: Floats
    weights: dict[int, Floats] = attrs.Factory(dict)

    def probabilities(self, scores: Floats, k: int) -> Floats:
        if k not in self.weights:
            self.weights[k] = self.fit.weights(k)
        return self.fit.probabilities(scores, k, self.priors, self.weights[k])


def _inner_folds(
    references: References, allometry: bool, remove: bool, seed: int
) -> Iterator[tuple[Ints, Floats]]:
    """Each fold's held-out rows, and all rows' scores on components fitted without them."""
    folds = deal_folds(references.groups, _INNER_FOLDS, seed)
    for fold in np.unique(folds):
        components = Components.fit(references.take(folds != fold), allometry, remove)
        yield np.flatnonzero(folds == fold), components.scores(references.values)


@attrs.frozen(eq=False)
class _Trials:
    """Any classifier, by k-fold. For each k it remembers the best of its grid, and weights."""

    classifier: Choice
    rules: Rules
    scores: Floats
    groups: Ints
    best: dict[int, tuple[Mapping[str, object], Floats]] = attrs.Factory(dict)

    def run(self, ks: Ints, folds: Iterable[tuple[Ints, Floats]]) -> tuple[Ints, Floats]:
        free = dict(self.classifier.component.grid)
        free = {key: tried for key, tried in free.items() if key not in self.classifier.parameters}
        grid = [dict(zip(free, values, strict=True)) for values in product(*free.values())]
        held_out = np.zeros((len(ks), len(grid), len(self.groups), len(self.rules.priors)))
        for rows, scores in folds:
            training, groups = np.delete(scores, rows, axis=0), np.delete(self.groups, rows)
            for (at, k), (point, settings) in product(enumerate(ks), enumerate(grid)):
                found = self._evidence(training[:, :k], groups, scores[rows, :k], settings)
                held_out[at, point, rows] = found
        errors, brier = [], []
        for k, tried in zip(ks.tolist(), held_out, strict=True):
            counts, scored = score_evidence(
                [tried.transpose(2, 0, 1)], self.groups, self.rules.priors
            )
            point = int(np.lexsort((scored, counts))[0])
            # Votes and margins, unlike likelihoods, are as often too timid as too bold.
            self.best[k] = grid[point], evidence_weights(tried[point], self.groups, most=4)
            errors.append(counts[point])
            brier.append(scored[point])
        return np.array(errors), np.array(brier)

    def probabilities(self, scores: Floats, k: int) -> Floats:
        settings, weights = self.best[k]
        evidence = self._evidence(self.scores[:, :k], self.groups, scores[:, :k], settings)
        return tempered(evidence, self.rules.priors, weights)

    def _evidence(
        self, training: Floats, groups: Ints, new: Floats, settings: Mapping[str, object]
    ) -> Floats:
        present, sizes = np.unique(groups, return_counts=True)
        evidence = np.full((len(new), len(self.rules.priors)), -np.inf)
        evidence[:, present] = 0
        if len(present) > 1 and new.size:
            choice = attrs.evolve(
                self.classifier, parameters={**self.classifier.parameters, **settings}
            )
            try:
                fitted = choice.build(random_state=self.rules.seed).fit(training, groups)
                evidence[:, present] = np.log((fitted.predict_proba(new) + _DOUBT) / sizes)
            except (ValueError, TypeError, AttributeError) as error:
                raise InputError(
                    f"The classifier {choice.label} failed ({error}); change its parameters or "
                    "choose another."
                ) from error
        return evidence
