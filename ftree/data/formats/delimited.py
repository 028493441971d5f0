"""CSV and TSV. polars parses; a block that it can't vouch for goes to the slower `csv` module."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path

import polars as pl
from attrs import evolve

from ftree.data.formats.grid import LINE, Grid, Record, extent, map_ahead, to_frame, with_numbers
from ftree.data.formats.header import (
    HEAD_LINES,
    Head,
    check_head,
    find_head,
    has_plain_points,
    plain_numbers,
)
from ftree.data.formats.quick import Layout, has_padding, parse_quickly
from ftree.data.formats.quoting import infer_dialect, read_records
from ftree.data.formats.separators import infer_separator
from ftree.data.formats.text import blocks, count
from ftree.data.options import ReadOptions


def open_delimited(path: Path, wanted: Collection[str], options: ReadOptions) -> Grid:
    start = next(blocks(path, options.encoding, size=1 << 17), b"")
    text = _decoded(start)
    hint = re.match(r'"?sep=(.)"?\n', text)  # Excel's
    separator = options.separator or (hint and hint[1]) or infer_separator(text, wanted)
    dialect = infer_dialect(text, separator, options.quoting)
    records = list(islice(read_records(text, dialect, 1), int(bool(hint)), HEAD_LINES))
    head = find_head(records, wanted, options)
    check_head(head.names, wanted, options)
    body = records[head.start :]
    if options.columns is None and _has_row_names(head, body, text, separator):
        head = evolve(head, names=["", *head.names])
    skipped = int(bool(hint))
    if head.start:
        line, cells = records[head.start - 1]
        skipped = line + sum((cell or "").count("\n") for cell in cells)
    width = len(head.names)
    written = max([width, *(len(cells) for _, cells in body[:1])])  # with trailing separators

    plain_points = has_plain_points(body, separator, options.decimal)
    fractions, integers = plain_numbers(body[:50], width)
    if 4 * len(integers) < width or has_padding(start, separator):
        integers = set()  # looking for padding in every block would cost more than it saves

    def parts(parsed: Collection[int]) -> Iterator[pl.DataFrame]:
        layout = Layout(dialect, width, written, fractions & {*parsed}, integers & {*parsed})

        def parse(numbered_block: tuple[int, bytes]) -> tuple[bytes, pl.DataFrame | None]:
            number, block = numbered_block
            if number == 0:
                block = b"".join(block.split(b"\n", skipped)[skipped:])
            return block, parse_quickly(block, layout)

        line = skipped + 1
        for block, frame in map_ahead(parse, enumerate(blocks(path, options.encoding, width))):
            if frame is None:
                frame = to_frame(read_records(_decoded(block), dialect, line), width)
                frame = with_numbers(frame, layout.fractions, layout.integers)
            else:
                frame = frame.replace_column(width, frame[LINE] + line)
            yield frame
            line += count(block, "\n") if b'"' in block else frame.height

    return Grid(
        head.names,
        parts,
        separator=separator,
        plain_points=plain_points,
        numeric=frozenset((fractions if plain_points else set()) | integers),
        expected_rows=path.stat().st_size * count(start, "\n") // max(len(start), 1),
        notes=head.notes,
    )


def _decoded(block: bytes) -> str:
    return (block.replace(b"\r\n", b"\n") if b"\r" in block else block).decode()


def _has_row_names(head: Head, body: Sequence[Record], text: str, separator: str) -> bool:
    """Whether each row starts with a name that the header has no cell for, as R writes them."""
    rows = [(line, cells) for line, cells in body if extent(cells)]
    width = len(head.names) + 1
    if {len(cells) for _, cells in rows} != {width} or all(extent(row) < width for _, row in rows):
        return False
    row_names = [cells[0] for _, cells in rows]
    # Between commas, an extra cell is more likely the fraction after a decimal comma.
    if separator != "," and len(rows) > 1 and row_names == [str(i + 1) for i in range(len(rows))]:
        return True
    lines = text.split("\n")
    are_quoted = all(lines[line - 1].startswith('"') for line, _ in rows)
    has_quoted_header = separator.join(f'"{name}"' for name in head.names) in lines
    return are_quoted and has_quoted_header and len(set(row_names)) == len(rows)
