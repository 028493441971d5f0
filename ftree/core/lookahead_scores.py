"""What lookahead minimises, as amounts that rows add to sums and as the loss of a grown tree."""

from typing import NamedTuple

import numpy as np

from ftree.core.objective import class_spans
from ftree.core.problem import Problem
from ftree.core.tree import Tree, arrays_of
from ftree.data.table import Array
from ftree.kernels.layout import LOGARITHMIC, QUADRATIC
from ftree.kernels.lookahead_lanes import CHOICE

_MEDIANS = 16  # the values that a leaf may predict while absolute error is searched


class Scores(NamedTuple):
    """For each output, statistics x rows of amounts; and each row's score in a leaf of its own."""

    form: int
    outputs: list[Array]
    ideal: Array


def scores_of(problem: Problem, y: Array, weights: Array) -> Scores:
    criterion = problem.objective.criterion
    if problem.classes:
        prices, costs = _prices(problem), []
        for span, codes in zip(class_spans(problem.classes), y.astype(int), strict=True):
            # Only costs can make it best to answer with a class that no row has.
            answers = slice(None) if problem.objective.costs else np.unique(codes)
            costs.append(prices[span, span].T[answers][:, codes])
        return _choices(costs, weights)
    if criterion == "poisson":
        y = y / _unit(y)
        stats = on_grid(y * weights)
        ideal = stats * np.log2(np.where(stats > 0, stats / weights, 1))
        return Scores(LOGARITHMIC, list(stats[:, None]), on_grid(ideal.sum(axis=0)))
    y = y - np.median(y, axis=1, keepdims=True)
    y = y / _unit(y)
    if criterion == "absolute_error":
        return _choices([np.abs(each - _typical(each)[:, None]) for each in y], weights)
    stats = on_grid(y * weights)
    return Scores(QUADRATIC, list(stats[:, None]), on_grid((stats * stats / weights).sum(axis=0)))


def _choices(costs: list[Array], weights: Array) -> Scores:
    """From each output's answers x rows of costs: what each answer saves over the dearest.

    Of two answers, one statistic is enough: what the second saves over the first.
    """
    savings = [each[:1] - each[1:] if len(each) == 2 else each.max(axis=0) - each for each in costs]
    ends = np.cumsum([len(each) for each in savings])
    outputs = np.split(on_grid(np.concatenate(savings) * weights), ends[:-1])
    return Scores(
        CHOICE, outputs, np.sum([each.max(axis=0, initial=0) for each in outputs], axis=0)
    )


def _prices(problem: Problem) -> Array:
    """The price of each (true class, answer), with all outputs side by side."""
    objective, count = problem.objective, sum(map(len, problem.classes))
    prices = np.array(objective.costs or np.zeros((count, count)))
    for span in () if objective.costs else class_spans(problem.classes):
        prices[span, span] = 1 - np.eye(span.stop - span.start)
    return np.asarray(prices * np.array(objective.class_weight or [1.0])[:, None])


def _typical(values: Array) -> Array:
    if len(distinct := np.unique(values)) <= _MEDIANS:
        return distinct
    places = (np.arange(_MEDIANS) + 0.5) / _MEDIANS
    return np.asarray(np.unique(np.quantile(values, places, method="lower")))


def _unit(values: Array) -> float:
    """The least power of two above all the values' sizes."""
    return float(2.0 ** np.frexp(np.abs(values).max())[1])


def on_grid(amounts: Array) -> Array:
    """Rounded so that any sum of them is exact, whatever its order."""
    step = _unit(amounts) * 2.0 ** (amounts.size.bit_length() - 52)
    return np.asarray(np.rint(amounts / step) * step)


def row_weights(weights: Array | None, n: int) -> Array:
    """Weights on a grid, none of them 0, and scaled to below 1 unless they are small counts."""
    if weights is None:
        return np.ones(n)
    if weights.max() > 2**15 or (weights % 1).any():
        weights = weights / _unit(weights)
    return on_grid(np.maximum(weights, _unit(weights) * 2.0 ** (n.bit_length() - 52)))


def node_losses(tree: Tree, problem: Problem) -> Array:
    """Each node's loss as a leaf: the price of its mistakes, or else by the criterion."""
    arrays = arrays_of(tree)
    if not problem.classes:
        return arrays.loss
    answers = arrays.label + [span.start for span in class_spans(problem.classes)]
    return np.asarray((_prices(problem).T[answers] * arrays.observed[:, None]).sum(axis=(1, 2)))


def total_loss(tree: Tree, problem: Problem) -> float:
    return float(node_losses(tree, problem)[arrays_of(tree).n_children == 0].sum())
