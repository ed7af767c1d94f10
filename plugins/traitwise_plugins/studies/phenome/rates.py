"""Each region's rates, and the tables that hold them all."""

from collections.abc import Sequence

import pandas as pd

from traitwise import Choice
from traitwise_methods import markov
from traitwise_plugins.studies.phenome.regions import Region

RegionRates = tuple[Region, markov.RateTables]
_TABLES = {
    "branch_rates": "by_branch",
    "tip_rates": "by_tip",
    "time_rates": "by_time",
    "regions": "overall",
}


def estimate_region(
    reconstruction: markov.Reconstruction, estimator: Choice, seed: int, region: Region
) -> RegionRates:
    """Run the estimator on one region's characters."""
    chosen = reconstruction.select(region.members)
    return region, markov.rates(chosen, estimator.build(random_state=seed))


def rate_tables(found: Sequence[RegionRates]) -> dict[str, pd.DataFrame]:
    """All regions' rows together."""
    tables = {
        name: pd.concat(
            {region.name: getattr(rates, field) for region, rates in found}, names=["region"]
        )
        .reset_index("region")
        .reset_index(drop=True)
        for name, field in _TABLES.items()
    }
    tables["regions"].insert(1, "term", [region.term for region, _ in found])
    return tables
