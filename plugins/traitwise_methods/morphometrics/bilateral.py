"""The symmetric and asymmetric parts of shapes that have a left and a right side."""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from traitwise import Floats, InputError, Ints, Shapes
from traitwise_methods.groups import group_means
from traitwise_methods.morphometrics.alignment import positions, procrustes
from traitwise_methods.morphometrics.hypotheses import random_signs
from traitwise_methods.morphometrics.replicates import individual_effect
from traitwise_methods.morphometrics.significance import NullDistribution

#: A mean shape this far from its mirror image has not been given its true pairs.
_MOST_ASYMMETRY = 0.3


@attrs.frozen(eq=False)
class Symmetry:
    """Each specimen's shape as the sum of two parts, each specimens × landmarks × dimensions.

    Attributes:
        symmetric: The mean of each specimen and its mirror image.
        asymmetric: What is left: half the difference between them.
        table: ``effect``, ``df``, ``sum_of_squares``, ``r2``, ``f``, ``effect_size``, ``p_value``.
    """

    symmetric: Floats
    asymmetric: Floats
    table: pd.DataFrame


def symmetry(
    shapes: Shapes | ArrayLike,
    pairs: ArrayLike,
    individuals: Any = None,
    *,
    align: Callable[[Floats], Floats] | None = None,
    permutations: int = 999,
    seed: int = 0,
) -> Symmetry:
    """Object symmetry (Klingenberg et al. 2002), as geomorph's ``bilat.symmetry``.

    The specimens are superimposed together with their mirror images, in which left and right
    landmarks have changed places. The sum of squares then splits into ``individual``, ``side``
    (directional asymmetry), ``individual:side`` (fluctuating asymmetry) and, given replicates,
    ``error``. Side is tested by changing the sign of each individual's asymmetry; the other two,
    which need replicates, by permuting the replicates among individuals.

    Args:
        shapes: Specimens without gaps, as digitised.
        pairs: Rows of (left, right) landmarks, from 1; those in no pair lie on the midline.
        individuals: Each specimen's individual, in their order, if some are replicates.
        align: What superimposes an array of specimens; by default `procrustes`, without sliding.

    >>> kites = [[[-1, 0], [1, 0], [0, height], [0, -1]] for height in (1, 2, 3)]
    >>> np.allclose(symmetry(kites, [[1, 2]]).asymmetric, 0)
    True
    """
    points = shapes.coordinates if isinstance(shapes, Shapes) else np.asarray(shapes, dtype=float)
    partner, paired = np.arange(points.shape[1]), positions(pairs, points.shape[1], 2)
    partner[paired] = paired[:, ::-1]
    both = np.concatenate([points, points[:, partner] * [-1, 1, 1][: points.shape[2]]])
    own, mirrored = np.split(procrustes(both).coordinates if align is None else align(both), 2)
    if np.linalg.norm((own - mirrored).mean(axis=0)) > _MOST_ASYMMETRY:
        raise InputError(
            "The mean shape is far from symmetric under these landmark pairs; list every pair, "
            "and leave out only landmarks on the midline."
        )
    symmetric, asymmetric = (own + mirrored) / 2, (own - mirrored) / 2
    codes = np.arange(len(own)) if individuals is None else pd.factorize(np.array(individuals))[0]
    rows = symmetric.reshape(len(own), -1), asymmetric.reshape(len(own), -1)
    return Symmetry(symmetric, asymmetric, _table(*rows, codes, permutations, seed))


def _table(
    symmetric: Floats, asymmetric: Floats, codes: Ints, count: int, seed: int
) -> pd.DataFrame:
    counts = np.bincount(codes)
    individuals, replicates = len(counts), len(codes) - len(counts)
    if individuals < 2:
        raise InputError("An analysis of symmetry needs two or more individuals.")
    means = [group_means(part, codes)[codes] for part in (symmetric, asymmetric)]
    side = asymmetric.mean(axis=0)
    parts = {
        "individual": (individuals - 1, means[0] - symmetric.mean(axis=0)),
        "side": (1, np.broadcast_to(side, asymmetric.shape)),
        "individual:side": (individuals - 1, means[1] - side),
        "error": (2 * replicates, np.hstack([symmetric - means[0], asymmetric - means[1]])),
    }
    # Each specimen stands in the analysis twice, as itself and as its mirror image.
    rows = {name: (df, 2 * np.square(part).sum()) for name, (df, part) in parts.items() if df}
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["df", "sum_of_squares"])
    table["r2"] = table["sum_of_squares"] / table["sum_of_squares"].sum()
    squares = table["sum_of_squares"] / table["df"]
    errors = ["individual:side", "individual:side", "error", ""][: len(table)]
    table["f"] = squares / squares.reindex(errors).to_numpy()

    signs = random_signs(count + 1, individuals, np.random.default_rng(seed))
    signs[0] = 1
    sums = signs @ (counts[:, None] * group_means(asymmetric, codes))
    tests = {"side": NullDistribution(np.square(sums).sum(axis=1))}
    if replicates:
        tests["individual"] = individual_effect(symmetric, codes, count, seed)
        tests["individual:side"] = individual_effect(asymmetric, codes, count, seed)
    table["effect_size"] = pd.Series({name: null.effect_size for name, null in tests.items()})
    table["p_value"] = pd.Series({name: null.p_value for name, null in tests.items()})
    return table.rename_axis("effect").reset_index()
