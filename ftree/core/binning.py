"""Coding a table's features as bins, once for all the trees that are grown on it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from attrs import frozen

from ftree.core.quantiles import bins_of, edges_of
from ftree.data.table import Array, Table
from ftree.kernels import bins
from ftree.kernels.layout import COLUMN, Binned
from ftree.kernels.memory import CODE, locate
from ftree.threads import thread_count, thread_map

# In exact growth, bins only speed the search up: the tree is the same whatever they are.
FEW_VALUES = 1024
BINS = 1023
_LARGEST_SAMPLE = 16384
_CELLS_A_BIN = 4
_WORTH_A_THREAD = 40_000  # cells
NO_RANKS = np.empty(0, np.uint32)


@frozen(eq=False)
class Bins:
    """`table` keeps alive the columns that `binned` points into."""

    binned: Binned
    table: Table
    exact: bool


def bin_features(
    table: Table,
    directions: Mapping[str, int],
    max_bins: int | None = None,
    threads: int | None = None,
    by_column: bool = False,
    highs: Sequence[Array] | None = None,
) -> Bins:
    """`by_column` lays the codes out for nodes that look at only a few of the columns.

    `highs` are the bins of the columns of numbers, if the table is a part of a larger one.
    """
    n, count = len(table), threads_for(table, threads)
    sources = locate([column.values for column in table.columns])
    has_numbers = sources["type"] != CODE
    if max_bins is None:
        edges, n_number_bins = find_edges(sources[has_numbers], n, count)
    else:
        numbers = [column.values for column in table.columns if not column.feature.has_levels]
        with thread_map(count) as mapper:
            highs = highs or list(mapper(lambda values: bins_of(values, max_bins), numbers))
        edges, n_number_bins = edges_of(highs)

    blank = blank_bins(table, sources, directions, n_number_bins, by_column)
    edge_row = np.where(has_numbers, np.cumsum(has_numbers) - 1, -1)
    rulers = np.empty(len(edges), bins.RULER)
    skips = np.empty((len(edges), _CELLS_A_BIN * edges.shape[1]), blank.codes.dtype)
    bins.make_rulers(edges, n_number_bins, rulers, skips)

    def code(part: int) -> Binned:
        size = len(blank.lows)
        binned = blank._replace(lows=np.full(size, np.inf), highs=np.full(size, -np.inf))
        tile, at = np.empty(bins.TILE), np.empty(bins.TILE, np.uint32)
        rows = n * part // count, n * (part + 1) // count
        bins.assign_bins(binned, edges, rulers, skips, edge_row, *rows, tile, at)
        return binned

    with thread_map(count) as mapper:
        for part in mapper(code, range(count)):
            np.fmin(blank.lows, part.lows, out=blank.lows)
            np.fmax(blank.highs, part.highs, out=blank.highs)
    blanks = blank.columns["first_bin"] + blank.columns["n_bins"]
    blank.lows[blanks] = blank.highs[blanks] = np.nan
    return Bins(blank, table, max_bins is None)


def threads_for(table: Table, threads: int | None) -> int:
    return min(thread_count(threads), len(table) * len(table.columns) // _WORTH_A_THREAD + 1)


def blank_bins(
    table: Table, sources: Array, directions: Mapping[str, int], room: Any, by_column: bool
) -> Binned:
    """Arrays to be filled, with `room` for the bins of each column of numbers."""
    features, n, p = [column.feature for column in table.columns], len(table), len(table.columns)
    n_bins = np.array([len(each.levels) for each in features])
    n_bins[sources["type"] != CODE] = room
    firsts, columns = [0, *(n_bins + 1).cumsum().tolist()], np.zeros(p, COLUMN)
    columns["n_bins"], columns["first_bin"] = n_bins, firsts[:-1]
    columns["unordered"] = [each.kind == "category" for each in features]
    if directions:
        columns["direction"] = [directions.get(name, 0) for name in table]
    lows = np.full(firsts[-1], np.nan)
    for each, first in zip(features, firsts, strict=False):
        if each.kind == "ordered":  # a level that no row has keeps its place too
            lows[first : first + len(each.levels)] = range(len(each.levels))
    codes = np.empty(n * p, np.uint16 if n_bins.max() < 2**16 else np.uint32)
    steps = (1, n) if by_column else (p, 1)
    return Binned(codes, NO_RANKS, *steps, columns, sources, lows, lows.copy())


def find_edges(sources: Array, n: int, threads: int) -> tuple[Array, Array]:
    """The edges of each column's bins, and how many bins it has."""
    size = min(max(n // 8, 2 * FEW_VALUES), _LARGEST_SAMPLE)
    if n > size:  # steps of the golden ratio fall in with no period
        rows = np.sort((np.arange(size) * 0.6180339887498949 % 1 * n).astype(np.int64))
    else:
        rows = np.arange(n)
    edges = np.full((len(sources), 1 << (min(FEW_VALUES, n) - 1).bit_length()), np.inf)
    n_bins = np.empty(len(sources), np.int64)
    step = max(min(-(-len(sources) // threads), 1_000_000 // len(rows)), 1)

    def choose(first: int) -> None:
        some = slice(first, first + step)
        samples = np.empty((len(sources[some]), len(rows)))
        bins.take_samples(sources[some], rows, samples)
        samples.sort()
        bins.choose_edges(samples, FEW_VALUES, BINS, edges[some], n_bins[some])

    with thread_map(threads) as mapper:
        list(mapper(choose, range(0, len(sources), step)))
    return edges, n_bins
