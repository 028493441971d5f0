"""The most that a column could gain by absolute error, for far less work than its search.

A side's loss is the least, over all guesses m, of its rows' sum of w |y - m|. Take some *guesses*
from the least target to the greatest. Between two neighbours, each row's |y - m| is at least y - m
or m - y, whichever is right at the further of the two. That sum is a straight line, and so is least
at a guess. Its values at the guesses are sums over rows, which bins can hold.
"""

from typing import NamedTuple

import numpy as np

from ftree.kernels.histogram import PADDING, gather, list_codes
from ftree.kernels.jit import helper, inlined
from ftree.kernels.layout import MARK, OCCUPIED, ORDER, Array, Binned, Work, as_float, as_int
from ftree.kernels.medians import MASS, VALUE, Ranked
from ftree.kernels.network import LANES, is_blank, sort_lanes
from ftree.kernels.request import Hand
from ftree.kernels.vectors import four, least, put, smaller, spread

MOST_GUESSES = 32
_MANY_ROWS = 400  # from here up, gains are small enough to need the most guesses
_SIGNS = np.repeat([1.0, -1.0], MOST_GUESSES)


class Guesses(NamedTuple):
    """One thread's scratch space. The histogram is all zeros between columns."""

    values: Array  # outputs x guesses
    totals: Array  # the same for all the node's rows summed
    rows: Array  # outputs x rows x (weight, target, where its signs start in `_SIGNS`)
    own: Array  # outputs x rows x guesses, in a node that is small enough for lanes
    histogram: Array  # bins x guesses
    running: Array
    losses: Array  # the blanks' side x (left, right) x how many bins go left


@inlined
def _count(n_rows: int) -> int:
    return MOST_GUESSES if n_rows >= _MANY_ROWS else min((n_rows + 3) & -4, MOST_GUESSES // 2)


@inlined
def _add_row(rows: Array, i: int, values: Array, count: int, sums: Array) -> None:
    weight, target, signs = rows[i, 0], rows[i, 1], _SIGNS[as_int(rows[i, 2]) :]
    for guess in range(0, count, 4):
        loss = (target - four(values, guess)) * weight * four(signs, guess)
        put(sums, guess, four(sums, guess) + loss)


@helper
def choose_guesses(
    ranked: Ranked, start: int, n: int, weight: float, guesses: Guesses, signs_at: Array
) -> None:
    """Space them evenly by weight, but leave none unused while the rows last."""
    count = _count(n)
    for output in range(len(ranked.rank)):
        ladder, rows = ranked.ladder[output, start:], guesses.rows[output]
        values, totals = guesses.values[output], guesses.totals[output]
        rank, below = 0, ladder[0, MASS]
        for guess in range(count):
            previous, share = rank, weight * (guess / (count - 1))
            while guess and rank < n - count + guess and (rank == previous or below < share):
                rank += 1
                below += ladder[rank, MASS]
            values[guess], totals[guess] = ladder[rank, VALUE], 0.0
        lower = 0
        for rank in range(n):
            value = ladder[rank, VALUE]
            while lower < count - 2 and values[lower + 1] <= value:
                lower += 1
            signs_at[rank] = lower + 2 * (value - values[lower] > values[lower + 1] - value)
        for i in range(n):
            rank = ranked.rank[output, start + i]
            rows[i, 0], rows[i, 1] = ladder[rank, MASS], ladder[rank, VALUE]
            rows[i, 2] = MOST_GUESSES - signs_at[rank]
            _add_row(rows, i, values, count, totals)
        for i in range(n if n <= guesses.own.shape[1] else 0):
            own = guesses.own[output, i]
            for guess in range(0, count, 4):
                put(own, guess, spread(0.0))
            _add_row(rows, i, values, count, own)


@helper
def _sweep(
    cells: Array,
    order: Array,
    count: int,
    output: int,
    kept: float,
    guesses: Guesses,
    losses: Array,
) -> None:
    """Move bins or rows to the left one by one, and add up each side's least loss."""
    running, totals, lefts, rights = guesses.running, guesses.totals[output], losses[0], losses[1]
    for guess in range(0, count, 4):
        put(running, guess, spread(0.0))
    for j in range(len(order)):
        cell = cells[order[j]]
        left = right = spread(np.inf)
        for guess in range(0, count, 4):
            sums = four(running, guess) + four(cell, guess)
            put(running, guess, sums)
            put(cell, guess, four(cell, guess) * kept)
            left, right = smaller(left, sums), smaller(right, four(totals, guess) - sums)
        lefts[j] = max(least(left), 0.0) + (lefts[j] if output else 0.0)
        rights[j] = max(least(right), 0.0) + (rights[j] if output else 0.0)


@helper
def least_in_lane(keys: Array, n: int, mask: int, guesses: Guesses, order: Array) -> float:
    """No threshold leaves less loss than this. NaN if the sorted rows are all alike."""
    found, losses, n_blanks = np.inf, guesses.losses[0], 0
    if keys[0] ^ keys[LANES * (n - 1)] <= mask:
        return np.nan
    while is_blank(keys[LANES * (n - 1 - n_blanks)], mask):
        n_blanks += 1
    for side in range(1 + (n_blanks > 0)):
        moved = side * n_blanks
        for i in range(n):
            order[i] = keys[LANES * (i - moved + n * (i < moved))] & mask
        for output in range(len(guesses.own)):
            _sweep(guesses.own[output], order[: n - 1], _count(n), output, 1.0, guesses, losses)
        for i in range(n - 1 - moved):
            between_values = keys[LANES * i] ^ keys[LANES * (i + 1)] > mask
            loss = losses[0, moved + i] + losses[1, moved + i]
            found = min(found, loss if between_values else np.inf)
    return as_float(found)


@helper
def least_in_bins(
    codes: Array, n_bins: int, lows: Array, highs: Array, guesses: Guesses, work: Work
) -> float:
    """The same from a histogram. NaN if all rows are in one bin.

    `lows` are the same as `highs` where a threshold can't fall inside a bin.
    """
    count, occupied, sizes = _count(len(codes)), work.bins[OCCUPIED], work.bins[MARK]
    n = list_codes(codes, n_bins + 1, work.bitmap, occupied)
    if n == 1:
        return np.nan
    n_sides = 1 + (occupied[n - 1] == n_bins)
    for j in range(n if n_sides == 2 else 0):  # on side 1 the blanks come first
        work.bins[ORDER, j] = occupied[j - 1] if j else n_bins
    for output in range(len(guesses.rows)):
        values, rows = guesses.values[output], guesses.rows[output]
        for i in range(len(codes)):
            sizes[codes[i]] += output == 0
            _add_row(rows, i, values, count, guesses.histogram[codes[i]])
        for side in range(n_sides):
            order, kept = work.bins[ORDER if side else OCCUPIED, :n], n_sides - 1.0 - side
            _sweep(guesses.histogram, order, count, output, kept, guesses, guesses.losses[side])

    found = np.inf
    for side in range(n_sides):
        order, before = work.bins[ORDER if side else OCCUPIED], 0.0
        lefts, rights = guesses.losses[side, 0], guesses.losses[side, 1]
        for j in range(n):
            # A cut inside a bin loses no less than if the bin's rows were on neither side.
            inside = (sizes[order[j]] > 1) & (lows[order[j]] < highs[order[j]])
            found, before = min(found, (before if inside else lefts[j]) + rights[j]), lefts[j]
    for j in range(n):
        sizes[occupied[j]] = 0
    return as_float(found)


@helper
def find_least_losses(
    columns: Array,
    rows: Array,
    binned: Binned,
    work: Work,
    hand: Hand,
    guesses: Guesses,
    found: Array,
) -> None:
    """Each column's least loss, or NaN if only a full search can tell."""
    search, lanes, n = hand.searches[0], hand.lanes, len(rows)
    in_lanes, mask = n <= search["lane_rows"], (1 << search["place_bits"]) - 1
    first = stop = 0
    for j in range(len(columns)):
        column, lane = binned.columns[columns[j]], j % LANES
        if in_lanes and lane == 0:
            sort_lanes(columns[j:], rows, binned, search["place_bits"], lanes.offsets, lanes.keys)
        if not in_lanes and j == stop:
            first, stop = j, j + gather(binned, rows, columns[j:], hand.gathered)
        if column["unordered"]:
            found[j] = np.nan
        elif in_lanes:
            found[j] = least_in_lane(lanes.keys[lane:], n, mask, guesses, work.items[0])
        else:
            highs = binned.highs[column["first_bin"] :]
            lows = binned.lows[column["first_bin"] :] if search["exact"] else highs
            codes = hand.gathered[(j - first) * (n + PADDING) :][:n]
            found[j] = least_in_bins(codes, column["n_bins"], lows, highs, guesses, work)
