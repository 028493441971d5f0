"""What every format is opened as: a header, and rows that can be read again and again."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any

import numpy as np
import polars as pl
from attrs import field, frozen

from ftree.data.table import Feature

# A line number and its cells.
type Record = tuple[int, Sequence[str | None]]
# From a column's stored cells, their line numbers and the model's feature, to the cells to parse.
type Decoder = Callable[[pl.Series, pl.Series, Feature | None], pl.Series]

LINE = "line"  # where a row stands in the file, from 1
WIDTH = "width"  # how many cells it has: 0 for a blank line
BATCH_ROWS = 100_000


@frozen(eq=False)
class Grid:
    """`parts(parsed)` yields at least one frame, with columns "0", "1", ..., LINE and WIDTH.

    Cells are text, unless the format has types of its own. `numeric` are the positions that look
    like plain numbers. Those of them in `parsed` come as numbers, in each part where they all are.
    `decoders` apply what the format declares about a column, such as a date or percent format.
    """

    header: Sequence[str]
    parts: Callable[[Collection[int]], Iterator[pl.DataFrame]]
    place: str = "line"
    separator: str | None = None
    plain_points: bool = True  # nothing suggests that 1.234 could be a whole number
    numeric: frozenset[int] = frozenset()
    expected_rows: int = 0
    declared: Mapping[int, str] = field(factory=dict)
    categoricals: Mapping[int, str] = field(factory=dict)  # typed columns: category or ordered
    decoders: Mapping[int, Decoder] = field(factory=dict)
    typed: bool = False
    is_workbook: bool = False
    notes: Sequence[str] = ()


def map_ahead[Item](work: Callable[[Any], Item], items: Iterable[Any]) -> Iterator[Item]:
    """Like `map`, but two threads stay a few items ahead, and no more."""
    items = iter(items)
    if len(first := list(islice(items, 2))) < 2:
        yield from map(work, first)
        return
    with ThreadPoolExecutor(2) as pool:
        coming = deque(pool.submit(work, first.pop(0)) for _ in range(2))
        for item in items:
            coming.append(pool.submit(work, item))
            yield coming.popleft().result()
        while coming:
            yield coming.popleft().result()


def is_blank(cell: str | None) -> bool:
    return not cell or cell.isspace()


def extent(cells: Sequence[str | None]) -> int:
    """How many cells there are, without the blank ones at the end."""
    count = len(cells)
    while count and is_blank(cells[count - 1]):
        count -= 1
    return count


def to_frame(records: Iterable[Record], width: int) -> pl.DataFrame:
    lines, widths, rows = [], [], []
    for line, cells in records:
        count = len(cells)
        if count > width:
            count = max(extent(cells), width)
        elif count == 1 and is_blank(cells[0]):
            count = 0
        lines.append(line)
        widths.append(count)
        rows.append(cells if len(cells) == width else [*cells, *[None] * width][:width])
    columns = zip(*rows, strict=True) if rows else [()] * width
    frame = pl.DataFrame([pl.Series(str(i), each, pl.String) for i, each in enumerate(columns)])
    return frame.select(pl.all().replace("", None)).hstack(
        [pl.Series(LINE, lines, pl.Int64), pl.Series(WIDTH, widths, pl.Int32)]
    )


def numbered(frame: pl.DataFrame, first_line: int) -> pl.DataFrame:
    """A frame of whole rows, one to a line, in the form that `parts` yields."""
    lines = pl.Series(LINE, np.arange(first_line, first_line + frame.height))
    widths = pl.Series(WIDTH, np.full(frame.height, frame.width, np.int32))
    frame.columns = [str(i) for i in range(frame.width)]
    return frame.hstack([lines, widths])


def with_numbers(
    frame: pl.DataFrame, fractions: Collection[int], integers: Collection[int] = ()
) -> pl.DataFrame:
    """Turn those of these columns into numbers that hold nothing but plain ones."""
    if not fractions and not integers:
        return frame
    whole = pl.col([str(i) for i in integers])
    cast = frame.select(
        pl.col([str(i) for i in fractions]).cast(pl.Float64, strict=False),
        pl.when(whole.str.contains("^(0|-?[1-9].*)$")).then(whole.cast(pl.Int64, strict=False)),
    )
    return frame.with_columns(each for each in cast if each.count() == frame[each.name].count())
