"""Dates in a format of Java's SimpleDateFormat, as an ARFF file declares them."""

import re
from datetime import datetime

import polars as pl

from ftree.data.table import Feature
from ftree.errors import FtreeError

# Quoted text, a run of one pattern letter, or any other character.
_FIELD = re.compile(r"'(?:[^']|'')*'|([A-Za-z])\1*|.")
# By a whole field, or else by its letter.
_DIRECTIVES = {
    **{"yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "D": "%j"},
    **{"EEEE": "%A", "E": "%a", "H": "%H", "h": "%I", "a": "%p", "m": "%M", "s": "%S"},
    **{"SSS": "%f", "X": "%z", "Z": "%z", "z": "%Z"},
}
_MONTH_NAMES = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def has_date_fields(date_format: str) -> bool:
    return any(field[1] in ("y", "M", "d", "D") for field in _FIELD.finditer(date_format))


def decode_dates(
    name: str, date_format: str, cells: pl.Series, lines: pl.Series, feature: Feature | None
) -> pl.Series:
    """The cells in a form that has one reading. Two-digit years stay so, for `century_start`."""
    if feature is not None and feature.has_levels:
        return cells
    pattern = "".join(_translate_field(name, field[0]) for field in _FIELD.finditer(date_format))
    has_date = has_date_fields(date_format)

    def normalize_date(text: str) -> str:
        try:
            # The default year, 1900, has no 29 February.
            moment = (
                datetime.strptime(text, pattern)
                if "%y" in pattern.lower()
                else datetime.strptime(f"1972 {text}", f"%Y {pattern}")
            )
        except ValueError, re.PatternError:
            raise FtreeError(
                f"Line {lines.filter(cells == text)[0]} has {text!r:.60} in column {name!r}, which "
                f"doesn't match its declared date format {date_format!r}. Correct one of them."
            ) from None
        if not has_date:
            return moment.time().isoformat()
        if "%y" not in pattern:
            return moment.isoformat(" ")
        day = f"{_MONTH_NAMES[moment.month - 1]} {moment.day}, {moment.year % 100:02}"
        return f"{day} {moment.timetz().isoformat()}"

    texts = cells.drop_nulls().unique(maintain_order=True).to_list()
    return cells.replace(texts, list(map(normalize_date, texts))) if texts else cells


def _translate_field(name: str, field: str) -> str:
    if field.startswith("'"):
        return (field[1:-1].replace("''", "'") or "'").replace("%", "%%")
    if not (field.isascii() and field.isalpha()):
        return field.replace("%", "%%")
    if directive := _DIRECTIVES.get(field) or _DIRECTIVES.get(field[0]):
        return directive
    raise FtreeError(
        f"The date format of column {name!r} has the field {field!r}, which ftree can't read. "
        "Write the dates as yyyy-MM-dd HH:mm:ss, or drop the column."
    )
