"""Held-out losses of the folds' trees, for each strength of shrinkage and each alpha."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from attrs import frozen

from ftree.core.losses import HeldOutRows, get_proper_metric
from ftree.core.metrics import compute_auc, cross_table, defined_mean
from ftree.core.objective import class_spans
from ftree.core.problem import Problem
from ftree.core.shrink import compute_shrunk_estimates, compute_split_sizes
from ftree.core.shrunk_path import ALPHAS, ShrunkPath
from ftree.core.steering import get_class_multipliers
from ftree.core.tree import Tree, arrays_of
from ftree.data.table import Array

# In rows. The loss changes little between the larger ones, so they are further apart.
_STRENGTHS = np.array([1.0, 2, 4, 8, 16, 32, 64, 256, 2048])


class LossGrid(NamedTuple):
    """Strengths x alphas of sums over held-out rows, so those of folds and partitions add up.

    The `squares` are of each row's difference from its loss at the root. The last two are the
    sum of the rows' weights, times a property of the pruned tree.
    """

    proper_losses: Array
    proper_squares: Array
    metric_losses: Array
    metric_squares: Array
    weights: Array
    squared_weights: Array
    log_leaf_counts: Array
    stopped_fractions: Array  # of the training loss, in leaves that `min_loss` kept from growing


@frozen
class Validator:
    """Scores a fold's tree on its held-out rows. `root` is a tree of one leaf on all rows."""

    root: Tree
    metric: str
    is_guided: bool = False

    @property
    def strengths(self) -> Array:
        """The candidates. None is so strong that it would flatten a split of the root."""
        max_strength = max(arrays_of(self.root).rows[0] / 4, 1)
        strengths = _STRENGTHS.compress(max_strength >= _STRENGTHS)
        if not self.root.classes:
            return np.append(0, strengths)
        # Classes need some, lest a probability be 0: the weight of one row, in the lightest class.
        multipliers = get_class_multipliers(self.root.objective, self.root.output_classes)
        if multipliers is None:
            return strengths
        return np.union1d([multipliers[multipliers > 0].min() / multipliers.max()], strengths)

    @property
    def root_loss(self) -> float:
        return float(arrays_of(self.root).loss[0])

    @property
    def loss_unit(self) -> float:
        """A typical loss, so that squared losses stay in range whatever the target's scale."""
        arrays = arrays_of(self.root)
        if self.root.classes:
            return 1.0
        is_custom = self.root.objective.criterion == "custom"
        return float(arrays.variance[0].mean() if is_custom else arrays.impurity[0]) or 1.0

    def create_path(self, tree: Tree, strength: float) -> ShrunkPath:
        arrays, root = arrays_of(tree), arrays_of(self.root)
        # Chance gains of a split don't grow with the rows, so alphas price a leaf in total loss.
        root_loss = arrays.loss[0] * root.rows[0] / arrays.rows[0]
        return ShrunkPath(tree, strength, float(root_loss), self.is_guided)

    def measure_path(self, min_loss: float, tree: Tree, rows: Problem) -> Array:
        """The fields of a `LossGrid`, stacked."""
        held_out, arrays = self._route_rows(tree, rows), arrays_of(tree)
        proper_metric, total_weight = get_proper_metric(tree), held_out.weights.sum()
        losses = np.nan_to_num(arrays.loss)
        stopped_losses = losses * (losses <= min_loss)
        grid = np.zeros((len(LossGrid._fields), len(self.strengths), len(ALPHAS)))
        sums = LossGrid(*grid)
        sums.weights[:], sums.squared_weights[:] = total_weight, (held_out.weights**2).sum()
        for index, strength in enumerate(self.strengths):
            path = self.create_path(tree, strength)
            node_sums = held_out.sum_losses(proper_metric, path.estimates, self.loss_unit)
            sums.proper_losses[index], sums.proper_squares[index] = map(path.sum_leaves, node_sums)
            if self.metric == "auc":
                sums.metric_losses[index] = total_weight * (1 - _compute_path_aucs(path, held_out))
            elif self.metric != proper_metric:
                node_sums = held_out.sum_losses(self.metric, path.estimates)
                sums.metric_losses[index], sums.metric_squares[index] = map(
                    path.sum_leaves, node_sums
                )
            sums.log_leaf_counts[index] = total_weight * np.log2(path.count_leaves())
            if min_loss:
                leaf_losses = np.maximum(path.sum_leaves(losses), min_loss)
                sums.stopped_fractions[index] = (
                    total_weight * path.sum_leaves(stopped_losses) / leaf_losses
                )
        if self.metric == proper_metric:
            sums.metric_losses[:], sums.metric_squares[:] = sums.proper_losses, sums.proper_squares
        return grid

    def measure_shrinkage(self, prune: Callable[[Tree], Tree], tree: Tree, rows: Problem) -> Array:
        """For each strength, the summed proper loss of the tree as `prune` leaves it."""
        tree = prune(tree)
        held_out, arrays = self._route_rows(tree, rows), arrays_of(tree)
        sizes, is_leaf = compute_split_sizes(arrays), arrays.n_children == 0
        node_sums = (
            held_out.sum_losses(
                get_proper_metric(tree),
                compute_shrunk_estimates(arrays, sizes, strength),
                self.loss_unit,
            )
            for strength in self.strengths
        )
        return np.array([sums[0, is_leaf].sum() for sums in node_sums])

    def _route_rows(self, tree: Tree, rows: Problem) -> HeldOutRows:
        held_out, root = HeldOutRows(tree, rows), arrays_of(self.root)
        held_out.weights /= root.weight[0] / root.rows[0]  # so that no square overflows
        return held_out


def _compute_path_aucs(path: ShrunkPath, held_out: HeldOutRows) -> Array:
    """For each alpha, the mean AUC over outputs and classes; 0.5 where the rows don't define it."""
    arrays, spans = path.arrays, class_spans(held_out.tree.output_classes)
    shape = (len(arrays), spans[-1].stop + len(spans))
    class_weights = arrays.sum_up(
        np.add.reduce(
            [
                cross_table(held_out.leaf_indices, y.astype(np.intp), held_out.weights, shape)
                for y in held_out.y
            ]
        )
    )
    node_weights = class_weights.sum(axis=1) / len(spans)
    aucs = np.empty(len(ALPHAS))
    for alpha_index in np.union1d([0], path.prune_indices):
        leaves = np.flatnonzero(path.get_leaf_mask(alpha_index))
        class_aucs = [
            compute_auc(
                path.estimates[leaves, column],
                class_weights[leaves, column + output],
                node_weights[leaves] - class_weights[leaves, column + output],
            )
            for output, span in enumerate(spans)
            for column in range(span.start + (span.stop - span.start == 2), span.stop)
        ]
        aucs[alpha_index:] = np.nan_to_num(defined_mean(class_aucs), nan=0.5)
    return aucs
