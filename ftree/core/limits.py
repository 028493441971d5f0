"""The limits that depend on what was split above: least gain, most leaves, and monotonic bounds."""

import heapq
from collections.abc import Sequence
from typing import Any

import numpy as np

from ftree.core.arrays import Arrays
from ftree.core.assemble import estimates_of
from ftree.core.frontier import UNBOUNDED, Bounds
from ftree.core.monotonic import child_bounds, sense_of
from ftree.core.problem import Problem
from ftree.core.tally import Census
from ftree.data.table import Array
from ftree.kernels.layout import THRESHOLD, WEIGHT
from ftree.options import BuildOptions


class Limits:
    """Follows one growing tree down, a depth at a time."""

    def __init__(self, options: BuildOptions, problem: Problem) -> None:
        self.options, self.classes, self.directions = options, problem.classes, None
        if by_name := dict(problem.objective.monotonic):
            self.directions = np.array([by_name.get(name, 0) for name in problem.table])
        self.root_weight = 0.0
        self.priority: Any = np.inf
        self.sure: Any = True
        self.made = np.empty(0)
        self.above: tuple[Array, Array, Array] | None = None

    @property
    def in_force(self) -> bool:
        options = self.options
        return self.directions is not None or bool(
            options.max_leaf_nodes
            or options.min_impurity_decrease
            or options.min_weight_fraction_leaf
        )

    def bounds(self, census: Census) -> Bounds:
        self.root_weight = self.root_weight or float(census.steered.sums[0, WEIGHT])
        min_weight = self.options.min_weight_fraction_leaf * self.root_weight * (1 - 1e-12)
        return Bounds(min_weight, self._ranges(census))

    def _ranges(self, census: Census) -> Array:
        if self.directions is None:
            return UNBOUNDED
        values = estimates_of(census.steered, census.medians, self.classes)
        sense = sense_of(self.classes, values.shape[1])
        if self.above is None:
            self.ranges = np.array([[-np.inf], [np.inf]]) * np.ones((1, 2, values.shape[1]))
        else:
            self.ranges = child_bounds(*self.above, sense, values)
        bounds = np.concatenate(
            [self.ranges, np.broadcast_to(sense, values.shape)[:, None]], axis=1
        )
        if self.classes:
            return bounds
        # A custom criterion's sums of squares are free.
        return np.concatenate(
            [bounds, np.broadcast_to([[-np.inf], [np.inf], [0]], bounds.shape)], axis=2
        )

    def apply(self, census: Census, splits: Array) -> None:
        """Cancel the splits that a limit forbids."""
        options, nodes = self.options, census.steered.nodes
        if options.min_impurity_decrease:
            decrease = splits["gain"] * nodes["unit"] / self.root_weight
            splits[decrease < options.min_impurity_decrease * (1 - 1e-9)] = 0
        if options.max_leaf_nodes:
            # Best first reaches a split no sooner than the weakest on its path. If enough others
            # come before that, it never will.
            priority = np.minimum(self.priority, urgency(splits["gain"] * nodes["unit"]))
            # Only a two-way split is sure to fit while there is any room left.
            sure = self.sure & (splits["n_children"] == 2)
            made = np.append(self.made, priority[sure])
            self.made = np.sort(made)[::-1][: options.max_leaf_nodes]
            if len(self.made) == options.max_leaf_nodes:
                splits[priority < self.made[-1]] = 0
            self.priority = np.repeat(priority, splits["n_children"])
            self.sure = np.repeat(sure, splits["n_children"])
        if self.directions is not None:
            direction = self.directions[splits["column"]] * (splits["kind"] == THRESHOLD)
            self.above = self.ranges, splits["n_children"], direction


def urgency(gains: Array) -> Array:
    """Gains rounded to 36 bits, so that those equal on paper are equal here."""
    mantissa, exponent = np.frexp(np.maximum(gains, 0))
    return np.asarray(np.ldexp(np.round(mantissa * 2**36), exponent - 36))


def best_first(arrays: Arrays, gains: Sequence[float], most_leaves: int) -> Arrays:
    """Keep the splits that are made by always splitting the leaf with the greatest gain."""
    unsplit, n_leaves, waiting = np.ones(len(arrays), bool), 1, [(0.0, 0)]
    while waiting:
        _, node = heapq.heappop(waiting)
        count, first = int(arrays.n_children[node]), int(arrays.first_child[node])
        if count and n_leaves + count - 1 <= most_leaves:
            unsplit[node], n_leaves = False, n_leaves + count - 1
            for child in range(first, first + count):
                heapq.heappush(waiting, (-gains[child], child))
    return arrays.collapse(unsplit)
