"""A tree as scikit-learn numbers it, depth first, for `tree_`, `apply` and `decision_path`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import Bunch

from ftree.core.arrays import LEAF, THRESHOLD, Arrays
from ftree.core.objective import class_spans
from ftree.core.tree import Tree, arrays_of
from ftree.core.walk import depth
from ftree.data.table import Array


def node_numbers(arrays: Arrays) -> Array:
    """Each node's place in a depth-first walk. Splits are binary, so sizes follow from leaves."""
    numbers = np.zeros(len(arrays), np.intp)
    numbers[1::2], numbers[2::2] = 1, 2 * arrays.n_leaves[1::2]
    for tier in arrays.tiers():
        numbers[tier] += numbers[arrays.parent[tier]]
    return numbers


def leaf_nodes(tree: Tree) -> Array:
    """The node number of each of the leaves that `ftree.apply` counts from left to right."""
    arrays = arrays_of(tree)
    return np.asarray(np.sort(node_numbers(arrays)[arrays.kind == LEAF]))


def decision_path(tree: Tree, leaves: Array) -> Any:
    """A sparse matrix of rows x nodes, with a 1 for each node on the way to the row's leaf."""
    arrays = arrays_of(tree)
    numbers = node_numbers(arrays)
    at = np.argsort(numbers)[leaf_nodes(tree)[leaves]]
    rows, steps = np.arange(len(leaves)), []
    while len(rows):
        steps.append((rows, numbers[at]))
        rows, at = rows[at > 0], arrays.parent[at[at > 0]]
    rows, nodes = map(np.concatenate, zip(*steps, strict=True))
    marks = np.ones(len(rows), np.intp)
    return sparse.csr_matrix((marks, (rows, nodes)), shape=(len(leaves), len(arrays)))


def node_table(tree: Tree, names: Sequence[str]) -> Any:
    """The arrays of scikit-learn's `tree_`. A split that is not a threshold has NaN for one."""
    arrays, classes = arrays_of(tree), tree.output_classes
    numbers, asks = node_numbers(arrays), arrays.kind != LEAF
    first_child = np.where(asks, arrays.first_child, 0)
    n_classes = np.array([len(each) for each in classes] or [1] * len(tree.targets))
    value = np.zeros((len(arrays), len(n_classes), n_classes.max()))
    for output, span in enumerate(class_spans([range(count) for count in n_classes])):
        value[:, output, : n_classes[output]] = arrays.estimate[:, span]
    cuts = np.where(arrays.kind == THRESHOLD, arrays.threshold, np.nan)
    position = {name: at for at, name in enumerate(names)}
    columns = np.array([position[feature.name] for feature in tree.features])
    by_node = {
        "children_left": np.where(asks, numbers[first_child], -1),
        "children_right": np.where(asks, numbers[first_child + asks], -1),
        "feature": np.where(asks, columns[arrays.feature], -2),
        "threshold": np.where(asks, cuts, -2.0),
        "missing_go_to_left": (asks & (arrays.missing == 0)).astype(np.uint8),
        "impurity": arrays.impurity,
        "n_node_samples": arrays.rows,
        "weighted_n_node_samples": arrays.weight,
        "value": value,
    }
    order = np.argsort(numbers)
    return Bunch(
        **{name: values[order] for name, values in by_node.items()},
        node_count=len(arrays),
        n_leaves=int(arrays.n_leaves[0]),
        max_depth=depth(tree),
        n_features=len(tree.features),
        n_outputs=len(n_classes),
        n_classes=n_classes,
        max_n_classes=int(n_classes.max()),
    )
