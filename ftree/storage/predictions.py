"""A file's rows with a model's predictions, as one frame for each batch that is read."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from ftree.core.predict import apply, estimates, reached
from ftree.core.tree import Model, Tree, arrays_of
from ftree.data.batches import read_batches
from ftree.data.table import Array, Column, Feature, Table
from ftree.data.validation import InputDiagnostics, ValidatedTable, validate_features
from ftree.errors import FtreeError, warn
from ftree.export.columns import (
    leaf_names,
    of_one_type,
    prediction_names,
    probability_names,
    unused,
)
from ftree.storage.atomic import FilePath

_FRAME_CELLS = 4_000_000  # a forest's leaves, or many classes, make a row far wider than it came in


def prediction_frames(
    model: Model,
    path: FilePath,
    keep: Sequence[str],
    probabilities: bool,
    leaves: bool,
    options: Mapping[str, Any],
) -> Iterator[pl.DataFrame]:
    """Kept columns, predictions, probabilities and leaves. Notes come as warnings at the end."""
    if probabilities and not model.classes:
        raise FtreeError(
            "This model predicts numbers, which have no probabilities. Don't ask for them."
        )
    names = (
        prediction_names(model)
        + probability_names(model) * probabilities
        + leaf_names(model) * leaves
    )
    keep = list(dict.fromkeys(keep))
    header = _distinct(keep, names)
    labels = [pl.Series(of_one_type(each)) for each in model.output_classes]
    size = _FRAME_CELLS // (len(header) + len(probability_names(model))) + 1
    diagnostics = InputDiagnostics()
    empty_count = all_missing_count = 0
    for batch in read_batches(path, model.used_features, keep, **options):
        table, batch_diagnostics = validate_features(batch.table, model.used_features)
        batch_diagnostics.row_count = batch.rows - int(batch.empty_mask.sum())
        diagnostics.update(batch_diagnostics)
        empty_count += int(batch.empty_mask.sum())
        all_missing_count += _count_all_missing(table, ~batch.empty_mask)
        if not model.used_features:  # any column tells the model the row count
            table = ValidatedTable([Column(Feature(""), np.zeros(batch.rows))])
        for first in range(0, max(batch.rows, 1), size):
            rows = slice(first, first + size)
            answers = _answers(model, table.take(rows), labels, probabilities, leaves)
            frame = pl.DataFrame(dict(zip(header, [*batch.kept[rows], *answers], strict=True)))
            if batch.empty_mask[rows].any():
                frame = frame.select(pl.when(pl.Series(~batch.empty_mask[rows])).then(pl.all()))
            yield frame
        for note in batch.table.notes:
            warn(note)
    if empty_count:
        warn(f"Empty rows got an empty output row, and no prediction: {empty_count:,} in all.")
    if all_missing_count:
        warn(
            f"{all_missing_count:,} of {diagnostics.row_count:,} rows had no value in any column "
            "that the model asks about. Their predictions follow the routes for missing values."
        )
    diagnostics.warn()


def _answers(
    model: Model, table: Table, labels: Sequence[pl.Series], probabilities: bool, leaves: bool
) -> list[pl.Series | Array]:
    if isinstance(model, Tree):
        arrays, ends = arrays_of(model), reached(model, table)
        estimate = arrays.estimate[ends] if probabilities or not labels else np.empty((0, 0))
        codes, numbers = arrays.label[ends], arrays.first_leaf[ends, None] if leaves else None
    else:
        estimate = estimates(model, table)
        codes = model.objective.decide(estimate, model.output_classes)
        numbers = apply(model, table) if leaves else None
    return [
        *(each.gather(column) for each, column in zip(labels, codes.T, strict=True)),
        *(estimate.T if probabilities or not labels else ()),
        *(() if numbers is None else numbers.T),
    ]


def _distinct(kept: Sequence[str], results: Sequence[str]) -> list[str]:
    """The header. Results keep their names, and a kept column of the same name gives way."""
    header = [*kept, *results]
    seen = set()
    for at in [*range(len(kept), len(header)), *range(len(kept))]:
        if header[at] in seen:
            header[at] = unused(header[at], header)
        seen.add(header[at])
    return header


def _count_all_missing(table: Table, row_mask: Array) -> int:
    for column in table.columns:
        if row_mask.any():
            row_mask = row_mask & column.blanks()
    return int(row_mask.sum()) if table.columns else 0
