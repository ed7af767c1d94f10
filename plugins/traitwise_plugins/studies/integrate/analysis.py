"""Everything that a run found, for its tables, its sentences and its report."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import attrs
import pandas as pd

from traitwise import Floats
from traitwise_methods.morphometrics import Integration, NullDistribution, PlsAxes
from traitwise_plugins.studies.integrate.observations import Observations

if TYPE_CHECKING:
    from traitwise_plugins.studies.drawing.landmarks import ShapeSketch


@attrs.frozen(eq=False, kw_only=True)
class IntegrationAnalysis:
    """The test on the reference tree, and what goes with it.

    Attributes:
        data: In the order of the test's rows.
        unit: What a row is, in the plural.
        p_value: That of the mean over pairs, pooled over any sample of trees.
        pairs: A row for each pair of blocks, with P pooled likewise and adjusted for their number.
        axes: For each pair of blocks.
        symbol: The statistic's short name.
        meaning: What it is, in a sentence.
        test: How it was resampled.
        align: How landmarks were superimposed; None for a table.
        model: The model of evolution; None without a tree.
        on_taxonomy: Whether the tree is the taxonomy's.
        sketch: How to draw the mean of the landmarks, if there are any.
        signal: K, followed by its permutations if it was tested.
        by_tree: A row for each tree, if there are several.
        earlier: The test of the study to compare with.
    """

    data: Observations
    found: Integration
    unit: str
    p_value: float
    pairs: pd.DataFrame
    axes: Mapping[tuple[str, str], PlsAxes]
    symbol: str
    meaning: str
    test: str
    align: str | None
    model: str | None
    on_taxonomy: bool
    sketch: Callable[[Floats], "ShapeSketch"] | None
    signal: NullDistribution | None
    by_tree: pd.DataFrame | None
    earlier: NullDistribution | None

    @property
    def tests_modularity(self) -> bool:
        return self.found.overall.lower_tail

    @property
    def permutations(self) -> int:
        return len(self.found.overall.values) - 1
