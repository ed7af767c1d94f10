"""Estimating a region's rates, and reading them off by branch, time and tip."""

from collections.abc import Mapping, Sequence

import attrs
import numpy as np
import pandas as pd

from traitwise import Choice, Floats, Ints, Tree
from traitwise.contracts import CharacterFit, Timeline
from traitwise_plugins.studies.phenome.reconstruction import Past
from traitwise_plugins.studies.phenome.regions import Region

_INTERVAL = [0.025, 0.975]
#: Time is cut into 100 slices, or into fewer if there would be more pieces than this.
_PIECES = 100_000


@attrs.frozen(eq=False)
class RegionRates:
    """A region's rate on each piece, and its rows of each table by the table's name."""

    region: Region
    pieces: Floats
    tables: Mapping[str, pd.DataFrame]
    summary: Mapping[str, object]
    fits: Sequence[CharacterFit]


def timeline_of(tree: Tree) -> Timeline:
    """The pieces on which rates are estimated."""
    return Timeline.of(tree, int(np.clip(_PIECES * tree.height / tree.lengths.sum(), 10, 100)))


def node_names(tree: Tree, nodes: Ints) -> dict[str, object]:
    """The columns that name nodes, by two tips whose last common ancestor they are."""
    first, stop = tree.tip_ranges[nodes].T
    return {
        "tip_a": pd.Categorical.from_codes(first, tree.tip_names),
        "tip_b": pd.Categorical.from_codes(stop - 1, tree.tip_names),
    }


def estimate_region(past: Past, estimator: Choice, seed: int, region: Region) -> RegionRates:
    """Run the estimator on one region's characters."""
    timeline, tree = past.timeline, past.timeline.tree
    rates = estimator.build(random_state=seed).estimate(past.evidence(region.members))
    values = np.vstack([rates.estimate, rates.draws])

    def table(where: Mapping[str, object], found: Floats) -> pd.DataFrame:
        lower, upper = np.quantile(found[1:], _INTERVAL, axis=0)
        whole = {"rate": found[0], "lower": lower.clip(max=found[0]), "upper": upper.clip(found[0])}
        each = {f"{name}_per_character": v / len(region.members) for name, v in whole.items()}
        return pd.DataFrame({"region": region.name, **where, **whole, **each})

    nodes, edges = np.arange(1, tree.n_nodes), timeline.edges
    branches = {"start": tree.depths[tree.parents[1:]], "end": tree.depths[1:]}
    at_tips = values[:, timeline.firsts[tree.tips + 1] - 1]
    about = {"term": region.term, "characters": len(region.members)}
    tables = {
        "branch_rates": table(node_names(tree, nodes) | branches, timeline.by_branch(values)),
        "tip_rates": table({"species": tree.tip_names}, at_tips),
        "time_rates": table({"start": edges[:-1], "end": edges[1:]}, timeline.by_slice(values)),
        "regions": table(about, timeline.mean(values)[:, None]),
    }
    return RegionRates(region, rates.estimate, tables, rates.summary, rates.fits)


def rate_tables(found: Sequence[RegionRates]) -> dict[str, pd.DataFrame]:
    """All regions' rows together."""
    return {
        name: pd.concat([each.tables[name] for each in found], ignore_index=True)
        for name in found[0].tables
    }
