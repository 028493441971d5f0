"""Choosing a node's split from its candidates, which stand in the order that wins ties."""

import numpy as np

from ftree.kernels.jit import helper, kernel
from ftree.kernels.layout import LEAF, Array


@helper
def choose(candidates: Array, by_ratio: bool) -> int:
    """The place of the one with the most gain, or with the best gain ratio."""
    count, total = 0, 0.0
    for each in candidates:
        if each["kind"] != LEAF:
            count, total = count + 1, total + each["merit"]
    best, most = 0, -np.inf
    for place in range(len(candidates)):
        worth = candidates[place]["merit"]
        # C4.5's guard: a split with almost no information of its own would win on any gain at all.
        if candidates[place]["kind"] == LEAF or (by_ratio and worth * count < total):
            continue
        if by_ratio:
            worth /= max(np.rint(candidates[place]["information"] * 1e12) / 1e12, 1e-12)
        if worth > most:
            best, most = place, worth
    return best


@kernel
def choose_each(candidates: Array, by_ratio: bool, asked: Array, splits: Array) -> None:
    for number in range(len(asked)):
        splits[asked[number]] = candidates[number, choose(candidates[number], by_ratio)]
