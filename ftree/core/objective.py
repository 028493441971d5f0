"""What a tree was grown to do. It stays with the tree, so that pruning and edits keep to it."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

import numpy as np
from attrs import field, frozen

from ftree.data.table import Array, Level


def _numbers(values: Iterable[float]) -> tuple[float, ...]:
    return tuple(values)


def _rows(rows: Iterable[Iterable[object]]) -> tuple[tuple[object, ...], ...]:
    return tuple(map(tuple, rows))


@frozen
class Objective:
    """The criterion's name, and whatever else steers splits and labels.

    `class_weight` lines up with `Stats.counts`. So does `costs[true][predicted]`, the price of a
    mistake, which is 0 across outputs.
    `monotonic` pairs column names with 1 (rising) or -1 (falling), for the predicted number or the
    probability of the last sorted class. Each is empty if not in use.
    """

    criterion: str | None = None
    class_weight: tuple[float, ...] = field(default=(), converter=_numbers)
    costs: tuple[tuple[float, ...], ...] = field(default=(), converter=_rows)
    monotonic: tuple[tuple[str, int], ...] = field(default=(), converter=_rows)

    def decide(self, probabilities: Array, classes: Sequence[Sequence[Level]]) -> Array:
        """Each row's class number for each output. A tie goes to the class that sorts first."""
        merit = probabilities * self.class_weight if self.class_weight else probabilities
        if self.costs:
            merit = -(merit[:, :, None] * np.array(self.costs)).sum(axis=1)
        if self.class_weight or self.costs:
            # Products that are equal on paper can differ in their last bits.
            merit = (merit / (np.abs(merit).max(axis=1, keepdims=True) + 1e-300)).round(12)
        labels = np.empty((len(merit), len(classes)), np.int32)
        for output, span in enumerate(class_spans(classes)):
            labels[:, output] = merit[:, span].argmax(axis=1)
        return labels


def class_spans(classes: Sequence[Sequence[Level]]) -> list[slice]:
    """Where each output's classes lie, when all outputs stand side by side."""
    return [slice(*ends) for ends in pairwise(accumulate(map(len, classes), initial=0))]
