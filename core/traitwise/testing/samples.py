"""The simulated data on which contracts are checked."""

import functools

import attrs
import numpy as np
import pandas as pd

from traitwise.data.arrays import Floats
from traitwise.data.tree import Tree
from traitwise.phylo import brownian, pure_birth

#: Six landmarks in a plane, so that the columns make sense as traits and as shapes alike.
_MEAN_SHAPE = [1, 1, 4, 1, 7, 2, 7, 5, 4, 7, 1, 5]


@attrs.frozen(eq=False)
class Sample:
    """90 simulated individuals of 30 species, in no order.

    Attributes:
        tree: The species' phylogeny.
        traits: Twelve positive, correlated traits without gaps, indexed by species.
        target: A trait that depends on those and on the tree.
    """

    tree: Tree
    traits: pd.DataFrame
    target: Floats


def sample(seed: int = 0) -> Sample:
    """A small data set for tests; the caller may change it."""
    made = _simulate(seed)
    return Sample(made.tree, made.traits.copy(), made.target.copy())


@functools.cache
def _simulate(seed: int) -> Sample:
    rng = np.random.default_rng(seed)
    tree = pure_birth(30, rng)
    species = rng.permutation(np.repeat(np.arange(tree.n_tips), 3))
    count = len(_MEAN_SHAPE)
    inherited = brownian(tree, (np.eye(count + 1) + 1) / 2, rng)[species]
    values = inherited + rng.normal(0, 0.3, inherited.shape)
    traits = pd.DataFrame(
        _MEAN_SHAPE + 0.1 * values[:, :count],
        pd.Index(np.array(tree.tip_names)[species], name="species"),
        [f"{axis}{landmark}" for landmark in range(1, count // 2 + 1) for axis in "xy"],
    )
    return Sample(tree, traits, 10 + values[:, 0] + values[:, 1] + values[:, count] / 2)
