"""Everything that a run found, for its tables, its sentences and its report."""

from collections.abc import Mapping
from functools import cached_property

import attrs
import pandas as pd

from traitwise_methods.morphometrics import Integration, NullDistribution, PlsAxes
from traitwise_methods.morphometrics.observations import Observations
from traitwise_plugins.studies.integrate.design import Design


@attrs.frozen(eq=False, kw_only=True)
class IntegrationAnalysis:
    """The test on the reference tree, and what goes with it.

    Attributes:
        data: The design's, in the order of the test's rows.
        p_value: That of the mean over pairs, pooled over any sample of trees.
        pairs: A row for each pair of blocks, with P pooled likewise and adjusted for their number.
        symbol: The statistic's short name.
        meaning: What it is, in a sentence.
        test: How it was resampled.
        model: The model of evolution; None without a tree.
        signal: K, followed by its permutations if it was tested.
        by_tree: A row for each tree, if there are several.
        earlier: The test of the study to compare with.
    """

    design: Design
    data: Observations
    found: Integration
    p_value: float
    pairs: pd.DataFrame
    symbol: str
    meaning: str
    test: str
    model: str | None
    signal: NullDistribution | None
    by_tree: pd.DataFrame | None
    earlier: NullDistribution | None

    @cached_property
    def axes(self) -> Mapping[tuple[str, str], PlsAxes]:
        """For each pair of blocks."""
        return {pair: self.found.axes(*pair) for pair in self.found.pairs}

    @property
    def tests_modularity(self) -> bool:
        return self.found.overall.lower_tail

    @property
    def permutations(self) -> int:
        return len(self.found.overall.values) - 1
