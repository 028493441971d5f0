"""Which cuts of a node are worth trying, when each try means searching both children.

A *view* is one way to order the rows, and a node is an `order`: views x its rows, sorted by each
view. A *cut* sends left the rows before some place in a view. Those tried so far are TRIAL records,
linked from left to right within each view. More rows never have less loss, so no cut between two
trials can beat the first's left loss plus the second's right loss. Of the gaps that this leaves
open, the likeliest to hide a better cut are tried first.
"""

from typing import NamedTuple

import numpy as np

from ftree.kernels.jit import helper, kernel
from ftree.kernels.layout import Array

TRIAL = np.dtype(
    [
        ("view", np.int64),
        ("cut", np.int64),  # its number among the view's cuts
        ("next", np.int64),  # the view's next trial; 0 after the last
        ("left", np.float64),  # the least loss found on each side; the left includes the toll
        ("right", np.float64),
        ("doubt", np.float64),  # that a better cut lies between this trial and the next
    ]
)


class Task(NamedTuple):
    """Some rows to search. Sums over them are exact, so that their order can't show."""

    ranks: Array  # views x rows
    tolls: Array  # added to the loss for each question on a view
    slots: Array  # rows x terms: the entries of a sum vector that a row adds to ...
    amounts: Array  # ... and how much
    ideal: Array  # a row's score in a leaf of its own; loss is ideal less score
    kinds: Array  # equal for neighbours that a last question gains nothing by parting
    first_slot: Array  # of each output's statistics
    form: int  # of the score
    signed: bool  # some amounts are below 0
    stride: int  # scoring costs as much as adding this many rows, and is done no more often
    floors: Array  # the least sum vector of a leaf, where above 0
    min_split: int
    bounded: bool  # more rows never have less loss, since no limit gets in the way
    grain: float  # a small but real difference in loss
    noise: float  # one that is only rounding


@kernel
def divide(order: Array, ranks: Array, last_left: int, left: Array, right: Array) -> None:
    """Fill the orders of a cut's two sides. Both are flat, with one place to spare."""
    i = j = np.uint64(0)
    for view in range(len(order)):
        for row in order[view]:
            left[i] = right[j] = row
            goes_left = ranks[row] <= ranks[last_left]
            i, j = i + np.uint64(goes_left), j + np.uint64(not goes_left)


@helper
def _fewest_rows(task: Task, rows: Array, first: int, step: int) -> int:
    """How many rows, from one end, make up a leaf that the limits allow."""
    fewest = 1
    for k in range(len(task.floors)):
        count, total = 0, 0.0
        while total < task.floors[k] and count < len(rows):
            row = rows[first + step * count]
            for t in range(task.slots.shape[1]):
                total += task.amounts[row, t] * (task.slots[row, t] == k)
            count += 1
        fewest = max(fewest, count)
    return fewest


@kernel
def find_cuts(task: Task, order: Array, cuts: Array) -> None:
    """List each view's allowed places, and both its ends. The last column gets their count."""
    n = order.shape[1]
    for view in range(len(order)):
        rows, ranks, places = order[view], task.ranks[view], cuts[view]
        first = _fewest_rows(task, rows, 0, 1) if n >= task.min_split else n
        places[0], count = 0, np.uint64(1)
        for at in range(first, n + 1 - _fewest_rows(task, rows, n - 1, -1)):
            places[count] = at
            count += np.uint64(ranks[rows[at - 1]] != ranks[rows[at]])
        places[count], places[len(places) - 1] = n, count + 1


@kernel
def set_ends(task: Task, cuts: Array, whole: float, trials: Array) -> None:
    """The first trials are each view's two ends, where one side has all the rows and their loss."""
    for view in range(len(cuts)):
        first, last = trials[2 * view], trials[2 * view + 1]
        first["left"], first["right"] = task.tolls[view], whole
        last["left"], last["right"] = task.tolls[view] + whole, 0.0


@kernel
def open_trials(cuts: Array, count: int, trials: Array) -> int:
    """Add up to `count` cuts, evenly spread, to the ends. Returns how many trials there are."""
    n = 2 * len(cuts)
    for view in range(len(cuts)):
        first, last = trials[2 * view], trials[2 * view + 1]
        first["view"], first["cut"], first["next"] = view, 0, 2 * view + 1
        last["view"], last["cut"], last["next"] = view, cuts[view, cuts.shape[1] - 1] - 1, 0
        share = -(-(count + 2 * len(cuts) - n) // (len(cuts) - view))
        n = _subdivide(trials, n, 2 * view, share)
    return n


@helper
def _subdivide(trials: Array, n: int, at: int, count: int) -> int:
    before = trials[at]
    span = trials[before["next"]]["cut"] - before["cut"]
    count = min(count, span - 1)
    for i in range(count):
        new = trials[n + i]
        new["view"], new["cut"] = before["view"], before["cut"] + span * (count - i) // (count + 1)
        new["next"], before["next"] = before["next"], n + i
    return n + count


@kernel
def propose(task: Task, trials: Array, n: int, best: float, count: int, per_gap: int) -> int:
    """Add up to `count` cuts to the `n` that were tried. Returns how many trials there are."""
    best -= task.noise
    for at in range(n):
        one, two = trials[at], trials[trials[at]["next"]]
        bound, one["doubt"] = one["left"] + two["right"] if task.bounded else 0.0, np.inf
        if one["next"] and two["cut"] - one["cut"] > 1 and bound < best:
            # Take the loss for a random walk from one trial to the next. This is, but for a factor,
            # minus the logarithm of the chance that it dips a grain below the best.
            first, second = one["left"] + one["right"], two["left"] + two["right"]
            slack = max(two["left"] - one["left"] + one["right"] - two["right"], task.noise)
            one["doubt"] = (first - best + task.grain) * (second - best + task.grain) / slack
    stop = n
    while stop < n + count:
        pick = 0
        for at in range(n):
            pick = at if trials[at]["doubt"] < trials[pick]["doubt"] else pick
        if trials[pick]["doubt"] == np.inf:
            break
        trials[pick]["doubt"] = np.inf
        stop = _subdivide(trials, stop, pick, min(per_gap, n + count - stop))
    return stop
