"""What workers keep, and what they do with it at each level. No task changes what it is given."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from attrs import frozen

from ftree.core.arrays import spans
from ftree.core.bags import row_counts
from ftree.core.binning import NO_RANKS
from ftree.core.convert import Classes
from ftree.core.criterion import Criterion, criterion_for
from ftree.core.frontier import Splits
from ftree.core.objective import Objective
from ftree.core.steering import steering_weights
from ftree.core.tree import Bag
from ftree.data.table import Array
from ftree.kernels import histograms as kernels
from ftree.kernels.dice import BLOCK
from ftree.kernels.histogram import PADDING
from ftree.kernels.layout import FIRST, NODE, ROWS, SOURCE, Binned, Summary, Terms
from ftree.kernels.partition import partition

_NONE = np.empty(0)


class Shard(NamedTuple):
    """Some rows: their bin codes, their targets, and their weights unless all are 1."""

    codes: Array
    y: Array
    weights: Array


class Place(NamedTuple):
    """A shard in one growing tree: each node is a range of `rows`. `counts` are a bag's draws."""

    rows: Array
    bounds: Array  # nodes x (start, stop)
    counts: Array


@frozen(eq=False)
class Shared:
    """What all trees on one problem have in common."""

    columns: Array
    lows: Array
    highs: Array
    classes: Classes
    n_outputs: int
    objective: Objective
    given: str | Callable[..., float]
    search: Array

    @cached_property
    def criterion(self) -> Criterion:
        return criterion_for(self.given, self.classes, self.n_outputs)

    @property
    def is_steered(self) -> bool:
        return bool(self.objective.class_weight or self.objective.costs)

    @property
    def most_bins(self) -> int:
        return int(self.columns["n_bins"].max())

    def is_counted(self, weighted: bool, most_rows: float) -> bool:
        """Whether a bin is just a count of each class, which is quicker to make and to send."""
        return len(self.classes) == 1 and not weighted and bool(most_rows < 2**32)

    def binned(self, codes: Array) -> Binned:
        p = len(self.columns)
        return Binned(
            codes.ravel(), NO_RANKS, p, 1, self.columns, np.zeros(p, SOURCE), self.lows, self.highs
        )


def planted(shard: Shard, mask: Array | None = None) -> Place:
    rows = np.arange(len(shard.y), dtype=np.uint32)
    rows = rows if mask is None else rows[mask]
    return Place(rows, np.array([[0, len(rows)]]), _NONE)


def bagged(bag: Bag, n_rows: int, shard: Shard, first_row: int) -> Place:
    counts = row_counts(bag, n_rows, first_row, first_row + len(shard.y))
    return planted(shard, counts > 0)._replace(
        counts=counts.astype(np.min_scalar_type(counts.max()))
    )


def divided(splits: Splits, shared: Shared, shard: Shard, place: Place) -> Place:
    counts, nodes, rows = splits.records["n_children"], _nodes(place.bounds), place.rows.copy()
    children = np.zeros(counts.sum(), NODE)
    partition(
        0,
        len(nodes),
        nodes,
        splits.records.copy(),
        splits.routes.copy(),
        counts.cumsum() - counts,
        shared.binned(shard.codes),
        False,
        rows,
        np.empty((2, len(rows)), np.uint32),
        np.empty(max(shared.most_bins, 2) + 1, np.uint32),
        children,
    )
    return Place(rows, np.column_stack([children["start"], children["stop"]]), place.counts)


def measured(shared: Shared, shard: Shard, place: Place) -> list[Summary]:
    """The nodes' extents under each weighting. Their only sum so far is that of their rows."""
    found = []
    for weights in weightings(shared, shard, place.counts):
        nodes = _nodes(place.bounds)
        extent = np.empty((len(nodes), 2, shared.n_outputs))
        kernels.measure_nodes(
            nodes, extent, place.rows, _targets(shard), weights, shared.criterion.record
        )
        found.append(Summary(nodes, extent, np.diff(place.bounds)))
    return found


def summed(shared: Shared, shard: Shard, place: Place, whole: Sequence[Summary]) -> list[Summary]:
    """This shard's sums, on the grid that each node has by the measures of all shards."""
    return [
        _sum(shared, shard, place.rows, place.bounds, weights, each, with_bins=False)[0]
        for weights, each in zip(weightings(shared, shard, place.counts), whole, strict=True)
    ]


def histograms(asked: Array, whole: Summary, shared: Shared, shard: Shard, place: Place) -> Array:
    """This shard's histograms of some nodes, which `whole` describes."""
    weights = weightings(shared, shard, place.counts)[0]
    return _sum(shared, shard, place.rows, place.bounds[asked], weights, whole, with_bins=True)[1]


def rows_of(asked: Array, shard: Shard, place: Place) -> tuple[Shard, Array, Array]:
    """The rows of some nodes, their counts, and how many of them each node has."""
    starts, stops = place.bounds[asked].T
    rows = place.rows[spans(starts, stops - starts)]
    codes, y, weights, counts = (
        each.take(rows, axis=0) if len(each) else each for each in (*shard, place.counts)
    )
    return Shard(codes, y, weights), counts, stops - starts


def weightings(shared: Shared, shard: Shard, counts: Array) -> list[Array]:
    """The weights that steer splits; then the user's own, if they differ."""
    own = shard.weights if len(shard.weights) else None
    found = [own]
    if shared.is_steered:
        found = [steering_weights(shared.objective, shared.classes, shard.y.T, own), own]
    if len(counts):
        return [counts.astype(np.float64) if each is None else each * counts for each in found]
    return [_NONE if each is None else each for each in found]


def _sum(
    shared: Shared,
    shard: Shard,
    rows: Array,
    bounds: Array,
    weights: Array,
    whole: Summary,
    with_bins: bool,
) -> tuple[Summary, Array]:
    criterion, nodes = shared.criterion, whole.nodes.copy()
    nodes["start"], nodes["stop"] = bounds.T
    summary = Summary(nodes, whole.extent.copy(), np.zeros((len(nodes), criterion.node_width)))
    n_bins = len(shared.lows) * with_bins
    counting = shared.is_counted(len(weights) > 0, whole.sums[:, ROWS].max())
    counts = np.zeros((len(nodes), n_bins * counting, criterion.width - FIRST), np.uint32)
    found = np.zeros((len(nodes), n_bins * (not counting), criterion.width))
    n, shape = kernels.TILE, (criterion.n_terms, kernels.TILE)
    kernels.sum_nodes(
        summary,
        whole.sums[:, ROWS].astype(np.int64),
        _targets(shard),
        weights,
        criterion.first_slot,
        criterion.record,
        rows,
        Terms(np.empty(n, np.uint32), np.empty(n), np.empty(shape, np.uint32), np.empty(shape)),
        np.zeros(criterion.node_width),
        counts,
        shared.binned(shard.codes),
        np.arange(len(shared.columns) * with_bins),
        np.empty(BLOCK * (n + PADDING), shard.codes.dtype),
        found,
    )
    return summary, counts if counting else found


def _targets(shard: Shard) -> Array:
    return np.ascontiguousarray(shard.y.T)


def _nodes(bounds: Array) -> Array:
    nodes = np.zeros(len(bounds), NODE)
    nodes["start"], nodes["stop"] = bounds.T
    return nodes
