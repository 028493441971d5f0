"""The century of two-digit years."""

import numpy as np
import polars as pl

from ftree.data.cells import Cells
from ftree.data.dates import DEFAULT_CENTURY_START
from ftree.data.options import UnclearFileError, setting
from ftree.data.table import Array

_YEAR_2000 = 946_684_800e6  # in microseconds since 1970


def get_century_start(cells: Cells) -> int:
    return _get_configured_start(cells) or DEFAULT_CENTURY_START


def _get_configured_start(cells: Cells) -> int | None:
    trained = cells.context.trained.get(cells.name)
    return cells.notation.century_start or (trained.century_start if trained else None)


def check_two_digit_years(cells: Cells, texts: pl.Series, microseconds: Array) -> None:
    """Without `century_start`, refuse two-digit years in a column that spans two centuries."""
    has_full_year = texts.str.replace(r":.*", "").str.contains("[0-9]{4}").to_numpy()
    if (has_full_year | np.isnan(microseconds)).all() or _get_configured_start(cells):
        return
    first_year = DEFAULT_CENTURY_START
    cells.note(f"Read years of two digits as {first_year} to {first_year + 99} in {{}}.")
    trained = cells.context.trained.get(cells.name)
    if trained and trained.unit is None:  # a model of format version 1, which had no such check
        return
    examples = cells.context.century_examples  # kept across the batches of a file
    for century, mask in ((1900, microseconds < _YEAR_2000), (2000, microseconds >= _YEAR_2000)):
        if not mask.any():
            continue
        examples.setdefault((cells.name, century), cells.first(mask)[1])
        if other := examples.get((cells.name, 2000 if century == 1900 else 1900)):
            hint = (
                "Convert the column to dates first."
                if cells.lines is None
                else f"Set the earliest possible year, such as {setting('century_start', 1930)} "
                "for 1930 to 2029."
            )
            raise UnclearFileError(
                f"{cells.cite(mask)}, and another row has {other!r}. Their years could "
                f"be in one century or in two. {hint}"
            )
