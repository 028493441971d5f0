"""scikit-learn's parameters: what each may be, and what it means as an option of ftree's."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, RealNotInt, StrOptions

from ftree.data.table import Array
from ftree.errors import FtreeError

CRITERION_NAMES: dict[Any, str] = {"log_loss": "entropy", "friedman_mse": "squared_error"}


def _whole(least: int) -> Any:
    return Interval(Integral, least, None, closed="left")


_SHARE = Interval(RealNotInt, 0.0, 1.0, closed="right")
_AMOUNT = Interval(Real, 0.0, None, closed="left")
GROWING = {
    "max_depth": [_whole(1), None],
    "min_samples_split": [_whole(2), _SHARE],
    "min_samples_leaf": [_whole(1), Interval(RealNotInt, 0.0, 1.0, closed="neither")],
    "min_weight_fraction_leaf": [Interval(Real, 0.0, 0.5, closed="both")],
    "max_features": [_whole(1), _SHARE, StrOptions({"sqrt", "log2"}), None],
    "max_leaf_nodes": [_whole(2), None],
    "min_impurity_decrease": [_AMOUNT],
    "ccp_alpha": [_AMOUNT],
    "random_state": ["random_state"],
    "monotonic_cst": ["array-like", dict, None],
    "categorical_features": ["array-like", StrOptions({"from_dtype"}), None],
    "splitter": [StrOptions({"best", "random"})],
    "max_bins": [Interval(Integral, 2, 65535, closed="both"), None],
    "similar_levels": [StrOptions({"merge", "keep"}), None],
}
ONE_TREE = {
    "search": [StrOptions({"greedy", "guided", "lookahead"})],
    "pruning": [str, dict, None],
    "threads": [_whole(1), None],
}
BAGGING = {
    "n_estimators": [_whole(1)],
    "bootstrap": ["boolean"],
    "oob_score": ["boolean", callable],
    "n_jobs": [Integral, None],
    "verbose": ["verbose"],
    "warm_start": ["boolean"],
    "max_samples": [_whole(1), Interval(RealNotInt, 0.0, None, closed="neither"), None],
}
CLASS_CRITERIA = [StrOptions({"gini", "entropy", "log_loss", "gain_ratio"})]
NUMBER_CRITERIA = [StrOptions({"squared_error", "friedman_mse", "absolute_error", "poisson"})]


def growing_options(
    estimator: Any, names: Sequence[str], n_rows: int, weights: Array | None
) -> dict[str, Any]:
    """The keyword arguments of `build` that the estimator's parameters stand for."""

    def rows(limit: Any) -> int:
        return int(limit) if isinstance(limit, Integral) else math.ceil(limit * n_rows)

    return {
        "criterion": CRITERION_NAMES.get(estimator.criterion, estimator.criterion),
        "splitter": estimator.splitter,
        "max_depth": estimator.max_depth,
        "max_leaf_nodes": estimator.max_leaf_nodes,
        "min_samples_split": max(2, rows(estimator.min_samples_split)),
        "min_samples_leaf": rows(estimator.min_samples_leaf),
        "min_weight_fraction_leaf": estimator.min_weight_fraction_leaf,
        "min_impurity_decrease": estimator.min_impurity_decrease,
        "max_features": estimator.max_features
        and columns_drawn(estimator.max_features, len(names)),
        "max_bins": estimator.max_bins,
        "similar_levels": estimator.similar_levels,
        "monotonic_cst": _directions(estimator.monotonic_cst, names),
        "seed": _seed(estimator.random_state),
        "weights": weights,
    }


def columns_drawn(max_features: Any, n_columns: int) -> int:
    if isinstance(max_features, str):
        return max(1, int((math.sqrt if max_features == "sqrt" else math.log2)(n_columns)))
    if isinstance(max_features, Integral):
        return min(int(max_features), n_columns)
    return n_columns if max_features is None else max(1, int(max_features * n_columns))


def _directions(given: Any, names: Sequence[str]) -> dict[str, Any] | None:
    if given is None or isinstance(given, dict):
        return given
    if len(given) != len(names):
        raise FtreeError(
            f"monotonic_cst has {len(given)} entries, but X has {len(names)} columns. "
            "Give 1, -1 or 0 for each."
        )
    ways = np.asarray(given).tolist()
    return {name: way for name, way in zip(names, ways, strict=True) if way != 0} or None


def _seed(random_state: Any) -> int:
    """An integer is the seed itself, so that the functions give the same model for it."""
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))
