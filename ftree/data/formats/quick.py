"""A block of delimited text parsed by polars, unless something in it calls for more care."""

from collections.abc import Collection
from contextlib import suppress
from itertools import chain

import polars as pl
from attrs import frozen

from ftree.data.formats.grid import LINE, numbered, with_numbers
from ftree.data.formats.quoting import Dialect
from ftree.data.formats.text import count, windows
from ftree.data.table import Array


@frozen
class Layout:
    """A row has `written` cells, of which the first `width` stand under the header."""

    dialect: Dialect
    width: int
    written: int
    fractions: Collection[int]
    integers: Collection[int]


def has_padding(block: bytes, separator: str) -> bool:
    """Does a cell begin as 007 does? Parsed as a number, it would lose its zeros."""

    def padded(codes: Array) -> bool:
        gaps = (codes <= ord('"')) | (codes == ord(separator))  # with spaces and line ends
        found = gaps[1:-2] & (codes[2:-1] == ord("0")) & (codes[3:] - ord("0") < 10)
        # Spaces may stand in front of a number, but a time of day also follows one.
        return bool(found.any() and (found & ((codes[1:-2] != ord(" ")) | gaps[:-3])).any())

    return any(map(padded, chain(windows(b"\n\n" + block[:3], 3), windows(block, 3))))


def parse_quickly(block: bytes, layout: Layout) -> pl.DataFrame | None:
    """The block as a part of a Grid, with its lines counted from 0."""
    separator, quoting, width = layout.dialect.separator, layout.dialect.quoting, layout.width
    quoted = quoting != "none" and b'"' in block
    if separator == " " or width == 1 or (quoted and _has_spaced_quote(block, separator)):
        return None
    if b"\\" in block and (quoting == "backslash" or (quoting is None and b'\\"' in block)):
        return None
    frame = _parse(block, layout, quoted)
    if frame is None or any(frame[:, i].count() for i in range(width, layout.written)):
        return None

    def inside(character: str) -> pl.Series:
        counts = pl.col(pl.String).str.count_matches(character, literal=True)
        return frame.select(pl.sum_horizontal(pl.lit(0), counts).cast(pl.Int64)).to_series()

    # polars ends a short row with blanks. Only a count of the separators shows that there was one.
    if frame.to_series(width - 1).has_nulls():
        between = count(block, separator) - (inside(separator).sum() if quoted else 0)
        if between != frame.height * (layout.written - 1):
            return None
    rows = numbered(frame if frame.width == width else frame[:, :width], 0)
    if quoted and count(block, "\n") + (not block.endswith(b"\n")) != frame.height:
        newline_counts = inside("\n")
        if quoting is None:
            # The separators that a quoted cell would hold, if its quotes had swallowed rows.
            separator_counts = inside(separator) - (separator != "\t") * inside(f"{separator} ")
            if ((newline_counts > 0) & (separator_counts >= width - 1)).any():
                return None
        rows = rows.with_columns(pl.col(LINE) + newline_counts.cum_sum().shift(fill_value=0))
    return rows


def _has_spaced_quote(block: bytes, separator: str) -> bool:
    def spaced(codes: Array) -> bool:
        after_cell = (codes[:-2] == ord(separator)) | (codes[:-2] == ord("\n"))
        return bool((after_cell & (codes[1:-1] == ord(" ")) & (codes[2:] == ord('"'))).any())

    return block.startswith(b' "') or any(map(spaced, windows(block, 2)))


def _parse(block: bytes, layout: Layout, quoted: bool) -> pl.DataFrame | None:
    def read(types: dict[int, type[pl.DataType]]) -> pl.DataFrame:
        return pl.read_csv(
            block,
            has_header=False,
            schema={str(i): types.get(i, pl.String) for i in range(layout.written)},
            separator=layout.dialect.separator,
            quote_char='"' if quoted else None,
            null_values=[""] if quoted else None,
        )

    types: dict[int, type[pl.DataType]] = dict.fromkeys(layout.fractions, pl.Float64)
    types |= dict.fromkeys(layout.integers, pl.Int64)
    with suppress(pl.exceptions.PolarsError):
        if types and not (layout.integers and has_padding(block, layout.dialect.separator)):
            return read(types)
    with suppress(pl.exceptions.PolarsError):
        return with_numbers(read({}), layout.fractions, layout.integers)
    return None
