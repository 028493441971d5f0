"""Why the tree asks what it asks: every column's gain at each of its questions."""

from collections import deque

from attrs import frozen

from ftree.core.candidates import runner_ups
from ftree.core.nodes import Leaf, Node
from ftree.core.problem import pose
from ftree.core.regrowing import OBJECTIVE_OPTIONS
from ftree.core.sampling import holdout_rows
from ftree.core.tree import Tree
from ftree.data.parts import is_in_parts
from ftree.data.table import Table
from ftree.data.validation import ValidatedTable
from ftree.errors import FtreeError
from ftree.experiment.keys import Spec, values_of
from ftree.experiment.result import Result
from ftree.explanation.conditions import Condition, branch_conditions
from ftree.options import BuildOptions

MOST_NODES = 50


@frozen
class NodeGains:
    """`gains` has each column that could split the node, from the greatest gain down."""

    path: tuple[int, ...]
    conditions: tuple[str, ...]
    rows: int
    asked: str
    gains: tuple[tuple[str, float], ...]
    ratios: tuple[tuple[str, float], ...]  # only for the criterion gain_ratio


def check_gains(spec: Spec) -> None:
    if spec.engine is not None and is_in_parts(spec.dataset.path):
        raise FtreeError("--verbose needs the rows, which stay on the cluster. Leave it out.")


def node_gains(result: Result) -> tuple[NodeGains, ...]:
    """For the first questions of a tree, level by level. A forest has none to show."""
    tree = result.model
    if not isinstance(tree, Tree):
        return ()
    # The tree has its objective, and edits refuse to be given one.
    options = values_of(result.chosen, BuildOptions) | dict.fromkeys(OBJECTIVE_OPTIONS)
    rows = ValidatedTable(_grown_on(result, tree).columns)
    features = {feature.name: feature for feature in tree.features}
    waiting: deque[tuple[Node | Leaf, tuple[int, ...], tuple[Condition, ...]]]
    waiting = deque([(tree.root, (), ())])
    found: list[NodeGains] = []
    while waiting and len(found) < MOST_NODES:
        node, path, conditions = waiting.popleft()
        if isinstance(node, Leaf):
            continue
        best = runner_ups(tree, rows, path, **options)
        by_ratio = best if options["criterion"] == "gain_ratio" else ()
        found.append(
            NodeGains(
                path,
                tuple(str(each.briefly()) for each in conditions),
                node.stats.rows,
                node.split.feature,
                tuple((each.split.feature, each.gain) for each in best),
                tuple((each.split.feature, each.ratio) for each in by_ratio),
            )
        )
        branches = branch_conditions(node.split, features[node.split.feature])
        waiting += [
            (child, (*path, at), (*conditions, branches[at]))
            for at, child in enumerate(node.children)
        ]
    return tuple(found)


def _grown_on(result: Result, tree: Tree) -> Table:
    """The training rows, but for those that reduced-error pruning set aside."""
    spec, rows = result.chosen, result.train
    assert isinstance(rows, Table)
    if tree.root.stats.rows == len(rows):
        return rows
    population = pose(rows, tree.target, spec).population
    return rows.take(holdout_rows(population, spec.pruning.fraction, spec.seed)[0])
