"""Hand-written models that between them use every part of the format."""

import math
from datetime import datetime

from ftree import (
    Feature,
    Forest,
    IsMissing,
    Leaf,
    Multiway,
    Node,
    Objective,
    Stats,
    Subset,
    Threshold,
    Tree,
)
from ftree.core.tree import Bag
from ftree.data.table import Notation

FEATURES = (
    Feature("age", notation=Notation(missing=("-200",), decimal=",")),
    Feature("joined", "date", notation=Notation(date_order="dmy")),
    Feature(
        "plan",
        "category",
        ["=free", "basic", "gold", "é"],
        Notation(missing=(), similar_levels="merge"),
    ),
    Feature("grade", "ordered", [3, 2, 1]),
)


def counted(label, *counts):
    return Leaf(label, Stats(counts=counts, impurity=0.125, loss=0.3))


def churn():
    """Every kind of split and of feature."""
    plans = Node(
        Multiway("plan", [["=free", "é"], "basic", []], missing=2, unseen=0),
        [counted("no", 4, 1), counted("yes", 0, 3), counted("no", 2, 0)],
    )
    dates = Node(
        Threshold("joined", datetime(2024, 3, 1, 12), missing=0),
        [counted("yes", 1, 6), counted("no", 3, 2)],
    )
    grades = Node(Subset("grade", [3, 1]), [dates, counted("no", 7, 0)])
    blanks = Node(IsMissing("age"), [counted("yes", 0, 2), grades])
    root = Node(Threshold("age", 30.1), [plans, blanks])
    objective = Objective("gini", (1.0, 2.5), ((0.0, 1.0), (4.0, 0.0)), (("age", 1),))
    return Tree(root, "left", ("no", "yes"), FEATURES, objective)


def prices():
    """Two outputs, fractional weights, and infinite thresholds."""

    def leaf(low, high):
        stats = Stats(rows=3, weight=0.1 + 0.2, means=(low, high), variances=(1e-300, 1 / 3))
        return Leaf((low, high), stats)

    inner = Node(Threshold("age", math.inf), [leaf(5e-324, 2.0), leaf(-1.5, 1e100)])
    root = Node(Threshold("age", -math.inf, missing=0), [leaf(0.1, 7.0), inner])
    return Tree(root, ("low", "high"))


def committee():
    tree, bag = churn(), Bag(seed=7, number=1, draws=10, bootstrap=True, data="5eed")
    stump = Tree(counted("yes", 1, 9), tree.target, tree.classes, FEATURES, tree.objective, bag)
    return Forest.join_unchecked([tree, stump])
