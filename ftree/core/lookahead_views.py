"""Each column as one or more orders of the rows, so that every question is a cut of an order."""

import numpy as np

from ftree.core.binning import Bins
from ftree.data.table import Array, Column

# Between them, the cuts of these orders make every subset of two, three or four levels.
_EVERY_SUBSET = {
    2: [[0, 1]],
    3: [[0, 1, 2], [1, 0, 2]],
    4: [[0, 1, 2, 3], [2, 0, 3, 1], [0, 2, 3, 1]],
}
_MOST_ORDERS = 3


def views_of(
    bins: Bins, columns: list[int], rows: Array, stats: Array, weights: Array
) -> tuple[Array, list[int], Array]:
    """Views x rows of ranks; each view's column; and its levels, or 0 if the column has an order.

    `stats` has, for each statistic, what each row adds to it.
    """
    views, owners, n_levels = [np.empty((0, len(rows)), int)], [], []
    for number in columns:
        column, binned = bins.table.columns[number].take(rows), bins.binned
        values = column.values
        if column.feature.has_levels or not bins.exact:
            coded = binned.ranks if len(binned.ranks) else binned.codes
            values = coded[rows * binned.row_step + number * binned.column_step]
        distinct, codes = np.unique(values.astype(np.float64), return_inverse=True)
        views.append(_orders(column, codes, stats, weights))
        owners += [number] * len(views[-1])
        n_levels += [len(distinct) * (column.feature.kind == "category")] * len(views[-1])
    return np.concatenate(views).astype(np.uint16, order="C"), owners, np.array(n_levels)


def _orders(column: Column, codes: Array, stats: Array, weights: Array) -> Array:
    """`codes` rank the column's values, with blanks last."""
    count = int(codes.max()) + 1
    if count == 1:
        return np.empty((0, len(codes)), int)
    if column.feature.kind != "category":
        blanks_first = [(codes + 1) % count] if count > 2 and column.blanks().any() else []
        return np.array([codes, *blanks_first])
    if count in _EVERY_SUBSET:
        return np.array(_EVERY_SUBSET[count])[:, codes]
    # More levels are ordered by their rates of the statistics in which they differ most.
    weight = np.bincount(codes, weights)
    rates = np.array([np.bincount(codes, each) for each in stats]) / weight
    means = (rates * weight).sum(axis=1, keepdims=True) / weight.sum()
    spread = ((rates - means) ** 2 * weight).sum(axis=1)
    telling = rates[np.argsort(-spread, kind="stable")[:_MOST_ORDERS]]
    return np.asarray(telling.argsort(kind="stable").argsort()[:, codes])
