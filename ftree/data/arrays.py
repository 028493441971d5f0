"""NumPy arrays and lists of Python values to columns."""

from collections.abc import Sequence
from datetime import date, time, timedelta
from decimal import Decimal
from functools import lru_cache
from numbers import Integral, Real
from typing import Any

import numpy as np
from attrs import evolve

from ftree.data.encode import encode_numpy
from ftree.data.levels import category, in_use, spell
from ftree.data.periods import convert_periods, is_period
from ftree.data.table import BLANK, Array, Column, Feature, Kind, Notation, to_microseconds
from ftree.errors import FtreeError

_NATIVE = frozenset(map(np.dtype, ("float32", "float64", "int64")))
_NOTHING = frozenset(("NoneType", "NAType", "NaTType", "MaskedConstant"))


@lru_cache(10_000)  # a lookup is far faster than the constructor
def create_feature(name: str, kind: Kind = "number") -> Feature:
    """The feature of typed values, which are known to be neither percentages nor periods."""
    return Feature(name, kind, notation=Notation(unit=None if kind == "time" else ""))


def plain(value: Any) -> Any:
    """A cell as None, a bool, an int, a float, a date, a time, a period or text."""
    if type(value) in (str, float, int):
        return value if value == value else None
    if type(value).__name__ in _NOTHING:
        return None
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, np.datetime64 | np.timedelta64):
        return plain(value.astype(f"{value.dtype.kind}8[us]").item())
    if isinstance(value, Integral) or (isinstance(value, Decimal) and value.same_quantum(1)):
        return int(value)
    if isinstance(value, Real | Decimal):
        return None if value != value else float(value)
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return value if isinstance(value, date | time) or is_period(value) else str(value)


def to_array(values: Any) -> Array:
    """Like `np.asarray`, except that a NaN or a number in a list of text doesn't become text."""
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.array(None), values.data.astype(object))
    if hasattr(values, "toarray"):
        raise FtreeError("Sparse data is not supported. Make it dense with .toarray().")
    if not isinstance(values, list | tuple):
        return np.asarray(values)
    try:
        array = None if values and isinstance(values[0], str) else np.array(values)
    except ValueError:
        raise FtreeError("The rows differ in length. Give each the same cells.") from None
    if array is None or array.dtype.kind in "US" or _may_have_rounded_integers(array):
        return np.array(values, object)
    return array


def _may_have_rounded_integers(array: Array) -> bool:
    """One float in a list turns its integers into floats, which are exact only below 2**53."""
    return array.dtype.kind == "f" and bool((abs(array) >= np.float64(2**53)).any())


def from_array(name: str, values: Array) -> Column:
    if values.ndim != 1:
        raise FtreeError(f"Column {name!r} has the shape {values.shape}. Give one value a row.")
    kind = values.dtype.kind
    if values.dtype in _NATIVE:
        return Column(create_feature(name), values, kind == "i")
    if kind == "f" or (kind == "u" and values.max(initial=0) >= 2**63):
        return Column(create_feature(name), values.astype(np.float64), integer=kind == "u")
    if kind in "iu":
        return Column(create_feature(name), values.astype(np.int64), integer=True)
    if kind == "b":
        return from_booleans(name, values.astype(np.int32))
    if kind == "M":
        ticks = values.astype("M8[us]").astype(np.int64)
        return Column(create_feature(name, "date"), np.where(np.isnat(values), np.nan, ticks))
    if kind == "m":
        return mark_as_durations(Column(create_feature(name), values / np.timedelta64(1, "s")))
    if kind == "c":
        raise FtreeError(f"Complex data not supported: make column {name!r} real.")
    try:
        codes, distinct = encode_numpy(values)
    except TypeError:
        raise nested(name) from None
    column = from_dictionary(name, codes, distinct)
    return mark_as_durations(column) if has_durations(distinct) else column


def has_durations(values: Sequence[Any]) -> bool:
    return any(issubclass(kind, timedelta | np.timedelta64) for kind in set(map(type, values)))


def mark_as_durations(column: Column) -> Column:
    return column.noted(evolve(column.feature.notation, duration_unit="s"))


def from_booleans(name: str, codes: Array) -> Column:
    """From 0, 1 and BLANK."""
    codes, used = in_use(codes, 2)
    return Column(Feature(name, "category", map(bool, used)), codes)


def nested(name: str) -> FtreeError:
    return FtreeError(
        f"Column {name!r} holds lists or records, but a cell must be a string, a number or a date. "
        "Spread it over several columns, or leave it out."
    )


def from_dictionary(name: str, codes: Array, distinct: list[Any]) -> Column:
    """A column from its distinct cells, and each row's position among them or BLANK."""
    if (given := set(map(type, distinct))) - {type(None)} == {str}:
        return category(name, codes, distinct)
    if given & {list, dict, set, np.ndarray}:
        raise nested(name)
    values = list(map(plain, distinct))
    kinds = set(map(type, values)) - {type(None)}
    if kinds in ({str}, {bool}):
        return category(name, codes, values)
    if kinds == {time} or (kinds and all(issubclass(kind, date) for kind in kinds)):
        ticks = [None if value is None else to_microseconds(value) for value in values]
        feature = create_feature(name, "time" if kinds == {time} else "date")
        return Column(feature, np.array([*ticks, None], np.float64)[codes])
    if len(kinds) == 1 and is_period(next(value for value in values if value is not None)):
        frequencies = {value.freqstr for value in values if value is not None}
        if len(frequencies) == 1:
            ordinals = [None if value is None else value.ordinal for value in values]
            return convert_periods(name, np.array([*ordinals, None], float)[codes], *frequencies)
    if not kinds <= {int, float, bool}:
        return category(name, codes, [None if value is None else spell(value) for value in values])
    integer = kinds == {int}
    if integer and None not in values and BLANK not in codes and max(map(abs, values)) < 2**63:
        return Column(create_feature(name), np.array(values, np.int64)[codes], integer)
    return Column(create_feature(name), np.array([*values, None], np.float64)[codes], integer)
