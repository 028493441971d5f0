"""Summing each node's rows, exactly.

Every amount is first rounded to a grid so coarse that no sum over the node needs more than a
double's 53 bits. Then no addition rounds, and the order of rows, threads or machines can't show.
Each node has its own grid, fitted to its own range of targets, so nothing is lost to a far-off
outlier or to the target's scale.

`y` is outputs x rows, with class numbers or targets. `weights` has one for each row, or none if all
are 1. `first_slot` says where each output's statistics start in a sum vector.
"""

import numpy as np

from ftree.kernels.criteria import custom_score, term
from ftree.kernels.jit import helper, inlined, kernel
from ftree.kernels.layout import (
    ABSOLUTE,
    ARGUMENT,
    CUSTOM,
    FIRST,
    LOGARITHMIC,
    QUADRATIC,
    ROWS,
    WEIGHT,
    Array,
    Record,
    Summary,
    Terms,
    as_int,
)


@inlined
def _power_of_two_above(x: float) -> float:
    return np.int64(((np.float64(x).view(np.int64) >> 52) + 1) << 52).view(np.float64)


@helper
def measure(
    node: Record, extent: Array, rows: Array, y: Array, weights: Array, target: Record
) -> None:
    """Find the node's heaviest row, and the range of its targets if they are numbers."""
    mine = rows[node["start"] : node["stop"]]
    for output in range(len(y)):
        least, greatest, values = np.inf, -np.inf, y[output]
        if target["has_classes"]:
            least = greatest = 0.0
        for i in range(0 if target["has_classes"] else len(mine)):
            value = values[mine[i]]
            least = value if value < least else least
            greatest = value if value > greatest else greatest
        extent[0, output], extent[1, output] = least, greatest
    heaviest = 0.0 if len(weights) else 1.0
    for i in range(len(mine) if len(weights) else 0):
        heaviest = weights[mine[i]] if weights[mine[i]] > heaviest else heaviest
    node["heaviest"] = heaviest


@helper
def add_up(
    node: Record,
    extent: Array,
    n_rows: int,
    y: Array,
    weights: Array,
    first_slot: Array,
    target: Record,
    terms: Terms,
    sums: Array,
) -> None:
    """Write the terms of a measured node's rows, and sum them. It has `n_rows` on all machines."""
    start, stop, n_outputs = node["start"], node["stop"], len(y)
    criterion, reach = target["criterion"], 0.0
    for output in range(n_outputs):
        node["mixed"] |= extent[0, output] < extent[1, output]
        if criterion == LOGARITHMIC:  # Poisson deviance changes if the target is shifted
            extent[0, output] = 0.0
        reach = max(reach, extent[1, output] - extent[0, output])
    plain = target["has_classes"] or reach < 1e-300
    scale = node["scale"] = 1.0 if plain else 1.0 / _power_of_two_above(reach)
    node["top"] = 1.0 if plain else reach * scale

    # Adding this and taking it away again rounds to the grid.
    grid = 1.5 * _power_of_two_above(node["heaviest"] * n_rows)
    rows, row_weight, total = terms.rows[start:stop], terms.weight[start:stop], 0.0
    for i in range(len(rows)):
        weight = max(weights[rows[i]], grid * 2.0**-52) if len(weights) else 1.0
        row_weight[i] = (weight + grid) - grid
        total += row_weight[i]
    sums[ROWS], sums[WEIGHT] = len(rows), total

    for t in range(len(terms.slot)):  # beyond the outputs come their squares, if a criterion asks
        output = t % n_outputs
        slots, amounts = terms.slot[t, start:stop], terms.amount[t, start:stop]
        if target["has_classes"]:
            first, classes = first_slot[output], y[output]
            second = 0.0
            for i in range(len(rows)):
                number, weight = classes[rows[i]], row_weight[i]
                slots[i], amounts[i] = first + as_int(number), weight
                second += number * weight
            if first_slot[output + 1] == first + 2:  # a sum in a register is far quicker
                sums[first], sums[first + 1] = total - second, second
                continue
            for i in range(len(rows)):
                sums[slots[i]] += amounts[i]
            continue
        linear = squares = logs = 0.0
        for i in range(len(rows)):
            value = (y[output, rows[i]] - extent[0, output]) * scale
            amount = (row_weight[i] * value + grid) - grid
            square = (row_weight[i] * value * value + grid) - grid
            linear, squares = linear + amount, squares + square
            if criterion == LOGARITHMIC:
                logs += (row_weight[i] * term(LOGARITHMIC, value, 1.0) + 2 * grid) - 2 * grid
            slots[i], amounts[i] = FIRST + t, amount if t == output else square
        sums[FIRST + output], sums[FIRST + n_outputs + output] = linear, squares
        sums[FIRST + 2 * n_outputs + output] = logs


@helper
def find_loss(node: Record, extent: Array, target: Record, sums: Array, argument: Array) -> None:
    """The loss of a summed node: the score of its rows one by one, less their score together."""
    criterion, n_outputs, scale = target["criterion"], extent.shape[1], node["scale"]
    node["unit"], node["n_rows"] = 1.0 / n_outputs, as_int(sums[ROWS])
    present = 0
    for k in range(FIRST, len(sums) if target["has_classes"] else 0):
        present += sums[k] > 0
    node["mixed"] |= present > n_outputs
    if criterion == CUSTOM:
        describe(node, extent, argument)
        for k in range(FIRST + target["n_stats"]):
            argument[k] = sums[k]
        node["loss"] = -custom_score(target["callback"], argument)
        return
    if target["has_classes"]:
        loss = n_outputs * term(criterion, sums[WEIGHT], sums[WEIGHT])
    else:
        loss, first = 0.0, FIRST + n_outputs * (1 if criterion == QUADRATIC else 2)
        for output in range(n_outputs):
            loss += sums[first + output]
        node["unit"] *= (
            1.0 / scale if criterion == QUADRATIC else 1.0 if criterion == ABSOLUTE else np.log(2)
        ) / scale
    for k in range(FIRST, FIRST + target["n_stats"]):
        loss -= term(criterion, sums[k], sums[WEIGHT])
    node["loss"] = max(loss, 0.0) if node["mixed"] else 0.0


@inlined
def describe(node: Record, extent: Array, argument: Array) -> None:
    """End a custom criterion's argument with the origins and the scale that its sums are in."""
    n_outputs = extent.shape[1]
    for output in range(n_outputs):
        argument[len(argument) - 1 - n_outputs + output] = extent[0, output]
    argument[len(argument) - 1] = node["scale"]


@inlined
def summarise_node(
    at: int,
    summary: Summary,
    y: Array,
    weights: Array,
    first_slot: Array,
    target: Record,
    terms: Terms,
    notes: Array,
) -> None:
    node, extent, sums = summary.nodes[at], summary.extent[at], summary.sums[at]
    node["mixed"] = False
    for k in range(len(sums)):
        sums[k] = 0.0
    measure(node, extent, terms.rows, y, weights, target)
    add_up(node, extent, node["stop"] - node["start"], y, weights, first_slot, target, terms, sums)
    find_loss(node, extent, target, sums, notes[ARGUMENT])


@kernel
def summarise(
    first: int,
    last: int,
    summary: Summary,
    y: Array,
    weights: Array,
    first_slot: Array,
    targets: Array,
    terms: Terms,
    notes: Array,
) -> None:
    for at in range(first, last):
        summarise_node(at, summary, y, weights, first_slot, targets[0], terms, notes)
