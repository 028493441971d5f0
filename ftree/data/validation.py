"""The one path from a user's rows to a model's features, with its errors and its warning."""

from collections import Counter
from collections.abc import Sequence
from functools import reduce

import numpy as np
from attrs import define, evolve, field

from ftree.data.convert import gather_columns
from ftree.data.retype import as_category, as_feature
from ftree.data.similar import check_similar_categories
from ftree.data.table import BLANK, Array, Column, Feature, Table
from ftree.data.units import FRACTIONS_MESSAGE, may_be_fractions
from ftree.errors import warn

_MAX_LISTED_COLUMNS = 5


class ValidatedTable(Table):
    """Rows whose problems have been reported. Routing them, or a subset, reports nothing again."""

    __slots__ = ()


@define
class InputDiagnostics:
    """What is suspect in some rows. Those of batches or partitions add up with `update`."""

    row_count: int = 0
    unseen_row_count: int = 0
    unseen_counts: dict[str, int] = field(factory=dict)
    all_missing_columns: list[str] = field(factory=list)
    fraction_columns: set[str] = field(factory=set)  # see `may_be_fractions`

    def update(self, other: "InputDiagnostics") -> None:
        if not self.row_count:
            self.all_missing_columns = other.all_missing_columns
        elif other.row_count:
            names = set(other.all_missing_columns)
            self.all_missing_columns = [name for name in self.all_missing_columns if name in names]
        self.fraction_columns |= other.fraction_columns
        self.row_count += other.row_count
        self.unseen_row_count += other.unseen_row_count
        self.unseen_counts = Counter(self.unseen_counts) + Counter(other.unseen_counts)

    def format_message(self) -> str:
        """The text of the warning, or "" if nothing is suspect."""
        sentences = []
        if self.unseen_row_count:
            counts = Counter(self.unseen_counts).most_common()
            columns = [f"{name!r} ({count:,})" for name, count in counts]
            sentences.append(
                f"{self.unseen_row_count:,} of {self.row_count:,} rows had an unseen category, one "
                f"that the model was not trained on: in {_join_columns(columns)}."
            )
        if self.all_missing_columns and self.row_count > 1:  # in one row, that is ordinary
            columns = list(map(repr, self.all_missing_columns))
            sentences.append(
                f"All {self.row_count:,} rows had a missing value in {_join_columns(columns)}, "
                "which the model uses."
            )
        if self.fraction_columns:
            columns = list(map(repr, sorted(self.fraction_columns)))
            sentences.append(FRACTIONS_MESSAGE.format(_join_columns(columns)))
        return " ".join(sentences)

    def warn(self) -> None:
        if message := self.format_message():
            warn(message)


def validate_features(
    data: object, features: Sequence[Feature]
) -> tuple[ValidatedTable, InputDiagnostics]:
    """The features' columns, found by name and cast to their types, and what is suspect in them.

    An unseen category gets the code `len(feature.levels)`, or is missing in an ordered feature.
    """
    is_validated = isinstance(data, ValidatedTable)
    columns, all_missing_columns, unseen_masks = [], [], {}
    fraction_columns = set()
    for raw_column, feature in zip(gather_columns(data, features), features, strict=True):
        column, unseen_mask = cast_column(raw_column, feature, check_spellings=not is_validated)
        if not is_validated and column.is_blank():
            all_missing_columns.append(feature.name)
        if not is_validated and may_be_fractions(raw_column, feature):
            fraction_columns.add(feature.name)
        if unseen_mask is not None:
            if not is_validated and not feature.notation.partial_levels:
                unseen_masks[feature.name] = unseen_mask
            if feature.unseen_is_missing:
                column = Column(feature, np.where(unseen_mask, np.int32(BLANK), column.values))
        columns.append(column)
    table = ValidatedTable(columns)
    unseen_counts = {name: int(mask.sum()) for name, mask in unseen_masks.items()}
    unseen_row_count = (
        int(reduce(np.logical_or, unseen_masks.values()).sum()) if unseen_masks else 0
    )
    return table, InputDiagnostics(
        len(table), unseen_row_count, unseen_counts, all_missing_columns, fraction_columns
    )


def cast_column(
    raw_column: Column, feature: Feature, check_spellings: bool = True
) -> tuple[Column, Array | None]:
    """`as_feature`, and the mask of unseen categories if there are any. Refuses misspellings."""
    # The setting that the new data was read with overrides the model's.
    if setting := raw_column.feature.notation.similar_levels:
        feature = evolve(feature, notation=evolve(feature.notation, similar_levels=setting))
    column = as_feature(raw_column, feature)
    codes, unseen_code = column.values, len(feature.levels)
    if not (feature.has_levels and len(codes) and codes[codes.argmax()] == unseen_code):
        return column, None
    unseen_mask = codes == unseen_code
    if check_spellings:
        unseen = as_category(raw_column.take(unseen_mask))
        # A column that was cast before has the unseen code, and no category for it.
        raw_codes = np.unique(unseen.values[unseen.values < len(unseen.feature.levels)])
        check_similar_categories([unseen.feature.levels[code] for code in raw_codes], feature)
    return column, unseen_mask


def _join_columns(columns: Sequence[str]) -> str:
    listed = ", ".join(columns[:_MAX_LISTED_COLUMNS])
    return f"{listed} and more" if len(columns) > _MAX_LISTED_COLUMNS else listed
