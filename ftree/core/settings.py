"""The options that the search kernels read, as one SEARCH record."""

import math

import numpy as np

from ftree.core.criterion import Criterion
from ftree.core.problem import Problem
from ftree.data.table import Array
from ftree.errors import FtreeError
from ftree.kernels.layout import CUSTOM, SEARCH
from ftree.options import BuildOptions

LANE_ROWS = 512  # beyond this, a histogram is as quick as sorting
_HUGE = 2**62


def search_settings(options: BuildOptions, problem: Problem, lane_rows: int = 0) -> Array:
    search, n_features = np.zeros(1, SEARCH), len(problem.table.columns)
    n_draws = _n_draws(options.max_features, n_features)
    for name, value in {
        "max_depth": -1 if options.max_depth is None else min(options.max_depth, _HUGE),
        "min_split": min(max(options.min_samples_split, 2 * options.min_samples_leaf), _HUGE),
        "min_leaf": min(options.min_samples_leaf, _HUGE),
        "min_loss": -1.0,
        "n_draws": n_draws,
        "level_penalty": options.level_penalty,
        "exact": options.max_bins is None,
        "multiway": options.split == "multiway",
        "random": options.splitter == "random",
        "shuffle": options.max_features is not None or options.splitter == "random",
        "bounded": bool(problem.objective.monotonic),
        "lane_rows": lane_rows,
        "place_bits": (lane_rows - 1).bit_length(),
        "every_column": options.criterion == "gain_ratio",
    }.items():
        search[name] = value
    return search


def set_min_loss(search: Array, min_loss: float) -> Array:
    """The SEARCH record with this limit, where 0 is none."""
    if min_loss:
        search = search.copy()
        search["min_loss"] = min_loss
    return search


def lane_rows_for(options: BuildOptions, problem: Problem, criterion: Criterion) -> int:
    """The largest node to search in lanes, or 0 if they can't serve, or would hardly be used."""
    n = len(problem)
    by_depth = 2 ** min(options.max_depth or 40, 40)
    n_leaves = min(options.max_leaf_nodes or n, by_depth, n // options.min_samples_leaf)
    suited = criterion.form != CUSTOM and options.splitter != "random"
    if not suited or problem.objective.monotonic or n > n_leaves * LANE_ROWS // 4:
        return 0
    # A key has 32 bits for a rank and a place, and as many say where a column starts.
    fits = n * len(problem.table.columns) < 2**32
    return fits * min(LANE_ROWS, 2**32 >> n.bit_length(), 2**18 // criterion.width)


def _n_draws(max_features: int | float | str | None, n_features: int) -> int:
    match max_features:
        case int(count) if count > n_features:
            raise FtreeError(f"max_features is {count}, but there are only {n_features} features.")
        case int(count):
            return count
        case float(share):
            return max(int(share * n_features), 1)
        case "sqrt":
            return math.isqrt(n_features)
        case "log2":
            return max(int(math.log2(n_features)), 1)
    return n_features
