"""The pruning path of a shrunk tree, on a grid of alphas that all the trees of one fit share."""

import numpy as np

from ftree.core.arrays import Arrays
from ftree.core.cost_complexity import compute_effective_alphas, sum_path_leaves
from ftree.core.objective import class_spans
from ftree.core.shrink import compute_shrunk_estimates, compute_split_sizes
from ftree.core.steering import get_class_multipliers
from ftree.core.tree import Tree, arrays_of
from ftree.data.table import Array
from ftree.kernels.criteria import TINY

LOG_ALPHA_STEP = 0.1
# As fractions of the root's loss on all rows. No split saves more than 1, so the last is the root.
ALPHAS = np.exp(np.arange(-180, 3) * LOG_ALPHA_STEP)


class ShrunkPath:
    """A tree's node estimates at one strength of shrinkage, and where the grid prunes each node.

    Splits are ranked by the training loss that they save after shrinkage, so that one which rests
    on a few rows ranks low, however much it seems to gain. A guided tree's losses count synthetic
    rows, and rank its splits well as they are.
    """

    def __init__(self, tree: Tree, strength: float, root_loss: float, is_guided: bool) -> None:
        self.arrays = arrays = arrays_of(tree)
        self.estimates = compute_shrunk_estimates(arrays, compute_split_sizes(arrays), strength)
        losses = np.nan_to_num(arrays.loss)
        if strength and not is_guided:
            losses += _compute_excess_losses(tree, self.estimates)
        effective_alphas = compute_effective_alphas(arrays, losses / (root_loss or 1.0))
        # The node is split at the grid's alphas before this index.
        indices = np.log(np.maximum(effective_alphas, TINY) / ALPHAS[0]) / LOG_ALPHA_STEP
        self.prune_indices = np.ceil(indices).clip(0, len(ALPHAS) - 1).astype(np.intp)

    def sum_leaves(self, values: Array) -> Array:
        """For each alpha, the sum of the nodes' `values` over the pruned tree's leaves."""
        return sum_path_leaves(self.arrays, self.prune_indices, values, len(ALPHAS))

    def count_leaves(self) -> Array:
        return self.sum_leaves(np.ones(len(self.arrays))).astype(np.intp)

    def get_leaf_mask(self, alpha_index: int) -> Array:
        is_split = self.prune_indices > alpha_index
        has_split_parent = is_split[self.arrays.parent]
        has_split_parent[0] = True
        return np.asarray(has_split_parent & ~is_split)

    def prune(self, alpha_index: int) -> Arrays:
        """The pruned tree, with its estimates as they were before shrinkage."""
        return self.arrays.collapse(self.prune_indices <= alpha_index)


def _compute_excess_losses(tree: Tree, shrunk: Array) -> Array:
    """What each node's rows lose, by the criterion, for predicting `shrunk` and not their mean."""
    arrays, criterion = arrays_of(tree), tree.objective.criterion
    if criterion in ("absolute_error", "custom") or not arrays.impurity[0] > 0:
        return np.zeros(len(arrays))  # their losses don't follow from a node's statistics
    raw, weights = arrays.estimate, arrays.weight
    if (multipliers := get_class_multipliers(tree.objective, tree.output_classes)) is not None:
        raw, shrunk = raw * multipliers, shrunk * multipliers
        for span in class_spans(tree.output_classes):
            totals = raw[:, span].sum(axis=1, keepdims=True)
            weights = weights * totals[:, 0]
            raw[:, span] /= totals
            shrunk[:, span] /= shrunk[:, span].sum(axis=1, keepdims=True)
    if criterion in ("gini", "squared_error"):
        divergences = np.einsum("nk,nk->n", raw - shrunk, raw - shrunk)
    else:
        ratios = np.divide(raw + TINY, shrunk + TINY)
        divergences = np.einsum("nk,nk->n", raw, np.log(ratios, out=ratios))
        if criterion == "poisson":
            divergences += (shrunk - raw).sum(axis=1)
        else:
            divergences /= np.log(2)
    # The unit of the losses: class multipliers change the total weight.
    scale = arrays.loss[0] / arrays.impurity[0] / weights[0] / len(tree.targets)
    return np.asarray(scale * weights * np.maximum(divergences, 0))
