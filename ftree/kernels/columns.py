"""The best split of one column in one node: sum its rows by bin, and search the histogram."""

import numpy as np

from ftree.kernels.contest import enter_column
from ftree.kernels.dice import random_cut
from ftree.kernels.histogram import list_codes, list_occupied, measure_travel, sum_by_bin
from ftree.kernels.jit import helper, inlined
from ftree.kernels.layout import (
    MARK,
    OCCUPIED,
    TOTAL,
    WEIGHT,
    Array,
    Binned,
    Record,
    Terms,
    Work,
    as_int,
)
from ftree.kernels.levels import note_levels, note_subset, search_multiway, search_subsets
from ftree.kernels.memory import read
from ftree.kernels.thresholds import search_between_bins, search_inside_bins


@inlined
def search_histogram(
    n: int,
    n_bins: int,
    column: Record,
    number: int,
    lows: Array,
    highs: Array,
    work: Work,
    routes: Array,
    split: Record,
    search: Record,
) -> int:
    """Search the `n` occupied bins and empty them. Returns how many are marked for sorting."""
    unordered = column["unordered"] and n > 1
    enter_column(search, number, column["direction"], n if unordered else 0)
    if not unordered:
        return search_between_bins(n, n_bins, lows, highs, work, split, search)
    if search["multiway"]:
        if search_multiway(n, work, split, search):
            note_levels(split, n, n_bins, work.bins, routes, search)
        return 0
    gain, left = search_subsets(n, work, search)
    if gain == gain:
        total = work.notes[TOTAL, WEIGHT]
        note_subset(split, gain, left, total, n, n_bins, work.bins, routes, search)
    return 0


@helper
def cut_at_random(
    codes: Array, rows: Array, binned: Binned, number: int, values: Array, search: Record
) -> float:
    """Draw a threshold, and recode the rows as 0 (left), 1 (right) or 2 (blank)."""
    column = binned.columns[number]
    lows, highs = binned.lows[column["first_bin"] :], binned.highs[column["first_bin"] :]
    least, greatest = np.inf, -np.inf
    for i in range(len(codes)):
        if codes[i] == column["n_bins"]:
            values[i] = np.nan
            continue
        raw = search["exact"] and lows[codes[i]] < highs[codes[i]]
        values[i] = read(binned.sources[number], as_int(rows[i])) if raw else highs[codes[i]]
        least, greatest = min(least, values[i]), max(greatest, values[i])
    cut = random_cut(least, greatest, search) if least < greatest else greatest
    for i in range(0 if search["exact"] else len(codes)):
        if values[i] > cut and lows[codes[i]] <= cut:  # a bin can't be divided without raw values
            cut = least if values[i] == greatest else values[i]
    for i in range(len(codes)):
        codes[i] = (values[i] > cut) + 2 * (values[i] != values[i])
    return cut


@helper
def _constant(source: Record, rows: Array) -> bool:
    first, same = read(source, as_int(rows[0])), 1
    while same < len(rows) and read(source, as_int(rows[same])) == first:
        same += 1
    return same == len(rows)


@inlined
def search_column(
    number: int,
    codes: Array,
    start: int,
    thorough: bool,
    binned: Binned,
    terms: Terms,
    work: Work,
    values: Array,
    routes: Array,
    split: Record,
    search: Record,
) -> bool:
    """Returns whether the column varies in the node. Unless `thorough`, no rows are sorted."""
    column, source, occupied = binned.columns[number], binned.sources[number], work.bins[OCCUPIED]
    rows, n_bins = terms.rows[start : start + len(codes)], column["n_bins"]
    lows, highs = binned.lows[column["first_bin"] :], binned.highs[column["first_bin"] :]
    if search["random"] and not column["unordered"]:
        values[0] = values[1] = cut_at_random(codes, rows, binned, number, values, search)
        n_bins, lows, highs = 2, values, values
    same = 1
    while same < len(codes) and codes[same] == codes[0]:
        same += 1
    several = search["exact"] and lows[codes[0]] < highs[codes[0]]
    if same == len(codes) and (not several or _constant(source, rows)):
        return False
    sum_by_bin(work.histogram, codes, n_bins + 1, terms, start, work.items[1], search)
    search["measured"] = thorough and search["worth_measuring"]
    if search["measured"]:
        measure_travel(work.travel[: n_bins + 1], codes, terms, start, work.notes)
    if len(rows) < n_bins // 2:
        n = list_codes(codes, n_bins + 1, work.bitmap, occupied)
    else:
        n = list_occupied(work.histogram, n_bins + 1, occupied)
    if search_histogram(n, n_bins, column, number, lows, highs, work, routes, split, search):
        if thorough:
            search_inside_bins(codes, source, terms, start, work, split, search)
        for j in range(n):
            work.bins[MARK, occupied[j]] = 0
    return True
