"""Dates, periods and times of day as categories."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from ftree.data.table import PERIOD_MONTHS, Feature, Level

_ISO_TIME = re.compile(r"\d\d:\d\d:\d\d(\.\d{6})?")


def is_time_or_period(feature: Feature) -> bool:
    return feature.kind == "time" or (
        feature.kind == "date" and feature.notation.unit in PERIOD_MONTHS
    )


def format_temporal_category(feature: Feature, microseconds: float) -> str:
    """The text that pandas gives the value."""
    value = feature.decode_number(microseconds)
    if isinstance(value, datetime):
        match feature.notation.unit:
            case "month":
                return f"{value.year}-{value.month:02}"
            case "quarter":
                return f"{value.year}Q{(value.month + 2) // 3}"
            case "year":
                return str(value.year)
    return str(value).removesuffix(" 00:00:00")


def has_time_categories(feature: Feature) -> bool:
    """Whether the categories came from times of day, which a file may write in other ways."""
    return (
        feature.notation.similar_levels != "keep"
        and bool(feature.levels)
        and all(isinstance(level, str) and _ISO_TIME.fullmatch(level) for level in feature.levels)
    )


def respell_temporal_categories(texts: Sequence[Any], known: Sequence[Level]) -> list[Any]:
    """Each text as `known` spells the same time or quarter, such as `6:30 pm` for `18:30:00`."""
    spellings = [level for level in known if isinstance(level, str)]
    by_key = dict(zip(_compute_keys(spellings), spellings, strict=True))
    return [by_key.get(key, text) for text, key in zip(texts, _compute_keys(texts), strict=True)]


def _compute_keys(texts: Sequence[str | None]) -> list[float | str | None]:
    import polars as pl

    from ftree.data.dates import read_times

    series = pl.Series(texts, dtype=pl.String).str.strip_chars()
    # Format version 1 read a workbook's times as dates of 1899.
    times = read_times(series.str.strip_prefix("1899-12-31 "))
    quarters = series.str.replace("[- ]Q", "Q")
    return [text if time is None else time for text, time in zip(quarters, times, strict=True)]
