"""Cost-complexity pruning: the smallest subtree with the least impurity + alpha * leaves."""

from typing import NamedTuple

import numpy as np
from attrs import evolve

from ftree.core.arrays import Arrays
from ftree.core.prune import require_statistics
from ftree.core.tree import Tree, arrays_of
from ftree.data.table import Array
from ftree.kernels.weakest_link import find_strengths
from ftree.rules import AMOUNT

CLOSE = 1 + 1e-9  # strengths within this ratio differ only by rounding


class PruningPath(NamedTuple):
    """From each of `alphas` on, the pruned tree has that many leaves and that total impurity."""

    alphas: Array
    leaves: Array
    impurities: Array


def prune_cost_complexity(tree: Tree, alpha: float) -> Tree:
    """Cut each branch that saves at most `alpha` of weighted impurity for each leaf it adds."""
    return prune_at(
        tree, strengths(arrays_of(require_statistics(tree))), AMOUNT.check("alpha", alpha)
    )


def pruning_path(tree: Tree) -> PruningPath:
    """Every tree that `prune_cost_complexity` can give, from alpha 0 to the root alone."""
    arrays = arrays_of(require_statistics(tree))
    strength = strengths(arrays)
    alphas = path_alphas(strength)
    return PruningPath(
        alphas,
        totals_at(alphas, arrays, strength, np.ones(len(arrays))).round().astype(np.int64),
        np.maximum(totals_at(alphas, arrays, strength, _shares(arrays)), 0),
    )


def prune_at(tree: Tree, strength: Array, alpha: float) -> Tree:
    return evolve(tree, root=arrays_of(tree).collapse(strength <= alpha * CLOSE))


def strengths(arrays: Arrays) -> Array:
    return compute_effective_alphas(arrays, _shares(arrays))


def compute_effective_alphas(arrays: Arrays, losses: Array) -> Array:
    """For each node, the least alpha at which it is not split, given each node's loss as a leaf."""
    n = len(arrays)
    saved = losses - np.bincount(arrays.parent[1:], losses[1:], n)
    saved[saved <= 1e-12 * losses] = 0
    strength, added = np.zeros(n), np.maximum(arrays.n_children - 1.0, 0)
    find_strengths(arrays.parent, saved, added, np.full((2, n + 1), -1), np.full(n, -1), strength)
    return strength


def path_alphas(strength: Array) -> Array:
    """The different strengths, rising from 0."""
    alphas = np.sort(strength)
    return alphas.compress(np.append(alphas[1:] > alphas[:-1] * CLOSE, True))


def totals_at(alphas: Array, arrays: Arrays, strength: Array, amounts: Array) -> Array:
    """For each of the rising `alphas`, the sum of `amounts` over the pruned tree's leaves."""
    return sum_path_leaves(arrays, np.searchsorted(alphas * CLOSE, strength), amounts, len(alphas))


def sum_path_leaves(arrays: Arrays, prune_indices: Array, values: Array, alpha_count: int) -> Array:
    """The same by index: a node is split at the alphas before its entry of `prune_indices`."""
    changes = np.bincount(arrays.parent[1:], values[1:], len(arrays)) - values
    steps = np.bincount(prune_indices, changes, alpha_count + 1)
    return np.asarray(values[0] + np.cumsum(steps[:0:-1])[::-1])


def _shares(arrays: Arrays) -> Array:
    """Each node's impurity times its share of the weight."""
    return np.asarray(
        np.nan_to_num(arrays.loss) * float(arrays.impurity[0] / (arrays.loss[0] or 1.0))
    )
