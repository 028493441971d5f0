"""New rows, in the terms of a tree that is to be refitted or grown further."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from attrs import evolve

from ftree.core.predict import reached
from ftree.core.problem import Problem, labelled
from ftree.core.schema import sorted_levels
from ftree.core.steering import steering_weights
from ftree.core.targets import check_numbers
from ftree.core.tree import Tree, arrays_of
from ftree.core.walk import trail, whole_tree
from ftree.data.convert import as_table, column_names
from ftree.data.levels import match
from ftree.data.normalization import normalize_feature, restore_levels
from ftree.data.table import Array, Feature, Table
from ftree.data.validation import cast_column
from ftree.errors import FtreeError, warn
from ftree.options import CRITERIA, BuildOptions
from ftree.rules import parse

OBJECTIVE_OPTIONS = ("class_weight", "costs", "monotonic_cst")


def regrowing(
    tree: Tree, data: Any, target: Any, options: Mapping[str, Any], also: Sequence[str] = ()
) -> tuple[Tree, Problem, BuildOptions]:
    """The tree with any new columns and levels added, and the rows and options to grow it by.

    Only the problem has the levels of the features that the tree doesn't use yet.
    """
    settings = parse(BuildOptions, options)
    for key in OBJECTIVE_OPTIONS:
        if getattr(settings, key):
            raise FtreeError(f"A tree keeps the {key} that it was grown with. Leave it out here.")
    known = {feature.name: feature for feature in whole_tree(tree).features}
    grow_on = sorted({*(settings.features or known), *also})
    if not grow_on:
        raise FtreeError("This tree knows of no columns. Name those to grow on with features=.")
    weights = settings.weights if settings.weights is not None else tree.schema.weights
    taken = [each for each in (*tree.targets, target, weights) if isinstance(each, str)]
    for name in grow_on:
        if name in taken:
            raise FtreeError(f"{name!r} is the target or the weights, so it can't be a feature.")
    widened = {name: _widened(name, known.get(name), data, settings.types) for name in grow_on}
    if (features := known | widened) != known:
        tree = evolve(tree, root=tree.root, features=[features[name] for name in sorted(features)])
    needed = {*grow_on, *(feature.name for feature in tree.used_features)}
    settings = evolve(settings, features=tuple(grow_on))
    return tree, *aimed(tree, data, target, settings, [features[name] for name in sorted(needed)])


def _widened(name: str, known: Feature | None, data: Any, types: Any) -> Feature:
    """The grower would take a level that it doesn't know for a blank."""
    if known is None or (known.notation.partial_levels and not known.levels):
        return normalize_feature(as_table(data, types, only=[name]).column(name), None).feature
    if not known.has_levels:
        return known
    if not known.levels:
        return restore_levels(known, data, types)
    if cast_column(as_table(data, only=[name]).column(name), known)[1] is None:
        return known
    found = as_table(data, {name: "category"}, only=[name]).column(name).feature.levels
    codes = match(found, known.levels, known.notation)
    new = [level for level, code in zip(found, codes, strict=True) if code == len(known.levels)]
    if known.kind == "ordered":
        raise FtreeError(
            f"{name!r} has the level {new[0]!r}, which has no place in the tree's order. "
            "Remove those rows, or grow a new tree."
        )
    return evolve(known, levels=sorted_levels([*known.levels, *new]))


def aimed(
    tree: Tree, data: Any, target: Any, options: BuildOptions, features: Sequence[Feature]
) -> tuple[Problem, BuildOptions]:
    """The rows and options, with the tree's own objective unless another criterion is given."""
    criterion = options.criterion or tree.objective.criterion
    if criterion == "custom":
        raise FtreeError("This tree was grown by a function of your own. Pass it as criterion=.")
    criterion = criterion or ("gini" if tree.classes else "squared_error")
    if isinstance(criterion, str) and CRITERIA.get(criterion) != tree.task:
        raise FtreeError(f"The criterion {criterion} is not for {tree.task}. Give another.")
    if options.task not in (None, tree.task):
        raise FtreeError(f"This tree is for {tree.task}. Leave task out.")
    problem = labelled(tree, data, target, options.weights, features, known_labels=True)
    if options.weights is None and tree.schema.weights not in (None, *column_names(data)):
        warn(
            f"The tree was trained with the weight column {tree.schema.weights!r}, which this data "
            "lacks, so every row counts the same. Pass weights=False if that is intended."
        )
    for name, values in zip(() if tree.classes else tree.targets, problem.y, strict=False):
        check_numbers(name, values, criterion)
    objective = evolve(
        tree.objective, criterion=criterion if isinstance(criterion, str) else "custom"
    )
    return evolve(problem, objective=objective), evolve(options, criterion=criterion)


def part_of(problem: Problem, options: BuildOptions, rows: Array) -> tuple[Problem, BuildOptions]:
    """Some rows as a problem of their own. Limits on shares of the weight stay on all of it."""
    weights = steering_weights(problem.objective, problem.classes, problem.y, problem.weights)
    scale = len(problem) / len(rows) if weights is None else weights.sum() / weights[rows].sum()
    table = Table([problem.table.column(name) for name in options.features or ()])
    return evolve(problem, table=table).take(rows), evolve(
        options,
        min_impurity_decrease=options.min_impurity_decrease * scale,
        min_weight_fraction_leaf=options.min_weight_fraction_leaf * scale,
    )


def place_of(tree: Tree, path: Sequence[int]) -> int:
    """Where the node at `path` stands in the tree's arrays."""
    trail(tree, path)
    at = 0
    for child in path:
        at = int(arrays_of(tree).first_child[at] + child)
    return at


def rows_at(tree: Tree, problem: Problem, path: Sequence[int]) -> Array:
    arrays, at = arrays_of(tree), place_of(tree, path)
    leaf = arrays.first_leaf[reached(tree, problem.table, n=len(problem))] - arrays.first_leaf[at]
    rows = np.flatnonzero((leaf >= 0) & (leaf < arrays.n_leaves[at]))
    if not len(rows):
        raise FtreeError(
            f"No row of this data reaches the node at {tuple(path)}. Give some that do."
        )
    return rows
