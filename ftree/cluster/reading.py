"""How a worker makes a table of one part."""

import warnings
import zlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from attrs import field, frozen

from ftree.core.problem import checked_weights
from ftree.data.convert import conform
from ftree.data.table import Array, Feature, Table
from ftree.errors import FtreeError, FtreeWarning


class Counts(NamedTuple):
    """How many rows there are, how many lack a target, and how many are used."""

    rows: int
    unlabelled: int
    used: int

    @staticmethod
    def total(counts: Sequence["Counts"]) -> "Counts":
        return Counts(*map(sum, zip(*counts, strict=True)))

    def check(self, warn: bool = True) -> None:
        if not self.used:
            found = "none has both a target and a weight" if self.rows else "the data is empty"
            raise FtreeError(f"There are no rows to use: {found}. Give at least one labelled row.")
        if self.unlabelled and warn:
            count = f"{self.unlabelled:,} of {self.rows:,}"
            message = f"Left out {count} rows because the target is missing."
            warnings.warn(message, FtreeWarning, stacklevel=2)


class Part(NamedTuple):
    """One part, as it is and with only the rows that are used."""

    label: str
    whole: Table
    rows: Table
    counts: Counts
    stamp: int


@frozen(eq=False)
class Reader:
    """`open` gives some columns of a part. Rows with no target or no weight are not used."""

    open: Callable[[Any, Sequence[str]], Table]
    targets: tuple[str, ...]
    weights: str | None
    features: Mapping[str, Feature] = field(factory=dict)  # once all parts have agreed on them

    @property
    def roles(self) -> tuple[str, ...]:
        return self.targets if self.weights is None else (*self.targets, self.weights)

    def read(
        self,
        place: Any,
        label: str,
        stamp: int | None,
        columns: Sequence[str],
        picks: Sequence[Array],
    ) -> Part:
        table = self.open(place, columns)
        # Folds and nodes know their rows by position, so another order would go wrong silently.
        found = zlib.crc32(b"".join(table.column(name).values.tobytes() for name in self.roles))
        if stamp not in (None, found):
            raise FtreeError(
                f"{label} gave other rows, or another order, when it was read again. Leave files "
                "as they are during a run, and persist() a frame that is shuffled or merged."
            )
        if self.features:
            table = conform(table, [self.features[name] for name in columns])
        unlabelled = np.logical_or.reduce([table.column(name).blanks() for name in self.targets])
        rows = np.flatnonzero(~unlabelled & self._has_weight(table))
        for picked in picks:
            rows = rows[picked]
        used = table if len(rows) == len(table) else table.take(rows)
        return Part(label, table, used, Counts(len(table), int(unlabelled.sum()), len(rows)), found)

    def _has_weight(self, table: Table) -> Array | bool:
        if self.weights is None:
            return True
        column = table.column(self.weights)
        if column.feature.kind == "number" and not column.values.any():
            return False
        return np.asarray(checked_weights([column]) >= 1e-280)
