"""Absolute error, which needs the rows themselves and not just their sums.

Each node's rows are ranked by target once. `Ranked.rank` gives each row's rank in its node, and
`Ranked.ladder` the weight, amount and scaled target at each rank. To sweep a column, the ranks are
chained in a list from which the rows leave one by one; each moves the median only a step or so.
"""

from typing import NamedTuple

import numpy as np

from ftree.kernels.jit import helper, inlined, kernel
from ftree.kernels.layout import FIRST, WEIGHT, Array, Summary, Terms, Work
from ftree.kernels.sorting import key_value, sort, sort_key

MASS, AMOUNT, VALUE = range(3)
BEFORE, AFTER = range(2)


class Ranked(NamedTuple):
    rank: Array  # outputs x rows
    ladder: Array  # outputs x rows x 3


@inlined
def _deviation(
    median: float, below: float, below_amount: float, total: float, amount: float
) -> float:
    """The sum of weight times |y - median|, from the sums up to the median and over all."""
    return amount - 2.0 * below_amount + median * (2.0 * below - total)


@kernel
def find_medians(
    first: int,
    last: int,
    summary: Summary,
    y: Array,
    terms: Terms,
    ranked: Ranked,
    work: Work,
    medians: Array,
) -> None:
    """Rank each summed node's rows, and set its medians and its loss."""
    keys, items = work.keys[0], work.items[0]
    for at in range(first, last):
        node, sums = summary.nodes[at], summary.sums[at]
        start, n, loss = node["start"], node["stop"] - node["start"], 0.0
        for output in range(len(y)):
            # Equal targets stand by weight, so that the order of the rows can't show in a sum.
            for i in range(n):
                keys[i], items[i] = sort_key(terms.weight[start + i]), i
            sort(work.keys, work.items, n, work.buckets)
            for i in range(n):
                keys[i] = sort_key(y[output, terms.rows[start + items[i]]])
            sort(work.keys, work.items, n, work.buckets)
            ladder, middle, below, below_amount = ranked.ladder[output, start:], 0, 0.0, 0.0
            for i in range(n):
                row = start + items[i]
                ranked.rank[output, row] = i
                ladder[i, MASS], ladder[i, AMOUNT] = terms.weight[row], terms.amount[output, row]
                ladder[i, VALUE] = (key_value(keys[i]) - summary.extent[at, 0, output]) * node[
                    "scale"
                ]
                if 2.0 * below < sums[WEIGHT]:
                    middle, below, below_amount = (
                        i,
                        below + ladder[i, MASS],
                        below_amount + ladder[i, AMOUNT],
                    )
            upper = middle + (2.0 * below == sums[WEIGHT])
            medians[at, output] = key_value(keys[middle]) / 2 + key_value(keys[upper]) / 2
            loss += _deviation(
                ladder[middle, VALUE], below, below_amount, sums[WEIGHT], sums[FIRST + output]
            )
        node["loss"] = max(loss, 0.0) if node["mixed"] else 0.0


@helper
def add_losses(
    order: Array, rank: Array, ladder: Array, links: Array, losses: Array, medians: Array
) -> None:
    """For each i, add the loss of the rows `order[:i]` to `losses[i]`, and note their median."""
    n = len(order)
    total = amount = below = below_amount = 0.0
    for i in range(n):
        links[i + 1, BEFORE], links[i + 1, AFTER] = i, i + 2  # rank i is link i + 1
        total, amount = total + ladder[i, MASS], amount + ladder[i, AMOUNT]
    links[0, AFTER] = 1
    middle = np.uint32(0)
    for i in range(n, 0, -1):
        while 2.0 * below < total:
            middle = links[middle, AFTER]
            below, below_amount = (
                below + ladder[middle - 1, MASS],
                below_amount + ladder[middle - 1, AMOUNT],
            )
        while 2.0 * (below - ladder[middle - 1, MASS]) >= total:
            below, below_amount = (
                below - ladder[middle - 1, MASS],
                below_amount - ladder[middle - 1, AMOUNT],
            )
            middle = links[middle, BEFORE]
        medians[i] = ladder[middle - 1, VALUE]
        losses[i] += _deviation(medians[i], below, below_amount, total, amount)

        gone = rank[order[i - 1]]
        mass, share, was_below = ladder[gone, MASS], ladder[gone, AMOUNT], gone < middle
        before, after = links[gone + 1, BEFORE], links[gone + 1, AFTER]
        links[before, AFTER], links[after, BEFORE] = after, before
        total, amount = total - mass, amount - share
        below, below_amount = below - was_below * mass, below_amount - was_below * share
        middle = before if gone + 1 == middle else middle


@helper
def group_medians(
    codes: Array,
    group_of: Array,
    rank: Array,
    ladder: Array,
    weights: Array,
    scratch: Array,
    left: Array,
    middles: Array,
) -> float:
    """Find the median's rank for each group of levels, given their weights. Returns their loss."""
    for i in range(len(codes)):
        scratch[rank[i]] = group_of[codes[i]]
    for group in range(len(weights)):
        left[group] = weights[group] / 2
    for i in range(len(codes)):
        if left[scratch[i]] > 0:
            middles[scratch[i]] = i
            left[scratch[i]] -= ladder[i, MASS]
    loss = 0.0
    for i in range(len(codes)):
        amount = ladder[i, AMOUNT] - ladder[i, MASS] * ladder[middles[scratch[i]], VALUE]
        loss += abs(amount)
    return loss
