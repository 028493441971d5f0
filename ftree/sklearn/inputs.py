"""X by scikit-learn's conventions: columns go by position, and a frame may hold text."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from narwhals.dependencies import is_into_dataframe
from scipy.sparse import issparse
from sklearn.utils.validation import check_array, validate_data

from ftree.data.arrays import to_array
from ftree.data.convert import as_table, column_names
from ftree.data.table import Array, Table
from ftree.errors import FtreeError, suggest

MAX_SPARSE_CELLS = 250_000_000


def names_of(estimator: Any) -> list[str]:
    """The model's names for the columns of X, in their order."""
    if hasattr(estimator, "feature_names_in_"):
        return list(estimator.feature_names_in_)
    return [f"x{at}" for at in range(estimator.n_features_in_)]


def training_table(estimator: Any, X: Any) -> Table:
    """The features, named x0, x1, ... unless X has names. Notes them on the estimator."""
    X = validate_data(estimator, _checked(estimator, X), skip_check_array=True)
    names = names_of(estimator)
    categorical_names = _categorical(estimator.categorical_features, names)
    if isinstance(X, np.ndarray) and X.dtype.kind in "OUS":
        # Categories keep their text: "01" and "1" are one number, but two categories.
        X = {
            name: values if name in categorical_names else _numbers_if_possible(values)
            for name, values in zip(names, X.T, strict=True)
        }
    return _to_named_table(X, names, categorical_names)


def later_data(estimator: Any, X: Any) -> Any:
    """Rows to predict, under the names that the model has for their columns."""
    X = _checked(estimator, X)
    is_array, has_names = isinstance(X, np.ndarray), hasattr(estimator, "feature_names_in_")
    named_alike = not has_names if is_array else list(column_names(X)) == names_of(estimator)
    # scikit-learn's check takes longer than predicting, so it runs only if it has something to say.
    if not named_alike or has_names == is_array or X.shape[1] != estimator.n_features_in_:
        validate_data(estimator, X, reset=False, skip_check_array=True)
    if named_alike:
        return X
    if is_array:
        return dict(zip(names_of(estimator), X.T, strict=True))
    categorical_names = {feature.name for feature in estimator.model_.features if feature.levels}
    return _to_named_table(X, names_of(estimator), categorical_names)


def _to_named_table(X: Any, names: Sequence[str], categorical_names: set[str]) -> Table:
    """The columns of X, renamed by position to `names`."""
    types = {
        input_name: "category"
        for input_name, name in zip(column_names(X), names, strict=True)
        if name in categorical_names
    }
    table = as_table(X, types)
    if table.names == tuple(names):
        return table
    return as_table(dict(zip(names, table.columns, strict=True)))


def _checked(estimator: Any, X: Any) -> Any:
    if issparse(X):
        if X.ndim == 2 and X.shape[0] * X.shape[1] > MAX_SPARSE_CELLS:
            raise FtreeError(
                f"ftree makes sparse input dense, up to {MAX_SPARSE_CELLS:,} cells, and this has "
                f"{X.shape[0]:,} x {X.shape[1]:,}. Select columns first, or predict in parts."
            )
        X = X.toarray()
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "fiu":
        pass  # nothing to check, and checking would take longer than predicting a few rows
    elif not is_into_dataframe(X):
        X = to_array(X) if isinstance(X, list | tuple) else X
        X = check_array(X, dtype=None, ensure_all_finite=False, estimator=estimator)
        X = X.astype(np.float32) if X.dtype.kind == "b" else X
    elif 0 in X.shape:
        raise FtreeError(f"X has the shape {X.shape}. Give at least one row and one column.")
    return X


def _numbers_if_possible(cells: Array) -> Array:
    # NumPy would cast these to tick counts, which prediction doesn't.
    if cells.dtype == object and {np.datetime64, np.timedelta64} & set(map(type, cells)):
        return cells
    with suppress(ValueError):
        try:
            return cells.astype(np.float64)
        except TypeError:
            if not all(isinstance(cell, Hashable) for cell in cells):
                raise
    return cells


def _categorical(chosen: Any, names: Sequence[str]) -> set[str]:
    """The columns that `categorical_features` names. Text and categoricals need no naming."""
    if chosen is None or isinstance(chosen, str) or not len(chosen):
        return set()
    chosen = np.asarray(chosen)
    if chosen.dtype.kind in "OU":
        for name in set(chosen.tolist()).difference(names):
            raise FtreeError(f"categorical_features names {name!r}. {suggest(name, names)}")
        return set(chosen.tolist())
    try:
        return set(np.array(names, object)[chosen])
    except IndexError:
        raise FtreeError(
            f"categorical_features takes names, positions below {len(names)}, or a mask of "
            f"{len(names)} booleans."
        ) from None
