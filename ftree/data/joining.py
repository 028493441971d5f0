"""The parts of a file joined into whole columns."""

from collections.abc import Collection

import numpy as np
import polars as pl

from ftree.data.notes import Notes
from ftree.data.source import Source


class _Pile:
    """One column's parts. Floats go straight to one array, so that they are never held twice."""

    def __init__(self, expected_rows: int) -> None:
        self.dtypes: set[type] = set()
        self._parts: list[pl.Series] = []
        self._room = expected_rows + expected_rows // 4
        self._floats, self._count = np.empty(0), 0

    def add(self, part: pl.Series) -> None:
        self.dtypes.add(dtype := type(part.dtype))
        if dtype is not pl.Float64 or self._room < 50_000:
            self._parts.append(part)
            return
        if (needed := self._count + len(part)) > len(self._floats):
            held, self._floats = self._floats, np.empty(max(self._room, 2 * needed))
            self._floats[: self._count] = held[: self._count]
        chunks = [chunk.to_numpy() for chunk in part.get_chunks()]
        np.concatenate(chunks, out=self._floats[self._count : needed])
        self._count = needed

    def joined(self) -> pl.Series:
        if not self._parts:
            return pl.Series(self._floats[: self._count])
        return self._parts[0] if len(self._parts) == 1 else pl.concat(self._parts)


def join_parts(
    source: Source, numbers: Collection[str]
) -> tuple[dict[str, pl.Series], pl.Series, Notes]:
    """Each column, the line numbers and the notes on rows. `numbers` may come parsed."""
    notes, lines = Notes(), []
    piles = {name: _Pile(source.grid.expected_rows) for name in source.positions}
    for cells, part_lines in source.parts(numbers, notes):
        lines.append(part_lines)
        for name, pile in piles.items():
            pile.add(cells[name])
    # A column that turns out to hold words far down is needed as it was written.
    if mixed := {name for name in numbers if len(piles[name].dtypes) > 1}:
        piles.clear()
        return join_parts(source, set(numbers) - mixed)
    return {name: pile.joined() for name, pile in piles.items()}, pl.concat(lines), notes
