"""A workbook's sheet, read as text so that it is typed just as a CSV file is."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import polars as pl
from python_calamine import CalamineError, SheetTypeEnum, SheetVisibleEnum, load_workbook

from ftree.data.formats.grid import WIDTH, Grid, numbered, with_numbers
from ftree.data.formats.header import (
    HEAD_LINES,
    check_head,
    find_head,
    has_plain_points,
    hits,
    plain_numbers,
)
from ftree.data.formats.workbook.merges import Merge, fill_merges, join_header_rows, select_merges
from ftree.data.formats.workbook.opendocument import parse_durations, scan_table
from ftree.data.formats.workbook.percentages import find_percent_cells
from ftree.data.formats.workbook.values import Rows, convert_rows, mark_percentages
from ftree.data.options import ReadOptions, UnclearFileError, setting
from ftree.errors import FtreeError, suggest


def open_workbook(path: Path, wanted: Collection[str], options: ReadOptions) -> Grid:
    try:
        with load_workbook(path) as book:
            sheet, others = _choose_sheet(book, options.sheet)
            values, merges = _load_sheet(path, book, sheet)
    except (CalamineError, BadZipFile, ParseError) as error:
        cause = str(error).partition("\n")[0]
        raise FtreeError(f"The workbook can't be read ({cause}). Save it again.") from None
    choice = ""
    if others:
        choice = f"For {' or '.join(map(repr, others[:5]))}, set {setting('sheet', others[0])}."
        if not values:
            raise UnclearFileError(f"The first sheet, {sheet!r}, is empty. {choice}")

    merges = select_merges(values, merges)
    records = list(enumerate(convert_rows(values[:HEAD_LINES], path, options)[0].rows(), 1))
    head = find_head(records, wanted, options, "row")
    if options.columns is None:
        head = join_header_rows(head, records, merges, options)
        if others and wanted and not hits(head.names, wanted):
            name = next(iter(wanted))
            raise UnclearFileError(f"The first sheet, {sheet!r}, has no column {name!r}. {choice}")
    check_head(head.names, wanted, options)
    fill_merges(values, [merge for merge in merges if merge.top >= head.start])

    # Only numbers that are stored as text can have a decimal comma, or a point for thousands.
    text_records = [
        (0, [value if type(value) is str else None for value in row])
        for row in values[head.start : HEAD_LINES]
    ]
    plain_points = has_plain_points(text_records, None, options.decimal)
    cells, decoders = convert_rows(values, path, options, plain_points)
    width, body = len(head.names), cells[head.start :]
    rows = numbered(body[:, :width], head.start + 1)
    ends = (
        pl.when(pl.col(name).str.strip_chars() != "").then(i + 1)
        for i, name in enumerate(body.columns)
    )
    last = body.select(pl.max_horizontal(*ends).alias(WIDTH)).to_series()
    rows = rows.with_columns(last.clip(width).fill_null(0).cast(pl.Int32))

    def parts(floats: Collection[int]) -> Iterator[pl.DataFrame]:
        yield with_numbers(rows, floats)

    fractions = plain_numbers(records[head.start :], width)[0].difference(decoders)
    if not plain_points:
        fractions -= plain_numbers(text_records, width)[0]
    notes = [f"Read the first sheet, {sheet!r}. {choice}"] if others else []
    return Grid(
        head.names,
        parts,
        "row",
        plain_points=plain_points,
        numeric=frozenset(fractions),
        decoders=decoders,
        is_workbook=True,
        notes=[*notes, *head.notes],
    )


def _choose_sheet(book: Any, sheet: str | int | None) -> tuple[str, list[str]]:
    """The sheet's name and, if `sheet` is None, those of the other visible sheets."""
    names = book.sheet_names
    if sheet is None:
        visible = [
            each.name
            for each in book.sheets_metadata
            if each.visible == SheetVisibleEnum.Visible and each.typ == SheetTypeEnum.WorkSheet
        ]
        if not visible:
            raise UnclearFileError(
                f"No worksheet is visible. Name one in dataset.sheet. {suggest('', names)}"
            )
        return visible[0], visible[1:]
    if str(sheet) in names:
        return str(sheet), []
    if str(sheet).isdecimal() and 1 <= int(sheet) <= len(names):
        return names[int(sheet) - 1], []
    raise UnclearFileError(f"dataset.sheet: there is no sheet {sheet!r}. {suggest(sheet, names)}")


def _load_sheet(path: Path, book: Any, name: str) -> tuple[Rows, Sequence[Merge]]:
    """The values from cell A1 on, with None for errors such as #SPILL!, and the merged ranges."""
    is_opendocument = path.suffix.lower() == ".ods"
    sheet = book.get_sheet_by_name(name, load_merged_cells=not is_opendocument)
    values = sheet.to_python(skip_empty_area=False, empty_as_none=True)
    if is_opendocument:
        parse_durations(values)
        percent_cells, merges = scan_table(path, name)
    else:
        percent_cells = find_percent_cells(path, name)
        merges = [Merge(*start, *end) for start, end in sheet.merged_cell_ranges]
    mark_percentages(values, percent_cells)
    return values, merges
