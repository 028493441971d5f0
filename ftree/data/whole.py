"""All rows of an open file as one table."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import polars as pl
from attrs import evolve

from ftree.data.context import Context
from ftree.data.joining import join_parts
from ftree.data.notes import Notes
from ftree.data.options import UnclearFileError, setting
from ftree.data.parts import NoRowsError
from ftree.data.rows import ends_in_sums, labelled_as_totals, totals_error
from ftree.data.sentinels import find_target_codes, likely_sentinels
from ftree.data.source import Source
from ftree.data.table import Column, Feature, Table
from ftree.data.typed import infer_column, read_column
from ftree.threads import thread_map

_ROWS_FOR_THREADS = 20_000


def context_of(source: Source, features: Iterable[Feature], targets: Sequence[str]) -> Context:
    return Context(
        place=source.grid.place,
        separator=source.grid.separator,
        plain_points=source.grid.plain_points,
        whole_file=lambda: (cells for cells, _ in source.parts((), Notes(), keep_empty=True)),
        targets=targets,
        trained={feature.name: feature.notation for feature in features},
        similar_levels=source.options.similar_levels,
    )


def read_whole(
    source: Source, features: Mapping[str, Feature | None], targets: Sequence[str]
) -> Table:
    options, place = source.options, source.grid.place
    types = {**(options.types or {}), **{k: f.kind for k, f in features.items() if f}}
    numbers = [name for name in features if types.get(name, "number") == "number"]
    context = context_of(source, filter(None, features.values()), targets)
    cells, lines, context.notes = join_parts(source, numbers)
    if lines.is_empty():
        raise NoRowsError("The file has a header, but no rows.")
    n_lines, last_line = len(lines), lines[-1]
    check_totals = options.totals != "keep" and not (source.grid.typed or source.grid.declared)

    def read(rows: int) -> Table:
        if rows < n_lines and options.totals is None:
            raise totals_error(place, last_line)
        if rows < n_lines:
            context.notes.add("Left out as totals: {}.", last_line, place)

        def typed(name: str, own: Context) -> Column:
            part = cells[name] if rows == n_lines else cells[name].head(rows)
            if feature := features[name]:
                return read_column(feature, part, lines, source, own)
            return infer_column(name, part, lines, source, own)

        if rows <= _ROWS_FOR_THREADS:
            return Table(typed(name, context) for name in features)
        # Each column has notes of its own, so that their order doesn't depend on the threads.
        contexts = {name: evolve(context, notes=Notes()) for name in features}
        with thread_map(None) as each_of:
            table = Table(each_of(lambda pair: typed(*pair), contexts.items()))
        for own in contexts.values():
            context.notes.update(own.notes)
        return table

    table = read(n_lines - (check_totals and labelled_as_totals(cells)))
    if check_totals and len(table) == n_lines and ends_in_sums(table):
        table = read(n_lines - 1)
    for column in table.columns:
        if column.is_blank():
            context.notes.add("There are no values in {}.", column.name)
        elif column.feature.notation.missing is None and not source.grid.declared:
            if column.name in targets and (codes := find_target_codes(column)):
                raise _create_target_code_error(column, codes, place, lines)
            for number in likely_sentinels(column):
                context.notes.add(
                    f"{number} lies far from the other values in {{}}. If it means missing, set "
                    f"{setting('missing', [number])}.",
                    column.name,
                )
    return Table(table.columns, [*source.grid.notes, *context.notes.sentences()])


def _create_target_code_error(
    column: Column, codes: list[float], line_noun: str, lines: pl.Series
) -> UnclearFileError:
    mask = np.isin(column.values, codes)
    row = int(mask.argmax())
    other_rows = (
        f"as {mask.sum():,} rows do"
        if len(codes) == 1
        else f"where {mask.sum():,} rows have one of {codes}"
    )
    return UnclearFileError(
        f"{line_noun.title()} {lines[row]} has {column.values[row]:.15g} in the target "
        f"{column.name!r}, {f'{other_rows}, ' if mask.sum() > 1 else ''}far from its other values. "
        f"If it means missing, set {setting('missing', codes)}; if it is a real value, set "
        f"{setting('missing', {column.name: []})}."
    )
