"""Sharing a tree's subtrees among threads."""

from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from threading import Lock

import numpy as np

from ftree.core.arrays import Arrays
from ftree.core.frontier import RowsInMemory
from ftree.core.harvest import Harvest, Place
from ftree.core.plots import Planter
from ftree.core.problem import Problem
from ftree.threads import LONGEST_WAIT

_WORTH_SHARING = 1_000_000  # cells, for threads to share the columns of the largest nodes


def grow_subtrees(frontier: RowsInMemory, problem: Problem, dice: int) -> Arrays:
    """The tree below the frontier's root."""
    frontier.nodes["dice"] = dice
    harvest = Harvest()
    frontier.tally.run(_Crew(frontier, problem, harvest).work, len(frontier.spaces))
    frontier.hands.clear()  # the tree needs their memory
    return harvest.by_level()


class _Crew:
    """The first thread starts on the root. Whenever one is idle, another leaves it a node."""

    def __init__(self, frontier: RowsInMemory, problem: Problem, harvest: Harvest) -> None:
        self.harvest, self.n_threads = harvest, len(frontier.spaces)
        self.offers: SimpleQueue[tuple[Place, np.void] | None] = SimpleQueue()
        self.idle, self.lock = np.array([self.n_threads - 1]), Lock()  # less the nodes on offer
        self.stopped = False
        self.new_planter = partial(Planter, frontier, problem, harvest, self.idle)
        self.first = self.new_planter(0)
        self.first.plant(frontier.nodes[0])
        n_rows = len(frontier.tally.terms.rows)
        if self.n_threads > 1 and n_rows * len(frontier.deck) > _WORTH_SHARING:
            self.first.split_together(3 * n_rows // (2 * self.n_threads))

    def work(self, thread: int) -> None:
        planter = None if thread else self.first
        try:
            while not (planter and self._finishes_all(planter)) and (offer := self._next_offer()):
                planter = planter or self.new_planter(thread)
                self.harvest.stand_ins[offer[0]] = planter.plant(offer[1])
        finally:  # all is grown, or Ctrl-C was pressed: either way, each thread tells the next
            self.stopped = True
            self.offers.put(None)
        if planter and not planter.is_busy:
            planter.reap()

    def _next_offer(self) -> tuple[Place, np.void] | None:
        while True:
            with suppress(Empty):
                return self.offers.get(timeout=LONGEST_WAIT)

    def _finishes_all(self, planter: Planter) -> bool:
        """Grow what is in hand. Returns whether that leaves no work for any thread."""
        while planter.is_busy and not self.stopped:
            if offer := planter.work():
                self._count_idle(-1)
                self.offers.put(offer)
        return self._count_idle(1) == self.n_threads or self.stopped

    def _count_idle(self, change: int) -> int:
        with self.lock:
            self.idle[0] += change
            return int(self.idle[0])
