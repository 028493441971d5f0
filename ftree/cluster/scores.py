"""Scores from parts. Each part is scored by itself, with just enough kept to pool it exactly."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from attrs import evolve

from ftree.core.metrics import class_scores, cross_table, defined_mean, number_scores
from ftree.core.objective import class_spans
from ftree.core.predict import estimates
from ftree.core.problem import labelled
from ftree.core.scores import Scores, score_estimates, score_problem
from ftree.core.tree import Model, Tree
from ftree.data.table import Array, Table

_MOST_RANKS = 2**18  # a forest may give more probabilities than this, and they are then rounded
_BY_ROW = ("log_loss", "brier", "cost", "mae")  # means over the rows


class Ranks(NamedTuple):
    """The different probabilities given to one class, with the weight of other rows and its own."""

    beliefs: Array
    weights: Array
    rounded: bool


class Scored(NamedTuple):
    """One output on some rows. `target` is its least, greatest, mean and standard deviation."""

    scores: Scores
    weight: float
    ranks: list[Ranks]
    target: Array


def scored(model: Model, rows: Table, targets: Sequence[str], weights: str | None) -> list[Scored]:
    """For rows that each have a target and some weight. With no rows, there is nothing."""
    if not len(rows):
        return []
    known = labelled(model, rows, targets, weights or False)
    table = known.table if model.used_features else rows.take(slice(len(known)))
    estimate = estimates(model, table, threads=1)
    if isinstance(model, Tree):
        scores = score_problem(model, known)
    else:
        scores = score_estimates(model, known, estimate)
    amounts = np.ones(len(known)) if known.weights is None else known.weights

    def output(at: int, own: Scores) -> Scored:
        y, total = known.y[at], float(amounts.sum())
        if not model.classes:
            mean = np.full(len(y), np.average(y, weights=amounts))
            spread = number_scores(y, mean, amounts)["rmse"]
            return Scored(own, total, [], np.array([y.min(), y.max(), mean[0], spread]))
        beliefs = estimate[:, class_spans(model.output_classes)[at]]
        ranks = [
            _ranks(beliefs[:, code], y == code, amounts, False)
            for code, label in enumerate(own.classes)
            if own.positive_class in (None, label)
        ]
        return Scored(own, total, ranks, np.empty(0))

    return [output(*pair) for pair in enumerate(scores.outputs or [scores])]


def pooled(parts: Sequence[Sequence[Scored]]) -> list[Scored]:
    return list(map(_pooled, zip(*filter(None, parts), strict=True)))


def scores_of(outputs: Sequence[Scored]) -> Scores:
    each = tuple(output.scores for output in outputs)
    if len(each) == 1:
        return each[0]
    means = [(name, defined_mean([scores[name] for scores in each])) for name in each[0]]
    return Scores(tuple(means), each[0].rows, outputs=each)


def _pooled(parts: Sequence[Scored]) -> Scored:
    first, weights = parts[0].scores, np.array([part.weight for part in parts])
    scores = evolve(first, rows=sum(part.scores.rows for part in parts))
    by_part = {name: np.array([part.scores[name] for part in parts]) for name in first}
    metrics = {
        name: float(np.average(values, weights=weights))
        for name, values in by_part.items()
        if name in _BY_ROW
    }
    ranks, target = (
        list(map(_joined, zip(*(part.ranks for part in parts), strict=True))),
        np.empty(0),
    )
    if first.classes:
        confusion = np.zeros((len(first.classes) + 1, len(first.classes)))
        for part in parts:
            confusion[: len(part.scores.confusion)] += part.scores.confusion
        metrics = _from_confusion(confusion, first) | metrics | {"auc": _auc(ranks)}
        shown = confusion if confusion[-1].any() else confusion[:-1]
        scores = evolve(scores, confusion=tuple(map(tuple, shown.tolist())))
    else:
        least, greatest, means, spreads = np.transpose([part.target for part in parts])
        mean = np.average(means, weights=weights)
        rmse = _root_mean_square(by_part["rmse"], weights)
        spread = _root_mean_square(np.hypot(spreads, means - mean), weights)
        varies = spread > 0 and least.min() < greatest.max()
        metrics |= {"rmse": rmse, "r2": 1 - (rmse / spread) * (rmse / spread) if varies else np.nan}
        target = np.array([least.min(), greatest.max(), mean, spread])
    scores = evolve(scores, metrics=tuple((name, metrics[name]) for name in first))
    return Scored(scores, float(weights.sum()), ranks, target)


def _from_confusion(confusion: Array, like: Scores) -> dict[str, float]:
    """The scores that labels alone decide, from one weighted row for each cell."""
    actual, predicted = confusion.nonzero()
    positive = None if like.positive_class is None else like.classes.index(like.positive_class)
    no_beliefs = np.broadcast_to(0.0, (len(actual), len(like.classes)))
    return class_scores(actual, predicted, no_beliefs, confusion[actual, predicted], positive)


def _auc(ranks: Sequence[Ranks]) -> float:
    def of_class(each: Ranks) -> float:
        rank, is_own = each.weights.nonzero()
        beliefs = np.repeat(each.beliefs[rank, None], 2, axis=1)
        return class_scores(is_own, is_own, beliefs, each.weights[rank, is_own], 1)["auc"]

    return defined_mean(list(map(of_class, ranks)))


def _ranks(beliefs: Array, is_own: Array, weights: Array, rounded: bool) -> Ranks:
    if rounded:
        beliefs = np.round(beliefs * _MOST_RANKS) / _MOST_RANKS
    different, rank = np.unique(beliefs, return_inverse=True)
    if len(different) > _MOST_RANKS and not rounded:
        return _ranks(beliefs, is_own, weights, True)
    return Ranks(different, cross_table(rank, is_own, weights, (len(different), 2)), rounded)


def _joined(parts: Sequence[Ranks]) -> Ranks:
    beliefs, weights, rounded = zip(*parts, strict=True)
    every = np.concatenate(beliefs)
    is_own = np.tile([False, True], len(every))
    return _ranks(every.repeat(2), is_own, np.concatenate(weights).ravel(), any(rounded))


def _root_mean_square(values: Array, weights: Array) -> float:
    return number_scores(values, np.zeros(len(values)), weights)["rmse"]
