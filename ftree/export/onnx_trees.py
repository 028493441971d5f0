"""Trees as the attributes of one ONNX `TreeEnsembleRegressor`, which gives each tree's leaf number.

That operator compares doubles but answers in float32, so the answers are looked up after it. Its
successor `TreeEnsemble` has sets of levels, but onnxruntime copies a subtree for each level in one.
Here a split on levels is a run of tests for equality, whose "yes" branches may share a child.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ftree.core.arrays import IS_MISSING, LEAF, THRESHOLD
from ftree.core.tree import Tree, arrays_of
from ftree.data.table import BLANK
from ftree.errors import FtreeError

MOST_TESTS = 10_000  # on one path: onnxruntime loads a tree by recursion, and can crash on more
MOST_LEAVES = 2**24  # float32 counts exactly this far

# An ONNX node: its mode, column and value, where yes and no lead, and whether NaN is a yes.
_Test = tuple[str, int, float, int, int, bool]


def ensemble(trees: Sequence[Tree], columns: Sequence[str]) -> dict[str, Any]:
    """The input has these columns: numbers and dates as they are, levels as their codes."""
    place = {name: at for at, name in enumerate(columns)}
    places = [place.get(feature.name, 0) for feature in trees[0].features]
    nodes: list[tuple[Any, ...]] = []
    leaves: list[tuple[int, int, float]] = []
    for number, tree in enumerate(trees):
        tests, leaf_ids = _tests(tree, places)
        nodes += [(number, at, *test) for at, test in enumerate(tests)]
        leaves += [(number, at, float(leaf)) for at, leaf in leaf_ids]
    tree_ids, ids, modes, features, values, yes, no, nan_is_yes = zip(*nodes, strict=True)
    leaf_trees, leaf_nodes, leaf_numbers = zip(*leaves, strict=True)
    return {
        "n_targets": len(trees),
        "nodes_treeids": tree_ids,
        "nodes_nodeids": ids,
        "nodes_modes": modes,
        "nodes_featureids": features,
        "nodes_values_as_tensor": np.array(values, np.float64),
        "nodes_truenodeids": yes,
        "nodes_falsenodeids": no,
        "nodes_missing_value_tracks_true": list(map(int, nan_is_yes)),
        "target_treeids": leaf_trees,
        "target_nodeids": leaf_nodes,
        "target_ids": leaf_trees,
        "target_weights_as_tensor": np.array(leaf_numbers, np.float64),
    }


def _tests(tree: Tree, places: Sequence[int]) -> tuple[list[_Test], list[tuple[int, int]]]:
    """The ONNX nodes, and the position and number of each leaf. Nodes keep their positions."""
    arrays = arrays_of(tree)
    tests: list[_Test] = [("LEAF", 0, 0.0, 0, 0, False)] * len(arrays)
    asked = [0] * len(arrays)  # the most tests on the way to each node
    for at in np.flatnonzero(arrays.kind != LEAF).tolist():
        column, first = int(arrays.feature[at]), int(arrays.first_child[at])
        missing, before = first + int(arrays.missing[at]), len(tests)
        if arrays.kind[at] == THRESHOLD:
            cut = float(arrays.threshold[at])
            tests[at] = ("BRANCH_LEQ", places[column], cut, first, first + 1, missing == first)
        elif arrays.kind[at] == IS_MISSING and not tree.features[column].has_levels:
            tests[at] = ("BRANCH_LEQ", places[column], math.inf, first + 1, first, False)
        else:
            span = slice(arrays.level_start[at], arrays.level_start[at] + arrays.n_levels[at])
            children = (first + arrays.level_child[span]).tolist()
            unseen = first + int(arrays.unseen[at])
            routes = [
                *zip(children, arrays.level_code[span].tolist(), strict=True),
                (missing, BLANK),
            ]
            routes = sorted(route for route in routes if route[0] != unseen)
            otherwise = [*range(len(tests), len(tests) + len(routes) - 1), unseen]
            tests[at], *more = [
                ("BRANCH_EQ", places[column], float(code), child, no, False)
                for (child, code), no in zip(routes, otherwise, strict=True)
            ]
            tests += more
        for child in range(first, first + int(arrays.n_children[at])):
            asked[child] = asked[at] + 1 + len(tests) - before
    if max(asked) > MOST_TESTS or arrays.n_leaves[0] > MOST_LEAVES:
        raise FtreeError(
            f"An ONNX tree has at most {MOST_LEAVES:,} leaves and {MOST_TESTS:,} tests on a path, "
            f"where each level named is a test. This one has {arrays.n_leaves[0]:,} and "
            f"{max(asked):,}. Prune it, or export it to Python."
        )
    leaves = np.flatnonzero(arrays.kind == LEAF)
    return tests, list(zip(leaves.tolist(), arrays.first_leaf[leaves].tolist(), strict=True))
