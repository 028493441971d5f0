"""`search: lookahead`: a shallow tree whose questions are chosen for what can be asked after them.

    grow(rows, depth):
        search for the first question of the best tree of this depth
        grow each side, one question shallower
        keep the greedy tree instead, unless this one has less loss

lookahead_scores.py says what the loss is, and lookahead_search.py how the question is found.
"""

import math
from typing import NamedTuple

import numpy as np
from attrs import evolve

from ftree.core.arrays import Arrays
from ftree.core.build import Grower
from ftree.core.edit import recounted
from ftree.core.lookahead_scores import node_losses, total_loss
from ftree.core.lookahead_search import Search
from ftree.core.lookahead_task import MOST_ROWS, sample_of, task_of
from ftree.core.nodes import Leaf, Node
from ftree.core.objective import Objective
from ftree.core.predict import reached
from ftree.core.problem import Problem
from ftree.core.tree import Tree, arrays_of
from ftree.data.table import Array, Table
from ftree.errors import FtreeError
from ftree.options import BuildOptions
from ftree.threads import Mapper, thread_count, thread_map

DEEPEST = 4
_WORK = 2e9  # for the root; see Search
_MOST_COLUMNS = 100
_MOST_CELLS = 600_000
_BETTER = 1 - 1e-9  # a loss must fall by more than rounding


class _Job(NamedTuple):
    """What all the nodes of one tree share."""

    columns: list[int]
    least_weight: float
    threads: int
    mapper: Mapper


class LookaheadGrower:
    def __init__(self, problem: Problem, options: BuildOptions) -> None:
        self.depth = _checked_depth(problem, options)
        self.problem, self.options = problem, options
        self.greedy = Grower(problem, options)

    def tree(
        self, rows: Array | None = None, *, threads: int | None = None, min_loss: float = 0.0
    ) -> Tree:
        if min_loss == math.inf:
            return self.greedy.tree(rows, min_loss=min_loss)
        rows = np.arange(len(self.problem)) if rows is None else np.asarray(rows, np.int64)
        threads = thread_count(threads or self.options.threads)
        least_weight = self.options.min_weight_fraction_leaf * self._weight(rows) * (1 - 1e-12)
        # Under a limit on the leaves, a shallower tree may beat what is left of a deeper one.
        limited = self.options.max_leaf_nodes or self.options.min_impurity_decrease
        depths = range(1, self.depth + 1) if limited else [self.depth]
        with thread_map(threads) as mapper:
            job = _Job(self._columns(rows, threads), least_weight, threads, mapper)
            roots = [self._grow(rows, depth, _WORK, job)[0] for depth in depths]
        best, problem = self.greedy.tree(rows, threads=threads), self.problem.take(rows)
        least_gain = self.options.min_impurity_decrease * self._weight(rows) * _BETTER
        criterion = self.options.criterion or problem.objective.criterion
        for root in roots:
            tree = recounted(evolve(best, root=root, features=problem.features), problem, criterion)
            tree = _within_limits(tree, problem, least_gain, self.options.max_leaf_nodes)
            best = tree if total_loss(tree, problem) < total_loss(best, problem) * _BETTER else best
        return best

    def _grow(self, rows: Array, depth: int, work: float, job: _Job) -> tuple[Node | Leaf, float]:
        weight_share = job.least_weight / self._weight(rows)
        greedy = self._greedy_tree(rows, depth, weight_share, job.threads)
        loss = total_loss(greedy, self.problem)
        stump = self._first_question(rows, depth, work, job) if depth and loss else None
        if stump is None or not isinstance(stump.root, Node):
            return greedy.root, loss
        child = reached(stump, self.problem.table, 1)[rows]
        sides = [rows[child == 1], rows[child == 2]]
        if any(
            len(side) < self.options.min_samples_leaf or self._weight(side) < job.least_weight
            for side in sides
        ):  # a sample misled the search
            return greedy.root, loss
        children, losses = zip(
            *(self._grow(side, depth - 1, work / 4 * len(side) / len(rows), job) for side in sides),
            strict=True,
        )
        if sum(losses) < loss * _BETTER:
            return Node(stump.root.split, children), sum(losses)
        return greedy.root, loss

    def _first_question(self, rows: Array, depth: int, work: float, job: _Job) -> Tree | None:
        """A tree that asks the question and no more."""
        if len(rows) < self.options.min_samples_split:
            return None
        problem, weight_share = self.problem, job.least_weight / self._weight(rows)
        width = max(len(job.columns), sum(map(len, problem.classes)) // 4)
        sample = sample_of(problem, rows, min(MOST_ROWS, _MOST_CELLS // width))
        task, columns = task_of(self.greedy, job.columns, sample, len(rows), weight_share)
        found = Search(task, depth, work).goes_left(job.mapper) if columns else None
        if found is None:
            return None
        # The greedy grower learns the answers from the one column, and so words the question in
        # its usual way: midpoints, round dates, and routes for blanks and unseen levels.
        view, goes_left = found
        answers = np.zeros((1, len(problem)))
        answers[0, sample] = goes_left
        table = Table([problem.table.columns[columns[view]]])
        lesson = Problem(
            table,
            ("left",),
            ((False, True),),
            answers,
            self.greedy.steering,
            Objective("gini"),
            has_short_thresholds=problem.has_short_thresholds,
        )
        options = BuildOptions(max_depth=1, max_bins=self.options.max_bins, threads=1)
        return Grower(lesson, options).tree(sample)

    def _greedy_tree(self, rows: Array, depth: int, weight_share: float, threads: int) -> Tree:
        """Without the limits that concern the whole tree."""
        options = evolve(
            self.options,
            max_depth=depth,
            max_leaf_nodes=None,
            min_impurity_decrease=0.0,
            min_weight_fraction_leaf=weight_share,
        )
        return self.greedy.limited_by(options).tree(rows, threads=threads)

    def _columns(self, rows: Array, threads: int) -> list[int]:
        """Those to search, beginning with the ones that gain most in a deeper greedy tree."""
        arrays = arrays_of(self._greedy_tree(rows, self.depth + 3, 0.0, threads))
        gains = np.bincount(arrays.feature, _gains(arrays), len(self.problem.features))
        return list(np.argsort(-gains, kind="stable")[:_MOST_COLUMNS].tolist())

    def _weight(self, rows: Array) -> float:
        steering = self.greedy.steering
        return len(rows) if steering is None else float(np.sort(steering[rows]).sum())


def _gains(arrays: Arrays) -> Array:
    below = np.bincount(arrays.parent[1:], arrays.loss[1:], len(arrays))
    return np.where(arrays.n_children > 0, arrays.loss - below, 0.0)


def _within_limits(
    tree: Tree, problem: Problem, least_gain: float, most_leaves: int | None
) -> Tree:
    """The best pruning that keeps to `min_impurity_decrease` and `max_leaf_nodes`."""
    arrays, losses = arrays_of(tree), node_losses(tree, problem)
    too_weak = np.maximum(_gains(arrays), 0) < least_gain

    def best(node: int, n_leaves: int) -> tuple[float, list[int]]:
        """The least loss with at most so many leaves, and the nodes that become them."""
        choices, left = [(losses[node], [node])], int(arrays.first_child[node])
        if arrays.n_children[node] and not too_weak[node]:
            most, most_right = arrays.n_leaves[left : left + 2]
            n_leaves = min(n_leaves, most + most_right)
            for count in range(max(n_leaves - most_right, 1), min(most, n_leaves - 1) + 1):
                one, two = best(left, count), best(left + 1, n_leaves - count)
                choices.append((one[0] + two[0], one[1] + two[1]))
        return min(choices[1:] or choices)

    _, leaves = best(0, most_leaves or len(arrays))
    return evolve(tree, root=arrays.collapse(np.isin(np.arange(len(arrays)), leaves)))


def _checked_depth(problem: Problem, options: BuildOptions) -> int:
    if options.max_depth is None or options.max_depth > DEEPEST:
        found = "is not set" if options.max_depth is None else f"is {options.max_depth}"
        raise FtreeError(
            f"search: lookahead needs a max_depth of at most {DEEPEST}, but it {found}. "
            "Set it, or use the greedy or guided search for a deeper tree."
        )
    refused = {
        "split: multiway": options.split == "multiway",
        "splitter: random": options.splitter == "random",
        "max_features": options.max_features not in (None, "all"),
        "monotonic_cst": bool(problem.objective.monotonic),
        "a criterion of your own for numbers": callable(options.criterion) and not problem.classes,
    }
    for name, given in refused.items():
        if given:
            raise FtreeError(
                f"search: lookahead can't be used with {name}. Leave that out, or use the greedy "
                "search."
            )
    return options.max_depth
