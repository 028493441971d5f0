"""Ranking a table's columns, so that small nodes can be searched as kernels/lanes.py does.

Like bins, this only speeds the search up: the tree is the same without it.
"""

import numpy as np
from attrs import evolve

from ftree.core import binning
from ftree.core.binning import Bins, bin_features, blank_bins, threads_for
from ftree.core.problem import Problem
from ftree.data.table import Array, Table
from ftree.kernels import ranks, sorting
from ftree.kernels.layout import BLANK_RANK, Binned, Record
from ftree.kernels.memory import CODE, locate
from ftree.options import BuildOptions
from ftree.threads import run_each, thread_map

_CELLS_TOGETHER = 100_000


def bins_for(problem: Problem, options: BuildOptions, search: Record) -> Bins:
    """With ranks, if the search has lanes."""
    table, directions = problem.table, dict(problem.objective.monotonic)
    by_column = 8 * search["n_draws"] < len(table.columns)
    if search["lane_rows"] and options.max_bins is None:
        return _ranked(table, options.threads, by_column)
    bins = bin_features(table, directions, options.max_bins, options.threads, by_column)
    return _with_codes_for_ranks(bins) if search["lane_rows"] else bins


def _ranked(table: Table, threads: int | None, by_column: bool) -> Bins:
    n, count = len(table), threads_for(table, threads)
    sources = locate([column.values for column in table.columns])
    numbers = (sources["type"] != CODE).nonzero()[0]
    few = min(binning.FEW_VALUES, n // 8 + 1)  # with more, sorting all rows is quicker
    shift = max((n - 1).bit_length() - binning.BINS.bit_length(), 0)
    room = max(few, ((n - 1) >> shift) + 1)
    binned = blank_bins(table, sources, {}, room, by_column)
    found = np.empty((len(numbers), n), np.int32)
    size = max(min(_CELLS_TOGETHER // n, -(-len(numbers) // (1 if count == 1 else 2 * count))), 1)
    with thread_map(count) as mapper:

        def rank(first: int) -> None:
            some = slice(first, first + size)
            _rank(binned, numbers[some], few, shift, found[some])

        run_each(mapper, count, rank, range(0, len(numbers), size))
        sources = sources.copy()
        sources["address"][numbers] = found.ctypes.data + found.strides[0] * np.arange(len(found))
        sources["stride"][numbers] = found.itemsize
        laid = _with_ranks(binned, np.empty(len(binned.codes), np.uint32))

        def lay_out(part: int) -> None:
            ranks.lay_out(sources, n * part // count, n * (part + 1) // count, laid)

        run_each(mapper, count, lay_out, range(count))
    return Bins(laid, table, True)


def _rank(binned: Binned, columns: Array, few: int, shift: int, found: Array) -> None:
    """Fill in these columns' ranks and bins."""
    keys, n = np.empty(found.shape, np.int64), found.shape[1]
    given = (binned, columns, 2 ** n.bit_length() - 1, keys, found)
    scratch = sorting.sorting_space(n)
    slots, firsts = np.empty(4 << (few - 1).bit_length(), np.int32), np.empty(few, np.int64)
    ranks.rank_few(*given, keys.view(np.uint64), slots, firsts, scratch)
    unsorted = binned.columns["n_bins"][columns] == ranks.UNSORTED
    for j in unsorted.nonzero()[0].tolist():
        keys[j].sort()
    ranks.rank_sorted(*given, shift, scratch)


def _with_codes_for_ranks(bins: Bins) -> Bins:
    """Under `max_bins`, the numbers in one bin count as equal."""
    binned, blanks = bins.binned, bins.binned.columns["n_bins"].astype(bins.binned.codes.dtype)
    codes = binned.codes.reshape(-1, len(blanks), binned.column_step)
    found = np.where(codes == blanks[:, None], np.uint32(BLANK_RANK), codes)
    return evolve(bins, binned=_with_ranks(binned, found.ravel()))


def _with_ranks(binned: Binned, found: Array) -> Binned:
    """The codes follow from the ranks, so only their type is kept."""
    return binned._replace(codes=np.empty(0, binned.codes.dtype), ranks=found)
