"""A column of text as a category."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import evolve

from ftree.data.cells import Cells
from ftree.data.levels import category, likeness, match, recode, unspell
from ftree.data.options import UnclearFileError, setting
from ftree.data.table import BLANK, Column, Feature

# Among words, "None" and "-" are answers. These might not be.
_DOUBTFUL = frozenset(("na", "n/a", "#n/a", "nan", "null", "<na>", "\\n", "?"))


def as_levels(cells: Cells) -> Column:
    """Levels are booleans or numbers if all are written as such, and text otherwise."""
    column, similar = _as_values(cells), cells.context.similar_levels
    notation = cells.notation
    if column is None:
        _report_doubtful(cells)
        texts = None if similar == "keep" else _merge_similar(cells, similar == "merge")
        if texts is None:  # so that held-out rows with such spellings are not refused
            notation = evolve(notation, similar_levels="keep")
        if texts is None or texts is cells.texts:
            column = Column(Feature(cells.name, "category", cells.texts), cells.codes)
        else:
            column = category(cells.name, cells.codes, texts)
    return column.noted(notation)


def _as_values(cells: Cells) -> Column | None:
    values: list[Any] = []
    for text in cells.texts:
        values.append(None if cells.might_mean_missing(text) else unspell(text))
        if isinstance(values[-1], str):
            return None
    present = [value for value in values if value is not None]
    flags = sum(isinstance(value, bool) for value in present)
    if not present or (flags < len(present) and (flags or len(set(present)) < len(present))):
        return None  # 1.1 and 1.10 are two codes
    if not flags:
        kind = int if all(value == int(value) for value in present) else float
        values = [None if value is None else kind(value) for value in values]
    cells.note_missing()
    return category(cells.name, cells.codes, values)


def _report_doubtful(cells: Cells) -> None:
    short = [text for text in cells.texts if len(text) < 5]
    words = [text for text in short if text.lower() in _DOUBTFUL and cells.might_mean_missing(text)]
    if words and cells.name in cells.context.targets:
        raise UnclearFileError(
            f"{cells.cite(np.isin(cells.texts, words))}, which could be a class or a missing one. "
            f"If it is missing, set {setting('missing', {cells.name: words})}; if it is a class, "
            "leave that list empty."
        )
    for word in words:
        cells.note(
            f"Kept {word!r} as a level in {{}}. If it means missing, set "
            f"{setting('missing', [word])}."
        )


def _merge_similar(cells: Cells, allowed: bool) -> list[str] | None:
    """Each level in its most frequent spelling, or None for free text, which is kept as it is."""
    if not allowed and len(cells.texts) > 10_000:
        return None  # names or ids
    alike = list(map(likeness, cells.texts))
    if len(set(alike)) == len(alike):
        return cells.texts
    groups = defaultdict(list)
    for code, text in enumerate(alike):
        groups[text].append(code)
    twins = [codes for codes in groups.values() if len(codes) > 1]
    texts = list(cells.texts)
    if not allowed and len(texts) > 100:  # free text, in which near twins are bound to occur
        first, second = (cells.locate(texts[code]) for code in twins[0][:2])
        cells.note(
            f"Kept levels that are spelled alike apart in {{}}, as in {first} and {second}. "
            f"To join them, set {setting('similar_levels', 'merge')}."
        )
        return None
    for codes in twins:
        usual, *others = sorted(codes, key=lambda code: -cells.counts[code])
        if not allowed:
            raise UnclearFileError(
                f"{cells.cite(np.isin(np.arange(len(texts)), others))}, and other rows have "
                f"{texts[usual]!r}. If they are one level, set "
                f'{setting("similar_levels", "merge")}; if they are two, use "keep".'
            )
        for code in others:
            texts[code] = texts[usual]
    cells.note("Merged levels that are spelled alike in {}.")
    return texts


def as_known_levels(cells: Cells, feature: Feature) -> Column:
    """The feature's levels, followed by any others that the cells hold."""
    known = len(feature.levels)
    if similar_levels := cells.context.similar_levels:
        feature = evolve(feature, notation=evolve(feature.notation, similar_levels=similar_levels))
    codes = match(cells.texts, feature.levels, feature.notation)
    worded = any(isinstance(level, str) for level in feature.levels)
    unseen: dict[Any, int] = {}
    for i, text in enumerate(cells.texts):
        if codes[i] < known:
            continue
        if not worded and cells.may_be_missing[i]:
            codes[i] = BLANK
        else:
            codes[i] = unseen.setdefault(text if worded else unspell(text), known + len(unseen))
    levels: Sequence[Any] = (*feature.levels, *unseen)
    return Column(evolve(feature, levels=levels), recode(cells.codes, codes))
