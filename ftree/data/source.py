"""An open file: its columns by name, and its rows without those that are not data."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

import polars as pl
from attrs import field, frozen

from ftree.data.formats.arff import open_arff
from ftree.data.formats.delimited import open_delimited
from ftree.data.formats.grid import LINE, Grid
from ftree.data.formats.header import NO_HEADER, fold
from ftree.data.formats.text import COMPRESSED
from ftree.data.listing import parse_partitions
from ftree.data.notes import Notes
from ftree.data.options import ReadOptions, UnclearFileError
from ftree.data.rows import tidy
from ftree.errors import FtreeError, suggest

_SHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_UNREAD = (".json", ".jsonl", ".zip", ".zst", ".feather", ".arrow", ".pkl", ".sav", ".dta")


@frozen(eq=False)
class Source:
    """`positions` has each named column's place in the grid, under the user's spelling of it.

    The columns of `partition_values`, which come from the file's path, follow the grid's own.
    """

    grid: Grid
    positions: Mapping[str, int]
    options: ReadOptions
    partition_values: Mapping[str, str | None] = field(factory=dict)

    def require(self, names: Sequence[str], key: str = "") -> None:
        absent = [name for name in dict.fromkeys(names) if name not in self.positions]
        if not absent:
            return
        listed = ", ".join(map(repr, absent[:12])) + (" and more" if len(absent) > 12 else "")
        message = f"{key}There is no column {listed}. {suggest(absent[0], self.positions)}"
        if message.endswith("?") or self.grid.typed or self.grid.declared or self.options.columns:
            raise FtreeError(message)
        raise FtreeError(f"{message} {NO_HEADER}" if len(absent) == len(names) else message)

    def parts(
        self, numbers: Collection[str], notes: Notes, keep_empty: bool = False
    ) -> Iterator[tuple[dict[str, pl.Series], pl.Series]]:
        """Each part's columns by name, and its line numbers. Text of `numbers` may come parsed."""
        parsed = self.grid.numeric & {self.positions[name] for name in numbers}
        for part in self.grid.parts(parsed):
            frame = tidy(part, self.grid, self.options, notes, keep_empty)
            columns = frame.get_columns()
            columns[len(self.grid.header) :] = [
                pl.repeat(value, frame.height, dtype=pl.String, eager=True)
                for value in self.partition_values.values()
            ]
            for i, name in enumerate(self.grid.header):
                if not name and columns[i].null_count() < frame.height:
                    notes.add("Left out for having no name in the header: {}.", i + 1, "column")
            yield {name: columns[i] for name, i in self.positions.items()}, frame[LINE]


def open_source(
    path: Path, wanted: Sequence[str], named: Sequence[str], options: ReadOptions
) -> Source:
    """`wanted` names tell which row is the header. Their spelling, and that of `named`, wins.

    A directory such as `region=North` in `path` adds a column only if those have `region`, or
    `region=`, which keeps the user's spelling.
    """
    by_column = options.missing if isinstance(options.missing, Mapping) else ()
    given = dict.fromkeys([*wanted, *named, *options.drop, *(options.types or ()), *by_column])
    grid = _open_grid(path, wanted, given, options)
    names = list(grid.header)
    for name, count in Counter(filter(None, names)).most_common(1):
        if count > 1:
            first = names.index(name)
            raise UnclearFileError(
                f"Columns {first + 1} and {names.index(name, first + 1) + 1} are both named "
                f"{name!r}. Rename one. {'' if options.columns else NO_HEADER}".strip()
            )
    partitions = parse_partitions(path.absolute())
    if partitions:
        absent = {fold(name.removesuffix("=")) for name in given}.difference(map(fold, names))
        partitions = {name: value for name, value in partitions.items() if fold(name) in absent}
        names += partitions
    for name in [name for name in given if name not in names]:
        alike = [
            i for i, each in enumerate(names) if each not in given and fold(each) == fold(name)
        ]
        if len(alike) == 1:
            names[alike[0]] = name
    partitions = dict(zip(names[len(grid.header) :], partitions.values(), strict=True))
    return Source(grid, {name: i for i, name in enumerate(names) if name}, options, partitions)


def _open_grid(
    path: Path, wanted: Sequence[str], named: Collection[str], options: ReadOptions
) -> Grid:
    if not path.is_file():
        if path.exists():
            raise FtreeError("This is a folder or a stream. Name a file.")
        near = suggest(path.name, (each.name for each in path.parent.glob("*")))
        raise FtreeError(f"There is no such file. {near if near.endswith('?') else ''}".strip())
    suffix = path.suffix.lower()
    if suffix in COMPRESSED:
        suffix = Path(path.stem).suffix.lower()
    if suffix in _SHEETS:
        from ftree.data.formats.workbook.sheets import open_workbook  # loads calamine

        return open_workbook(path, wanted, options)
    if options.sheet is not None:
        raise FtreeError("dataset.sheet is set, but this is not a workbook. Remove that key.")
    if suffix in _UNREAD:
        raise FtreeError("ftree reads CSV, TSV, Parquet, Excel and ARFF. Save it as one of them.")
    if suffix in (".parquet", ".pq"):
        from ftree.data.formats.parquet import open_parquet  # loads pyarrow

        return open_parquet(path)
    if suffix == ".arff":
        return open_arff(path, named, options)
    return open_delimited(path, wanted, options)
