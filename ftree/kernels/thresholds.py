"""The best threshold of one column in one node, exactly, and mostly without sorting.

First the gaps between bins are tried, from the histogram. A better threshold could still lie inside
a bin that holds several values. But gain is convex in the sums sent left, so the bin's sums bound
what any threshold inside it can gain. Only the rows of bins that could win are then sorted.
"""

import numpy as np

from ftree.kernels.contest import best_in_table, note_split
from ftree.kernels.criteria import TINY, term
from ftree.kernels.histogram import drain
from ftree.kernels.jit import helper, inlined
from ftree.kernels.layout import (
    BLANKS,
    CUSTOM,
    FIRST,
    IS_MISSING,
    LEFT,
    LOGARITHMIC,
    MARK,
    OCCUPIED,
    ORDER,
    ROWS,
    RUNNING,
    THRESHOLD,
    TOTAL,
    WEIGHT,
    Array,
    Record,
    Terms,
    Work,
    as_int,
)
from ftree.kernels.memory import fetch, read
from ftree.kernels.sorting import key_value, sort, sort_key

_AHEAD = 16  # rows; once sorted, they lie all over the memory
_BITS_PER_NAT = 1.4426951  # rounded up, as a margin for the bound's own rounding


@helper
def note_threshold(
    split: Record,
    gain: float,
    left: float,
    blanks: int,
    low: float,
    high: float,
    total: float,
    search: Record,
) -> None:
    """`high` is NaN where every value goes left, and only the blanks go right."""
    if high == high:
        note_split(split, THRESHOLD, gain, left, total, blanks, search)
        split["low"], split["high"] = low, high
    else:
        note_split(split, IS_MISSING, gain, left, total, 0, search)
        split["low"], split["high"], split["unseen"] = 0.0, 0.0, 1


@inlined
def search_between_bins(
    n: int, n_bins: int, lows: Array, highs: Array, work: Work, split: Record, search: Record
) -> int:
    """Try the gaps between the `n` occupied bins. Returns how many bins were marked for sorting."""
    table, notes, gains, occupied = work.table, work.notes, work.gains, work.bins[OCCUPIED]
    drain(work.histogram, occupied[:n], work.active[: search["width"]], table)
    has_blanks = occupied[n - 1] == n_bins
    n -= has_blanks
    if n == 0:
        return 0
    for k in range(search["width"]):
        notes[BLANKS, k] = notes[TOTAL, k] - table[k, n - 1]
    n_marked = 0
    for side in range(1 + has_blanks):
        j = best_in_table(table, n, side == 1, notes, gains, work.pers, search)
        if j >= 0:
            left, blanks = notes[LEFT, WEIGHT] + table[WEIGHT, j], 1 - side if has_blanks else -1
            low, high = highs[occupied[j]], lows[occupied[j + 1]] if j + 1 < n else np.nan
            note_threshold(split, gains[j], left, blanks, low, high, notes[TOTAL, WEIGHT], search)
        if search["exact"] and table[ROWS, n - 1] > n:
            n_marked += _mark_hopeful(
                n, lows, highs, work.travel, table, work.spare, gains, notes, work.bins, search
            )
    return n_marked


@inlined
def _gain_term(
    criterion: int, left: float, weight: float, total: float, total_weight: float
) -> float:
    return term(criterion, left, weight) + term(criterion, total - left, total_weight - weight)


@inlined
def _bound_quadratic_gains(
    n: int,
    occupied: Array,
    travel: Array,
    table: Array,
    spare: Array,
    gains: Array,
    notes: Array,
    search: Record,
) -> None:
    """A quadratic gain is |d|² / q.

    d is how far the left sums are from their fair share, and q is the left weight times the right
    over the total. A row moves d by at most its weight times the slope, and q is least at one end
    of the bin. Numbers mostly lie far nearer their mean than that, so in a large node it pays to
    measure how far d travels.
    """
    missing_weight, total_weight = notes[LEFT, WEIGHT], notes[TOTAL, WEIGHT]
    weights = table[WEIGHT]
    lengths, balances, room = spare[ROWS], spare[WEIGHT], spare[FIRST]
    floor, slope = search["floor"], search["slope"]
    quantum, per_total = search["quantum"], 1.0 / total_weight
    for j in range(n):
        balances[j] = (
            (missing_weight + weights[j]) * (total_weight - missing_weight - weights[j]) * per_total
        )
        lengths[j] = np.sqrt(abs(gains[j] + quantum) * balances[j])
    room[0] = 0.0
    for j in range(n - 1):
        room[j + 1] = slope * (weights[j + 1] - weights[j])
    for j in range(1, n if search["measured"] else 0):
        room[j] = min(room[j], travel[occupied[j]])
    for j in range(n - 1):
        longest = lengths[j] + lengths[j + 1] + room[j + 1]
        room[j + 1] = longest * longest - 4.0 * max(floor, 0.0) * min(balances[j], balances[j + 1])


@inlined
def _bound_logarithmic_gains(
    n: int, table: Array, notes: Array, room: Array, search: Record
) -> None:
    """A side whose statistic is d from its expected value e gains at most d² / max(2e - d, e) nats.

    Inside a bin, d is at most half the sum of its values at the two ends and of its path length.
    """
    missing_weight, total_weight = notes[LEFT, WEIGHT], notes[TOTAL, WEIGHT]
    weights = table[WEIGHT]
    for j in range(n):
        room[j] = (search["quantum"] - search["floor"]) * (j > 0)
    for k in range(FIRST, search["width"]):
        sums, mean = table[k], notes[TOTAL, k] / total_weight
        offset, slope = notes[LEFT, k] - mean * missing_weight, 1.0 - 2.0 * mean / search["top"]
        for j in range(n - 1):
            before, after = weights[j], weights[j + 1]
            length = mean * (after - before) + slope * (sums[j + 1] - sums[j])
            ends = abs(offset + sums[j] - mean * before) + abs(offset + sums[j + 1] - mean * after)
            distance = 0.5 * (ends + length)
            left, right = (
                mean * (missing_weight + before),
                mean * (total_weight - missing_weight - after),
            )
            room[j + 1] += (_BITS_PER_NAT * distance) * (
                distance / (max(2.0 * left - distance, left) + TINY)
                + distance / (max(2.0 * right - distance, right, 0.0) + TINY)
            )


@helper
def _mark_hopeful(
    n: int,
    lows: Array,
    highs: Array,
    travel: Array,
    table: Array,
    spare: Array,
    gains: Array,
    notes: Array,
    bins: Array,
    search: Record,
) -> int:
    """Mark each bin that could hide the winner with its place in the table, counted from 1."""
    occupied, places, width = bins[OCCUPIED], bins[ORDER], search["width"]
    floor, top, criterion = search["floor"], search["top"], search["criterion"]
    total_weight, room = notes[TOTAL, WEIGHT], spare[FIRST]
    # A quick bound first: `room` is negative for the bins that it rules out.
    if criterion == LOGARITHMIC:
        _bound_logarithmic_gains(n, table, notes, room, search)
    else:
        _bound_quadratic_gains(n, occupied, travel, table, spare, gains, notes, search)
    count = 0
    for j in range(n):
        if not room[j] < 0:
            rows = table[ROWS, j] - (table[ROWS, j - 1] if j else 0.0)
            places[count] = j
            count += (rows > 1) & (lows[occupied[j]] < highs[occupied[j]])
    if count == 0:
        return 0

    for k in range(WEIGHT, width):
        for i in range(count):
            spare[k, i] = notes[LEFT, k] + (table[k, places[i] - 1] if places[i] else 0.0)
            spare[width + k, i] = notes[LEFT, k] + table[k, places[i]]
    start = np.inf if criterion == CUSTOM else -search["score"]
    for i in range(count):
        gains[i] = start
    # Each statistic's term is greatest at a corner: none of the bin goes left, all of it, the least
    # weight that holds all of the statistic, or the rest.
    w0, w1, per_top = spare[WEIGHT], spare[width + WEIGHT], 1 / top
    for k in range(FIRST, width):
        s0, s1, total = spare[k], spare[width + k], notes[TOTAL, k]
        for i in range(count):
            carrier = min((s1[i] - s0[i]) * per_top, w1[i] - w0[i])
            neither = _gain_term(criterion, s0[i], w0[i], total, total_weight)
            both = _gain_term(criterion, s1[i], w1[i], total, total_weight)
            only = _gain_term(criterion, s1[i], w0[i] + carrier, total, total_weight)
            rest = _gain_term(criterion, s0[i], w1[i] - carrier, total, total_weight)
            gains[i] += max(max(neither, both), max(only, rest))
    n_marked = 0
    for i in range(count):
        if not gains[i] < floor:
            bins[MARK, occupied[places[i]]] = places[i] + 1
            search["hope"] = max(search["hope"], gains[i])
            n_marked += 1
    return n_marked


@inlined
def _fetch(codes: Array, terms: Terms, start: int, i: int) -> None:
    fetch(codes, i)
    fetch(terms.weight, start + i)
    for t in range(len(terms.slot)):
        fetch(terms.slot[t], start + i)
        fetch(terms.amount[t], start + i)


@helper
def search_inside_bins(
    codes: Array,
    source: Record,
    terms: Terms,
    start: int,
    work: Work,
    split: Record,
    search: Record,
) -> None:
    """Sort the rows of the marked bins, and try a threshold between each two of their values."""
    marks, keys, items, notes = work.bins[MARK], work.keys[0], work.items[0], work.notes
    n = 0
    for i in range(len(codes)):
        items[n] = i
        n += marks[codes[i]] > 0
    for i in range(n):
        keys[i] = sort_key(read(source, as_int(terms.rows[start + items[i]])))
    sort(work.keys, work.items, n, work.buckets)

    table, running, places = work.spare, notes[RUNNING], work.bins[ORDER]
    active, has_blanks = work.active[: search["width"]], notes[BLANKS, ROWS] > 0
    count = 0
    for i in range(n):
        _fetch(codes, terms, start, items[min(i + _AHEAD, n - 1)])
        code, at = codes[items[i]], start + items[i]
        if marks[code]:  # a bin's first row: start from the sums of the bins before it
            for k in range(len(active)):
                running[active[k]] = work.table[k, marks[code] - 2] if marks[code] > 1 else 0.0
            marks[code] = 0
        running[ROWS] += 1.0
        running[WEIGHT] += terms.weight[at]
        for t in range(len(terms.slot)):
            running[terms.slot[t, at]] += terms.amount[t, at]
        if i + 1 < n and keys[i + 1] != keys[i] and codes[items[i + 1]] == code:
            for k in range(len(active)):
                table[k, count] = running[active[k]]
            places[count] = i
            count += 1
        if count == len(places) or i + 1 == n:
            for side in range(1 + has_blanks):
                j = best_in_table(table, count, side == 1, notes, work.gains, work.pers, search)
                if j >= 0:
                    left = notes[LEFT, WEIGHT] + table[WEIGHT, j]
                    blanks, total = 1 - side if has_blanks else -1, notes[TOTAL, WEIGHT]
                    low, high = key_value(keys[places[j]]), key_value(keys[places[j] + 1])
                    note_threshold(split, work.gains[j], left, blanks, low, high, total, search)
            count = 0
