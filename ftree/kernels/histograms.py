"""The steps of sums.py and search.py, taken apart so that machines can add up in between.

`histograms` is nodes x every column's bins x a sum vector. `sizes` are the nodes' rows on all
machines, and `nodes` have the ranges of this machine's.
"""

import numpy as np

from ftree.kernels.columns import cut_at_random, search_histogram
from ftree.kernels.dice import BLOCK, deal
from ftree.kernels.histogram import PADDING, fill, gather, list_occupied
from ftree.kernels.jit import helper, kernel
from ftree.kernels.layout import FIRST, OCCUPIED, Array, Binned, Summary, Terms, Work
from ftree.kernels.request import Request, enter_node
from ftree.kernels.sums import add_up, find_loss, measure

TILE = 4096  # rows that are summed together, so that their terms stay in the cache


@kernel
def measure_nodes(
    nodes: Array, extent: Array, rows: Array, y: Array, weights: Array, targets: Array
) -> None:
    for at in range(len(nodes)):
        measure(nodes[at], extent[at], rows, y, weights, targets[0])


@kernel
def sum_nodes(
    summary: Summary,
    sizes: Array,
    y: Array,
    weights: Array,
    first_slot: Array,
    targets: Array,
    rows: Array,
    tile: Terms,
    tile_sums: Array,
    counts: Array,
    binned: Binned,
    deck: Array,
    gathered: Array,
    histograms: Array,
) -> None:
    """Sum measured nodes' rows: all together, and by the bins of each column in `deck`.

    The bins go to `counts`, which has one integer for each class, unless that is empty.
    """
    for at in range(len(sizes)):
        node, extent, sums = summary.nodes[at], summary.extent[at], summary.sums[at]
        start, stop = node["start"], node["stop"]
        for first in range(start, max(stop, start + 1), TILE):  # even an empty node gets its scale
            n = min(TILE, stop - first)
            for i in range(n):
                tile.rows[i] = rows[first + i]
            node["start"], node["stop"] = 0, n
            add_up(node, extent, sizes[at], y, weights, first_slot, targets[0], tile, tile_sums)
            for k in range(len(sums)):
                sums[k], tile_sums[k] = sums[k] + tile_sums[k], 0.0
            for drawn in range(0, len(deck), BLOCK):
                block = deck[drawn : drawn + BLOCK]
                gather(binned, tile.rows[:n], block, gathered)
                for j in range(len(block)):
                    column, codes = binned.columns[block[j]], gathered[j * (n + PADDING) :][:n]
                    if counts.size:
                        cells, slots = counts[at, column["first_bin"] :], tile.slot[0]
                        for i in range(n):
                            cells[codes[i], slots[i] - FIRST] += np.uint32(1)
                    else:
                        fill(histograms[at, column["first_bin"] :], codes, tile, 0, 0)


@kernel
def find_losses(summary: Summary, targets: Array, argument: Array) -> None:
    for at in range(len(summary.nodes)):
        find_loss(summary.nodes[at], summary.extent[at], targets[0], summary.sums[at], argument)


@helper
def _load(summed: Array, bins: Array, codes: Array, histogram: Array) -> bool:
    """Add these bins to the histogram under their codes, unless all have the same one."""
    varies = False
    for j in range(len(bins)):
        varies |= codes[j] != codes[0]
    for j in range(len(bins) if varies else 0):
        for k in range(summed.shape[1]):
            histogram[codes[j], k] += summed[bins[j], k]
    return varies


@kernel
def search_histograms(
    request: Request,
    summary: Summary,
    targets: Array,
    binned: Binned,
    histograms: Array,
    work: Work,
    codes: Array,
    deck: Array,
    values: Array,
    searches: Array,
) -> None:
    """As `search_nodes`, draw for draw, with one histogram for each asked node."""
    search, occupied = searches[0], work.bins[OCCUPIED]
    for number in range(len(request.asked)):
        at = request.asked[number]
        enter_node(at, summary, targets[0], request, work.notes, work.active, search)
        for j in range(len(deck)):
            deck[j] = request.deck[j]
        dealt = useful = 0
        for place in range(len(deck)):
            if place == dealt:
                dealt = deal(deck, dealt, useful, search)
            if place == dealt:
                break
            column = binned.columns[deck[place]]
            n_bins, first = column["n_bins"], column["first_bin"]
            summed, lows, highs = (
                histograms[number, first:],
                binned.lows[first:],
                binned.highs[first:],
            )
            n = list_occupied(summed, n_bins + 1, occupied)
            for j in range(n):
                codes[j] = occupied[j]
            if search["random"] and not column["unordered"]:  # a bin stands for its rows
                cut = cut_at_random(codes[:n], occupied, binned, deck[place], values, search)
                values[0] = values[1] = cut
                n_bins, lows, highs = 2, values, values
            if _load(summed, occupied[:n], codes, work.histogram):
                n = list_occupied(work.histogram, n_bins + 1, occupied)
                split = request.found[number, place * search["every_column"]]
                search["place"], useful = place, useful + 1
                search_histogram(
                    n, n_bins, column, deck[place], lows, highs, work, request.routes, split, search
                )
