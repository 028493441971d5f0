"""A node's rows in one column, summed by bin. `codes` are those rows' bin codes, side by side."""

import numpy as np

from ftree.kernels.jit import helper, inlined
from ftree.kernels.layout import FIRST, ROWS, TOTAL, WEIGHT, Array, Binned, Record, Terms, as_int
from ftree.kernels.memory import count_bits, prefetch

_TILE = 64  # rows that stay in the cache while each column is copied
_PROBE = 32  # rows that show whether a column repeats itself
_WORTH_COPIES = 256  # rows
COPIES = 4
PADDING = 32  # between gathered columns, lest they all fall in one set of the cache


@inlined
def _copy(coded: Array, step: int, rows: Array, column: Record, codes: Array) -> None:
    shift, blank = np.uint32(column["shift"] & 31), np.uint32(column["n_bins"])
    for i in range(len(rows)):
        code = np.uint32(coded[as_int(rows[i]) * step] >> shift)
        codes[i] = code if code < blank else blank


@inlined
def copy_codes(binned: Binned, number: int, rows: Array, codes: Array) -> None:
    column, first = binned.columns[number], number * binned.column_step
    if len(binned.ranks):
        _copy(binned.ranks[first:], binned.row_step, rows, column, codes)
    else:
        _copy(binned.codes[first:], binned.row_step, rows, column, codes)


@helper
def gather(binned: Binned, rows: Array, columns: Array, gathered: Array) -> int:
    """Copy these rows' codes in as many of the columns as fit, and return how many those are."""
    ranked, n, count = len(binned.ranks) > 0, len(rows), len(columns)
    while count * (n + PADDING) > len(gathered):
        count -= 1
    size = binned.ranks.itemsize if ranked else binned.codes.itemsize
    address = as_int(binned.ranks.ctypes.data if ranked else binned.codes.ctypes.data)
    first = address + columns[0] * binned.column_step * size
    last = address + columns[count - 1] * binned.column_step * size
    ahead, share = _TILE, _TILE // count + 1 if n > _TILE else 0
    for start in range(0, n, _TILE):
        mine = rows[start : start + _TILE]
        for j in range(count):
            stop = min(ahead + share, start + 2 * _TILE, n)
            for i in range(ahead, stop):  # meanwhile, fetch some of the next rows
                prefetch(first, as_int(rows[i]) * binned.row_step * size)
                prefetch(last, as_int(rows[i]) * binned.row_step * size)
            ahead = stop
            copy_codes(binned, columns[j], mine, gathered[j * (n + PADDING) + start :])
    return count


@inlined
def sum_by_bin(
    histogram: Array,
    codes: Array,
    n_codes: int,
    terms: Terms,
    start: int,
    counts: Array,
    search: Record,
) -> None:
    """`fill`, by whichever way is quickest. `counts` is scratch space, with room for each row.

    An addition to a bin waits for the last one to it. So where neighbours often share a bin, rows
    take turns among four copies of the histogram, which lie `apart`.
    """
    n, width, repeats = len(codes), histogram.shape[1], 0
    for i in range(_PROBE if n > _WORTH_COPIES + COPIES * n_codes * width else 0):
        repeats += codes[i] == codes[i + 1]
    apart = n_codes * (4 * repeats > _PROBE and COPIES * n_codes <= len(histogram))
    if search["counting"] and n > 2 * n_codes * width:
        _count_classes(histogram, codes, terms.slot[0, start:], n_codes, apart, counts)
        return
    unweighted = search["unweighted"] and n > 2 * n_codes
    if unweighted:
        _fill_but_weights(histogram, codes, terms, start, apart)
    else:
        fill(histogram, codes, terms, start, apart)
    for copy in range(1, COPIES if apart else 0):
        for code in range(n_codes):
            for k in range(width):
                histogram[code, k] += histogram[copy * apart + code, k]
                histogram[copy * apart + code, k] = 0.0
    for code in range(n_codes if unweighted else 0):
        histogram[code, WEIGHT] = histogram[code, ROWS]


@inlined
def _count_classes(
    histogram: Array, codes: Array, slots: Array, n_codes: int, apart: int, counts: Array
) -> None:
    """For one output of classes and no weights. Integers add faster than doubles."""
    width, whole, one = histogram.shape[1], len(codes) & -COPIES, np.uint32(1)
    size, gap = n_codes * width, apart * width
    for cell in range(size + 3 * gap):
        counts[cell] = 0
    second, third, fourth = counts[gap:], counts[2 * gap :], counts[3 * gap :]
    for i in range(0, whole, COPIES):
        counts[codes[i] * width + slots[i]] += one
        second[codes[i + 1] * width + slots[i + 1]] += one
        third[codes[i + 2] * width + slots[i + 2]] += one
        fourth[codes[i + 3] * width + slots[i + 3]] += one
    for i in range(whole, len(codes)):
        counts[codes[i] * width + slots[i]] += one
    for cell in range(gap):
        counts[cell] += second[cell] + third[cell] + fourth[cell]
    for code in range(n_codes):
        rows = 0.0
        for k in range(FIRST, width):
            histogram[code, k] = counts[code * width + k]
            rows += histogram[code, k]
        histogram[code, ROWS] = histogram[code, WEIGHT] = rows


@inlined
def fill(histogram: Array, codes: Array, terms: Terms, start: int, apart: int) -> None:
    weights, slots, amounts = terms.weight[start:], terms.slot[0, start:], terms.amount[0, start:]
    for i in range(len(codes)):
        code, weight, slot, amount = codes[i] + (i & 3) * apart, weights[i], slots[i], amounts[i]
        histogram[code, ROWS] += 1.0
        histogram[code, WEIGHT] += weight
        histogram[code, slot] += amount
    _add_later_terms(histogram, codes, terms, start)


@inlined
def _fill_but_weights(histogram: Array, codes: Array, terms: Terms, start: int, apart: int) -> None:
    slots, amounts = terms.slot[0, start:], terms.amount[0, start:]
    for i in range(len(codes)):
        code, slot, amount = codes[i] + (i & 3) * apart, slots[i], amounts[i]
        histogram[code, ROWS] += 1.0
        histogram[code, slot] += amount
    _add_later_terms(histogram, codes, terms, start)


@inlined
def _add_later_terms(histogram: Array, codes: Array, terms: Terms, start: int) -> None:
    for t in range(1, len(terms.slot)):
        slots, amounts = terms.slot[t, start:], terms.amount[t, start:]
        for i in range(len(codes)):
            histogram[codes[i], slots[i]] += amounts[i]


@helper
def measure_travel(travel: Array, codes: Array, terms: Terms, start: int, notes: Array) -> None:
    weights = terms.weight[start:]
    for code in range(len(travel)):
        travel[code] = 0.0
    for t in range(len(terms.slot)):
        mean, amounts = notes[TOTAL, FIRST + t] / notes[TOTAL, WEIGHT], terms.amount[t, start:]
        for i in range(len(codes)):
            travel[codes[i]] += abs(amounts[i] - mean * weights[i])


@inlined
def list_occupied(histogram: Array, n_codes: int, occupied: Array) -> int:
    n = 0
    for code in range(n_codes):
        occupied[n] = code
        n += histogram[code, ROWS] > 0
    return n


@inlined
def list_codes(codes: Array, n_codes: int, bitmap: Array, occupied: Array) -> int:
    """The same list from the rows: quicker where they are few and the bins are many."""
    for code in codes:
        bitmap[0, code >> 6] |= 1 << (as_int(code) & 63)
    n, n_words = 0, (n_codes + 63) >> 6
    for word in range(n_words):
        bitmap[1, word] = n
        n += count_bits(bitmap[0, word], -1)
    for code in codes:  # its place is the number of lower bits that are set
        lower = count_bits(bitmap[0, code >> 6], ~(-1 << (as_int(code) & 63)))
        occupied[bitmap[1, code >> 6] + lower] = code
    for word in range(n_words):
        bitmap[0, word] = 0
    return n


@helper
def drain(histogram: Array, bins: Array, active: Array, table: Array) -> None:
    """Empty these bins into the table as running sums: column j gets bins 0 to j."""
    rows = weight = last = 0.0
    entry, sums = active[len(active) - 1], table[len(active) - 1]
    for j in range(len(bins)):  # three sums at once: each addition waits for the one before
        cell = histogram[bins[j]]
        rows, weight, last = rows + cell[ROWS], weight + cell[WEIGHT], last + cell[entry]
        cell[ROWS] = cell[WEIGHT] = cell[entry] = 0.0
        table[ROWS, j], table[WEIGHT, j], sums[j] = rows, weight, last
    for k in range(FIRST, len(active) - 1):
        running, entry, sums = 0.0, active[k], table[k]
        for j in range(len(bins)):
            running += histogram[bins[j], entry]
            histogram[bins[j], entry] = 0.0
            sums[j] = running
