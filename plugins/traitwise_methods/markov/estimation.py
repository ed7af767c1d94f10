"""How fast some characters changed, read off by branch, time and tip."""

from collections.abc import Mapping, Sequence

import attrs
import numpy as np
import pandas as pd

from traitwise import Floats
from traitwise.contracts import CharacterFit, RateEstimator
from traitwise_methods.markov.adaptive.estimator import Adaptive
from traitwise_methods.markov.character import node_names
from traitwise_methods.markov.reconstruction import Reconstruction


@attrs.frozen(eq=False)
class RateTables:
    """Changes per unit of branch length, summed over some characters.

    Each table has ``rate``, its 95% interval ``lower`` and ``upper``, and those per character.

    Attributes:
        overall: One row: the mean over the tree.
        by_branch: The mean along each branch, with its ``start`` and ``end`` from the root.
        by_tip: The rate at each tip.
        by_time: The mean over the lineages alive in each slice of time.
        pieces: The rate on each piece of the reconstruction's timeline.
        summary: What else the estimator found.
        fits: The characters' processes, if the estimator fitted them again.
    """

    overall: pd.DataFrame
    by_branch: pd.DataFrame
    by_tip: pd.DataFrame
    by_time: pd.DataFrame
    pieces: Floats
    summary: Mapping[str, object]
    fits: Sequence[CharacterFit]


def rates(reconstruction: Reconstruction, estimator: RateEstimator | None = None) -> RateTables:
    """Estimate how the rate of change varies over the tree.

    The rate λ(t) at a point of the tree is such that λ(t) dt changes are expected, in all the
    characters together, on a stretch dt of branch there.

    Args:
        reconstruction: The characters, from `reconstruct`; ``select`` gives a region's.
        estimator: `Adaptive` with seed 0 if not given; or `Pnhpp`, or any `RateEstimator`.

    Returns:
        The rates, with 95% intervals, over the whole tree and by branch, tip and time.

    Examples:
        >>> from traitwise_methods import markov
        >>> tree, matrix = markov.simulate(tips=30, characters=20, rate=0.5)
        >>> found = rates(markov.reconstruct(matrix, tree, "er"), markov.Adaptive(60, 0))
        >>> bool(found.overall.lower_per_character[0] < 0.5 < found.overall.upper_per_character[0])
        True
    """
    timeline, tree = reconstruction.timeline, reconstruction.timeline.tree
    found = (estimator or Adaptive(random_state=0)).estimate(reconstruction.evidence())
    values, count = np.vstack([found.estimate, found.draws]), len(reconstruction.names)

    def table(where: Mapping[str, object], means: Floats) -> pd.DataFrame:
        rate, (lower, upper) = means[0], np.quantile(means[1:], [0.025, 0.975], axis=0)
        whole = {"rate": rate, "lower": lower.clip(max=rate), "upper": upper.clip(rate)}
        each = {f"{name}_per_character": column / count for name, column in whole.items()}
        return pd.DataFrame({**where, **whole, **each})

    branches = node_names(tree, np.arange(1, tree.n_nodes))
    branches |= {"start": tree.depths[tree.parents[1:]], "end": tree.depths[1:]}
    return RateTables(
        table({"characters": count}, timeline.mean(values)[:, None]),
        table(branches, timeline.by_branch(values)),
        table({"species": tree.tip_names}, values[:, timeline.firsts[tree.tips + 1] - 1]),
        table({"start": timeline.edges[:-1], "end": timeline.edges[1:]}, timeline.by_slice(values)),
        found.estimate,
        found.summary,
        found.fits,
    )
