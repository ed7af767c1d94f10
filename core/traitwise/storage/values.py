"""Plain values, arrays and tables as JSON, with the arrays' bytes in one block beside it.

Numbers, text, booleans and null stand for themselves. Anything else is ``[kind, field, ...]``.
Tables in saved models use these forms, so a form may be added but never changed.
"""

import math
from typing import Any

import numpy as np
import pandas as pd

_ALIGNMENT = 16
_SEQUENCES = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}
_NULLABLE = ("str", "string", "boolean", "Int8", "Int16", "Int32", "Int64", "Float32", "Float64")
_PLAIN = {type(None), bool, int, float, str}


class Unstorable(ValueError):
    """Why something cannot be stored or loaded, as a clause."""


class Packer:
    """Turns values into JSON, and gathers their bytes in `block`."""

    def __init__(self) -> None:
        self.block = bytearray()
        self._arrays: dict[int, tuple[object, list[Any]]] = {}

    def pack(self, value: Any) -> Any:
        kind = type(value)
        if kind in _PLAIN:
            return value
        if kind in _SEQUENCES.values():
            return [kind.__name__, *map(self.pack, value)]
        if kind is dict:
            return ["dict", *([self.pack(key), self.pack(item)] for key, item in value.items())]
        if kind is np.ndarray:
            # The array is kept too, so that its id is not reused.
            if id(value) not in self._arrays:
                self._arrays[id(value)] = value, self._array(value)
            return self._arrays[id(value)][1]
        if isinstance(value, np.generic):
            return ["scalar", self._array(np.asarray(value))]
        if kind is pd.DataFrame:
            columns = (self._column(column) for _, column in value.items())
            return ["frame", self.pack(value.index), self.pack(value.columns), *columns]
        if kind is pd.Series:
            return ["series", self._column(value), self.pack(value.index), self.pack(value.name)]
        if kind is pd.RangeIndex:
            return ["range-index", value.start, value.stop, value.step, self.pack(value.name)]
        if kind in (pd.Index, pd.CategoricalIndex):
            return ["index", self._column(value), self.pack(value.name)]
        return self.pack_other(value)

    def pack_other(self, value: Any) -> Any:
        """The form of a value of any other type."""
        raise Unstorable(f"a {type(value).__name__} cannot be stored")

    def store(self, data: bytes) -> list[int]:
        """Add bytes to the block; gives where they start and stop."""
        self.block += bytes(-len(self.block) % _ALIGNMENT)
        self.block += data
        return [len(self.block) - len(data), len(self.block)]

    def _array(self, array: Any) -> list[Any]:
        if array.dtype == object:
            return ["objects", array.shape, *map(self.pack, array.ravel())]
        if array.dtype.hasobject or array.dtype.names:
            raise Unstorable("an array of records cannot be stored")
        order = "F" if np.isfortran(array) else "C"
        return ["array", array.dtype.str, array.shape, order, *self.store(array.tobytes(order))]

    def _column(self, column: Any) -> Any:
        if isinstance(column.dtype, np.dtype):
            return self._array(column.to_numpy())
        if isinstance(column.dtype, pd.CategoricalDtype):
            values = column.array
            return ["category", *map(self.pack, (values.codes, values.categories, values.ordered))]
        if str(column.dtype) not in _NULLABLE:
            raise Unstorable(f"a column of {column.dtype} cannot be stored")
        codes, distinct = pd.factorize(column)
        return ["coded", str(column.dtype), self._array(codes.astype("<i4")), *distinct.tolist()]


class Unpacker:
    """The reverse of `Packer`. Arrays are views of the block, so repeating one costs nothing."""

    def __init__(self, block: bytearray) -> None:
        self.block = memoryview(block)
        # Forms that copy their arrays could otherwise multiply a small file.
        self._allowance = 16 * len(block) + 2**26

    def unpack(self, form: Any) -> Any:
        if type(form) in _PLAIN:
            return form
        match form:
            case [str(kind), *items] if kind in _SEQUENCES:
                return _SEQUENCES[kind](map(self.unpack, items))
            case ["dict", *pairs]:
                return {self.unpack(key): self.unpack(item) for key, item in pairs}
            case ["array", str(dtype), shape, order, start, stop]:
                return np.frombuffer(self.fetch(start, stop), dtype).reshape(shape, order=order)
            case ["scalar", array]:
                return self.unpack(array)[()]
            case ["objects", shape, *items] if math.prod(map(int, shape)) == len(items):
                return np.fromiter(map(self.unpack, items), object, len(items)).reshape(shape)
            case ["coded", str(dtype), codes, *distinct] if dtype in _NULLABLE:
                return pd.array(distinct, dtype=dtype).take(self.unpack(codes), allow_fill=True)
            case ["category", *fields]:
                return pd.Categorical.from_codes(*map(self.unpack, fields))
            case ["range-index", int(start), int(stop), int(step), name]:
                self._spend(len(range(start, stop, step)))
                return pd.RangeIndex(start, stop, step, name=self.unpack(name))
            case ["index", values, name]:
                values = self.unpack(values)
                return pd.Index(values, values.dtype, name=self.unpack(name), tupleize_cols=False)
            case ["series", values, index, name]:
                return self._series(values, self.unpack(index)).rename(self.unpack(name))
            case ["frame", index, names, *columns]:
                index = self.unpack(index)
                rows = pd.RangeIndex(len(index))
                data = {at: self._series(column, rows) for at, column in enumerate(columns)}
                return pd.DataFrame(data, rows).set_axis(index).set_axis(self.unpack(names), axis=1)
        return self.unpack_other(form)

    def unpack_other(self, form: Any) -> Any:
        """The value of a form of any other kind."""
        raise Unstorable("it holds something of an unknown kind")

    def fetch(self, start: int, stop: int) -> memoryview:
        """Bytes of the block."""
        found = self.block[start:stop]
        self._spend(len(found))
        return found

    def _spend(self, size: int) -> None:
        self._allowance -= size
        if self._allowance < 0:
            raise Unstorable("it expands past the limit")

    def _series(self, form: Any, index: pd.Index) -> pd.Series:
        values = self.unpack(form)
        if len(values) != len(index):
            raise Unstorable("a column has the wrong length")
        return pd.Series(values, index, dtype=values.dtype)
