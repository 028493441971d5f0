"""Sorting a small node's rows by eight columns at once, one in each lane of a vector.

A *key* is a row's rank in a column, followed by its place in the node, which `mask` picks out.
`keys` has eight for each row.
"""

from ftree.kernels.jit import helper, inlined
from ftree.kernels.layout import BLANK_RANK, Array, Binned, as_int
from ftree.kernels.vectors import eight, put, smaller, take, where

LANES = 8


@helper
def sort_lanes(
    columns: Array, rows: Array, binned: Binned, place_bits: int, offsets: Array, keys: Array
) -> None:
    """Lanes beyond the columns repeat the last. `offsets` is scratch space."""
    for lane in range(LANES):
        offsets[lane] = columns[min(lane, len(columns) - 1)] * binned.column_step
    cells = eight(offsets, 0)
    for i in range(len(rows)):
        ranks = take(binned.ranks[as_int(rows[i]) * binned.row_step :], cells)
        put(keys, LANES * i, (ranks << place_bits) | i)
    _sort(keys, len(rows))


@inlined
def _sort(keys: Array, n: int) -> None:
    """Batcher's merge exchange. Which rows it compares never depends on what it finds."""
    top, end = LANES, LANES * n
    while 2 * top < end:
        top *= 2
    bit = top
    while bit >= LANES:
        reach, distance, offset = top, bit, 0
        while distance:
            lower, upper, stop = keys[offset:], keys[offset + distance :], end - offset - distance
            pair = i = 0
            while i < stop:  # each i that lacks `bit`
                one, other = eight(lower, i), eight(upper, i)
                put(lower, i, smaller(one, other))
                put(upper, i, where(one > other, one, other))
                pair += LANES
                i = pair + (pair & -bit)
            reach, distance, offset = reach >> 1, reach - bit, bit
        bit >>= 1


@inlined
def is_blank(key: int, mask: int) -> bool:
    """Blanks sort last."""
    return key | mask == BLANK_RANK
