"""Unseen values that look like misspellings of a model's categories."""

from collections.abc import Sequence
from functools import lru_cache

from ftree.data.levels import likeness, spell
from ftree.data.options import UnclearFileError
from ftree.data.table import Feature, Level


def check_similar_categories(unseen_values: Sequence[object], feature: Feature) -> None:
    """Refuse a value that differs from a category only in letter case, spacing or a last dot."""
    if feature.notation.similar_levels or feature.notation.partial_levels:
        return
    categories = _index_by_likeness(feature.levels)
    for value in unseen_values:
        if (category := categories.get(likeness(spell(value)))) is not None:
            raise UnclearFileError(
                f"Column {feature.name!r} has {value!r:.80}, where the training data had "
                f"{category!r:.80}. Correct the spelling, or set dataset.similar_levels: "
                '"merge" if they are one category, or "keep" if they are two. In Python, train '
                "with similar_levels=."
            )


def has_similar_categories(feature: Feature) -> bool:
    return bool(feature.levels) and not _index_by_likeness(feature.levels)


@lru_cache(256)
def _index_by_likeness(levels: tuple[Level, ...]) -> dict[str, Level]:
    """Empty if training had similar categories: then spelling is significant in this column."""
    categories = {likeness(spell(level)): level for level in levels}
    return categories if len(categories) == len(levels) else {}
