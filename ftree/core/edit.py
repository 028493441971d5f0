"""An expert's edits. Each returns a new tree, which keeps to the old one's objective."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import evolve

from ftree.core.assemble import statistics
from ftree.core.build import Grower
from ftree.core.candidates import candidates
from ftree.core.criterion import criterion_for
from ftree.core.limits import best_first, urgency
from ftree.core.monotonic import bounded, check_directions
from ftree.core.nodes import Leaf, Node, Stats
from ftree.core.predict import reached
from ftree.core.problem import Problem
from ftree.core.prune import with_children, with_root
from ftree.core.regrowing import aimed, part_of, place_of, regrowing, rows_at
from ftree.core.schema import features_of, sorted_levels
from ftree.core.searches import grower_for
from ftree.core.splits import Split
from ftree.core.steering import steering_weights
from ftree.core.tally import Tally
from ftree.core.tree import Tree, arrays_of
from ftree.core.walk import fold, trail, whole_tree
from ftree.errors import FtreeError
from ftree.kernels.layout import NODE
from ftree.options import BuildOptions


def replace[Shape: (Tree, Node | Leaf)](
    tree: Shape, path: Sequence[int], node: Node | Leaf
) -> Shape:
    """The tree with `node` at `path`. A node without statistics takes those of the old one."""
    if not isinstance(node, Node | Leaf):
        raise FtreeError(
            f"Put in a Node or a Leaf, not {type(node).__name__}; of a Tree, its root."
        )
    root = _spliced(trail(tree, path), path, node)
    return _replanted(tree, root) if isinstance(tree, Tree) else root


def _spliced(nodes: list[Node | Leaf], path: Sequence[int], node: Node | Leaf) -> Node | Leaf:
    """The first of a path's nodes, with `node` in place of the last."""
    *above, old = nodes
    if node.stats == Stats():
        node = evolve(node, stats=old.stats)
    same_rows = _same_rows(node.stats, old.stats)
    for parent, child in zip(reversed(above), reversed(path), strict=True):
        assert isinstance(parent, Node)
        children = (*parent.children[:child], node, *parent.children[child + 1 :])
        node = evolve(parent, children=children) if same_rows else Node(parent.split, children)
    return node


def _replanted(tree: Tree, root: Node | Leaf) -> Tree:
    """The tree with another root, which may ask about more columns."""
    features = {feature.name: feature for feature in tree.features}
    for named in features_of(root):
        known = features.get(named.name)
        if known is None:
            features = dict(sorted((features | {named.name: named}).items()))
        elif known.kind == "category" and (not known.levels or known.notation.partial_levels):
            notation = evolve(known.notation, partial_levels=True)
            levels = sorted_levels([*known.levels, *named.levels])
            features[named.name] = evolve(known, levels=levels, notation=notation)
        elif known.kind == "ordered" and not known.levels and named.levels:
            raise FtreeError(
                f"No split uses the ordered column {named.name!r}, so the tree doesn't hold its "
                "order. Use force_split, which reads it from the data."
            )
    edited = evolve(tree, root=root, features=features.values())
    check_directions(arrays_of(edited), edited.features, tree.output_classes, tree.objective)
    return edited


def merge_siblings[Shape: (Tree, Node | Leaf)](tree: Shape) -> Shape:
    """Merge leaves that all predict the same. Predictions stay; probabilities get coarser."""

    def visit(node: Node, children: tuple[Node | Leaf, ...]) -> Node | Leaf:
        answer = children[0].prediction
        if all(isinstance(each, Leaf) and each.prediction == answer for each in children):
            return Leaf(answer, node.stats)
        return with_children(node, children)

    return with_root(tree, fold(tree, leaf=lambda leaf: leaf, node=visit))


def refit(
    tree: Tree, data: Any, target: Any = None, weights: Any = None, criterion: Any = None
) -> Tree:
    """The same splits, with statistics and predictions from new rows.

    A node that no row reaches predicts as its parent does.
    """
    options = BuildOptions(weights=weights, criterion=criterion)
    problem, options = aimed(tree, data, target, options, whole_tree(tree).used_features)
    return recounted(tree, problem, options.criterion)


def force_split(
    tree: Tree,
    path: Sequence[int],
    question: Split | str,
    data: Any,
    target: Any = None,
    **options: Any,
) -> Tree:
    """Put a split at `path`, or a named column's best one, and grow anew below it.

    The options are those of `build`, and their limits are on the whole tree. All of it is refitted
    on `data`.
    """
    if not isinstance(question, Split | str):
        raise FtreeError(f"Give a column's name or a split, such as a Threshold, not {question!r}.")
    name = question if isinstance(question, str) else question.feature
    tree, problem, settings = regrowing(tree, data, target, options, also=[name])
    rows = rows_at(tree, problem, path)
    if isinstance(question, str):
        only = evolve(settings, features=(name,), max_features=None)
        if not (found := candidates(Grower(*part_of(problem, only, rows)))):
            raise FtreeError(
                f"{name!r} can't split the rows at {tuple(path)}: it has one value there, or no "
                "split keeps to the limits. Choose another column or node."
            )
        question = found[0].split

    nodes = trail(tree, path)
    blank = Leaf(nodes[-1].prediction)
    grown_on = {feature.name: feature for feature in problem.features}
    features = [grown_on.get(feature.name, feature) for feature in tree.features]
    stump = evolve(tree, root=Node(question, [blank] * question.n_children), features=features)
    goes = reached(stump, problem.table)[rows] - 1
    below = settings
    if settings.max_depth is not None:
        below = evolve(settings, max_depth=max(settings.max_depth - len(path) - 1, 0))
    children = [
        grower_for(*part_of(problem, below, part)).tree().root if len(part) else blank
        for part in (rows[goes == child] for child in range(question.n_children))
    ]
    root = _spliced(nodes, path, Node(question, children))
    tree = recounted(evolve(tree, root=root, features=features), problem, settings.criterion)
    return _within(tree, path, settings.max_leaf_nodes) if settings.max_leaf_nodes else tree


def _within(tree: Tree, path: Sequence[int], most_leaves: int) -> Tree:
    """Keep the best splits below `path` that there is room for, and all the others."""
    arrays = arrays_of(tree)
    forced, loss = place_of(tree, path), np.nan_to_num(arrays.loss)
    first = arrays.first_leaf - arrays.first_leaf[forced]
    n_below = arrays.n_leaves[forced]
    regrown = (first >= 0) & (first < n_below) & (np.arange(len(arrays)) > forced)
    gains = urgency(loss - np.bincount(arrays.parent[1:], loss[1:], len(arrays)))
    room = max(most_leaves, arrays.n_leaves[0] - n_below + arrays.n_children[forced])
    return evolve(tree, root=best_first(arrays, np.where(regrown, gains, np.inf).tolist(), room))


def recounted(tree: Tree, problem: Problem, criterion: Any) -> Tree:
    """The tree's splits with the statistics of a problem's rows."""
    arrays, classes, objective = arrays_of(tree), problem.classes, problem.objective
    leaf = arrays.first_leaf[reached(tree, problem.table, n=len(problem))]
    # With the rows in the order of their leaves, each node's rows are neighbours.
    before = np.append(0, np.bincount(leaf, minlength=arrays.n_leaves[0]).cumsum())
    nodes = np.zeros(len(arrays), NODE)
    nodes["start"], nodes["stop"] = (
        before[arrays.first_leaf],
        before[arrays.first_leaf + arrays.n_leaves],
    )
    steering = steering_weights(objective, classes, problem.y, problem.weights)
    scoring = criterion_for(criterion, classes, len(problem.y))
    tally = Tally(scoring, leaf.argsort(), problem.y, problem.weights, steering)

    fresh = ("rows", "weight", "impurity", "loss", "observed", "variance", "estimate", "label")
    parts = {name: np.zeros_like(getattr(arrays, name)) for name in fresh}
    parts["impurity"][:] = parts["loss"][:] = np.nan
    for tier in arrays.tiers():
        for name in ("estimate", "label"):
            parts[name][tier] = parts[name][arrays.parent[tier]]
        if len(at := tier.start + np.flatnonzero(nodes["start"][tier] < nodes["stop"][tier])):
            for name, values in statistics(tally.census(nodes[at]), classes, objective).items():
                parts[name][at] = values
    scoring.check()
    arrays = bounded(evolve(arrays, **parts), tree.features, classes, objective)
    return evolve(tree, root=arrays, objective=objective, bag=None)


def _same_rows(one: Stats, other: Stats) -> bool:
    first, second = ((each.rows, each.weight, *each.counts, *each.means) for each in (one, other))
    return len(first) == len(second) and np.allclose(first, second, rtol=1e-9, atol=0)
