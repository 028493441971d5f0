"""Which of a file's first rows is the header."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain

from attrs import frozen

from ftree.data.formats.grid import Record, extent, is_blank
from ftree.data.notes import listed
from ftree.data.options import ReadOptions, UnclearFileError, setting
from ftree.errors import FtreeError

HEAD_LINES = 200  # the header is looked for within these
NO_HEADER = "If the file has no header, list the names in dataset.columns."

_INTEGER = re.compile(r"-?[0-9]{1,18}")
_NUMBER = re.compile(r"\s*[-+]?(\d+|\d*[.,]\d+)\s*")


def fold(name: str) -> str:
    """A name without its letter case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


@frozen
class Head:
    """The names, how many of the records stand before the data, and what was passed over."""

    names: Sequence[str]
    start: int
    notes: Sequence[str] = ()


def hits(cells: Sequence[str | None], wanted: Collection[str]) -> int:
    return len({fold(cell) for cell in cells if cell} & set(map(fold, wanted))) if wanted else 0


def find_head(
    records: Sequence[Record], wanted: Collection[str], options: ReadOptions, place: str = "line"
) -> Head:
    """The first full row, or the first with the most `wanted` names. Above it is a title."""
    extents = [0 if line in options.skip_lines else extent(cells) for line, cells in records]
    rows = {i: cells for i, (_, cells) in enumerate(records) if extents[i]}
    if not rows:
        raise FtreeError("The file is empty.")
    ((usual, _),) = Counter(sorted(filter(None, extents), reverse=True)).most_common(1)
    if options.columns is not None:
        if usual > len(options.columns) or max(map(len, rows.values())) < len(options.columns):
            raise UnclearFileError(
                f"dataset.columns has {len(options.columns)} names, but the rows have {usual} "
                "cells. Give one name for each."
            )
        return Head(options.columns, 0)
    full = (i for i, cells in rows.items() if 2 * _filled(cells) > usual)
    found = next(full, next(iter(rows)))
    if hits(rows[found], wanted) < len(wanted):
        found = max([found, *rows], key=lambda i: hits(rows[i], wanted))
    if not hits(rows[found], wanted) and _is_data(rows[found]):
        found = next(iter(rows))
    names = [(cell or "").strip() for cell in rows[found]]
    above: list[str | int] = [records[i][0] for i in rows if i < found]
    notes = [f"Left out above the header: {listed(above, place)}."] if above else []
    return Head(names[: extent(names)], found + 1, notes)


def check_head(names: Sequence[str], wanted: Collection[str], options: ReadOptions) -> None:
    if any("\0" in name for name in names):
        raise UnclearFileError(f"This is not UTF-8 text. Try {setting('encoding', 'utf-16-le')}.")
    if options.columns is None and not hits(names, wanted) and _is_data(names):
        raise UnclearFileError(
            f"The first row holds numbers such as {next(filter(_NUMBER.fullmatch, names))}, "
            f"where names should be. {NO_HEADER}"
        )


def _filled(cells: Sequence[str | None]) -> int:
    return sum(not is_blank(cell) for cell in cells)


def _is_data(cells: Sequence[str | None]) -> bool:
    """Mostly numbers, and not a run of them such as 0, 1, 2 or 2023, 2024."""
    numbers = [cell.strip() for cell in cells if cell and _NUMBER.fullmatch(cell)]
    if all(map(str.isdecimal, numbers)) and sorted(set(numbers), key=int) == numbers:
        return False
    return 2 * len(numbers) > _filled(cells)


def plain_numbers(records: Sequence[Record], width: int) -> tuple[set[int], set[int]]:
    """Where these records hold only plain numbers: with some fractions, and with none."""
    rows = [cells for _, cells in records if extent(cells)]
    fractions, integers = set(), set()
    for i, column in zip(range(width), zip(*rows, strict=False), strict=False):
        cells = list(filter(None, column))
        if cells and are_floats(cells):
            if "." in "".join(cells):
                fractions.add(i)
            elif all(map(_INTEGER.fullmatch, cells)):
                integers.add(i)
    return fractions, integers


def has_plain_points(body: Sequence[Record], separator: str | None, decimal: str | None) -> bool:
    if decimal is not None:
        return decimal == "."
    cells = "\n".join(filter(None, chain.from_iterable(cells for _, cells in body)))
    if "," in cells and re.search(r"^[^\w\n]*\d[\d. ]*,\d+[^\w\n]*$", cells, re.MULTILINE):
        return False
    sure = r"^[^\w\n]*(\d*\.(\d\d?|\d{4,})|0\.\d+)[^\w\n]*$"
    return separator != ";" or bool(re.search(sure, cells, re.MULTILINE))


def are_floats(texts: list[str]) -> bool:
    try:
        sum(map(float, texts))
    except ValueError:
        return False
    return texts == list(map(str.strip, texts))
