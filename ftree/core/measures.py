"""The textbook's measures, for class counts and for one column of a table."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ftree.data.table import Array
from ftree.errors import FtreeError
from ftree.options import BuildOptions


def entropy(counts: Any) -> float:
    """The bits that it takes, on average, to tell a row's class."""
    shares = _shares(counts)
    return float(np.clip(-(shares * np.log2(shares)).sum(), 0, np.log2(len(shares)))) + 0.0


def gini(counts: Any) -> float:
    """The chance that two rows, drawn with replacement, differ in class."""
    shares = _shares(counts)
    return float(np.clip(1 - (shares * shares).sum(), 0, 1 - 1 / len(shares)))


def information_gain(
    data: Any, feature: str, target: Any, criterion: str = "entropy", **options: Any
) -> float:
    """The fall in impurity: by levels for a category, and at the best threshold for a number."""
    # Loaded here, since entropy and gini have no use for numba.
    from ftree.core.build import Grower
    from ftree.core.candidates import candidates
    from ftree.core.problem import pose
    from ftree.rules import parse

    given = {"split": "multiway", **options, "features": [feature], "criterion": criterion}
    settings = parse(BuildOptions, given)
    found = candidates(Grower(pose(data, target, settings), settings))
    return sum((each.ratio if criterion == "gain_ratio" else each.gain for each in found), 0.0)


def _shares(counts: Any) -> Array:
    """The shares above zero. No rows at all count as one class."""
    try:
        values = np.array(list(counts.values() if isinstance(counts, Mapping) else counts), float)
    except TypeError, ValueError:
        values = np.array([np.nan])
    if values.ndim != 1 or not ((values >= 0) & (values < np.inf)).all():
        raise FtreeError(
            f"Give a count from 0 up for each class, such as [9, 5], not {counts!r:.80}."
        )
    if not values.any():
        return np.ones(1)
    values /= values.max()
    values /= values.sum()
    return values[values > 0]
