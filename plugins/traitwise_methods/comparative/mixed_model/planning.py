"""Which species to measure next.

Given the data, the states still form a Markov tree: ``z_n = G_n z_parent + noise``, with
``G = I − noise × message``. A gap's error is linear in its species' state, so the sum over all gaps
``A_n = Σ Cov(z_n, gap) Cov(z_n, gap)ᵀ`` takes one pass up and one down. New information J about a
state of covariance V then takes ``tr[J (I + V J)⁻¹ A]`` off the gaps' summed variance.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from traitwise import Bools, Floats, Ints, phylo
from traitwise_methods.comparative.mixed_model.layout import Layout
from traitwise_methods.comparative.mixed_model.model import MixedModel
from traitwise_methods.comparative.mixed_model.posterior import (
    Posterior,
    Sampling,
    pattern_precisions,
    sum_matrices,
)

#: Species whose errors are correlated less than this hardly change each other's worth, so one pass
#: chooses all such among the leaders that have this share of the best one's gain.
_UNRELATED, _NEARLY_BEST = 0.1, 0.5


def next_to_measure(models: MixedModel | Sequence[MixedModel], count: int = 10) -> pd.DataFrame:
    """The species whose measurement would most reduce the error of the other species' gaps.

    To measure a species is to fill its gaps in the targets. Each is chosen as if those before it
    had been measured, so close relatives rarely appear together. Errors are in standard
    deviations of each trait.

    Args:
        models: A fitted model, or one for each block of a wide table.
        count: The most species to choose.

    Returns:
        In order: ``species``, the ``traits`` to measure, and ``error_saved``, the share of the
        gaps' summed squared error that it should remove from the others.

    Examples:
        >>> from traitwise_methods.comparative import fit_mixed_model
        >>> rng = np.random.default_rng(0)
        >>> tree = phylo.pure_birth(60, rng)
        >>> table = pd.DataFrame({"mass": phylo.brownian(tree, 1, rng)[:, 0]}, tree.tip_names)
        >>> table.iloc[:20] = np.nan
        >>> chosen = next_to_measure(fit_mixed_model(table, tree), 3)
        >>> bool(table["mass"][chosen["species"]].isna().all()), len(chosen)
        (True, 3)
    """
    every = [models] if isinstance(models, MixedModel) else models
    plans = [_Plan(model) for model in every if model.is_target.any() and model.training.names]
    lines: list[tuple[str, str, float]] = []
    total = sum(plan.variance() for plan in plans)
    while total and len(lines) < count:
        gains = pd.concat([plan.gains() for plan in plans]).groupby(level=0).sum()
        gains = gains[gains > 1e-9 * total].round(12).nlargest(3 * count)
        if gains.empty:
            break
        leaders = list(gains.index[gains >= _NEARLY_BEST * gains.iloc[0]])
        for name in plans[0].unrelated(leaders)[: count - len(lines)]:
            traits = ", ".join(str(trait) for plan in plans for trait in plan.measure(name))
            lines.append((name, traits, gains[name] / total))
    return pd.DataFrame(lines, columns=["species", "traits", "error_saved"])


class _Plan:
    """One model's table, with the measurements chosen so far."""

    def __init__(self, model: MixedModel) -> None:
        self._model, training = model, model.training
        sampling = training.sampling(model.tree)
        self._layout, self._measured = sampling.layout, sampling.measured.copy()
        first_rows = np.unique(training.species, return_index=True)[1]
        nodes = pd.Series(self._layout.node_of_row[first_rows], training.names)
        self._nodes = nodes.drop("", errors="ignore")

    def variance(self) -> float:
        posterior, _, _, rows = self._model.condition()
        return float(posterior.variances(rows)[:, self._model.is_target].sum())

    def measure(self, name: str) -> list[object]:
        """Take a species as measured, and give the traits that it lacked."""
        rows = self._layout.node_of_row == self._nodes[name]
        lacked = ~self._measured[rows].all(axis=0) & self._model.is_target
        self._measured[rows] |= lacked
        return [trait for trait, lacks in zip(self._model.traits, lacked, strict=True) if lacks]

    def unrelated(self, names: list[str]) -> list[str]:
        """Some species, less each whose error goes with that of one kept before it."""
        variance, transitions = self._posterior.covariances, _transitions(self._posterior)
        kept: dict[str, dict[int, Floats]] = {}
        for name, node in self._nodes[names].items():
            # How the species' state depends on that of each ancestor, in units of its own error.
            loading = np.eye(variance.shape[1]) / np.linalg.norm(variance[node]) ** 0.5
            loadings = {}
            while node >= 0:
                loadings[node] = loading
                loading = loading @ transitions[node]
                node = int(self._layout.parents[node])
            ancestors = ((other, max(loadings.keys() & other.keys())) for other in kept.values())
            covariances = (loadings[at] @ variance[at] @ other[at].T for other, at in ancestors)
            if all(np.linalg.norm(covariance) < _UNRELATED for covariance in covariances):
                kept[name] = loadings
        return list(kept)

    def gains(self) -> pd.Series:
        """By species: how much measuring it would lower the summed variance of the others' gaps."""
        model, is_target = self._model, self._model.is_target
        sampling = Sampling(self._layout, self._measured, model.training.errors)
        self._posterior = posterior = Posterior(sampling, model.fit.covariances)
        basis, size = posterior.from_basis, len(is_target)
        is_open: Bools = (sampling.patterns == np.inf) & is_target
        loadings = (basis - posterior.within @ posterior.basis_precisions) * is_open[:, :, None]
        after, _ = pattern_precisions(posterior.within, np.where(is_open, 0.0, sampling.patterns))
        own = sum_matrices(sampling.patterns_at, loadings.mT @ loadings)
        information = basis.T @ (after @ basis - posterior.basis_precisions)
        added = sum_matrices(sampling.patterns_at, information)
        open_nodes = self._nodes[(sampling.patterns_at @ is_open.any(axis=1))[self._nodes] > 0]
        nodes = open_nodes.to_numpy()
        variance, added = posterior.covariances[nodes], added[nodes]
        of_itself = variance @ own[nodes] @ variance
        influence = _influence(posterior, own)[nodes] - of_itself
        learnt = np.linalg.solve(np.eye(size) + added @ variance, added)
        return pd.Series(np.einsum("nij,nji->n", learnt, influence), open_nodes.index)


def _transitions(posterior: Posterior) -> Floats:
    """Each node's G."""
    absorbed = posterior.noise[:, :, None] * posterior.messages
    return np.asarray(np.eye(len(posterior.within)) - absorbed)


def _influence(posterior: Posterior, below: Floats) -> Floats:
    """Each node's A, from the squared loadings of its own gaps on its state."""
    parents, variance = posterior.layout.parents, posterior.covariances
    transitions = _transitions(posterior)
    generations, from_child = _generations(posterior.layout), np.zeros_like(below)
    for nodes in reversed(generations):
        from_child[nodes] = sent = transitions[nodes].mT @ below[nodes] @ transitions[nodes]
        above, starts = np.unique(parents[nodes], return_index=True)
        below[above] += np.add.reduceat(sent, starts)
    influence: Floats = variance @ below @ variance
    for nodes in generations:
        above = parents[nodes]
        outside = influence[above] - variance[above] @ from_child[nodes] @ variance[above]
        influence[nodes] += transitions[nodes] @ outside @ transitions[nodes].mT
    return influence


def _generations(layout: Layout) -> list[Ints]:
    """The nodes below the root, by the number of their ancestors, with siblings together."""
    depths = np.ones((len(layout.parents), 1))
    phylo.accumulate_down(layout.parents, depths)
    order = np.lexsort([layout.parents, depths[:, 0]])
    return np.split(order, np.flatnonzero(np.diff(depths[order, 0])) + 1)[1:]
