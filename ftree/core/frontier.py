"""The rows of the nodes at one depth of a growing tree, and the three things to do with them."""

from typing import NamedTuple, Protocol

import numpy as np

from ftree.core.arrays import spans
from ftree.core.binning import Bins
from ftree.core.tally import NODE_COST, WORTH_A_THREAD, Census, Tally, even_parts
from ftree.core.workspace import hand_for
from ftree.data.table import Array
from ftree.kernels.layout import NODE, ROWS, SPLIT
from ftree.kernels.median_search import search_nodes_by_medians
from ftree.kernels.partition import partition
from ftree.kernels.request import Request
from ftree.kernels.search import search_nodes

UNBOUNDED = np.empty((0, 3, 0))


class Splits(NamedTuple):
    """SPLIT records, and the (level, child) pairs that they point into."""

    records: Array
    routes: Array


class Bounds(NamedTuple):
    """What each child must keep to: its least weight, and the `limits` of kernels/search.py."""

    min_weight: float
    ranges: Array


class Frontier(Protocol):
    """What the grower needs of its rows, wherever they are kept."""

    settings: Array  # one SEARCH record

    def census(self) -> Census:
        """Sum each node's rows."""

    def search(self, census: Census, asked: Array, limits: Bounds) -> Splits:
        """A row of candidates for each asked node, in the order that wins ties."""

    def divide(self, census: Census, splits: Splits) -> None:
        """Move on to the children, given one split (or none) for each node."""


class RowsInMemory:
    """A frontier whose nodes are ranges of a tally's rows, which it reorders as it divides them."""

    def __init__(self, tally: Tally, bins: Bins, search: Array) -> None:
        self.tally, self.bins, self.spaces, self.settings = tally, bins, tally.spaces, search
        n, columns = len(tally.terms.rows), bins.binned.columns
        self.moved = np.empty((2, n), np.uint32)
        self.nodes = np.zeros(1, NODE)
        self.nodes["stop"] = n
        self.deck = np.arange(len(columns))
        self.route_sizes = columns["n_bins"][columns["unordered"]]
        self.every_column, self.shuffled = (
            bool(search["every_column"][0]),
            bool(search["shuffle"][0]),
        )
        self.hands = [
            hand_for(bins.binned, search, tally.criterion.width, n, len(self.spaces))
            for _ in self.spaces
        ]

    def census(self) -> Census:
        return self.tally.census(self.nodes)

    def search(self, census: Census, asked: Array, limits: Bounds) -> Splits:
        tally, ranked = self.tally, self.tally.ranked
        requests, splits = self.requests(asked, census.steered.sums[:, ROWS].take(asked), limits)
        given = (census.steered, tally.criterion.record, self.bins.binned, tally.terms)

        def run(task: int) -> None:
            space = self.spaces[task]
            shared = (requests[task], *given, space.work, self.hands[task])
            if ranked is None:
                search_nodes(*shared)
            else:
                search_nodes_by_medians(*shared, ranked, space.sweep, space.guesses)

        tally.run(run, len(requests))
        return splits

    def requests(self, asked: Array, sizes: Array, limits: Bounds) -> tuple[list[Request], Splits]:
        """Each thread's share of a search, and where their answers go."""
        parts = self._share_search(sizes + NODE_COST)
        width = len(self.deck) if self.every_column else parts[-1][2] + 1
        found = np.zeros((len(asked), width), SPLIT)
        lead, room = np.full(len(asked), -np.inf), self._route_room(len(asked), sizes.sum())
        routes = np.empty((room * len(parts), 2), np.int32)
        requests = []
        for task, (nodes, columns, slot) in enumerate(parts):
            deck = self.deck[columns]
            slot = int(deck[0]) if self.every_column else slot
            answers = (lead[nodes], found[nodes], slot, routes, task * room)
            requests.append(Request(asked[nodes], limits.min_weight, deck, limits.ranges, *answers))
        return requests, Splits(found, routes)

    @property
    def suits_subtrees(self) -> bool:
        return self.tally.ranked is None

    def request_for_one(self) -> Request:
        """A request that serves for one node after another, where no `Bounds` are set."""
        found = np.empty((1, len(self.deck) if self.every_column else 1), SPLIT)
        routes = np.empty((self._route_room(1, len(self.tally.terms.rows)), 2), np.int32)
        return Request(self.deck[:0], 0.0, self.deck, UNBOUNDED, np.empty(1), found, 0, routes, 0)

    def _route_room(self, n_nodes: int, n_rows: float) -> int:
        if not len(self.route_sizes):
            return 0
        room = np.minimum(self.route_sizes * n_nodes, n_rows).sum()
        return int(room) * self.tally.criterion.n_outputs

    def divide(self, census: Census, splits: Splits) -> None:
        counts = splits.records["n_children"]
        first_child = counts.cumsum() - counts
        children = np.zeros(first_child[-1] + counts[-1], NODE)
        self.tally.by_rows(
            self.nodes,
            lambda space, first, last: partition(
                first,
                last,
                self.nodes,
                *splits,
                first_child,
                self.bins.binned,
                self.bins.exact,
                self.tally.terms.rows,
                self.moved,
                space.child_of,
                children,
            ),
        )
        self.nodes = children

    def _share_search(self, sizes: Array) -> list[tuple[slice, slice, int]]:
        """For each thread its nodes, its columns, and where in a node's row its best split goes."""
        count, p, everything = len(self.spaces), len(self.deck), slice(None)
        if count == 1 or sizes.sum() * p < WORTH_A_THREAD:
            return [(everything, everything, 0)]
        if self.shuffled or p < count or sizes.max() * 4 * count < sizes.sum():
            return [(slice(*ends), everything, 0) for ends in even_parts(sizes, count)]
        return [(everything, slice(p * i // count, p * (i + 1) // count), i) for i in range(count)]


def with_own_routes(records: Array, routes: Array) -> Splits:
    """These splits with just their own routes, in their order."""
    if not len(routes):
        return Splits(records, routes)
    counts = records["n_levels"]
    kept = routes[spans(records["first_route"], counts)]
    records["first_route"] = counts.cumsum() - counts
    return Splits(records, kept)
