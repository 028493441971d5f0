"""A table that is never whole in memory. A worker reads a part whenever a task needs it."""

from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from functools import partial
from typing import Any

import numpy as np
from attrs import evolve, frozen
from dask.delayed import delayed
from distributed import Client, KilledWorker, as_completed

from ftree.cluster import tasks
from ftree.cluster.meter import Meter
from ftree.cluster.reading import Part, Reader
from ftree.cluster.tasks import Future
from ftree.data.parts import stacked
from ftree.data.table import Array, Feature, Table
from ftree.errors import FtreeError

_SAMPLED_PARTS = 8


@frozen(eq=False)
class Source:
    """One part: a path or a delayed frame, and its name in messages.

    Each of its `picks` is a mask over the rows that the ones before it left. A survey finds its
    `size`, and the `stamp` that later readings must match.
    """

    place: Any
    label: str
    picks: tuple[Future, ...] = ()
    size: int = 0
    stamp: int | None = None


@frozen(eq=False)
class Parts:
    client: Client
    names: tuple[str, ...]
    sources: tuple[Source, ...]
    reader: Reader

    def __len__(self) -> int:
        return sum(self.sizes)

    @property
    def sizes(self) -> list[int]:
        return [source.size for source in self.sources]

    def each(
        self, columns: Sequence[str], task: Callable[..., Any], *arguments: Sequence[Any]
    ) -> list[Future]:
        """`task(part, *arguments)` for each Part, read with these columns and the reader's own."""
        columns = list(dict.fromkeys([*columns, *self.reader.roles]))
        run = delayed(partial(_on_part, self.reader, columns, task), name="part", pure=False)
        calls = [
            run(source.place, source.label, source.stamp, list(source.picks), *given)
            for source, *given in zip(self.sources, *arguments, strict=True)
        ]
        return list(self.client.compute(calls, optimize_graph=False))

    def total(
        self, steps: list[Future], merge: Callable[[Sequence[Any]], Any], meter: Meter | None = None
    ) -> Any:
        """The parts' results as one. It empties their list, so that workers can forget them."""
        whole = tasks.merged(self.client, merge, steps)
        labels = {step.key: each.label for step, each in zip(steps, self.sources, strict=True)}
        ending = as_completed(steps, loop=self.client.loop)
        steps.clear()
        for step in ending:
            if step.status == "error":
                raise _explained(step.exception(), labels[step.key])
            if meter:
                meter.advance(1 / len(labels))
        return whole.result()

    def sample(self, columns: Sequence[str], most: int) -> Future:
        """A table on one worker: all rows, or `most` that are evenly spaced in a few parts."""
        some = self
        if len(self) > most:
            enough = min(
                len(self.sources), max(_SAMPLED_PARTS, len(self.sources) * most // len(self))
            )
            some = evolve(self, sources=self.sources[:: len(self.sources) // enough])
        pieces = some.each(columns, partial(_spaced, min(most / len(some), 1.0)))
        return tasks.merged(self.client, stacked, pieces)

    def sized(self, sizes: Sequence[int], stamps: Sequence[int | None]) -> "Parts":
        """Without the parts that have no rows."""
        found = zip(self.sources, sizes, stamps, strict=True)
        sources = [evolve(each, size=size, stamp=stamp) for each, size, stamp in found if size]
        return evolve(self, sources=tuple(sources))

    def typed(self, features: Sequence[Feature]) -> "Parts":
        by_name = {**self.reader.features, **{feature.name: feature for feature in features}}
        return evolve(self, reader=evolve(self.reader, features=by_name))

    def where(self, masks: Sequence[Future]) -> "Parts":
        """The rows that one mask for each part picks."""
        sizes = self.client.gather(tasks.each(self.client, np.count_nonzero, masks))
        found = zip(self.sources, masks, map(int, sizes), strict=True)
        sources = [evolve(each, picks=(*each.picks, mask), size=n) for each, mask, n in found if n]
        return evolve(self, sources=tuple(sources))


def _on_part(
    reader: Reader,
    columns: Sequence[str],
    task: Callable[..., Any],
    place: Any,
    label: str,
    stamp: int | None,
    picks: Sequence[Array],
    *arguments: Any,
) -> Any:
    return task(reader.read(place, label, stamp, columns, picks), *arguments)


def _spaced(share: float, part: Part) -> Table:
    return part.rows.take((np.arange(max(int(len(part.rows) * share), 1)) / share).astype(np.int64))


def _explained(error: BaseException, label: str) -> BaseException:
    if isinstance(error, KilledWorker | CancelledError):
        return error
    if isinstance(error, FtreeError):
        return error if str(error).startswith(label) else FtreeError(f"{label}: {error}")
    explained = FtreeError(
        f"{label} could not be read ({type(error).__name__}: {str(error).strip():.600}). Check "
        "that all parts have the same columns and types, and that every worker can reach them."
    )
    explained.__cause__ = error
    return explained
