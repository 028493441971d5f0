"""Whatever a user passes as data, as a Table. Nothing heavy is loaded for arrays and lists."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
from attrs import evolve

from ftree.data.arrays import from_array, plain, to_array
from ftree.data.frames import from_series, library_of
from ftree.data.levels import category, match, spell
from ftree.data.periods import is_period
from ftree.data.retype import as_category as as_category
from ftree.data.retype import as_feature, retype
from ftree.data.sentinels import declare_missing, means_missing
from ftree.data.similar import check_similar_categories
from ftree.data.table import BLANK, Column, Feature, Table, from_microseconds, to_microseconds
from ftree.errors import FtreeError, suggest
from ftree.threads import thread_map

_ROWS_FOR_THREADS = 80_000
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def as_table(
    data: Any,
    types: Mapping[str, Any] | None = None,
    only: Iterable[str] | None = None,
    missing: Sequence[str] | Mapping[str, Sequence[str]] | None = None,
) -> Table:
    """Typed columns from a Table, a mapping, a frame, a list of rows or a 2-D array.

    With `only`, other columns are not looked at. Columns of floats are not copied. `missing` lists
    values that mean missing, for all columns or by name.
    """
    if isinstance(data, Table) and not types and only is None and missing is None:
        return data
    types = types or {}
    for option, by_name in (("types", types), ("missing", missing)):
        if by_name and isinstance(by_name, Mapping):
            check_column_names(option, by_name, column_names(data))
    levelled = {name for name, kind in types.items() if kind not in ("number", "date", "time")}
    columns = _gather(data, only, levelled)
    if missing is not None:
        columns = [declare_missing(column, missing) for column in columns]
    if types:
        columns = [retype(one, types[one.name]) if one.name in types else one for one in columns]
    return (
        Table(columns, data.notes, data.file_layout) if isinstance(data, Table) else Table(columns)
    )


def check_column_names(option: str, names: Iterable[str], known_names: Sequence[str]) -> None:
    for name in sorted(set(names).difference(known_names), key=str):
        raise FtreeError(
            f"{option} names {name!r}, which is not a column. {suggest(name, known_names)}"
        )


def _gather(data: Any, only: Iterable[str] | None, levelled: Collection[str]) -> list[Column]:
    keys, fetch = _open(data)
    names = list(keys if only is None else dict.fromkeys(only))
    if absent := [name for name in names if name not in keys]:
        raise absent_columns(absent, list(keys))
    given = [fetch(keys[name]) for name in names]
    # The libraries and the kernels let go of the GIL while they work on text.
    if _is_frame(data) and len(data) > _ROWS_FOR_THREADS and sum(map(_is_text, given)) > 1:
        with thread_map(None) as each_of:
            columns = list(each_of(lambda pair: _column(*pair), zip(names, given, strict=True)))
    else:
        columns = list(map(_column, names, given))
    return [
        _restore_categories(column, values) if column.name in levelled else column
        for column, values in zip(columns, given, strict=True)
    ]


def _restore_categories(column: Column, given: Any) -> Column:
    """The categories that doubles lose: long integer codes, and the names of periods."""
    if column.values.dtype.kind != "f" or isinstance(given, Column) or column.is_blank():
        return column
    has_periods = column.feature.kind == "date" and is_period(
        next(islice(given, int(column.blanks().argmin()), None))
    )
    if not (has_periods or (column.integer and (abs(column.values) >= 2**53).any())):
        return column
    cells = list(map(plain, given.to_pylist() if hasattr(given, "to_pylist") else given))
    if has_periods:
        cells = [None if cell is None else spell(cell) for cell in cells]
    return category(column.name, np.arange(len(cells)), cells)


def column_names(data: Any) -> tuple[str, ...]:
    """The names that `as_table` would give, without converting a column."""
    return tuple(_open(data)[0])


def as_columns(values: Any, name: str) -> tuple[Column, ...]:
    """A target or weights given as values. Unnamed outputs are `name0`, `name1` and so on."""
    if isinstance(values, Table | Mapping) or _is_frame(values):
        return as_table(values).columns
    if _is_native(values) or isinstance(values, Column):
        return (_column(name, values),)
    array = to_array(values)
    if array.ndim != 2:
        return (from_array(name, array),)
    if array.shape[1] == 1:
        return (from_array(name, array[:, 0]),)
    return tuple(from_array(f"{name}{i}", each) for i, each in enumerate(array.T))


def get_array_width(data: Any) -> int | None:
    """The column count of a 2-D array or a list of rows; None if the columns have names."""
    if isinstance(data, np.ndarray):
        return data.shape[1] if data.ndim == 2 else None
    is_rows = isinstance(data, list | tuple) and data and isinstance(data[0], Sequence | np.ndarray)
    return len(data[0]) if is_rows and not isinstance(data[0], str) else None


def gather_columns(data: Any, features: Sequence[Feature]) -> list[Column]:
    """The data's column of each feature's name, in the data's own type."""
    levelled = {each.name for each in features if each.has_levels}
    return _gather(data, [each.name for each in features], levelled)


def conform(data: Any, features: Sequence[Feature]) -> Table:
    """Just these columns, found by name and read by these types, with no validation.

    Level codes follow `feature.levels`; a level not among them gets `len(feature.levels)`.
    """
    columns = map(as_feature, gather_columns(data, features), features)
    return Table(columns, data.notes if isinstance(data, Table) else ())


def conform_value(value: Any, feature: Feature, unseen_columns: set[str] | None = None) -> Any:
    """The value as a split takes it: None, a float, a naive datetime, a time or a category.

    If it is an unseen category, the feature's name is added to `unseen_columns`.
    """
    kind, missing = feature.kind, feature.notation.missing
    if kind == "number" and isinstance(value, float | int) and not missing:
        return float(value) if value == value else None
    if type(value) is str and value in feature.levels:
        return value
    if (scalar := plain(value)) is None or (missing and means_missing(scalar, missing)):
        return None
    if kind == "date" and isinstance(scalar, str) and _ISO_DATE.match(scalar):
        with suppress(ValueError):
            scalar = datetime.fromisoformat(scalar)
    is_duration = isinstance(value, timedelta | np.timedelta64)
    if kind == "number" and isinstance(scalar, float | int) and not is_duration:
        return float(scalar)
    if kind == "date" and isinstance(scalar, date):
        return from_microseconds(to_microseconds(scalar))
    if feature.has_levels and not isinstance(scalar, date | time):
        (code,) = match([scalar], feature.levels, feature.notation)
    else:
        code = as_feature(from_array(feature.name, np.array([value], object)), feature).values[0]
    if not feature.has_levels:
        return None if np.isnan(code) else feature.decode_number(code)
    if code < len(feature.levels):
        return None if code == BLANK else feature.levels[code]
    check_similar_categories([scalar], feature)
    if unseen_columns is not None and not feature.notation.partial_levels:
        unseen_columns.add(feature.name)
    return None if feature.unseen_is_missing else scalar


def absent_columns(absent: Sequence[str], present: Sequence[str]) -> FtreeError:
    listed = ", ".join(map(repr, absent[:12])) + (" and more" if len(absent) > 12 else "")
    return FtreeError(f"The data has no column {listed}. {suggest(absent[0], present)}")


def _is_native(data: Any) -> bool:
    return library_of(data.__class__) is not None


def _is_text(values: Any) -> bool:
    dtype = str(values.type if hasattr(values, "to_pylist") else getattr(values, "dtype", ""))
    return "str" in dtype.lower() or "cat" in dtype.lower()


def _is_frame(data: Any) -> bool:
    return _is_native(data) and hasattr(type(data), "columns")


def _open(data: Any) -> tuple[dict[str, Any], Callable[[Any], Any]]:
    """Each column's name with its key, and the function that gets a column by its key."""
    if type(data) is np.ndarray and data.ndim == 2 and not data.dtype.names:
        return _numbered(data.shape[1]), data.T.__getitem__
    if isinstance(data, Table):
        return _by_name(data), data.column
    if isinstance(data, Mapping):
        return _by_name(data), data.__getitem__
    if hasattr(type(data), "collect") or hasattr(type(data), "compute"):
        raise FtreeError("The data is a lazy frame. Collect it into memory first.")
    if _is_frame(data):
        return _open_frame(data)
    if isinstance(data, list | tuple) and data and isinstance(data[0], Mapping):
        keys = dict.fromkeys(key for row in data for key in row)
        return _by_name(keys), lambda key: [row.get(key) for row in data]
    array = to_array(data)
    if array.dtype.names:
        return _by_name(array.dtype.names), array.__getitem__
    if array.ndim != 2:
        hint = " Read a file with ftree.read_table." if array.ndim == 0 else ""
        raise FtreeError(
            "The data must be a Table, a frame, a mapping of names to columns or a 2-D array, "
            f"not a {array.ndim}-D {type(data).__name__}.{hint}"
        )
    return _open(array)


@lru_cache(8)
def _numbered(width: int) -> dict[str, int]:
    return {f"x{i}": i for i in range(width)}


def _open_frame(frame: Any) -> tuple[dict[str, Any], Callable[[Any], Any]]:
    if library_of(frame.__class__) != "pandas":
        keys = frame.column_names if hasattr(type(frame), "column_names") else frame.columns
        return _by_name(keys), frame.__getitem__
    places = {name: at for at, name in enumerate(_by_name(frame.columns.tolist()))}
    # The public way makes a Series of each column, which takes twenty times as long.
    return places, getattr(frame, "_get_column_array", lambda at: frame.iloc[:, at])


def _by_name(keys: Iterable[Any]) -> dict[str, Any]:
    named = {}
    for key in keys:
        if str(key) in named:
            raise FtreeError(f"Two columns are named {str(key)!r}. Rename one.")
        named[str(key)] = key
    return named


def _column(name: str, values: Any) -> Column:
    if type(values) is np.ndarray:
        return from_array(name, values)
    if isinstance(values, Column):
        return evolve(values, feature=evolve(values.feature, name=name))
    if _is_native(values):
        return from_series(name, values)
    return from_array(name, to_array(values))
