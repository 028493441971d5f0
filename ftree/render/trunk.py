"""The part of a tree that gets shown, found without making nodes for the rest."""

from collections.abc import Callable
from heapq import heappop, heappush

import numpy as np
from attrs import evolve

from ftree.core.arrays import Arrays
from ftree.core.convert import to_nodes
from ftree.core.nodes import Leaf, Node, preorder
from ftree.core.tree import Tree, arrays_of
from ftree.core.walk import Treelike, root_of, unfold
from ftree.data.table import Array
from ftree.errors import FtreeError

_Join = Callable[[tuple[Node | Leaf, ...]], Node | Leaf]


def trunk(
    tree: Treelike, max_depth: int | None, max_ends: int | None
) -> tuple[Node | Leaf, list[int]]:
    """The cut tree, and how many leaves each of its nodes had below it, in preorder."""
    check_depth(max_depth)
    if not isinstance(tree, Tree):
        return _bare_trunk(root_of(tree), max_depth)
    arrays = arrays_of(tree)
    shown, kept = cut(arrays, max_depth, max_ends)
    sizes = arrays.n_leaves[kept[np.lexsort((kept, arrays.first_leaf[kept]))]].tolist()
    if shown is arrays:
        return tree.root, sizes
    return to_nodes(shown, tree.features, tree.output_classes), sizes


def check_depth(max_depth: int | None) -> None:
    if max_depth is not None and not (isinstance(max_depth, int | np.integer) and max_depth >= 0):
        raise FtreeError(f"max_depth is a whole number, 0 or more, not {max_depth!r}.")


def cut(arrays: Arrays, max_depth: int | None, max_ends: int | None) -> tuple[Arrays, Array]:
    """The part that is shown, and the numbers of its nodes in the whole."""
    if max_ends is not None:
        opened, kept = _open_largest(arrays, max_depth, max_ends)
    else:
        last = list(arrays.tiers())[: None if max_depth is None else max_depth + 1][-1]
        opened, kept = np.arange(len(arrays)) < last.start, np.arange(last.stop)
    return arrays if len(kept) == len(arrays) else arrays.collapse(~opened), kept


def _open_largest(arrays: Arrays, max_depth: int | None, max_ends: int) -> tuple[Array, Array]:
    """Which nodes show their children, and the numbers of all that are shown."""
    opened = np.zeros(len(arrays), bool)
    waiting, kept, n_ends = [(0, 0, 0)], [0], 1
    while waiting:
        _, depth, at = heappop(waiting)
        first, count = int(arrays.first_child[at]), int(arrays.n_children[at])
        too_many = at and n_ends + count - 1 > max_ends
        if count and depth != max_depth and not too_many:
            opened[at] = True
            n_ends += count - 1
            for child in range(first, first + count):
                kept.append(child)
                heappush(waiting, (-int(arrays.rows[child]), depth + 1, child))
    return opened, np.array(kept)


def _bare_trunk(root: Node | Leaf, max_depth: int | None) -> tuple[Node | Leaf, list[int]]:
    """A bare node has no arrays, and its nodes are all made already: it is cut by depth alone."""
    below: dict[int, int] = {}
    for node in reversed(list(preorder(root))):
        below[id(node)] = sum(below[id(child)] for child in getattr(node, "children", ())) or 1
    sizes = []

    def step(seed: tuple[Node | Leaf, int]) -> tuple[list[tuple[Node | Leaf, int]], _Join]:
        node, depth = seed
        sizes.append(below[id(node)])
        if isinstance(node, Leaf):
            return [], lambda _: node
        if depth == max_depth:
            stand_in = (node.stats.means or "") if node.prediction is None else node.prediction
            return [], lambda _: Leaf(stand_in, node.stats)
        return [(each, depth + 1) for each in node.children], lambda cut: evolve(node, children=cut)

    return unfold((root, 0), step), sizes
