"""Everything that a run found, for its tables, its sentences and its report."""

from collections.abc import Mapping

import attrs
import pandas as pd

from traitwise_methods.morphometrics import Integration, NullDistribution, PlsAxes
from traitwise_plugins.studies.integrate.observations import Observations


@attrs.frozen(eq=False, kw_only=True)
class IntegrationAnalysis:
    """The test on the first tree, and what goes with it.

    Attributes:
        data: In the order of the test's rows.
        axes: For each pair of blocks.
        symbol: The statistic's short name.
        test: How it was resampled.
        align: How landmarks were superimposed; None for a table.
        model: The model of evolution; None without a tree.
        signal: K, followed by its permutations if it was tested.
        by_tree: A row for each tree, if there are several.
        earlier: The test of the study to compare with.
    """

    data: Observations
    found: Integration
    axes: Mapping[tuple[str, str], PlsAxes]
    symbol: str
    test: str
    align: str | None
    model: str | None
    signal: NullDistribution | None
    by_tree: pd.DataFrame | None
    earlier: NullDistribution | None

    @property
    def tests_modularity(self) -> bool:
        return self.found.overall.lower_tail

    @property
    def permutations(self) -> int:
        return len(self.found.overall.values) - 1
