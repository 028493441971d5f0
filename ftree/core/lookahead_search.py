"""The best first question of a tree of some depth, within a bound on the work.

    best(rows, depth):
        start from the best tree that is one question shallower
        for each cut that is worth a trial:
            its loss is best(left rows, depth - 1) + best(right rows, depth - 1)

The last two questions are left to a kernel.
"""

import threading
from typing import NamedTuple

import numpy as np

from ftree.data.table import Array
from ftree.kernels.lookahead_lanes import BATCH, LANES, Lanes, search_shallow
from ftree.kernels.lookahead_trials import (
    TRIAL,
    Task,
    divide,
    find_cuts,
    open_trials,
    propose,
    set_ends,
)
from ftree.threads import Mapper

_ROUND = 4  # cuts that are proposed together; the same for any number of threads
_FEWEST_TRIALS = 8
_CALL = 2_000  # a kernel call, in units of work


class Found(NamedTuple):
    """A tree's loss, and the cut at its root. `view` is -1 if a leaf will do."""

    loss: float
    view: int
    place: int


class Search:
    """A unit of `work` is one row, in one view, counted for one cut that is tried."""

    def __init__(self, task: Task, depth: int, work: float) -> None:
        self.task, self.depth, self.spaces = task, depth, threading.local()
        self.order = task.ranks.argsort().astype(np.uint16)
        # Work multiplies from level to level, so each gives up the same share of its trials.
        n_views, n = self.order.shape
        cost = n_views * max(n, min(n, 100) * task.stride) * task.amounts[0].nbytes / 2 + _CALL
        wanted = 2 * n_views + 64 if depth > 2 else 8 * n_views + 512
        self.trials = max(
            int(min(wanted, (work / cost) ** (1 / max(depth - 1, 1)))), _FEWEST_TRIALS
        )
        self.spread = self.trials // 3

    def goes_left(self, mapper: Mapper) -> tuple[int, Array] | None:
        """The first question's view and its answer for each row, unless no question helps."""
        _, view, place = self._best(self.order, self.depth, mapper)
        if view < 0:
            return None
        return view, self.task.ranks[view] <= self.task.ranks[view, self.order[view, place - 1]]

    def _best(self, order: Array, depth: int, mapper: Mapper = map) -> Found:
        task = self.task
        if depth <= 2:
            spread, budget = (_batches(each) * (depth - 1) for each in (self.spread, self.trials))
            return Found(*search_shallow(task, order, spread, budget, self._lanes()))

        best, n = self._best(order, depth - 1, mapper), 2 * len(order)
        cuts = np.empty((len(order), order.shape[1] + 2), np.uint16)
        trials = np.zeros(n + self.trials, TRIAL)
        find_cuts(task, order, cuts)
        set_ends(task, cuts, best.loss, trials)
        stop = open_trials(cuts, self.spread, trials)

        def attempt(at: int) -> Found:
            trial = trials[at]
            view, place = int(trial["view"]), int(cuts[trial["view"], trial["cut"]])
            left, right = (
                self._best(side, depth - 1).loss for side in self._sides(order, view, place)
            )
            trial["left"], trial["right"] = left + task.tolls[view], right
            return Found(trial["left"] + right, view, place)

        while n < stop and best.loss > task.noise:
            for found in mapper(attempt, range(n, stop)):
                best = found if found.loss < best.loss - task.noise else best
            n, stop = (
                stop,
                propose(task, trials, stop, best.loss, min(_ROUND, len(trials) - stop), 1),
            )
        return best

    def _sides(self, order: Array, view: int, place: int) -> list[Array]:
        sides = [np.empty(len(order) * n + 1, np.uint16) for n in (place, order.shape[1] - place)]
        divide(order, self.task.ranks[view], int(order[view, place - 1]), *sides)
        return [side[:-1].reshape(len(order), -1) for side in sides]

    def _lanes(self) -> Lanes:
        if not hasattr(self.spaces, "lanes"):
            (n_views, n), width = self.order.shape, len(self.task.floors)
            number_type = self.task.amounts.dtype
            scores = ("before", "after", "earlier", "leaf", "best", "ideal")
            self.spaces.lanes = Lanes(
                member=np.zeros((n, LANES), np.uint8),
                total=np.zeros((width, LANES), number_type),
                running=np.zeros((width, LANES), number_type),
                present=np.zeros(width, bool),
                losses=np.zeros(LANES),
                cuts=np.zeros((n_views, n + 2), np.uint16),
                stops=np.zeros((n_views, n + 2), np.uint16),
                trials=np.zeros(2 * n_views + _batches(self.trials), TRIAL),
                **{name: np.zeros(LANES, number_type) for name in scores},
            )
        return self.spaces.lanes  # type: ignore[no-any-return]


def _batches(count: int) -> int:
    """The nearest count that fills the lanes."""
    return max(round(count / BATCH), 1) * BATCH
