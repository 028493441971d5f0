"""Is a column of text one of numbers, dates or times? And by which decimal mark or date order?"""

import numpy as np
import polars as pl
from attrs import evolve

from ftree.data.cells import Cells
from ftree.data.centuries import check_two_digit_years, get_century_start
from ftree.data.context import MEANINGS, READERS, better
from ftree.data.dates import (
    MAYBE_DATE,
    MAYBE_TIME,
    PERIOD_PATTERNS,
    read_dates,
    read_times,
    spell_out,
)
from ftree.data.formats.header import are_floats
from ftree.data.numerals import MAYBE_NUMBER, read_numbers
from ftree.data.options import UnclearFileError, setting
from ftree.data.table import Array, Column, Feature, Kind

_FEW_LEVELS = 12
_KEYS = {"number": "decimal", "date": "date_order"}
_PATTERNS = {"number": MAYBE_NUMBER, "date": MAYBE_DATE, "time": MAYBE_TIME}


def as_quantities(cells: Cells, kind: Kind, required: bool) -> Column | None:
    """The column as this `kind`. None if it is a category, unless the type is `required`."""
    if kind == "time":
        return _as_times(cells, required)
    unit = _infer_period_unit(cells, required) if kind == "date" else ""
    if not (required or unit or _is_likely(cells, kind)):
        return None
    key, missing = _KEYS[kind], cells.may_be_missing
    texts = pl.Series(cells.texts, dtype=pl.String)
    if kind == "number":
        readings = read_numbers(texts)
    else:
        texts = spell_out(texts, unit) if required or unit else texts
        readings = read_dates(texts, get_century_start(cells))
    known = getattr(cells.notation, key) or cells.context.settled.get((cells.name, key))
    known = known or better(key, readings)
    style = known or READERS[key][1][0]
    values = readings[style].to_numpy()
    if (words := np.isnan(values) & ~missing).any():
        if _is_other_style(readings, words):
            raise _style_error(cells, words, kind, style)
        if not required and _is_category(cells, values, words, kind):
            return None
        raise _stray_error(cells, words, kind)
    notation, (first, second) = cells.notation, (readings[each] for each in READERS[key][1])
    if (differ := first.ne_missing(second).to_numpy()).any():
        style = known or _ask_file(cells, key, differ)
        values = readings[style].to_numpy()
        notation = cells.context.settle(cells.name, notation, key, style)
    cells.note_missing()
    written = texts.filter(~missing)
    if kind == "date":
        check_two_digit_years(cells, texts, values)
    elif written.str.contains("%", literal=True).any():
        unit = "%"
    rows = np.append(values, np.nan)[cells.codes]
    integer = kind == "number" and _all_whole(values)
    integer = integer and not written.str.contains(style, literal=True).any()
    if integer and (abs(rows) < 2**53).all():  # larger values were rounded, and must stay floats
        rows = rows.astype(np.int64)
    return Column(Feature(cells.name, kind, notation=evolve(notation, unit=unit)), rows, integer)


def _as_times(cells: Cells, required: bool) -> Column | None:
    if not required and (cells.name in cells.context.targets or not _is_likely(cells, "time")):
        return None
    values = read_times(pl.Series(cells.texts, dtype=pl.String)).to_numpy()
    if (words := np.isnan(values) & ~cells.may_be_missing).any():
        has_durations = any(map(MAYBE_TIME.fullmatch, cells.among(words)))
        if not required and (has_durations or _is_category(cells, values, words, "time")):
            return None
        raise _stray_error(cells, words, "time")
    cells.note_missing()
    feature = Feature(cells.name, "time", notation=cells.notation)
    return Column(feature, np.append(values, np.nan)[cells.codes])


def _infer_period_unit(cells: Cells, required: bool) -> str:
    """The unit of the model's feature, or else the one that every text is a period of, or ""."""
    trained = cells.context.trained.get(cells.name)
    if trained and trained.unit is not None:
        return trained.unit
    if not required and cells.name in cells.context.targets:
        return ""
    for unit, pattern in PERIOD_PATTERNS.items():
        others = (text for text in cells.texts if not pattern.fullmatch(text))
        if all(map(cells.might_mean_missing, others)) and not cells.may_be_missing.all():
            return unit
    return ""


def _is_likely(cells: Cells, kind: Kind) -> bool:
    pattern = _PATTERNS[kind]
    if len(cells.texts) > 2000 and not any(map(pattern.fullmatch, cells.texts[::10])):
        return False
    likely = sum(map(bool, map(pattern.fullmatch, cells.texts)))
    return likely > 0 and 2 * likely >= int(np.count_nonzero(~cells.may_be_missing))


def _all_whole(values: Array) -> bool:
    numbers = values[~np.isnan(values)]
    return bool(len(numbers) and ((numbers == np.round(numbers)) & np.isfinite(numbers)).all())


def _is_other_style(readings: dict[str, pl.Series], words: Array) -> bool:
    """Are the texts that failed all good by another decimal mark, or in another order?"""
    others = (each for style, each in readings.items() if style != "ymd")
    return any(not each.filter(words).has_nulls() for each in others)


def _is_category(cells: Cells, values: Array, words: Array, kind: Kind) -> bool:
    """Mostly words, a few levels with recurring words (2, 3, 5more), or codes (1601, PC 175)."""
    n_values, n_words = np.count_nonzero(~np.isnan(values)), np.count_nonzero(words)
    if n_words > n_values:
        return True
    few = n_values <= _FEW_LEVELS and cells.counts[words].min() > 1
    codes = (
        kind == "number"
        and _all_whole(values)
        and n_words >= max(3, len(values) / 10)
        and cells.counts[words].sum() >= cells.counts.sum() / 10
    )
    if few or codes:
        cells.note(
            f"Read {{}} as a category: beside {kind}s it holds words, as in "
            f"{cells.locate(cells.first(words)[1])}."
        )
    return bool(few or codes)


def _ask_file(cells: Cells, key: str, differ: Array) -> str:
    context, (first, second) = cells.context, READERS[key][1]
    evidence = context.evidence(key, cells.name)
    if len(evidence) == 1:
        return next(iter(evidence))
    trained = getattr(context.trained.get(cells.name), key, None)
    points_only = key == "decimal" and not any("," in text for text in cells.texts)
    # The separator suggests a decimal mark, which may contradict the training file's.
    implied_mark = {";": ",", ",": "." if points_only else None}.get(context.separator or "")
    is_contradicted = key == "decimal" and trained and implied_mark not in (None, trained)
    if trained and not is_contradicted:
        return str(trained)
    is_plain = context.plain_points or (not evidence and context.separator != ";")
    if points_only and is_plain and trained != ",":
        return "."
    cure = f'Set {setting(key, first)} for the one, or "{second}" for the other.'
    raise UnclearFileError(
        f"{cells.cite(differ)}, which could be written with {MEANINGS[first]} or with "
        f"{MEANINGS[second]}. {'Convert the column first.' if cells.lines is None else cure}"
    )


def _style_error(cells: Cells, words: Array, kind: Kind, style: str) -> UnclearFileError:
    message = f"{cells.cite(words)}, but the column is read with {MEANINGS[style]}."
    if getattr(cells.notation, _KEYS[kind]):
        return UnclearFileError(f"{message} Mend the cell, or change dataset.{_KEYS[kind]}.")
    return UnclearFileError(f"{message} Write all its {kind}s in one way.")


def _stray_error(cells: Cells, words: Array, kind: Kind) -> UnclearFileError:
    (line, text), name = cells.first(words), cells.name
    count = int(cells.counts[words].sum())
    more = f" ({count:,} such cells in all)" if count > 1 else ""
    cures = ["Mend the file" if cells.lines is not None else "Mend or blank out such cells"]
    if cells.lines is not None:
        if count == 1:
            what = "holds units or is not data" if line == cells.lines[0] else "is not data"
            cures.append(f"if that row {what}, set {setting('skip_lines', [line])}")
        missing = [*(cells.notation.missing or cells.among(cells.may_be_missing)), text]
        if len(text) < 60:
            cures.append(f"if the word means missing, set {setting('missing', {name: missing})}")
        if name not in cells.context.trained:
            cures.append(f"if the column is a category, set {setting('types', {name: 'category'})}")
    plain = kind == "number" and are_floats([text])
    fault = "lacks the unit of the others" if plain else f"is not a {kind}"
    return UnclearFileError(f"{cells.cite(words)}, which {fault}{more}. {'; or, '.join(cures)}.")
