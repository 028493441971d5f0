"""A training column made into a feature that files and frames will match in the same way."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from attrs import evolve

from ftree.data.convert import as_table
from ftree.data.levels import add_spellings, category, clean, clean_all, in_use, likeness, spell
from ftree.data.table import BLANK, Array, Column, Feature
from ftree.errors import FtreeError

_MAX_EXACT_INTEGER = 2**53


def normalize_feature(column: Column, similar_levels: str | None) -> Column:
    """Merge the categories that a file can't tell apart, and refuse integers that splits can't."""
    feature = column.feature
    if not feature.has_levels:
        if column.integer and feature.kind == "number":
            _check_integer_precision(column)
        return column
    if similar_levels:
        column = column.noted(evolve(feature.notation, similar_levels=similar_levels))
    if feature.kind == "ordered" or not all(type(level) is str for level in feature.levels):
        return column
    if similar_levels == "merge":
        return _merge_categories(column, lambda text: likeness(spell(text)))
    cleaned = set(clean_all(list(map(str, feature.levels))))
    is_distinct = len(cleaned) == len(feature.levels) and "" not in cleaned
    return column if is_distinct else _merge_categories(column, clean)


def compact_categories(column: Column) -> Column:
    """Without the categories that no row has, so that they count as unseen later."""
    if column.feature.kind != "category":
        return column
    levels = column.feature.levels
    codes, used_codes = in_use(column.values, len(levels))
    if len(used_codes) == len(levels):
        return column
    feature = evolve(column.feature, levels=[levels[code] for code in used_codes])
    if spellings := feature.notation.spellings:
        feature = evolve(feature, notation=evolve(feature.notation, spellings=()))
        feature = add_spellings(feature, spellings)
    return Column(feature, codes)


def restore_levels(
    feature: Feature,
    data: object,
    types: Mapping[str, Any] | None = None,
    rows: Array | None = None,
) -> Feature:
    """A feature that a model doesn't use, with the categories that these rows of the data have."""
    name, notation = feature.name, feature.notation
    default_types = {name: "category"} if feature.kind == "category" else {}
    column = as_table(data, default_types | dict(types or {}), [name], notation.missing).column(
        name
    )
    if feature.kind == "ordered" and column.feature.kind != "ordered":
        raise FtreeError(
            f"No split uses the ordered column {name!r}, so the model doesn't hold its order. "
            "List its categories under types again, or give it as an ordered categorical."
        )
    column = compact_categories(column if rows is None else column.take(rows))
    return normalize_feature(column, notation.similar_levels).feature


def _merge_categories(column: Column, normalize: Callable[[str], str]) -> Column:
    """Texts with one normal form become the most frequent of them; an empty one is missing."""
    texts = list(map(str, column.feature.levels))
    row_counts = np.bincount(column.values[column.values != BLANK], minlength=len(texts))
    codes_by_form = defaultdict(list)
    for code, text in enumerate(texts):
        codes_by_form[normalize(text)].append(code)
    merged_texts: list[str | None] = [None] * len(texts)
    for form, codes in codes_by_form.items():
        most_frequent = texts[max(codes, key=row_counts.__getitem__)]
        for code in codes if form else ():
            merged_texts[code] = clean(most_frequent) if len(codes) > 1 else most_frequent
    merged = category(column.name, column.values, merged_texts).noted(column.feature.notation)
    return evolve(merged, feature=add_spellings(merged.feature, texts))


def _check_integer_precision(column: Column) -> None:
    values = column.values
    if not len(values) or not (
        np.fmax.reduce(values) >= _MAX_EXACT_INTEGER
        or np.fmin.reduce(values) <= -_MAX_EXACT_INTEGER
    ):
        return
    large = values[np.abs(values.astype(np.float64)) >= _MAX_EXACT_INTEGER]
    # With a missing value the integers are doubles already, so equal ones may have differed.
    integer_count = len(np.unique(large)) if values.dtype.kind == "i" else len(large)
    if len(np.unique(large.astype(np.float64))) < integer_count:
        raise FtreeError(
            f"Column {column.name!r} has integers beyond 2**53, such as {int(large[0])}, that are "
            "equal as doubles, so no threshold can separate them. If they are codes, give the "
            "column the type category; if they are amounts, subtract an offset or make them floats."
        )
