"""The targets counted up: over all training rows for a baseline, and over each leaf's test rows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ftree.core.metrics import cross_table
from ftree.core.nodes import Leaf, Stats
from ftree.core.objective import Objective
from ftree.core.predict import apply
from ftree.core.problem import Problem, labelled
from ftree.core.tree import Model, Tree, arrays_of
from ftree.core.walk import leaves
from ftree.data.table import Array, Table
from ftree.experiment.result import LeafUse


class Tallies(NamedTuple):
    """The fields of `Stats` for several groups of rows, such as those of each leaf."""

    sizes: Array
    totals: Array
    counts: Array
    means: Array
    variances: Array


def leaf_table(tree: Tree, test: Table | None, weights: str | None) -> tuple[LeafUse, ...]:
    if test is None:
        return leaf_uses(tree, None)
    rows = targets_of(tree, test, weights)
    return leaf_uses(tree, stats_of(tallied(rows, apply(tree, test), arrays_of(tree).n_leaves[0])))


def leaf_uses(tree: Tree, tested: Sequence[Stats] | None) -> tuple[LeafUse, ...]:
    return tuple(
        LeafUse(number, leaf.prediction, leaf.stats, tested[number] if tested else None)
        for number, leaf in enumerate(leaves(tree))
    )


def baseline_words(model: Model) -> str:
    if model.classes:
        return f"always predicts the {'cheapest' if model.objective.costs else 'commonest'} class"
    by_median = model.objective.criterion == "absolute_error"
    return f"always predicts the {'median' if by_median else 'mean'}"


def baseline(model: Model, train: Table, weights: str | None) -> Tree:
    """The best that can be done without looking at a row: a tree of one leaf."""
    rows = targets_of(model, train, weights)
    (stats,) = stats_of(tallied(rows, np.zeros(len(rows), np.int64), 1))
    if model.objective.criterion != "absolute_error":
        return one_leaf(model, stats)
    medians = [np.quantile(y, 0.5, method="inverted_cdf", weights=rows.weights) for y in rows.y]
    return one_leaf(model, stats, list(map(float, medians)))


def one_leaf(model: Model, stats: Stats, medians: Sequence[float] = ()) -> Tree:
    objective = Objective(costs=model.objective.costs)
    answers: list[Any] = list(medians or stats.means)
    if model.classes:
        (codes,) = objective.decide(np.array([stats.probabilities]), model.output_classes)
        answers = [classes[code] for classes, code in zip(model.output_classes, codes, strict=True)]
    leaf = Leaf(answers[0] if len(answers) == 1 else answers, stats)
    return Tree(leaf, model.target, model.classes, (), objective, schema=model.schema)


def tallied(rows: Problem, part: Array, n_parts: int) -> Tallies:
    """The targets' statistics among the rows of each part, such as each leaf."""
    amounts = np.ones(len(rows)) if rows.weights is None else rows.weights
    sizes, totals = np.bincount(part, minlength=n_parts), np.bincount(part, amounts, n_parts)
    counts = means = variances = np.empty((n_parts, 0))
    if rows.classes:
        counts = np.hstack(
            [
                cross_table(part, codes, amounts, (n_parts, k + 1))[:, :k]
                for codes, k in zip(rows.y.astype(np.int64), map(len, rows.classes), strict=True)
            ]
        )
    else:
        shares = amounts / totals[part]
        means = np.column_stack([np.bincount(part, shares * each, n_parts) for each in rows.y])
        squares = (rows.y.T - means[part]) ** 2
        variances = np.column_stack(
            [np.bincount(part, shares * each, n_parts) for each in squares.T]
        )
    return Tallies(sizes, totals, counts, means, variances)


def pooled(tallies: Sequence[Tallies]) -> Tallies:
    """The tallies of several tables' rows together."""
    sizes, totals, counts, means, variances = map(np.array, zip(*tallies, strict=True))
    total = totals.sum(axis=0)
    shares = (totals / np.where(total > 0, total, 1))[:, :, None]
    mean = (shares * means).sum(axis=0)
    variance = (shares * (variances + (means - mean) ** 2)).sum(axis=0)
    return Tallies(sizes.sum(axis=0), total, counts.sum(axis=0), mean, variance)


def stats_of(tallies: Tallies) -> list[Stats]:
    return [
        Stats(rows=size, weight=total, counts=count, means=mean, variances=variance)
        if size
        else Stats()
        for size, total, count, mean, variance in zip(
            *(each.tolist() for each in tallies), strict=True
        )
    ]


def targets_of(model: Model, rows: Table, weights: str | None) -> Problem:
    return labelled(model, rows, weights=weights, features=())
