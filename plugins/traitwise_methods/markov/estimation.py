"""How fast some characters changed, read off by branch, time and tip, and pooled over trees."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import cast

import attrs
import numpy as np
import pandas as pd

from traitwise import Floats, Ints, match_clades, offers
from traitwise.contracts import CharacterFit, Kept, RateEstimator, Rates, SampleEstimator, Timeline
from traitwise_methods.markov.adaptive.estimator import Adaptive
from traitwise_methods.markov.character import node_names
from traitwise_methods.markov.reconstruction import Reconstruction, timeline_of
from traitwise_methods.markov.timescale import time_bins

#: The draws that the trees of a sample give between them.
_POOLED_DRAWS = 2000


@attrs.frozen(eq=False)
class RateTables:
    """Changes per unit of branch length, summed over some characters.

    Each table has ``rate``, its 95% interval ``lower`` and ``upper``, and those per character.
    ``start`` and ``end`` are times from the root, and ``age_start`` and ``age_end`` before the
    present. For a sample, ``trees`` counts the trees that have the row's clade or time.

    Attributes:
        overall: One row: the mean over the tree.
        by_branch: The mean along each branch.
        by_tip: The rate at each tip.
        by_time: The mean over the lineages alive in each slice of time.
        by_bin: The same for each bin that was asked for; else empty.
        pieces: The rate on each piece of the reconstruction's timeline.
        summary: What else the estimator found, on the reference tree.
        fits: The characters' processes, if the estimator fitted them again.
        kept: The choice of characters that the rates allow for.
        converged: False if the estimator's chain was too short to trust.
    """

    overall: pd.DataFrame
    by_branch: pd.DataFrame
    by_tip: pd.DataFrame
    by_time: pd.DataFrame
    by_bin: pd.DataFrame
    pieces: Floats
    summary: Mapping[str, object]
    fits: Sequence[CharacterFit]
    kept: Kept
    converged: bool


def rates(
    reconstruction: Reconstruction,
    estimator: RateEstimator | None = None,
    youngest: float = 0.0,
    bins: str | Sequence[float] = (),
) -> RateTables:
    """Estimate how the rate of change varies over the tree.

    The rate λ(t) at a point of the tree is such that λ(t) dt changes are expected, in all the
    characters together, on a stretch dt of branch there. Over a sample of trees, a rate is the
    median of the trees' estimates, and its interval comes from an equal number of draws on each.

    Args:
        reconstruction: The characters, from `reconstruct`; ``select`` gives a region's.
        estimator: `Adaptive` with seed 0 if not given; or `Pnhpp`, or any `RateEstimator`.
        youngest: The age of the youngest tip, at which all trees are lined up.
        bins: Spans of time for which rates are wanted, as for `time_bins`.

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
    size, count = 1 + len(reconstruction.other_trees), len(reconstruction.names)
    ages, root_age = youngest + tree.height - tree.depths, youngest + tree.height
    slices = pd.DataFrame({"start": timeline.edges[:-1], "end": timeline.edges[1:]})
    slices[["age_start", "age_end"]] = root_age - slices
    spans = time_bins(bins) if len(bins) else pd.DataFrame(columns=["age_start", "age_end"])
    branches = pd.DataFrame(node_names(tree, np.arange(1, tree.n_nodes)))
    branches["start"], branches["end"] = tree.depths[tree.parents[1:]], tree.depths[1:]
    branches["age_start"], branches["age_end"] = ages[tree.parents[1:]], ages[1:]
    rows = [pd.DataFrame({"characters": [count]}), branches]
    rows += [pd.DataFrame({"species": tree.tip_names}), slices, spans]

    readings: list[list[Floats]] = []
    for own, found in _on_each_tree(reconstruction, estimator or Adaptive(random_state=0)):
        if not readings:
            reference = found
        chosen = np.linspace(0, len(found.draws) - 1, -(-_POOLED_DRAWS // size)).astype(int)
        values = np.vstack([found.estimate, found.draws[chosen] if size > 1 else found.draws])
        nodes, by_slice = match_clades(tree, own.tree), own.by_slice(values)
        since_root = [
            youngest + own.tree.height - each[["age_start", "age_end"]].to_numpy(float)
            for each in (slices, spans)
        ]
        readings.append(
            [
                own.mean(values)[:, None],
                _of_clades(own.by_branch(values), nodes[1:] - 1),
                values[:, own.firsts[nodes[tree.tips] + 1] - 1],
                *(_between(own, by_slice, *times.T) for times in since_root),
            ]
        )
    tables = [_table(r, np.array(each), count) for r, *each in zip(rows, *readings, strict=True)]
    overall, by_branch, by_tip, by_time, by_bin = tables
    on_reference = timeline.by_branch(reference.estimate)
    factors = by_branch.rate.to_numpy() / np.where(on_reference > 0, on_reference, 1)
    return RateTables(
        overall,
        by_branch,
        by_tip,
        by_time,
        by_bin,
        reference.estimate * (factors[timeline.nodes - 1] if size > 1 else 1),
        reference.summary,
        reference.fits,
        reference.kept,
        reference.converged,
    )


def _on_each_tree(
    reconstruction: Reconstruction, estimator: RateEstimator
) -> Iterator[tuple[Timeline, Rates]]:
    first, others = reconstruction.evidence(), reconstruction.other_trees
    if offers(estimator, "estimate_sample"):
        few_maps = min(reconstruction.n_maps, 2 + 4 * reconstruction.n_maps // max(len(others), 1))
        rest = (reconstruction.on(tree, few_maps).evidence() for tree in others)
        found = cast(SampleEstimator, estimator).estimate_sample(first, rest, len(others))
    else:
        rest = (reconstruction.on(tree, reconstruction.n_maps).evidence() for tree in others)
        found = map(estimator.estimate, chain([first], rest))
    return zip(chain([first.timeline], map(timeline_of, others)), found, strict=True)


def _of_clades(by_branch: Floats, branches: Ints) -> Floats:
    return np.where(branches >= 0, by_branch[:, branches.clip(0)], np.nan)


def _between(timeline: Timeline, by_slice: Floats, starts: Floats, ends: Floats) -> Floats:
    """The mean over the lineages between some times; NaN where the tree has none."""
    edges = timeline.edges
    overlaps = np.minimum(ends, edges[1:, None]) - np.maximum(starts, edges[:-1, None])
    lineages = np.bincount(timeline.slices, timeline.lengths, len(edges) - 1)
    weights = np.where(overlaps > 1e-6 * edges[1], overlaps, 0) * lineages[:, None]
    totals = weights.sum(axis=0)
    return np.asarray(by_slice @ weights / np.where(totals > 0, totals, np.nan))


def _table(rows: pd.DataFrame, readings: Floats, characters: int) -> pd.DataFrame:
    """From trees × (the estimate, then draws) × rows. A row that no tree has is left out."""
    trees = np.isfinite(readings[:, 0]).sum(axis=0)
    rows, readings = rows[trees > 0].reset_index(drop=True), readings[..., trees > 0]
    if rows.empty:
        return rows
    quantile = np.nanquantile if np.isnan(readings).any() else np.quantile
    rate = quantile(readings[:, 0], 0.5, axis=0)
    lower, upper = quantile(readings[:, 1:].reshape(-1, len(rows)), [0.025, 0.975], axis=0)
    whole = {"rate": rate, "lower": lower.clip(max=rate), "upper": upper.clip(rate)}
    each = {f"{name}_per_character": column / characters for name, column in whole.items()}
    return rows.assign(
        **whole, **each, **({"trees": trees[trees > 0]} if len(readings) > 1 else {})
    )
