"""Delimited text as records, by the `csv` module, with an error where quotes are ambiguous."""

import csv
import re
from collections.abc import Iterator, Sequence
from typing import Any

from attrs import evolve, frozen

from ftree.data.formats.grid import Record
from ftree.data.options import UnclearFileError, setting

_MAX_CELL_LENGTH = 2**31 - 1
_LITERAL_BACKSLASH = re.compile(r'(\\["\\])|\\')


@frozen
class Dialect:
    """`quoting` is a value of that option. None is "double", unless the text casts doubt on it."""

    separator: str
    quoting: str | None = None

    def create_reader(self, lines: Sequence[str], strict: bool = False) -> Any:
        csv.field_size_limit(_MAX_CELL_LENGTH)
        escapes = self.quoting == "backslash"
        if escapes:  # only a quote or a backslash can be escaped, so C:\data keeps its backslash
            lines = [_LITERAL_BACKSLASH.sub(lambda m: m[1] or "\\\\", line) for line in lines]
        return csv.reader(
            lines,
            delimiter=self.separator,
            skipinitialspace=True,
            strict=strict,
            escapechar="\\" if escapes else None,
            quoting=csv.QUOTE_NONE if self.quoting == "none" else csv.QUOTE_MINIMAL,
        )

    def is_valid(self, lines: Sequence[str]) -> bool:
        try:
            list(self.create_reader(lines, strict=True))
        except csv.Error:
            return False
        return True


def infer_dialect(text: str, separator: str, quoting: str | None) -> Dialect:
    if quoting is None and '\\"' in text and _needs_backslashes(_split_lines(text), separator):
        quoting = "backslash"
    return Dialect(separator, quoting)


def read_records(text: str, dialect: Dialect, first_line: int) -> Iterator[Record]:
    lines = _split_lines(text)
    reader = dialect.create_reader(lines)
    start = 0
    for cells in reader:
        end = reader.line_num
        if end > start + 1 or '\\"' in lines[start] or end == len(lines):
            _check_quotes(lines[start:end], cells, dialect, first_line + start)
        yield first_line + start, cells
        start = end


def _split_lines(text: str) -> list[str]:
    return [line + "\n" for line in text.removesuffix("\n").split("\n")] if text else []


def _needs_backslashes(lines: Sequence[str], separator: str) -> bool:
    standard = Dialect(separator)
    return not standard.is_valid(lines) and evolve(standard, quoting="backslash").is_valid(lines)


def _check_quotes(lines: Sequence[str], cells: Sequence[str], dialect: Dialect, line: int) -> None:
    """The reader accepts stray quotes, but they must not corrupt a cell or swallow rows."""
    infers_quoting, separator = dialect.quoting is None, dialect.separator
    has_escape = infers_quoting and '\\"' in lines[0] and not dialect.is_valid(lines)
    if has_escape and _needs_backslashes(lines[:1], separator):
        raise UnclearFileError(
            f'Line {line} has \\" within quotes. If a backslash escapes a quote in this file, '
            f"set {setting('quoting', 'backslash')}."
        )
    if not any("\n" in cell for cell in cells):
        return
    if not dialect.is_valid(lines):
        raise UnclearFileError(
            f"A quote on line {line} is not closed where its cell ends. Close it or remove it; or, "
            f"if quotes are ordinary text in this file, set {setting('quoting', 'none')}."
        )
    if infers_quoting and _are_separate_rows(lines, cells, separator):
        raise UnclearFileError(
            f"A quote on line {line} is closed on line {line + len(lines) - 1}, but each of these "
            f"lines could be a row. If they are rows, set {setting('quoting', 'none')}; if they "
            'are one row, use "double".'
        )


def _are_separate_rows(lines: Sequence[str], cells: Sequence[str], separator: str) -> bool:
    """Whether each line has as many cells as the whole record. In prose, spaces follow commas."""
    if separator == " " or len(cells) == 1:
        return False
    if separator != "\t" and any(f"{separator} " in cell for cell in cells if "\n" in cell):
        return False
    rows = [line for line in lines if not line.isspace()]
    raw_widths = [row.count(separator) + 1 for row in rows]
    return min(raw_widths) >= len(cells)
