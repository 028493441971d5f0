"""Recursion over trees, without using Python's stack: no tree is too deep for these."""

from collections.abc import Callable, Sequence
from numbers import Integral

from ftree.core.nodes import Leaf, Node, preorder
from ftree.core.tree import Tree, arrays_of
from ftree.errors import FtreeError

type Path = tuple[int, ...]
Treelike = Tree | Node | Leaf


def unfold[Seed, Result](
    seed: Seed,
    step: Callable[[Seed], tuple[Sequence[Seed], Callable[[tuple[Result, ...]], Result]]],
) -> Result:
    """Run a recursion from the top down.

    `step(seed)` returns the seeds to recurse on, and a function from their results to its own. So
    this is `below, join = step(seed); return join(tuple(unfold(each, step) for each in below))`.
    """
    waiting, joins = [seed], []
    del seed  # a seed may be large, and is not needed once it has been stepped
    while waiting:
        below, join = step(waiting.pop())
        joins.append((len(below), join))
        waiting.extend(reversed(below))
    results: list[Result] = []
    for count, join in reversed(joins):
        results.append(join(tuple([results.pop() for _ in range(count)])))
    return results[0]


def fold[Result](
    tree: Treelike,
    leaf: Callable[[Leaf], Result],
    node: Callable[[Node, tuple[Result, ...]], Result],
) -> Result:
    """Reduce a tree from the bottom up, left to right. `node` gets its children's results."""
    waiting, backwards = [root_of(tree)], []
    while waiting:
        backwards.append(waiting.pop())
        waiting.extend(getattr(backwards[-1], "children", ()))
    results: list[Result] = []
    for each in reversed(backwards):
        if isinstance(each, Leaf):
            results.append(leaf(each))
        else:
            first = len(results) - len(each.children)
            results[first:] = [node(each, tuple(results[first:]))]
    return results[0]


def root_of(tree: Treelike) -> Node | Leaf:
    if not isinstance(tree, Treelike):
        raise FtreeError(
            f"Expected a Tree, a Node or a Leaf, not {type(tree).__name__}. "
            "Of a forest, take one tree: forest.trees[0]."
        )
    return tree.root if isinstance(tree, Tree) else tree


def whole_tree(tree: Tree) -> Tree:
    if not isinstance(tree, Tree):
        raise FtreeError(
            f"This takes a whole Tree, not a {type(tree).__name__}. Of a node, make one with "
            "ftree.Tree(node, target); of a forest, take forest.trees[0]."
        )
    return tree


def leaves(tree: Treelike) -> tuple[Leaf, ...]:
    """The leaves from left to right, which is the order that `apply` numbers them in."""
    return tuple(each for each in preorder(root_of(tree)) if isinstance(each, Leaf))


def depth(tree: Treelike) -> int:
    """The most questions that a row can be asked. A lone leaf has depth 0."""
    if isinstance(tree, Tree):
        return sum(1 for _ in arrays_of(tree).tiers()) - 1
    return fold(tree, leaf=lambda leaf: 0, node=lambda node, below: 1 + max(below))


def trail(tree: Treelike, path: Sequence[int]) -> list[Node | Leaf]:
    """The nodes from the root to the end of a path of child numbers."""
    if not isinstance(path, Sequence) or not all(isinstance(each, Integral) for each in path):
        raise FtreeError(f"A path is a tuple of child numbers, such as (0, 1), not {path!r:.80}.")
    nodes = [root_of(tree)]
    for steps, child in enumerate(path):
        children = getattr(nodes[-1], "children", ())
        if child not in range(len(children)):
            found = f"has children 0 to {len(children) - 1}" if children else "is a leaf"
            raise FtreeError(
                f"There is nothing at {tuple(path)}: the node at {tuple(path[:steps])} {found}."
            )
        nodes.append(children[child])
    return nodes


def subtree(tree: Treelike, path: Sequence[int]) -> Node | Leaf:
    """The node that a path of child numbers leads to."""
    return trail(tree, path)[-1]
