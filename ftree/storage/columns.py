"""One array in a model file: a plain JSON list, or packed bytes where lists would be too slow."""

import math
import zlib
from itertools import chain
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct

from ftree.data.table import Array
from ftree.errors import FtreeError


class Packed(Struct, forbid_unknown_fields=True):
    """Little-endian numbers, row by row."""

    type: Literal["int8", "int16", "int32", "int64", "float32", "float64"]
    crc32: int
    base64: bytes


type Index = Annotated[int, Meta(ge=0, le=2**31 - 1)]
type Count = Annotated[int, Meta(ge=0, le=2**63 - 1)]
type Infinity = Literal["inf", "-inf"]
type Number = float | Infinity | None  # JSON has no infinity and no NaN

type Indices = list[Index] | Packed
type Numbers = list[Number] | Packed
type Matrix = list[list[Number]] | Packed


def listed(values: Array) -> list[Any]:
    narrow = _narrowest(values)
    if narrow.dtype.kind == "i":
        return list(narrow.tolist())
    cells = values + 0.0
    if not np.isfinite(values).all():
        cells = cells.astype(object)
        cells[np.isnan(values)] = None
        cells[values == np.inf], cells[values == -np.inf] = "inf", "-inf"
    return list(cells.tolist())


def packed(values: Array) -> Packed:
    narrow = _narrowest(values)
    if narrow.dtype.kind == "f":  # equal arrays get equal bytes: one zero, and one NaN
        narrow = narrow + 0.0
        narrow[np.isnan(narrow)] = np.nan
    content = narrow.astype(narrow.dtype.newbyteorder("<"), copy=False).tobytes()
    return Packed(narrow.dtype.name, zlib.crc32(content), content)  # type: ignore[arg-type]


def length(column: list[Any] | Packed) -> int:
    if isinstance(column, list):
        return len(column)
    return len(column.base64) // np.dtype(column.type).itemsize


def to_array(name: str, column: list[Any] | Packed, dtype: type, shape: tuple[int, ...]) -> Array:
    """The array that a column spells. It must have exactly this shape, and fit this type."""
    if isinstance(column, list):
        rows_fit = len(shape) == 1 or set(map(len, column)) <= {shape[1]}
        if len(column) == shape[0] and rows_fit:
            cells = column if len(shape) == 1 else list(chain.from_iterable(column))
            return np.array(cells, dtype).reshape(shape)
    else:
        stored = np.dtype(column.type).newbyteorder("<")
        if zlib.crc32(column.base64) != column.crc32:
            raise FtreeError(f"{name} doesn't match its checksum.")
        if not np.can_cast(stored, dtype):
            raise FtreeError(f"{name} can't be of type {column.type}.")
        if len(column.base64) == math.prod(shape) * stored.itemsize:
            return np.ndarray(shape, stored, column.base64).astype(dtype, copy=False)
    raise FtreeError(f"{name} should have {' x '.join(map(str, shape))} entries.")


def _narrowest(values: Array) -> Array:
    """The same numbers in the smallest type that holds them exactly."""
    largest = max(float(values.max(initial=0)), -float(values.min(initial=0)))
    whole = [f"i{size}" for size in (1, 2, 4) if largest < 2 ** (8 * size - 1)]
    with np.errstate(over="ignore"):
        for dtype in whole[:1] + ["f4"] * (values.dtype.kind == "f"):
            narrow = values.astype(dtype)
            if same(narrow, values):
                return narrow
    return values


def same(ours: Array, theirs: Array) -> bool:
    """Like `np.array_equal(equal_nan=True)`, which takes many times as long."""
    equal = ours == theirs
    return bool(equal.all() or (equal | ((ours != ours) & (theirs != theirs))).all())
