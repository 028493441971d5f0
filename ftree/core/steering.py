"""Class weights, costs and constraints: from the user's names to an `Objective`, and to weights."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ftree.core.convert import Classes
from ftree.core.objective import Objective, class_spans
from ftree.core.positive_class import compute_class_totals
from ftree.data.levels import match
from ftree.data.table import Array, Level, Table
from ftree.errors import FtreeError, suggest
from ftree.options import BuildOptions


def objective_of(
    options: BuildOptions,
    features: Table,
    targets: Sequence[str],
    classes: Classes,
    y: Array,
    weights: Array | None,
    positive_classes: Sequence[Level | None],
) -> Objective:
    for key in ("class_weight", "costs"):
        if getattr(options, key) and not classes:
            raise FtreeError(f"{key} is for classes, but this tree predicts numbers. Use weights.")
    criterion = options.resolve_criterion(has_classes=bool(classes))
    class_weight: list[float] = []
    if options.class_weight == "balanced":
        for totals in compute_class_totals(classes, y, weights):
            class_weight += balanced(totals)
    elif options.class_weight:
        for each, given in _by_output(options.class_weight, targets, classes, 1, "class_weight"):
            class_weight += _by_class(given, each, [1.0] * len(each), "class_weight")
        if min(class_weight) <= 0:
            raise FtreeError("A class weight must be above 0. To ignore a class, remove its rows.")
    return Objective(
        criterion if isinstance(criterion, str) else "custom",
        class_weight,
        _costs(options.costs, targets, classes) if options.costs else (),
        _monotonic(options.monotonic_cst or {}, features, classes, positive_classes),
    )


def balanced(totals: Array) -> list[float]:
    """The class weights that make these totals equal."""
    mantissa, exponent = np.frexp(totals)  # rounded, so that the order of summing doesn't show
    totals = np.ldexp(mantissa.astype(np.float32).astype(float), exponent)
    return list((totals.mean(where=totals > 0) / np.where(totals, totals, totals.max())).tolist())


def steering_weights(
    objective: Objective, classes: Classes, y: Array, weights: Array | None
) -> Array | None:
    """The weights that splits are chosen by: a row counts more where its mistakes cost more."""
    if (multipliers := get_class_multipliers(objective, classes)) is None:
        return weights
    steered = np.ones(y.shape[1]) if weights is None else weights.copy()
    for span, codes in zip(class_spans(classes), y, strict=True):
        steered *= multipliers[span][codes.astype(np.intp)]
    return steered


def get_class_multipliers(objective: Objective, classes: Classes) -> Array | None:
    """Each class's weight times the mean cost of mistaking it, or None if there are neither."""
    if not (objective.class_weight or objective.costs):
        return None
    multipliers = np.array(objective.class_weight or [1.0] * len(objective.costs))
    for span in class_spans(classes) if objective.costs else ():
        mean_cost = np.sum(objective.costs[span], axis=1) / max(span.stop - span.start - 1, 1)
        multipliers[span] *= np.maximum(mean_cost, 1e-6 * mean_cost.max()) if mean_cost.any() else 1
    return multipliers


def _by_output(
    given: Mapping[Any, Any], targets: Sequence[str], classes: Classes, depth: int, key: str
) -> list[tuple[Sequence[Level], Mapping[Any, Any]]]:
    """What is given for each output: under its target's name, or once for all of them."""
    if _depth(given) <= depth:
        return [(labels, given) for labels in classes]
    for name in given:
        if name not in targets or _depth(given[name]) not in (0, depth):
            raise FtreeError(
                f"{key} is nested under {name!r}, not a target. {suggest(name, targets)}"
            )
    return [(labels, given.get(name, {})) for name, labels in zip(targets, classes, strict=True)]


def _depth(value: Any) -> int:
    return 1 + max(map(_depth, value.values())) if isinstance(value, Mapping) and value else 0


def _by_class(
    given: Mapping[Any, Any], labels: Sequence[Level], defaults: list[Any], key: str
) -> list[Any]:
    if not isinstance(given, Mapping):
        raise FtreeError(f"{key} needs a mapping from classes in place of {given!r}.")
    values = defaults.copy()
    for (label, value), code in zip(given.items(), match(list(given), labels), strict=True):
        if not 0 <= code < len(labels):
            raise FtreeError(
                f"{key} names {label!r}, which is not a class. {suggest(label, labels)}"
            )
        values[code] = value
    return values


def _costs(given: Mapping[Any, Any], targets: Sequence[str], classes: Classes) -> list[list[float]]:
    costs = np.zeros((sum(map(len, classes)),) * 2)
    outputs = _by_output(given, targets, classes, 2, "costs")
    for span, (labels, by_truth) in zip(class_spans(classes), outputs, strict=True):
        rows = _by_class(by_truth, labels, [{}] * len(labels), "costs")
        plain = (1 - np.eye(len(labels))).tolist()
        costs[span, span] = [
            _by_class(*each, "costs")
            for each in zip(rows, [labels] * len(rows), plain, strict=True)
        ]
    return list(costs.tolist())


def _monotonic(
    given: Mapping[str, int],
    features: Table,
    classes: Classes,
    positive_classes: Sequence[Level | None],
) -> list[tuple[str, int]]:
    """Directions for the last of two classes, from those that are given for the positive one."""
    for name, direction in given.items():
        if name not in features:
            raise FtreeError(
                f"monotonic_cst names {name!r}, which is not a feature. {suggest(name, features)}"
            )
        if direction and features.column(name).feature.kind == "category":
            raise FtreeError(
                f"{name!r} is a category, which has no order to rise or fall with. "
                "Under types, list its levels in order."
            )
        if direction and any(len(labels) > 2 for labels in classes):
            raise FtreeError(
                "With more than two classes there is no one probability to rise or fall. "
                "Remove monotonic_cst, or make the target two classes or a number."
            )
    signs = {
        1 if label == labels[1] else -1
        for labels, label in zip(classes, positive_classes, strict=True)
        if len(labels) == 2
    }
    if len(signs) > 1 and any(given.values()):
        raise FtreeError(
            "With monotonic_cst, each target's positive_class must be the first of its sorted "
            "classes, or each the last. Relabel one target, or grow a tree for each."
        )
    sign = min(signs, default=1)
    return sorted((name, sign * direction) for name, direction in given.items() if direction)
