"""`importance`: how much each column matters to a tree or a forest."""

from typing import Any

import numpy as np
from attrs import frozen

from ftree.core.targets import check_target_scale
from ftree.core.tree import Model, Tree, arrays_of, trees_of
from ftree.data.table import Array
from ftree.errors import FtreeError
from ftree.rules import FLAG, choice, option, parse, whole


@frozen(kw_only=True)
class ImportanceOptions:
    method: str | None = option(
        choice("impurity", "permutation"), None, help="permutation if there is data."
    )
    out_of_bag: bool = option(
        FLAG,
        False,
        help="The data is a forest's own: ask each tree only about rows it didn't draw.",
    )
    metric: str | None = option(
        choice("accuracy", "brier", "r2"), None, help="brier for classes, r2 for numbers."
    )
    repeats: int = option(whole(1, 1000), 5, help="How many times each column is shuffled.")
    seed: int = option(whole(0), 0, help="Settles the shuffles.")
    threads: int | None = option(whole(1), None, help="The result doesn't depend on it.")


def importance(
    model: Model, data: Any = None, *, target: Any = None, weights: Any = None, **options: Any
) -> dict[str, float]:
    """Each feature's importance, the largest first. The options are `ImportanceOptions`.

    Without data: its share of the impurity that the splits remove, which favours columns with many
    values. With labelled rows that the model was not trained on: how much worse it scores on them,
    on average, once the column is shuffled.
    """
    trees, settings = trees_of(model), parse(ImportanceOptions, options)
    names = [feature.name for feature in model.features]
    method = settings.method or ("permutation" if data is not None or settings.out_of_bag else None)
    if method == "permutation":
        from ftree.core.permutation import score_losses  # loads numba

        if data is None:
            raise FtreeError("Importance by permutation needs labelled rows. Pass them as data.")
        found = dict.fromkeys(names, 0.0) | score_losses(model, data, target, weights, settings)
    else:
        found = dict(zip(names, _shares(sum(map(_shares_in, trees))).tolist(), strict=True))
    return dict(sorted(found.items(), key=lambda pair: (-pair[1], pair[0])))


def _shares_in(tree: Tree) -> Array:
    arrays = arrays_of(tree)
    asks = np.flatnonzero(arrays.n_children)
    gains = arrays.loss[asks] - np.add.reduceat(arrays.loss, arrays.first_child[asks])
    if not np.isfinite(gains).all():
        raise FtreeError(
            "This tree's nodes don't record their impurity. Pass labelled rows, for importance by "
            "permutation, or use ftree.refit first."
        )
    check_target_scale(tree)
    # A split that gains nothing, as the first one of XOR, may differ from 0 by a rounding error.
    gains[gains < 1e-12 * arrays.loss[asks]] = 0
    return _shares(np.bincount(arrays.feature[asks], gains, len(tree.features)))


def _shares(amounts: Any) -> Array:
    return np.asarray(amounts / (amounts.sum() or 1.0))
