"""The bins of `max_bins`: about equally full, and the same however the rows are ordered or divided.

A column is first *sketched*: numbers that begin with the same bits share a *cell*, and as many bits
are kept as leave a few thousand cells. The sketches of a column's parts merge into exactly the
sketch of the whole. A cell that is too full to be one piece of a bin is sketched again by itself.
A bin is then a run of cells.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ftree.data.table import Array
from ftree.kernels.quantiles import fill_bins

_CELLS_PER_BIN = 64
_FEWEST_CELLS = 16_384


class Sketch(NamedTuple):
    """Each cell's least and greatest number and its rows, rising, and how many bits are dropped."""

    lows: Array
    highs: Array
    counts: Array
    dropped: int


def bins_of(values: Array, max_bins: int) -> Array:
    """The greatest number in each bin of a column that is all in memory."""
    found = sketch(values, max_bins)
    while len(ranges := crowded(found, max_bins)):
        found = refined(found, sketch(values, max_bins, ranges))
    return bins_from(found, max_bins)


def sketch(values: Array, max_bins: int, ranges: Array | None = None) -> Sketch:
    """Sketch a column's numbers, or only those in the rising (low, high) `ranges`."""
    ordered = np.sort(values).astype(np.float64, copy=False)
    ordered = ordered[: ordered.searchsorted(np.nan)]
    ordered += 0.0  # -0.0 becomes 0.0
    if ranges is not None:
        ends = ordered.searchsorted(ranges[:, 0]), ordered.searchsorted(ranges[:, 1], "right")
        ordered = np.concatenate([ordered[start:stop] for start, stop in zip(*ends, strict=True)])
    cuts, dropped = _cuts(ordered, 0, max_bins)
    return Sketch(ordered[cuts[:-1]], ordered[cuts[1:] - 1], cuts[1:] - cuts[:-1], dropped)


def merged(sketches: Sequence[Sketch], max_bins: int) -> Sketch:
    """The sketch of all the numbers that these were made from."""
    lows, highs, counts = _in_order(sketches)
    cuts, dropped = _cuts(lows, max(each.dropped for each in sketches), max_bins)
    starts = cuts[:-1]
    return Sketch(
        lows[starts], np.maximum.reduceat(highs, starts), np.add.reduceat(counts, starts), dropped
    )


def crowded(found: Sketch, max_bins: int) -> Array:
    """The ranges of the cells that hold several values, and more than half a bin's rows."""
    full = (found.lows < found.highs) & (2 * max_bins * found.counts > found.counts.sum())
    return np.array([found.lows[full], found.highs[full]]).T


def refined(coarse: Sketch, fine: Sketch) -> Sketch:
    """The coarse sketch, with the fine one's cells in place of those that they came from."""
    kept = ~np.isin(coarse.lows, fine.lows)
    rest = Sketch(coarse.lows[kept], coarse.highs[kept], coarse.counts[kept], coarse.dropped)
    return Sketch(*_in_order([rest, fine]), coarse.dropped)


def bins_from(found: Sketch, max_bins: int) -> Array:
    """The greatest number in each bin. A column of blanks has one bin."""
    if not len(found.counts):
        return np.array([np.inf])
    last = np.empty(max_bins, np.int64)
    return found.highs[last[: fill_bins(found.counts, last)]]


def edges_of(highs: Sequence[Array]) -> tuple[Array, Array]:
    """Some columns' `edges`, as kernels/bins.py takes them, and how many bins each has."""
    n_bins = np.array(list(map(len, highs)), np.int64)
    edges = np.full((len(highs), 1 << int(n_bins.max(initial=1) - 1).bit_length()), np.inf)
    for row, each in zip(edges, highs, strict=True):
        row[: len(each) - 1] = each[:-1]
    return edges, n_bins


def _cuts(ordered: Array, dropped: int, max_bins: int) -> tuple[Array, int]:
    """Where each cell starts and the last one stops, and the fewest bits that must be dropped."""
    bits, most = ordered.view(np.uint64), max(_CELLS_PER_BIN * max_bins, _FEWEST_CELLS)
    changes = bits[1:] ^ bits[:-1]
    if len(changes) >= most:
        dropped = max(dropped, int(np.partition(changes, -most)[-most]).bit_length())
    starts = np.ones(len(ordered) + 1, bool)
    np.greater_equal(changes, 1 << dropped, out=starts[1:-1])
    return starts.nonzero()[0], dropped


def _in_order(sketches: Sequence[Sketch]) -> tuple[Array, Array, Array]:
    lows, highs, counts = (np.concatenate([each[i] for each in sketches]) for i in range(3))
    order = lows.argsort(kind="stable")
    return lows[order], highs[order], counts[order]
