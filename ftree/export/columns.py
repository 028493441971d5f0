"""What the exports share: how cells come in, what the leaves answer, and what columns are named."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import datetime, time
from typing import Any, Literal

import numpy as np

from ftree.core.arrays import LEAF
from ftree.core.tree import Model, Tree, arrays_of
from ftree.data.levels import MISSING_WORDS, list_case_variants, other_spellings, spell
from ftree.data.table import BLANK, Array, Feature, Level

CellType = Literal["number", "date", "time", "boolean", "text"]


def cell_type(feature: Feature) -> CellType:
    """How a column's cells are compared. Levels are numbers only if doubles tell them apart."""
    if feature.kind == "number" or feature.kind == "date" or feature.kind == "time":
        return feature.kind
    if not feature.levels or has_text_categories(feature):
        return "text"
    if all(isinstance(level, bool) for level in feature.levels):
        return "boolean"
    long = any(isinstance(level, int) and abs(level) >= 2**53 for level in feature.levels)
    return "text" if long else "number"


def stand_ins(feature: Feature) -> list[Any]:
    """The values that the training file wrote for a blank, such as -999, in the cells' own type."""
    parsers = {"number": float, "date": datetime.fromisoformat, "time": _parse_time}
    parse = parsers.get(cell_type(feature))
    values: list[Any] = []
    for word in feature.notation.missing or ():
        with suppress(ValueError):
            values += [parse(word)] if parse and word else []
    return [
        value for value in dict.fromkeys(values) if value == value and value not in feature.levels
    ]


def _parse_time(text: str) -> time:
    if ":" not in text:
        raise ValueError(f"{text!r} has no colon")  # `fromisoformat` would read 00 as midnight
    return time.fromisoformat(text).replace(tzinfo=None)


def map_known_texts(feature: Feature) -> dict[str, str | None]:
    """Each text that a text feature recognizes, with its category's text, or None for missing."""
    categories = list(map(as_text, feature.levels))
    missing_texts = feature.notation.missing or ()
    if feature.notation.missing is None and not has_text_categories(feature):
        missing_texts = ("NaN", "NaT", *list_case_variants(sorted(MISSING_WORDS)))
    known_texts: dict[str, str | None] = dict.fromkeys(missing_texts)
    for text, code in other_spellings(feature.levels, feature.notation).items():
        known_texts[text] = None if code == BLANK else categories[code]
    return known_texts | {category: category for category in categories}


def has_text_categories(feature: Feature) -> bool:
    return any(isinstance(level, str) for level in feature.levels)


def as_text(level: Level) -> str:
    return level if isinstance(level, str) else spell(level)


def of_one_type(labels: Sequence[Level]) -> list[Level]:
    """Labels for a typed column. Only a tree written by hand can mix text and numbers."""
    kinds = set(map(type, labels))
    if len(kinds) > 1:
        return [as_text(label) if str in kinds else float(label) for label in labels]
    return list(labels)


def leaf_answers(tree: Tree) -> tuple[Array, Array]:
    """Estimates and class numbers, with one row a leaf in the order that `apply` numbers them."""
    arrays = arrays_of(tree)
    leaves = np.flatnonzero(arrays.kind == LEAF)
    leaves = leaves[np.argsort(arrays.first_leaf[leaves])]
    return arrays.estimate[leaves], arrays.label[leaves]


def unused(name: str, taken: Collection[str]) -> str:
    """The name, with underscores added until it differs from all others in more than its case."""
    folded = {each.casefold() for each in taken}
    while name.casefold() in folded:
        name += "_"
    return name


def prediction_names(model: Model) -> list[str]:
    return [f"prediction{suffix}" for suffix in output_suffixes(model)]


def probability_names(model: Model) -> list[str]:
    return [
        f"probability{suffix}_{label}"
        for suffix, labels in zip(output_suffixes(model), model.output_classes, strict=False)
        for label in labels
    ]


def leaf_names(model: Model) -> list[str]:
    return ["leaf"] if isinstance(model, Tree) else [f"leaf_{i}" for i in range(len(model.trees))]


def output_suffixes(model: Model) -> list[str]:
    return [""] if len(model.targets) == 1 else [f"_{name}" for name in model.targets]
