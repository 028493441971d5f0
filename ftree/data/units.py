"""A column that was read without a model, converted to the unit of the model's feature."""

from datetime import datetime
from decimal import Decimal

import numpy as np

from ftree.data.table import Column, Feature, to_microseconds
from ftree.errors import FtreeError

EXCEL_EPOCH = datetime(1899, 12, 31)


FRACTIONS_MESSAGE = (
    "No value in {} exceeds 1, but the training data had percentages there, and 12% is read as 12. "
    "If the values are fractions, multiply them by 100."
)


def may_be_fractions(column: Column, feature: Feature) -> bool:
    """Whether plain numbers for a feature of percentages look like 0.12 for 12%."""
    if feature.notation.unit != "%" or column.feature.notation.unit == "%":
        return False
    is_float = column.feature.kind == "number" and not column.integer and len(column.values) > 1
    return is_float and bool(0 < np.fmax.reduce(np.abs(column.values)) <= 1)


def convert_unit(column: Column, feature: Feature) -> Column:
    """As the readers would give the column for `feature`. Its unit is None in format version 1."""
    notation, expected_unit = column.feature.notation, feature.notation.unit
    if column.feature.kind == "number" and notation.unit == "%" != expected_unit:
        if notation.from_workbook:
            distinct, codes = np.unique(column.values, return_inverse=True)
            # Dividing by 100 would round a second time.
            stored = [float(Decimal(repr(value)).scaleb(-2)) for value in distinct.tolist()]
            return Column(Feature(column.name), np.array(stored)[codes])
        if expected_unit == "":
            raise FtreeError(
                f"Column {column.name!r} holds percentages, but the training data had no percent "
                "signs there, so 12% could mean 12 or 0.12. Write the column as plain numbers, on "
                "the training data's scale."
            )
    is_workbook_time = notation.from_workbook and column.feature.kind == "time"
    if is_workbook_time and feature.kind == "date" and expected_unit is None:
        return Column(Feature(column.name, "date"), column.values + to_microseconds(EXCEL_EPOCH))
    return column
