"""The cells of an Excel sheet that have a percent format, which calamine doesn't report.

A sheet is scanned only if one of the workbook's cell styles has such a format.
"""

import io
import re
import struct
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree
from zipfile import ZipFile

from ftree.errors import FtreeError

_BUILT_IN_FORMATS = {9: "0%", 10: "0.00%"}
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')  # 0"%" displays the number unscaled
# Record types of the binary format, from its specification [MS-XLSB].
_ROW_HEADER, _NUMBER_FORMAT, _STYLE, _SHEET, _BEGIN_CELL_STYLES = 0, 44, 47, 156, 617
_NUMERIC_CELLS = (2, 5, 9)


def find_percent_cells(path: Path, sheet: str) -> list[tuple[int, int]]:
    """The row and column index of each such cell, from 0."""
    suffix = path.suffix.lower()
    if suffix == ".xls":
        return list(_scan_xls(path, sheet))
    with ZipFile(path) as archive:
        return list((_scan_xlsb if suffix == ".xlsb" else _scan_xlsx)(archive, sheet))


def _select_percent_styles(format_ids: Sequence[int], formats: Mapping[int, str]) -> set[int]:
    """The indices in `format_ids`, which has one entry for each cell style."""
    codes = {**_BUILT_IN_FORMATS, **formats}
    percent_ids = {key for key, code in codes.items() if "%" in _LITERAL.sub("", code)}
    return {index for index, format_id in enumerate(format_ids) if format_id in percent_ids}


def _find_part(archive: ZipFile, workbook: str, key: str) -> str | None:
    """The archive member that the workbook refers to by a relationship's id or type."""
    members = {name.lower(): name for name in archive.namelist()}
    if not (relationships := members.get(f"xl/_rels/{workbook}.rels")):
        raise FtreeError(f"The workbook has no xl/{workbook}. Save it again.")
    for relationship in ElementTree.fromstring(archive.read(relationships)):
        if key in (relationship.get("Id"), relationship.get("Type", "").rpartition("/")[2]):
            target = PurePosixPath("/xl", relationship.get("Target", ""))
            return members.get(str(target).lower().lstrip("/"))
    return None


def _scan_xlsx(archive: ZipFile, sheet: str) -> Iterator[tuple[int, int]]:
    if not (styles_part := _find_part(archive, "workbook.xml", "styles")):
        return
    styles = ElementTree.fromstring(archive.read(styles_part))
    percent_styles = _select_percent_styles(
        [int(each.get("numFmtId", 0)) for each in styles.iterfind("{*}cellXfs/{*}xf")],
        {
            int(each.get("numFmtId", 0)): each.get("formatCode", "")
            for each in styles.iterfind("{*}numFmts/{*}numFmt")
        },
    )
    if not percent_styles:
        return
    entries = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    attributes = next(each.attrib for each in entries if each.get("name") == sheet)
    relationship_id = next(value for key, value in attributes.items() if key.endswith("}id"))
    row = -1
    with archive.open(_find_part(archive, "workbook.xml", relationship_id) or "") as file:
        for _, element in ElementTree.iterparse(file):
            if not element.tag.endswith("}row"):
                continue
            # A row or a cell without a reference follows the previous one.
            row, column = int(element.get("r", row + 2)) - 1, -1
            for cell in element:
                column = _parse_column(cell.attrib["r"]) if "r" in cell.attrib else column + 1
                if int(cell.get("s", 0)) in percent_styles:
                    yield row, column
            element.clear()


def _parse_column(reference: str) -> int:
    letters = reference.rstrip("0123456789").upper()
    return reduce(lambda number, letter: number * 26 + ord(letter) - ord("A") + 1, letters, 0) - 1


def _scan_xlsb(archive: ZipFile, sheet: str) -> Iterator[tuple[int, int]]:
    if not (styles_part := _find_part(archive, "workbook.bin", "styles")):
        return
    formats: dict[int, str] = {}
    format_ids: list[int] = []
    for record_type, data in _read_records(archive.read(styles_part)):
        if record_type == _NUMBER_FORMAT:
            formats[int.from_bytes(data[:2], "little")] = _read_string(data[2:])[0]
        elif record_type == _BEGIN_CELL_STYLES:
            format_ids.clear()  # the earlier ones were named styles
        elif record_type == _STYLE:
            format_ids.append(int.from_bytes(data[2:4], "little"))
    if not (percent_styles := _select_percent_styles(format_ids, formats)):
        return
    relationship_ids = {}
    for record_type, data in _read_records(archive.read("xl/workbook.bin")):
        if record_type == _SHEET:
            relationship_id, rest = _read_string(data[8:])
            relationship_ids[_read_string(rest)[0]] = relationship_id
    sheet_part = _find_part(archive, "workbook.bin", relationship_ids[sheet]) or ""
    row = 0
    for record_type, data in _read_records(archive.read(sheet_part)):
        if record_type == _ROW_HEADER:
            row = int.from_bytes(data[:4], "little")
        elif record_type in _NUMERIC_CELLS:
            column, style_and_flags = struct.unpack_from("<II", data)
            if style_and_flags & 0xFFFFFF in percent_styles:
                yield row, column


def _read_records(content: bytes) -> Iterator[tuple[int, bytes]]:
    """Each record's type and data. Its type and size are stored in 7 bits of each byte."""
    stream = io.BytesIO(content)

    def read_varint() -> int:
        byte = int.from_bytes(stream.read(1))
        return byte if byte < 0x80 else byte & 0x7F | read_varint() << 7

    while stream.tell() < len(content):
        yield read_varint(), stream.read(read_varint())


def _read_string(data: bytes) -> tuple[str, bytes]:
    """A UTF-16 string with its length in front, and the bytes after it."""
    end = 4 + 2 * int.from_bytes(data[:4], "little")
    return data[4:end].decode("utf-16-le", "replace"), data[end:]


def _scan_xls(path: Path, sheet_name: str) -> Iterator[tuple[int, int]]:
    import xlrd  # type: ignore[import-untyped]

    try:
        book = xlrd.open_workbook(path, io.StringIO(), formatting_info=True, on_demand=True)
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError) as error:
        raise FtreeError(f"The number formats can't be read ({error}). Save it as .xlsx.") from None
    with book:
        percent_styles = _select_percent_styles(
            [0 if style.is_style else style.format_key for style in book.xf_list],
            {key: each.format_str or "" for key, each in book.format_map.items()},
        )
        if percent_styles:
            sheet = book.sheet_by_name(sheet_name)
            for row in range(sheet.nrows):
                for column, cell in enumerate(sheet.row(row)):
                    if cell.xf_index in percent_styles:
                        yield row, column
