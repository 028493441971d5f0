"""scikit-learn's table of nodes as ftree's `Arrays`."""

from typing import Any

import numpy as np
from attrs import evolve, frozen

from ftree.core.arrays import IS_MISSING, LEAF, SUBSET, THRESHOLD, Arrays
from ftree.core.convert import Classes
from ftree.core.objective import Objective
from ftree.data.table import Array, Level

_BITSET, _HASH = 1, 2  # scikit-learn's kinds of split on categories


@frozen
class Encoding:
    """How scikit-learn numbered a column's categories. To it, None is one of them; NaN is not."""

    levels: tuple[Level, ...]
    has_none: bool


def to_arrays(
    state: dict[str, Any],
    places: Array,
    encodings: dict[int, Encoding],
    classes: Classes,
    objective: Objective,
) -> Arrays:
    """`places` tells where each column of X stands among the tree's features."""
    nodes = state["nodes"]
    asks = nodes["left_child"] >= 0
    kind = np.where(asks, np.where(nodes["threshold"] == np.inf, IS_MISSING, THRESHOLD), LEAF)
    # In ftree, "is missing" comes first and unseen levels come second, so some children swap.
    swapped = kind == IS_MISSING
    blank_left = nodes["missing_go_to_left"].astype(bool)
    listed: dict[int, Array] = {}
    for at in np.flatnonzero(asks & np.isin(nodes["feature"], list(encodings))).tolist():
        encoding = encodings[nodes["feature"][at]]
        left = _goes_left(nodes[at], len(encoding.levels) + 1)
        swapped[at] = blank_left[at]  # scikit-learn sends unseen levels after NaN
        if encoding.has_none:
            blank_left[at] = left[-1]
        listed[at] = np.flatnonzero(left[:-1] != swapped[at])
        kind[at] = SUBSET if len(listed[at]) else IS_MISSING

    children = np.column_stack([nodes["left_child"], nodes["right_child"]])
    children[swapped] = children[swapped, ::-1]
    tiers = [np.zeros(1, int)]
    while len(tiers[-1]):
        tiers.append(children[tiers[-1][asks[tiers[-1]]]].ravel())
    order = np.concatenate(tiers)

    n_levels = np.zeros(len(nodes), int)
    n_levels[list(listed)] = list(map(len, listed.values()))
    level_code = np.concatenate([[], *(listed[at] for at in order[n_levels[order] > 0])])
    splits = {
        "kind": kind,
        "n_children": 2 * asks,
        "feature": np.where(asks, places.take(nodes["feature"], mode="clip"), 0),
        "threshold": np.where(kind == THRESHOLD, _widened(nodes["threshold"]), 0),
        "missing": asks & (blank_left == swapped),
        "unseen": asks & (kind != THRESHOLD),
        "n_levels": n_levels,
    }
    parts = splits | _statistics(nodes, state["values"], classes, objective)
    arrays = Arrays(
        **{name: part[order] for name, part in parts.items()},
        level_code=level_code,
        level_child=np.zeros(len(level_code)),
    )
    if objective.monotonic and classes:  # clipped rates no longer add up as counts must
        at_leaves = arrays.observed * (arrays.kind == LEAF)[:, None]
        return evolve(arrays, observed=arrays.sum_up(at_leaves))
    return arrays


def _widened(cuts: Array) -> Array:
    """For each cut, the largest double that is still at most the cut once rounded to float32."""
    with np.errstate(over="ignore", invalid="ignore"):
        below = cuts.astype(np.float32)
        below = np.where(below > cuts, np.nextafter(below, -np.inf), below)
        middle = (below.astype(np.float64) + np.nextafter(below, np.inf)) / 2
        return np.where(middle.astype(np.float32) == below, middle, np.nextafter(middle, -np.inf))


def _goes_left(node: Any, n_codes: int) -> Array:
    codes, words = np.arange(n_codes, dtype=np.uint32), node["left_cat_bitset"]
    if node["split_kind"] == _BITSET:
        return np.asarray(words.take(codes // 32, mode="clip") >> (codes % 32) & 1, bool)
    if node["split_kind"] == _HASH:  # Chris Wellons' lowbias32, as scikit-learn has it
        mixed = codes ^ words[0]
        mixed = (mixed ^ mixed >> 16) * np.uint32(0x7FEB352D)
        mixed = (mixed ^ mixed >> 15) * np.uint32(0x846CA68B)
        return np.asarray((mixed ^ mixed >> 16) & 1, bool)
    return np.asarray(codes <= node["threshold"])


def _statistics(
    nodes: Array, values: Array, classes: Classes, objective: Objective
) -> dict[str, Array]:
    weight, impurity = nodes["weighted_n_node_samples"], nodes["impurity"].clip(min=0)
    if classes:
        estimate = np.hstack([values[:, at, : len(each)] for at, each in enumerate(classes)])
        counts = estimate * weight[:, None]
        observed = np.where(np.isclose(counts, counts.round(), 1e-12, 0), counts.round(), counts)
        variance = np.empty((len(nodes), 0))
    else:
        estimate = observed = values[:, :, 0]
        is_variance = objective.criterion == "squared_error" and estimate.shape[1] == 1
        variance = impurity[:, None] if is_variance else np.zeros_like(estimate)
    return {
        "rows": nodes["n_node_samples"],
        "weight": weight,
        "impurity": impurity,
        "loss": impurity * weight,
        "observed": observed,
        "variance": variance,
        "estimate": estimate,
        "label": objective.decide(estimate, classes),
    }
