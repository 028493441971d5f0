"""A tree as flat arrays: what the kernels grow and walk, and what a model file holds.

Nodes stand level by level, so the children of a node are neighbours and come after it.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from attrs import field, fields, frozen

from ftree.data.table import Array
from ftree.kernels.layout import IS_MISSING as IS_MISSING
from ftree.kernels.layout import LEAF as LEAF
from ftree.kernels.layout import MULTIWAY as MULTIWAY
from ftree.kernels.layout import SUBSET as SUBSET
from ftree.kernels.layout import THRESHOLD as THRESHOLD


def seal(values: Array, dtype: type | None = None) -> Array:
    """The values in an array that rests on `bytes`, so that nobody can make it writable again."""
    array: Array = np.asarray(values, dtype)
    if isinstance(array.base, bytes):
        return array
    return np.ndarray(array.shape, array.dtype, array.tobytes())


def _sealed(dtype: type) -> Any:
    return field(converter=lambda values: seal(values, dtype), metadata={"dtype": dtype})


@frozen(eq=False, repr=False, getstate_setstate=False)
class Arrays:
    """One entry a node, but for `level_code` and `level_child`. What doesn't apply is 0."""

    kind: Array = _sealed(np.int8)
    n_children: Array = _sealed(np.int32)
    feature: Array = _sealed(np.int32)  # position in `Tree.features`
    threshold: Array = _sealed(np.float64)
    missing: Array = _sealed(np.int32)  # the child for a blank
    unseen: Array = _sealed(np.int32)  # the child for a level that isn't listed
    n_levels: Array = _sealed(np.int32)  # how many of the next two arrays' entries are this node's
    level_code: Array = _sealed(np.int32)  # rising within a node
    level_child: Array = _sealed(np.int32)
    rows: Array = _sealed(np.int64)
    weight: Array = _sealed(np.float64)
    impurity: Array = _sealed(np.float64)  # NaN if not known, like `loss`
    loss: Array = _sealed(np.float64)
    observed: Array = _sealed(np.float64)  # nodes x (class counts, or means)
    variance: Array = _sealed(np.float64)  # nodes x outputs for numbers, else nodes x 0
    estimate: Array = _sealed(np.float64)  # nodes x (probabilities, or predicted numbers)
    label: Array = _sealed(np.int32)  # nodes x outputs for classes, else nodes x 0

    def __len__(self) -> int:
        return len(self.kind)

    def by_name(self) -> dict[str, Array]:
        return {each.name: getattr(self, each.name) for each in fields(Arrays)}

    @cached_property
    def first_child(self) -> Array:
        return seal(np.cumsum(self.n_children) - self.n_children + 1, np.int64)

    @cached_property
    def level_start(self) -> Array:
        return seal(np.cumsum(self.n_levels) - self.n_levels, np.int64)

    @cached_property
    def parent(self) -> Array:
        """The root counts as its own parent."""
        return seal(np.append(0, np.repeat(np.arange(len(self)), self.n_children)), np.int64)

    def tiers(self) -> Iterator[slice]:
        """The nodes of each depth, from the root down."""
        start, stop = 0, 1
        while start < stop:
            yield slice(start, stop)
            start, stop = stop, int(self.first_child[stop - 1] + self.n_children[stop - 1])

    @cached_property
    def n_leaves(self) -> Array:
        """How many leaves lie at or below each node."""
        return seal(self.sum_up((self.kind == LEAF).astype(np.int64)), np.int64)

    @cached_property
    def first_leaf(self) -> Array:
        """The number of the leftmost leaf below each node; leaves count from 0, left to right."""
        before = np.cumsum(self.n_leaves) - self.n_leaves
        first = before - before[self.first_child[self.parent]] if len(self) > 1 else before
        first[0] = 0
        for tier in self.tiers():
            first[tier] += first[self.parent[tier]]
        return seal(first, np.int64)

    def sum_up(self, amounts: Array) -> Array:
        """For each node, the total of `amounts` over itself and all below it."""
        totals = amounts.copy()
        for tier in reversed(list(self.tiers())[1:]):
            np.add.at(totals, self.parent[tier], totals[tier].copy())
        return totals

    def collapse(self, where: Array) -> "Arrays":
        """The tree in which each marked node is a leaf, and what was below it is gone."""
        keep = np.ones(len(self), bool)
        for tier in list(self.tiers())[1:]:
            keep[tier] = keep[self.parent[tier]] & ~where[self.parent[tier]]
        asks = keep & ~where
        parts = self.by_name()
        for name in ("kind", "n_children", "feature", "threshold", "missing", "unseen", "n_levels"):
            parts[name] = np.where(asks, parts[name], 0)
        keep_level = np.repeat(asks, self.n_levels)
        return Arrays(
            **{
                name: part[keep_level if name.startswith("level_") else keep]
                for name, part in parts.items()
            }
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Arrays) and all(
            np.array_equal(ours, theirs, equal_nan=True)
            for ours, theirs in zip(self.by_name().values(), other.by_name().values(), strict=True)
        )

    def __hash__(self) -> int:
        return hash((self.kind.tobytes(), self.feature.tobytes(), self.rows.tobytes()))

    def __reduce__(self) -> tuple[Any, ...]:
        return Arrays, tuple(self.by_name().values())


DTYPES: dict[str, type] = {each.name: each.metadata["dtype"] for each in fields(Arrays)}


def spans(starts: Array, lengths: Array) -> Array:
    """`range(start, start + length)` for each pair, end to end."""
    ends = np.cumsum(lengths)
    return np.asarray(np.repeat(starts - ends + lengths, lengths) + np.arange(lengths.sum()))
