"""The few shapes of work that Dask is given.

Every task is a pure function of other tasks' results, so whatever a dead worker held, Dask can make
again. Constants travel inside a `partial`, which Dask doesn't look into.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from distributed import Client, wait

from ftree.data.table import Array

type Future = Any  # distributed.Future, whose methods have no types

_MERGED_AT_ONCE = 8


def sent(client: Client, value: Any) -> Future:
    """A value that each worker fetches once, however many tasks use it."""
    return client.submit(partial(_itself, value), pure=False)


def each(client: Client, task: Callable[..., Any], *arguments: Any) -> list[Future]:
    return list(client.map(task, *arguments, pure=False))


def merged(client: Client, merge: Callable[[Sequence[Any]], Any], futures: list[Future]) -> Future:
    """The results merged on the workers, a few neighbours at a time."""
    while len(futures) > 1:
        groups = [futures[i : i + _MERGED_AT_ONCE] for i in range(0, len(futures), _MERGED_AT_ONCE)]
        futures = client.map(merge, groups, pure=False, priority=1)  # a merge frees memory
    return futures[0]


def by_worker(client: Client, futures: Sequence[Future]) -> list[int]:
    """The futures' places, with those on one worker together."""
    with client.as_current():
        wait(futures)
    holders = client.who_has(futures)
    return sorted(range(len(futures)), key=lambda at: sorted(holders.get(futures[at].key, ())))


def recut(
    client: Client, pieces: Sequence[Future], sizes: Sequence[int], new_sizes: Sequence[int]
) -> list[Future]:
    """The same rows in pieces of other sizes. A piece is an array, or a named tuple of arrays."""
    ends, made = list(accumulate(sizes)), []
    for start, stop in pairwise(accumulate(new_sizes, initial=0)):
        first, last = bisect_right(ends, start), bisect_left(ends, stop)
        skipped = start - ends[first] + sizes[first]
        if first == last and stop - start == sizes[first]:
            made.append(pieces[first])
        else:
            cut = partial(_cut, slice(skipped, skipped + stop - start))
            made.append(client.submit(cut, list(pieces[first : last + 1]), pure=False, priority=1))
    return made


def added(arrays: Sequence[Array]) -> Array:
    total = arrays[0].copy()
    for array in arrays[1:]:
        total += array
    return total


def _itself(value: Any) -> Any:
    return value


def _cut(rows: slice, pieces: Sequence[Any]) -> Any:
    if isinstance(pieces[0], tuple):
        return type(pieces[0])(*(_cut(rows, arrays) for arrays in zip(*pieces, strict=True)))
    return np.concatenate(pieces)[rows].copy()
