"""The inner loop: how well a classifier does on the first k components, for many k."""

from collections.abc import Iterable, Mapping
from itertools import product

import attrs
import numpy as np

from traitwise import Bools, Choice, Component, Floats, InputError, Ints, offers
from traitwise.contracts import LeaveOneOut
from traitwise_methods.assignment.references import Components, References, Steps
from traitwise_methods.assignment.variables import Variables
from traitwise_methods.morphometrics.discriminant import Discriminant, score_evidence
from traitwise_methods.morphometrics.tempering import evidence_weights, tempered

_MOST_COMPONENTS = 1000
_MOST_NEAR_BEST = 10
_INNER_FOLDS = 5
_CELLS_AT_ONCE = 2**23
#: Added to a classifier's probabilities, so that no vote rules a group out.
_DOUBT = 0.01


class _Lda:
    """The classifier that is used if none is given."""

    capabilities = frozenset({"sweep"})
    sweep = staticmethod(Discriminant.for_sweep)


LDA = Choice("classifier", Component("lda", "", _Lda), "lda")


@attrs.frozen(eq=False)
class Rules:
    """What stays the same in every fold.

    Attributes:
        allometry: The settings of the size correction to choose between.
        components: The number of components, if it is not to be chosen.
    """

    priors: Floats
    allometry: tuple[bool, ...]
    components: int | None
    steps: Steps
    seed: int


@attrs.frozen(eq=False)
class Sweep:
    """Held-out error counts and Brier scores for some numbers of components, ``ks``.

    Attributes:
        tilt: Each group's prior over its share of the references.
    """

    allometry: bool
    components: Components
    fitted: "LeaveOneOut | _CrossValidated"
    priors: Floats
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
        sizes = specimens.log_sizes
        shares = self._posteriors(specimens.values, sizes, k)
        _, draws, width = specimens.draws.shape
        doubtful, step = specimens.doubtful, max(_CELLS_AT_ONCE // (draws * shares.shape[1]), 1)
        for start in range(0, len(doubtful), step):
            some = slice(start, start + step)
            values, own = specimens.draws[some].reshape(-1, width), sizes[doubtful[some]]
            drawn = self._posteriors(values, own.repeat(draws), k).reshape(len(own), draws, -1)
            # The draws follow the references' shares, so they are weighted to follow the priors.
            weighted = (drawn / (drawn @ (1 / self.tilt))[..., None]).sum(axis=1)
            shares[doubtful[some]] = weighted / weighted.sum(axis=1, keepdims=True)
        return shares

    def _posteriors(self, values: Floats, log_sizes: Floats, k: int) -> Floats:
        return self.fitted.probabilities(self.components.scores(values, log_sizes), k, self.priors)


@attrs.frozen(eq=False)
class Tuned:
    """The corrections and number of components that the inner loop chose, among its ``sweeps``."""

    sweeps: list[Sweep]
    chosen: Sweep
    k: int

    def probabilities(self, specimens: Variables) -> Floats:
        return self.chosen.probabilities(specimens, self.k)

    def near_best(self) -> Ints:
        """The positions of the values of k within one standard error of the fewest errors."""
        errors, ranked = self.chosen.errors, self.chosen.ranked()
        least = errors.min()
        margin = max(1, np.sqrt(least * (1 - least / self.chosen.individuals)))
        return np.sort(ranked[errors[ranked] <= least + margin][:_MOST_NEAR_BEST])


def tune(references: References, classifier: Choice, rules: Rules) -> Tuned:
    """Choose the corrections and k by errors and then Brier score; ties go to the simpler."""
    tried = (sweep(references, classifier, rules, allometry) for allometry in rules.allometry)
    sweeps = list(filter(None, tried))
    if not sweeps:
        raise InputError(
            "Nothing varies among the references once the corrections are made; give more "
            "variables or specimens, or leave out --remove and --allometry."
        )

    def best(found: Sweep) -> tuple[int, float, bool, int]:
        forced = rules.components
        at = found.ranked()[0] if forced is None else np.abs(found.ks - forced).argmin()
        return found.errors[at], found.brier[at].round(9), found.allometry, int(found.ks[at])

    chosen = min(sweeps, key=best)
    return Tuned(sweeps, chosen, best(chosen)[-1])


def sweep(
    references: References, classifier: Choice, rules: Rules, allometry: bool, remove: bool = True
) -> Sweep | None:
    """Try a classifier under some corrections; None if they leave nothing that varies."""
    components = rules.steps.fit(references, allometry, remove)
    scores, groups, priors = components.known[:, :_MOST_COMPONENTS], references.groups, rules.priors
    if not (most := scores.shape[1]):
        return None
    tilt = priors * len(groups) / np.maximum(np.bincount(groups, minlength=len(priors)), 1)
    if offers(built := classifier.build(random_state=rules.seed), "sweep"):
        fitted = built.sweep(scores, groups, len(priors), components.removed)
        errors, brier = score_evidence(fitted.by_k(), fitted.groups, priors)
        ks = np.arange(len(errors)) + 1
    else:
        fixed = [] if rules.components is None else [min(rules.components, most)]
        ks = np.unique(fixed or np.geomspace(min(2, most), most, 5).round().astype(np.int64))
        dealt = stratified_folds(groups, _INNER_FOLDS, rules.seed)
        folds = [dealt != fold for fold in np.unique(dealt)]
        refitted = (rules.steps.fit(references.take(kept), allometry, remove) for kept in folds)
        rescored = (each.scores(references.values, references.log_sizes) for each in refitted)
        fitted = _CrossValidated(classifier, rules, scores, groups)
        errors, brier = fitted.run(ks, zip(folds, rescored, strict=True))
    return Sweep(allometry, components, fitted, priors, tilt, len(fitted.groups), ks, errors, brier)


def stratified_folds(groups: Ints, count: int, seed: int) -> Ints:
    """Each individual's fold, dealt so that every group is spread evenly."""
    order = np.lexsort((np.random.default_rng(seed).random(len(groups)), groups))
    return np.argsort(order) % count


@attrs.frozen(eq=False)
class _CrossValidated:
    """Any classifier, by k-fold. For each k it remembers the best of its grid, and weights."""

    classifier: Choice
    rules: Rules
    scores: Floats
    groups: Ints
    best: dict[int, tuple[Mapping[str, object], Floats]] = attrs.Factory(dict)

    def run(self, ks: Ints, folds: Iterable[tuple[Bools, Floats]]) -> tuple[Ints, Floats]:
        """Errors and Brier scores, from each training set with the scores of steps fitted to it."""
        free = dict(self.classifier.component.grid)
        free = {key: tried for key, tried in free.items() if key not in self.classifier.parameters}
        grid = [dict(zip(free, values, strict=True)) for values in product(*free.values())]
        held_out = np.zeros((len(ks), len(grid), len(self.groups), len(self.rules.priors)))
        for kept, scores in folds:
            rows, training, groups = ~kept, scores[kept], self.groups[kept]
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

    def probabilities(self, scores: Floats, k: int, priors: Floats) -> Floats:
        settings, weights = self.best[k]
        evidence = self._evidence(self.scores[:, :k], self.groups, scores[:, :k], settings)
        return tempered(evidence, priors, weights)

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
