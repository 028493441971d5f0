"""The best thresholds in a small node, by the textbook's way: sort the rows, and try every cut.

A histogram would hold about a row in each bin, and cost more than it saves. So network.py sorts
eight columns at once, one in each lane of a vector, and they are swept here four at a time.
"""

from typing import NamedTuple

import numpy as np

from ftree.kernels.contest import (
    column_bit,
    enter_column,
    large_enough,
    quanta,
    still_open,
    takes_lead,
)
from ftree.kernels.criteria import find_gains
from ftree.kernels.jit import helper, inlined
from ftree.kernels.layout import (
    FIRST,
    LEFT,
    QUADRATIC,
    ROWS,
    TOTAL,
    WEIGHT,
    Array,
    Binned,
    Record,
    Terms,
    as_float,
    as_int,
)
from ftree.kernels.network import LANES, is_blank, sort_lanes
from ftree.kernels.thresholds import note_threshold
from ftree.kernels.vectors import four, put, spread, take, where

WORTH, GAIN, LEFT_WEIGHT = range(0, 12, 4)  # where each starts in `best`
_FEW_ROWS = 64
_RANKS = 2**14  # more than a node has cuts. A cut's worth is its merit times this, less its rank.


class Lanes(NamedTuple):
    """One thread's scratch space. Four neighbours in `table` or `gains` are one cut's lanes."""

    keys: Array
    columns: Array
    offsets: Array
    own: Array  # a table with each row's own sums
    table: Array
    gains: Array
    pers: Array
    best: Array  # four lanes each of WORTH, GAIN and LEFT_WEIGHT


@inlined
def suits_lanes(n_rows: int, column: Record, search: Record) -> bool:
    """A histogram is quicker once it has enough rows to pay for visiting its bins."""
    most = min(_FEW_ROWS + column["n_bins"] // 2, search["lane_rows"])
    return bool(n_rows <= most) and not column["unordered"]


@helper
def list_own_sums(terms: Terms, start: int, n: int, active: Array, own: Array) -> None:
    counts, weights, given = own[ROWS], own[WEIGHT], terms.weight[start:]
    for i in range(n):
        counts[i], weights[i] = 1.0, given[i]
    for k in range(FIRST, len(active)):
        sums, entry = own[k], active[k]
        for t in range(len(terms.slot)):
            slots, amounts = terms.slot[t, start:], terms.amount[t, start:]
            for i in range(n):
                sums[i] = (sums[i] if t else 0.0) + amounts[i] * (slots[i] == entry)


@inlined
def _add_up(keys: Array, n: int, mask: int, side: int, own: Array, sums: Array) -> None:
    """What each cut sends left. On side 1 that includes the blanks, which sort last."""
    put(sums, 0, spread(0.0))
    for lane in range(4 * side):
        i = n - 1
        while i >= 0 and is_blank(keys[LANES * i + lane], mask):
            sums[lane], i = sums[lane] + own[keys[LANES * i + lane] & mask], i - 1
    running = four(sums, 0)
    for i in range(n - 1):
        running = running + take(own, four(keys, LANES * i) & mask)
        put(sums, 4 * i, running)


@inlined
def _forbid(n: int, table: Array, notes: Array, gains: Array, search: Record) -> None:
    rows, n_rows, min_leaf = table[ROWS], notes[TOTAL, ROWS], search["min_leaf"]
    weights, total, min_weight = table[WEIGHT], notes[TOTAL, WEIGHT], search["min_weight"]
    for j in range(n):
        allowed = large_enough(rows[j], n_rows, min_leaf)
        allowed &= large_enough(weights[j], total, min_weight)
        gains[j] = gains[j] if allowed else -np.inf
    for k in range(FIRST, search["width"] if search["positive"] else 0):
        sums, total = table[k], notes[TOTAL, k]
        for j in range(n):
            gains[j] = gains[j] if 0.0 < sums[j] < total else -np.inf


@inlined
def _sweep(
    keys: Array, n: int, mask: int, side: int, lanes: Lanes, notes: Array, search: Record
) -> None:
    """Try every cut of four lanes, and keep the best of each."""
    table, gains, best, weights = lanes.table, lanes.gains, lanes.best, lanes.table[WEIGHT]
    # Sums that nothing will read are not made.
    limited = side == 1 or search["limited"]
    counted = search["unweighted"] and side == 0
    unread = FIRST if search["twins"] and search["criterion"] == QUADRATIC else -1
    for k in range(ROWS if limited else WEIGHT, search["width"]):
        notes[LEFT, k], sums = 0.0, table[k]
        if side == 0 and (k == ROWS or (k == WEIGHT and counted)):
            for i in range(n - 1):
                put(sums, 4 * i, spread(i + 1))
        elif k != unread:
            _add_up(keys, n, mask, side, lanes.own[k], sums)
    find_gains(table, 4 * (n - 1), notes, gains, lanes.pers, search)
    if limited:
        _forbid(4 * (n - 1), table, notes, gains, search)

    most, best_gain, best_weight = four(best, WORTH), four(best, GAIN), four(best, LEFT_WEIGHT)
    rank, per_quantum = spread(side), search["per_quantum"]
    for i in range(n - 1):
        gain, rank = four(gains, 4 * i), rank + 2.0
        between_values = (four(keys, LANES * i) ^ four(keys, LANES * (i + 1))) > mask
        worth = where(between_values, quanta(gain, per_quantum) * _RANKS - rank, spread(-np.inf))
        leads = worth > most
        most, best_gain = where(leads, worth, most), where(leads, gain, best_gain)
        best_weight = where(leads, four(weights, 4 * i), best_weight)
    put(best, WORTH, most)
    put(best, GAIN, best_gain)
    put(best, LEFT_WEIGHT, best_weight)


@helper
def search_lanes(
    places: Array,
    deck: Array,
    rows: Array,
    binned: Binned,
    lanes: Lanes,
    notes: Array,
    found: Array,
    search: Record,
) -> int:
    """Search up to eight columns, at these places in the deck. Returns how many of them vary."""
    n, bits, best, useful = len(rows), search["place_bits"], lanes.best, 0
    mask, last = (1 << bits) - 1, LANES * (n - 1)
    for lane in range(len(places)):
        lanes.columns[lane] = deck[places[lane]]
    sort_lanes(lanes.columns[: len(places)], rows, binned, bits, lanes.offsets, lanes.keys)

    for first in range(0, len(places), 4):
        keys, count, varying, blanks = lanes.keys[first:], min(4, len(places) - first), 0, False
        for lane in range(count):
            varies = keys[lane] ^ keys[last + lane] > mask
            varying += varies
            search["constant"] |= column_bit(deck[places[first + lane]]) * (not varies)
            blanks |= varies & is_blank(keys[last + lane], mask)
        useful += varying
        if not (varying and still_open(search, places[first])):
            continue
        put(best, WORTH, spread(-np.inf))
        for side in range(1 + blanks):
            _sweep(keys, n, mask, side, lanes, notes, search)

        for lane in range(count):
            place, worth = places[first + lane], best[WORTH + lane]
            beaten = worth <= (search["merit"] - 1.0) * _RANKS and not search["every_column"]
            if beaten or worth == -np.inf:
                continue
            rank, gain = as_int(-worth) & (_RANKS - 1), best[GAIN + lane]
            enter_column(search, deck[place], 0, 0)
            search["place"] = place
            if takes_lead(search, gain, as_float(rank)):
                low, high = keys[LANES * (rank // 2 - 1) + lane], keys[LANES * (rank // 2) + lane]
                missing = 1 - rank % 2 if is_blank(keys[last + lane], mask) else -1
                split, left = found[place * search["every_column"]], best[LEFT_WEIGHT + lane]
                # The values on either side are read later, for the node's winner alone.
                unread = np.nan if is_blank(high, mask) else 0.0
                note_threshold(
                    split, gain, left, missing, 0.0, unread, notes[TOTAL, WEIGHT], search
                )
                split["last_left"], split["first_right"] = rows[low & mask], rows[high & mask]
    return useful
