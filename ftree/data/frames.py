"""pandas, polars and Arrow series to columns. Numbers, text and categoricals take a short way."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ftree.data.arrays import (
    create_feature,
    from_array,
    from_dictionary,
    has_durations,
    mark_as_durations,
    plain,
)
from ftree.data.encode import arrow_codes, encode_arrow, encode_polars
from ftree.data.levels import category, in_use, spell
from ftree.data.periods import PERIOD_EXTENSION, convert_periods
from ftree.data.table import BLANK, Array, Column, Feature

_TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


@cache
def library_of(kind: type) -> str | None:
    """The frame library that a class, or one of its bases, comes from."""
    packages = (each.__module__.partition(".")[0] for each in kind.__mro__)
    return next((package for package in packages if package in _READERS), None)


def from_series(name: str, native: Any) -> Column:
    if column := _READERS[str(library_of(native.__class__))](name, native):
        return column
    from ftree.data.dtypes import from_any_type  # loads narwhals

    return from_any_type(name, native)


def _from_pandas(name: str, series: Any) -> Column | None:
    dtype = getattr(series, "dtype", None)
    storage = getattr(dtype, "storage", None)
    if isinstance(dtype, np.dtype) or storage == "python":
        return from_array(name, np.asarray(series))
    cells = getattr(series, "array", series)
    if storage == "pyarrow":
        return _from_arrow(name, cells.__arrow_array__())
    if getattr(dtype, "name", None) == "category":
        return _from_codes(name, cells.codes, cells.categories, cells.ordered)
    if str(dtype).startswith("period["):
        return convert_periods(name, np.where(cells.isna(), np.nan, cells.asi8), cells.freqstr)
    return None


def _from_polars(name: str, series: Any) -> Column | None:
    import polars as pl

    dtype = series.dtype
    if dtype.is_float() or dtype in (pl.Int64, pl.Int32):
        return _from_numbers(name, series.to_numpy(), dtype.is_integer())
    if dtype == pl.String:
        return from_dictionary(name, *encode_polars(series))
    if dtype == pl.Categorical:
        return category(name, *encode_polars(series))
    if dtype == pl.Enum:
        codes = series.to_physical().cast(pl.Int32).fill_null(BLANK).to_numpy()
        return Column(Feature(name, "ordered", dtype.categories.to_list()), codes)
    if dtype == pl.Time:
        microseconds = (series.to_physical() // 1000).cast(pl.Float64)
        return Column(create_feature(name, "time"), microseconds.to_numpy())
    if isinstance(dtype, pl.Extension) and dtype.ext_name() == PERIOD_EXTENSION:
        ordinals = series.ext.storage().cast(pl.Float64).to_numpy()
        return convert_periods(name, ordinals, json.loads(dtype.ext_metadata() or "")["freq"])
    return None


def _from_arrow(name: str, cells: Any) -> Column | None:
    import pyarrow as pa

    kind = cells.type
    if pa.types.is_floating(kind) or pa.types.is_integer(kind):
        return _from_numbers(name, np.asarray(cells), pa.types.is_integer(kind))
    if pa.types.is_dictionary(kind):
        whole = _one_dictionary(cells)
        return _from_codes(name, arrow_codes(whole), whole.dictionary, kind.ordered)
    if kind in (pa.large_string(), pa.string(), pa.string_view()):
        texts = cells if kind == pa.large_string() else cells.cast(pa.large_string())
        return from_dictionary(name, *encode_arrow(_joined(texts)))
    if pa.types.is_date(kind) or pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        feature = create_feature(name, "time" if pa.types.is_time(kind) else "date")
        return Column(feature, _convert_arrow_to_microseconds(cells))
    if pa.types.is_decimal32(kind) or pa.types.is_decimal64(kind):  # narwhals lacks these types
        return from_series(name, cells.cast(pa.decimal128(kind.precision, kind.scale)))
    if getattr(kind, "extension_name", None) == PERIOD_EXTENSION:
        return convert_periods(name, np.asarray(_joined(cells).storage, np.float64), kind.freq)
    return None


def _convert_arrow_to_microseconds(cells: Any) -> Array:
    """From the stored integers, since a cast through nanoseconds overflows after 2262."""
    import pyarrow as pa

    if pa.types.is_date(cells.type):
        cells = cells.cast(pa.timestamp("ms"))
    integers = cells.cast(pa.int32() if cells.type.bit_width == 32 else pa.int64())
    ticks, ticks_per_second = np.asarray(integers.fill_null(0)), _TICKS_PER_SECOND[cells.type.unit]
    microseconds = ticks // 1000 if cells.type.unit == "ns" else ticks * (1e6 / ticks_per_second)
    return np.where(np.asarray(cells.is_null()), np.nan, microseconds)


_READERS: dict[str, Callable[[str, Any], Column | None]] = {
    "pandas": _from_pandas,
    "polars": _from_polars,
    "pyarrow": _from_arrow,
}


def _joined(cells: Any) -> Any:
    chunks = getattr(cells, "chunks", [cells])
    return chunks[0] if len(chunks) == 1 else cells.combine_chunks()


def _one_dictionary(cells: Any) -> Any:
    """Each chunk has its own, and together they may need wider codes."""
    import pyarrow as pa

    entries = cells.type.value_type
    entries = pa.large_string() if entries == pa.string_view() else entries
    wide = cells.cast(pa.dictionary(pa.int32(), entries, cells.type.ordered))
    try:
        return _joined(wide)
    except pa.ArrowInvalid:  # a dictionary holds a blank
        return _joined(wide.cast(entries).dictionary_encode())


def _from_numbers(name: str, values: Array, integer: bool) -> Column:
    column = from_array(name, values)
    return column if column.integer == integer else Column(column.feature, column.values, integer)


def _from_codes(name: str, codes: Array, dictionary: Any, ordered: bool) -> Column:
    """Entries that no row has are levels only if the order is the user's."""
    if not ordered:
        codes, used = in_use(codes, len(dictionary))
        if len(used) < len(dictionary):
            dictionary = dictionary.take(np.array(used, int))
    entries = dictionary.tolist()
    if ordered:
        column = Column(Feature(name, "ordered", _as_levels(entries)), codes.astype(np.int32))
    else:
        column = category(name, codes, _as_levels(entries))
    return mark_as_durations(column) if has_durations(entries) else column


def _as_levels(cells: list[Any]) -> list[Any]:
    values = [plain(cell) for cell in cells]
    if all(isinstance(value, int | float | None) for value in values):
        return values
    return [value if isinstance(value, str | None) else spell(value) for value in values]
