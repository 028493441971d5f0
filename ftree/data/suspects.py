"""Columns that a tree should not learn from: those that name the row, or give the target away."""

import re
from collections.abc import Callable, Collection, Sequence

import numpy as np

from ftree.data.table import Array, Column

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|key|index|row_?(id|names?|number)|no|nr|num|number|code)$)"
    r"|[a-z](Id|ID|No|Nr|Number)$"
    # pid, userid and the like, but not English words such as paid, bid or valid.
    r"|(?i:(^|[\W_])([cegopsu]|user|cust|customer|client|patient|subject|record|order|item)id$)"
)
_MIN_CONSECUTIVE_PAIRS = 20  # independent draws so dense would tie, but for a chance of e^-10
ID_SHARE = 0.95  # of the rows have a text of their own
_LONGEST_SERIES = 200  # a shorter run of numbers, such as years, may well mean something
_SAMPLE = 2_000


def find_id_columns(
    candidates: Sequence[Column],
    exempt_names: Collection[str] = (),
    is_id: Callable[[Column], bool] | None = None,
) -> list[str]:
    """The names of the ids among a table's features. Ids that are all it has are its features."""
    ids = [
        column
        for column in candidates
        if column.name not in exempt_names and (is_id or id_like)(column)
    ]
    id_names = [column.name for column in ids]
    if not ids or any(_varies(column) for column in candidates if column.name not in id_names):
        return id_names
    # Numbers may be a trend, but several columns of unique text can teach nothing.
    return [column.name for column in ids if column.feature.has_levels and len(ids) > 1]


def _varies(column: Column) -> bool:
    return not column.is_blank() and bool((column.values != column.values[0]).any())


def id_like(column: Column, rows: int | None = None) -> bool:
    """Has nearly every row its own text, or every row its own number in the file or as an id?

    The column may be a sample of so many `rows`, with all their levels and their extremes.
    """
    values, rows = column.values, rows or len(column.values)
    if column.feature.kind == "category":
        return rows >= 5 and len(column.feature.levels) >= ID_SHARE * rows
    named = bool(_ID_NAME.search(column.name))
    if column.feature.kind != "number" or rows < (5 if named else 10):
        return False
    if not _distinct_and_whole(values[:_SAMPLE]):
        return False
    low, high = float(values.min()), float(values.max())
    counts = high - low == rows - 1 and (low in (0, 1) or rows > _LONGEST_SERIES)
    if not (named or counts or rows > _LONGEST_SERIES) or not _distinct_and_whole(values):
        return False
    consecutive_pairs = np.count_nonzero(np.diff(np.sort(values)) == 1)
    return named or counts or bool(consecutive_pairs >= _MIN_CONSECUTIVE_PAIRS)


def _distinct_and_whole(values: Array) -> bool:
    ordered = np.sort(values)
    return bool((ordered[1:] > ordered[:-1]).all() and (ordered == np.round(ordered)).all())


def find_leaking_features(features: Sequence[Column], target: Column) -> list[str]:
    """The columns that by themselves leave under 1% of the target unexplained.

    Rows are sorted by the column, and neighbours' targets are compared with those of random pairs.
    """
    rows = _sample(target)
    truth = target.values[rows]
    distinct, counts = np.unique(truth, return_counts=True)
    if len(distinct) < 2 or len(rows) - counts.max() < 10:  # so few rows can agree by luck
        return []
    classes = target.feature.has_levels or len(distinct) == 2
    if classes:
        by_chance = 1 - float(np.square(counts / len(rows)).sum())
        if len(rows) < 5 * len(distinct):
            return []
    else:
        truth = np.searchsorted(distinct, truth)  # ranks, so that outliers don't decide
        by_chance = 2 * float(truth.var())

    def unexplained(column: Column) -> float:
        values = column.values[rows]
        order = values.argsort(kind="stable")
        values, near = values[order], truth[order]
        gaps = near[1:] != near[:-1] if classes else np.square(np.diff(near))
        tied = (values[1:] == values[:-1]) | (np.isnan(values[1:]) & np.isnan(values[:-1]))
        if column.feature.kind != "category":  # each class but one must begin somewhere
            return float((gaps.sum() - classes * (len(distinct) - 1)) / by_chance / len(gaps))
        if tied.mean() < 0.5:  # a level of one row tells nothing of any other
            return 1.0
        return float(gaps[tied].mean() / by_chance)

    return [column.name for column in features if unexplained(column) < 0.01]


def _sample(target: Column) -> Array:
    """Labelled rows in random order, so that a sorted file proves nothing."""
    count = len(target.values)
    rows = np.random.default_rng(0).choice(count, min(count, 25 * _SAMPLE), replace=False)
    rows = rows[~target.take(rows).blanks()]
    _, codes, counts = np.unique(target.values[rows], return_inverse=True, return_counts=True)
    if len(counts) > 100:
        return rows[:_SAMPLE]
    # As many rows of each class, or a rare one would go unseen.
    share = _SAMPLE // max(len(counts), 1)
    picked = [np.flatnonzero(codes == code)[:share] for code in range(len(counts))]
    return rows[np.sort(np.concatenate(picked))] if picked else rows
