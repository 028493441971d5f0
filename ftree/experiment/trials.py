"""One model, fitted on some rows and scored on others. Its tasks can be sent to any mapper."""

from typing import Any

import numpy as np
from attrs import frozen

from ftree.core.fit import Fitted, fit_in_full
from ftree.core.forest import forest_options, grow_forest
from ftree.core.importance import importance
from ftree.core.inputs import diagnose_rows
from ftree.core.out_of_bag import compute_oob_masks, label_training_rows, oob_score
from ftree.core.predict import estimates
from ftree.core.problem import pose
from ftree.core.sampling import sample_rows
from ftree.core.scores import Scores, evaluate
from ftree.core.selection import Curve
from ftree.core.tree import Forest, Model, Tree
from ftree.data.table import Array, Table
from ftree.data.validation import InputDiagnostics, ValidatedTable
from ftree.experiment.keys import Spec, values_of
from ftree.experiment.result import LeafUse, size_of
from ftree.experiment.tallies import baseline, leaf_table, targets_of
from ftree.options import Bagging, BuildOptions
from ftree.threads import Progress

MOST_SHUFFLED = 10_000  # rows; more would take longer than the fit, and change little


@frozen(eq=False)
class Job:
    """A spec with no sweep, and sets of an engine's rows. `test` may be the test file, or None."""

    spec: Spec
    train: Any
    test: Any
    keep: bool = False  # send the model back, not just its scores


@frozen
class Kept:
    model: Model
    unpruned: Tree | None
    curve: Curve | None
    leaves: tuple[LeafUse, ...]


@frozen(eq=False)
class Trial:
    """With no test rows, the scores are on the training rows."""

    kept: Kept | None
    scores: Scores
    baseline: Scores
    unpruned: Scores | None
    out_of_bag: Scores | None
    actual: Array  # rows x outputs for numbers; empty for classes
    predicted: Array
    importance: dict[str, float]
    diagnostics: InputDiagnostics  # of the test rows


def rate(table: Table, job: Job, grown: Forest | None = None) -> tuple[Scores, float]:
    """A sweep's task: a setting's scores, and its leaves."""
    train, test = tables(table, job)
    model = model_of(grown or fitted(train, job.spec))
    return _score(model, ValidatedTable((test or train).columns), job.spec), size_of(model)[
        "leaves"
    ]


def try_out(
    table: Table, job: Job, progress: Progress | None = None, grown: Fitted | Forest | None = None
) -> Trial:
    """`grown` is the job's model, if other tasks have fitted it."""
    spec = job.spec
    train, test = tables(table, job)
    fit = grown or fitted(train, spec, progress)
    model = model_of(fit)
    diagnostics = diagnose_rows(model, test)[1] if test and job.keep else InputDiagnostics()
    # The rows are routed several times below, and the run reports their diagnostics once.
    train, test = ValidatedTable(train.columns), test and ValidatedTable(test.columns)
    scored = test or train
    unpruned, curve = pruning_of(fit)
    leaves = leaf_table(model, test, spec.weights) if job.keep and isinstance(model, Tree) else ()
    out_of_bag = None
    if job.keep and isinstance(model, Forest) and _has_oob_rows(model, spec, train):
        out_of_bag = oob_score(model, train)
    unseen = test or (train if out_of_bag and spec.evaluation == "none" else None)
    return Trial(
        Kept(model, unpruned, curve, leaves) if job.keep else None,
        _score(model, scored, spec),
        _score(baseline(model, train, spec.weights), scored, spec),
        _score(unpruned, scored, spec) if unpruned else None,
        out_of_bag,
        *answers(model, scored, spec),
        shuffled(model, unseen, spec, out_of_bag=test is None) if unseen else {},
        diagnostics,
    )


def tables(table: Table, job: Job) -> tuple[Table, Table | None]:
    train = table if len(job.train) == len(table) else table.take(job.train)
    return train, table.take(job.test) if isinstance(job.test, np.ndarray) else job.test


def fitted(train: Table, spec: Spec, progress: Progress | None = None) -> Fitted | Forest:
    if spec.forest:
        options = values_of(spec, BuildOptions) | values_of(spec.forest, Bagging)
        bagging, settings = forest_options(options.pop("n_trees"), options)
        rows = Table(each for each in train.columns if each.name not in spec.dividers)
        return grow_forest(pose(rows, spec.dataset.target, settings), bagging, settings, progress)
    return fit_in_full(train, spec.dataset.target, spec, progress, screen=False)


def model_of(fit: Fitted | Forest) -> Model:
    return fit.tree if isinstance(fit, Fitted) else fit


def pruning_of(fit: Fitted | Forest) -> tuple[Tree | None, Curve | None]:
    return (fit.unpruned, fit.curve) if isinstance(fit, Fitted) else (None, None)


def answers(model: Model, rows: Table, spec: Spec) -> tuple[Array, Array]:
    """The actual and the predicted numbers, as a trial has them."""
    if model.classes:
        return np.empty((0, len(model.targets))), np.empty((0, len(model.targets)))
    return targets_of(model, rows, spec.weights).y.T, estimates(model, rows)


def _score(model: Model, rows: Table, spec: Spec) -> Scores:
    return evaluate(model, rows, weights=spec.weights)


def _has_oob_rows(forest: Forest, spec: Spec, train: Table) -> bool:
    """Bags ignore groups and time, so with either, out-of-bag scores would flatter the forest."""
    if spec.group is not None or spec.time is not None:
        return False
    population = label_training_rows(forest, train).population
    bags = (tree.bag for tree in forest.trees if tree.bag)
    return any(compute_oob_masks([bag], population).any() for bag in bags)


def shuffled(model: Model, rows: Table, spec: Spec, out_of_bag: bool) -> dict[str, float]:
    if len(rows) > MOST_SHUFFLED and not out_of_bag:
        rows = rows.take(sample_rows(len(rows), MOST_SHUFFLED, spec.seed))
    return importance(
        model,
        rows,
        weights=spec.weights,
        out_of_bag=out_of_bag,
        repeats=5 if isinstance(model, Tree) or len(rows) < 1_000 else 1,
        seed=spec.seed,
        threads=spec.threads,
    )
