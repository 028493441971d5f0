"""Growing a tree: the textbook algorithm, with all the nodes of one depth taken together.

    grow(rows):
        if the rows are pure, or too few, or too deep: make a leaf
        find each column's best split, and choose the best of those
        divide the rows, and grow each part

A `Frontier` holds the rows and does the arithmetic; this module makes the decisions.
kernels/subtrees.py takes the same steps a node at a time, which is quicker where it is possible.
"""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from ftree.core.arrays import Arrays, spans
from ftree.core.assemble import Tier, fields_of, joined
from ftree.core.bags import row_counts, seed_of
from ftree.core.criterion import criterion_for
from ftree.core.frontier import Frontier, RowsInMemory, with_own_routes
from ftree.core.limits import Limits, best_first, urgency
from ftree.core.monotonic import bounded
from ftree.core.problem import Problem, pose
from ftree.core.ranking import bins_for
from ftree.core.settings import lane_rows_for, search_settings, set_min_loss
from ftree.core.steering import steering_weights
from ftree.core.subtrees import grow_subtrees
from ftree.core.tally import Tally
from ftree.core.tree import Bag, Tree
from ftree.core.walk import unfold
from ftree.data.table import Array
from ftree.kernels.choice import choose_each
from ftree.kernels.dice import child_dice, root_dice
from ftree.kernels.layout import SPLIT
from ftree.kernels.subtrees import worth_asking
from ftree.options import BuildOptions
from ftree.rules import parse
from ftree.threads import Mapper, aside, thread_count, thread_map

Tiers = tuple[Tier, ...]
_WORTH_A_THREAD, _LONG_WORK = 15_000, 2_000_000  # cells at the root


class Level(NamedTuple):
    depth: int
    dice: Array | int  # what seeds each node's random draws


def build(data: Any, target: Any, **options: Any) -> Tree:
    """Grow a tree, without pruning. The options are those of `ftree.options.BuildOptions`."""
    from ftree.core.searches import grower_for  # the other searches build on this module

    settings = parse(BuildOptions, options)
    return grower_for(pose(data, target, settings), settings).tree()


def grow(frontier: Frontier, limits: Limits, seed: int) -> Tiers:
    """The nodes of each depth, from the root down."""
    settings = frontier.settings[0]

    def step(level: Level) -> tuple[list[Level], Callable[[tuple[Tiers, ...]], Tiers]]:
        census = frontier.census()
        nodes = census.steered.nodes
        nodes["depth"], nodes["dice"] = level
        asked = np.flatnonzero(worth_asking(nodes, settings))

        splits, routes = np.zeros(len(nodes), SPLIT), np.empty((0, 2), np.int32)
        if len(asked):
            candidates, routes = frontier.search(census, asked, limits.bounds(census))
            choose_each(candidates, bool(settings["every_column"]), asked, splits)
            limits.apply(census, splits)
        tier = Tier(census, with_own_routes(splits, routes))

        if not (counts := splits["n_children"]).any():
            return [], lambda _: (tier,)
        frontier.divide(census, tier.splits)
        dice = child_dice(nodes["dice"].repeat(counts), spans(np.zeros_like(counts), counts))
        return [Level(level.depth + 1, dice)], lambda below: (tier, *below[0])

    return unfold(Level(0, root_dice(seed)), step)


def grow_tree(frontier: Frontier, problem: Problem, options: BuildOptions, seed: int) -> Tree:
    """Where no node depends on another, a kernel takes the same steps without Python's help.

    Of the problem, only names and types are read.
    """
    limits = Limits(options, problem)
    if isinstance(frontier, RowsInMemory) and frontier.suits_subtrees and not limits.in_force:
        return tree_of(grow_subtrees(frontier, problem, root_dice(seed)), problem)

    nodes = joined(grow(frontier, limits, seed))
    arrays = Arrays(**fields_of(nodes, problem))
    if options.max_leaf_nodes:
        gains = urgency(nodes.splits.records["gain"] * nodes.census.steered.nodes["unit"])
        arrays = best_first(arrays, gains.tolist(), options.max_leaf_nodes)
    return tree_of(bounded(arrays, problem.features, problem.classes, problem.objective), problem)


def tree_of(arrays: Arrays, problem: Problem) -> Tree:
    classes = problem.classes[0] if len(problem.classes) == 1 else problem.classes
    return Tree(
        arrays, problem.targets, classes, problem.features, problem.objective, schema=problem.schema
    )


class Grower:
    """A problem with its features binned, from which trees grow on any of its rows."""

    def __init__(self, problem: Problem, options: BuildOptions) -> None:
        self.problem, self.options, self.features = problem, options, problem.features
        objective = problem.objective
        given: Any = options.criterion or objective.criterion
        self.criterion = criterion_for(given, problem.classes, len(problem.y))
        self.steering = steering_weights(objective, problem.classes, problem.y, problem.weights)
        lane_rows = lane_rows_for(options, problem, self.criterion)
        self.search = search_settings(options, problem, lane_rows)
        self.bins = bins_for(problem, options, self.search[0])

    def limited_by(self, options: BuildOptions) -> "Grower":
        """A grower on the same bins, for options that differ in their limits alone."""
        other, lane_rows = copy.copy(self), int(self.search["lane_rows"][0])
        other.options, other.search = options, search_settings(options, self.problem, lane_rows)
        return other

    def frontier(
        self,
        rows: Array | None = None,
        mapper: Mapper = map,
        threads: int = 1,
        search: Array | None = None,
        copies: Array | None = None,
    ) -> RowsInMemory:
        """Some rows at a root. `copies` says how many times each of the problem's rows counts."""
        weights, steering = self.problem.weights, self.steering
        steering = None if steering is weights else steering
        if copies is not None:
            weights = copies if weights is None else copies * weights
            steering = None if steering is None else copies * steering
        rows = np.arange(len(self.problem), dtype=np.uint32) if rows is None else rows
        columns = self.bins.binned.columns
        threads = min(threads, len(rows) * len(columns) // _WORTH_A_THREAD + 1)
        most_bins = int(columns["n_bins"].max())
        tally = Tally(
            self.criterion, rows, self.problem.y, weights, steering, most_bins, mapper, threads
        )
        return RowsInMemory(tally, self.bins, self.search if search is None else search)

    def tree(
        self, rows: Array | None = None, *, threads: int | None = None, min_loss: float = 0.0
    ) -> Tree:
        count = thread_count(threads or self.options.threads)

        def work() -> Tree:
            with thread_map(count) as mapper:
                search = set_min_loss(self.search, min_loss)
                return self._grown(
                    self.options.seed, rows=rows, mapper=mapper, threads=count, search=search
                )

        return aside(work) if len(self.problem) * len(self.features) > _LONG_WORK else work()

    def bagged_tree(self, bag: Bag) -> Tree:
        copies = row_counts(bag, len(self.problem))
        rows = np.flatnonzero(copies > 0)
        tree = self._grown(seed_of(bag), rows=rows, copies=copies.astype(np.float64))
        return evolve(tree, bag=bag)

    def _grown(self, seed: int, **root: Any) -> Tree:
        tree = grow_tree(self.frontier(**root), self.problem, self.options, seed)
        self.criterion.check()
        return tree
