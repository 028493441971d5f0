"""A sheet's values as text: as they are stored, and as their number formats display them."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from ftree.data.formats.grid import Decoder
from ftree.data.options import ReadOptions
from ftree.data.table import Feature
from ftree.data.units import EXCEL_EPOCH

type Rows = list[list[Any]]

_DAY = timedelta(days=1)


class _Percentage(float):
    """A number that its cell displays multiplied by 100."""


def mark_percentages(rows: Rows, cells: Iterable[tuple[int, int]]) -> None:
    for row, column in cells:
        if row < len(rows) and column < len(rows[row]) and type(rows[row][column]) in (int, float):
            rows[row][column] = _Percentage(rows[row][column])


def convert_rows(
    rows: Rows, path: Path, options: ReadOptions, plain_points: bool = True
) -> tuple[pl.DataFrame, dict[int, Decoder]]:
    """The stored texts, and a decoder for each column with percentages, times or durations."""
    format_stored = _format_opendocument if path.suffix.lower() == ".ods" else _format_excel
    columns: list[pl.Series] = []
    decoders: dict[int, Decoder] = {}
    for index, values in enumerate(zip(*rows, strict=True)):
        types = set(map(type, values))
        texts = pl.Series([v if type(v) is str else None for v in values], dtype=pl.String).replace(
            "", None
        )
        if numeric_types := types & {float, int, _Percentage}:
            numbers = [v if type(v) in numeric_types else None for v in values]
            number_texts = _format_numbers(pl.Series(numbers, dtype=pl.Float64))
            if not plain_points:  # unlike 1.234, 1.2340 can't be read as a thousand or more
                number_texts = number_texts.str.replace(r"\.\d{3}$", "${0}0")
            texts = texts.fill_null(number_texts)
        if other_types := types & {bool, date, datetime, time, timedelta}:
            others = [format_stored(v) if type(v) in other_types else None for v in values]
            texts = texts.fill_null(pl.Series(others, dtype=pl.String))
        columns.append(texts.alias(str(index)))
        if types & {_Percentage, time, timedelta}:
            decoders[index] = partial(_decode_column, values, options.decimal or ".")
    return pl.DataFrame(columns), decoders


def _format_numbers(numbers: pl.Series) -> pl.Series:
    """With all their digits, and integers without a decimal point."""
    integers = numbers.cast(pl.Int64, strict=False)
    is_integer = (integers == numbers).fill_null(False)
    return integers.cast(pl.String).zip_with(is_integer, numbers.cast(pl.String))


def _format_excel(value: bool | date | time | timedelta) -> str:
    """Excel stores a time or a duration as a date, counted from its epoch."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, timedelta):
        value = EXCEL_EPOCH + value
    elif isinstance(value, time):
        value = datetime.combine(EXCEL_EPOCH, value)
    elif not isinstance(value, datetime):
        return f"{value} 00:00:00"
    return value.isoformat(" ", "milliseconds" if value.microsecond else "seconds")


def _format_opendocument(value: bool | date | time | timedelta) -> str:
    return value.isoformat() if isinstance(value, date) else _format_excel(value)


def _decode_column(
    values: Sequence[Any],
    decimal: str,
    stored: pl.Series,
    lines: pl.Series,
    feature: Feature | None,
) -> pl.Series:
    """The displayed texts, unless `feature` was trained on values like the stored ones."""
    values = [values[line - 1] for line in lines]
    if feature is not None and feature.kind == "date":
        return stored
    displayed = stored
    if feature is None or feature.has_levels or feature.notation.unit == "%":
        percent_mask = pl.Series([type(value) is _Percentage for value in values], dtype=pl.Boolean)
        displayed = _format_percentages(stored, decimal).zip_with(percent_mask, stored)
    if feature is None:
        durations = (value for value in values if type(value) is timedelta)
        as_seconds = not all(timedelta(0) <= duration < _DAY for duration in durations)
    else:
        as_seconds = feature.kind == "number"
    times = [_format_time(value, as_seconds, decimal) for value in values]
    displayed = pl.Series(times, dtype=pl.String).fill_null(displayed)
    if feature is not None and feature.has_levels:
        is_known = displayed.is_in([level for level in feature.levels if isinstance(level, str)])
        return displayed.zip_with(is_known.fill_null(False), stored)
    return displayed


def _format_percentages(stored: pl.Series, decimal: str) -> pl.Series:
    """The exponent is raised in the text, since 0.07 * 100 is not 7."""
    parts = stored.str.split_exact("e", 1).struct.unnest()
    exponents = parts.to_series(1).cast(pl.Int32, strict=False).fill_null(0) + 2
    numbers = (parts.to_series(0) + "e" + exponents.cast(pl.String)).cast(pl.Float64, strict=False)
    return _format_numbers(numbers).str.replace(".", decimal, literal=True) + "%"


def _format_time(value: Any, as_seconds: bool, decimal: str) -> str | None:
    if type(value) is time:
        value = datetime.combine(datetime.min, value) - datetime.min
    if type(value) is not timedelta:
        return None
    if as_seconds:
        return f"{value.total_seconds():f}".replace(".", decimal)
    return str((datetime.min + value).time() if timedelta(0) <= value < _DAY else value)
