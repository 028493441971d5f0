"""The search of a batch of nodes, on one worker, from what all shards have sent it."""

from collections.abc import Sequence

import numpy as np
from attrs import frozen

from ftree.cluster.shards import Shard, Shared, weightings
from ftree.core.binning import Bins
from ftree.core.frontier import Bounds, RowsInMemory, Splits, with_own_routes
from ftree.core.tally import Tally
from ftree.core.workspace import Workspace
from ftree.data.table import Array, Table
from ftree.kernels import histograms as kernels
from ftree.kernels.layout import NODE, SPLIT, Summary
from ftree.kernels.request import Request


@frozen(eq=False)
class Batch:
    """Some nodes: their places in their level, and their own entries of its summary and limits."""

    asked: Array
    summary: Summary
    limits: Bounds


def from_histograms(batch: Batch, shared: Shared, histograms: Array) -> Splits:
    if histograms.dtype == np.uint32:  # class counts, from which the rows and their weight follow
        rows = histograms.sum(axis=2, keepdims=True)
        histograms = np.concatenate([rows, rows, histograms], axis=2, dtype=np.float64)
    criterion, deck = shared.criterion, np.arange(len(shared.columns))
    found = np.zeros((len(histograms), len(deck) if shared.search["every_column"][0] else 1), SPLIT)
    n_levels = shared.columns["n_bins"][shared.columns["unordered"]].sum()
    routes = np.empty((n_levels * len(found) * criterion.n_outputs, 2), np.int32)
    kernels.search_histograms(
        Request(
            np.arange(len(found)),
            batch.limits.min_weight,
            deck,
            batch.limits.ranges.copy(),
            np.empty(0),
            found,
            0,
            routes,
            0,
        ),
        Summary(*map(np.copy, batch.summary)),
        criterion.record,
        shared.binned(np.empty(0, np.uint16)),
        histograms,
        Workspace(criterion, 0, shared.most_bins).work,
        np.empty(shared.most_bins + 1, np.uint16),
        deck.copy(),
        np.empty(shared.most_bins + 3),
        shared.search.copy(),
    )
    return _compact(shared, Splits(found, routes))


def from_rows(batch: Batch, shared: Shared, sent: Sequence[tuple[Shard, Array, Array]]) -> Splits:
    """Small nodes are searched as on one machine."""
    shards, counts, sizes = zip(*sent, strict=True)
    shard = Shard(*map(np.concatenate, zip(*shards, strict=True)))
    node_of = np.concatenate([np.repeat(np.arange(len(each)), each) for each in sizes])
    weights = weightings(shared, shard, np.concatenate(counts))[0]
    y = np.ascontiguousarray(shard.y.T, np.float64)
    rows = node_of.argsort(kind="stable")
    tally = Tally(shared.criterion, rows, y, weights, None, shared.most_bins)
    nodes, total = np.zeros(len(batch.asked), NODE), np.sum(sizes, axis=0)
    nodes["start"], nodes["stop"] = total.cumsum() - total, total.cumsum()
    nodes["dice"] = batch.summary.nodes["dice"]
    bins = Bins(shared.binned(shard.codes.astype(np.uint16)), Table(()), exact=False)
    limits = batch.limits._replace(ranges=batch.limits.ranges.copy())
    found = RowsInMemory(tally, bins, shared.search).search(
        tally.census(nodes), np.arange(len(nodes)), limits
    )
    return _compact(shared, found)


def _compact(shared: Shared, splits: Splits) -> Splits:
    shared.criterion.check()
    records, routes = with_own_routes(splits.records.ravel(), splits.routes)
    return Splits(records.reshape(splits.records.shape), routes)
