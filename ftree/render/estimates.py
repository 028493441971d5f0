"""Predicted against observed values, which shrinkage, a constraint or a median can separate."""

from math import isclose

import numpy as np

from ftree.core.nodes import Leaf, Node, Stats
from ftree.core.tree import Model, Tree, arrays_of, trees_of
from ftree.core.walk import leaves
from ftree.data.table import Array
from ftree.render.words import percent

_RELATIVE_TOLERANCE = 1e-12


def has_adjusted_predictions(model: Model | Node | Leaf) -> bool:
    """Whether any leaf predicts other values than its observed class shares or means.

    Views then show both, each with a label. Otherwise one figure stands for the two.
    """
    if isinstance(model, Node | Leaf):
        return any(map(_is_leaf_adjusted, leaves(model)))
    return any(map(_is_tree_adjusted, trees_of(model)))


def _is_tree_adjusted(tree: Tree) -> bool:
    arrays = arrays_of(tree)
    leaf_mask = (arrays.n_children == 0) & (arrays.weight > 0)
    if tree.classes:
        leaf_mask &= arrays.observed.any(axis=1)
    observed = arrays.observed[leaf_mask]
    if tree.classes:
        observed = observed / arrays.weight[leaf_mask, None]
    return not np.allclose(arrays.estimate[leaf_mask], observed, rtol=_RELATIVE_TOLERANCE, atol=0)


def _is_leaf_adjusted(leaf: Leaf) -> bool:
    stats = leaf.stats
    if stats.means:
        pairs = zip(np.atleast_1d(leaf.prediction).tolist(), stats.means, strict=False)
    else:
        shares = [count / stats.weight for count in stats.counts if stats.weight]
        pairs = zip(stats.probabilities, shares, strict=False)
    return not all(isclose(*pair, rel_tol=_RELATIVE_TOLERANCE) for pair in pairs)


def format_probability(probability: float) -> str:
    """A percentage, with a decimal near 0 and 1. Only exactly 0 and 1 give 0% and 100%."""
    if 0 < probability < 0.001:
        return "<0.1%"
    if 0.999 < probability < 1:
        return ">99.9%"
    has_decimal = 0 < probability < 0.01 or 0.99 < probability < 1
    return f"{probability:.{int(has_decimal)}%}"


def format_count(count: float, weight: float, is_weighted: bool) -> str:
    """A class's observed rows; if `is_weighted`, its share of the node's `weight`."""
    return percent(count / weight) if is_weighted else f"{count:,.0f}"


def format_observed(share: float, stats: Stats) -> str:
    """A class's `share` of a node's rows: `62 of 118`, or `53% of 118` with row weights."""
    count = share * stats.weight
    is_weighted = stats.weight != stats.rows or not isclose(count, round(count))
    return f"{format_count(count, stats.weight, is_weighted)} of {stats.rows:,}"


def rank_classes(probabilities: Array, label_indices: Array) -> Array:
    """Nodes x class indices, by descending probability.

    Each node's entry of `label_indices` comes first, since costs can select an improbable class.
    It is -1 for a node without a label.
    """
    is_label = np.arange(probabilities.shape[1]) == label_indices[:, None]
    return np.argsort(np.where(is_label, -np.inf, -probabilities), axis=1, kind="stable")
