"""Monotonic constraints as bounds on each node's estimate.

Below a split on a constrained column, one child and all its descendants stay under the middle of
the two children's estimates, and the other above it. Inner nodes are bounded too, so any pruning
keeps the constraint.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from attrs import evolve

from ftree.core.arrays import IS_MISSING, SUBSET, THRESHOLD, Arrays
from ftree.core.convert import Classes
from ftree.core.objective import Objective
from ftree.data.table import Array, Feature
from ftree.errors import FtreeError


def sense_of(classes: Classes, width: int) -> Array:
    """1 for an estimate that follows a constraint; -1 for the first of two classes, which can't."""
    return np.array([each for labels in classes for each in (-1, 1)[: len(labels)]] or [1] * width)


def child_bounds(
    ranges: Array, n_children: Array, direction: Array, sense: Array, values: Array
) -> Array:
    """Children x (lower, upper) x estimates, from their parents' ranges and their own values."""
    below = np.repeat(ranges, n_children, axis=0)
    left = (np.cumsum(n_children) - n_children)[direction != 0]
    values = np.clip(values, below[:, 0], below[:, 1])
    middle = values[left] / 2 + values[left + 1] / 2
    rising = direction[direction != 0, None] * sense > 0
    for child, is_lower in ((left, rising), (left + 1, ~rising)):
        below[child, 1] = np.where(is_lower, middle, below[child, 1])
        below[child, 0] = np.where(is_lower, below[child, 0], middle)
    return below


def bounded(
    arrays: Arrays, features: Sequence[Feature], classes: Classes, objective: Objective
) -> Arrays:
    """The tree with each estimate held within its bounds."""
    if not objective.monotonic:
        return arrays
    direction = _directions(arrays, features, dict(objective.monotonic))
    estimate = arrays.estimate.copy()
    sense = sense_of(classes, estimate.shape[1])
    ranges = np.array([[-np.inf], [np.inf]]) * np.ones((1, 2, estimate.shape[1]))
    for above, tier in pairwise(arrays.tiers()):
        ranges = child_bounds(
            ranges, arrays.n_children[above], direction[above], sense, estimate[tier]
        )
        estimate[tier] = np.clip(estimate[tier], ranges[:, 0], ranges[:, 1])
    label = objective.decide(estimate, classes)
    return evolve(arrays, estimate=estimate, label=label)


def check_directions(
    arrays: Arrays, features: Sequence[Feature], classes: Classes, objective: Objective
) -> None:
    """Refuse a tree unless, at each constrained split, all of one side is below all the other."""
    if not objective.monotonic:
        return
    direction = _directions(arrays, features, dict(objective.monotonic))
    sense = sense_of(classes, arrays.estimate.shape[1])
    least = np.column_stack([arrays.estimate * sense, arrays.label])
    most = least.copy()
    for tier in reversed(list(arrays.tiers())[1:]):
        np.minimum.at(least, arrays.parent[tier], least[tier].copy())
        np.maximum.at(most, arrays.parent[tier], most[tier].copy())
    asks = np.flatnonzero(direction)
    lower = arrays.first_child[asks] + (direction[asks] < 0)
    higher = arrays.first_child[asks] + (direction[asks] > 0)
    for node in asks[(most[lower] > least[higher]).any(axis=1)]:
        name = features[arrays.feature[node]].name
        subject = f"The probability of {classes[0][-1]!r}" if classes else "Predictions"
        raise FtreeError(
            f"{subject} may only {'rise' if dict(objective.monotonic)[name] > 0 else 'fall'} "
            f"with {name!r}, and these nodes go against that. Change them, or use force_split, "
            "which keeps to the constraint."
        )


def _directions(arrays: Arrays, features: Sequence[Feature], by_name: dict[str, int]) -> Array:
    """For each node: 1 if child 1 must be the higher, -1 if the lower, and 0 if either may be."""
    by_feature = np.array([by_name.get(feature.name, 0) for feature in features] or [0])
    direction = by_feature[arrays.feature] * (arrays.n_children > 0) * (arrays.kind != IS_MISSING)
    for node in np.flatnonzero(direction * (arrays.kind != THRESHOLD)):
        feature = features[arrays.feature[node]]
        codes = arrays.level_code[arrays.level_start[node] :][: arrays.n_levels[node]]
        lowest, highest = codes[-1] == len(codes) - 1, codes[0] == len(feature.levels) - len(codes)
        if arrays.kind[node] != SUBSET or not (lowest or highest):
            raise FtreeError(
                f"{feature.name!r} has a monotonic constraint, so a split on it must be a Subset "
                "of its lowest or its highest levels."
            )
        direction[node] *= 1 if lowest else -1
    return np.asarray(direction)
