"""The best split of a category in one node. A blank is one more level, with the last code.

Both searches give each occupied level a child number in `bins[MARK]`, for `note_levels` to write
down as (level, child) pairs in `routes`.
"""

import numpy as np

from ftree.kernels.contest import best_in_table, in_bounds, note_split, takes_lead
from ftree.kernels.criteria import add_scores, term
from ftree.kernels.dice import roll
from ftree.kernels.histogram import drain
from ftree.kernels.jit import helper, inlined
from ftree.kernels.layout import (
    CUSTOM,
    FIRST,
    IS_MISSING,
    LEFT,
    LOGARITHMIC,
    MARK,
    MULTIWAY,
    OCCUPIED,
    ORDER,
    RIGHT,
    ROWS,
    SUBSET,
    TOTAL,
    WEIGHT,
    Array,
    Record,
    Work,
)
from ftree.kernels.sorting import sort, sort_key

FEW_LEVELS = 10  # up to this many, every subset can be tried
_ITERATIONS = 6


@helper
def _project(histogram: Array, levels: Array, active: Array, notes: Array, keys: Array) -> None:
    """Key each level by its place on the first principal component of the levels' rates."""
    axis, turned, total = notes[LEFT], notes[RIGHT], notes[TOTAL]
    for k in range(FIRST, len(active)):
        axis[k] = 1.0 / k  # any start will do that isn't at right angles to the answer
    for _ in range(_ITERATIONS):
        for k in range(FIRST, len(active)):
            turned[k] = 0.0
        for j in range(len(levels)):
            sums, place = histogram[levels[j]], 0.0
            share = sums[WEIGHT] / total[WEIGHT]
            for k in range(FIRST, len(active)):
                place += (sums[active[k]] - share * total[k]) * axis[k]
            place /= sums[WEIGHT]
            keys[j] = sort_key(place)
            for k in range(FIRST, len(active)):
                turned[k] += (sums[active[k]] - share * total[k]) * place
        longest = 1e-300
        for k in range(FIRST, len(active)):
            longest = max(longest, abs(turned[k]))
        for k in range(FIRST, len(active)):
            axis[k] = turned[k] / longest


@inlined
def search_subsets(n: int, work: Work, search: Record) -> tuple[float, float]:
    """Returns the gain and the weight of child 0, or NaN if no subset takes the lead."""
    histogram, table, notes, gains = work.histogram, work.table, work.notes, work.gains
    occupied, order, marks = work.bins[OCCUPIED, :n], work.bins[ORDER, :n], work.bins[MARK]
    active = work.active[: search["width"]]
    # With one degree of freedom and no limits, the best subset is a run of the levels by rate.
    by_rate = search["one_rate"] and search["criterion"] != CUSTOM
    try_all = n <= FEW_LEVELS and (search["limited"] or not by_rate) and not search["random"]

    for j in range(n):
        work.items[0, j] = occupied[j]
        rate = histogram[occupied[j], active[len(active) - 1]] / histogram[occupied[j], WEIGHT]
        work.keys[0, j] = sort_key(roll(search) if search["random"] else 0.0 if try_all else rate)
    if not (try_all or search["one_rate"] or search["random"]):
        _project(histogram, occupied, active, notes, work.keys[0])
    sort(work.keys, work.items, n, work.buckets)
    for j in range(n):
        order[j] = work.items[0, j]
    drain(histogram, order, active, table)

    first, count = 0, n - 1
    if try_all:  # candidate j holds the levels whose bits are set in j, and never the last
        count = 1 << (n - 1)
        for k in range(len(active)):
            subsets = work.spare[k]
            subsets[0] = 0.0
            for bit in range(n - 1):
                level, grown = (
                    table[k, bit] - (table[k, bit - 1] if bit else 0.0),
                    subsets[1 << bit :],
                )
                for j in range(1 << bit):
                    grown[j] = subsets[j] + level
        table = work.spare
    elif search["random"]:
        first, count = int(roll(search) * (n - 1)), 1
        for k in range(len(active)):
            table[k, 0] = table[k, first]
    best = best_in_table(table, count, n < 0, notes, gains, work.pers, search)
    if best < 0:
        return np.nan, np.nan
    for j in range(n):
        marks[order[j]] = 1 - ((best >> j) & 1) if try_all else j > first + best
    return gains[best], table[WEIGHT, best]


@helper
def note_subset(
    split: Record,
    gain: float,
    left: float,
    total: float,
    n: int,
    n_bins: int,
    bins: Array,
    routes: Array,
    search: Record,
) -> None:
    """Child 0 is made the lighter one, so that a level never seen here goes with most rows."""
    occupied, marks = bins[OCCUPIED], bins[MARK]
    if 2 * left > total or (2 * left == total and marks[occupied[0]] == 1):
        for j in range(n):
            marks[occupied[j]] = 1 - marks[occupied[j]]
    note_split(split, SUBSET, gain, min(left, total - left), total, 1, search)
    split["unseen"] = 1
    note_levels(split, n, n_bins, bins, routes, search)


@helper
def note_levels(
    split: Record, n: int, n_bins: int, bins: Array, routes: Array, search: Record
) -> None:
    occupied, marks = bins[OCCUPIED], bins[MARK]
    first = split["first_route"] = search["next_route"]
    split["missing"] = marks[n_bins] if occupied[n - 1] == n_bins else split["unseen"]
    count = company = 0
    for j in range(n):
        code = occupied[j]
        company += code < n_bins and marks[code] == split["missing"]
        if code < n_bins and (split["kind"] == MULTIWAY or marks[code] == 0):
            routes[first + count, 0], routes[first + count, 1] = code, marks[code]
            count += 1
        marks[code] = 0
    if company == 0 and split["n_children"] == 2:
        split["kind"], split["missing"], split["unseen"], count = IS_MISSING, 0, 1, 0
    split["n_levels"], split["low"], split["high"] = count, 0.0, 0.0
    search["next_route"] += count


@helper
def group_levels(n: int, table: Array, bins: Array, min_leaf: int, min_weight: float) -> int:
    """One child a level, but the rare ones share a child, or join the heaviest if still too few.

    The table has the levels' running sums. Returns the number of children.
    """
    occupied, marks = bins[OCCUPIED], bins[MARK]
    n_children, heaviest, most, rare_rows, rare_weight = 0, 0, 0.0, 0.0, 0.0
    for j in range(n):
        rows = table[ROWS, j] - (table[ROWS, j - 1] if j else 0.0)
        weight = table[WEIGHT, j] - (table[WEIGHT, j - 1] if j else 0.0)
        if rows < min_leaf or weight < min_weight:
            marks[occupied[j]], rare_rows, rare_weight = n, rare_rows + rows, rare_weight + weight
            continue
        if weight > most:
            heaviest, most = n_children, weight
        marks[occupied[j]] = n_children
        n_children += 1
    enough = rare_rows >= min_leaf and rare_weight >= min_weight
    for j in range(n):
        if marks[occupied[j]] == n:
            marks[occupied[j]] = n_children if enough else heaviest
    return n_children + enough


@helper
def note_multiway(split: Record, gain: float, weights: Array, total: float, search: Record) -> None:
    """`weights` are the children's. A level never seen here goes to the heaviest."""
    note_split(split, MULTIWAY, gain, total, total, 0, search)
    heaviest, information = 0, 0.0
    for child in range(len(weights)):
        heaviest = child if weights[child] > weights[heaviest] else heaviest
        information -= term(LOGARITHMIC, weights[child], total) / total
    split["n_children"], split["unseen"], split["information"] = len(weights), heaviest, information


@inlined
def search_multiway(n: int, work: Work, split: Record, search: Record) -> bool:
    """Returns whether the split takes the lead."""
    table, children, notes, gains = work.table, work.spare, work.notes, work.gains
    occupied, marks = work.bins[OCCUPIED, :n], work.bins[MARK]
    drain(work.histogram, occupied, work.active[: search["width"]], table)
    n_children = group_levels(n, table, work.bins, search["min_leaf"], search["min_weight"])
    allowed = n_children > 1
    for k in range(search["width"]):
        notes[LEFT, k] = 0.0
        for child in range(n):
            children[k, child] = gains[child] = 0.0
        for j in range(n):
            children[k, marks[occupied[j]]] += table[k, j] - (table[k, j - 1] if j else 0.0)
        for child in range(n_children if k >= FIRST else 0):
            value = children[k, child] / children[WEIGHT, child]
            allowed &= not search["positive"] or value > 0
            allowed &= not search["bounded"] or in_bounds(notes, k, value)
    add_scores(children, n_children, notes[LEFT], 1.0, notes, gains, search)
    gain = -search["score"]
    for child in range(n_children):
        gain += gains[child]
    if allowed and takes_lead(search, gain, 0.0):
        note_multiway(split, gain, children[WEIGHT, :n_children], notes[TOTAL, WEIGHT], search)
        return True
    for code in occupied:
        marks[code] = 0
    return False
