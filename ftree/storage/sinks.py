"""Frames, one after another, into one CSV or Parquet file. No more than a few are held at once."""

import gzip
import io
import warnings
from collections.abc import Buffer, Iterable, Iterator
from itertools import chain, takewhile
from typing import Any, BinaryIO

import polars as pl
from polars.io.plugins import register_io_source

from ftree.errors import FtreeError, FtreeWarning
from ftree.render.words import safe
from ftree.threads import abandoned, aside

_UNWRITABLE = (".xlsx", ".xls", ".ods", ".json", ".arff", ".feather", ".zip", ".parquet.gz")
_STARTS_A_FORMULA = r"^\s*[-+=@\x{FF0B}\x{FF0D}\x{FF1D}\x{FF20}]"
# A signed number as people write one, or signs with nothing to work on.
_HARMLESS = r"(?i)^\s*([-+][\d.,'\s\p{Sc}]+(e[-+]?\d+)?\s*%?|[-+]inf(inity)?|[-+=@/<>\s]+)\s*$"


def write_frames(
    frames: Iterator[pl.DataFrame], file: BinaryIO, file_name: str, is_terminal: bool
) -> None:
    """Write in the format that `file_name` indicates. There must be one frame at least."""
    name = file_name.lower()
    separator = "\t" if name.removesuffix(".gz").endswith(".tsv") else ","
    if name.endswith(_UNWRITABLE):
        raise FtreeError(
            f"Can't write {file_name} in that format. End its name in .csv or .parquet."
        )
    if is_terminal:
        _write_csv(frames, file, separator, escape=True)
    elif name.endswith((".parquet", ".pq")):
        _write_parquet(frames, file)
    elif name.endswith(".gz"):
        with gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0) as packed:
            _write_csv(frames, packed, separator)
    else:
        _write_csv(frames, file, separator)


def _write_csv(
    frames: Iterable[pl.DataFrame],
    file: BinaryIO | gzip.GzipFile,
    separator: str,
    escape: bool = False,
) -> None:
    """Text that a spreadsheet would take for a formula gets an apostrophe in front.

    With `escape`, control characters, which a terminal would interpret, are written as `\\x1b`.
    """
    n_guarded = 0
    for number, frame in enumerate(frames):
        columns = [_guarded(_flat(column)) for column in frame]
        n_guarded += sum(count for _, count in columns)
        if number == 0:  # as a row of its own, since two guarded names may come out the same
            names, count = _guarded(pl.Series(frame.columns))
            n_guarded += count
            file.write(_rows(names.to_frame().transpose(), separator, escape))
        file.write(_rows(pl.DataFrame([column for column, _ in columns]), separator, escape))
    file.flush()
    if n_guarded:
        warnings.warn(
            f"Text that a spreadsheet would run as a formula got a leading ' in {n_guarded:,} "
            f"cell{'s' * (n_guarded > 1)}. To have it unchanged, write a .parquet file.",
            FtreeWarning,
            stacklevel=2,
        )


class _ErrorRecordingWriter(io.BytesIO):
    """Forwards writes to `file`. polars would report a full disk as an invalid Parquet file."""

    def __init__(self, file: BinaryIO, errors: list[BaseException]) -> None:
        self._file = file
        self._errors = errors

    def write(self, data: Buffer, /) -> int:
        try:
            return self._file.write(data)
        except OSError as error:
            self._errors.append(error)
            raise


def _write_parquet(frames: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    first = next(frames)
    errors: list[BaseException] = []  # polars would raise them as errors of its own

    def run_sink() -> None:
        is_cancelled = abandoned()

        def read_frames(*_: Any) -> Iterator[pl.DataFrame]:
            try:
                yield from takewhile(lambda _: not is_cancelled[0], chain([first], frames))
            except BaseException as error:
                errors.append(error)

        source = register_io_source(read_frames, schema=first.schema)
        source.sink_parquet(_ErrorRecordingWriter(file, errors))

    try:
        aside(run_sink)  # the main thread must stay in Python to handle SIGTERM
    except pl.exceptions.PolarsError, OSError:
        if not errors:
            raise
    if errors:
        raise errors[0]


def _flat(column: pl.Series) -> pl.Series:
    """The column in a type that CSV can hold, with all that is text as plain strings."""
    if isinstance(column.dtype, pl.Categorical | pl.Enum):
        return column.cast(pl.String)
    if column.dtype == pl.Boolean:  # as the tree and the probabilities' names spell them
        return column.replace_strict([False, True], ["False", "True"], return_dtype=pl.String)
    if isinstance(column.dtype, pl.Duration):
        return column.dt.to_string()
    if column.dtype.is_nested() or column.dtype == pl.Binary:
        raise FtreeError(
            f"CSV can't hold column {column.name!r}, which is of type {column.dtype}. "
            "Write Parquet, or don't keep that column."
        )
    return column


def _guarded(column: pl.Series) -> tuple[pl.Series, int]:
    if column.dtype != pl.String:
        return column, 0
    risky = column.str.contains(_STARTS_A_FORMULA).fill_null(False)
    if not risky.any():
        return column, 0
    risky &= ~column.str.contains(_HARMLESS)
    return ("'" + column).zip_with(risky, column).alias(column.name), int(risky.sum())


def _rows(frame: pl.DataFrame, separator: str, escape: bool) -> bytes:
    if escape:
        frame = frame.with_columns(pl.col(pl.String).map_elements(safe, return_dtype=pl.String))
    buffer = io.BytesIO()
    frame.write_csv(buffer, include_header=False, separator=separator)
    return buffer.getvalue()
