"""A frontier whose rows are on the workers. Only the nodes' sums and splits reach the client."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from attrs import frozen
from distributed import Client

from ftree.cluster import searching, shards, tasks
from ftree.cluster.meter import Meter
from ftree.cluster.searching import Batch
from ftree.cluster.shards import Shared
from ftree.cluster.tasks import Future
from ftree.core.frontier import Bounds, Splits
from ftree.core.tally import Census, even_parts
from ftree.core.workspace import Workspace
from ftree.data.table import Array
from ftree.kernels.histograms import find_losses
from ftree.kernels.layout import ROWS, Summary

BATCH_BYTES = 2**25  # about the most that one task sends, or gathers for a search
_WORTH_A_TASK = 2**20  # bytes


@frozen(eq=False)
class Coded:
    """A problem as the workers keep it. `sent` is their copy of `shared`."""

    client: Client
    threads: int
    shared: Shared
    sent: Future
    shards: Sequence[Future]
    sizes: Sequence[int]
    by_worker: Sequence[int]  # the shards in an order that has most merges take place in one worker
    row_bytes: int
    digest: str


class RowsOnWorkers:
    def __init__(
        self, coded: Coded, places: list[Future], max_depth: int | None, meter: Meter
    ) -> None:
        self.coded, self.places, self.client = coded, places, coded.client
        self.meter, self.max_depth, self.settings = meter, max_depth, coded.shared.search
        self.depth, self.root_rows, self.done = 0, 0.0, 0.0

    def census(self) -> Census:
        measures = tasks.merged(self.client, _widest, self._each(shards.measured))
        sums = self._each(shards.summed, [measures] * len(self.places))
        found = [
            Summary(*(np.array(part) for part in each))
            for each in tasks.merged(self.client, _totals, sums).result()
        ]
        criterion = self.coded.shared.criterion
        for summary in found:
            find_losses(summary, criterion.record, Workspace(criterion, 0, 0).argument)
        self._report(found[0].sums[:, ROWS].sum())
        return Census(found[0], found[-1], None)

    def search(self, census: Census, asked: Array, limits: Bounds) -> Splits:
        waiting: deque[tuple[Array, Future]] = deque()
        answers: list[tuple[Array, Splits]] = []
        for some, is_small in self._batches(census.steered.sums[asked, ROWS]):
            nodes = asked[some]
            summary = Summary(*(part[nodes] for part in census.steered))
            ranges = limits.ranges[nodes] if len(limits.ranges) else limits.ranges
            batch = Batch(nodes, summary, Bounds(limits.min_weight, ranges))
            waiting.append((some, self._search(batch, is_small)))
            if len(waiting) > self.coded.threads:  # more would only fill the workers' memory
                some, future = waiting.popleft()
                answers.append((some, future.result()))
                self.meter.advance(0)
        answers += [(some, future.result()) for some, future in waiting]

        first = answers[0][1].records
        found, n_routes = np.zeros((len(asked), first.shape[1]), first.dtype), 0
        for some, (records, routes) in answers:
            found[some] = records
            found["first_route"][some] += n_routes
            n_routes += len(routes)
        return Splits(found, np.concatenate([splits.routes for _, splits in answers]))

    def divide(self, census: Census, splits: Splits) -> None:
        self.places = self._each(partial(shards.divided, splits))
        self.depth += 1

    def finish(self) -> None:
        self.meter.advance(1 - self.done)

    def _batches(self, sizes: Array) -> Iterator[tuple[Array, bool]]:
        """Runs of the asked nodes, and whether their codes are far less than their histograms."""
        shared = self.coded.shared
        histogram = 8 * len(shared.lows) * shared.criterion.width
        codes = sizes * self.coded.row_bytes
        # Histograms get the benefit of the doubt: they add up on the way, and may be mere counts.
        small = codes < min(histogram * len(self.places) / 8, BATCH_BYTES)
        for is_small, costs in ((False, np.full(len(sizes), histogram)), (True, codes)):
            if len(some := np.flatnonzero(small == is_small)):
                total = int(costs[some].sum())
                # Every shard works on a batch of histograms, but one worker on a batch of rows.
                least = min(self.coded.threads, total // _WORTH_A_TASK) if is_small else 1
                for ends in even_parts(costs[some], max(total // BATCH_BYTES + 1, least)):
                    yield some[slice(*ends)], is_small

    def _search(self, batch: Batch, is_small: bool) -> Future:
        client, coded = self.client, self.coded
        if is_small:
            rows = tasks.each(
                client, partial(shards.rows_of, batch.asked), coded.shards, self.places
            )
            return client.submit(partial(searching.from_rows, batch), coded.sent, rows, pure=False)
        sums = self._each(partial(shards.histograms, batch.asked, batch.summary))
        total = tasks.merged(client, tasks.added, [sums[at] for at in coded.by_worker])
        return client.submit(
            partial(searching.from_histograms, batch), coded.sent, total, pure=False
        )

    def _each(self, task: Callable[..., Any], *more: Sequence[Future]) -> list[Future]:
        shared = [self.coded.sent] * len(self.places)
        return tasks.each(self.client, task, shared, self.coded.shards, self.places, *more)

    def _report(self, rows: float) -> None:
        """A tree is as far along as its depth, or as the share of its rows that are in leaves."""
        self.root_rows = self.root_rows or rows
        done = max(1 - rows / self.root_rows, self.depth / (self.max_depth or self.depth + 20))
        self.meter.advance(done - self.done)
        self.done = done


def _widest(measures: Sequence[Sequence[Summary]]) -> list[Summary]:
    def widest(parts: Sequence[Summary]) -> Summary:
        nodes, extents = parts[0].nodes.copy(), np.array([each.extent for each in parts])
        nodes["heaviest"] = np.max([each.nodes["heaviest"] for each in parts], axis=0)
        extent = np.stack([extents[:, :, 0].min(axis=0), extents[:, :, 1].max(axis=0)], axis=1)
        return Summary(nodes, extent, tasks.added([each.sums for each in parts]))

    return list(map(widest, zip(*measures, strict=True)))


def _totals(sums: Sequence[Sequence[Summary]]) -> list[Summary]:
    return [
        parts[0]._replace(sums=tasks.added([each.sums for each in parts]))
        for parts in zip(*sums, strict=True)
    ]
