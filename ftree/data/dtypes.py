"""A series of one of the rarer types to a column. narwhals gives the types one vocabulary."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from ftree.data.arrays import create_feature, from_array, from_booleans, mark_as_durations, nested
from ftree.data.table import BLANK, Column


def from_any_type(name: str, native: Any) -> Column:
    series = _wrap(native)
    dtype = series.dtype
    if dtype.is_nested():
        raise nested(name)
    if dtype.is_float() or dtype.is_integer():
        column = from_array(name, series.to_numpy())
        return Column(column.feature, column.values, dtype.is_integer())
    if isinstance(dtype, nw.Decimal):
        # A direct cast rounds twice, and turns 0.35 into 0.35000000000000003.
        numbers = series.cast(nw.String).cast(nw.Float64).to_numpy()
        return Column(create_feature(name), numbers, integer=dtype.scale <= 0)
    if dtype.is_boolean():
        return from_booleans(name, series.cast(nw.Int8).fill_null(BLANK).to_numpy())
    if dtype in (nw.Date, nw.Datetime):
        ticks = series.dt.timestamp("us").cast(nw.Float64).to_numpy()
        return Column(create_feature(name, "date"), ticks)
    if dtype == nw.Duration:
        seconds = series.dt.total_microseconds().cast(nw.Float64).to_numpy() / 1e6
        return mark_as_durations(from_array(name, seconds))
    return from_array(name, np.fromiter(series.to_list(), object, len(series)))


def _wrap(native: Any) -> nw.Series[Any]:
    """narwhals knows series, but not the bare arrays of pandas and Arrow."""
    if nw.dependencies.is_into_series(native):
        series: nw.Series[Any] = nw.from_native(native, series_only=True)
        return series
    if hasattr(native, "to_pylist"):
        return _wrap(nw.dependencies.get_pyarrow().chunked_array([native]))
    return _wrap(nw.dependencies.get_pandas().Series(native))
