"""What validation says about one kind of gap in one trait."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from traitwise import Ints
from traitwise.validation import scores
from traitwise_methods.learning import Calibration
from traitwise_plugins.evaluation.task import CASES

#: Below this skill, a model counts as no better than the mean.
LEAST_SKILL = 0.05
#: Fewer held-out errors than this say nothing.
FEWEST_ERRORS = 5


@attrs.frozen
class GapCalibration:
    """How wrong the model was on gaps like these.

    Attributes:
        calibration: Of the errors divided by the model's own spread.
        shared: The share of the errors' variance that the rows of a species have in common.
        validated: False if no such gap could be simulated, so that the other kind stands in.
    """

    calibration: Calibration
    skill: float
    shared: float
    validated: bool

    @classmethod
    def of(cls, cells: pd.DataFrame, species: Ints, unmeasured: bool) -> Self:
        """From one trait's held-out cells."""
        own = cells[cells["case"] == CASES[unmeasured]]
        validated = len(own) >= FEWEST_ERRORS
        cells = own if validated else cells
        errors = ((cells["observed"] - cells["predicted"]) / cells["spread"]).to_numpy()
        codes = np.unique(species[cells["row"] - 1], return_inverse=True)[1]
        independent = codes.max() + 1 if unmeasured and validated else cells["row"].nunique()
        counts, squares = np.bincount(codes), errors @ errors
        pairs, products = counts @ (counts - 1), np.sum(np.bincount(codes, errors) ** 2) - squares
        shared = products / pairs / (squares / len(errors)) if pairs and squares else 0.0
        skill = scores(cells["observed"], cells["predicted"], cells["baseline"])["skill"]
        calibration = Calibration.from_errors(errors, int(independent))
        return cls(
            calibration, float(np.nan_to_num(skill)), float(np.clip(shared, 0, 1)), validated
        )

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        return cls(**{**saved, "calibration": Calibration(**saved["calibration"])})


#: For each trait, the calibration of its gaps in measured and in unmeasured species, in that order.
Calibrations = Mapping[str, Sequence[GapCalibration]]
