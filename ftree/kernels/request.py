"""What a search is asked, and how it readies itself for each node.

`asked` lists the nodes to search, and `found` gets a row of splits for each: every column's best,
or only the best of all. `deck` lists the columns in the order that wins ties. `limits` is
nodes x (lower, upper, sense) x statistics, for monotonic constraints. The sense is 1 for a
statistic that follows a column's direction and -1 for one that goes against it.
"""

from typing import NamedTuple

import numpy as np

from ftree.kernels.contest import QUANTUM, quanta
from ftree.kernels.criteria import term
from ftree.kernels.dice import ROLL_BITS
from ftree.kernels.jit import helper
from ftree.kernels.lanes import Lanes
from ftree.kernels.layout import (
    ARGUMENT,
    CUSTOM,
    FIRST,
    LOGARITHMIC,
    LOWER,
    QUADRATIC,
    ROWS,
    SENSE,
    TOTAL,
    UPPER,
    WEIGHT,
    Array,
    Record,
    Summary,
)
from ftree.kernels.sums import describe

_MANY_ROWS = 5000


class Request(NamedTuple):
    """What one thread is asked to search, and where its answers go."""

    asked: Array
    min_weight: float
    deck: Array
    limits: Array
    lead: Array
    found: Array
    first_slot: int
    routes: Array
    first_route: int


class Hand(NamedTuple):
    """One thread's view of the node in hand."""

    gathered: Array  # its rows' codes in some columns
    deck: Array  # the columns in the order in which they were drawn
    hopes: Array  # for each of those, the most that it might still gain
    places: Array  # three lists: places in the deck, their columns, and the columns gathered
    values: Array  # scratch, one a row
    searches: Array  # one SEARCH record
    abandoned: Array  # one flag, which another thread sets if the tree is no longer wanted
    lanes: Lanes


@helper
def enter_node(
    at: int,
    summary: Summary,
    target: Record,
    request: Request,
    notes: Array,
    active: Array,
    search: Record,
) -> None:
    node, extent, sums = summary.nodes[at], summary.extent[at], summary.sums[at]
    criterion, n_outputs = target["criterion"], extent.shape[1]
    width, score, reach = 0, 0.0, 0.0
    for entry in range(FIRST + target["n_stats"]):
        if sums[entry] > 0 or criterion == CUSTOM or not target["has_classes"]:
            active[width], notes[TOTAL, width] = entry, sums[entry]
            if entry >= FIRST:
                score += term(criterion, sums[entry], sums[WEIGHT])
                mean = sums[entry] / sums[WEIGHT]
                reach += max(mean, node["top"] - mean) ** 2
            if search["bounded"] and entry >= FIRST:
                k = entry - FIRST
                origin = 0.0 if target["has_classes"] else extent[0, k % n_outputs]
                notes[LOWER, width] = (request.limits[at, 0, k] - origin) * node["scale"]
                notes[UPPER, width] = (request.limits[at, 1, k] - origin) * node["scale"]
                notes[SENSE, width] = request.limits[at, 2, k]
            width += 1
    describe(node, extent, notes[ARGUMENT])
    noise = 1e-300 if criterion == CUSTOM else sums[WEIGHT] * 2.0**-46
    search["criterion"], search["callback"], search["width"] = criterion, target["callback"], width
    search["score"] = -node["loss"] if criterion == CUSTOM else score
    search["quantum"] = max(abs(node["loss"]) * QUANTUM, noise)
    search["per_quantum"] = 1.0 / search["quantum"]
    # No later column can beat a split that leaves no loss.
    unbounded = search["every_column"] or criterion == CUSTOM
    search["flawless"] = np.inf if unbounded else quanta(node["loss"], search["per_quantum"])
    search["chance"] = search["level_penalty"] * abs(node["loss"]) / sums[ROWS]
    search["positive"] = criterion == LOGARITHMIC and not target["has_classes"]
    search["one_rate"] = n_outputs == 1 and width <= FIRST + 2
    search["twins"] = target["has_classes"] and n_outputs == 1 and width == FIRST + 2
    search["top"], search["merit"], search["place"] = node["top"], -np.inf, 0
    if target["has_classes"]:  # a row is in one class only
        reach = min(reach, 2.0 * n_outputs)
    unweighted = node["heaviest"] == 1.0 and sums[WEIGHT] == sums[ROWS]
    search["unweighted"] = unweighted
    search["counting"] = unweighted and target["has_classes"] and n_outputs == 1
    squared_error = criterion == QUADRATIC and not target["has_classes"]
    search["worth_measuring"] = squared_error and sums[ROWS] > _MANY_ROWS and not search["random"]
    search["slope"] = np.sqrt(reach) if criterion == QUADRATIC else np.inf
    search["min_weight"] = request.min_weight
    search["limited"] = (
        search["min_leaf"] > 1 or request.min_weight > 0 or search["bounded"] or search["positive"]
    )
    search["dice"] = node["dice"] << ROLL_BITS
