"""Whether arrays from a file are a tree that fits its features and classes.

The kernels index by these arrays without looking at bounds, so every index is checked here.
"""

from collections.abc import Sequence
from datetime import datetime, time

import numpy as np
from attrs import frozen

from ftree.core.arrays import IS_MISSING, LEAF, MULTIWAY, SUBSET, THRESHOLD, Arrays
from ftree.core.convert import Classes, check_sums, children_sums
from ftree.data.table import Array, Feature, to_microseconds
from ftree.errors import FtreeError

_FIRST_DATE, _LAST_DATE = to_microseconds(datetime.min), to_microseconds(datetime.max)


@frozen
class Bounds:
    """What the trees of one model may refer to."""

    has_levels: Array
    is_date: Array
    is_time: Array
    n_levels: Array
    n_classes: Array

    @classmethod
    def of(cls, features: Sequence[Feature], classes: Classes) -> "Bounds":
        return cls(
            np.array([each.has_levels for each in features], bool),
            np.array([each.kind == "date" for each in features], bool),
            np.array([each.kind == "time" for each in features], bool),
            np.array([len(each.levels) for each in features], np.int64),
            np.array([len(labels) for labels in classes], np.int64),
        )


def check_tree(arrays: Arrays, bounds: Bounds) -> None:
    asks = _check_shape(arrays)
    _check_splits(arrays, asks, bounds)
    _check_levels(arrays, bounds)
    _refuse(_outside(arrays.label, bounds.n_classes), "predicts a class that the model lacks")
    _refuse(arrays.rows < 0, "has a negative number of rows")
    _refuse(np.isinf(arrays.impurity) | np.isinf(arrays.loss), "has an infinite impurity")
    _refuse(~np.isfinite(arrays.variance), "has a variance that is not a number")
    below = children_sums(arrays, asks, arrays.rows)
    _refuse((below != arrays.rows[asks]) & (below != 0), "has other rows than its children", asks)
    with np.errstate(all="ignore"):
        check_sums(arrays, len(bounds.n_classes) > 0)


def _refuse(wrong: Array, fault: str, nodes: Array | None = None) -> None:
    """`wrong` has one entry (or row) for each of `nodes`, or else for each node of the tree."""
    if wrong.any():
        at = np.nonzero(wrong)[0][0]
        raise FtreeError(f"node {at if nodes is None else nodes[at]} {fault}.")


def _outside(values: Array, stop: Array | int) -> Array:
    return np.asarray((values < 0) | (values >= stop))


def _check_shape(arrays: Arrays) -> Array:
    """The nodes that ask a question, once it is certain that every path down ends in a leaf."""
    kind, n_children = arrays.kind, arrays.n_children
    _refuse(_outside(kind, IS_MISSING + 1), "is of no known kind")
    fits = (n_children == (kind != LEAF) * np.int32(2)) | ((kind == MULTIWAY) & (n_children > 2))
    _refuse(~fits, "has the wrong number of children")
    if (needed := n_children.sum(dtype=np.int64) + 1) != len(arrays):
        raise FtreeError(f"its splits need {needed} nodes, but there are {len(arrays)}.")
    asks = np.flatnonzero(kind != LEAF)
    _refuse(arrays.first_child[asks] <= asks, "is cut off from the root, or in a cycle", asks)
    return asks


def _check_splits(arrays: Arrays, asks: Array, bounds: Bounds) -> None:
    kind, cuts = arrays.kind, arrays.threshold
    lists = (kind == SUBSET) | (kind == MULTIWAY)
    asked = (arrays.feature | arrays.missing | arrays.unseen) != 0
    _refuse((kind == LEAF) & asked, "is a leaf, yet has a feature or a route")
    _refuse((kind != THRESHOLD) & (cuts != 0), "has a threshold that its kind doesn't take")
    _refuse(~lists & (arrays.n_levels != 0), "has levels that its kind doesn't take")
    _refuse(np.isnan(cuts), "has no threshold")
    _refuse(arrays.n_levels < (kind == SUBSET), "has too few levels")

    kind, feature, n_children = kind[asks], arrays.feature[asks], arrays.n_children[asks]
    missing, unseen = arrays.missing[asks], arrays.unseen[asks]
    _refuse(_outside(feature, len(bounds.n_levels)), "asks about a feature that isn't there", asks)
    misfit = (kind != IS_MISSING) & (lists[asks] != bounds.has_levels.take(feature))
    _refuse(misfit, "asks a question that doesn't fit its feature's type", asks)
    if bounds.is_date.any():
        off_calendar = (cuts[asks] < _FIRST_DATE) | (cuts[asks] > _LAST_DATE)
        _refuse(bounds.is_date.take(feature) & off_calendar, "has an impossible date", asks)
    if bounds.is_time.any():
        outside_day = (cuts[asks] < 0) | (cuts[asks] > to_microseconds(time.max))
        _refuse(bounds.is_time.take(feature) & outside_day, "has an impossible time of day", asks)
    astray = _outside(missing, n_children) | ((kind == IS_MISSING) & (missing != 0))
    _refuse(astray, "sends missing values to the wrong child", asks)
    astray = _outside(unseen, n_children) | ((kind != MULTIWAY) & (unseen != (kind != THRESHOLD)))
    _refuse(astray, "sends unseen levels to the wrong child", asks)


def _check_levels(arrays: Arrays, bounds: Bounds) -> None:
    code, child = arrays.level_code, arrays.level_child
    if (needed := arrays.n_levels.sum(dtype=np.int64)) != len(code):
        raise FtreeError(f"its splits need {needed} levels, but {len(code)} are listed.")
    listing = np.flatnonzero((arrays.kind == SUBSET) | (arrays.kind == MULTIWAY))
    owner = np.repeat(listing, arrays.n_levels[listing])
    unknown = _outside(code, bounds.n_levels.take(arrays.feature[owner]))
    _refuse(unknown, "lists a level that its feature lacks", owner)
    _refuse((owner[1:] == owner[:-1]) & (code[1:] <= code[:-1]), "has levels out of order", owner)
    n_choices = np.where(arrays.kind[owner] == SUBSET, 1, arrays.n_children[owner])
    _refuse(_outside(child, n_choices), "sends a level to the wrong child", owner)

    if len(many := np.flatnonzero(arrays.kind == MULTIWAY)):
        unreached = arrays.kind[arrays.parent] == MULTIWAY
        unreached[0] = False
        unreached[arrays.first_child[owner] + child] = False
        for route in (arrays.missing, arrays.unseen):
            unreached[arrays.first_child[many] + route[many]] = False
        _refuse(unreached, "is reached by no value")
