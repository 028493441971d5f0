"""Summing the rows of nodes, for growing a tree and for refitting one."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ftree.core.criterion import Criterion
from ftree.core.workspace import Workspace
from ftree.data.table import Array
from ftree.kernels.layout import ABSOLUTE, Summary, Terms
from ftree.kernels.medians import Ranked, find_medians
from ftree.kernels.sums import summarise
from ftree.threads import Mapper, run_each

WORTH_A_THREAD = 60_000  # cells
NODE_COST = 25  # what a node costs beyond its rows, in rows
_NO_WEIGHTS = np.empty(0)


class Census(NamedTuple):
    """Some nodes' rows summed by the weights that steer splits, and by the user's own."""

    steered: Summary
    real: Summary
    medians: Array | None


class Tally:
    """Some rows in an order of their own, so that each node is a range of them."""

    def __init__(
        self,
        criterion: Criterion,
        rows: Array,
        y: Array,
        weights: Array | None,
        steering: Array | None,
        most_bins: int = 0,
        mapper: Mapper = map,
        threads: int = 1,
    ) -> None:
        self.criterion, self.y, self.mapper = criterion, y, mapper
        self.weights = _NO_WEIGHTS if weights is None else weights
        self.steering = self.weights if steering is None else steering
        n, shape = len(rows), (criterion.n_terms, len(rows))
        self.terms = Terms(
            rows.astype(np.uint32), np.empty(n), np.empty(shape, np.uint32), np.empty(shape)
        )
        self.spaces = [Workspace(criterion, n, most_bins) for _ in range(threads)]
        self.ranked = None
        if criterion.form == ABSOLUTE:
            self.ranked = Ranked(np.empty(shape, np.uint32), np.empty((*shape, 3)))

    def census(self, nodes: Array) -> Census:
        """Sum these NODE records' ranges, and leave their rows' terms ready for a search."""
        if self.steering is self.weights:
            steered = real = self._summed(nodes, self.weights)
        else:
            real = self._summed(nodes.copy(), self.weights)
            steered = self._summed(nodes, self.steering)
        if (ranked := self.ranked) is None:
            return Census(steered, real, None)
        medians = np.empty((len(nodes), len(self.y)))
        self.by_rows(
            nodes,
            lambda space, first, last: find_medians(
                first, last, steered, self.y, self.terms, ranked, space.work, medians
            ),
        )
        return Census(steered, real, medians)

    def blank_summary(self, nodes: Array) -> Summary:
        n = len(nodes)
        return Summary(
            nodes, np.empty((n, 2, len(self.y))), np.empty((n, self.criterion.node_width))
        )

    def _summed(self, nodes: Array, weights: Array) -> Summary:
        summary = self.blank_summary(nodes)
        given = (summary, self.y, weights, self.criterion.first_slot, self.criterion.record)
        self.by_rows(
            nodes,
            lambda space, first, last: summarise(first, last, *given, self.terms, space.work.notes),
        )
        return summary

    def by_rows(self, nodes: Array, work: Callable[[Workspace, int, int], None]) -> None:
        """Share the nodes among the threads, so that each gets about as many rows."""
        if len(self.spaces) == 1:
            return work(self.spaces[0], 0, len(nodes))
        sizes = nodes["stop"] - nodes["start"] + NODE_COST
        parts = even_parts(sizes, len(self.spaces) if 2 * sizes.sum() > WORTH_A_THREAD else 1)
        return self.run(lambda task: work(self.spaces[task], *parts[task]), len(parts))

    def run(self, task: Callable[[int], object], count: int) -> None:
        run_each(self.mapper, count, task, range(count))


def even_parts(costs: Array, count: int) -> list[tuple[int, int]]:
    """Up to `count` ranges of about equal cost."""
    middles = np.cumsum(costs) - costs / 2
    cuts = np.searchsorted(middles, costs.sum() * np.arange(count + 1) / count).tolist()
    return [(first, last) for first, last in pairwise(cuts) if first < last]
