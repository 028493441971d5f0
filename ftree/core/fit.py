"""`fit`: grow a tree, and choose its size and shrinkage on rows that it has not seen."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from attrs import evolve, frozen

from ftree.core.cost_complexity import prune_cost_complexity
from ftree.core.cross_validation import LossGrid, Validator
from ftree.core.guided import GuidedGrower
from ftree.core.held_out import FoldMapper, Measure, Rows, RowsAtHand
from ftree.core.losses import HeldOutRows, get_label_metric, get_proper_metric
from ftree.core.problem import Problem, pose
from ftree.core.prune import prune_pessimistic, reduce_error
from ftree.core.searches import Search, grower_for
from ftree.core.selection import Curve, create_curve, select_strength, select_tree
from ftree.core.shrink import apply_shrinkage, compute_split_sizes, shrink
from ftree.core.targets import check_target_scale
from ftree.core.tree import Tree, arrays_of
from ftree.data.table import Array
from ftree.errors import FtreeError
from ftree.options import FitOptions
from ftree.rules import parse
from ftree.threads import Progress

# By default, folds are measured until they have held out this many rows, and rows of other classes
# than the largest. More would hardly change the choice.
_ENOUGH_TEST_ROWS, _ENOUGH_MINORITY_ROWS = 10_000, 300
# From this many rows or classes, growth at first stops at nodes with a small share of the loss.
_MANY_ROWS, _MANY_CLASSES = 50_000, 32
_READABLE_SIZE = 1_000  # leaves, unless `max_leaf_nodes` is set; more must gain far more
_UNVALIDATED_STRENGTH = 2.0  # for classes, if no row can be held out


@frozen
class Fitted:
    """`unpruned` is None if no pruning was asked for, and `curve` if alpha wasn't searched for.

    `rows` are those of the problem that the tree was grown on, or None for all. `shrinkage` is the
    cross-validated strength.
    """

    tree: Tree
    unpruned: Tree | None = None
    curve: Curve | None = None
    rows: Any = None
    shrinkage: float = 0.0


def fit(data: Any, target: Any, progress: Progress | None = None, **options: Any) -> Tree:
    """Grow a tree and prune it. The options are those of `ftree.options.FitOptions`."""
    return fit_in_full(data, target, parse(FitOptions, options), progress, screen=True).tree


def fit_in_full(
    data: Any,
    target: Any,
    settings: FitOptions,
    progress: Progress | None = None,
    *,
    screen: bool,
    fold_mapper: FoldMapper | None = None,
) -> Fitted:
    """`screen` is false where the caller has screened the table and reported its copied rows."""
    grower = create_fit_grower(pose(data, target, settings, screen=screen), settings)
    fitted = fit_rows(RowsAtHand(grower, screen, fold_mapper), settings, progress)
    if not (isinstance(grower, GuidedGrower) and grower.for_pruning):
        return fitted
    tree, unpruned = map(grower.with_real_impurities, (fitted.tree, fitted.unpruned or fitted.tree))
    return evolve(fitted, tree=tree, unpruned=unpruned)


def create_fit_grower(problem: Problem, settings: FitOptions) -> Search:
    if settings.search == "guided" and settings.pruning.method == "cost_complexity":
        return GuidedGrower(problem, settings, for_pruning=True)
    return grower_for(problem, settings)


def fit_rows(rows: Rows, settings: FitOptions, progress: Progress | None) -> Fitted:
    pruning = settings.pruning
    if pruning.method == "reduced_error":
        fitted = _fit_by_holdout(rows, settings)
    elif pruning.method == "cost_complexity" and pruning.alpha is None:
        fitted = _fit_by_folds(rows, settings, progress)
    else:
        fitted = _fit_with_fixed_pruning(rows, settings, progress)
    # The unpruned tree is shrunk too, so that a comparison with it shows what pruning alone did.
    shrink_tree = partial(_shrink_as_set, settings, fitted.shrinkage)
    unpruned = fitted.unpruned and shrink_tree(fitted.unpruned)
    return evolve(fitted, tree=shrink_tree(fitted.tree), unpruned=unpruned)


def _fit_by_folds(rows: Rows, settings: FitOptions, progress: Progress | None) -> Fitted:
    """Choose alpha and the shrinkage together, and only then grow the tree on all rows."""
    validator = _create_validator(rows, settings)
    root = validator.root
    if not (folds := _select_folds(rows, root, settings)):
        return _fit_with_fixed_pruning(rows, settings, progress)
    min_loss = validator.root_loss * _get_min_loss_fraction(root)
    readable_size = settings.max_leaf_nodes or _READABLE_SIZE
    while True:
        measure = partial(validator.measure_path, min_loss)
        grid = LossGrid(*_sum_folds(rows, measure, folds, min_loss, progress))
        selection = select_tree(grid, validator, settings.pruning.rule, readable_size)
        total_weight = grid.weights[selection]
        relative_size = 2 ** (grid.log_leaf_counts[selection] / total_weight) / readable_size
        is_size_limited = 0.5 < relative_size < 1.1
        if is_size_limited or grid.stopped_fractions[selection] <= total_weight / 2:
            break
        min_loss /= 16  # the chosen trees' loss is mostly in leaves that were not allowed to grow
    grown = rows.tree(min_loss=min_loss)
    check_target_scale(grown)
    if progress:
        progress(len(folds) + 1, len(folds) + 1)
    strength = float(validator.strengths[selection.strength_index])
    path = validator.create_path(grown, strength)
    tree = evolve(grown, root=path.prune(selection.alpha_index))
    return Fitted(tree, grown, create_curve(grid, selection, path, validator), None, strength)


def _fit_with_fixed_pruning(rows: Rows, settings: FitOptions, progress: Progress | None) -> Fitted:
    """Folds are made only if there is a shrinkage to choose."""
    method, grown = settings.pruning.method, rows.tree()
    if method != "none":
        check_target_scale(grown)
    prune = partial(_prune_as_set, settings, int(arrays_of(grown).rows[0]))
    strength = 0.0
    if settings.resolved_shrinkage == "auto":
        root = evolve(grown, root=arrays_of(grown).collapse(np.ones(len(arrays_of(grown)), bool)))
        validator = Validator(root, get_proper_metric(root))
        strength = _UNVALIDATED_STRENGTH if root.classes else 0.0
        if folds := _select_folds(rows, root, settings):
            measure = partial(validator.measure_shrinkage, prune)
            losses = _sum_folds(rows, measure, folds, 0.0, progress)
            strength = float(validator.strengths[select_strength(losses)])
            if progress:
                progress(len(folds) + 1, len(folds) + 1)
    return Fitted(prune(grown), None if method == "none" else grown, shrinkage=strength)


def _fit_by_holdout(rows: Rows, settings: FitOptions) -> Fitted:
    train, test = rows.holdout(settings.pruning.fraction)
    grown = rows.tree(train)
    check_target_scale(grown)
    metric = _resolve_metric(grown, settings, get_label_metric(grown))
    if not len(test):
        return Fitted(grown, grown, None, train, _UNVALIDATED_STRENGTH if grown.classes else 0.0)
    tree = reduce_error(grown, rows.measure_tree(partial(_sum_node_losses, metric), grown, test))
    if settings.resolved_shrinkage != "auto":
        return Fitted(tree, grown, None, train)
    validator = Validator(tree, metric)
    # These rows chose the pruning, so they would find the pruned tree's steps too reliable.
    losses = rows.measure_tree(partial(validator.measure_shrinkage, _keep_tree), grown, test)
    return Fitted(tree, grown, None, train, float(validator.strengths[select_strength(losses)]))


def _create_validator(rows: Rows, settings: FitOptions) -> Validator:
    root = rows.tree(min_loss=math.inf)
    default_metric = "cost" if root.objective.costs else get_proper_metric(root)
    metric = _resolve_metric(root, settings, default_metric)
    return Validator(root, metric, settings.search == "guided")


def _resolve_metric(tree: Tree, settings: FitOptions, default: str) -> str:
    metric = settings.pruning.metric
    if metric and not tree.classes:
        raise FtreeError(
            f"pruning.metric {metric} is for classification. Leave it out: a regression tree is "
            "pruned by its criterion's loss."
        )
    if metric == "cost" and not tree.objective.costs:
        raise FtreeError(
            "pruning.metric is cost, but no costs are set. Set costs, or use accuracy."
        )
    return metric or default


def _select_folds(rows: Rows, root: Tree, settings: FitOptions) -> Sequence[tuple[Any, Any]]:
    """The last few folds that hold out enough rows; all if they are set, or differ in kind."""
    folds = rows.folds(settings.n_folds)
    if settings.pruning.folds or settings.group is not None or settings.time is not None:
        return folds
    required_count = float(_ENOUGH_TEST_ROWS)
    if root.classes:
        minority_fraction = max(1 - arrays_of(root).estimate[0].max(), 1e-9)
        required_count = max(required_count, _ENOUGH_MINORITY_ROWS / minority_fraction)
    test_counts = np.cumsum([len(test) for _, test in reversed(folds)])
    # The margin keeps folds of 9,999 rows from doubling the work.
    return folds[-1 - int(np.searchsorted(test_counts, 0.95 * required_count)) :]


def _get_min_loss_fraction(root: Tree) -> float:
    """A node can't save more than its own loss, so one below this pays for no larger alpha."""
    class_count = sum(map(len, root.output_classes))
    return max(
        2.0**-11 if arrays_of(root).rows[0] >= _MANY_ROWS else 0.0,
        class_count * 2.0**-16 if class_count >= _MANY_CLASSES else 0.0,
    )


def _sum_folds(
    rows: Rows,
    measure: Measure,
    folds: Sequence[tuple[Any, Any]],
    min_loss: float,
    progress: Progress | None,
) -> Array:
    total = np.zeros(())
    for done, sums in enumerate(rows.measure_folds(measure, folds, min_loss), 1):
        total = total + sums
        if progress:
            progress(done, len(folds) + 1)
    return total


def _prune_as_set(settings: FitOptions, row_count: int, tree: Tree) -> Tree:
    pruning = settings.pruning
    if pruning.method == "cost_complexity":
        # What a leaf gains by chance, and so alpha, grows as a fold's rows get fewer.
        fold_fraction = arrays_of(tree).rows[0] / row_count
        return prune_cost_complexity(tree, float((pruning.alpha or 0.0) / fold_fraction))
    return tree if pruning.method == "none" else prune_pessimistic(tree, pruning.confidence)


def _shrink_as_set(settings: FitOptions, validated_strength: float, tree: Tree) -> Tree:
    strength = settings.resolved_shrinkage
    if strength == "auto":
        return apply_shrinkage(tree, compute_split_sizes(arrays_of(tree)), validated_strength)
    return shrink(tree, float(strength)) if strength else tree


def _keep_tree(tree: Tree) -> Tree:
    return tree


def _sum_node_losses(metric: str, tree: Tree, rows: Problem) -> Array:
    return np.asarray(HeldOutRows(tree, rows).sum_losses(metric)[0])
