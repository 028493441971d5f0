"""Cutting a tree back: by any rule, by rows set aside, or by C4.5's estimate of the errors."""

import math
from collections import defaultdict
from collections.abc import Callable
from statistics import NormalDist
from typing import Any

import numpy as np
from attrs import evolve

from ftree.core.losses import HeldOutRows, get_label_metric
from ftree.core.nodes import Leaf, Node, Prediction
from ftree.core.objective import class_spans
from ftree.core.problem import labelled
from ftree.core.targets import check_target_scale
from ftree.core.tree import Tree, arrays_of
from ftree.core.walk import Treelike, fold, leaves, root_of, whole_tree
from ftree.data.table import Array
from ftree.errors import FtreeError
from ftree.options import Pruning


def prune[Shape: (Tree, Node | Leaf)](tree: Shape, where: Callable[[Node], bool]) -> Shape:
    """From the bottom up, make a leaf of each node for which `where(node)` is true.

    `where` sees the node with its children already pruned. The new leaf predicts from the node's
    own training rows.
    """

    def visit(node: Node, children: tuple[Node | Leaf, ...]) -> Node | Leaf:
        pruned = with_children(node, children)
        return as_leaf(node) if where(pruned) else pruned

    return with_root(tree, fold(tree, leaf=lambda leaf: leaf, node=visit))


def prune_reduced_error(tree: Tree, data: Any, target: Any = None, weights: Any = None) -> Tree:
    """Make a leaf of each node that does no worse on `data` than the best pruning below it.

    `data` must be rows that the tree was not grown on, and that it won't be tested on.
    """
    held_out = labelled(require_statistics(tree), data, target, weights)
    return reduce_error(
        tree, HeldOutRows(tree, held_out, None).sum_losses(get_label_metric(tree))[0]
    )


def reduce_error(tree: Tree, as_leaves: Array) -> Tree:
    """`as_leaves` is what the rows set aside would lose at each node, if it were a leaf."""
    arrays = arrays_of(tree)
    below, where = np.zeros(len(arrays)), arrays.n_children == 0
    for tier in reversed(list(arrays.tiers())):
        where[tier] |= as_leaves[tier] <= below[tier] * (1 + 1e-12)
        np.add.at(below, arrays.parent[tier], np.where(where[tier], as_leaves[tier], below[tier]))
    return evolve(tree, root=arrays.collapse(where))


def prune_pessimistic[Shape: (Tree, Node | Leaf)](
    tree: Shape, confidence: float = Pruning().confidence
) -> Shape:
    """C4.5's pruning: judge each node by an upper confidence limit of its training errors."""
    confidence = Pruning(method="pessimistic", confidence=confidence).confidence
    root = root_of(tree)
    if root.stats.means:
        raise FtreeError(
            "Pessimistic pruning counts the training rows of the wrong class, and this tree has "
            "no class counts. For numbers, use cost_complexity or reduced_error."
        )
    if not root.stats.counts:
        raise _lacks_statistics()
    errors_of = _error_counter(tree)
    # The confidence limit depends on the number of observations, not on the weights' unit.
    mean_weight = root.stats.weight / root.stats.rows if root.stats.rows else 1.0

    def judged(leaf: Leaf) -> tuple[Node | Leaf, float]:
        row_count = leaf.stats.weight / mean_weight
        return leaf, sum(
            _upper_limit(row_count, errors / mean_weight, confidence) for errors in errors_of(leaf)
        )

    def visit(
        node: Node, below: tuple[tuple[Node | Leaf, float], ...]
    ) -> tuple[Node | Leaf, float]:
        if node.stats.counts and not any(child.stats.counts for child in node.children):
            raise _lacks_statistics()
        children, errors = zip(*below, strict=True)
        leaf, errors_as_leaf = judged(as_leaf(node))
        if errors_as_leaf <= sum(errors) + 0.1:  # C4.5's margin in favour of the smaller tree
            return leaf, errors_as_leaf
        return with_children(node, children), sum(errors)

    return with_root(tree, fold(tree, leaf=judged, node=visit)[0])


def _error_counter(tree: Treelike) -> Callable[[Leaf], list[float]]:
    """A leaf's errors on each output. Class weights and costs shift their share of its weight."""
    if not isinstance(tree, Tree):
        return lambda leaf: [leaf.stats.weight - max(leaf.stats.counts, default=0)]
    objective, spans = tree.objective, class_spans(tree.output_classes)
    width = spans[-1].stop
    prices = np.array(objective.costs or 1 - np.eye(width))
    prices *= np.array(objective.class_weight or np.ones(width))[:, None]
    by_label = [
        dict(zip(labels, prices[span, span].T.tolist(), strict=True))
        for labels, span in zip(tree.output_classes, spans, strict=True)
    ]
    dearest = [prices[span, span].max(axis=1).tolist() for span in spans]

    def errors(leaf: Leaf) -> list[float]:
        labels = leaf.prediction if len(spans) > 1 else [leaf.prediction]
        found = []
        for span, label, price, most in zip(spans, labels, by_label, dearest, strict=True):
            counts = leaf.stats.counts[span]
            paid = sum(count * each for count, each in zip(counts, price[label], strict=False))
            at_stake = sum(count * each for count, each in zip(counts, most, strict=False))
            found.append(leaf.stats.weight * paid / at_stake if at_stake else 0.0)
        return found

    return errors


def _upper_limit(n: float, errors: float, confidence: float) -> float:
    """The most errors in `n` rows for which seeing so few would still have this probability."""
    if n <= 0 or errors + 0.5 >= n:
        return n
    if errors < 1:  # exact for no error; the normal approximation needs at least one
        flawless = n * (1 - math.pow(confidence, 1 / n))
        return flawless + errors * (_upper_limit(n, 1, confidence) - flawless)
    z, rate = -NormalDist().inv_cdf(confidence), (errors + 0.5) / n
    spread = z * math.sqrt(rate * (1 - rate) / n + z * z / (4 * n * n))
    return n * (rate + z * z / (2 * n) + spread) / (1 + z * z / n)


def require_statistics(tree: Tree) -> Tree:
    arrays = arrays_of(whole_tree(tree))
    below = np.bincount(arrays.parent[1:], arrays.rows[1:], len(arrays))
    known = ~np.isnan(arrays.loss) & ((below > 0) | (arrays.n_children == 0))
    if not arrays.rows[0] or not known[arrays.rows > 0].all():
        raise _lacks_statistics()
    check_target_scale(tree)
    return tree


def _lacks_statistics() -> FtreeError:
    return FtreeError(
        "Some nodes of this tree were written by hand, and lack the training statistics that "
        "pruning needs. Call ftree.refit(tree, data) first."
    )


def with_children(node: Node, children: tuple[Node | Leaf, ...]) -> Node:
    same = all(new is old for new, old in zip(children, node.children, strict=True))
    return node if same else Node(node.split, children, node.stats, node.prediction)


def with_root[Shape: (Tree, Node | Leaf)](tree: Shape, root: Node | Leaf) -> Shape:
    """A tree stays a tree, and a bare node a node."""
    if not isinstance(tree, Tree):
        return root
    return tree if root is tree.root else evolve(tree, root=root)


def as_leaf(node: Node | Leaf) -> Leaf:
    return Leaf(_implied(node) if node.prediction is None else node.prediction, node.stats)


def _implied(node: Node | Leaf) -> Prediction:
    """What a bare node written by hand predicts: its leaves' mean, or the commonest among them."""
    votes: dict[Prediction, float] = defaultdict(float)
    for leaf in leaves(node):
        votes[leaf.prediction] += leaf.stats.weight or 1
    if means := node.stats.means:
        return means[0] if len(means) == 1 else means
    if node.stats.counts or np.array(list(votes)).dtype.kind != "f":
        return max(votes, key=votes.__getitem__)
    return np.average(list(votes), axis=0, weights=list(votes.values()))
