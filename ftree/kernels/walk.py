"""Routing rows through a tree, many at a time and without branching on where they go.

A STEP sends a row to its second child if the value is above the threshold, or if the value is a
level whose bit is set in the mask. A step with too many levels or children for that is *listed*: it
looks the level up in `levels`, which has rising (code, child) pairs that end with (UNSEEN, child).

A tree that asks about no levels also has *short* steps, of which far more fit in the cache. Their
`link` is 0 in a leaf, and else holds, from the lowest bits up: the feature, the child for a blank,
and how many nodes further on the first child is. `least` is the least cell that goes to the second
child, and NaN in a leaf. A *bare* step is the same under another type, for rows with no blanks.
"""

from typing import Any

import numpy as np

from ftree.kernels.jit import inlined, kernel
from ftree.kernels.layout import Array, Record, as_int
from ftree.kernels.memory import by_dtype, fetch, load_float32, load_float64, read

STEP = np.dtype(
    [
        ("threshold", np.float64),
        ("mask", np.int64),  # if listed, where its pairs start
        ("feature", np.uint32),
        ("first_child", np.uint32),  # 0 in a leaf
        ("missing", np.uint32),
        ("listed", np.uint32),  # how many pairs it has
    ]
)
SHORT32, SHORT64 = (np.dtype([("least", each), ("link", np.uint32)]) for each in ("f4", "f8"))
BARE = {each: np.dtype([("least", each[0]), ("bare", np.uint32)]) for each in (SHORT32, SHORT64)}
FEATURE_BITS = 12
LAST_BIT = 63  # shared by all codes from there up
UNSEEN = 2**31 - 1
WALKER = np.dtype([("row", np.uint64), ("offset", np.int64), ("node", np.uint64)])
_BLOCK = 240  # rows that walk together
_LANES = 12
N_WALKERS = _BLOCK + _LANES
_STRIDE = 3  # steps between checks for rows that have arrived
_NODES_A_ROW = 40  # with fewer, rows visit so much of a tree that it pays to fetch it all, in order


@kernel
def load(sources: Array, features: Array, start: int, n: int, values: Array) -> None:
    """Read `n` rows of each source into `values`, which is features x rows."""
    for first in range(0, n, 4 * _BLOCK):
        for j in range(len(sources)):
            source, cells = sources[j], values[features[j], first : min(first + 4 * _BLOCK, n)]
            for i in range(len(cells)):
                cells[i] = read(source, start + first + i)


@kernel
def has_blanks(sources: Array, start: int, n: int) -> bool:
    for first in range(start, start + n, 4 * _BLOCK):
        for source in sources:
            for row in range(first, min(first + 4 * _BLOCK, start + n)):
                if np.isnan(read(source, row)):
                    return True
    return False


@inlined
def child_of(step: Record, levels: Array, value: float) -> int:
    """The child number that a cell leads to."""
    if value != value:
        return as_int(step["missing"])
    if not step["listed"]:
        bit = value if value < LAST_BIT else np.float64(LAST_BIT)
        bit = bit if bit > 0.0 else 0.0
        return as_int((value > step["threshold"]) | ((step["mask"] >> as_int(bit)) & 1))
    at, left = step["mask"], as_int(step["listed"])
    unseen = at + left - 1
    while left > 1:
        half = left >> 1
        at += half * (levels[at + half, 0] <= value)
        left -= half
    return as_int(levels[at if levels[at, 0] == value else unseen, 1])


def _down_full(steps: Array, levels: Array, columns: Array, offset: int, node: Any) -> Any:
    step = steps[node]
    child = child_of(step, levels, load_float64(columns[step["feature"]], offset))
    return max(node, np.uint64(step["first_child"] + child))


def _down_short(load_cell: Any) -> Any:
    def down(steps: Array, levels: Array, columns: Array, offset: int, node: Any) -> Any:
        link, least = steps[node]["link"], steps[node]["least"]
        value = load_cell(columns[link & np.uint32(2**FEATURE_BITS - 1)], offset)
        # A blank is neither below nor at least, so it gets half a step. Its bit may add the other.
        halves = np.uint64(value >= least) + np.uint64(not value < least)
        return node + (((link >> np.uint64(FEATURE_BITS)) + halves) >> np.uint64(1))

    return down


def _down_bare(load_cell: Any) -> Any:
    def down(steps: Array, levels: Array, columns: Array, offset: int, node: Any) -> Any:
        link, least = steps[node]["bare"], steps[node]["least"]
        value = load_cell(columns[link & np.uint32(2**FEATURE_BITS - 1)], offset)
        return node + (link >> np.uint64(FEATURE_BITS + 1)) + np.uint64(value >= least)

    return down


# The node that a row goes to next. One that has reached a leaf stays there.
_down = by_dtype(
    {
        STEP: _down_full,
        SHORT32: _down_short(load_float32),
        SHORT64: _down_short(load_float64),
        BARE[SHORT32]: _down_bare(load_float32),
        BARE[SHORT64]: _down_bare(load_float64),
    }
)


@inlined
def _nodes(lanes: Array, at: int) -> Any:
    return lanes[at]["node"], lanes[at + 1]["node"], lanes[at + 2]["node"], lanes[at + 3]["node"]


@inlined
def _put(lanes: Array, at: int, nodes: Any) -> None:
    lanes[at]["node"], lanes[at + 1]["node"], lanes[at + 2]["node"], lanes[at + 3]["node"] = nodes


@inlined
def _four_down(
    steps: Array, levels: Array, columns: Array, lanes: Array, at: int, nodes: Any
) -> Any:
    return (
        _down(steps, levels, columns, lanes[at]["offset"], nodes[0]),
        _down(steps, levels, columns, lanes[at + 1]["offset"], nodes[1]),
        _down(steps, levels, columns, lanes[at + 2]["offset"], nodes[2]),
        _down(steps, levels, columns, lanes[at + 3]["offset"], nodes[3]),
    )


@inlined
def _advance(steps: Array, levels: Array, columns: Array, lanes: Array, count: int) -> None:
    """Take `count` steps with each of twelve rows. They take turns, so none waits for memory."""
    a, b, c = _nodes(lanes, 0), _nodes(lanes, 4), _nodes(lanes, 8)
    for _ in range(count):
        a = _four_down(steps, levels, columns, lanes, 0, a)
        b = _four_down(steps, levels, columns, lanes, 4, b)
        c = _four_down(steps, levels, columns, lanes, 8, c)
    _put(lanes, 0, a)
    _put(lanes, 4, b)
    _put(lanes, 8, c)


@kernel
def walk(
    steps: Array,
    levels: Array,
    asks: Array,
    usual_depth: int,
    columns: Array,
    stride: int,
    start: int,
    walkers: Array,
    ends: Array,
) -> None:
    """Find the leaf that each row from `start` ends in.

    `columns` has an address for each feature. All have one stride, and cells of the type that the
    steps compare. `asks` is 0 for a leaf and else 1, and `walkers` has room for N_WALKERS.
    """
    if len(steps) < _NODES_A_ROW * len(ends):
        for node in range(0, len(steps), 64 // steps.itemsize):
            fetch(steps, node)
    for first in range(0, len(ends), _BLOCK):
        n, count = min(_BLOCK, len(ends) - first), usual_depth
        for i in range(n + _LANES):  # spare lanes go with the last row
            walker, row = walkers[i], first + min(i, n - 1)
            walker["row"], walker["offset"], walker["node"] = row, (start + row) * stride, 0
        while n:
            for i in range(0, n, _LANES):
                _advance(steps, levels, columns, walkers[i:], count)
            moving = np.uint64(0)
            for i in range(n):
                walker, kept = walkers[i], walkers[moving]
                row, offset, node = walker["row"], walker["offset"], walker["node"]
                kept["row"], kept["offset"], kept["node"], ends[row] = row, offset, node, node
                moving += np.uint64(asks[node])
            n, count = as_int(moving), _STRIDE


@kernel
def find_sure(estimate: Array, sure: Array) -> None:
    """For each node whose estimate is one 1 among zeros, the place of that 1; for others, -1."""
    for node in range(len(sure)):
        n_nonzero, sure[node] = 0, -1
        for k in range(estimate.shape[1]):
            n_nonzero += estimate[node, k] != 0
            sure[node] = k if estimate[node, k] == 1 else sure[node]
        sure[node] = sure[node] if n_nonzero == 1 else -1


@kernel
def add_estimates(estimate: Array, sure: Array, ends: Array, totals: Array) -> None:
    for i in range(len(ends)):
        leaf = ends[i]
        if sure[leaf] >= 0:
            totals[i, sure[leaf]] += 1.0
        else:
            for k in range(estimate.shape[1]):
                totals[i, k] += estimate[leaf, k]
