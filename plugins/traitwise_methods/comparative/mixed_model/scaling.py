"""Between a table's numeric columns and the standardised traits of the model."""

from collections.abc import Hashable
from typing import Self

import attrs
import numpy as np
import pandas as pd

from traitwise import Floats, InputError, Ints, listing


@attrs.frozen(eq=False)
class Scaling:
    """Each numeric column's mean and standard deviation.

    Attributes:
        positions: The columns that vary, which are the model's traits.
    """

    centres: pd.Series
    scales: Floats
    positions: Ints

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        columns = table.select_dtypes("number").columns
        numbers = pd.DataFrame(_numbers(table, columns), columns=columns)
        varied = np.flatnonzero(numbers.max() > numbers.min())
        return cls(numbers.mean(), np.nan_to_num(numbers.std().to_numpy()), varied)

    @property
    def traits(self) -> list[Hashable]:
        return list(self.centres.index[self.positions])

    @property
    def units(self) -> Floats:
        """The traits' standard deviations."""
        return self.scales[self.positions]

    def standardise(self, table: pd.DataFrame) -> Floats:
        """Rows by traits. A column that the table lacks is all gaps."""
        departures = _numbers(table, self.centres.index) - self.centres.to_numpy()
        return np.ascontiguousarray(departures[:, self.positions] / self.units)

    def error_variances(self, errors: pd.DataFrame, table: pd.DataFrame) -> Floats:
        """Known standard errors as variances of the traits; a gap gets its column's median."""
        if not errors.index.equals(table.index):
            if not errors.index.is_unique:
                raise InputError("The standard errors must have the table's rows, in its order.")
            errors = errors.reindex(table.index)
        known = pd.DataFrame(_numbers(errors, self.centres.index[self.positions]))
        variances: Floats = (known.fillna(known.median()).fillna(0).to_numpy() / self.units) ** 2
        return variances

    def restore(
        self, table: pd.DataFrame, means: Floats, variances: Floats
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The numeric columns with predictions in their gaps, and the standard deviations."""
        numbers = _numbers(table, self.centres.index)
        gaps = np.isnan(numbers)
        scores, spreads = np.zeros((2, *numbers.shape))
        scores[:, self.positions], spreads[:, self.positions] = means, np.sqrt(variances)
        filled = np.where(gaps, self.centres.to_numpy() + scores * self.scales, numbers)
        labels = table.index, self.centres.index
        return pd.DataFrame(filled, *labels), pd.DataFrame(spreads * self.scales * gaps, *labels)


def _numbers(table: pd.DataFrame, columns: pd.Index) -> Floats:
    values: Floats = table.reindex(columns=columns).to_numpy(np.float64, na_value=np.nan)
    if (infinite := np.isinf(values).any(axis=0)).any():
        raise InputError(f"Values are infinite in {listing(map(str, columns[infinite]))}.")
    return values
