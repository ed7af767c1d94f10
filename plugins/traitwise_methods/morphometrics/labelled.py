"""Rows that are matched by their labels where they have any, and otherwise by position."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from traitwise import Floats, InputError, Ints, listing, match_names


def labels_of(values: Any, axis: int = 0) -> list[str] | None:
    """The row or column labels of a pandas object; None for anything else."""
    return [str(label) for label in values.axes[axis]] if hasattr(values, "axes") else None


def places_of(values: Any, labels: Sequence[str] | None, axis: int = 0) -> Ints | None:
    """Where each label is among a pandas object's rows or columns; None to go by position."""
    own = labels_of(values, axis)
    if own is None or labels is None or own == list(labels):
        return None
    places = match_names(labels, own)
    if absent := [label for label, place in zip(labels, places, strict=True) if place < 0]:
        raise InputError(f"Nothing is given for {listing(absent)}; every input needs each label.")
    if len(set(own)) < len(own):
        raise InputError("Labels that repeat cannot be matched; give the inputs in one order.")
    return np.array(places)


def in_order(values: Any, labels: Sequence[str] | None, axis: int = 0) -> Any:
    """An array of the values, with a pandas object's rows or columns in the order of labels."""
    places, array = places_of(values, labels, axis), np.asarray(values)
    return array if places is None else array.take(places, axis=axis)


def matrix(values: Any) -> Floats:
    """Rows of finite numbers; a configuration of landmarks becomes one row."""
    rows = np.asarray(values, dtype=np.float64)
    if not np.isfinite(rows).all():
        raise InputError("Some values are missing or infinite; fill them in, or leave them out.")
    return rows if rows.ndim == 2 else rows.reshape(len(rows), -1)
