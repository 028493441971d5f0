"""The rows that a model is given: validated by its features, with one warning for each call."""

from collections.abc import Sequence
from typing import Any

from ftree.core.tree import Model
from ftree.data.convert import as_table, column_names, get_array_width
from ftree.data.table import Feature
from ftree.data.validation import InputDiagnostics, ValidatedTable, validate_features
from ftree.errors import FtreeError


def validate_rows(model: Model, data: Any) -> ValidatedTable:
    """The features that the model uses. If it uses none, any one column, for the row count."""
    table, diagnostics = diagnose_rows(model, data)
    diagnostics.warn()
    return table


def diagnose_rows(
    model: Model, data: Any, features: Sequence[Feature] | None = None
) -> tuple[ValidatedTable, InputDiagnostics]:
    """Like `validate_rows`, but the caller issues the warning."""
    if model.schema.array_widths and (width := get_array_width(data)) is not None:
        check_array_width(model, width)
    if features := model.used_features if features is None else features:
        return validate_features(data, features)
    table = ValidatedTable(as_table(data, only=column_names(data)[:1]).columns)
    return table, InputDiagnostics(len(table))


def check_array_width(model: Model, width: int) -> None:
    """An array's columns have no names, so a different count means a different layout."""
    expected_widths = model.schema.array_widths
    if expected_widths and width not in expected_widths:
        raise FtreeError(
            f"The array has {width} columns, but the model was trained on {expected_widths[-1]}. "
            "Give the training columns, in their order."
        )
