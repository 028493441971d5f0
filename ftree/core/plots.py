"""One thread's part in growing a tree by kernels/subtrees.py.

Its nodes go into a *plot* of limited size. When that is full they become a *piece* of the tree,
which takes far less memory, and the plot starts again with those that are yet to be split.
"""

import numpy as np

from ftree.core.assemble import Tier, fields_of
from ftree.core.frontier import UNBOUNDED, Bounds, RowsInMemory, with_own_routes
from ftree.core.harvest import Harvest, Place
from ftree.core.problem import Problem
from ftree.core.tally import Census
from ftree.data.table import Array
from ftree.kernels import subtrees
from ftree.kernels.layout import NODE, SPLIT, Summary
from ftree.kernels.request import Request
from ftree.kernels.subtrees import N_NODES, N_ROUTES, N_SUMMED, N_WAITING, Plot

_PLOT_SUMS = 2**17


class Planter:
    def __init__(
        self, frontier: RowsInMemory, problem: Problem, harvest: Harvest, idle: Array, thread: int
    ) -> None:
        self.frontier, self.tally = frontier, frontier.tally
        self.problem, self.harvest = problem, harvest
        self.thread, self.idle, self.request = thread, idle, frontier.request_for_one()
        self.room = len(frontier.spaces[thread].child_of)  # that one more split may need
        self.plot, self.number = self._new_plot(0), next(harvest.numbers)

    @property
    def is_busy(self) -> bool:
        n_nodes, n_summed, _, n_waiting = self.plot.counts.tolist()
        return bool(n_waiting or n_summed < n_nodes)

    def plant(self, node: np.void) -> Place:
        """Put a NODE record in the plot, to be grown."""
        self._make_room()
        at = int(self.plot.counts[N_NODES])
        self.plot.steered.nodes[at] = node
        self.plot.counts[N_NODES] += 1
        return self.number, at

    def work(self) -> tuple[Place, np.void] | None:
        """Grow for a while. If another thread is idle, return the largest node for it to take."""
        self._make_room()
        if not self._do(subtrees.GROW, self.request, self.thread):
            return None
        self.plot.counts[N_WAITING] -= 1
        waiting, n = self.plot.waiting, self.plot.counts[N_WAITING]
        largest, waiting[:n] = int(waiting[0]), waiting[1 : n + 1]
        return (self.number, largest), self.plot.steered.nodes[largest].copy()

    def split_together(self, fewest_rows: int) -> None:
        """Split the nodes of at least so many rows, with all threads sharing each one's columns."""
        self._do(subtrees.SUM, self.request, self.thread)
        while self.is_busy:
            self._make_room()
            waiting = self.plot.waiting[: self.plot.counts[N_WAITING]]
            sizes = self.plot.steered.nodes["n_rows"][waiting]
            if sizes.max() < fewest_rows:
                waiting[:] = waiting[np.argsort(-sizes)]
                return
            waiting[:] = waiting[np.argsort(sizes)]
            self._split_last(waiting[-1:], sizes.max(keepdims=True))

    def reap(self) -> None:
        """Make a piece of the plot's nodes."""
        plot, (n, _, n_routes, _) = self.plot, self.plot.counts.tolist()
        steered, real = [Summary(a[:n], b[:n], c[:n]) for a, b, c in (plot.steered, plot.real)]
        splits = with_own_routes(plot.splits[:n], plot.routes[:n_routes])
        fields = fields_of(Tier(Census(steered, real, None), splits), self.problem)
        self.harvest.add(self.number, fields, plot.first_child[:n])

    def _split_last(self, asked: Array, sizes: Array) -> None:
        requests, _ = self.frontier.requests(asked, sizes, Bounds(0.0, UNBOUNDED))
        self.tally.run(lambda task: self._do(subtrees.SEARCH, requests[task], task), len(requests))
        self._do(subtrees.DIVIDE, requests[0], self.thread)

    def _do(self, duty: int, request: Request, thread: int) -> bool:
        frontier, tally, space = self.frontier, self.tally, self.tally.spaces[thread]
        return subtrees.grow_waiting(
            duty,
            self.plot,
            request,
            self.idle,
            tally.y,
            (tally.steering, tally.weights),
            tally.criterion.first_slot,
            tally.criterion.record,
            frontier.bins.binned,
            tally.terms,
            space.work,
            frontier.hands[thread],
            frontier.moved,
            space.child_of,
        )

    def _new_plot(self, n_moving: int) -> Plot:
        tally = self.tally
        size = min(2 * len(tally.terms.rows), _PLOT_SUMS // tally.criterion.node_width)
        size += 2 * n_moving + self.room + 1
        steered = real = tally.blank_summary(np.empty(size, NODE))
        if tally.steering is not tally.weights:
            real = tally.blank_summary(np.empty(size, NODE))
        below = np.empty(size, SPLIT), np.empty(size, np.int64), np.empty((size, 2), np.int32)
        return Plot(steered, real, *below, np.empty(size, np.int64), np.zeros(4, np.int64))

    def _make_room(self) -> None:
        old, before = self.plot, self.number
        n_nodes, n_summed, n_routes, n = old.counts.tolist()
        if n_summed < n_nodes or max(n_nodes, n_routes) + self.room <= len(old.splits):
            return
        self.reap()
        new = self.plot = old if 2 * n + self.room < len(old.splits) else self._new_plot(n)
        self.number, moving = next(self.harvest.numbers), old.waiting[:n]
        moved = [each[moving] for each in (*old.steered, *old.real, old.splits)]
        for there, entries in zip((*new.steered, *new.real, new.splits), moved, strict=True):
            there[:n] = entries
        for at, stump in enumerate(moving.tolist()):
            self.harvest.stand_ins[before, stump] = self.number, at
        new.waiting[:n] = range(n)
        new.counts[[N_NODES, N_SUMMED, N_WAITING]], new.counts[N_ROUTES] = n, 0
