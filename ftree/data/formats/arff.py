"""Weka's ARFF, dense or sparse."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import polars as pl

from ftree.data.formats.grid import BATCH_ROWS, Decoder, Grid, to_frame
from ftree.data.formats.java_dates import decode_dates, has_date_fields
from ftree.data.formats.text import blocks
from ftree.data.options import ReadOptions
from ftree.errors import FtreeError

WEIGHT_COLUMN = "row_weight"
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(
    rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{.*\}}|\w+)\s*(.*)", re.IGNORECASE
)
_CELL = re.compile(rf"(?:^|\s*,\s*|\s*\t\s*)((?:{_QUOTED})|[^,\t]*)")
_TOKEN = re.compile(rf"{_QUOTED}|[^,\s]+")
_SPARSE_ENTRY = re.compile(rf"\d+\s+(?:{_QUOTED}|[^,\t]+)|[^,\s]+")
_BEFORE_COMMENT = re.compile(rf"(?:(?<!\w)(?:{_QUOTED})|[^%])*")
_WEIGHT = re.compile(r"[,\s]\s*\{\s*([^\s{}]+)\s*\}$")
_KINDS = {"numeric": "number", "real": "number", "integer": "number", "string": "category"}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


def open_arff(path: Path, named: Collection[str], options: ReadOptions) -> Grid:
    """The rows' weights are a column only if it is `named`, so that it never becomes a feature."""

    def lines() -> Iterator[tuple[int, str]]:
        texts = (block.decode().removesuffix("\n") for block in blocks(path, options.encoding))
        stripped = (_strip_comment(line) for text in texts for line in text.split("\n"))
        return ((n, line) for n, line in enumerate(stripped, 1) if line)

    names: list[str] = []
    kinds, zeros = [], []
    decoders: dict[int, Decoder] = {}
    for start, line in lines():
        if line.lower().startswith("@data") and names:
            break
        if line.lower().startswith("@relation"):
            continue
        found = _ATTRIBUTE.match(line)
        if not found or not (found[2][0] == "{" or found[2].lower() in (*_KINDS, "date")):
            raise FtreeError(
                f"Line {start} is not a numeric, nominal, string or date @attribute: {line!r:.80}."
            )
        nominal = found[2][0] == "{"
        names.append(_unquote(found[1]) or "")
        kinds.append("category" if nominal else _KINDS.get(found[2].lower(), "date"))
        zeros.append(_unquote(_CELL.findall(found[2][1:-1].strip())[0]) if nominal else "0")
        if kinds[-1] == "date" and (date_format := _unquote(found[3])):
            decoders[len(names) - 1] = partial(decode_dates, names[-1], date_format)
            kinds[-1] = "date" if has_date_fields(date_format) else "time"
    else:
        raise FtreeError("There is no @data line, so this is not a whole ARFF file.")

    notes = []
    reads_weights = WEIGHT_COLUMN in named and WEIGHT_COLUMN not in names
    if reads_weights:
        names.append(WEIGHT_COLUMN)
        kinds.append("number")
    elif any(_split_weight(line)[1] for n, line in lines() if n > start):
        notes.append(
            f"The rows have weights, which are not used. To use them, set weights: {WEIGHT_COLUMN} "
            f'(in read_table: named="{WEIGHT_COLUMN}").'
        )

    def parse_row(line_number: int, line: str) -> list[str | None]:
        values, weight = _split_weight(line)
        cells = _cells(line_number, values, zeros)
        return [*cells, weight or "1"] if reads_weights else cells

    def parts(_: Collection[int]) -> Iterator[pl.DataFrame]:
        records = ((n, parse_row(n, line)) for n, line in lines() if n > start)
        yield to_frame(islice(records, BATCH_ROWS), len(names))
        while batch := list(islice(records, BATCH_ROWS)):
            yield to_frame(batch, len(names))

    declared = dict(enumerate(kinds))
    return Grid(names, parts, separator=",", declared=declared, decoders=decoders, notes=notes)


def _strip_comment(line: str) -> str:
    match = _BEFORE_COMMENT.match(line) if "%" in line else None
    return (match[0] if match else line).strip()


def _split_weight(line: str) -> tuple[str, str | None]:
    """A row's values, and the weight in braces that may follow them."""
    match = _WEIGHT.search(line) if line.endswith("}") else None
    return (line[: match.start()].rstrip(", \t"), match[1]) if match else (line, None)


def _cells(number: int, line: str, zeros: Sequence[str | None]) -> list[str | None]:
    if not (line.startswith("{") and line.endswith("}")):
        texts = _CELL.findall(line)
        if len(texts) == 1 < len(zeros):  # Weka also accepts spaces as separators
            texts = _TOKEN.findall(line)
        return list(map(_unquote, texts))
    cells = list(zeros)
    for entry in _SPARSE_ENTRY.findall(line[1:-1]):
        try:
            position, value = entry.split(maxsplit=1)
            cells[int(position)] = _unquote(value)
        except ValueError, IndexError:
            raise FtreeError(
                f"Line {number} has {entry!r}, which is not an attribute's number and a value."
            ) from None
    return cells


def _unquote(cell: str) -> str | None:
    cell = cell.strip()
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), cell[1:-1])
    return None if cell == "?" else cell
