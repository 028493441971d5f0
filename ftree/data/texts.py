"""A column of text to a typed column. Every row counts."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl
from attrs import evolve

from ftree.data.categories import as_known_levels, as_levels
from ftree.data.cells import Cells
from ftree.data.context import Context
from ftree.data.encode import encode_polars
from ftree.data.levels import add_spellings, category, clean_all
from ftree.data.options import UnclearFileError, setting
from ftree.data.quantities import as_quantities
from ftree.data.table import Array, Column, Feature, Kind, Notation
from ftree.data.temporal_categories import has_time_categories, respell_temporal_categories
from ftree.data.uniform import read_uniform

_KINDS: tuple[Kind, ...] = ("number", "date", "time")


def from_text(
    name: str,
    series: pl.Series,
    wanted: str | Feature | None,
    notation: Notation,
    context: Context,
    lines: pl.Series | None = None,
) -> Column:
    """`wanted` is a type's name, a feature whose levels to keep to, or None to infer the type."""
    kind = wanted.kind if isinstance(wanted, Feature) else wanted
    # A model of plain numbers can't tell whether 12% is 12 or 0.12.
    refuses_percent = isinstance(wanted, Feature) and wanted.notation.unit == ""
    if kind in (None, "number", "date"):
        column = read_uniform(name, series, kind, notation, context)
        if column and not (refuses_percent and column.feature.notation.unit == "%"):
            return column
    codes, raw_texts = encode_polars(series)
    if isinstance(wanted, Feature) and has_time_categories(wanted):
        raw_texts = respell_temporal_categories(raw_texts, wanted.levels)
    codes, texts = _distinct(codes, raw_texts, notation.missing or ())
    cells = Cells(name, codes, texts, lines, notation, context)
    if isinstance(wanted, Feature) and wanted.has_levels:
        return _record_spellings(as_known_levels(cells, wanted), raw_texts)
    if kind is None and not texts:
        kind = "number"
    if kind is None and _are_codes(cells):
        kind = "category"
    for each in _KINDS:
        if kind in (None, each) and (column := as_quantities(cells, each, kind is not None)):
            if refuses_percent and column.feature.notation.unit == "%":
                raise _create_percent_error(cells)
            return column
    return _record_spellings(as_levels(cells), raw_texts)


def _create_percent_error(cells: Cells) -> UnclearFileError:
    percent_mask = np.array(["%" in text for text in cells.texts])
    return UnclearFileError(
        f"{cells.cite(percent_mask)}, but the training data had no percent signs there, so 12% "
        "could mean 12 or 0.12. Write the column as plain numbers, on the training data's scale."
    )


def _record_spellings(column: Column, raw_texts: list[str | None]) -> Column:
    return evolve(column, feature=add_spellings(column.feature, filter(None, raw_texts)))


def from_texts(feature: Feature, codes: Array, texts: Sequence[str]) -> Column:
    """Numbers, dates or times from the levels of a frame's column, as the model's `feature`."""
    points = feature.notation.decimal != ","
    context = Context(plain_points=points, trained={feature.name: feature.notation})
    column = from_text(feature.name, _expand_codes(codes, texts), feature, Notation(), context)
    return evolve(column, feature=feature)


def parse_texts(name: str, kind: str, codes: Array, texts: Sequence[str]) -> Column:
    """The same for an entry of `types`, with the notation that the texts show."""
    return from_text(name, _expand_codes(codes, texts), kind, Notation(), Context())


def _expand_codes(codes: Array, texts: Sequence[str]) -> pl.Series:
    return pl.Series([*texts, None], dtype=pl.String).gather(codes)


def _distinct(codes: Array, raw: list[Any], missing: Sequence[str]) -> tuple[Array, list[Any]]:
    """The cleaned texts in order, without those that are empty or mean missing."""
    texts = clean_all([text or "" for text in raw])
    if texts == raw and texts == sorted(texts) and "" not in texts[:1] and not missing:
        return codes, texts
    column = category("", codes, [text if text and text not in missing else None for text in texts])
    return column.values, list(column.feature.levels)


def _are_codes(cells: Cells) -> bool:
    """Whole numbers whose zeros in front, or whose many digits, a number would lose."""
    if not any(map(str.isdecimal, cells.texts)):
        return False
    texts = cells.among(~cells.may_be_missing)
    if not all(text.isascii() and text.isdecimal() for text in texts):
        return False
    name, widths = cells.name, {len(text) for text in texts if text[0] == "0" and len(text) > 1}
    if max(map(len, texts)) > 18 and max(map(Decimal, texts)) >= 2**63:
        cells.note("Read {} as a category: it has more digits than a number can hold.")
        return True
    if not widths:
        return False
    example = cells.locate(next(text for text in texts if text[0] == "0" and len(text) > 1))
    one_width = widths == {min(len(text) for text in texts if text != "0")}
    if one_width and not (name in cells.context.targets and len(texts) <= 100):
        cells.note(
            f"Read {{}} as numbers, though some are padded with zeros, as in {example}. "
            f"If they are codes, set {setting('types', {name: 'category'})}."
        )
        return False
    cells.note(
        f"Read {{}} as a category, for codes padded with zeros, as in {example}. "
        f"If they are numbers, set {setting('types', {name: 'number'})}."
    )
    return True
