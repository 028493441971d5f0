"""Shrinking a tree's estimates, and summing held-out losses at each of its nodes.

Nodes are in breadth-first order, so `parent[node]` precedes `node`; the root is its own parent.
"""

import numpy as np

from ftree.kernels.criteria import TINY
from ftree.kernels.jit import inlined, kernel
from ftree.kernels.layout import Array, as_int

# How a node's row of `table` gives a loss: by the class index, or as a predicted number.
LOOKUP, SQUARED_ERROR, ABSOLUTE_ERROR, POISSON_DEVIANCE = range(4)


@kernel
def shrink_estimates(parent: Array, estimates: Array, step_factors: Array, shrunk: Array) -> None:
    """Multiply each step from parent to child by its factor, or by a smaller one above it.

    Written as a weighted mean over the path, no probability or rate can round to below zero.
    """
    node_count, width = estimates.shape
    step_factors[0] = 1.0
    for k in range(width):
        shrunk[0, k] = 0.0
    for node in range(1, node_count):
        above = parent[node]
        step_factors[node] = min(step_factors[node], step_factors[above])
        parent_weight = step_factors[above] - step_factors[node]
        for k in range(width):
            shrunk[node, k] = shrunk[above, k] + parent_weight * estimates[above, k]
    for node in range(node_count):
        for k in range(width):
            shrunk[node, k] += step_factors[node] * estimates[node, k]


@kernel
def accumulate_losses(
    parent: Array,
    leaf_indices: Array,
    y: Array,
    weights: Array,
    loss_kind: int,
    table: Array,
    unit: float,
    sums: Array,
) -> None:
    """For each node on each row's path, add to `sums[0]` the row's weighted loss if the node were
    a leaf, and to `sums[1]` the square of its difference from the weighted loss at the root.
    """
    for row in range(len(leaf_indices)):
        scale = weights[row] / (len(y) * unit)
        root_loss = scale * _compute_loss(loss_kind, table, 0, y, row)
        sums[0, 0] += root_loss
        node = leaf_indices[row]
        while node > 0:
            loss = scale * _compute_loss(loss_kind, table, node, y, row)
            sums[0, node] += loss
            sums[1, node] += (loss - root_loss) ** 2
            node = parent[node]


@inlined
def _compute_loss(loss_kind: int, table: Array, node: int, y: Array, row: int) -> float:
    total = 0.0
    for output in range(len(y)):
        actual = y[output, row]
        if loss_kind == LOOKUP:
            total += table[node, as_int(actual)]
            continue
        predicted = table[node, output]
        if loss_kind == SQUARED_ERROR:
            total += (actual - predicted) ** 2
        elif loss_kind == ABSOLUTE_ERROR:
            total += abs(actual - predicted)
        else:
            log_ratio = np.log(max(actual, TINY)) - np.log(max(predicted, TINY))
            total += max(actual * log_ratio - actual + predicted, 0.0)
    return total
