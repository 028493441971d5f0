"""How much worse a model scores once a column is shuffled. kernels/detours.py does the walking."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from ftree.core.objective import class_spans
from ftree.core.out_of_bag import left_out
from ftree.core.problem import Problem, labelled
from ftree.core.routing import cells_of, loaded
from ftree.core.tree import Forest, Model, arrays_of, steps_of, trees_of
from ftree.data.table import Array, read_only
from ftree.errors import FtreeError
from ftree.kernels.detours import add_detours
from ftree.threads import thread_map

if TYPE_CHECKING:
    from ftree.core.importance import ImportanceOptions

_CHUNK_CELLS = 500_000
_CHUNK_WALKS = 200_000  # rows x trees in a chunk, so that Ctrl-C never waits for long

# From rows x outputs of truth, and rows x width of answers, to each row's loss.
Loss = Callable[[Array, Array], Array]


def score_losses(
    model: Model, data: Any, target: Any, weights: Any, options: "ImportanceOptions"
) -> dict[str, float]:
    """For each feature that the model uses, the mean fall in its score."""
    trees, repeats = trees_of(model), options.repeats
    if options.out_of_bag:
        problem, asked = left_out(model, data, target, weights)
    else:
        problem = labelled(model, data, target, weights)
        asked = np.broadcast_to(True, (len(trees), len(problem)))
    answers, loss_of = _scoring(model, problem, options.metric)
    names = [feature.name for feature in model.used_features]
    if not names:
        return {}
    n, p, width = len(problem), len(names), answers[0].shape[1]
    values, column_of = _by_row(model, problem)
    votes = asked.sum(axis=0)
    counts = (votes > 0) * (1.0 if problem.weights is None else problem.weights)
    shuffler = np.random.default_rng(options.seed)
    versions = np.column_stack([np.arange(n), *(shuffler.permutation(n) for _ in range(repeats))])
    maps = [steps_of(tree).full for tree in trees]
    longest = max(len(steps) for steps, _ in maps)

    def extra_loss(rows: slice) -> Array:
        cells, size = values[versions[rows]], len(votes[rows])
        totals, changes = np.zeros((size, width)), np.zeros((size, repeats, p, width))
        path, last_changed = np.empty(longest, np.int64), np.empty((repeats, p), np.int64)
        for (steps, levels), answer, mask in zip(maps, answers, asked, strict=True):
            last_changed[:] = -1
            walking = np.flatnonzero(mask[rows])
            add_detours(
                steps,
                levels,
                answer,
                column_of,
                cells,
                walking,
                path,
                last_changed,
                totals,
                changes,
            )
        # Only the shuffles that changed a row's answer need scoring.
        changed = np.flatnonzero(np.einsum("rlck->rlc", changes != 0))
        row, truth, voters = changed // (repeats * p), problem.y.T[rows], votes[rows, None].clip(1)
        shuffled = totals.take(row, 0) + changes.reshape(-1, width).take(changed, 0)
        before = loss_of(truth, totals / voters)
        after = loss_of(truth.take(row, 0), shuffled / voters.take(row, 0))
        return np.bincount(changed % p, (after - before[row]) * counts[rows][row], p)

    size = max(min(_CHUNK_CELLS // (repeats * p * width), _CHUNK_WALKS // len(trees)), 1)
    chunks = [slice(first, first + size) for first in range(0, n, size)]
    with thread_map(options.threads if len(chunks) > 1 else 1) as mapper:
        falls = sum(mapper(extra_loss, chunks)) / (repeats * counts.sum())
    return dict(zip(names, falls.tolist(), strict=True))


def _by_row(model: Model, problem: Problem) -> tuple[Array, Array]:
    """Rows x used features, and each feature's column in them."""
    cells = cells_of(model, problem.table)
    values = np.empty((len(problem), len(cells.places)))
    for rows, chunk in loaded(cells, range(len(problem))):
        values[rows] = chunk[cells.places, : rows.stop - rows.start].T
    column_of = np.zeros(cells.n_features, np.int64)
    column_of[cells.places] = np.arange(len(cells.places))
    return values, column_of


def _scoring(model: Model, problem: Problem, metric: str | None) -> tuple[list[Array], Loss]:
    """What each tree's nodes answer, and the loss whose mean is the score, but for its sign."""
    classes, spans = model.output_classes, class_spans(model.output_classes)
    if metric is not None and (metric == "r2") == bool(classes):
        raise FtreeError(f"The metric {metric} doesn't fit a {model.task} model. Leave it out.")
    estimates = [arrays_of(tree).estimate for tree in trees_of(model)]

    def mistakes(truth: Array, labels: Array) -> Array:
        return np.asarray((truth != labels).mean(axis=1))

    def brier(truth: Array, rates: Array) -> Array:
        losses = np.zeros(len(truth))
        for labels, span in zip(truth.T, spans, strict=True):
            misses = rates[:, span] - (labels[:, None] == np.arange(span.stop - span.start))
            losses += np.einsum("rk,rk->r", misses, misses) / (2 if misses.shape[1] == 2 else 1)
        return losses / len(spans)

    if not classes:
        means = np.average(problem.y, axis=1, weights=problem.weights)[:, None]
        variances = np.average((problem.y - means) ** 2, axis=1, weights=problem.weights)
        varies = (problem.y.min(axis=1) < problem.y.max(axis=1)) & (variances > 0)
        scales = np.where(varies, variances, 1.0)
        return estimates, lambda truth, numbers: ((truth - numbers) ** 2 / scales).mean(axis=1)
    if metric != "accuracy":  # accuracy can't see the splits that rank a rare class
        return estimates, brier
    if isinstance(model, Forest):
        decide = model.objective.decide
        return estimates, lambda truth, rates: mistakes(truth, decide(rates, classes))
    return [read_only(arrays_of(model).label.astype(np.float64))], mistakes
