"""Which other predictions are of interest."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
from attrs import frozen

from ftree.core.nodes import Prediction
from ftree.core.tree import Model
from ftree.data.levels import match
from ftree.data.table import Array
from ftree.errors import FtreeError, suggest
from ftree.explanation.rules import each_output, outcome
from ftree.render.words import exact


@frozen
class Goal:
    """`direction` weighs each probability or number by whether more of it is nearer the goal."""

    is_met_by: Callable[[Prediction], bool]
    direction: Array
    wording: str
    # Almost any nudge alters a forest's number, so there the change with most effect tells more.
    prefers_near: bool = True


def goal_of(
    model: Model, now: Prediction, to: Any, above: float | None, below: float | None
) -> Goal:
    if above is not None or below is not None:
        if model.classes or len(model.targets) > 1 or to is not None:
            raise FtreeError("above and below are for a model of one number. For classes, use to.")
        return _range(
            now, -math.inf if above is None else above, math.inf if below is None else below
        )
    if to is None:
        away = -marks(model, now) if model.classes else np.ones(len(model.targets))
        wording = "alter the prediction"
        return Goal(lambda prediction: bool(prediction != now), away, wording, bool(model.classes))
    if not model.classes:
        raise FtreeError("The model predicts numbers, so use above or below in place of to.")
    given = tuple(to) if isinstance(to, list | tuple) else (to,)
    if len(given) != len(model.targets):
        raise FtreeError(f"Give one class for each of {', '.join(map(repr, model.targets))}.")
    labels = []
    for label, classes in zip(given, model.output_classes, strict=True):
        if (code := match([label], classes)[0]) not in range(len(classes)):
            raise FtreeError(f"{label!r} is not a class of this model. {suggest(label, classes)}")
        labels.append(classes[code])
    return Goal(
        lambda prediction: list(each_output(prediction)) == labels,
        marks(model, tuple(labels)),
        f"give {outcome(model.target, tuple(labels), regression=False)}",
    )


def _range(now: float, low: float, high: float) -> Goal:
    if not (isinstance(low, Real) and isinstance(high, Real) and low < high):
        raise FtreeError(f"No number is above {low!r} and below {high!r}. Widen the range.")
    bounds = [f"above {exact(low)}"] * (low > -math.inf) + [f"below {exact(high)}"] * (
        high < math.inf
    )
    return Goal(
        lambda prediction: bool(low < prediction < high),
        np.array([1.0 if now <= low else -1.0]),
        f"bring the prediction {' and '.join(bounds)}",
    )


def marks(model: Model, prediction: Prediction) -> Array:
    """1 at each of these labels' probabilities, and 0 at the others."""
    pairs = zip(model.output_classes, each_output(prediction), strict=True)
    return np.array([each == label for classes, label in pairs for each in classes], float)
