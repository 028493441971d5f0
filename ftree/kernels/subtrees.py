"""Growing all that lies below a node without returning to Python.

These are the steps of core/build.py, taken a node at a time and depth first. So the rows of a small
subtree stay in the cache, and threads that grow different subtrees never wait for each other.
"""

from typing import Any, NamedTuple

import numpy as np

from ftree.kernels.choice import choose
from ftree.kernels.dice import child_dice
from ftree.kernels.jit import inlined, kernel
from ftree.kernels.layout import LEAF, Array, Binned, Record, Summary, Terms, Work
from ftree.kernels.partition import partition_node
from ftree.kernels.request import Hand, Request
from ftree.kernels.search import search_node
from ftree.kernels.sums import summarise_node

N_NODES, N_SUMMED, N_ROUTES, N_WAITING = range(4)
# What a call is to do: all steps, again and again, or one step on the last waiting node.
GROW, SUM, SEARCH, DIVIDE = range(4)
_PATIENCE = 20_000_000  # cells; then Python gets a turn, to notice Ctrl-C
_WORTH_SHARING = 1500  # cells


class Plot(NamedTuple):
    """Where one thread's nodes are written, in the order in which they are made."""

    steered: Summary
    real: Summary  # the same arrays, unless class weights or costs steer the splits
    splits: Array
    first_child: Array
    routes: Array
    waiting: Array  # a stack of the nodes that are yet to be split, with the larger ones below
    counts: Array


def worth_asking(nodes: Any, search: Record) -> Any:
    """Whether a summed node is mixed, large and shallow enough to split. Takes arrays too."""
    return (
        nodes["mixed"]
        & (nodes["n_rows"] >= search["min_split"])
        & (nodes["loss"] * nodes["unit"] > search["min_loss"])
        & (nodes["depth"] != search["max_depth"])
    )


_worth_asking, _child_dice = inlined(worth_asking), inlined(child_dice)


@kernel
def grow_waiting(
    duty: int,
    plot: Plot,
    request: Request,
    idle: Array,
    y: Array,
    weights: tuple[Array, Array],
    first_slot: Array,
    targets: Array,
    binned: Binned,
    terms: Terms,
    work: Work,
    hand: Hand,
    moved: Array,
    child_of: Array,
) -> bool:
    """Stops early if the plot is nearly full, after much work, or to share with an idle thread.

    Returns True for the last of these. `weights` are those that steer, and the user's own.
    """
    summary, waiting, counts = plot.steered, plot.waiting, plot.counts
    nodes, search, found, effort = summary.nodes, hand.searches[0], request.found[0], 0
    n_weightings = 1 + (plot.real.nodes.ctypes.data != nodes.ctypes.data)
    while True:
        # Sum each new node's rows. It is a leaf for now, and for good unless it is worth asking.
        for at in range(counts[N_SUMMED], counts[N_NODES]):
            plot.real.nodes[at] = nodes[at]
            for k in range(n_weightings - 1, -1, -1):  # the search needs the terms that steer
                sums = plot.real if k else summary
                summarise_node(at, sums, y, weights[k], first_slot, targets[0], terms, work.notes)
            _make_leaf(plot.splits[at])
            if _worth_asking(nodes[at], search):
                _push(at, nodes, waiting, counts)
        counts[N_SUMMED], n_waiting = counts[N_NODES], counts[N_WAITING]

        full = max(counts[N_NODES], counts[N_ROUTES]) + len(child_of) > len(nodes)
        if duty == SUM or n_waiting == 0 or full or effort > _PATIENCE:
            return False
        spare = nodes[waiting[0]]["n_rows"] * search["n_draws"] if n_waiting > 1 else 0
        if duty == GROW and idle[0] > 0 and spare > _WORTH_SHARING:
            return True

        # Find the next node's best split.
        at = waiting[n_waiting - 1]
        if duty == GROW:
            request.lead[0] = -np.inf
            for each in found:
                _make_leaf(each)
        if duty != DIVIDE:
            search["next_route"] = request.first_route
            search_node(at, 0, request, summary, targets[0], binned, terms, work, hand)
        if duty == SEARCH:
            return False
        plot.splits[at] = found[choose(found, search["every_column"])]
        node, split, first = nodes[at], plot.splits[at], counts[N_NODES]
        duty, counts[N_WAITING] = SUM if duty == DIVIDE else GROW, n_waiting - 1
        effort += node["n_rows"] * search["n_draws"]

        # Divide its rows among new nodes.
        if split["kind"] != LEAF:
            _keep_routes(split, request.routes, plot.routes, counts)
            children = nodes[first : first + split["n_children"]]
            plot.first_child[at], counts[N_NODES] = first, first + len(children)
            rows, exact = terms.rows, search["exact"]
            partition_node(node, split, plot.routes, binned, exact, rows, moved, child_of, children)
            for number in range(len(children)):
                child = children[number]
                child["dice"] = _child_dice(node["dice"], number)
                child["depth"], child["constant"] = node["depth"] + 1, node["constant"]


@inlined
def _push(at: int, nodes: Array, waiting: Array, counts: Array) -> None:
    top = counts[N_WAITING]
    waiting[top], counts[N_WAITING] = at, top + 1
    if top and nodes[at]["n_rows"] > nodes[waiting[top - 1]]["n_rows"]:
        waiting[top - 1], waiting[top] = at, waiting[top - 1]


@inlined
def _keep_routes(split: Record, found: Array, kept: Array, counts: Array) -> None:
    for j in range(split["n_levels"]):
        for part in range(2):
            kept[counts[N_ROUTES] + j, part] = found[split["first_route"] + j, part]
    split["first_route"] = counts[N_ROUTES]
    counts[N_ROUTES] += split["n_levels"]


@inlined
def _make_leaf(split: Record) -> None:
    split["kind"] = split["column"] = split["n_children"] = split["missing"] = split["unseen"] = 0
    split["n_levels"] = split["first_route"] = split["low"] = split["high"] = 0


@kernel
def list_by_level(n_children: Array, first_child: Array, stand_in: Array, order: Array) -> int:
    """List all below `order[0]` by depth, each by its last stand-in. Returns their number."""
    done, count = 0, 1
    while done < count:
        at = order[done]
        while stand_in[at] != at:
            at = order[done] = stand_in[at]
        for child in range(n_children[at]):
            order[count + child] = first_child[at] + child
        done, count = done + 1, count + n_children[at]
    return count
