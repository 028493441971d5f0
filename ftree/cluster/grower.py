"""Trees, folds and forests on parts, by the grower and the pruning that one machine uses."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
from attrs import evolve

from ftree.cluster import shards, tasks
from ftree.cluster.coding import coded, posed, rows_as
from ftree.cluster.dealing import Dealer, Picked, RowSignatures, compute_signatures
from ftree.cluster.frontier import RowsOnWorkers
from ftree.cluster.meter import Meter
from ftree.cluster.parts import Parts
from ftree.cluster.reading import Part
from ftree.cluster.screening import add_by_position
from ftree.cluster.tasks import Future
from ftree.core.bags import seed_of
from ftree.core.build import grow_tree
from ftree.core.forest import for_forest
from ftree.core.held_out import Measure
from ftree.core.problem import Problem
from ftree.core.sampling_units import format_copies_note
from ftree.core.settings import set_min_loss
from ftree.core.tree import Bag, Tree
from ftree.data.table import Array
from ftree.errors import FtreeError, warn
from ftree.options import BuildOptions, FitOptions
from ftree.threads import thread_map

PASSES = 2  # over the parts, before any tree grows
USUAL_BINS = 255  # with the code of a blank, they fit in a byte
_TREES_AT_ONCE = 4  # so that workers have something to do while the client decides


def for_cluster[Options: BuildOptions](options: Options) -> Options:
    """The options with their bins. One that needs a node's rows in one place is refused."""
    refused = {
        "criterion: absolute_error": options.criterion == "absolute_error",
        f"search: {options.search}": options.search != "greedy",
        "pruning.metric: auc": isinstance(options, FitOptions) and options.pruning.metric == "auc",
        "group": getattr(options, "group", None) is not None,
        "time": getattr(options, "time", None) is not None,
    }
    if names := [name for name, is_set in refused.items() if is_set]:
        raise FtreeError(
            f"Data in parts on a cluster can't be used with {' or '.join(names)}, which needs the "
            "rows in one place. Leave that out, or use data that fits in memory."
        )
    return evolve(options, max_bins=options.max_bins or USUAL_BINS)


class GrowerOnCluster:
    """A problem whose rows the workers keep as bin codes, from which any number of trees grow."""

    def __init__(
        self,
        parts: Parts,
        options: BuildOptions,
        meter: Meter,
        *,
        screen: bool,
        forest: bool = False,
    ) -> None:
        self.parts, problem, highs = posed(parts, options, meter, screen)
        self.reports_copies = screen
        options = for_forest(options, problem) if forest else options
        self.coded, self.problem = coded(self.parts, problem, highs, options, meter)
        self.client, self.options, self.meter = parts.client, options, meter

    def tree(self, rows: Picked | None = None, min_loss: float = 0.0) -> Tree:
        masks = [] if rows is None else [rows.masks(self.coded.sizes)]
        places = tasks.each(self.client, shards.planted, self.coded.shards, *masks)
        return self._grown(places, self.options.seed, min_loss)

    def bagged_tree(self, bag: Bag) -> Tree:
        first_rows = list(accumulate(self.coded.sizes[:-1], initial=0))
        task = partial(shards.bagged, bag, len(self.parts))
        places = tasks.each(self.client, task, self.coded.shards, first_rows)
        return evolve(self._grown(places, seed_of(bag)), bag=bag)

    def side_by_side(self, task: Callable[[Any], Tree], each: Iterable[Any]) -> list[Tree]:
        with thread_map(_TREES_AT_ONCE) as mapper:
            return list(mapper(task, each))

    def folds(self, count: int) -> list[tuple[Picked, Picked]]:
        return self._dealer().folds(count)

    def holdout(self, fraction: float) -> tuple[Picked, Picked]:
        return self._dealer().holdout(fraction)

    def measure_tree(self, measure: Measure, tree: Tree, test: Picked) -> Array:
        return self._measure_trees(measure, [tree], [test])[0]

    def measure_folds(
        self, measure: Measure, folds: Sequence[tuple[Picked, Picked]], min_loss: float
    ) -> list[Array]:
        trains, tests = zip(*folds, strict=True)
        trees = self.side_by_side(partial(self.tree, min_loss=min_loss), trains)
        return self._measure_trees(measure, trees, tests)

    def _measure_trees(
        self,
        measure: Callable[[Tree, Problem], Array],
        trees: Sequence[Tree],
        tests: Sequence[Picked],
    ) -> list[Array]:
        """Each tree's measure of its test rows, read anew since a threshold may cut a bin."""
        parts = self.parts
        masks = zip(*(test.masks(parts.sizes) for test in tests), strict=True)
        names = {feature.name for tree in trees for feature in tree.used_features}
        task = partial(_measured, measure, self.problem, parts.reader.weights)
        models = [tasks.sent(self.client, tuple(trees))] * len(parts.sizes)
        steps = parts.each(sorted(names), task, models, list(map(list, masks)))
        found: list[Array] = parts.total(steps, add_by_position)
        return found

    def _grown(self, places: list[Future], seed: int, min_loss: float = 0.0) -> Tree:
        frontier = RowsOnWorkers(self.coded, places, self.options.max_depth, self.meter)
        frontier.settings = set_min_loss(frontier.settings, min_loss)
        tree = grow_tree(frontier, self.problem, self.options, seed)
        self.coded.shared.criterion.check()
        frontier.finish()
        return tree

    def _dealer(self) -> Dealer:
        parts = self.parts
        task = partial(_compute_signatures, self.problem, parts.reader.weights)
        signatures = parts.each(list(self.problem.table), task)
        return Dealer(self.client, signatures, parts.sizes, self.options.seed, self._report_copies)

    def _report_copies(self, copy_count: int) -> None:
        if self.reports_copies:
            warn(format_copies_note(copy_count, len(self.parts)))


def _compute_signatures(problem: Problem, weights: str | None, part: Part) -> RowSignatures:
    rows = rows_as(problem, weights, part.rows)
    return compute_signatures(rows.table.columns, list(rows.y), rows.weights)


def _measured(
    measure: Callable[[Tree, Problem], Array],
    problem: Problem,
    weights: str | None,
    read: Part,
    trees: Sequence[Tree],
    masks: Sequence[Array],
) -> list[Array]:
    part = rows_as(problem, weights, read.rows)
    return [
        measure(tree, part.take(np.flatnonzero(mask)))
        for tree, mask in zip(trees, masks, strict=True)
    ]
