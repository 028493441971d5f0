"""The splits that a node had to choose from."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import frozen

from ftree.core.arrays import Arrays
from ftree.core.assemble import questions, statistics
from ftree.core.build import Grower
from ftree.core.convert import to_splits
from ftree.core.frontier import with_own_routes
from ftree.core.limits import Limits
from ftree.core.regrowing import part_of, regrowing, rows_at
from ftree.core.splits import Split
from ftree.core.tree import Tree
from ftree.kernels.layout import LEAF, WEIGHT


@frozen
class Candidate:
    """A column's best split. `gain` is the fall in the node's impurity; `ratio` is C4.5's."""

    split: Split
    gain: float
    ratio: float


def runner_ups(
    tree: Tree, data: Any, path: Sequence[int] = (), target: Any = None, **options: Any
) -> tuple[Candidate, ...]:
    """Each column's best split of the rows that reach `path`, from the greatest gain down.

    The options are those of `build`; the criterion and the objective are the tree's own.
    """
    tree, problem, settings = regrowing(tree, data, target, options)
    return candidates(Grower(*part_of(problem, settings, rows_at(tree, problem, path))))


def candidates(grower: Grower) -> tuple[Candidate, ...]:
    problem = grower.problem
    search = grower.search.copy()
    search["every_column"], search["n_draws"] = True, len(grower.features)
    search["shuffle"] = search["random"] = search["lane_rows"] = 0
    frontier = grower.frontier(search=search)
    census = frontier.census()
    bounds = Limits(grower.options, problem).bounds(census)
    found, routes = frontier.search(census, np.zeros(1, np.int64), bounds)
    grower.criterion.check()
    found = found[0][found[0]["kind"] != LEAF]
    found = found[np.argsort(-found["merit"], kind="stable")]
    asked = questions(with_own_routes(found, routes), grower.features)
    splits = to_splits(
        Arrays(**asked, **statistics(census, problem.classes, problem.objective)), grower.features
    )
    gains = (
        np.maximum(found["gain"], 0) * census.steered.nodes["unit"] / census.steered.sums[0, WEIGHT]
    )
    ratios = gains / np.maximum(found["information"], 1e-300)
    return tuple(map(Candidate, splits, gains.tolist(), ratios.tolist()))  # type: ignore[arg-type]
