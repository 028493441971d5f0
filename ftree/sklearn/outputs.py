"""y by scikit-learn's conventions: no blanks, and classes that come back in their own dtype."""

from collections.abc import Collection
from typing import Any

import numpy as np
from attrs import evolve
from narwhals.dependencies import is_into_dataframe, is_into_series
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import check_array

from ftree.data.convert import as_category, as_columns
from ftree.data.levels import category
from ftree.data.table import Array, Column
from ftree.errors import FtreeError


def number_targets(y: Any, n_rows: int, taken: Collection[str]) -> list[Column]:
    values = check_array(y, ensure_2d=False, dtype="numeric", input_name="y")
    return _named(as_columns(values.astype(np.float64, copy=False), "y"), y, n_rows, taken)


def class_targets(y: Any, n_rows: int, taken: Collection[str]) -> tuple[list[Column], list[Array]]:
    """The target columns, and for each the values of y that its levels stand for."""
    if isinstance(y, np.ndarray) or not (is_into_series(y) or is_into_dataframe(y)):
        y = check_array(y, ensure_2d=False, dtype=None, input_name="y")
    columns, classes = [], []
    for at, given in enumerate(_named(as_columns(y, "y"), y, n_rows, taken)):
        if given.blanks().any():
            raise FtreeError("Input y contains NaN or blanks. Leave those rows out.")
        if given.feature.kind == "number" and not given.integer and (given.values % 1).any():
            raise FtreeError("Unknown label type: continuous. For such a target, use a regressor.")
        given = as_category(given)
        occurs = np.bincount(given.values, minlength=len(given.feature.levels)) > 0
        levels = [
            each if seen else None for each, seen in zip(given.feature.levels, occurs, strict=True)
        ]
        column = category(given.name, given.values, levels)
        examples = np.empty(len(column.feature.levels), np.intp)
        examples[column.values] = np.arange(n_rows)
        columns.append(column)
        values = y[examples] if isinstance(y, np.ndarray) else _safe_indexing(y, examples)
        classes.append(np.asarray(values).reshape(len(examples), -1)[:, at])
    return columns, classes


def _named(
    columns: tuple[Column, ...], y: Any, n_rows: int, taken: Collection[str]
) -> list[Column]:
    """The columns under y's own names, if it has any that no feature has."""
    if len(columns[0].values) != n_rows:
        raise FtreeError(
            f"X has {n_rows} rows, but y has {len(columns[0].values)}. Give one a row."
        )
    given: list[Any] = list(y.columns) if is_into_dataframe(y) else [getattr(y, "name", None)]
    if len(given) != len(columns) or not all(isinstance(name, str) and name for name in given):
        given = ["target"] if len(columns) == 1 else [f"target{at}" for at in range(len(columns))]
    while any(name in taken for name in given):
        given = [f"{name}_" for name in given]
    return [
        evolve(column, feature=evolve(column.feature, name=name))
        for column, name in zip(columns, given, strict=True)
    ]
