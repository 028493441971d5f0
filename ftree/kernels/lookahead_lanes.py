"""The best tree of one or two questions for a node. See lookahead_trials.py for views and cuts.

Each side of each cut that is tried needs its own best last question. So 64 such sets of rows are
searched in one sweep along each view, each in a *lane*: a column of `member` and of every sum. The
inner loops run across the lanes, where the compiler turns them into vector instructions.
"""

from typing import NamedTuple

import numpy as np

from ftree.kernels.criteria import term
from ftree.kernels.jit import helper, inlined, kernel
from ftree.kernels.layout import FIRST, ROWS, WEIGHT, Array
from ftree.kernels.lookahead_trials import Task, find_cuts, open_trials, propose, set_ends

CHOICE = -1  # a form beside those of criteria.py: an output scores its greatest statistic, or 0
LANES = 64
BATCH = LANES // 2
_PER_GAP = 3
_FEW_STOPS = 96
_LEFT, _RIGHT = np.array([1, 0, 0, 1], np.uint8).view(np.uint16)  # a row in a cut's two lanes


class Lanes(NamedTuple):
    """One thread's scratch space. Sums and scores have the type of the task's amounts."""

    member: Array  # rows x lanes: 1 or 0
    total: Array  # a sum vector in each lane
    running: Array  # the same for the rows that a sweep has passed
    present: Array  # whether any lane has some of a statistic
    before: Array  # the score of the passed rows and of the others; zeros between uses
    after: Array
    earlier: Array  # that of the outputs before the one in hand
    leaf: Array
    best: Array
    ideal: Array
    losses: Array
    cuts: Array
    stops: Array  # the cuts at which a last question is tried, laid out likewise
    trials: Array


@helper
def _find_stops(task: Task, order: Array, most: int, cuts: Array, stops: Array) -> None:
    for view in range(len(order)):
        rows, places, kept, count = order[view], cuts[view], stops[view], np.uint64(0)
        for c in range(np.int64(places[len(places) - 1]) - 2):
            at = kept[count] = places[c + 1]
            alike = task.kinds[rows[at - 1]] == task.kinds[rows[at]]
            count += np.uint64(not (alike & (places[c + 2] - places[c] == 2)))
        n = np.int64(count)
        for s in range(most if n > most else 0):
            kept[s] = kept[(2 * s + 1) * n // (2 * most)]
        kept[len(kept) - 1] = min(n, most)


@inlined
def _add_row(task: Task, row: int, member: Array, sums: Array) -> None:
    for t in range(task.slots.shape[1]):
        slot, amount = task.slots[row, t], task.amounts[row, t]
        for j in range(LANES):
            sums[slot, j] += amount * member[row, j]


@inlined
def _score(task: Task, lanes: Lanes) -> None:
    """Score the parting of each lane's running sums from the rest, as `before` plus `after`."""
    running, total, before, after = lanes.running, lanes.total, lanes.before, lanes.after
    number = total.dtype.type  # keeps 16-bit sums from being widened
    if task.form != CHOICE:
        for k in range(FIRST, len(total)):
            for j in range(LANES):
                stat, weight = running[k, j], running[WEIGHT, j]
                before[j] += term(task.form, stat, weight)
                after[j] += term(task.form, total[k, j] - stat, total[WEIGHT, j] - weight)
        return
    for output in range(len(task.first_slot) - 1):
        for j in range(LANES if output else 0):
            lanes.earlier[j] += before[j] + after[j]
            before[j] = after[j] = 0
        for k in range(task.first_slot[output], task.first_slot[output + 1]):
            if lanes.present[k]:
                for j in range(LANES):
                    before[j] = max(before[j], running[k, j])
                    after[j] = max(after[j], number(total[k, j] - running[k, j]))
    for j in range(LANES if len(task.first_slot) > 2 else 0):
        before[j] += lanes.earlier[j]
        lanes.earlier[j] = 0


@inlined
def _keep_to_limits(task: Task, lanes: Lanes) -> None:
    """Where a side would be too small, score the lane as a leaf."""
    for k in range(len(task.floors)):
        if task.floors[k] > 0:
            floor = lanes.total.dtype.type(task.floors[k])
            for j in range(LANES):
                part = lanes.running[k, j]
                too_small = (part < floor) | (lanes.total[k, j] - part < floor)
                lanes.before[j] = lanes.leaf[j] if too_small else lanes.before[j]
                lanes.after[j] = 0 if too_small else lanes.after[j]


@helper
def _begin(task: Task, rows: Array, lanes: Lanes) -> None:
    """Sum each lane, and score it as a leaf."""
    for j in range(LANES):
        lanes.ideal[j] = 0
        for k in range(len(lanes.total)):
            lanes.total[k, j] = 0
    for row in rows:
        _add_row(task, row, lanes.member, lanes.total)
        for j in range(LANES):
            lanes.ideal[j] += task.ideal[row] * lanes.member[row, j]
    for k in range(len(lanes.total)):  # a class's lead over the other can add up to 0
        lanes.present[k] = task.signed
        for j in range(LANES):
            lanes.present[k] |= lanes.total[k, j] != 0
    _score(task, lanes)
    for j in range(LANES):
        lanes.best[j] = lanes.leaf[j] = lanes.before[j] + lanes.after[j]
        lanes.before[j] = lanes.after[j] = 0


@helper
def _sweep(task: Task, order: Array, lanes: Lanes) -> tuple[int, int]:
    """Find each lane's loss under its best question. Returns the first lane's view and place."""
    before, after, best, number = lanes.before, lanes.after, lanes.best, lanes.best.dtype.type
    _begin(task, order[0], lanes)
    lead, question = best[0], (-1, 0)
    for view in range(len(order)):
        rows, toll, at = order[view], number(task.tolls[view]), np.uint64(0)
        for stop in lanes.stops[view, : lanes.stops[view, lanes.stops.shape[1] - 1]]:
            while at < stop:
                _add_row(task, rows[at], lanes.member, lanes.running)
                at += np.uint64(1)
            _score(task, lanes)
            if not task.bounded:
                _keep_to_limits(task, lanes)
            for j in range(LANES):
                best[j] = max(best[j], number(before[j] + after[j] - toll))
                before[j] = after[j] = 0
            if best[0] > lead + task.noise:
                lead, question = best[0], (view, stop)
        for k in range(len(lanes.running)):
            for j in range(LANES):
                lanes.running[k, j] = 0
    for j in range(LANES):
        too_few = not task.bounded and lanes.total[ROWS, j] < task.min_split
        lanes.losses[j] = lanes.ideal[j] - (lanes.leaf[j] if too_few else best[j])
    return question


@helper
def _try_batch(task: Task, order: Array, batch: Array, lanes: Lanes) -> tuple[int, int]:
    sides = lanes.member.view(np.uint16)
    for j in range(len(batch)):
        rows, at = order[batch[j]["view"]], lanes.cuts[batch[j]["view"], batch[j]["cut"]]
        for row in rows[:at]:
            sides[row, j] = _LEFT
        for row in rows[at:]:
            sides[row, j] = _RIGHT
    question = _sweep(task, order, lanes)
    for j in range(len(batch)):
        batch[j]["left"] = lanes.losses[2 * j] + task.tolls[batch[j]["view"]]
        batch[j]["right"] = lanes.losses[2 * j + 1]
    return question


@kernel
def search_shallow(
    task: Task, order: Array, spread: int, budget: int, lanes: Lanes
) -> tuple[float, int, int]:
    """The least loss, with the first question's view and place, or view -1 if a leaf will do.

    Of `budget` cuts, the first `spread` are evenly spread. With none, one question is asked.
    """
    cuts, trials, n_ends = lanes.cuts, lanes.trials, 2 * len(order)
    find_cuts(task, order, cuts)
    most_stops = max(order.shape[1] // task.stride, _FEW_STOPS) if budget else order.shape[1]
    _find_stops(task, order, most_stops, cuts, lanes.stops)
    # The last end goes first, so that the first lane holds the whole node.
    n, stop = n_ends - 1, open_trials(cuts, max(spread - 1, 0), trials)
    best, view, place = np.inf, -1, 0
    while n < stop and best > task.noise:
        batch = trials[n : min(n + BATCH, stop)]
        question = _try_batch(task, order, batch, lanes)
        if n < n_ends:
            best, (view, place) = lanes.losses[0], question
            set_ends(task, cuts, best, trials)
        for trial in batch:
            if trial["left"] + trial["right"] < best - task.noise:
                best, view = trial["left"] + trial["right"], trial["view"]
                place = cuts[view, trial["cut"]]
        n += len(batch)
        room = budget - (n - n_ends + 1)
        if n == stop and room >= BATCH:
            stop = propose(task, trials, n, best, min(BATCH, room), min(_PER_GAP, room))
    return best, view, place
