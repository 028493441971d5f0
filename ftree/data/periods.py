"""pandas periods as dates, computed from their ordinals, so that Parquet needs no pandas."""

import re

import numpy as np

from ftree.data.table import PERIOD_MONTHS, Array, Column, Feature, Notation
from ftree.errors import FtreeError

PERIOD_EXTENSION = "pandas.period"  # the name of the Arrow extension type
_FREQUENCY = re.compile(r"(\d*)([A-Za-z]+)(?:-([A-Z]{3}))?")
_UNITS = {"M": "month", "Q": "quarter", "Y": "year", "A": "year"}
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_DAY = 86_400e6
_MICROSECONDS = {"D": _DAY, "h": 3600e6, "min": 60e6, "s": 1e6, "ms": 1e3, "us": 1.0, "ns": 1e-3}
_MICROSECONDS |= {"H": 3600e6, "T": 60e6, "S": 1e6, "L": 1e3, "U": 1.0, "N": 1e-3}  # pandas < 2.2


def is_period(value: object) -> bool:
    return type(value).__name__ == "Period" and hasattr(value, "freqstr")


def convert_periods(name: str, ordinals: Array, frequency: str) -> Column:
    """The start of each period. `ordinals` are floats, with NaN for a missing period.

    Only calendar months, quarters and years get a unit: a fiscal 2024Q1 starts in another month.
    """
    match = _FREQUENCY.fullmatch(frequency)
    multiple, base, anchor = match.groups() if match else ("", "", "")
    unit = ""
    if base in _UNITS:
        month_offset = _MONTHS.index(anchor or "DEC") - 11
        months = np.nan_to_num(ordinals).astype(np.int64) * PERIOD_MONTHS[_UNITS[base]]
        starts = (months + month_offset).astype("M8[M]").astype("M8[us]").astype(np.int64)
        microseconds = np.where(np.isnan(ordinals), np.nan, starts)
        unit = "" if multiple or month_offset else _UNITS[base]
    elif base == "W":  # week 1 of W-SUN starts on 1969-12-29
        microseconds = (ordinals * 7 + _WEEKDAYS.index(anchor or "SUN") - 10) * _DAY
    elif base == "B":  # business day 0 is Thursday, 1970-01-01
        weeks, weekdays = np.divmod(ordinals + 3, 5)
        microseconds = (weeks * 7 + weekdays - 3) * _DAY
    elif base in _MICROSECONDS:
        microseconds = np.floor(ordinals * _MICROSECONDS[base])
    else:
        raise FtreeError(
            f"Column {name!r} holds periods of the unknown frequency {frequency!r}. "
            "Convert them to timestamps."
        )
    return Column(Feature(name, "date", notation=Notation(unit=unit)), microseconds)
