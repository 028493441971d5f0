"""Moving each split node's rows to its children, in place and in their old order.

The children of node `at` start at `first_child[at]` in `children`, whose ranges are filled in here.
"""

import numpy as np

from ftree.kernels.histogram import copy_codes
from ftree.kernels.jit import inlined, kernel
from ftree.kernels.layout import BLANK_RANK, LEAF, THRESHOLD, Array, Binned, Record, as_int
from ftree.kernels.memory import read


@kernel
def partition(
    first: int,
    last: int,
    nodes: Array,
    splits: Array,
    routes: Array,
    first_child: Array,
    binned: Binned,
    exact: bool,
    rows: Array,
    moved: Array,
    child_of: Array,
    children: Array,
) -> None:
    for at in range(first, last):
        if splits[at]["kind"] != LEAF:
            below = children[first_child[at] : first_child[at] + splits[at]["n_children"]]
            partition_node(
                nodes[at], splits[at], routes, binned, exact, rows, moved, child_of, below
            )


@inlined
def partition_node(
    node: Record,
    split: Record,
    routes: Array,
    binned: Binned,
    exact: bool,
    rows: Array,
    moved: Array,
    child_of: Array,
    children: Array,
) -> None:
    """With raw values at hand, this also narrows a threshold's gap to the node's own rows."""
    start, stop = node["start"], node["stop"]
    mine, old, goes = rows[start:stop], moved[0, start:stop], moved[1, start:stop]
    column, source = binned.columns[split["column"]], binned.sources[split["column"]]
    step, offset = binned.row_step, split["column"] * binned.column_step
    blank, missing = column["n_bins"], split["missing"]
    by_rank = split["kind"] == THRESHOLD and split["last_left"] != split["first_right"]
    for i in range(len(mine)):
        old[i] = mine[i]
    if not by_rank:
        copy_codes(binned, split["column"], mine, goes)

    if by_rank:
        ranks = binned.ranks[offset:]
        last, following = as_int(split["last_left"]), as_int(split["first_right"])
        cut = ranks[last * step]
        if exact:
            split["low"], split["high"] = read(source, last), read(source, following)
        else:
            split["low"] = binned.highs[column["first_bin"] + cut]
            split["high"] = binned.lows[column["first_bin"] + ranks[following * step]]
        for i in range(len(mine)):
            rank = ranks[as_int(mine[i]) * step]
            goes[i] = missing if rank == BLANK_RANK else rank > cut
    elif split["kind"] == THRESHOLD:
        lows, highs = binned.lows[column["first_bin"] :], binned.highs[column["first_bin"] :]
        low, high, left, right = split["low"], split["high"], -np.inf, np.inf
        # The rows of bins before `near` go left, and those after `far` go right.
        near, far = _first_reaching(highs[:blank], low), _first_reaching(highs[:blank], high)
        near -= lows[near] > low  # a random threshold may fall between two bins
        several = exact and (lows[near] < highs[near] or lows[far] < highs[far])
        n_near, doubtful = 0, mine
        for i in range(len(mine) if several else 0):
            doubtful[n_near] = i
            n_near += (near <= goes[i]) & (goes[i] <= far)
        for i in range(len(mine)):
            goes[i] = missing if goes[i] == blank else goes[i] > near
        for j in range(n_near):
            value = read(source, as_int(old[doubtful[j]]))
            left = max(left, value if value <= low else -np.inf)
            right = min(right, value if value > low else np.inf)
            goes[doubtful[j]] = value > low
        if several and low < high:
            split["low"], split["high"] = left, right
    else:
        for i in range(len(mine)):
            child_of[goes[i]] = split["unseen"]
        for j in range(split["first_route"], split["first_route"] + split["n_levels"]):
            child_of[routes[j, 0]] = routes[j, 1]
        child_of[blank] = missing
        for i in range(len(mine)):
            goes[i] = child_of[goes[i]]

    if len(children) == 2:
        _move_two_ways(mine, old, goes, start, children)
    else:
        _move(mine, old, goes, start, children, child_of)


@inlined
def _first_reaching(highs: Array, value: float) -> int:
    at, left = 0, len(highs)
    while left > 1:
        half = left >> 1
        at += half * (highs[at + half - 1] < value)
        left -= half
    return at


@inlined
def _move_two_ways(rows: Array, old: Array, goes: Array, start: int, children: Array) -> None:
    """`_move` with its two counters in registers, which is three times as fast."""
    n_right = 0
    for i in range(len(rows)):
        n_right += as_int(goes[i])
    left, right = 0, len(rows) - n_right
    children[0]["start"], children[1]["stop"] = start, start + len(rows)
    children[0]["stop"] = children[1]["start"] = start + right
    for i in range(len(rows)):
        child = as_int(goes[i])
        rows[left + (right - left) * child] = old[i]
        left, right = left + 1 - child, right + child


@inlined
def _move(rows: Array, old: Array, goes: Array, start: int, children: Array, places: Array) -> None:
    for child in range(len(children)):
        places[child] = 0
    for child in goes:
        places[child] += 1
    count = 0
    for child in range(len(children)):
        children[child]["start"], children[child]["stop"] = (
            start + count,
            start + count + places[child],
        )
        places[child], count = count, count + places[child]
    for i in range(len(rows)):
        rows[places[goes[i]]] = old[i]
        places[goes[i]] += 1
