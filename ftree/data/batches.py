"""A file to predict on, read in batches by a model's types and its training file's layout."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl
from attrs import asdict, evolve, frozen

from ftree.data.formats.header import hits
from ftree.data.notes import Notes
from ftree.data.options import UnclearFileError
from ftree.data.read import FilePath, name_file_in_errors, open_for_features
from ftree.data.source import Source
from ftree.data.table import Array, Feature, FileLayout, Table
from ftree.data.typed import read_column
from ftree.data.whole import context_of
from ftree.errors import FtreeError


@frozen(eq=False)
class Batch:
    """Some rows: the features as `read_like` gives them, and the kept columns as written.

    `empty_mask` marks the lines with no value in any column, which are positions and not data.
    """

    table: Table
    kept: pl.DataFrame
    empty_mask: Array

    @property
    def rows(self) -> int:
        return len(self.empty_mask)

    def take(self, rows: slice) -> "Batch":
        return Batch(self.table.take(rows), self.kept[rows], self.empty_mask[rows])


def read_batches(
    path: FilePath, features: Sequence[Feature], keep: Sequence[str] = (), **options: Any
) -> Iterator[Batch]:
    """The rows in order, up to the last that isn't empty. The last batch holds the notes."""
    with name_file_in_errors(path) as file:
        source = open_for_features(file, features, keep, options)
        context = context_of(source, features, ())
        floats = [each.name for each in features if each.kind == "number" and each.name not in keep]
        trailing_batches: list[Batch] = []  # empty rows, which count only if data follows them
        parts = source.parts(floats, context.notes, keep_empty=True)
        part = next(parts, None)
        while part is not None:
            (cells, lines), part = part, next(parts, None)
            columns = [
                read_column(each, cells[each.name], lines, source, context) for each in features
            ]
            notes = [*source.grid.notes, *context.notes.sentences()] if part is None else []
            kept = pl.DataFrame({name: cells[name] for name in keep})
            batch = Batch(Table(columns, notes), kept, _find_empty_rows(source, cells, len(lines)))
            data_count = len(np.trim_zeros(~batch.empty_mask, "b"))
            if data_count:
                yield from (_mark_inner_rows(source, each) for each in trailing_batches)
                trailing_batches.clear()
            yield _mark_inner_rows(source, batch.take(slice(data_count)))
            if data_count < batch.rows:
                trailing_batches.append(batch.take(slice(data_count, None)))


def _find_empty_rows(source: Source, cells: Mapping[str, pl.Series], row_count: int) -> Array:
    """In a format with types of its own, a row of missing values was written on purpose."""
    mask = np.full(row_count, not (source.grid.typed or source.grid.declared))
    for name, column in cells.items():
        if name in source.partition_values or not mask.any():
            continue
        is_text = column.dtype == pl.String
        is_blank = column.str.strip_chars().fill_null("") == "" if is_text else column.is_null()
        mask &= is_blank.to_numpy()
    return mask


def _mark_inner_rows(source: Source, batch: Batch) -> Batch:
    """In a file of one column, an empty line is the only way to write a missing value."""
    has_one_column = len(source.grid.header) == 1
    return evolve(batch, empty_mask=np.zeros(batch.rows, bool)) if has_one_column else batch


def resolve_read_options(
    path: FilePath, features: Sequence[Feature], layout: FileLayout, options: Mapping[str, Any]
) -> dict[str, Any]:
    """`options`, and as few of the training file's as this file needs.

    The training file's `sheet` and `quoting` apply whenever they can, since a file read without
    them may give other values and no error.
    """
    remembered = {
        key: value
        for key, value in asdict(layout, recurse=False).items()
        if value is not None and key not in options
    }
    if not remembered:
        return dict(options)
    subsets = [
        keys for size in range(len(remembered) + 1) for keys in combinations(remembered, size)
    ]
    # With no column to look for, any options would do, so the training file's come first.
    preferred_keys = {"sheet", "quoting"} if features else set(remembered)
    subsets.sort(key=lambda keys: -len(preferred_keys.intersection(keys)))
    errors = {}
    for keys in subsets:
        candidate = {key: remembered[key] for key in keys} | dict(options)
        try:
            _check_readable(path, features, candidate, layout)
        except FtreeError as error:
            errors[keys] = error
        else:
            return candidate
    # An error that asks for an option is beside the point if one of the model's answered it.
    by_size = [errors[keys] for keys in sorted(errors, key=len) if "sheet" not in keys]
    raise next((error for error in by_size if not isinstance(error, UnclearFileError)), by_size[0])


def _check_readable(
    path: FilePath, features: Sequence[Feature], options: Mapping[str, Any], layout: FileLayout
) -> None:
    with name_file_in_errors(path) as file:
        source = open_for_features(file, features, (), options)
        for index, (cells, lines) in enumerate(source.parts((), Notes(), keep_empty=True)):
            if index == 0 and len(lines) and options.get("columns") == layout.columns is not None:
                first_row = [str(column[0]) for column in cells.values()]
                if 2 * hits(first_row, layout.columns) >= len(first_row):
                    raise UnclearFileError("The first row is a header, and not data.")
            if layout.encoding is None and layout.quoting is None:  # the rest shows at the start
                break
