"""A column read as another type: the one that the user names, or that a model was trained on."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from attrs import evolve

from ftree.data.encode import group
from ftree.data.levels import category, in_use, match, recode, spell
from ftree.data.sentinels import without_missing
from ftree.data.table import BLANK, Array, Column, Feature, Kind, Level
from ftree.data.temporal_categories import (
    format_temporal_category,
    is_time_or_period,
    respell_temporal_categories,
)
from ftree.data.units import convert_unit
from ftree.errors import FtreeError

_SMALL = 1000  # whole numbers up to this size can be their own codes


def as_category(column: Column) -> Column:
    """Numbers as sorted levels, with integers staying integers. Dates become their ISO text."""
    if column.feature.has_levels:
        return column
    codes, levels = _distinct(column.values)
    if column.feature.kind != "number":
        levels = [format_temporal_category(column.feature, level) for level in levels]
    elif column.integer:
        levels = list(map(int, levels))
    return Column(Feature(column.name, "category", levels), codes)


def _distinct(values: Array) -> tuple[Array, list[Any]]:
    """Each row's position among the sorted numbers."""
    if len(values) and (low := values.min()) > -_SMALL and (high := values.max()) < _SMALL:
        whole, first = values.astype(np.int32), int(low)
        if values.dtype.kind == "i" or (whole == values).all():
            codes, used = in_use(whole - first if first else whole, int(high) - first + 1)
            return codes, [low.item() + code for code in used]
    groups = group(len(values), lambda: values.view(f"u{values.itemsize}"))
    found = values[groups[1]] if groups else values
    distinct = np.unique(found[~np.isnan(found)])
    places = np.where(np.isnan(found), BLANK, np.searchsorted(distinct, found)).astype(np.int32)
    return recode(groups[0], places) if groups else places, distinct.tolist()


def retype(column: Column, wanted: str | Sequence[Level]) -> Column:
    """Apply one entry of `types`. How the file wrote the column stays known."""
    retyped, notation = _retyped(column, wanted), column.feature.notation
    if column.feature.has_levels:
        notation = evolve(notation, unit=retyped.feature.notation.unit)
    return retyped.noted(notation)


def _retyped(column: Column, wanted: str | Sequence[Level]) -> Column:
    if not isinstance(wanted, str):
        return _as_ordered(column, wanted)
    if wanted != "category":
        if wanted == column.feature.kind:
            return column
        if str in map(type, column.feature.levels):
            from ftree.data.texts import parse_texts  # loads polars

            texts = list(map(spell, column.feature.levels))
            return parse_texts(column.name, wanted, column.values, texts)
        return as_feature(column, Feature(column.name, cast(Kind, wanted)))
    column = as_category(column)
    levels = column.feature.levels
    # One blank turns a frame's integers into floats, which a file of them doesn't show.
    if all(isinstance(level, float) and level.is_integer() for level in levels):
        levels = tuple(map(int, levels))
    return category(column.name, column.values, levels)


def _as_ordered(column: Column, levels: Sequence[Level]) -> Column:
    if len(set(levels)) < len(levels):
        raise FtreeError(f"types lists a level of {column.name!r} twice. List each once.")
    column = as_category(column)
    ordered = as_feature(column, Feature(column.name, "ordered", levels))
    if len(unlisted := np.unique(column.values[ordered.values == len(levels)])):
        names = ", ".join(repr(column.feature.levels[code]) for code in unlisted[:5])
        raise FtreeError(
            f"Column {column.name!r} holds {names}, which its list under types lacks. "
            "List every level, in order."
        )
    return ordered


def check_duration_unit(column: Column, feature: Feature) -> None:
    if feature.notation.duration_unit == "unknown" and column.feature.notation.duration_unit == "s":
        raise FtreeError(
            f"Column {column.name!r} holds durations. scikit-learn fitted this model on counts of "
            "a time unit that it didn't record. Convert the training and the new durations to "
            "numbers of the same unit."
        )


def as_feature(column: Column, feature: Feature) -> Column:
    """Read by a model's type. A level that it doesn't know gets the code `len(feature.levels)`."""
    if column.feature.notation.unit == "%" or column.feature.notation.from_workbook:
        column = convert_unit(column, feature)
    check_duration_unit(column, feature)
    if feature.notation.missing and column.feature.notation != feature.notation:
        column = without_missing(column, feature.notation.missing)
    if column.feature is feature or column.feature == feature:
        return column
    if feature.has_levels:
        needs_respelling = is_time_or_period(column.feature)
        column = as_category(column)
        categories: Sequence[Level] = column.feature.levels
        if needs_respelling:
            categories = respell_temporal_categories(categories, feature.levels)
        # The extra code is for a column that was conformed before, and holds unseen levels.
        found = match(categories, feature.levels, feature.notation)
        return Column(feature, recode(column.values, [*found, len(feature.levels)]))
    if column.is_blank():
        return Column(feature, np.full(len(column.values), np.nan))
    if not column.feature.has_levels:
        raise FtreeError(
            f"Column {column.name!r} holds {column.feature.kind}s, but {feature.kind}s are needed. "
            "Convert it first."
        )
    levels: Any = column.feature.levels
    if feature.kind == "number" and not any(isinstance(level, str) for level in levels):
        return Column(feature, np.array([*levels, np.nan], np.float64)[column.values])
    from ftree.data.texts import from_texts  # loads polars

    numbers = from_texts(feature, column.values, [spell(level) for level in levels])
    return without_missing(numbers, feature.notation.missing or ())
