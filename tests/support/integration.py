"""Simulated data for tests of integration, and geomorph's test written out with dense matrices."""

import numpy as np

from tests.support.trees import covariance
from traitwise import phylo
from traitwise_methods.morphometrics import PlsCorrelation, integration, procrustes
from traitwise_methods.morphometrics.superimposition import rotations


def halves(tree, values, log_sizes=None):
    """Tips by traits as two equal blocks, in the arguments of `integration`."""
    return {"blocks": dict(zip("AB", np.hsplit(values, 2), strict=True)), "log_sizes": log_sizes}


def brownian(tree, traits, rng, correlation=0.0):
    rates = np.full((traits, traits), correlation) + (1 - correlation) * np.eye(traits)
    return phylo.brownian(tree, rates, rng)


def under_brownian_motion(tree, traits, rng):
    return halves(tree, brownian(tree, traits, rng))


def with_tip_noise(tree, traits, rng):
    noise = rng.normal(0, np.sqrt(0.05 * tree.height), (tree.n_tips, traits))
    return halves(tree, brownian(tree, traits, rng) + noise)


def without_signal(tree, traits, rng):
    return halves(tree, rng.normal(size=(tree.n_tips, traits)))


def from_raw_landmarks(tree, traits, rng, joint=False):
    """Independent landmarks about a random mean, each specimen moved, turned and scaled."""
    count = max(traits // 2, 6)
    changes = brownian(tree, 2 * count, rng).reshape(-1, count, 2)
    points = rng.normal(size=(count, 2)) + 0.05 * changes
    points = points @ rotations(rng.normal(size=(tree.n_tips, 2, 2)))
    points = points * rng.lognormal(size=(tree.n_tips, 1, 1)) + rng.normal(size=(tree.n_tips, 1, 2))
    parts = np.array_split(procrustes(points).coordinates if joint else points, 2, axis=1)
    parts = parts if joint else [procrustes(part).coordinates for part in parts]
    return {"blocks": dict(zip("AB", parts, strict=True)), "log_sizes": None}


def with_varying_rates(tree, traits, rng):
    """Each branch has a log-normal rate (σ = 1), which both blocks share."""
    stretched = tree.with_lengths(tree.lengths * rng.lognormal(size=tree.n_nodes))
    return halves(tree, brownian(stretched, traits, rng))


def with_allometry(tree, traits, rng):
    """Both blocks depend on size, and on nothing else in common."""
    sizes = brownian(tree, 1, rng)
    return halves(tree, brownian(tree, traits, rng) + sizes * rng.normal(size=traits), sizes[:, 0])


def p_value(sample, tree, rng, **changes):
    """The study's P, with its default method or with some changes to it."""
    seed = int(rng.integers(2**32))
    return integration(**sample, tree=tree, seed=seed, **changes).overall.p_value


def geomorph_values(tree, first, second, orders):
    """r as in geomorph 4.1's phylo.integration, for each order of the first block's rows."""
    values, vectors = np.linalg.eigh(covariance(tree))
    whitening = vectors / np.sqrt(values) @ vectors.T
    weights = (whitening @ whitening).sum(axis=0)
    first, second = (whitening @ (y - weights @ y / weights.sum()) for y in (first, second))
    first, second = first - first.mean(axis=0), second - second.mean(axis=0)
    between = first[orders].swapaxes(1, 2) @ second
    return PlsCorrelation().measure((first.T @ first)[None], between, (second.T @ second)[None])


def geomorph_p_value(sample, tree, rng, permutations):
    orders = rng.permuted(np.tile(np.arange(tree.n_tips), (permutations + 1, 1)), axis=1)
    orders[0].sort()
    blocks = (block.reshape(len(block), -1) for block in sample["blocks"].values())
    values = geomorph_values(tree, *blocks, orders)
    return np.mean(values >= values[0])
