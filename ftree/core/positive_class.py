"""The positive class: that of precision, recall, F1, AUC and monotonic constraints."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ftree.data.levels import match, spell
from ftree.data.table import Array, Level
from ftree.errors import FtreeError, suggest

# (negative, positive), in lower case.
_CONVENTIONAL_PAIRS = frozenset(
    {("0", "1"), ("-1", "1"), ("false", "true"), ("f", "t"), ("no", "yes"), ("n", "y")}
)


def resolve_positive_classes(
    positive_class: Any,
    targets: Sequence[str],
    classes: Sequence[Sequence[Level]],
    defaults: Sequence[Level | None],
) -> tuple[Level | None, ...]:
    """Each target's positive class. `positive_class` is None, a class or a mapping by target."""
    if positive_class is None:
        return tuple(defaults)
    if not classes:
        raise FtreeError("positive_class is for classification, but the task is regression.")
    if isinstance(positive_class, Mapping):
        for name in positive_class.keys() - set(targets):
            raise FtreeError(
                f"positive_class names {name!r}, not a target. {suggest(name, targets)}"
            )
        return tuple(
            resolve_positive_classes(positive_class.get(name), [name], [labels], [default])[0]
            for name, labels, default in zip(targets, classes, defaults, strict=True)
        )
    codes = [match([positive_class], labels)[0] for labels in classes]
    matches = [
        labels[code] if 0 <= code < len(labels) else None
        for code, labels in zip(codes, classes, strict=True)
    ]
    if all(label is None for label in matches):
        all_labels = dict.fromkeys(label for labels in classes for label in labels)
        hint = suggest(positive_class, all_labels)
        raise FtreeError(f"positive_class {positive_class!r} is not a class. {hint}")
    return tuple(
        default if label is None else label
        for label, default in zip(matches, defaults, strict=True)
    )


def choose_positive_classes(
    positive_class: Any,
    targets: Sequence[str],
    classes: Sequence[Sequence[Level]],
    get_class_totals: Callable[[], Sequence[Array]],
    is_monotonic: bool,
) -> tuple[Level | None, ...]:
    """For training. A monotonic constraint never follows an inferred class other than the last."""
    named = resolve_positive_classes(positive_class, targets, classes, [None] * len(classes))
    if None not in named:
        return named
    defaults = infer_positive_classes(classes, get_class_totals)
    for name, labels, label, default in zip(targets, classes, named, defaults, strict=False):
        if is_monotonic and label is None and len(labels) == 2 and default != labels[1]:
            raise FtreeError(
                f"monotonic_cst constrains the probability of the positive class, which for "
                f"{name!r} could be {labels[0]!r} or {labels[1]!r}. Set positive_class to the one "
                "that you mean."
            )
    return resolve_positive_classes(positive_class, targets, classes, defaults)


def infer_positive_classes(
    classes: Sequence[Sequence[Level]], get_class_totals: Callable[[], Sequence[Array]]
) -> tuple[Level | None, ...]:
    """Of two classes: 1, true or yes; else the one of less weight; else the last."""
    totals: Sequence[Array] = ()  # computed only if they decide, as that takes a pass over the rows
    positive_classes: list[Level | None] = []
    for output, labels in enumerate(classes):
        pair = tuple(spell(label).lower() for label in labels[:3])
        if len(labels) != 2:
            positive_classes.append(None)
        elif pair in _CONVENTIONAL_PAIRS or pair[::-1] in _CONVENTIONAL_PAIRS:
            positive_classes.append(labels[1 if pair in _CONVENTIONAL_PAIRS else 0])
        else:
            totals = totals or get_class_totals()
            # The margin keeps the order of summation from deciding a tie.
            is_first_rarer = totals[output][0] < totals[output][1] * (1 - 1e-9)
            positive_classes.append(labels[0 if is_first_rarer else 1])
    return tuple(positive_classes)


def compute_class_totals(
    classes: Sequence[Sequence[Level]], y: Array, weights: Array | None
) -> list[Array]:
    """For each target, the weight of each class. `y` is outputs x rows of class indices."""
    return [
        np.bincount(codes.astype(np.intp), weights, len(labels))
        for labels, codes in zip(classes, y, strict=False)
    ]
