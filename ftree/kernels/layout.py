"""The arrays that the growing kernels share.

A *sum vector* describes some rows: how many (ROWS), their weight (WEIGHT), and from FIRST on one
*statistic* for each class (its weight) or each numeric output (weight times target). A *histogram*
has a sum vector for each bin of a column. A *table* has a sum vector in each of its columns: the
rows that one candidate split would send left.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Record = Any  # one element of a structured array; kernels get it by reference

# Casts to 64 bits. numba's own int() would leave a narrower integer as it is.
as_int: Callable[[Any], int] = cast(Any, np.int64)
as_float: Callable[[Any], float] = np.float64

ROWS, WEIGHT, FIRST = range(3)
LEAF, THRESHOLD, SUBSET, MULTIWAY, IS_MISSING = range(5)
BLANK_RANK = 2**32 - 1

# How a statistic is scored; see criteria.py. Absolute error has a search of its own.
QUADRATIC, LOGARITHMIC, CUSTOM, ABSOLUTE = range(4)

# The rows of `Work.notes`, each as wide as a sum vector.
TOTAL, BLANKS, LEFT, RIGHT, RUNNING, LOWER, UPPER, SENSE, ARGUMENT = range(9)


def _record(**fields: type) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)


SOURCE = _record(address=np.int64, stride=np.int64, type=np.int64)  # where a raw column lies
COLUMN = _record(
    n_bins=np.int64,  # also the code of a blank
    first_bin=np.int64,  # where its bins start in `lows` and `highs`
    shift=np.int64,  # turns a rank into its bin's code
    direction=np.int64,  # of its monotonic constraint
    unordered=np.bool_,
)
TARGET = _record(
    criterion=np.int64,
    callback=np.int64,  # the address of a custom criterion
    n_stats=np.int64,
    has_classes=np.bool_,
)
NODE = _record(
    start=np.int64,  # its rows are `rows[start:stop]`
    stop=np.int64,
    n_rows=np.int64,  # on all machines
    dice=np.int64,  # seeds its random draws
    constant=np.int64,  # a bit for each of the first columns that is known not to vary in it
    heaviest=np.float64,
    scale=np.float64,  # a target enters the sums as (target - origin) * scale ...
    top=np.float64,  # ... which lies between 0 and this
    loss=np.float64,  # weight times impurity, in the units of the sums
    unit=np.float64,  # turns a loss or a gain into the user's units
    depth=np.int32,
    mixed=np.bool_,
)
SPLIT = _record(
    kind=np.int32,
    column=np.int32,
    n_children=np.int32,
    missing=np.int32,
    unseen=np.int32,
    n_levels=np.int32,
    last_left=np.uint32,  # rows on either side of a threshold, if they are known; else equal
    first_right=np.uint32,
    first_route=np.int64,  # where its (level, child) pairs start in `routes`
    low=np.float64,  # the values on either side of a threshold
    high=np.float64,
    gain=np.float64,
    merit=np.float64,  # the gain, rounded and less any penalty: what splits are compared by
    information=np.float64,  # the entropy of the children's shares, for the gain ratio
)
SEARCH = _record(
    # What was asked for:
    max_depth=np.int64,  # -1 for no limit
    min_split=np.int64,
    min_leaf=np.int64,
    min_weight=np.float64,
    min_loss=np.float64,  # a node with no more loss is not split; negative for no limit
    n_draws=np.int64,
    level_penalty=np.float64,
    lane_rows=np.int64,  # no larger node is searched in lanes
    place_bits=np.int64,  # as many as a key in a lane needs to tell so many rows apart
    exact=np.bool_,  # raw values are at hand, so a threshold may fall inside a bin
    multiway=np.bool_,
    random=np.bool_,
    shuffle=np.bool_,  # columns are drawn in random order
    bounded=np.bool_,
    every_column=np.bool_,  # report each column's best split, not the node's alone
    # The node in hand:
    criterion=np.int64,
    callback=np.int64,
    positive=np.bool_,  # each child needs a mean above zero
    limited=np.bool_,  # some split could be forbidden
    one_rate=np.bool_,  # two classes or one number: a single rate says all about some rows
    twins=np.bool_,  # just two classes, so that a split moves both equally far
    width=np.int64,
    score=np.float64,
    top=np.float64,
    slope=np.float64,  # the furthest that one row's statistics can be from the node's mean
    unweighted=np.bool_,
    counting=np.bool_,
    worth_measuring=np.bool_,  # `Work.travel` would spare much sorting
    quantum=np.float64,
    per_quantum=np.float64,
    chance=np.float64,
    dice=np.int64,
    flawless=np.float64,
    constant=np.int64,
    # The column in hand, and the best split so far:
    column=np.int64,
    place=np.int64,  # among the columns drawn
    hope=np.float64,  # the most that a threshold inside one of its bins could gain
    measured=np.bool_,  # `Work.travel` is filled in
    direction=np.int64,
    ordered=np.bool_,
    penalty=np.float64,
    merit=np.float64,
    rank=np.float64,
    floor=np.float64,
    next_route=np.int64,
)


class Binned(NamedTuple):
    """The features as bin codes. A bin holds one level, or the numbers from its low to its high."""

    codes: Array  # flat; the code of a cell is at row * row_step + column * column_step
    ranks: Array  # in place of the codes, and laid out alike, if small nodes are to use lanes
    row_step: int
    column_step: int
    columns: Array
    sources: Array
    lows: Array
    highs: Array


class Terms(NamedTuple):
    """What each row adds to a sum vector, in the order of `rows`: 1, its weight, and amounts."""

    rows: Array
    weight: Array
    slot: Array  # terms x rows: the statistic that the amount is added to
    amount: Array


class Summary(NamedTuple):
    """What is known of each node of one depth."""

    nodes: Array
    extent: Array  # nodes x (origin, greatest) x outputs
    sums: Array  # a sum vector; for numbers, each output's sums of y² and of y log y follow


class Work(NamedTuple):
    """One thread's scratch space. The histogram and the bitmap are all zeros between columns."""

    histogram: Array
    travel: Array  # for each bin, its rows' weighted distances from the node's mean, summed
    table: Array
    spare: Array  # a second table, twice as tall
    gains: Array
    pers: Array  # for each candidate, 1 over its left weight and 1 over its right
    notes: Array
    active: Array  # the entries of a sum vector that matter in this node; tables hold these only
    bins: Array  # rows: OCCUPIED, ORDER, MARK
    bitmap: Array
    keys: Array  # with `items` and `buckets`, for sorting
    items: Array
    buckets: Array


# The bins that hold rows, rising; the same in another order; and a mark for each bin code.
OCCUPIED, ORDER, MARK = range(3)
