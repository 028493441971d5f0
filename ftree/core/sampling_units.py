"""The units that holdouts and folds draw: rows, copies of a row, or the user's groups.

Units are numbered by their content, so no draw depends on the order of the rows.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from attrs import frozen

from ftree.core.copies import find_copied_rows
from ftree.core.row_hashes import compute_fingerprints, get_bits, hash_rows
from ftree.data.table import Array, Column
from ftree.errors import FtreeError

MAX_STRATIFIED_ROWS = 2**20  # more are folded by their hashes, as a cluster's workers can do too
_MAX_CLASS_COUNT = 100  # a target with more distinct values is stratified mainly by its deciles
_MIN_STRATUM_SIZE = 5


@frozen(eq=False)
class Population:
    """The rows to draw from. Those with one `unit_indices` entry stay on one side of every split.

    `copy_count` is the number of rows that share a unit with an earlier, identical row.
    `draw_keys` are set where folds are not stratified.
    """

    strata: Array
    unit_indices: Array
    times: Array | None = None
    copy_count: int = 0
    draw_keys: Array | None = None

    def __len__(self) -> int:
        return len(self.strata)

    def take(self, rows: Array) -> "Population":
        times = None if self.times is None else self.times[rows]
        is_large = self.draw_keys is not None and len(rows) > MAX_STRATIFIED_ROWS
        draw_keys = np.asarray(self.draw_keys)[rows] if is_large else None
        return Population(self.strata[rows], self.unit_indices[rows], times, 0, draw_keys)


class RowUnits(NamedTuple):
    """Each row's unit, and whether it has an equal row that chance explains."""

    unit_indices: Array
    is_natural_duplicate: Array
    copy_count: int


def create_population(
    row_count: int,
    features: Sequence[Column],
    targets: Sequence[Array],
    tie_breakers: Sequence[Array] = (),
    groups: Array | None = None,
    times: Array | None = None,
) -> Population:
    """`tie_breakers`, such as weights or ids, order equal rows but don't make them differ."""
    strata = compute_strata(targets, row_count)
    if groups is not None:
        return Population(strata, rank_values(groups), times)
    if times is not None:
        return Population(strata, np.arange(row_count), times)
    values = [column.values for column in sorted(features, key=lambda column: column.name)]
    hashes = hash_rows(values, row_count)
    get_fingerprints = partial(compute_fingerprints, [*values, *targets])
    units = find_row_units(hashes, targets, tie_breakers, get_fingerprints)
    keys = compute_draw_keys(hashes, targets, units) if row_count > MAX_STRATIFIED_ROWS else None
    return Population(strata, units.unit_indices, None, units.copy_count, keys)


def compute_draw_keys(
    hashes: Array, targets: Sequence[Array], units: RowUnits, first_unit_index: int = 0
) -> Array:
    """Equal rows that chance explains are separate observations, so each gets a key of its own."""
    occurrences = units.is_natural_duplicate * (units.unit_indices + first_unit_index + 1)
    return np.asarray(hashes + hash_rows([*targets, occurrences], len(hashes)))


def format_copies_note(copy_count: int, row_count: int) -> str:
    return (
        f"{copy_count:,} of {row_count:,} rows are copies of other rows, more than chance "
        "explains. A row and its copies stay on one side of every holdout and fold."
    )


def get_times(column: Column) -> Array:
    """A column's values, if they put every row in order of time."""
    if column.feature.kind == "category":
        raise FtreeError(
            f"The time column {column.name!r} holds text, which has no order. Under types, make "
            "it a date or a number, or list its levels in order."
        )
    if missing_count := int(column.blanks().sum()):
        raise FtreeError(
            f"The time column {column.name!r} is empty in {missing_count:,} of its rows. "
            "Give each row a time, or remove those rows."
        )
    return column.values


def compute_strata(targets: Sequence[Array], row_count: int) -> Array:
    """Each row's stratum: its target value if that recurs, and else the value's decile."""
    strata = np.zeros(row_count, np.int64)
    for values in targets:
        ranks = rank_values(values)
        counts = np.bincount(ranks)
        deciles = (np.cumsum(counts) - counts) * 10 // max(row_count, 1)
        recurs = counts >= (2 if len(counts) <= _MAX_CLASS_COUNT else _MIN_STRATUM_SIZE)
        codes = rank_values(deciles * (len(counts) + 1) + recurs * np.arange(1, len(counts) + 1))
        strata = rank_values(strata * len(counts) + codes[ranks])
    return strata


def rank_values(values: Array) -> Array:
    """Each value's rank among the distinct values. Small integers need no sort."""
    if len(values) and 0 <= values.min() <= values.max() < 2**16:
        integers = values.astype(np.intp)
        if values.dtype.kind != "f" or (integers == values).all():
            return np.asarray((np.cumsum(np.bincount(integers) > 0) - 1)[integers])
    return np.unique(values, return_inverse=True)[1]


def find_row_units(
    hashes: Array,
    targets: Sequence[Array],
    tie_breakers: Sequence[Array],
    get_fingerprints: Callable[[Array], Array],
) -> RowUnits:
    """`hashes` cover the features alone, so that rescaling a target or a weight changes no draw."""
    row_count = len(hashes)
    order = hashes.argsort()
    is_repeat = np.zeros(row_count, bool)  # equal to the row before it, in `order`
    is_repeat[1:] = hashes[order[1:]] == hashes[order[:-1]]
    is_copy, is_natural = np.zeros(row_count, bool), np.zeros(row_count, bool)
    if is_repeat.any():
        tied = np.flatnonzero(is_repeat | np.roll(is_repeat, -1))
        keys = [key[order[tied]] for key in (*tie_breakers, *targets, hashes)]
        order[tied] = order[tied][np.lexsort(keys)]
        for values in targets:
            bits = get_bits(values[order])
            is_repeat[1:] &= bits[1:] == bits[:-1]
    if is_repeat.any():
        first_indices = np.flatnonzero(~is_repeat)
        counts = np.diff(first_indices, append=row_count)
        is_copied = find_copied_rows(get_fingerprints(order[first_indices]), counts)
        is_copy = is_repeat & is_copied.repeat(counts)
        is_natural[order] = ((counts > 1) & ~is_copied).repeat(counts)
    unit_indices = np.empty(row_count, np.int64)
    unit_indices[order] = np.cumsum(~is_copy) - 1
    return RowUnits(unit_indices, is_natural, int(is_copy.sum()))
