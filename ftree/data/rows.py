"""Rows that are not data: empty ones, a repeated header, ragged ones and totals."""

import re
from collections.abc import Mapping

import numpy as np
import polars as pl

from ftree.data.arrays import plain
from ftree.data.formats.grid import LINE, WIDTH, Grid
from ftree.data.notes import Notes
from ftree.data.options import ReadOptions, UnclearFileError, setting
from ftree.data.table import Table

_TOTAL = re.compile(
    r"\W*((grand |sub)?totals?|sum|summe|gesamt|totaal|totale|average|合计|合計|итого)\W*",
    re.IGNORECASE,
)


def tidy(
    frame: pl.DataFrame, grid: Grid, options: ReadOptions, notes: Notes, keep_empty: bool
) -> pl.DataFrame:
    """With `keep_empty`, empty rows stay, so that the others keep their positions."""

    def leave_out(lines: pl.Series, wording: str) -> None:
        nonlocal frame
        if len(lines):
            notes.extend(wording, lines, len(lines), grid.place)
            frame = frame.filter(~pl.col(LINE).is_in(lines.implode()))

    if options.skip_lines:
        asked = frame[LINE].filter(frame[LINE].is_in(options.skip_lines))
        leave_out(asked, "Left out by skip_lines: {}.")
    if grid.typed:
        return frame
    width = len(grid.header)
    if (suspects := _suspects(frame, grid)) is not None:
        empty, repeated = _empty_and_repeated(suspects, grid)
        if keep_empty:
            is_empty = pl.col(LINE).is_in(empty[LINE].implode())
            frame = frame.with_columns(pl.when(is_empty).then(width).otherwise(WIDTH).alias(WIDTH))
        else:
            leave_out(empty[LINE], "Left out as empty: {}.")
        if len(repeated):
            filled = pl.sum_horizontal(~_blank(frame, str(i)) for i in range(width))
            titles = frame.filter(pl.col(LINE).is_in((repeated - 1).implode()), filled == 1)[LINE]
            lines = pl.concat([titles, repeated]).sort() if width > 2 else repeated
            leave_out(lines, "Left out as a repeated header or its title: {}.")
    widths = frame[WIDTH].to_numpy()
    if (widths == width).all() or (width == 1 and (widths <= 1).all()):
        return frame
    # A row may stop short of columns that no row fills.
    filled_to = max((i + 1 for i in range(width) if frame[:, i].count()), default=1)
    least = 0 if options.ragged == "pad" else filled_to
    ragged = frame.filter((widths > width) | (widths < least))
    if len(ragged) and options.ragged != "skip":
        raise _ragged_error(ragged, grid)
    leave_out(ragged[LINE], "Left out for too few or too many cells: {}.")
    short = frame[LINE].filter(frame[WIDTH] < width)
    notes.extend("Ended with blanks, for want of cells: {}.", short, len(short), grid.place)
    return frame


def _blank(frame: pl.DataFrame, name: str) -> pl.Expr:
    if frame[name].dtype != pl.String:
        return pl.col(name).is_null()
    return pl.col(name).str.strip_chars().fill_null("") == ""


def _suspects(frame: pl.DataFrame, grid: Grid) -> pl.DataFrame | None:
    """The rows, if any, that begin as an empty row or the header does."""
    columns = map(frame.to_series, range(len(grid.header)))
    if any(not each.has_nulls() and each.dtype != pl.String for each in columns):
        return None  # every row holds a number
    at, name = next((at, name) for at, name in enumerate(grid.header) if name)
    first = frame.to_series(at).cast(pl.String).str.strip_chars()
    if not (first.has_nulls() or (first == "").any() or (first == name).any()):
        return None
    return frame.filter(first.fill_null("").is_in(["", name]))


def _empty_and_repeated(suspects: pl.DataFrame, grid: Grid) -> tuple[pl.DataFrame, pl.Series]:
    named = {str(i): name for i, name in enumerate(grid.header) if name}
    blank = pl.all_horizontal(_blank(suspects, key) for key in named)
    same = pl.all_horizontal(
        pl.col(key).cast(pl.String).str.strip_chars() == name for key, name in named.items()
    )
    # In a narrow file, a row that looks like the header may well be data.
    repeated = suspects.filter(same)[LINE].head(len(suspects) if len(named) > 1 else 0)
    return suspects.filter(blank, pl.col(WIDTH) <= len(grid.header)), repeated


def _ragged_error(ragged: pl.DataFrame, grid: Grid) -> UnclearFileError:
    line, count, width = ragged[LINE][0], ragged[WIDTH][0], len(grid.header)
    others = f", and {len(ragged) - 1:,} more differ from it too" if len(ragged) > 1 else ""
    cure = f"Mend the file, or leave such rows out with {setting('ragged', 'skip')}."
    if count < width:
        cure += ' If only the last cells are absent, use "pad".'
    elif "" in grid.header[1:]:
        cure = (
            "The header has empty cells, as merged cells leave them. Name each column in one row."
        )
    elif grid.separator:
        cure += f" A value that holds {grid.separator!r} must stand in quotes."
    return UnclearFileError(
        f"{grid.place.title()} {line} has {count} cell{'s' * (count != 1)}, but the header has "
        f"{width}{others}. {cure}"
    )


def labelled_as_totals(columns: Mapping[str, pl.Series]) -> bool:
    """Does the last row begin with a word such as "Total", which no other row has there?"""
    for cells in columns.values():
        if len(cells) > 2 and (last := plain(cells[-1])) is not None and str(last).strip():
            return bool(_TOTAL.fullmatch(str(last))) and (cells == last).sum() == 1
    return False


@np.errstate(all="ignore")
def ends_in_sums(table: Table) -> bool:
    """Is each number in the last row the sum of those above it, by more than chance?"""
    summed = 0
    for column in table.columns:
        if column.feature.kind == "number" and not np.isnan(last := column.values[-1]):
            above = column.values[:-1]
            if not np.isclose(np.nansum(above), last, rtol=1e-6, atol=0):
                return False
            summed += int(np.count_nonzero(np.nan_to_num(above)) > 2)
    return summed + any(column.take(slice(-1, None)).blanks()[0] for column in table.columns) > 1


def totals_error(place: str, line: int) -> UnclearFileError:
    return UnclearFileError(
        f"The last row, {place} {line}, looks like totals. Leave it out with "
        f'{setting("totals", "skip")}, or use "keep" if it is data.'
    )
