"""The resampling engine that every statistic shares.

Each function takes blocks of whitened rows (contrasts, or centred individuals) and returns a row
of values for each pair of blocks: the observed one first, then one per resample.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

import numpy as np

from traitwise import Bools, Floats, Ints, Tree, offers, phylo
from traitwise.contracts import IntegrationStatistic, ModularityStatistic

#: Resamples go in batches of about this many numbers.
_BATCH_CELLS = 2**20
#: Up to this many numbers, every row's outer product is kept.
_OUTER_CELLS = 2**22


def flip_signs(
    blocks: Sequence[Floats], statistic: IntegrationStatistic, count: int, rng: np.random.Generator
) -> Floats:
    """Flip the signs of each block's rows at random.

    A statistic that offers ``with_covariance`` gives two rows for each pair. Flips keep the size of
    each contrast, which costs a correlation some power that the covariance wins back.
    """
    measure = getattr(
        statistic, "with_covariance" if offers(statistic, "with_covariance") else "measure"
    )
    rows, widest = len(blocks[0]), max(block.shape[1] for block in blocks)
    size = (rows + 7) // 8
    bits = np.zeros((len(blocks), count + 1, size), dtype=np.uint8)
    bits[:-1, 1:] = rng.integers(256, size=bits[:-1, 1:].shape, dtype=np.uint8)
    values = []
    for one, other in combinations(range(len(blocks)), 2):
        products = _signed_products(blocks[one], blocks[other])
        first, second = _covariances(blocks[one][None]), _covariances(blocks[other][None])
        parts = []
        for batch in batches(count + 1, max(rows, widest**2)):
            flipped = np.unpackbits(bits[one, batch] ^ bits[other, batch], axis=1, count=rows)
            parts.append(measure(first, products(flipped.view(np.bool_)), second))
        values.append(np.concatenate(parts, axis=-1))
    return np.array(values)


def permute_rows(
    blocks: Sequence[Floats],
    statistic: IntegrationStatistic,
    count: int,
    rng: np.random.Generator,
    tree: Tree | None = None,
) -> Floats:
    """Shuffle each block's rows. Given a tree, the rows are its tips, whitened after shuffling."""
    rows, widest = len(blocks[0]), max(block.shape[1] for block in blocks)

    def arranged(block: Floats, orders: Ints) -> Floats:
        return block[orders] if tree is None else _permuted_contrasts(tree, block, orders)

    unmoved = [arranged(block, np.arange(rows)[None]) for block in blocks]
    within = [_covariances(block) for block in unmoved]
    values = np.empty((len(blocks) * (len(blocks) - 1) // 2, count + 1))
    for batch in batches(count + 1, 8 * widest * max(rows, widest)):
        moved = [arranged(block, shuffles(rows, batch, rng)) for block in blocks[:-1]]
        moved.append(unmoved[-1])
        if tree is not None:
            within = [_covariances(block) for block in moved]
        for pair, (one, other) in enumerate(combinations(range(len(blocks)), 2)):
            between = _covariances(moved[one], moved[other])
            values[pair, batch] = statistic.measure(within[one], between, within[other])
    return values


def deal_traits(
    blocks: Sequence[Floats],
    statistic: ModularityStatistic,
    count: int,
    rng: np.random.Generator,
    width: int,
) -> Floats:
    """Deal the traits to random blocks of the same sizes, a landmark's columns together."""
    [covariance] = _covariances(np.hstack(blocks)[None])
    labels = np.repeat(np.arange(len(blocks)), [block.shape[1] // width for block in blocks])
    values = np.empty((len(blocks) * (len(blocks) - 1) // 2, count + 1))
    for batch in batches(count + 1, len(covariance)):
        dealt = labels[shuffles(len(labels), batch, rng)].repeat(width, axis=1)
        for pair, (one, other) in enumerate(combinations(range(len(blocks)), 2)):
            values[pair, batch] = statistic.measure_partitions(
                covariance, dealt == one, dealt == other
            )
    return values


def batches(count: int, cells: int) -> Iterator[slice]:
    """Slices of some resamples that each need some number of cells."""
    step = max(1, _BATCH_CELLS // cells)
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


def shuffles(size: int, batch: slice, rng: np.random.Generator) -> Ints:
    """A random order for each resample of a batch, except the very first, which is as observed."""
    orders = np.tile(np.arange(size), (batch.stop - batch.start, 1))
    random = orders[int(batch.start == 0) :]
    rng.permuted(random, axis=1, out=random)
    return orders


def _permuted_contrasts(tree: Tree, values: Floats, orders: Ints) -> Floats:
    """The contrasts for each order of the tips' values."""
    found = phylo.contrasts(tree, values.take(orders.T, axis=0)).values
    return found.reshape(-1, len(orders), values.shape[1]).swapaxes(0, 1)


def _covariances(first: Floats, second: Floats | None = None) -> Floats:
    products: Floats = first.swapaxes(1, 2) @ (first if second is None else second)
    products /= first.shape[1]
    return products


def _signed_products(first: Floats, second: Floats) -> Callable[[Bools], Floats]:
    """A function from resamples × rows, true where flipped, to the covariances between blocks."""
    first = first / len(first)
    shape = (first.shape[1], second.shape[1])
    if first.size * second.shape[1] <= _OUTER_CELLS:
        outer = np.einsum("ni,nj->nij", first, second).reshape(len(first), -1)
        return lambda flipped: ((1 - 2 * flipped.view(np.int8)) @ outer).reshape(-1, *shape)
    observed, twice = first.T @ second, -2 * first

    def corrected(flipped: Bools) -> Floats:
        products = np.empty((len(flipped), *shape))
        for product, rows in zip(products, map(np.flatnonzero, flipped), strict=True):
            np.matmul(twice.take(rows, axis=0).T, second.take(rows, axis=0), out=product)
            product += observed
        return products

    return corrected
