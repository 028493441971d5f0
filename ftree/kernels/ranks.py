"""Numbers to *ranks*: integers in the same order, with -1 for a blank. Bins come with them.

A column with few values is hashed, and each value is a bin. Any other is sorted, and a rank's bin
is in its leading bits: all but its last `shift`. To sort it, NumPy gets an integer for each row,
with the number's leading bits followed by the row. Only equal leading bits need a second look.

`keys` and `ranks` have a row for each of some columns.
"""

from ftree.kernels.bins import TILE
from ftree.kernels.grouping import group_keys
from ftree.kernels.jit import inlined, kernel
from ftree.kernels.layout import BLANK_RANK, Array, Binned, Record, as_int
from ftree.kernels.memory import load_int32, read
from ftree.kernels.sorting import BLANK_KEY, key_value, sort, sort_key

UNSORTED = -1  # for a number of bins
_NEW_VALUE = 1 << 62


@kernel
def rank_few(
    binned: Binned,
    columns: Array,
    row_mask: int,
    keys: Array,
    ranks: Array,
    bits: Array,
    slots: Array,
    firsts: Array,
    scratch: tuple[Array, Array, Array],
) -> None:
    """Rank the columns with no more values than `firsts` holds. Ready the others' keys to sort.

    `bits` are the keys, viewed as unsigned.
    """
    values, groups, buckets = scratch
    for j in range(len(columns)):
        column, source = binned.columns[columns[j]], binned.sources[columns[j]]
        lows, highs = binned.lows[column["first_bin"] :], binned.highs[column["first_bin"] :]
        mine, codes = keys[j], ranks[j]
        for row in range(len(mine)):
            value = read(source, row)
            mine[row] = sort_key(value) if value == value else BLANK_KEY
        for slot in range(len(slots)):
            slots[slot] = -1
        count = column["n_bins"] = group_keys(bits[j], slots, firsts, codes)
        if count == UNSORTED:
            for row in range(len(mine)):
                mine[row] = mine[row] & ~row_mask | row
            continue
        for group in range(count):
            values[0, group], groups[0, group] = mine[firsts[group]], group
        sort(values, groups, count, buckets)
        column["n_bins"] -= values[0, count - 1] == BLANK_KEY
        for rank in range(count):
            slots[groups[0, rank]] = rank if rank < column["n_bins"] else -1
            lows[rank] = highs[rank] = key_value(values[0, rank])  # NaN for a blank
        for row in range(len(mine)):
            codes[row] = slots[codes[row]]


@inlined
def _settle(
    source: Record, row_mask: int, ordered: Array, scratch: tuple[Array, Array, Array]
) -> int:
    """Leave just the rows, in exact order, and flag each new value. Returns how many have one."""
    values, rows, buckets = scratch
    start = 0
    while start < len(ordered) and ordered[start] | row_mask != BLANK_KEY:
        n, leading = 1, ordered[start] | row_mask
        while start + n < len(ordered) and ordered[start + n] | row_mask == leading:
            n += 1
        rows[0, 0], alike = ordered[start] & row_mask, True
        for i in range(n if n > 1 else 0):
            rows[0, i] = ordered[start + i] & row_mask
            values[0, i] = sort_key(read(source, as_int(rows[0, i])))
            alike &= values[0, i] == values[0, 0]
        if not alike:
            sort(values, rows, n, buckets)
        ordered[start] = as_int(rows[0, 0]) | _NEW_VALUE
        for i in range(1, n):
            differs = values[0, i] != values[0, i - 1]
            ordered[start + i] = as_int(rows[0, i]) | _NEW_VALUE * differs
        start += n
    return start


@kernel
def rank_sorted(
    binned: Binned,
    columns: Array,
    row_mask: int,
    keys: Array,
    ranks: Array,
    shift: int,
    scratch: tuple[Array, Array, Array],
) -> None:
    """Rank the columns that `rank_few` left, once their keys are sorted."""
    for j in range(len(columns)):
        column, source = binned.columns[columns[j]], binned.sources[columns[j]]
        lows, highs = binned.lows[column["first_bin"] :], binned.highs[column["first_bin"] :]
        if column["n_bins"] != UNSORTED:
            continue
        ordered, mine = keys[j], ranks[j]
        n = _settle(source, row_mask, ordered, scratch)
        column["shift"] = shift
        code = cell = -1
        start = 0
        while start < n:
            stop = start + 1
            while stop < n and ordered[stop] < _NEW_VALUE:
                stop += 1
            # Going by the middle of its rows, a common value has a bin to itself.
            middle = (start + stop - 1) >> 1
            if middle >> shift != cell:
                if start:
                    highs[code] = read(source, ordered[start - 1] & row_mask)
                code, cell = code + 1, middle >> shift
                lows[code] = read(source, ordered[start] & row_mask)
            for i in range(start, stop):
                mine[ordered[i] & row_mask] = middle - ((cell - code) << shift)
            start = stop
        highs[code], column["n_bins"] = read(source, ordered[n - 1] & row_mask), code + 1
        for i in range(n, len(ordered)):
            mine[ordered[i] & row_mask] = -1


@kernel
def lay_out(sources: Array, start: int, stop: int, binned: Binned) -> None:
    """Write some rows of `binned.ranks`. `sources` locate each column's ranks, or its levels."""
    for first in range(start, stop, TILE):
        for number in range(len(sources)):
            address, stride = sources[number]["address"], sources[number]["stride"]
            column, offset = binned.columns[number], number * binned.column_step
            beyond = column["n_bins"] << column["shift"]
            for row in range(first, min(first + TILE, stop)):
                rank = as_int(load_int32(address, stride * row)) & BLANK_RANK
                binned.ranks[offset + row * binned.row_step] = rank if rank < beyond else BLANK_RANK
