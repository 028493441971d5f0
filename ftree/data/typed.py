"""One column of an open file, given the type that the user, the model or the file calls for."""

from collections.abc import Sequence

import polars as pl
from attrs import evolve

from ftree.data.arrays import create_feature
from ftree.data.context import Context
from ftree.data.convert import as_table
from ftree.data.frames import from_series
from ftree.data.levels import match
from ftree.data.retype import as_feature, check_duration_unit, retype
from ftree.data.sentinels import without_missing
from ftree.data.source import Source
from ftree.data.table import Column, Feature, Level
from ftree.data.texts import from_text
from ftree.data.uniform import to_numpy
from ftree.data.units import FRACTIONS_MESSAGE, may_be_fractions

_NUMERIC_KINDS = ("number", "date", "time")


def infer_column(
    name: str, cells: pl.Series, lines: pl.Series, source: Source, context: Context
) -> Column:
    options, grid = source.options, source.grid
    notation = options.notation(name)
    cells = _decode_cells(name, cells, lines, source, None)
    is_typed = grid.typed and name not in source.partition_values
    given: str | Sequence[Level] | None = (options.types or {}).get(name)
    merges = notation.similar_levels == "merge"
    if is_typed and merges and cells.dtype in (pl.String, pl.Categorical):
        cells, given = cells.cast(pl.String), given or "category"
        notation = evolve(notation, missing=notation.missing or ())
    elif cells.dtype != pl.String or (is_typed and given not in _NUMERIC_KINDS):
        categorical = grid.categoricals.get(source.positions[name])
        column = _as_stored(name, cells, (given or categorical) not in (None, *_NUMERIC_KINDS))
        column = without_missing(column, notation.missing or ())
        if given is not None:
            column = retype(column, given)
        elif categorical == "ordered":
            column = retype(column, column.feature.levels)
        stored = column.feature.notation
        return column.noted(evolve(notation, unit=stored.unit, duration_unit=stored.duration_unit))
    if given is not None and not isinstance(given, str):
        feature = Feature(name, "ordered", given, notation)
        column = from_text(name, cells, feature, notation, context, lines)
        return retype(column, given)
    if declared := grid.declared.get(source.positions[name]):
        # The format has its own word for missing, and its levels are meant as they are.
        notation = evolve(notation, missing=notation.missing or ())
        context = evolve(context, similar_levels=context.similar_levels or "keep")
    column = from_text(name, cells, given or declared, notation, context, lines)
    # A later file may be of another format, so only the user's own words are remembered.
    kept = evolve(column.feature.notation, missing=options.notation(name).missing)
    if grid.is_workbook and source.positions[name] in grid.decoders:
        kept = evolve(kept, from_workbook=True)
    return without_missing(column, notation.missing or ()).noted(kept)


def read_column(
    feature: Feature, cells: pl.Series, lines: pl.Series, source: Source, context: Context
) -> Column:
    """By a known type. Levels that the feature lacks follow its own."""
    notation, trained = source.options.notation(feature.name), feature.notation
    cells = _decode_cells(feature.name, cells, lines, source, feature)
    if notation.missing is None:
        notation = evolve(notation, missing=trained.missing)
    if cells.dtype == pl.String:
        column = from_text(feature.name, cells, feature, notation, context, lines)
    else:
        column = _as_stored(feature.name, cells, feature.has_levels)
        check_duration_unit(column, feature)
    if feature.has_levels and cells.dtype == pl.String:
        return column
    if may_be_fractions(column, feature):
        context.notes.add(FRACTIONS_MESSAGE, feature.name)
    column = without_missing(column, notation.missing or ()).noted(trained)
    if feature.has_levels:
        known = feature.levels
        codes = match(column.feature.levels, known, trained)
        found = zip(column.feature.levels, codes, strict=True)
        feature = evolve(feature, levels=[*known, *(x for x, code in found if code == len(known))])
    similar_levels = notation.similar_levels or trained.similar_levels
    return as_feature(column, feature).noted(evolve(trained, similar_levels=similar_levels))


def _decode_cells(
    name: str, cells: pl.Series, lines: pl.Series, source: Source, feature: Feature | None
) -> pl.Series:
    decode = source.grid.decoders.get(source.positions[name])
    return decode(cells, lines.head(len(cells)), feature) if decode else cells


def _as_stored(name: str, cells: pl.Series, as_levels: bool) -> Column:
    if as_levels:
        return as_table({name: cells}, {name: "category"}).column(name)
    if (dtype := type(cells.dtype)) in (pl.Float64, pl.Float32, pl.Int64):
        return Column(create_feature(name), to_numpy(cells), dtype is pl.Int64)
    return from_series(name, cells)
