"""Files to tables, by inferred types or by those of a training table."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from attrs import evolve

from ftree.data.fork_guard import check_polars_threads
from ftree.data.listing import is_in_parts, list_parts
from ftree.data.options import ReadOptions, with_keywords
from ftree.data.parts import read_parts
from ftree.data.source import Source, open_source
from ftree.data.table import Feature, Table
from ftree.data.whole import read_whole
from ftree.errors import FtreeError
from ftree.rules import parse

type FilePath = str | os.PathLike[str]
type Names = str | Iterable[str] | None


def read_table(
    path: FilePath, *, target: Names = None, only: Names = None, named: Names = None, **options: Any
) -> Table:
    """Read a CSV, TSV, Parquet, Excel or ARFF file, or a folder or glob of them. See `notes`.

    `target` tells which row is the header, and which columns hold labels. With `only`, just those
    columns and the target are read. A name in any argument, or in `named`, finds its column
    whatever the letter case. `options` are those of `ReadOptions`.
    """
    settings, targets = parse(ReadOptions, options), _names(target)
    if _has_parts(path):
        listing = list_parts(os.fspath(path))
        given: dict[str, Any] = {
            "target": targets,
            "only": only and _names(only),
            "named": [*_names(named), *listing.partition_keys],
        }
        table = read_parts(os.fspath(path), listing, partial(read_table, **given, **options))
        return evolve(table, file_layout=settings.file_layout)
    with name_file_in_errors(path) as file:
        source = open_source(file, targets, [*_names(only), *_names(named)], settings)
        source.require([*targets, *_names(only)])
        source.require(settings.drop, "dataset.drop: ")
        source.require(list(settings.types or ()), "dataset.types: ")
        if isinstance(settings.missing, Mapping):
            source.require(list(settings.missing), "dataset.missing: ")
        if dropped := [name for name in targets if name in settings.drop]:
            raise FtreeError(f"{dropped[0]!r} is the target. Take it out of dataset.drop.")
        chosen = {*(source.positions if only is None else _names(only)), *targets}
        chosen.difference_update(settings.drop)
        names = [name for name in source.positions if name in chosen]
        table = read_whole(source, dict.fromkeys(names), targets)
    return evolve(table, file_layout=settings.file_layout)


def read_like(path: FilePath, features: Sequence[Feature], **options: Any) -> Table:
    """Read a test file by the training file's types. New levels follow each feature's own."""
    if _has_parts(path):
        read = partial(read_like, features=features, **options)
        return read_parts(os.fspath(path), list_parts(os.fspath(path)), read)
    with name_file_in_errors(path) as file:
        source = open_for_features(file, features, (), options)
        return read_whole(source, {feature.name: feature for feature in features}, ())


def read_names(
    path: FilePath, *, target: Names = None, named: Names = None, **options: Any
) -> tuple[str, ...]:
    """The names in a file's header, with those in `drop`."""
    settings = parse(ReadOptions, options)
    if _has_parts(path):
        listing = list_parts(os.fspath(path))
        path, named = listing.files[0], [*_names(named), *listing.partition_keys]
    with name_file_in_errors(path) as file:
        return tuple(open_source(file, _names(target), _names(named), settings).positions)


def _has_parts(path: FilePath) -> bool:
    return isinstance(path, str | os.PathLike) and is_in_parts(os.fspath(path))


def _names(given: Names) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())


@contextmanager
def name_file_in_errors(path: FilePath) -> Iterator[Path]:
    """Put the file's name in front of each message."""
    if not isinstance(path, str | os.PathLike):
        raise FtreeError(f"The path must be text or a Path, not a {type(path).__name__}.")
    check_polars_threads()
    try:
        yield Path(path).expanduser()
    except FtreeError as error:
        raise type(error)(f"{path}: {with_keywords(str(error))}") from None
    except OSError as error:
        raise FtreeError(f"{path}: The file can't be read: {error.strerror or error}.") from None


def open_for_features(
    path: Path, features: Sequence[Feature], keep: Sequence[str], options: Mapping[str, Any]
) -> Source:
    names = [feature.name for feature in features]
    source = open_source(path, [*names, *keep], (), parse(ReadOptions, options))
    source.require([*names, *keep])
    grid = source.grid
    comma_indices = {
        source.positions[each.name] for each in features if each.notation.decimal == ","
    }
    if comma_indices and grid.separator and not grid.declared and source.options.decimal is None:
        # The training file wrote 3500 as 3.500, so such text must not be parsed as a plain float.
        grid = evolve(grid, plain_points=False, numeric=grid.numeric - comma_indices)
    return evolve(source, grid=grid)
