"""Numbers to bin codes.

`samples` has a row of values for each column. `edges` has, for each column, the greatest value of
each bin but the last, padded with infinity to a power of two.

To shorten the search among the edges, their range is cut into equal *cells*. For each cell, `skips`
has a number of edges that all lie below it.
"""

import numpy as np

from ftree.kernels.jit import inlined, kernel
from ftree.kernels.layout import Array, Binned, Record
from ftree.kernels.memory import read

TILE = 512  # rows that are coded together, so that they stay in the cache
# Where a column's cells start, how many fit in a unit, and among how many bins a cell may choose.
RULER = np.dtype([("start", np.float64), ("scale", np.float64), ("choices", np.int64)])


@kernel
def take_samples(sources: Array, rows: Array, samples: Array) -> None:
    for column in range(len(sources)):
        for i in range(len(rows)):
            samples[column, i] = read(sources[column], rows[i])


@kernel
def choose_edges(samples: Array, few: int, most: int, edges: Array, n_bins: Array) -> None:
    """From sorted samples: a bin for each value if there are `few`, else `most` of equal count."""
    for column in range(len(samples)):
        values = samples[column]
        n = distinct = 0
        while n < len(values) and values[n] == values[n]:
            distinct += n == 0 or values[n] != values[n - 1]
            n += 1
        count = start = before = run = 0
        while run < n:
            stop = run + 1
            while stop < n and values[stop] == values[run]:
                stop += 1
            # A bin ends before a run of equal values that would overfill it.
            full = distinct <= few or (stop - start) * (most - count) > n - start
            if run > start and full:
                # Values that the sample missed join the rarer neighbour. A common value is best
                # left alone in its bin, which then never needs sorting.
                is_commoner = stop - run > run - before
                just_below = np.nextafter(values[run], -np.inf)
                edges[column, count] = just_below if is_commoner else values[run - 1]
                count, start = count + 1, run
            before, run = run, stop
        n_bins[column] = count + 1


@inlined
def _cell(value: float, start: float, scale: float, last: float) -> np.int32:
    place = (value - start) * scale
    place = place if place > 0.0 else 0.0  # also for NaN, which an endless range gives
    return np.int32(place if place < last else last)


@kernel
def make_rulers(edges: Array, n_bins: Array, rulers: Array, skips: Array) -> None:
    for column in range(len(edges)):
        mine, below, ruler, n = edges[column], skips[column], rulers[column], n_bins[column] - 1
        start, scale = mine[0], len(below) / (mine[max(n - 1, 0)] - mine[0])
        choices, count = 1, 0
        for cell in range(len(below)):
            below[cell] = count
            while count < n and _cell(mine[count], start, scale, len(below) - 1.0) == cell:
                count += 1
            while choices <= count - below[cell]:
                choices *= 2
        for cell in range(len(below)):  # no search may run past the end
            below[cell] = min(below[cell], len(mine) - choices)
        ruler["start"], ruler["scale"], ruler["choices"] = start, scale, choices


@inlined
def _find_bins(values: Array, edges: Array, ruler: Record, skips: Array, at: Array) -> None:
    start, scale, step = ruler["start"], ruler["scale"], ruler["choices"]
    for i in range(len(values)):
        at[i] = _cell(values[i], start, scale, len(skips) - 1.0)
    for i in range(len(values)):
        at[i] = skips[at[i]]
    while step > 1:  # a binary search without branches, for all rows in step
        step //= 2
        probes = edges[step - 1 :]
        for i in range(len(values)):
            at[i] += step * (probes[at[i]] < values[i])


@kernel
def assign_bins(
    binned: Binned,
    edges: Array,
    rulers: Array,
    skips: Array,
    edge_row: Array,
    start: int,
    stop: int,
    tile: Array,
    at: Array,
) -> None:
    """Code some rows, and widen each bin to its values. Levels are their own codes."""
    for first in range(start, stop, TILE):
        n = min(TILE, stop - first)
        for column in range(len(binned.columns)):
            source, n_bins = binned.sources[column], binned.columns[column]["n_bins"]
            for i in range(n):
                tile[i] = read(source, first + i)
            row = edge_row[column]
            if row < 0:
                for i in range(n):
                    at[i] = np.uint32(tile[i] if tile[i] == tile[i] else 0.0)
            else:
                _find_bins(tile[:n], edges[row], rulers[row], skips[row], at)
            lows = binned.lows[binned.columns[column]["first_bin"] :]
            highs = binned.highs[binned.columns[column]["first_bin"] :]
            codes = binned.codes[first * binned.row_step + column * binned.column_step :]
            for i in range(n):
                value, code = tile[i], at[i]
                lows[code] = value if value < lows[code] else lows[code]
                highs[code] = value if value > highs[code] else highs[code]
                codes[i * binned.row_step] = code if value == value else n_bins
