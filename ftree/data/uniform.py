"""The quick way for a column in which every cell is written as its first few are.

It takes no look at each distinct value, and gives up at the least doubt.
"""

import math
import re

import numpy as np
import polars as pl
from attrs import evolve

from ftree.data.context import Context, better
from ftree.data.dates import MAYBE_DATE, read_iso
from ftree.data.formats.header import are_floats
from ftree.data.levels import MISSING_WORDS
from ftree.data.numerals import MAYBE_NUMBER, has_padded, may_be_grouped, read_numbers
from ftree.data.table import Array, Column, Feature, Notation

_HEAD = 50
_BARE = re.compile(r"-?[0-9]+(,[0-9]+)?([eE][-+]?[0-9]+)?")
_NOT_THOUSANDS = re.compile(r",([0-9]{1,2}|[0-9]{4,})$")
_NO_FRACTION = re.compile(r"-?[0-9]+|[^0-9]*")


def read_uniform(
    name: str, series: pl.Series, kind: str | None, notation: Notation, context: Context
) -> Column | None:
    distinct = dict.fromkeys(series.head(_HEAD).to_list())
    head = [text for text in distinct if not _is_missing(text, notation)]
    if kind != "number" and head and (ticks := read_iso(series, head[0])) is not None:
        feature = Feature(name, "date", notation=evolve(notation, unit=""))
        dated = Column(feature, ticks.to_numpy())
        return None if any(map(MAYBE_DATE.fullmatch, notation.missing or ())) else dated
    if kind == "date" or not all(MAYBE_NUMBER.fullmatch(text.strip()) for text in head):
        return None
    known = notation.decimal or context.settled.get((name, "decimal"))
    mark = None
    if are_floats(head):
        numbers = _read_plain(series, head, kind is None, known, context.plain_points)
    elif mark := _evident_mark(head, known, len(series), notation):
        numbers = _read_marked(series, head, mark)
    else:
        return None
    if numbers is None:
        return None
    words = []
    if unread := numbers.null_count() - series.null_count():
        words = [text for text in distinct if text is not None and _is_missing(text, notation)]
        if notation.missing is not None or sum((series == word).sum() for word in words) < unread:
            words = series.filter(numbers.is_null()).drop_nulls().unique().head(100).to_list()
        if len(words) == 100 or not all(_is_missing(word, notation) for word in words):
            return None
        if not numbers.count():
            return None
    if mark:
        notation = context.settle(name, notation, "decimal", mark)
    if notation.missing is None:
        context.note_missing(name, sorted({word.strip() for word in words} - {""}))
    notation = evolve(notation, unit="%" if any("%" in text for text in head) else "")
    return Column(Feature(name, notation=notation), to_numpy(numbers), numbers.dtype == pl.Int64)


def to_numpy(numbers: pl.Series) -> Array:
    """Joining the chunks in NumPy is several times as fast as in polars."""
    if len(numbers) < 10_000:
        return numbers.to_numpy()
    if numbers.has_nulls():
        numbers = (numbers.cast(float) if numbers.dtype.is_integer() else numbers).fill_null(np.nan)
    chunks = [chunk.to_numpy() for chunk in numbers.get_chunks()]
    return chunks[0] if len(chunks) == 1 else np.concatenate(chunks)


def _is_missing(text: str | None, notation: Notation) -> bool:
    if not (text := (text or "").strip()):
        return True
    return text.lower() in MISSING_WORDS if notation.missing is None else text in notation.missing


def _read_plain(
    series: pl.Series, head: list[str], inferring: bool, mark: str | None, plain_points: bool
) -> pl.Series | None:
    """Numbers as a program writes them. Any other cell becomes null."""
    digits = not any("." in text for text in head)
    whole = series.cast(pl.Int64, strict=False) if digits else series.clear()
    numbers = whole
    if whole.count() < series.count():
        numbers = _floats(series)
    if digits and whole.count() == numbers.count():
        return None if inferring and has_padded(series) else whole
    if mark == "," or (digits and numbers.abs().ge(2.0**63).any()):
        return None
    return (
        numbers
        if plain_points or not may_be_grouped(series.filter(numbers.is_not_null()))
        else None
    )


def _floats(series: pl.Series) -> pl.Series:
    numbers = series.cast(pl.Float64, strict=False)
    return numbers.fill_nan(None) if math.isnan(numbers.sum()) else numbers


def _evident_mark(head: list[str], known: str | None, rows: int, notation: Notation) -> str | None:
    """The mark that these texts show, if they show one and agree with what is known."""
    if not all(map(_NO_FRACTION.fullmatch, notation.missing or ())):
        return None  # such a word could be read as a number
    if all(map(_BARE.fullmatch, head)) and any(map(_NOT_THOUSANDS.search, head)):
        return None if known == "." else ","
    if rows <= 100 * _HEAD:
        return None
    mark = better("decimal", read_numbers(pl.Series(head)))
    return mark if mark and known in (None, mark) and any(mark in text for text in head) else None


def _read_marked(series: pl.Series, head: list[str], mark: str) -> pl.Series:
    bare = mark == "," and are_floats([text.replace(",", ".") for text in head])
    if bare and not series.str.contains(".", literal=True).any():
        return _floats(series.str.replace(",", ".", literal=True))
    return read_numbers(series, mark)[mark]
