"""One test of integration, on one tree or none."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import attrs
import numpy as np

from traitwise import Floats, InputError, Tree, phylo
from traitwise.contracts import EvolutionModel, IntegrationStatistic, ModularityStatistic
from traitwise_methods.morphometrics import resampling
from traitwise_methods.morphometrics.significance import NullDistribution
from traitwise_plugins.studies.integrate.sample import Sample


@attrs.frozen
class Method:
    """What to measure and how to test it."""

    statistic: IntegrationStatistic | ModularityStatistic
    evolution: EvolutionModel | None
    test: str = "flip"
    permutations: int = 999
    seed: int = 0

    @property
    def tests_modularity(self) -> bool:
        return isinstance(self.statistic, ModularityStatistic)


@attrs.frozen(eq=False)
class Whitened:
    """A block with any allometry removed, in no more columns than it has rows.

    Attributes:
        tips: Its rows, less their mean or, on a tree, the value at the root.
        rows: Its contrasts or, without a tree, those centred rows.
        basis: Traits × columns, if the columns are not the traits themselves.
    """

    tips: Floats
    rows: Floats
    basis: Floats | None

    def in_traits(self, values: Floats) -> Floats:
        """Rows of values in its columns, as rows of traits."""
        return values if self.basis is None else values @ self.basis.T


@attrs.frozen(eq=False)
class Analysis:
    """The outcome for each pair of blocks, by their places, and for their mean.

    Attributes:
        tree: The tree with the branch lengths of the fitted model.
        parameters: That model's parameters.
    """

    outcome: NullDistribution
    pairs: Mapping[tuple[int, int], NullDistribution]
    blocks: Sequence[Whitened]
    tree: Tree | None
    parameters: Mapping[str, float]


def analyse(sample: Sample, tree: Tree | None, method: Method) -> Analysis:
    """Test a sample whose rows are the tips of a resolved tree, in order, or have no tree."""
    compacted = [compact(block.values) for block in sample.blocks]
    values, sizes = [columns for columns, _ in compacted], sample.log_sizes
    given, parameters = tree, {}
    # The slope on size depends on the model, and the model on what that slope leaves.
    for _ in range(1 if sizes is None else 2):
        if given is not None and method.evolution is not None:
            pooled = np.hstack([block / np.linalg.norm(block) for block in values])
            tree, fitted = method.evolution.rescale(given, pooled)
            parameters = dict(fitted)
        if sizes is not None:
            values = [_less_allometry(block, sizes, tree) for block in values]
    blocks = [
        Whitened(*_whiten(block, tree), basis)
        for block, (_, basis) in zip(values, compacted, strict=True)
    ]
    found = _resample(blocks, sample, tree, method)
    if not np.isfinite(found).all():
        raise InputError(
            "The statistic is undefined for these blocks; remove traits that do not vary, or "
            "choose another --statistic."
        )
    places = combinations(range(len(blocks)), 2)
    lower = method.tests_modularity
    pairs = {
        pair: NullDistribution.of(rows, lower) for pair, rows in zip(places, found, strict=True)
    }
    overall = pairs[0, 1] if len(pairs) == 1 else NullDistribution.of(found.mean(axis=0), lower)
    return Analysis(overall, pairs, blocks, tree, parameters)


def compact(values: Floats) -> tuple[Floats, Floats | None]:
    """Centred rows; if there are more traits than rows, rotated to fewer, with that basis."""
    centred = values - values.mean(axis=0)
    if values.shape[1] <= len(values):
        return centred, None
    basis, triangle = np.linalg.qr(centred.T)
    return np.ascontiguousarray(triangle.T), basis


def _whiten(values: Floats, tree: Tree | None) -> tuple[Floats, Floats]:
    """Values less their mean, and the independent rows that they amount to."""
    if tree is None:
        centred = values - values.mean(axis=0)
        # So that, as for contrasts, the rows' mean square is the unbiased variance.
        return centred, centred * np.sqrt(len(values) / (len(values) - 1))
    found = phylo.contrasts(tree, values)
    return values - found.root, found.values


def _less_allometry(values: Floats, sizes: Floats, tree: Tree | None) -> Floats:
    centred, whitened = _whiten(sizes[:, None], tree)
    return values - centred @ (whitened.T @ _whiten(values, tree)[1] / np.vdot(whitened, whitened))


def _independent(residuals: Floats, predictor: Floats) -> Floats:
    """Residual rows, one fewer, that no longer share the error of the slope.

    A Householder reflection turns the predictor onto its largest row, which is then all zero.
    """
    unit = predictor / np.linalg.norm(predictor)
    largest = np.abs(unit).argmax()
    mirror = unit / (np.sign(unit[largest]) + unit[largest])
    reflected: Floats = residuals - np.outer(mirror, residuals[largest])
    return np.delete(reflected, largest, axis=0)


def _resample(
    blocks: Sequence[Whitened], sample: Sample, tree: Tree | None, method: Method
) -> Floats:
    statistic, count = method.statistic, method.permutations
    rng = np.random.default_rng(method.seed)
    on_tips = tree is not None and method.test == "tips" and not method.tests_modularity
    rows = [block.tips if on_tips else block.rows for block in blocks]
    if not getattr(statistic, "rotation_invariant", False):
        rows = [block.in_traits(part) for block, part in zip(blocks, rows, strict=True)]
    if isinstance(statistic, ModularityStatistic):
        return resampling.deal_traits(rows, statistic, count, rng, sample.width)
    if tree is None or on_tips:
        return resampling.permute_rows(rows, statistic, count, rng, tree)
    if sample.log_sizes is not None:
        sizes = phylo.contrasts(tree, sample.log_sizes).values[:, 0]
        rows = [_independent(part, sizes) for part in rows]
    engine = resampling.flip_signs if method.test == "flip" else resampling.permute_rows
    return engine(rows, statistic, count, rng)
