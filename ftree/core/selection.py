"""Choosing a tree's size and shrinkage: the least held-out loss, plus a penalty on size."""

from typing import NamedTuple

import numpy as np
from attrs import frozen

from ftree.core.cross_validation import LossGrid, Validator
from ftree.core.losses import get_proper_metric
from ftree.core.shrunk_path import ALPHAS, LOG_ALPHA_STEP, ShrunkPath
from ftree.data.table import Array

# What each doubling of the leaves must save, as a fraction of the geometric mean of one leaf's loss
# and of the most that any tree saves. The first alone would prune away a weak signal's one split.
SIZE_PENALTIES = {"classification": 0.0185, "regression": 0.012}
_OVERSIZE_FACTOR = 10  # multiplies the penalty on doublings beyond the size that can be read
# The lowest point of a measured curve is mostly luck, so it is smoothed over the log of alpha.
_BANDWIDTH = 0.5
_KERNEL = np.exp(-0.5 * (np.arange(-20, 21) * LOG_ALPHA_STEP / _BANDWIDTH) ** 2)


class Selection(NamedTuple):
    strength_index: int
    alpha_index: int


@frozen
class Curve:
    """For each tree on the pruning path: its leaves and its cross-validated score.

    `measure` names the score, which `losses` holds in the unit of `evaluate`. `standard_errors` are
    of the difference from one leaf. `chosen` is the index of the tree that was kept.
    """

    leaves: tuple[int, ...]
    losses: tuple[float, ...]
    standard_errors: tuple[float, ...]
    chosen: int
    measure: str


def select_tree(grid: LossGrid, validator: Validator, rule: str, readable_size: int) -> Selection:
    """The proper loss chooses the shrinkage and the size; another metric then the size again."""
    task, sizes = validator.root.task, grid.log_leaf_counts / grid.weights
    sizes += (_OVERSIZE_FACTOR - 1) * np.maximum(sizes - np.log2(readable_size), 0)
    objective = _penalize(grid.proper_losses, sizes, task)
    strength_index = int(np.argmax(objective.min(axis=1) <= _get_tie_bound(objective)))
    alpha_index = _find_last_minimum(objective[strength_index])
    if not _beats_one_leaf(grid, Selection(strength_index, alpha_index), task):
        return Selection(strength_index, len(ALPHAS) - 1)

    if validator.metric != get_proper_metric(validator.root):
        alpha_index = _find_last_minimum(_penalize(grid.metric_losses, sizes, task)[strength_index])
        # Smoothing keeps away from a steep rise, even over splits that change no held-out loss.
        later_losses = grid.metric_losses[strength_index, alpha_index:]
        is_tied = np.isclose(later_losses, later_losses[0], rtol=1e-9, atol=0)
        alpha_index += int(np.logical_and.accumulate(is_tied).sum()) - 1
    if rule == "one_se":
        losses = _smooth(grid.metric_losses[strength_index])
        allowance = _compute_metric_errors(grid)[strength_index, alpha_index]
        is_close = losses <= losses[alpha_index] + allowance
        alpha_index = int(np.flatnonzero(is_close)[-1])
    return Selection(strength_index, alpha_index)


def select_strength(losses: Array) -> int:
    """The index of the weakest shrinkage among those with the least loss."""
    return int(np.argmax(losses <= _get_tie_bound(losses)))


def create_curve(
    grid: LossGrid, selection: Selection, path: ShrunkPath, validator: Validator
) -> Curve:
    """One point for each size on `path`, measured in the middle of the alphas that give it."""
    strength_index, chosen_index = selection
    leaf_counts = path.count_leaves()
    starts = np.flatnonzero(np.diff(leaf_counts, prepend=0))
    indices = (starts + np.append(starts[1:], len(ALPHAS)) - 1) // 2
    indices[-1] = len(ALPHAS) - 1  # where every fold's tree is one leaf too
    chosen = int(np.searchsorted(starts, chosen_index, "right")) - 1
    if leaf_counts[chosen_index] > 1:
        indices[chosen] = chosen_index
    scale = validator.loss_unit / grid.weights[0, 0]
    scores = np.maximum(grid.metric_losses[strength_index, indices] * scale, 0)
    errors = _compute_metric_errors(grid)[strength_index, indices] * scale
    if validator.metric in ("accuracy", "auc"):
        scores = 1 - scores
    elif validator.metric == "rmse":
        scores = np.sqrt(scores)
        errors = np.divide(errors, scores + scores[-1], out=np.zeros_like(errors), where=errors > 0)
    return Curve(
        tuple(leaf_counts[indices].tolist()),
        tuple(scores.tolist()),
        tuple(errors.tolist()),
        chosen,
        validator.metric,
    )


def _penalize(losses: Array, log_leaf_counts: Array, task: str) -> Array:
    smoothed = np.array(list(map(_smooth, losses)))
    root_loss = losses[0, -1]
    best_gain = max(root_loss - smoothed.min(), 0.0)
    doubling_penalty = SIZE_PENALTIES[task] * np.sqrt(root_loss * best_gain)
    if task == "classification" and doubling_penalty > 0:
        # Small losses count on a log scale, so a doubling that halves the loss always pays. Thus
        # an exact rule is kept whole, even for a rare class. A smooth number would never stop.
        ratios = np.clip(smoothed * np.log(2) / doubling_penalty, 1e-3, 1)
        smoothed = np.maximum(smoothed, doubling_penalty / np.log(2))
        smoothed += doubling_penalty * np.log2(ratios)
    return np.asarray(smoothed + doubling_penalty * log_leaf_counts)


def _beats_one_leaf(grid: LossGrid, selection: Selection, task: str) -> bool:
    """Whether the held-out likelihood ratio exceeds the number of rows, as BIC would require.

    For numbers, the likelihoods are those of normal errors. Class weights understate the ratio,
    so for classes a gain of two standard errors is enough too.
    """
    root_loss, loss = grid.proper_losses[0, -1], grid.proper_losses[selection]
    if not loss < root_loss:
        return False
    total_weight = grid.weights[selection]
    effective_rows = total_weight**2 / grid.squared_weights[selection]
    min_log_ratio_per_row = np.log(effective_rows) / effective_rows
    if task == "regression":
        return bool(loss < root_loss * np.exp(-2 * min_log_ratio_per_row))
    gains, errors = _compute_gains(grid.proper_losses, grid.proper_squares, grid.weights)
    return bool(gains[selection] > min(total_weight * min_log_ratio_per_row, 2 * errors[selection]))


def _smooth(losses: Array) -> Array:
    radius = len(_KERNEL) // 2
    padded = np.concatenate([np.full(radius, losses[0]), losses, np.full(radius, losses[-1])])
    return np.convolve(padded, _KERNEL / _KERNEL.sum(), "valid")


def _compute_gains(losses: Array, squares: Array, weights: Array) -> tuple[Array, Array]:
    """What each tree saves over one leaf, summed over the rows, and that sum's standard error."""
    gains = losses[0, -1] - losses
    return gains, np.sqrt(np.maximum(squares - gains**2 / weights, 0))


def _compute_metric_errors(grid: LossGrid) -> Array:
    gains, errors = _compute_gains(grid.metric_losses, grid.metric_squares, grid.weights)
    if grid.metric_squares.any():
        return errors
    # AUC is not a sum over rows, so its gain is taken to be as certain as the proper loss's.
    proper_gains, errors = _compute_gains(grid.proper_losses, grid.proper_squares, grid.weights)
    return np.asarray(np.abs(gains) * errors / np.maximum(np.maximum(proper_gains, errors), 1e-300))


def _get_tie_bound(values: Array) -> float:
    """Values up to this differ from the least only by the order of summation."""
    return float(values.min() + 1e-9 * np.abs(values).min() + 1e-12 * np.abs(values.flat[-1]))


def _find_last_minimum(values: Array) -> int:
    """Later alphas give smaller trees."""
    return int(np.flatnonzero(values <= _get_tie_bound(values))[-1])
