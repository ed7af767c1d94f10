"""Simulated data for tests of integration, and geomorph's test written out with dense matrices."""

import attrs
import numpy as np

from tests.support.trees import covariance
from traitwise import phylo
from traitwise_methods.comparative import PagelLambda
from traitwise_methods.morphometrics.superimposition import rotations
from traitwise_plugins.integration_statistics.pls import PlsCorrelation
from traitwise_plugins.readers.landmarks.side_files import read_sliders
from traitwise_plugins.studies.integrate.analysis import Method, analyse
from traitwise_plugins.studies.integrate.landmarks import aligned_sample
from traitwise_plugins.studies.integrate.run import arranged
from traitwise_plugins.studies.integrate.sample import Block, Sample

DEFAULT = Method(PlsCorrelation(), PagelLambda())


def halves(tree, values, log_sizes=None):
    """Tips by traits as a sample of two equal blocks."""
    parts = zip("AB", np.hsplit(values, 2), strict=True)
    return Sample(
        tree.tip_names, [Block(name, (), part) for name, part in parts], values, log_sizes
    )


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
    partition = dict(zip("AB", np.array_split(np.arange(count), 2), strict=True))
    return aligned_sample(points, tree.tip_names, partition, read_sliders(None, None, count), joint)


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
    method = attrs.evolve(DEFAULT, seed=int(rng.integers(2**32)), **changes)
    return analyse(*arranged(sample, tree), method).outcome.p_value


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
    values = geomorph_values(tree, *(block.values for block in sample.blocks), orders)
    return np.mean(values >= values[0])
