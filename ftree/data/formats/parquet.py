"""Parquet, whose columns keep their own types, with those that only pandas' metadata declares.

pyarrow reads the file: polars drops the order of categories, and rejects zones such as +05:30.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from ftree.data.formats.grid import BATCH_ROWS, Decoder, Grid, numbered
from ftree.data.notes import Notes
from ftree.data.periods import PERIOD_EXTENSION
from ftree.data.table import Feature
from ftree.errors import FtreeError


@contextmanager
def _open_file(path: Path) -> Iterator[Any]:
    with path.open("rb") as file:
        try:
            # In nanoseconds, the default unit, INT96 timestamps overflow outside 1677 to 2262.
            yield pq.ParquetFile(file, coerce_int96_timestamp_unit="us")
        except (OSError, pa.ArrowException, pl.exceptions.PolarsError) as error:
            cause = str(error).splitlines()[0]
            message = f"This is not a whole Parquet file ({cause}). Save it again."
            raise FtreeError(message) from None


def open_parquet(path: Path) -> Grid:
    with _open_file(path) as file:
        stored_schema = file.schema_arrow
        schema = pa.schema(
            field.with_name(str(index)).with_type(_get_supported_type(field.type))
            for index, field in enumerate(stored_schema)
        )
        empty_frame = pl.DataFrame(pa.Table.from_batches([], schema))  # empty_table imports pandas
        interval_columns = {leaf.path for leaf in file.schema if leaf.converted_type == "INTERVAL"}
        enum_casts = [
            pl.col(name).cast(_read_enum(file, field.name))
            for field, (name, dtype) in zip(stored_schema, empty_frame.schema.items(), strict=True)
            if dtype == pl.Categorical and field.type.ordered
        ]

    def parts(_: Collection[int]) -> Iterator[pl.DataFrame]:
        row = 1
        with _open_file(path) as file:
            for batch in file.iter_batches(BATCH_ROWS):
                frame = pl.DataFrame(batch.rename_columns(schema.names).cast(schema))
                yield numbered(frame.with_columns(enum_casts) if enum_casts else frame, row)
                row += frame.height
        if row == 1:
            yield numbered(empty_frame.clone(), row)

    decoders: dict[int, Decoder] = {}
    for index, (field, dtype) in enumerate(zip(stored_schema, empty_frame.dtypes, strict=True)):
        if isinstance(dtype, pl.Extension) and dtype.ext_name() == PERIOD_EXTENSION:
            decoders[index] = _decode_periods
        elif pa.types.is_decimal256(field.type):
            decoders[index] = lambda cells, *_: cells.cast(pl.Float64)
        elif field.name in interval_columns:
            decoders[index] = partial(_reject_intervals, field.name)
    categoricals, notes = _get_pandas_categoricals(stored_schema)
    # pandas stores a frame's index under this name.
    names = ["" if name.startswith("__index_level_") else name for name in stored_schema.names]
    return Grid(
        names, parts, "row", categoricals=categoricals, decoders=decoders, typed=True, notes=notes
    )


def _get_supported_type(dtype: Any) -> Any:
    """A type that polars supports, with the same values. Timestamps are stored in UTC."""
    if pa.types.is_timestamp(dtype) and dtype.tz and "/" not in dtype.tz:
        return pa.timestamp(dtype.unit, "UTC")
    if pa.types.is_decimal256(dtype):
        return pa.string()
    if pa.types.is_struct(dtype):
        return pa.struct([field.with_type(_get_supported_type(field.type)) for field in dtype])
    if pa.types.is_list(dtype) or pa.types.is_large_list(dtype):
        return pa.large_list(_get_supported_type(dtype.value_type))
    return dtype


def _read_enum(file: Any, name: str) -> pl.Enum:
    """The categories of an ordered column, which each row group stores as its dictionary."""
    categories: dict[str, None] = {}
    for batch in file.iter_batches(BATCH_ROWS, columns=[name]):
        categories |= dict.fromkeys(batch.column(0).dictionary.to_pylist())
    return pl.Enum(list(categories))


def _get_pandas_categoricals(schema: Any) -> tuple[dict[int, str], list[str]]:
    """The kind of each categorical that is stored as plain values, as all but text are."""
    entries = (schema.pandas_metadata or {}).get("columns", ())
    is_ordered = {
        entry.get("field_name", entry["name"]): entry["metadata"]["ordered"]
        for entry in entries
        if entry["pandas_type"] == "categorical"
    }
    kinds, notes = {}, Notes()
    for index, field in enumerate(schema):
        if field.name in is_ordered and not pa.types.is_dictionary(field.type):
            kinds[index] = "ordered" if is_ordered[field.name] else "category"
            if is_ordered[field.name]:
                notes.add(
                    "The file doesn't store the order of the categories in {}, so they are in "
                    "ascending order. For another, list them under dataset.types.",
                    field.name,
                )
    return kinds, notes.sentences()


def _decode_periods(cells: pl.Series, _: pl.Series, feature: Feature | None) -> pl.Series:
    """A model of format version 1 was trained on the periods' ordinals."""
    if feature is None or feature.kind == "date" or str in map(type, feature.levels):
        return cells
    return cells.ext.storage()


def _reject_intervals(name: str, *_: object) -> pl.Series:
    raise FtreeError(
        f"Column {name!r} holds intervals, whose months have no fixed length. Convert them to "
        "seconds or days, or drop the column."
    )
