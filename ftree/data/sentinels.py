"""Values that stand for missing ones, such as -999."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np
from attrs import evolve

from ftree.data.levels import recode, spell
from ftree.data.table import BLANK, Column

_CODE_PATTERN = re.compile(r"-?(9+[5-8]?|8+|7+)|-99+\.9+")  # as surveys and sensors write them


def without_missing(column: Column, words: tuple[str, ...]) -> Column:
    """Blank out the levels and numbers among `words`, however the file spells those numbers."""
    if not words:
        return column
    if column.feature.has_levels:
        kept = [each for each in column.feature.levels if not means_missing(each, words)]
        codes = {level: code for code, level in enumerate(kept)}
        new_codes = [*(codes.get(level, BLANK) for level in column.feature.levels), len(kept)]
        return Column(evolve(column.feature, levels=kept), recode(column.values, new_codes))
    found = np.isin(column.values, _numbers(words))
    if column.feature.kind != "number" or not found.any():
        return column
    return evolve(column, values=np.where(found, np.nan, column.values))


def declare_missing(column: Column, missing: Sequence[str] | Mapping[str, Sequence[str]]) -> Column:
    """Apply the option `missing` to a typed column, and record it for later data."""
    words = missing.get(column.name) if isinstance(missing, Mapping) else missing
    if words is None:
        return column
    notation = column.feature.notation
    all_words = tuple(dict.fromkeys([*(notation.missing or ()), *words]))
    return without_missing(column, all_words).noted(evolve(notation, missing=all_words))


def means_missing(value: object, words: tuple[str, ...]) -> bool:
    return spell(value) in words or (not isinstance(value, bool) and value in _numbers(words))


def _numbers(words: tuple[str, ...]) -> list[float]:
    numbers = []
    for word in words:
        with suppress(ValueError):
            numbers.append(float(word))
    return numbers


def likely_sentinels(column: Column) -> Iterator[int]:
    """A recurring -200 or 9999 that lies far from all other values."""
    values = column.values
    if column.feature.kind != "number" or len(values) < 20:
        return
    sample = values[:: max(1, len(values) // 5000)]
    low, high = np.fmin.reduce(sample).item(), np.fmax.reduce(sample).item()
    ends = ((low, low <= -99, np.less), (high, high in (999, 9999, 99999, 999999), np.greater))
    for end, odd, nearer in ends:
        if not (odd and float(end).is_integer()):
            continue
        if 1 < np.count_nonzero(values == end) == np.count_nonzero(nearer(values, end / 2)):
            yield int(end)


def find_target_codes(target: Column) -> list[float]:
    """The values, such as -99 and -88, that look like codes for a missing target, not amounts."""
    values = target.values
    if target.feature.kind != "number" or target.feature.notation.missing is not None:
        return []
    extremes = (np.fmin.reduce(values), np.fmax.reduce(values)) if len(values) else ()
    if not any(_has_code_pattern(value) or value <= -99 for value in extremes):
        return []
    distinct, counts = np.unique(values[~target.blanks()], return_counts=True)
    first, stop = int(distinct[0] <= -99 and float(distinct[0]).is_integer()), len(distinct)
    while first < stop and distinct[first] < 0 and _has_code_pattern(distinct[first]):
        first += 1
    while first < stop and distinct[stop - 1] >= 77 and _has_code_pattern(distinct[stop - 1]):
        stop -= 1
    if stop - first < 2:
        return []
    low, high = float(distinct[first]), float(distinct[stop - 1])
    are_amounts = stop - first >= 20  # fewer values may be steps with wide gaps

    def is_code(value: float, count: int, has_other_code: bool) -> bool:
        gap, has_pattern = max(low - value, value - high), _has_code_pattern(value)
        is_far = gap > 10 * (high - low) and gap > abs(value) / 2
        if count == 1:
            return has_pattern and is_far and (has_other_code or not -99 < value < 999)
        if value < 0 <= low and (has_pattern or are_amounts):
            return value <= -77 or gap > high - low
        is_apart = are_amounts and abs(value) > 98 and gap > max(high - low, abs(value) / 2)
        return is_far or is_apart

    candidates = [
        (_to_python_number(distinct[index]), int(counts[index]))
        for index in (*range(first), *range(stop, len(distinct)))
    ]
    if not any(is_code(value, count, has_other_code=False) for value, count in candidates):
        return []
    return [value for value, count in candidates if is_code(value, count, has_other_code=True)]


def _to_python_number(value: float) -> float:
    return int(value) if float(value).is_integer() else float(value)


def _has_code_pattern(value: float) -> bool:
    return bool(_CODE_PATTERN.fullmatch(str(_to_python_number(value))))
