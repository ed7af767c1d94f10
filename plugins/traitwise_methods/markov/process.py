"""One character evolving on a tree under a given matrix of rates."""

import math
from typing import Self

import numpy as np

from traitwise import Bools, Floats, InputError, Ints, Maps, Tree
from traitwise.contracts import CharacterFit, RootPrior
from traitwise_methods.markov import kernels


def state_masks(tree: Tree, tips: Bools) -> Ints:
    """For each node, a bit for each state that it may be in."""
    masks = np.full(tree.n_nodes, -1)
    masks[tree.tips] = tips @ (1 << np.arange(tips.shape[1]))
    return masks


def with_diagonal(rates: Floats) -> Floats:
    """A matrix whose diagonal makes each row sum to zero."""
    matrix = np.array(rates, dtype=np.float64)
    matrix.flat[:: len(matrix) + 1] -= matrix.sum(axis=1)
    return matrix


def uniformise(rates: Floats) -> tuple[float, Floats, bool]:
    """μ, R = I + Q/μ, and whether R² = R, as under equal rates and for any two states."""
    states = len(rates)
    inflow = rates.max(axis=0)
    # If a state is entered at the same rate from everywhere, a jump forgets where it came from.
    alike = rates == inflow
    forgets = np.count_nonzero(alike) - np.count_nonzero(alike.diagonal()) == states * (states - 1)
    pace = float(inflow.sum() if forgets else -rates.diagonal().min())
    jump = rates / (pace or 1)
    jump.flat[:: states + 1] += 1
    return pace or 1.0, np.maximum(jump, 0), bool(forgets and pace)


def equilibrium(rates: Floats) -> Floats:
    """The stationary distribution; the most even one if there are several."""
    equations = np.vstack([rates.T / (np.abs(rates).max() or 1), np.ones(len(rates))])
    solved: Floats = np.maximum(np.linalg.lstsq(equations, np.eye(len(rates) + 1)[-1])[0], 0)
    return solved


class Process:
    """A character's likelihood (Felsenstein 1981), ancestral states and histories at a fixed Q.

    The arguments are those of a `CharacterFit`; ``tips`` is in the tree's order.

    Attributes:
        root: The prior probability of each state at the root.
        log_likelihood: The log probability of the tips.

    Examples:
        >>> cherry, rates = Tree([-1, 0, 0], [0, 1, 1], ["a", "b"]), [[-1, 1], [1, -1]]
        >>> Process(cherry, np.eye(2, dtype=bool), rates, [0.7, 0.3]).ancestral_states()[0]
        array([0.7, 0.3])
    """

    def __init__(
        self,
        tree: Tree,
        tips: Bools,
        rates: Floats,
        root: RootPrior = "flat",
        observed: Ints | None = None,
    ) -> None:
        self.tree, self._prior = tree, root
        self.observed = np.arange(len(rates)) if observed is None else observed
        self._allowed = state_masks(tree, tips)
        self._partials, self._messages = np.empty((2, tree.n_nodes, tips.shape[1]))
        self._quiet = np.empty(tree.n_nodes)
        self.set_rates(np.asarray(rates, dtype=np.float64))

    @classmethod
    def of(cls, tree: Tree, fit: CharacterFit) -> Self:
        """A fitted character's process."""
        return cls(tree, fit.tips, fit.rates, list(fit.root), fit.observed)

    def set_rates(self, rates: Floats) -> float:
        """Change Q; gives the new log-likelihood."""
        self.rates, states = rates, len(rates)
        self._pace, jump, forgets = uniformise(rates)
        self._spans = self._pace * self.tree.lengths
        self._terms = kernels.most_terms(self._spans, states)
        self._powers = kernels.jump_powers(jump, states, 2 if forgets else self._terms)
        scale = kernels.prune(
            self.tree.parents,
            self._allowed,
            self._spans,
            self._powers,
            self._partials,
            self._messages,
            self._quiet,
        )
        self.root = self._root_prior()
        self._at_root = float(self.root @ self._partials[0])
        self.log_likelihood = scale + math.log(self._at_root) if self._at_root > 0 else -math.inf
        return self.log_likelihood

    def _root_prior(self) -> Floats:
        states = len(self.rates)
        if not isinstance(self._prior, str):
            given, copies = np.divide(self._prior, sum(self._prior)), np.bincount(self.observed)
            if len(given) not in (states, len(copies)):
                raise InputError(f"The root prior needs {len(copies)} numbers, one per state.")
            return np.asarray(given if len(given) == states else (given / copies)[self.observed])
        if self._prior == "stationary":
            return equilibrium(self.rates)
        if self._prior == "fitzjohn":
            return np.asarray(self._partials[0] / (self._partials[0].sum() or 1))
        return np.full(states, 1 / states)

    def require_possible(self) -> None:
        """Stop, naming the place, if the tips cannot have arisen at all."""
        if self.log_likelihood == -math.inf:
            node = int(np.flatnonzero(~self._partials.any(axis=1)).max(initial=0))
            raise InputError(
                f"tips below {self.tree.describe_node(node)} differ, yet no change is possible "
                "between them; give them branch lengths above zero, or remove one."
            )

    def ancestral_states(self) -> Floats:
        """Nodes by observed states: the marginal posterior probabilities."""
        return self._reverse(self.root)[0] @ np.eye(self.observed.max() + 1)[self.observed]

    def expected_changes(self) -> float:
        """The exact mean number of changes in a map."""
        counts = self.rates * self._reverse(self.root)[1]
        return float(counts[self.observed != self.observed[:, None]].sum())

    def gradient(self) -> Floats:
        """The log-likelihood's derivative by each rate, with the diagonal following it."""
        below, outside = self._partials[0], self.root
        named = self._prior if isinstance(self._prior, str) else ""
        if named == "fitzjohn":
            outside = 2 * outside - self._at_root / below.sum()
        gradient = self._reverse(outside)[1]
        if named == "stationary":
            response = np.linalg.lstsq(self._pace * self.root - self.rates, below)[0]
            gradient += np.outer(self.root, response) / self._at_root
        return gradient - gradient.diagonal()[:, None]

    def _reverse(self, outside_root: Floats) -> tuple[Floats, Floats]:
        self.require_possible()
        posteriors, gradient = np.zeros(self._partials.shape), np.zeros(self.rates.shape)
        posteriors[0] = outside_root * self._partials[0] / self._at_root
        by_power = np.zeros((self._terms, *self.rates.shape))
        kernels.unprune(
            self.tree.parents,
            self._spans,
            self._powers,
            self._partials,
            self._messages,
            posteriors,
            by_power,
        )
        kernels.by_jump(self._powers, by_power, gradient)
        return posteriors, gradient / self._pace

    def sample(self, maps: int, rng: np.random.Generator) -> Maps:
        """Histories given the tips (Nielsen 2002), drawn exactly (Hobolth and Stone 2009)."""
        roots, offsets = np.empty(maps, dtype=np.uint8), np.zeros(maps + 1, dtype=np.int64)
        room, start = int(1.1 * maps * self.expected_changes()) + 100, rng.bit_generator.state
        while True:
            nodes, positions = np.empty(room, dtype=np.int32), np.empty(room, dtype=np.float32)
            states = np.empty(room, dtype=np.uint8)
            kernels.draw_maps(
                self.tree.parents,
                self._spans,
                self._powers,
                self._partials,
                self._messages,
                self._quiet,
                self.root,
                self.observed,
                rng,
                roots,
                offsets,
                nodes,
                positions,
                states,
                *np.empty((2, self.tree.n_nodes)),
            )
            if (count := int(offsets[-1])) <= room:
                return Maps(roots, offsets, nodes[:count], positions[:count], states[:count])
            # The same draws again: fresh ones would favour maps with few changes.
            room, rng.bit_generator.state = count, start
