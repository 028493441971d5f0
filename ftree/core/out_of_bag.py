"""A forest's answers for its own training rows, each from the trees that never drew that row."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import evolve

from ftree.core.bags import digest, row_counts
from ftree.core.inputs import diagnose_rows
from ftree.core.objective import class_spans
from ftree.core.predict import to_answers
from ftree.core.problem import Problem, labelled
from ftree.core.routing import Cells, cells_of, route
from ftree.core.sampling_units import Population
from ftree.core.scores import Scores, score_estimates
from ftree.core.tree import Bag, Forest, Model, arrays_of, trees_of
from ftree.data.convert import conform
from ftree.data.normalization import restore_levels
from ftree.data.table import Array, Level, Table
from ftree.errors import FtreeError, warn


def oob_predict(
    forest: Forest,
    data: Any,
    target: Any = None,
    weights: Any = None,
    *,
    probabilities: bool = False,
    threads: int | None = None,
) -> Any:
    """Like `predict`, or `predict_proba`, for the very data that the forest was grown on.

    A row that every tree drew has no answer: it gets NaN, or None for a label.
    """
    if probabilities and not trees_of(forest)[0].classes:
        raise FtreeError("This forest predicts numbers, which have no probabilities.")
    estimate = oob_estimates(forest, data, target, weights, threads)
    if probabilities:
        outputs = [estimate[:, span] for span in class_spans(forest.output_classes)]
        return outputs[0] if len(outputs) == 1 else outputs
    answers, unknown = to_answers(forest, estimate), np.isnan(estimate[:, 0])
    if forest.classes and unknown.any():
        answers = answers.astype(object)
        answers[unknown] = None
    return answers


def oob_score(
    forest: Forest,
    data: Any,
    target: Any = None,
    weights: Any = None,
    positive_class: Level | None = None,
    *,
    threads: int | None = None,
) -> Scores:
    """Like `evaluate`, for the very data that the forest was grown on. No holdout is needed."""
    problem, asked = left_out(forest, data, target, weights)
    estimate = _mean_where(forest, cells_of(forest, problem.table), asked, threads)
    known = np.flatnonzero(asked.any(axis=0))
    return score_estimates(forest, problem.take(known), estimate[known], positive_class)


def oob_estimates(
    forest: Forest, data: Any, target: Any = None, weights: Any = None, threads: int | None = None
) -> Array:
    """Rows x (probabilities or numbers). A row that was not trained on is out of every bag."""
    problem, asked = left_out(forest, data, target, weights)
    if problem.kept is None:
        return _mean_where(forest, cells_of(forest, problem.table), asked, threads)
    cells = cells_of(forest, diagnose_rows(forest, data)[0])  # left_out has warned
    widened = np.ones((len(asked), cells.n_rows), bool)
    widened[:, problem.kept] = asked
    return _mean_where(forest, cells, widened, threads)


def left_out(forest: Model, data: Any, target: Any, weights: Any) -> tuple[Problem, Array]:
    """The training rows, and trees x rows that tells which of them each tree didn't draw."""
    bags = [tree.bag for tree in trees_of(forest) if tree.bag]
    if not isinstance(forest, Forest) or len(bags) < len(forest.trees):
        raise FtreeError(
            "Only a forest from build_forest knows which rows each tree drew. "
            "For this model, use rows that it was not trained on."
        )
    problem = label_training_rows(forest, data, target, weights)
    if {bag.data for bag in bags} != {digest(problem)}:
        raise FtreeError(
            "These are not the rows that each of the forest's trees was grown on. Give the same "
            "rows in the same order, with the same target and weights; for others, use evaluate."
        )
    asked = compute_oob_masks(bags, problem.population)
    n_unknown = np.count_nonzero(~asked.any(axis=0))
    if n_unknown == len(problem):
        raise FtreeError("Every tree drew every row. Grow with bootstrap, or with max_samples.")
    if n_unknown:
        warn(
            f"Every tree drew {n_unknown:,} of the {len(problem):,} rows, or a copy of each, so "
            "those have no out-of-bag prediction. Grow more trees."
        )
    return problem, asked


def compute_oob_masks(bags: Sequence[Bag], population: Population) -> Array:
    """Trees x rows: true where the tree drew neither the row nor a copy of it."""
    counts = (row_counts(bag, len(population)) for bag in bags)
    if not population.copy_count:
        return np.array([row_count == 0 for row_count in counts])
    units = population.unit_indices
    return np.array([(np.bincount(units, row_count) == 0)[units] for row_count in counts])


def label_training_rows(
    forest: Forest, data: Any, target: Any = None, weights: Any = None
) -> Problem:
    """With every feature, as the digest covers those that no tree uses too."""
    problem = labelled(forest, data, target, weights)
    rows = slice(None) if problem.kept is None else problem.kept
    unused_features = [
        restore_levels(feature, data, rows=problem.kept) if feature.has_levels else feature
        for feature in forest.features
        if feature.name not in problem.table
    ]
    columns = [*problem.table.columns, *conform(data, unused_features).take(rows).columns]
    return evolve(problem, table=Table(sorted(columns, key=lambda column: column.name)))


def _mean_where(forest: Forest, cells: Cells, asked: Array, threads: int | None) -> Array:
    estimates = [arrays_of(tree).estimate for tree in forest.trees]
    totals = np.zeros((asked.shape[1], estimates[0].shape[1]))

    def add(number: int, rows: slice, ends: Array) -> None:
        totals[rows] += estimates[number].take(ends, 0) * asked[number, rows, None]

    route(forest, cells, add, threads)
    votes = asked.sum(axis=0)
    return np.asarray(totals / np.where(votes, votes, np.nan)[:, None])
