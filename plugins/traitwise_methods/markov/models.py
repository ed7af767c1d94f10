"""Mk models, which differ only in which changes share a rate."""

import itertools
import math

import attrs
import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import minimize, minimize_scalar

from traitwise import Bools, Floats, InputError, Ints, Tree, find_name
from traitwise.contracts import CharacterFit, RootPrior
from traitwise_methods.markov.process import Process, with_diagonal

#: The bounds on a rate: changes over the whole tree, and changes on a branch of mean length.
_FEWEST, _MOST_PER_BRANCH = 1e-10, 20.0
#: The states of a process are the bits of an integer.
_MOST_STATES = 62


@attrs.frozen
class Mk:
    """A model fitted by maximum likelihood. A subclass gives its `pattern`.

    Attributes:
        starts: From how many points several rates are climbed; by default, more for more rates.
    """

    starts: int | None = attrs.field(default=None)

    @starts.validator
    def _check(self, _: object, value: object) -> None:
        if value is not None and value not in range(1, 1001):
            raise InputError(f"starts must be a whole number from 1 to 1,000, got {value!r}.")

    def pattern(self, n_states: int) -> Ints:
        """From by to: the number, from 1, of each change's rate; 0 if it cannot happen."""
        raise NotImplementedError

    def observed(self, n_states: int) -> Ints:
        """The character's state that each state of the `pattern` shows."""
        return np.arange(n_states)

    def n_parameters(self, n_states: int) -> int:
        return int(self.pattern(n_states).max())

    def fit(self, tree: Tree, tips: Bools, root: RootPrior = "flat") -> CharacterFit:
        pattern, observed = self.pattern(tips.shape[1]), self.observed(tips.shape[1])
        tips = tips[:, observed]
        # Rates are searched as changes over the whole tree, so its units do not matter.
        unit = 1 / float(tree.lengths.sum())
        most = _MOST_PER_BRANCH * (tree.n_nodes - 1)
        shape = with_diagonal(np.where(pattern, unit, 0.0))
        process = Process(tree, tips, shape, root, observed)
        process.require_possible()
        if count := int(pattern.max()):
            shared = _best_shared_rate(process, shape, most)
            process.set_rates(shared * shape)
            if count > 1:
                tries = self.starts or 2 * len(pattern) + min(count, 12) // 2
                centre = min(max(shared, 0.1), most / 100)
                starts = _starts(pattern, centre, 1 / (unit * tree.height), tries)
                process.set_rates(_best_rates(process, pattern, unit, most, starts))
        return CharacterFit(
            tips, process.rates, process.root, process.log_likelihood, count, observed
        )


def _best_shared_rate(process: Process, shape: Floats, most: float) -> float:
    """Scan, because the likelihood ends in a plateau that may hide a peak, and then refine."""

    def loss(log_rate: float) -> float:
        return -process.set_rates(math.exp(log_rate) * shape)

    grid = [math.log(_FEWEST), *np.arange(-3, math.log(most), 1.2).tolist(), math.log(most)]
    losses = [loss(point) for point in grid]
    best = int(np.argmin(np.round(losses, 10)))
    bounds = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    found = minimize_scalar(loss, bounds=bounds, method="bounded", options={"xatol": 1e-6})
    return math.exp(found.x if found.fun < losses[best] else grid[best])


def _best_rates(
    process: Process, pattern: Ints, unit: float, most: float, starts: Floats
) -> Floats:
    """Climb the rates' square roots, on which a rate of zero is an ordinary optimum."""
    best = process.log_likelihood, process.rates

    def loss(roots: Floats) -> tuple[float, Floats]:
        nonlocal best
        rates = with_diagonal(unit * np.append(0, roots**2 + _FEWEST)[pattern])
        if process.set_rates(rates) > best[0]:
            best = process.log_likelihood, rates
        slopes = np.bincount(pattern.ravel(), process.gradient().ravel())[1:]
        return -process.log_likelihood, -2 * unit * roots * slopes

    limit = math.sqrt(most)
    for start in starts:
        minimize(
            loss,
            np.minimum(np.sqrt(start), limit),
            jac=True,
            method="L-BFGS-B",
            bounds=[(-limit, limit)] * len(start),
            options={"ftol": 1e-11, "gtol": 1e-6, "maxiter": 200, "maxcor": 20},
        )
    return best[1]


def _starts(pattern: Ints, shared: float, deep: float, count: int) -> Floats:
    """Where to climb from, given the shared rate and that of one change from root to tip.

    Rival peaks mostly differ in the state at the root. So after one level start, each state gets
    two at which it is hardly entered and is left slowly or soon. The rest are random but fixed.
    """
    points = shared * np.random.default_rng(0).lognormal(0, 2, (count, pattern.max() + 1))
    points[: 1 + 2 * len(pattern)] = shared
    designed = itertools.product(range(len(pattern)), (shared, 3 * deep / (len(pattern) - 1)))
    for point, (state, leaving) in zip(points[1:], designed, strict=False):
        point[pattern[:, state]] = shared / 1000
        point[pattern[state]] = leaving
    return points[:, 1:]


class EqualRates(Mk):
    """All changes share one rate (Lewis 2001)."""

    def pattern(self, n_states: int) -> Ints:
        return 1 - np.eye(n_states, dtype=np.int64)


class Symmetric(Mk):
    """A change and its reverse share a rate."""

    def pattern(self, n_states: int) -> Ints:
        upper = np.zeros((n_states, n_states), dtype=np.int64)
        upper[np.triu_indices(n_states, 1)] = 1 + np.arange(math.comb(n_states, 2))
        return upper + upper.T


class AllDifferent(Mk):
    """Every change has its own rate."""

    def pattern(self, n_states: int) -> Ints:
        possible = 1 - np.eye(n_states, dtype=np.int64)
        return np.where(possible, possible.cumsum().reshape(possible.shape), 0)


class Ordered(Mk):
    """Changes lead only to an adjacent state, at one rate."""

    def pattern(self, n_states: int) -> Ints:
        return np.eye(n_states, k=1, dtype=np.int64) + np.eye(n_states, k=-1, dtype=np.int64)


class Irreversible(Mk):
    """Changes lead only to the next state, at one rate."""

    def pattern(self, n_states: int) -> Ints:
        return np.eye(n_states, k=1, dtype=np.int64)

    def fit(self, tree: Tree, tips: Bools, root: RootPrior = "flat") -> CharacterFit:
        # In equilibrium everything is in the last state, from which nothing could have evolved.
        return super().fit(tree, tips, "flat" if root == "stationary" else root)


@attrs.frozen
class HiddenRates(Mk):
    """Lineages pass between unseen classes that each have their own rates (Beaulieu et al. 2013).

    Attributes:
        classes: How many there are. Each passes to each other at a rate of its own.
        within: The model inside a class; ``"ard"`` is corHMM's default.
    """

    classes: int = 2
    within: str = "er"

    def __attrs_post_init__(self) -> None:
        if self.classes not in range(2, 5):
            raise InputError(f"hidden takes 2 to 4 classes, got {self.classes!r}.")
        find_name(self.within, _PLAIN, "model within a class")

    def observed(self, n_states: int) -> Ints:
        if n_states * self.classes > _MOST_STATES:
            raise InputError(f"{n_states} states are too many for {self.classes} hidden classes.")
        return np.tile(np.arange(n_states), self.classes if n_states > 1 else 1)

    def pattern(self, n_states: int) -> Ints:
        own = _PLAIN[find_name(self.within, _PLAIN, "model within a class")]().pattern(n_states)
        classes = np.arange(self.classes if n_states > 1 else 1)
        within = block_diag(*(np.where(own, own + own.max() * at, 0) for at in classes))
        between = np.kron(AllDifferent().pattern(len(classes)), np.eye(n_states, dtype=np.int64))
        return np.asarray(np.where(between, between + within.max(), within))


_PLAIN: dict[str, type[Mk]] = {
    "er": EqualRates,
    "sym": Symmetric,
    "ard": AllDifferent,
    "ordered": Ordered,
}
MODELS = _PLAIN | {"irreversible": Irreversible, "hidden": HiddenRates}
