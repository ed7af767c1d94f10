"""Everything that a run found, for its tables, its sentences and its report."""

from collections.abc import Mapping

import attrs
import pandas as pd

from traitwise_methods.morphometrics.significance import NullDistribution
from traitwise_plugins.studies.integrate.analysis import Analysis, Method
from traitwise_plugins.studies.integrate.axes import PlsAxes
from traitwise_plugins.studies.integrate.sample import Sample


@attrs.frozen(eq=False, kw_only=True)
class Findings:
    """The analysis on the first tree, and what goes with it.

    Attributes:
        axes: For each pair of blocks, by their places.
        symbol: The statistic's short name.
        align: How landmarks were superimposed; None for a table.
        model: The model of evolution; None without a tree.
        signal: K, followed by its permutations if it was tested.
        by_tree: A row for each tree, if there are several.
        earlier: The outcome of the study to compare with.
    """

    sample: Sample
    method: Method
    analysis: Analysis
    axes: Mapping[tuple[int, int], PlsAxes]
    symbol: str
    align: str | None
    model: str | None
    signal: NullDistribution | None
    by_tree: pd.DataFrame | None
    earlier: NullDistribution | None

    @property
    def names(self) -> list[str]:
        """The blocks' names."""
        return [block.name for block in self.sample.blocks]
