"""What calamine doesn't report of an OpenDocument sheet: percentages, merges, long durations."""

import re
from datetime import timedelta
from itertools import product
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

from ftree.data.formats.workbook.merges import Merge
from ftree.data.formats.workbook.values import Rows

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_DURATION = re.compile(r"(-?)PT(\d+)H(\d+)M(\d+(?:\.\d+)?)S")


def scan_table(path: Path, name: str) -> tuple[list[tuple[int, int]], list[Merge]]:
    """The row and column index of each percentage, and the merged ranges."""
    percent_cells: list[tuple[int, int]] = []
    merges: list[Merge] = []
    with ZipFile(path) as archive:
        content = archive.read("content.xml")
    if b'"percentage"' not in content and b"-spanned" not in content:
        return percent_cells, merges
    tables = ElementTree.fromstring(content).iter(f"{_TABLE}table")
    table = next(each for each in tables if each.get(f"{_TABLE}name") == name)
    top = 0
    for row in table.iter(f"{_TABLE}table-row"):
        row_count, left = _get_count(row, "rows-repeated"), 0
        for cell in row:
            column_count = _get_count(cell, "columns-repeated")
            if cell.get(_VALUE_TYPE) == "percentage":
                percent_cells += product(
                    range(top, top + row_count), range(left, left + column_count)
                )
            height, width = _get_count(cell, "rows-spanned"), _get_count(cell, "columns-spanned")
            if height * width > 1:
                merges.append(Merge(top, left, top + height - 1, left + width - 1))
            left += column_count
        top += row_count
    return percent_cells, merges


def parse_durations(rows: Rows) -> None:
    """calamine leaves a duration that is not a time of day as text, such as PT36H30M00S."""
    for row in rows:
        for index, value in enumerate(row):
            if type(value) is str and (match := _DURATION.fullmatch(value)):
                hours, minutes, seconds = map(float, match.groups()[1:])
                duration = timedelta(hours=hours, minutes=minutes, seconds=seconds)
                row[index] = -duration if match[1] else duration


def _get_count(element: ElementTree.Element, attribute: str) -> int:
    return int(element.get(f"{_TABLE}number-{attribute}", 1))
