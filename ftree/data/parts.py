"""A table that lies in several files or frames: making their types one."""

from collections.abc import Callable, Sequence
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from attrs import asdict, evolve

from ftree.data.levels import add_spellings, likeness, spell
from ftree.data.listing import Listing, list_parts
from ftree.data.listing import is_in_parts as is_in_parts
from ftree.data.options import setting
from ftree.data.retype import as_feature
from ftree.data.table import Column, Feature, Notation, Table
from ftree.errors import FtreeError

_HOLDS = {
    "number": "numbers",
    "date": "dates",
    "time": "times of day",
    "category": "levels",
    "ordered": "ordered levels",
}
_UNIT_NAMES = {"": "plain values", "%": "percentages"}
_MOST_NOTES = 20


class Seen(NamedTuple):
    """A column's type, and the first part that has values in it. Blanks alone fit any type."""

    feature: Feature
    part: str | None
    integer: bool


class NoRowsError(FtreeError):
    """A file has a header alone, which is no fault in a part."""


def files_of(path: str) -> list[Path]:
    return list_parts(path).files


def read_parts(path: str, listing: Listing, read: Callable[[Path], Table]) -> Table:
    """The rows of all the files, in one table."""
    found = {str(file): or_no_rows(read, file, ()) for file in listing.files}
    names = [name for name, table in found.items() if len(table)]
    if not (tables := [found[name] for name in names]):
        raise FtreeError(f"{path}: The files have headers, but no rows.")
    check_names([table.names for table in tables], names)
    notes = few_notes(list(map(notes_in, tables, names)))
    return Table(stacked(tables, names).columns, [*listing.notes, *notes])


def stacked(tables: Sequence[Table], parts: Sequence[str] = ()) -> Table:
    def whole(name: str) -> Column:
        columns = [table.column(name) for table in tables]
        feature, _, integer = agreed(list(map(seen_in, columns, parts or repeat("a part"))))
        values = np.concatenate([as_feature(column, feature).values for column in columns])
        return Column(feature, values, integer)

    return Table(map(whole, tables[0].names))


def or_no_rows(read: Callable[[Any], Table], file: Path | str, names: Sequence[str]) -> Table:
    try:
        return read(file)
    except NoRowsError:
        return Table(Column(Feature(name), np.empty(0)) for name in names)


def notes_in(table: Table, part: str) -> list[str]:
    return [f"In {Path(part).name}: {note}" for note in table.notes]


def few_notes(by_part: Sequence[Sequence[str]]) -> list[str]:
    """Each note once, from the first part that has it, and not too many."""
    notes: dict[str, str] = {}
    for note in (note for each in by_part for note in each):
        notes.setdefault(note.partition(": ")[2], note)
    return list(notes.values())[:_MOST_NOTES]


def check_names(names: Sequence[Sequence[str]], parts: Sequence[str]) -> None:
    for mine, part in zip(names, parts, strict=True):
        if odd := set(mine) ^ set(names[0]):
            has, lacks = (part, parts[0]) if min(odd) in mine else (parts[0], part)
            raise FtreeError(
                f"The parts disagree: {has} has a column {min(odd)!r}, but {lacks} has not. "
                "Give every part the same columns."
            )


def seen_in(column: Column, part: str) -> Seen:
    return Seen(column.feature, None if column.is_blank() else part, column.integer)


def agreed(seen: Sequence[Seen]) -> Seen:
    """The type that a column has in all these parts together."""
    telling = [each for each in seen if each.part is not None or each.feature.levels] or seen
    first = telling[0].feature
    notation = asdict(first.notation)
    for feature, part, _ in telling[1:]:
        opening = f"The parts disagree: {first.name!r} "
        if feature.kind != first.kind or (
            first.kind == "ordered" and not _has_same_order(feature, first)
        ):
            other = "other " * (feature.kind == first.kind) + _HOLDS[feature.kind]
            raise FtreeError(
                f"{opening}holds {_HOLDS[first.kind]} in {telling[0].part}, but {other} in {part}. "
                "Correct one of them, or name the column's type under types."
            )
        for key, value in asdict(feature.notation).items():
            if key in ("spellings", "from_workbook"):
                continue
            if key == "unit" and value is not None and notation[key] not in (None, value):
                units = [_UNIT_NAMES.get(unit, f"{unit}s") for unit in (value, notation[key])]
                raise FtreeError(
                    f"{opening}holds {units[0]} in {part}, but {units[1]} in an earlier part. "
                    "Write all parts alike."
                )
            if value is not None and notation[key] not in (None, value):
                raise FtreeError(
                    f"{opening}has {setting(key, value)} in {part}, but "
                    f"{setting(key, notation[key])} in an earlier part. Write all parts alike."
                )
            notation[key] = notation[key] if value is None else value
    levels: Any = first.levels
    if first.kind == "category" or any(each.feature.levels != levels for each in telling):
        levels = {level for each in telling for level in each.feature.levels}
        if len({isinstance(level, str) for level in levels}) > 1:  # 7 here, and "7" beside "A"
            levels = {each if isinstance(each, str) else spell(each) for each in levels}
        levels = sorted(levels)
    whole = evolve(first, levels=levels, notation=Notation(**notation))
    return Seen(
        _merged(whole, [each.feature for each in telling]),
        next((each.part for each in telling if each.part is not None), None),
        all(each.integer for each in telling),
    )


def _has_same_order(first: Feature, second: Feature) -> bool:
    """Ascending numbers may differ, since a Parquet file stores only those that its rows have."""
    return first == second or all(
        str not in map(type, levels) and list(levels) == sorted(levels)
        for levels in (first.levels, second.levels)
    )


def _merged(whole: Feature, parts: Sequence[Feature]) -> Feature:
    """With all parts' raw spellings. Similar categories are merged to the earliest spelling."""
    texts = [text for part in parts for text in part.notation.spellings]
    if whole.notation.similar_levels == "merge" and whole.kind == "category":
        levels = [level for part in parts for level in part.levels if isinstance(level, str)]
        duplicates = set(levels) - set({likeness(text): text for text in reversed(levels)}.values())
        whole = evolve(whole, levels=[level for level in whole.levels if level not in duplicates])
        texts += duplicates
    return add_spellings(whole, texts)
