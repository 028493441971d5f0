"""An argument such as `target` or `weights`: a column's name, a list of names, or row values."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from ftree.data.convert import as_columns
from ftree.data.frames import library_of
from ftree.data.table import Column, Table
from ftree.errors import FtreeError


def get_named_columns(argument: Any, names: Sequence[str]) -> Sequence[str]:
    """The names in an argument. A list of text holds row values, unless it starts with a name."""
    if isinstance(argument, str):
        return [argument]
    is_list = isinstance(argument, list | tuple) and argument and isinstance(argument[0], str)
    is_names = is_list and argument[0] in names and len(set(argument)) == len(argument)
    return argument if is_names else []


def resolve_arguments(
    data: Any, table: Table, arguments: Mapping[str, Any]
) -> dict[str, tuple[Column, ...]]:
    """The columns of each argument but None. `table` has the named columns of `data`."""
    arguments = {name: value for name, value in arguments.items() if value is not None}
    inputs = {"the data": data}
    if isinstance(data, Mapping):
        inputs = {f"column {name!r}": values for name, values in data.items()}
    _check_pandas_indexes(inputs | arguments)
    return {name: _resolve_argument(table, name, value) for name, value in arguments.items()}


def _resolve_argument(table: Table, parameter: str, argument: Any) -> tuple[Column, ...]:
    if names := get_named_columns(argument, table.names):
        return tuple(map(table.column, names))
    columns = as_columns(argument, parameter)
    if not columns or len(columns[0].values) != len(table):
        raise FtreeError(
            f"{parameter} has {len(columns[0].values) if columns else 0:,} values for "
            f"{len(table):,} rows. Give one value a row, or a column's name."
        )
    return columns


def _check_pandas_indexes(arguments: Mapping[str, Any]) -> None:
    """Rows are paired by position, which is wrong if two indexes are permutations of each other."""
    indexes = [
        (name, value.index)
        for name, value in arguments.items()
        if library_of(value.__class__) == "pandas" and hasattr(value, "iloc")
    ]
    for (first_name, first), (name, second) in pairwise(indexes):
        if len(first) != len(second) or first.equals(second):
            continue
        if first.isin(second).all() and second.isin(first).all():
            raise FtreeError(
                f"The index of {name} has the labels of the index of {first_name} in another "
                f"order. Reorder {name} with .loc, or pass .to_numpy() to pair rows by position."
            )
