"""The best split of each node by absolute error. Its arguments are those of search.py.

A column's rows are sorted, by value or by their level's median, and every cut is tried. That is
slow, so the first round only notes each column's hope, and the second searches the hopeful ones.
"""

from typing import NamedTuple

import numpy as np

from ftree.kernels.columns import cut_at_random
from ftree.kernels.contest import (
    enter_column,
    in_bounds,
    keeps_direction,
    large_enough,
    most_hopeful,
    still_open,
    takes_lead,
)
from ftree.kernels.dice import deal, roll
from ftree.kernels.histogram import drain, fill, gather, list_codes
from ftree.kernels.jit import helper, inlined, kernel
from ftree.kernels.layout import (
    FIRST,
    MARK,
    OCCUPIED,
    ORDER,
    ROWS,
    TOTAL,
    WEIGHT,
    Array,
    Binned,
    Record,
    Summary,
    Terms,
    Work,
    as_int,
)
from ftree.kernels.levels import group_levels, note_levels, note_multiway, note_subset
from ftree.kernels.median_bounds import Guesses, choose_guesses, find_least_losses
from ftree.kernels.medians import VALUE, Ranked, add_losses, group_medians
from ftree.kernels.memory import read
from ftree.kernels.request import Hand, Request, enter_node
from ftree.kernels.sorting import BLANK_KEY, key_value, sort, sort_key
from ftree.kernels.thresholds import note_threshold


class Sweep(NamedTuple):
    """Scratch space. Index 0 of `losses` and `medians` is for left sides, and 1 for right sides."""

    links: Array
    orders: Array
    losses: Array
    medians: Array  # 2 x outputs x rows


@helper
def _best_cut(
    n: int,
    moved: int,
    only: int,
    start: int,
    weights: Array,
    ranked: Ranked,
    work: Work,
    sweep: Sweep,
    search: Record,
) -> tuple[int, float, float]:
    """Try the cuts of the `n` sorted rows, with the last `moved` (the blanks) put in front.

    Returns how many others go left (0 if no cut takes the lead), the gain and the left weight.
    """
    keys, orders, losses = work.keys[0], sweep.orders[:, :n], sweep.losses
    for i in range(n):
        orders[0, i] = orders[1, n - 1 - i] = work.items[0, i - moved + n * (i < moved)]
        losses[0, i] = losses[1, i] = 0.0
    for output in range(len(ranked.rank)):
        rank, ladder = ranked.rank[output, start:], ranked.ladder[output, start:]
        for side in range(2):
            add_losses(
                sweep.orders[side, :n],
                rank,
                ladder,
                sweep.links,
                losses[side],
                sweep.medians[side, output],
            )
    best, best_gain, best_left, left = 0, 0.0, 0.0, 0.0
    for i in range(1, n):
        left += weights[start + orders[0, i - 1]]
        gain = -search["score"] - losses[0, i] - losses[1, n - i]
        if gain < search["floor"] or i <= moved or keys[i - moved - 1] == keys[i - moved]:
            continue
        allowed = large_enough(i, n, search["min_leaf"]) and (only == 0 or only == i)
        allowed &= large_enough(left, work.notes[TOTAL, WEIGHT], search["min_weight"])
        for output in range(len(ranked.rank) if search["bounded"] else 0):
            low, high = sweep.medians[0, output, i], sweep.medians[1, output, n - i]
            allowed &= keeps_direction(work.notes, FIRST + output, low, high, search)
        if allowed and takes_lead(search, gain, 2.0 * (i - moved) + (moved > 0)):
            best, best_gain, best_left = i - moved, gain, left
    return best, best_gain, best_left


@helper
def _search_levels(
    codes: Array,
    n: int,
    n_bins: int,
    start: int,
    terms: Terms,
    ranked: Ranked,
    work: Work,
    sweep: Sweep,
    routes: Array,
    split: Record,
    search: Record,
) -> None:
    occupied, marks, middles = work.bins[OCCUPIED, :n], work.bins[MARK], work.bins[ORDER]
    table, total = work.table, work.notes[TOTAL, WEIGHT]
    limits = (search["min_leaf"], search["min_weight"]) if search["multiway"] else (1, 0.0)
    n_groups = group_levels(n, table, work.bins, *limits)
    weights, counts = work.spare[WEIGHT], work.spare[ROWS]
    for group in range(n):
        weights[group] = 0.0
    for j in range(n):
        weights[marks[occupied[j]]] += table[WEIGHT, j] - (table[WEIGHT, j - 1] if j else 0.0)
    gain, allowed = -search["score"], search["multiway"] and n_groups > 1
    for output in range(len(ranked.rank) if n_groups > 1 else 0):
        rank, ladder = ranked.rank[output, start:], ranked.ladder[output, start:]
        gain -= group_medians(
            codes, marks, rank, ladder, weights[:n_groups], sweep.orders[0], counts, middles
        )
        if search["multiway"]:
            for group in range(n_groups if search["bounded"] else 0):
                allowed &= in_bounds(work.notes, FIRST + output, ladder[middles[group], VALUE])
            continue
        for j in range(n):  # levels with equal medians stay apart, in the order of their codes
            work.keys[0, j] = sort_key(
                roll(search) if search["random"] else ladder[middles[j], VALUE]
            )
            work.items[0, j] = j
        sort(work.keys, work.items, n, work.buckets)
        only, last = 0, int(roll(search) * (n - 1)) if search["random"] else -1
        for place in range(n):
            j = work.items[0, place]
            middles[j] = place
            only += (place <= last) * int(table[ROWS, j] - (table[ROWS, j - 1] if j else 0.0))
        for i in range(len(codes)):
            work.keys[0, i], work.items[0, i] = middles[marks[codes[i]]], i
        sort(work.keys, work.items, len(codes), work.buckets)
        cut, subset_gain, left = _best_cut(
            len(codes), 0, only, start, terms.weight, ranked, work, sweep, search
        )
        if cut:
            for j in range(n):
                marks[occupied[j]] = middles[j] >= work.keys[0, cut]
            note_subset(split, subset_gain, left, total, n, n_bins, work.bins, routes, search)
            for j in range(n):
                marks[occupied[j]] = j
    if allowed and takes_lead(search, gain, 0.0):
        note_multiway(split, gain, weights[:n_groups], total, search)
        note_levels(split, n, n_bins, work.bins, routes, search)
    for code in occupied:
        marks[code] = 0


@inlined
def _search_column(
    number: int,
    codes: Array,
    start: int,
    binned: Binned,
    terms: Terms,
    ranked: Ranked,
    work: Work,
    sweep: Sweep,
    values: Array,
    routes: Array,
    split: Record,
    search: Record,
) -> bool:
    """Returns whether the column varies in the node."""
    column, source = binned.columns[number], binned.sources[number]
    keys, n = work.keys[0], len(codes)
    rows, n_bins, occupied = terms.rows[start : start + n], column["n_bins"], work.bins[OCCUPIED]
    if column["unordered"]:
        fill(work.histogram, codes, terms, start, 0)
        count = list_codes(codes, n_bins + 1, work.bitmap, occupied)
        drain(work.histogram, occupied[:count], work.active[: search["width"]], work.table)
        enter_column(search, number, 0, count)
        _search_levels(
            codes, count, n_bins, start, terms, ranked, work, sweep, routes, split, search
        )
        return count > 1

    lows, highs = binned.lows[column["first_bin"] :], binned.highs[column["first_bin"] :]
    cut = cut_at_random(codes, rows, binned, number, values, search) if search["random"] else np.nan
    n_blanks, raw = 0, search["exact"] and not search["random"]
    for i in range(n):
        blank = codes[i] == (2 if search["random"] else n_bins)
        key = sort_key(read(source, as_int(rows[i]))) if raw else as_int(codes[i])
        keys[i], work.items[0, i] = BLANK_KEY if blank else key, i
        n_blanks += blank
    sort(work.keys, work.items, n, work.buckets)
    if keys[0] == keys[n - 1]:
        return False
    enter_column(search, number, column["direction"], 0)
    for side in range(1 + (n_blanks > 0)):
        i, gain, left = _best_cut(
            n, side * n_blanks, 0, start, terms.weight, ranked, work, sweep, search
        )
        if i:
            low, high = cut, cut
            if keys[i] == BLANK_KEY:
                high = np.nan
            elif raw:
                low, high = key_value(keys[i - 1]), key_value(keys[i])
            elif not search["random"]:
                low, high = highs[keys[i - 1]], lows[keys[i]]
            blanks, total = 1 - side if n_blanks else -1, work.notes[TOTAL, WEIGHT]
            note_threshold(split, gain, left, blanks, low, high, total, search)
    return True


@kernel
def search_nodes_by_medians(
    request: Request,
    summary: Summary,
    targets: Array,
    binned: Binned,
    terms: Terms,
    work: Work,
    hand: Hand,
    ranked: Ranked,
    sweep: Sweep,
    guesses: Guesses,
) -> None:
    search, deck, hopes = hand.searches[0], hand.deck[: len(request.deck)], hand.hopes
    search["next_route"] = request.first_route
    for number in range(len(request.asked)):
        at = request.asked[number]
        node, found = summary.nodes[at], request.found[number, request.first_slot :]
        start, rows = node["start"], terms.rows[node["start"] : node["stop"]]
        enter_node(at, summary, targets[0], request, work.notes, work.active, search)
        search["score"] = -node["loss"]
        for place in range(len(deck)):
            deck[place] = request.deck[place]
        thorough = search["every_column"] or search["random"] or len(rows) == 2
        if not thorough:
            choose_guesses(
                ranked, start, len(rows), work.notes[TOTAL, WEIGHT], guesses, work.items[0]
            )
        # A hope must not fall short of a gain that rounding has pushed up.
        rounding = len(rows) * work.notes[TOTAL, WEIGHT] * len(ranked.rank) * 2.0**-49
        turn = dealt = useful = 0
        again = False
        while not hand.abandoned[0]:
            if turn == dealt and not again:
                dealt = deal(deck, dealt, useful, search)
                again, losses = turn == dealt, hopes[turn:dealt]
                for j in range(len(losses)):
                    losses[j] = np.nan
                if not (thorough or again):
                    find_least_losses(deck[turn:dealt], rows, binned, work, hand, guesses, losses)
            if again:
                place = most_hopeful(hopes[:dealt], request.lead[number], search)
                if place < 0:
                    break
            else:
                place, turn = turn, turn + 1
                if hopes[place] == hopes[place]:
                    hopes[place] = node["loss"] - max(hopes[place] - rounding, 0.0)
                    useful += 1
                    continue
            search["place"], hopes[place] = place, -np.inf
            if still_open(search, place):
                gather(binned, rows, deck[place : place + 1], hand.gathered)
                useful += _search_column(
                    deck[place],
                    hand.gathered[: len(rows)],
                    start,
                    binned,
                    terms,
                    ranked,
                    work,
                    sweep,
                    hand.values,
                    request.routes,
                    found[place * search["every_column"]],
                    search,
                )
                request.lead[number] = max(request.lead[number], search["merit"])
