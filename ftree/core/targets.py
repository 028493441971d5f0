"""Whether targets are classes or numbers, and their values as the kernels take them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ftree.core.convert import Classes
from ftree.core.tree import Task, Tree, arrays_of, sorted_levels
from ftree.data.convert import as_category
from ftree.data.levels import match, recode
from ftree.data.table import Array, Column
from ftree.data.temporal_categories import is_time_or_period
from ftree.errors import FtreeError
from ftree.options import CRITERIA, BuildOptions

_MOST_GRADES = 100
_HEAD = 1000
_MIN_LOSS = 1e-280
_LARGEST_TARGET = 1e70  # so that a weighted sum of squares can't overflow


def settle_task(columns: Sequence[Column], options: BuildOptions) -> Task:
    """The task that the options ask for, or else the one that the targets imply."""
    by_criterion = CRITERIA.get(options.criterion) if isinstance(options.criterion, str) else None
    if options.task and by_criterion not in (None, options.task):
        raise FtreeError(
            f"The criterion {options.criterion} is for {by_criterion}, but the task is "
            f"{options.task}. Change one of them."
        )
    task: Any = options.task or by_criterion
    for column in columns:
        if column.feature.kind == "date" and not is_time_or_period(column.feature):
            raise FtreeError(
                f"The target {column.name!r} holds dates. Convert it to a number, "
                "or give it the type category."
            )
        if task == "regression" and not _could_be_numbers(column):
            raise FtreeError(
                f"The target {column.name!r} holds classes, but "
                f"{'task' if options.task else 'the criterion'} asks for regression. Change that, "
                "or give the column the type number."
            )
        if not options.task and task == "classification" and _implied(column) == "fractions":
            raise FtreeError(
                f"The target {column.name!r} holds fractions, but the criterion "
                f"{options.criterion} is for classes. Change it, or set task: classification."
            )
    return task or _infer(columns, options)


def _could_be_numbers(column: Column) -> bool:
    has_text = any(isinstance(level, str) for level in column.feature.levels)
    return not has_text and not is_time_or_period(column.feature)


def _infer(columns: Sequence[Column], options: BuildOptions) -> Task:
    implied = {_implied(column): column.name for column in columns}
    numbers = implied.get("fractions") or implied.get("counts")
    if numbers and "levels" in implied:
        raise FtreeError(
            f"The target {implied['levels']!r} holds classes and {numbers!r} holds numbers. "
            "Grow one tree for each kind."
        )
    if numbers:
        return "regression"
    if "grades" in implied and not ("levels" in implied or options.class_weight or options.costs):
        raise FtreeError(
            f"The target {implied['grades']!r} holds whole numbers, which could be classes or "
            "amounts. Set task to classification or regression, or choose a criterion."
        )
    return "classification"


def _implied(column: Column) -> str:
    if column.feature.has_levels or is_time_or_period(column.feature):
        return "levels"
    # The first rows often settle it. Blanks fail every comparison, and so count for nothing.
    for values in (column.values[:_HEAD], column.values)[len(column.values) < 2 * _HEAD :]:
        low, high = (np.fmin.reduce(values), np.fmax.reduce(values)) if len(values) else (0, 0)
        varied = ((values > low) & (values < high)).any()
        if varied and values.dtype.kind == "f" and (np.floor(values) < values).any():
            return "fractions"
    if not varied:
        return "two values"
    parts = (column.take(slice(_HEAD)), column)
    many = any(len(np.unique(part.values[~part.blanks()])) > _MOST_GRADES for part in parts)
    return "counts" if many else "grades"


def class_columns(columns: Sequence[Column]) -> tuple[Classes, Array]:
    """Each output's sorted classes, and outputs x rows of their numbers."""
    classes, y = [], np.empty((len(columns), len(columns[0].values)))
    for output, column in enumerate(map(as_category, columns)):
        labels = sorted_levels(column.feature.levels)
        codes, levels = column.values, column.feature.levels
        y[output] = codes if labels == levels else recode(codes, match(levels, labels))
        classes.append(labels)
    return tuple(classes), y


def number_columns(columns: Sequence[Column], criterion: object) -> tuple[Classes, Array]:
    y = np.empty((len(columns), len(columns[0].values)))
    for output, column in enumerate(columns):
        levels = np.array(column.feature.levels, float)
        np.add(levels[column.values] if len(levels) else column.values, 0.0, out=y[output])
        check_numbers(column.name, y[output], criterion)
    return (), y


def check_numbers(name: str, values: Array, criterion: object) -> None:
    least, greatest = values.min(), values.max()
    if max(-least, greatest) > _LARGEST_TARGET:
        raise FtreeError(
            f"The target {name!r} has the value {max(least, greatest, key=abs):g}. Remove such "
            f"rows, or rescale the target to within ±{_LARGEST_TARGET:g}."
        )
    if criterion == "poisson" and (least < 0 or greatest == 0):
        raise FtreeError(
            f"poisson needs counts or rates, from 0 up and not all 0, but {name!r} runs from "
            f"{least:g} to {greatest:g}. Use squared_error."
        )


def check_target_scale(tree: Tree) -> None:
    """Refuse a tree whose losses have underflowed: every split would seem to gain nothing."""
    arrays = arrays_of(tree)
    if tree.classes or not min(arrays.impurity[0], arrays.loss[0]) < _MIN_LOSS:
        return
    if spread := np.ptp(arrays.estimate, axis=0).max():
        raise FtreeError(
            f"The target {tree.targets[0]!r} varies by only {spread:.1e}, so its weighted squared "
            "errors underflow. Multiply the target, or the weights, by a large constant."
        )
