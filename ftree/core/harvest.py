"""Collecting the pieces of a tree as threads finish them, and putting them together.

A node that moves on to be grown in another piece leaves a leaf behind: a *stump*, for which it
stands in.
"""

from collections import defaultdict
from collections.abc import Mapping
from itertools import count
from threading import Lock

import numpy as np

from ftree.core.arrays import DTYPES, Arrays, seal, spans
from ftree.data.table import Array
from ftree.kernels.subtrees import list_by_level

Place = tuple[int, int]  # a piece's number, and a node's in that piece


class Harvest:
    """The root is the first node of piece 0."""

    def __init__(self) -> None:
        self.numbers = count()
        self.stand_ins: dict[Place, Place] = {}
        self._parts: defaultdict[str, list[Array]] = defaultdict(list)
        self._spare: dict[str, Array] = {}
        self._starts: dict[int, int] = {}
        self._n_nodes, self._lock = 0, Lock()

    def add(self, number: int, fields: Mapping[str, Array], first_child: Array) -> None:
        """Take in a piece, as the fields of `Arrays`."""
        with self._lock:
            self._starts[number] = self._n_nodes
            for name, values in fields.items():
                self._keep(name, values, DTYPES[name])
            self._keep("first_child", first_child + self._n_nodes, np.int64)
            self._n_nodes += len(first_child)

    def by_level(self) -> Arrays:
        """The harvest is emptied as this goes, so that a tree is never held twice."""
        self._spare.clear()
        n_children, n_levels = self._pop("n_children"), self._pop("n_levels")
        order = self._order(n_children)
        fields = {"n_children": n_children.take(order), "n_levels": n_levels.take(order)}
        levels = order[:0]
        if np.count_nonzero(n_levels):
            levels = spans((n_levels.cumsum() - n_levels).take(order), fields["n_levels"])
        for name in list(self._parts):
            at = levels if name.startswith("level_") else order
            fields[name] = seal(self._pop(name).take(at, axis=0))
        return Arrays(**fields)

    def _keep(self, name: str, values: Array, dtype: type) -> None:
        """Copy into blocks that double in size. Many small ones would leave holes in the heap."""
        spare, n = self._spare.get(name), len(values)
        if spare is None or len(spare) < n:
            spare = np.empty((max(n, self._n_nodes), *values.shape[1:]), dtype)
        kept, self._spare[name] = spare[:n], spare[n:]
        kept[...] = values
        self._parts[name].append(kept)

    def _order(self, n_children: Array) -> Array:
        stand_in, order = np.arange(self._n_nodes), np.empty(self._n_nodes, np.int64)
        for (piece, stump), (other, there) in self.stand_ins.items():
            stand_in[self._starts[piece] + stump] = self._starts[other] + there
        order[0], first_child = self._starts[0], self._pop("first_child")
        return order[: list_by_level(n_children, first_child, stand_in, order)]

    def _pop(self, name: str) -> Array:
        parts = self._parts.pop(name)
        return parts[0] if len(parts) == 1 else np.concatenate(parts)
