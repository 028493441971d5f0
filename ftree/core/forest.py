"""Random forests: the same grower, on rows and columns drawn afresh for each tree."""

from collections.abc import Mapping
from typing import Any

from attrs import evolve, fields_dict

from ftree.core.bags import bags_for, digest
from ftree.core.build import Grower
from ftree.core.problem import Problem, pose
from ftree.core.tree import Forest, Tree
from ftree.errors import FtreeError
from ftree.options import Bagging, BuildOptions
from ftree.rules import check_keys, parse
from ftree.threads import Progress, thread_map


def build_forest(
    data: Any,
    target: Any,
    n_trees: int = Bagging().n_trees,
    progress: Progress | None = None,
    **options: Any,
) -> Forest:
    bagging, settings = forest_options(n_trees, options)
    return grow_forest(pose(data, target, settings, screen=True), bagging, settings, progress)


def grow_forest(
    problem: Problem, bagging: Bagging, settings: BuildOptions, progress: Progress | None = None
) -> Forest:
    grower = Grower(problem, for_forest(settings, problem))
    bags = bags_for(len(problem), digest(problem), bagging, settings.seed)
    trees: list[Tree] = []
    with thread_map(settings.threads) as mapper:
        for tree in mapper(grower.bagged_tree, bags):
            trees.append(tree)
            if progress:
                progress(len(trees), bagging.n_trees)
    return Forest.join_unchecked(trees)


def forest_options(n_trees: int, options: Mapping[str, Any]) -> tuple[Bagging, BuildOptions]:
    check_keys(options, Bagging, BuildOptions)
    keys = fields_dict(Bagging)
    bagging = Bagging(n_trees=n_trees, **{key: options[key] for key in options if key in keys})
    settings = parse(BuildOptions, {key: options[key] for key in options if key not in keys})
    if settings.search != "greedy":
        raise FtreeError(f"A forest's trees are greedy, so leave out search: {settings.search}.")
    return bagging, settings


def for_forest(options: BuildOptions, problem: Problem) -> BuildOptions:
    """With `max_features` set, columns are drawn in random order, so no name wins the ties."""
    return evolve(
        options, max_features=options.max_features or ("sqrt" if problem.classes else 0.7)
    )
