"""What the splitters share."""

from collections.abc import Iterator
from typing import Any, ClassVar, Literal

import attrs
import numpy as np

from traitwise import InputError, Ints, option

Split = tuple[Ints, Ints]


class BaseSplitter:
    """A scikit-learn splitter. Rows whose ``y`` is missing are in no fold.

    Attributes:
        holds_out: The unit that is never on both sides of a split.
    """

    holds_out: ClassVar[Literal["rows", "species", "clades"]]

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        """Training and test rows. The species are ``groups``, or else the index of ``X``."""
        raise NotImplementedError

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """How many splits `split` yields for the same arguments."""
        if X is None:
            raise ValueError("The number of splits depends on the data; pass X.")
        return sum(1 for _ in self.split(X, y, groups))


def checked(kind: option.Kind, default: object) -> Any:
    """A parameter that is checked as a study's option would be."""

    def convert(value: object, field: "attrs.Attribute[Any]") -> Any:
        try:
            return value if value is default else kind.one(value)
        except InputError as error:
            raise InputError(f"The splitter's {field.name}: {error}") from None

    return attrs.field(default=default, converter=attrs.Converter(convert, takes_field=True))


def fold_count() -> Any:
    """The parameter ``folds``."""
    return checked(option.Integer("The number of folds.", least=2), 10)


def measured_rows(X: Any, y: Any) -> Ints:
    """The rows that have a value of the target; all of them if there is no target."""
    rows = np.arange(X.shape[0] if hasattr(X, "shape") else len(X))
    if y is not None and (values := np.asarray(y)).dtype.kind == "f":
        rows = rows[~np.isnan(values.reshape(len(rows), -1)).all(axis=1)]
    if len(rows) < 2:
        raise InputError(f"Validation needs at least 2 measured rows, and has {len(rows)}.")
    return rows


def each_fold(rows: Ints, folds: Ints) -> Iterator[Split]:
    """Hold out each fold in turn, given the fold of each row."""
    for fold in np.unique(folds):
        yield rows[folds != fold], rows[folds == fold]
