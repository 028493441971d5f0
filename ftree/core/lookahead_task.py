"""The rows of a node, laid out as lookahead's kernels take them."""

import math

import numpy as np

from ftree.core.build import Grower
from ftree.core.lookahead_scores import Scores, row_weights, scores_of
from ftree.core.lookahead_views import views_of
from ftree.core.problem import Problem
from ftree.data.table import Array
from ftree.kernels.layout import FIRST, LOGARITHMIC, ROWS, WEIGHT
from ftree.kernels.lookahead_lanes import CHOICE
from ftree.kernels.lookahead_trials import Task

MOST_ROWS = 30_000  # so that counts fit 16 bits


def sample_of(problem: Problem, rows: Array, most: int) -> Array:
    """At most so many rows, picked by their contents, so that their order doesn't matter."""
    if len(rows) <= most:
        return rows
    cells = [*problem.y, *(column.values for column in problem.table.columns)]
    digest = np.zeros(len(rows), np.uint64)
    for column in cells if problem.weights is None else [*cells, problem.weights]:
        values = column[rows].astype(np.float64) + 0.0
        digest ^= np.where(np.isnan(values), np.nan, values).view(np.uint64)
        digest = (digest ^ digest >> 32) * np.uint64(0x9E3779B97F4A7C15)
    return np.asarray(rows[digest.argsort()[np.arange(most) * len(rows) // most]])


def task_of(
    greedy: Grower, columns: list[int], rows: Array, n_node: int, weight_share: float
) -> tuple[Task, list[int]]:
    """The task, and the column of each of its views.

    The rows stand for a node of `n_node`, and each leaf needs `weight_share` of its weight.
    """
    problem, options, n = greedy.problem, greedy.options, len(rows)
    y = problem.y[:, rows]
    weights = row_weights(None if problem.weights is None else problem.weights[rows], n)
    scores = scores_of(problem, y, weights)
    stats = np.concatenate(scores.outputs)

    ranks, owners, n_levels = views_of(greedy.bins, columns, rows, stats, weights)

    terms = np.concatenate([np.zeros((FIRST, n)), stats])
    floors = np.zeros(len(terms))
    min_split = (
        _scaled(options.min_samples_split, n, n_node) if options.min_samples_split > 2 else 0
    )
    if options.min_samples_leaf > 1 or min_split:
        terms[ROWS], floors[ROWS] = 1, _scaled(options.min_samples_leaf, n, n_node)
    if scores.form != CHOICE:
        terms[WEIGHT] = weights
    if weight_share:
        terms[WEIGHT] = row_weights(None if greedy.steering is None else greedy.steering[rows], n)
        floors[WEIGHT] = _scaled(weight_share * n_node, n, n_node) * terms[WEIGHT].mean()
    if scores.form == LOGARITHMIC:  # each leaf needs a mean above 0
        floors[FIRST:] = 1e-300

    loss = _leaf_loss(scores, weights)
    tolls = _tolls(n_levels, scores.form, loss, n) * options.level_penalty
    reach = max(np.abs(terms).sum(axis=1).max(), scores.ideal.sum(), tolls.max(initial=0))
    # Whole numbers that fit 16 bits are summed several times as fast.
    counts = scores.form == CHOICE and reach < 2**15 and not (terms % 1).any()
    if counts:
        tolls, floors = np.rint(tolls), np.ceil(floors)
    # Each row keeps only the entries that it adds to.
    width = max(np.count_nonzero(terms, axis=0).max(), 1)
    slots = (terms == 0).argsort(axis=0, kind="stable")[:width]
    amounts = np.take_along_axis(terms, slots, axis=0)
    number_type = np.int16 if counts else np.float64
    # Under a limit, the best cut may lie at that limit, between two rows of the same target.
    kinds = np.arange(n) if floors.any() or len(y) > 1 else np.unique(y[0], return_inverse=True)[1]
    noise = float(np.abs(scores.ideal).max() * n * 1e-13)
    task = Task(
        ranks=ranks,
        tolls=tolls.astype(np.float64),
        slots=slots.T.astype(np.uint32, order="C"),
        amounts=amounts.T.astype(number_type, order="C"),
        ideal=scores.ideal.astype(number_type),
        kinds=kinds.astype(np.uint16),
        first_slot=np.cumsum([FIRST, *map(len, scores.outputs)], dtype=np.uint32),
        form=scores.form,
        signed=bool(stats.min() < 0),
        stride=max(len(stats) * (1 if scores.form == CHOICE else 8) // int(width), 1),
        floors=floors,
        min_split=math.ceil(min_split),
        bounded=not floors.any(),
        grain=max(2 * loss / n, noise),
        noise=noise,
    )
    return task, owners


def _scaled(count: float, n_sample: int, n_node: int) -> float:
    """The rows of a sample that all but surely stand for `count` rows of the node."""
    expected = count * n_sample / n_node
    return min(expected + 3 * math.sqrt(expected), count)


def _leaf_loss(scores: Scores, weights: Array) -> float:
    sums = [each.sum(axis=1) for each in scores.outputs]
    if scores.form == CHOICE:
        return float(scores.ideal.sum() - sum(each.max(initial=0) for each in sums))
    stats = np.concatenate(sums)
    rates = stats / weights.sum()
    score = stats * (np.log2(rates + 1e-300) if scores.form == LOGARITHMIC else rates)
    return float(scores.ideal.sum() - score.sum())


def _tolls(n_levels: Array, form: int, loss: float, n: int) -> Array:
    """About what a category gains by chance, beyond what a number does."""
    if form == CHOICE:  # chance in a count of mistakes goes with a square root
        return np.asarray(np.sqrt(np.maximum(n_levels - 8, 0) * n) * loss / n)
    return np.asarray(np.maximum(n_levels - 2, 0) * loss / n)
