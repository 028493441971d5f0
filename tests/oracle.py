"""The slow textbook way: list every split of some rows, and measure each from the rows alone."""

from itertools import combinations

import numpy as np

import ftree


def impurity(y, weights, criterion):
    """`y` is rows x outputs."""
    return np.mean([_impurity(column, weights, criterion) for column in y.T])


def _impurity(y, weights, criterion):
    if criterion in ("gini", "entropy", "gain_ratio"):
        counts = [weights[y == label].sum() for label in set(y.tolist())]
        return ftree.gini(counts) if criterion == "gini" else ftree.entropy(counts)
    mean = np.average(y, weights=weights)
    if criterion == "squared_error":
        return np.average((y - mean) ** 2, weights=weights)
    if criterion == "absolute_error":
        return min(np.average(abs(y - each), weights=weights) for each in y)
    return np.average(y * np.log(np.where(y > 0, y / (mean or 1), 1)), weights=weights)


def gain(y, weights, children, criterion):
    """`children` has a child number for each row."""
    parts = [children == child for child in set(children.tolist())]
    below = sum(weights[p].sum() * impurity(y[p], weights[p], criterion) for p in parts)
    return impurity(y, weights, criterion) - below / weights.sum()


def divisions(values, multiway=False):
    """Every way in which one column can divide its rows. None is a blank."""
    blank = np.array([value is None for value in values])
    present = sorted({value for value in values if value is not None})
    if any(isinstance(value, str) for value in present):
        levels = present + [None] * int(blank.any())
        if multiway:
            yield np.array([levels.index(value) for value in values])
            return
        for size in range(1, len(levels)):
            for left in combinations(levels, size):
                yield np.array([int(value not in left) for value in values])
        return
    for cut in present:
        for side in (0, 1):
            yield np.array([side if value is None else int(value > cut) for value in values])


def best_gain(columns, y, weights, criterion, multiway=False, min_leaf=1):
    """The greatest gain of any allowed split, or None if there is none."""

    def allowed(children):
        sizes = np.unique(children, return_counts=True)[1]
        if len(sizes) < 2 or sizes.min() < min_leaf:
            return False
        sums = [y[children == child].sum(axis=0) for child in set(children.tolist())]
        return criterion != "poisson" or np.min(sums) > 0

    found = [each for values in columns.values() for each in divisions(values, multiway)]
    return max((gain(y, weights, each, criterion) for each in found if allowed(each)), default=None)


def nodes_with_rows(tree, columns):
    """Each node, with the numbers of the rows that reach it."""
    waiting = [(tree.root, np.arange(len(next(iter(columns.values())))))]
    while waiting:
        node, rows = waiting.pop()
        yield node, rows
        if isinstance(node, ftree.Node):
            goes = routes(node, columns, rows)
            waiting += [(child, rows[goes == at]) for at, child in enumerate(node.children)]


def routes(node, columns, rows):
    return np.array([node.split.route(columns[node.split.feature][row]) for row in rows], int)


def is_pruning_of(small, large):
    if isinstance(small, ftree.Leaf):
        return small.stats == large.stats
    same = isinstance(large, ftree.Node) and small.split == large.split
    return same and all(map(is_pruning_of, small.children, large.children))


def best_pruning(node, cost):
    """The least total `cost(node)` over the leaves of any pruning, and the fewest leaves for it."""
    options = [(cost(node), 1)]
    if isinstance(node, ftree.Node):
        costs, sizes = zip(*(best_pruning(child, cost) for child in node.children), strict=True)
        if sum(costs) < options[0][0] - 1e-11:
            options.append((sum(costs), sum(sizes)))
    return options[-1]
