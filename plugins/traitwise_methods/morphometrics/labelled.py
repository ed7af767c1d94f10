"""Rows that are matched by their labels where they have any, and otherwise by position."""

from typing import Any

import numpy as np

from traitwise import Floats, InputError, listing, match_names


def labels_of(values: Any, axis: int = 0) -> list[str] | None:
    """The row or column labels of a pandas object; None for anything else."""
    return [str(label) for label in values.axes[axis]] if hasattr(values, "axes") else None


def in_order(values: Any, labels: list[str] | None, axis: int = 0) -> Any:
    """An array of the values, with a pandas object's rows or columns in the order of labels."""
    own, array = labels_of(values, axis), np.asarray(values)
    if own is None or labels is None or own == labels:
        return array
    places = match_names(labels, own)
    if absent := [label for label, place in zip(labels, places, strict=True) if place < 0]:
        raise InputError(f"Some labels are in only one of the inputs: {listing(absent)}.")
    if len(set(own)) < len(own):
        raise InputError("Labels that repeat cannot be matched; give the inputs in one order.")
    return array.take(places, axis=axis)


def matrix(values: Any) -> Floats:
    """Rows of finite numbers; a configuration of landmarks becomes one row."""
    rows = np.asarray(values, dtype=np.float64)
    if not np.isfinite(rows).all():
        raise InputError("Some values are missing or infinite; fill them in, or leave them out.")
    return rows if rows.ndim == 2 else rows.reshape(len(rows), -1)
