"""A tree as columns with an entry a node. Its text takes less time than making its nodes would."""

from collections.abc import Sequence

import numpy as np
from attrs import frozen

from ftree.core.convert import to_predictions, to_splits
from ftree.core.nodes import Leaf, Node, Prediction
from ftree.core.splits import Split
from ftree.core.tree import Tree, arrays_of, has_nodes
from ftree.core.walk import Treelike, leaves, root_of
from ftree.data.table import Array
from ftree.render.trunk import check_depth, cut


@frozen(eq=False)
class Sheet:
    """The nodes stand level by level, as in `Arrays`. Where the tree is cut, there is no split."""

    splits: list[Split | None]
    predictions: list[Prediction]
    n_leaves: list[int]  # at or below a node that has no split
    rows: list[int]
    weight: Array
    counts: Array
    probabilities: Array
    means: Array  # NaN if not known, like the variances
    variances: Array


def sheet_of(tree: Treelike, max_depth: int | None) -> Sheet:
    check_depth(max_depth)
    if not isinstance(tree, Tree):
        return _from_nodes(root_of(tree), max_depth)
    whole, classes = arrays_of(tree), tree.output_classes
    arrays, kept = cut(whole, max_depth, None)
    if arrays is whole and has_nodes(tree):  # if written by hand, only they know what was left out
        return _from_nodes(tree.root, None)
    known, nothing = arrays.rows[:, None] != 0, np.empty((len(arrays), 0))
    return Sheet(
        to_splits(arrays, tree.features),
        to_predictions(arrays, classes),
        whole.n_leaves[kept].tolist(),
        arrays.rows.tolist(),
        arrays.weight,
        arrays.observed if classes else nothing,
        arrays.estimate if classes else nothing,
        nothing if classes else np.where(known, arrays.observed, np.nan),
        np.where(known, arrays.variance, np.nan),
    )


def _from_nodes(root: Node | Leaf, max_depth: int | None) -> Sheet:
    nodes: list[Node | Leaf] = []
    splits: list[Split | None] = []
    tier, depth = [root], 0
    while tier:
        asking = [each if isinstance(each, Node) and depth != max_depth else None for each in tier]
        nodes += tier
        splits += [each.split if each else None for each in asking]
        tier, depth = [child for each in asking if each for child in each.children], depth + 1
    stats, answer = [each.stats for each in nodes], nodes[-1].prediction
    n_outputs = len(answer) if isinstance(answer, tuple) else 1
    return Sheet(
        splits,
        [each.prediction for each in nodes],
        [
            1 if split or isinstance(node, Leaf) else len(leaves(node))
            for node, split in zip(nodes, splits, strict=True)
        ],
        [each.rows for each in stats],
        np.array([each.weight for each in stats]),
        _matrix([each.counts for each in stats], 0.0, 0),
        _matrix([each.probabilities for each in stats], np.nan, 0),
        _matrix([each.means for each in stats], np.nan, n_outputs),
        _matrix([each.variances for each in stats], np.nan, n_outputs),
    )


def _matrix(rows: Sequence[tuple[float, ...]], unknown: float, least: int) -> Array:
    blank = (unknown,) * max(least, *map(len, rows))
    return np.array([row + blank[len(row) :] for row in rows])
