"""Each region's rates, and the tables that hold them all."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from traitwise import Choice
from traitwise_methods import markov
from traitwise_plugins.studies.phenome.ages import Ages
from traitwise_plugins.studies.phenome.regions import Region

_TABLES = {
    "branch_rates": "by_branch",
    "tip_rates": "by_tip",
    "time_rates": "by_time",
    "bin_rates": "by_bin",
    "regions": "overall",
}


class RegionRates(NamedTuple):
    """A region, and how fast it changed."""

    region: Region
    rates: markov.RateTables


def estimate_region(
    reconstruction: markov.Reconstruction, estimator: Choice, seed: int, ages: Ages, region: Region
) -> RegionRates:
    """Run the estimator on one region's characters."""
    chosen, built = reconstruction.select(region.members), estimator.build(random_state=seed)
    return RegionRates(region, markov.rates(chosen, built, ages.youngest, ages.bins))


def rate_tables(found: Sequence[RegionRates]) -> dict[str, pd.DataFrame]:
    """All regions' rows together."""
    tables = {}
    for name, field in _TABLES.items():
        rows = pd.concat({r.name: getattr(rates, field) for r, rates in found}, names=["region"])
        if len(rows):
            tables[name] = rows.reset_index("region").reset_index(drop=True)
    tables["regions"].insert(1, "term", [each.region.term for each in found])
    return tables
