"""Dates, periods and times of day as people write them: 31/01/24, 2024Q1, 6:30 pm."""

import re

import polars as pl

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    spelling: str(number)
    for number, name in enumerate(_MONTHS.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
DEFAULT_CENTURY_START = 1969
_CLOCK = (
    r"(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})"
    r"(?::(?P<second>[0-9]{2}(?:\.[0-9]+)?))?(?: ?(?P<half>[ap])m)?"
)
_PARTS = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?P<a>[0-9]{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?(?P<mark>[-/ ]|\. ?)"
    r"(?P<b>[0-9]{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?(?:[-/ ]|[.,] ?)(?P<c>[0-9]{1,4})"
    rf"(?:(?:t|,? ){_CLOCK}"
    r" ?(?:z|utc|gmt|(?P<east>[-+])(?P<hours>[0-9]{2}):?(?P<minutes>[0-9]{2})?)?)?$"
)
# A quick test that every date passes.
MAYBE_DATE = re.compile(r"(?:[A-Za-z]+,? )?\w{1,9}[-/. ] ?\w{1,9}[-/., ] ?[0-9].*")
# Every time of day passes, and so do durations and scores such as 45:10.
MAYBE_TIME = re.compile(r"[0-9]+:[0-9]+(:[0-9.]+)?( ?[AaPp][Mm])?")
PERIOD_PATTERNS = {
    "month": re.compile(r"([12][0-9]{3})-(0[1-9]|1[0-2])"),
    "quarter": re.compile(r"([12][0-9]{3})[- ]?Q([1-4])"),
}
_ISO = {10: "%Y-%m-%d", 16: "%Y-%m-%d %H:%M", 19: "%Y-%m-%d %H:%M:%S"}


def read_iso(cells: pl.Series, first: str) -> pl.Series | None:
    """The quick way, if every cell is in the same ISO form as the first."""
    if not re.fullmatch(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?", first):
        return None
    form = _ISO.get(len(first), "%Y-%m-%d %H:%M:%S%.f").replace(" ", first[10:11])
    ticks = cells.str.to_datetime(form, time_unit="us", strict=False, cache=False).to_physical()
    whole = ticks.null_count() == cells.null_count() and (cells.str.slice(4, 1) == "-").all()
    return ticks.cast(pl.Float64) if whole else None


def read_dates(
    texts: pl.Series, century_start: int = DEFAULT_CENTURY_START
) -> dict[str, pl.Series]:
    """Microseconds by each order; null where a text is no date in that order.

    A year of four digits in front, or a month's name, settles the order by itself.
    """
    parts = texts.str.to_lowercase().str.extract_groups(_PARTS).struct.unnest()
    a, b, c = map(pl.col, "abc")
    year_first = a.str.contains("^[0-9]{4}$")
    named_first, named_second = a.str.contains("^[a-z]"), b.str.contains("^[a-z]")
    parts = parts.with_columns(
        ymd=_day(a, b, c, century_start),
        dmy=_day(c, b, a, century_start),
        mdy=_day(c, a, b, century_start),
        time=_time_of_day() - _compute_zone_offset(),
    )

    def ticks(order: str) -> pl.Expr:
        day = pl.when(year_first).then("ymd").when(named_first).then("mdy")
        day = day.when(named_second).then("ymd" if order == "ymd" else "dmy")
        return (day.otherwise(order) + pl.col("time")).cast(pl.Float64).alias(order)

    return parts.select(map(ticks, ("dmy", "mdy", "ymd"))).to_dict()


def read_times(texts: pl.Series) -> pl.Series:
    """Microseconds since midnight; null where a text is not a time of day."""
    parts = texts.str.to_lowercase().str.extract_groups(f"^{_CLOCK}$").struct.unnest()
    microseconds = _time_of_day()
    is_valid = pl.col("hour").is_not_null() & (microseconds < 86_400_000_000)
    return parts.select(pl.when(is_valid).then(microseconds).cast(pl.Float64)).to_series()


def spell_out(texts: pl.Series, unit: str | None) -> pl.Series:
    """20240131, 2024-01 and periods of `unit` as ISO dates, for a column known to hold dates."""
    if unit == "year":
        texts = texts.str.replace(r"^([0-9]{4})$", "$1-01")
    elif unit == "quarter":
        for quarter, month in enumerate(("01", "04", "07", "10"), 1):
            texts = texts.str.replace(rf"^([0-9]{{4}})[- ]?Q{quarter}$", f"$1-{month}")
    compact = texts.str.replace(r"^([0-9]{4})([0-9]{2})([0-9]{2})$", "$1-$2-$3")
    return compact.str.replace(r"^([0-9]{4})[-/]([0-9]{2})$", "$1-$2-01")


def _day(year: pl.Expr, month: pl.Expr, day: pl.Expr, century_start: int) -> pl.Expr:
    expanded = (year.cast(pl.Int32, strict=False) - century_start) % 100 + century_start
    digits = year.str.len_bytes()
    full = pl.when(digits == 4).then(year).when(digits == 2).then(expanded.cast(pl.String))
    text = pl.concat_str(full, month.replace(_MONTH_NUMBERS), day, separator="-")
    return text.str.to_datetime("%Y-%m-%d", time_unit="us", strict=False).to_physical()


def _time_of_day() -> pl.Expr:
    hour, minute, second = (
        pl.col(name).cast(pl.Float64).fill_null(0) for name in ("hour", "minute", "second")
    )
    half = pl.col("half")
    sound = (hour <= 24) & (minute < 60) & (second < 61) & (half.is_null() | (hour <= 12))
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    seconds = (hour * 60 + minute) * 60 + second
    return pl.when(sound).then((seconds * 1e6).round().cast(pl.Int64))


def _compute_zone_offset() -> pl.Expr:
    hours, minutes = (pl.col(name).cast(pl.Int64).fill_null(0) for name in ("hours", "minutes"))
    sign = pl.when(pl.col("east") == "-").then(-1).otherwise(1)
    return sign * (hours * 60 + minutes) * 60_000_000
