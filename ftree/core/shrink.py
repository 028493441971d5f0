"""Hierarchical shrinkage: each split moves the prediction less, the fewer rows it was chosen on."""

import numpy as np
from attrs import evolve

from ftree.core.arrays import Arrays
from ftree.core.monotonic import bounded
from ftree.core.prune import require_statistics
from ftree.core.tree import Forest, Tree, arrays_of
from ftree.data.table import Array
from ftree.kernels.validation import shrink_estimates
from ftree.rules import AMOUNT


def shrink[Shrunk: (Tree, Forest)](tree: Shrunk, strength: float) -> Shrunk:
    """The same splits and counts, with each prediction pulled toward those of the nodes above.

    The step from a node of weight w to its child is multiplied by w / (w + strength).
    """
    if isinstance(tree, Forest):
        return Forest.join_unchecked(shrink(each, strength) for each in tree.trees)
    arrays = arrays_of(require_statistics(tree))
    return apply_shrinkage(tree, arrays.weight[arrays.parent], AMOUNT.check("strength", strength))


def compute_split_sizes(arrays: Arrays) -> Array:
    """For each node, the harmonic mean of its row count and that of its siblings together.

    The variance of the step to the node goes as 1 / this, so an outlier that is split off a large
    node counts as the few rows that it is.
    """
    parent_rows = np.maximum(arrays.rows[arrays.parent], 1.0)
    return np.asarray(2 * arrays.rows * (parent_rows - arrays.rows) / parent_rows)


def compute_shrunk_estimates(arrays: Arrays, sizes: Array, strength: float) -> Array:
    """Each node's estimate, with the step to it multiplied by size / (size + strength)."""
    if not strength:
        return arrays.estimate
    shrunk = np.empty(arrays.estimate.shape)
    shrink_estimates(arrays.parent, arrays.estimate, sizes / (sizes + strength), shrunk)
    return shrunk


def apply_shrinkage(tree: Tree, sizes: Array, strength: float) -> Tree:
    if not strength:
        return tree
    arrays, classes, objective = arrays_of(tree), tree.output_classes, tree.objective
    estimate = compute_shrunk_estimates(arrays, sizes, strength)
    if classes:
        estimate = np.minimum(estimate, 1)
    shrunk = evolve(arrays, estimate=estimate, label=objective.decide(estimate, classes))
    return evolve(tree, root=bounded(shrunk, tree.features, classes, objective))
