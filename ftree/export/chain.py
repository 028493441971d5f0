"""A tree as a list of cases, of which the first that holds is taken.

Databases and Python refuse deep nesting, but take long lists. So at each node the branch that would
nest deepest carries on the list, and only the others are nested. No tree then nests deeper than the
binary logarithm of its leaf count, and plain recursion over a `Chain` is safe.
"""

from collections.abc import Callable
from itertools import count

from attrs import define

from ftree.core.nodes import Node
from ftree.core.tree import Tree
from ftree.core.walk import fold
from ftree.explanation.conditions import Condition, branch_conditions


@define
class Chain:
    """Each case is a test and the chain that it leads to. If none holds, the row is in `leaf`."""

    cases: list[tuple[str, "Chain"]]
    leaf: int
    nesting: int = 0


def chain_of(tree: Tree, test: Callable[[Condition], str]) -> Chain:
    """`test` writes a condition in the target language."""
    features = {feature.name: feature for feature in tree.features}
    numbers = count()

    def join(node: Node, below: tuple[Chain, ...]) -> Chain:
        conditions = branch_conditions(node.split, features[node.split.feature])
        # Of equally deep branches, the one for blanks is left over: the others' tests are shorter.
        rest = max(below, key=lambda each: (each.nesting, each is below[node.split.missing]))
        nested = [pair for pair in zip(conditions, below, strict=True) if pair[1] is not rest]
        rest.cases[:0] = [(test(condition), chain) for condition, chain in nested]
        rest.nesting = max(rest.nesting, *(chain.nesting + 1 for _, chain in nested))
        return rest

    return fold(tree, leaf=lambda _: Chain([], next(numbers)), node=join)
