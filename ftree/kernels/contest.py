"""Which candidate split wins: the limits that it must keep, and how ties are settled.

Gains are compared in whole *quanta* of about 10^-10 of the node's loss, so that gains which are
equal on paper are equal here. Among equals the column drawn first wins, then the lower *rank*.
That is a total order: the winner is the same in whatever order the candidates are tried.
"""

import numpy as np

from ftree.kernels.criteria import find_gains, term
from ftree.kernels.jit import helper, inlined
from ftree.kernels.layout import (
    BLANKS,
    FIRST,
    LEFT,
    LOGARITHMIC,
    LOWER,
    RIGHT,
    ROWS,
    SENSE,
    TOTAL,
    UPPER,
    WEIGHT,
    Array,
    Record,
)
from ftree.kernels.vectors import Vector, floor

QUANTUM = 2.0**-34


@inlined
def column_bit(column: int) -> int:
    return (column < 63) << min(column, 62)


@inlined
def enter_column(search: Record, column: int, direction: int, n_levels: int) -> None:
    """Begin on a column. `n_levels` are in the node, or 0 if the column has an order."""
    if search["every_column"]:
        search["merit"] = -np.inf
    search["column"], search["direction"] = column, direction
    search["ordered"] = n_levels == 0
    search["penalty"] = np.floor(max(n_levels - 2, 0) * search["chance"] / search["quantum"])
    search["floor"] = (search["merit"] + search["penalty"] - 1.0) * search["quantum"]


@inlined
def quanta(gain: Vector, per_quantum: float) -> Vector:
    return floor(gain * per_quantum + 0.5)


@inlined
def large_enough(left: float, total: float, least: float) -> bool:
    return (left >= least) & (total - left >= least)


@inlined
def takes_lead(search: Record, gain: float, rank: float) -> bool:
    """Whether this is the best split so far. If so, the floor rises to it."""
    merit = min(quanta(gain, search["per_quantum"]), search["flawless"]) - search["penalty"]
    rank += search["place"] * 2.0**34
    if merit > search["merit"] or (merit == search["merit"] and rank < search["rank"]):
        search["merit"], search["rank"] = merit, rank
        search["floor"] = (merit + search["penalty"] - 1.0) * search["quantum"]
        return True
    return False


@inlined
def could_win(search: Record, hope: float, place: int) -> bool:
    """Whether a column that gains at most `hope` could win. A later one must not just tie."""
    margin = 0.49 if place * 2.0**34 > search["rank"] else -1.0
    return hope >= (search["merit"] + margin) * search["quantum"] and hope > -np.inf


@inlined
def most_hopeful(hopes: Array, lead: float, search: Record) -> int:
    """The place of the next column to search, or -1. Among near equals, the first.

    `lead` is the best merit of any thread in this node, which becomes the one to beat.
    """
    if lead > search["merit"]:
        search["merit"], search["rank"] = lead, np.inf
    best, most = -1, -np.inf
    for place in range(len(hopes)):
        if hopes[place] > most and could_win(search, hopes[place], place):
            best, most = place, hopes[place] + search["quantum"]
    return best


@inlined
def still_open(search: Record, place: int) -> bool:
    """Whether a column could win at all: a later one can't beat a split that leaves no loss."""
    return bool(search["merit"] < search["flawless"] or place * 2.0**34 < search["rank"])


@inlined
def in_bounds(notes: Array, k: int, value: float) -> bool:
    return bool(notes[LOWER, k] - 1e-12 <= value <= notes[UPPER, k] + 1e-12)


@inlined
def keeps_direction(notes: Array, k: int, left: float, right: float, search: Record) -> bool:
    rises = (right - left) * search["direction"] * notes[SENSE, k] >= 0
    return rises and in_bounds(notes, k, left) and in_bounds(notes, k, right)


@helper
def best_in_table(
    table: Array, n: int, blanks_left: bool, notes: Array, gains: Array, pers: Array, search: Record
) -> int:
    """Score `n` two-way candidates, and return the one that takes the lead, or -1."""
    for k in range(search["width"]):
        notes[LEFT, k] = notes[BLANKS, k] if blanks_left else 0.0
        notes[RIGHT, k] = notes[TOTAL, k] - notes[LEFT, k]
    find_gains(table, n, notes, gains, pers, search)

    best, least = -1, search["floor"]
    for j in range(n):
        if not gains[j] >= least:
            continue
        rows = table[ROWS, j]
        allowed = large_enough(notes[LEFT, ROWS] + rows, notes[TOTAL, ROWS], search["min_leaf"])
        weight = notes[LEFT, WEIGHT] + table[WEIGHT, j]
        allowed &= large_enough(weight, notes[TOTAL, WEIGHT], search["min_weight"])
        for k in range(
            FIRST, search["width"] if allowed and (search["bounded"] or search["positive"]) else 0
        ):
            left = (notes[LEFT, k] + table[k, j]) / (notes[LEFT, WEIGHT] + table[WEIGHT, j])
            right = (notes[RIGHT, k] - table[k, j]) / (notes[RIGHT, WEIGHT] - table[WEIGHT, j])
            allowed &= not search["positive"] or min(left, right) > 0
            allowed &= not search["bounded"] or keeps_direction(notes, k, left, right, search)
        rank = 2.0 * (rows if search["ordered"] else j) + blanks_left
        if allowed and takes_lead(search, gains[j], rank):
            best, least = j, search["floor"]
    return best


@helper
def note_split(
    split: Record, kind: int, gain: float, left: float, total: float, missing: int, search: Record
) -> None:
    """Write down a two-way split that sends weight `left` to child 0.

    `missing` is -1 if the node has no blanks to learn from: they then go to the heavier child.
    """
    split["kind"], split["column"], split["n_children"] = kind, search["column"], 2
    split["gain"], split["merit"] = gain, search["merit"]
    split["missing"] = missing if missing >= 0 else 2 * left <= total
    split["unseen"] = split["n_levels"] = split["last_left"] = split["first_right"] = 0
    if search["every_column"]:
        shares = term(LOGARITHMIC, left, total) + term(LOGARITHMIC, total - left, total)
        split["information"] = -shares / total
