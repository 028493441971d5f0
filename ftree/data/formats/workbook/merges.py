"""Merged cells, whose value a workbook stores only in the top left one."""

from collections.abc import Sequence
from typing import NamedTuple

from ftree.data.formats.grid import Record, extent, is_blank
from ftree.data.formats.header import Head
from ftree.data.formats.workbook.values import Rows
from ftree.data.notes import listed
from ftree.data.options import ReadOptions, UnclearFileError, setting

_MAX_HEADER_ROWS = 3


class Merge(NamedTuple):
    """Inclusive row and column indices, from 0."""

    top: int
    left: int
    bottom: int
    right: int


def select_merges(rows: Rows, merges: Sequence[Merge]) -> list[Merge]:
    """The merges that give a value to other cells of the table, trimmed to columns in use."""
    if not merges:
        return []
    is_used = [values.count(None) < len(values) for values in zip(*rows, strict=True)]
    continued_rows = {
        row for merge in merges for row in range(merge.top + 1, min(merge.bottom + 1, len(rows)))
    }
    selected = []
    for top, left, bottom, right in merges:
        if top >= len(rows) or left >= len(is_used) or rows[top][left] is None:
            continue
        right = max(index for index in range(left, min(right + 1, len(is_used))) if is_used[index])
        is_alone = rows[top].count(None) == len(is_used) - 1 and top not in continued_rows
        is_title = right > left and is_alone
        if not is_title and (bottom, right) != (top, left):
            selected.append(Merge(top, left, min(bottom, len(rows) - 1), right))
    return selected


def fill_merges(rows: Rows, merges: Sequence[Merge]) -> None:
    for top, left, bottom, right in merges:
        for row in rows[top : bottom + 1]:
            row[left : right + 1] = [rows[top][left]] * (right + 1 - left)


def join_header_rows(
    head: Head, records: Sequence[Record], merges: Sequence[Merge], options: ReadOptions
) -> Head:
    """The header with all its rows. `Sales`, merged over `Q1` and `Q2`, gives `Sales Q1`."""
    merges = [
        merge
        for merge in merges
        if merge.bottom < len(records) and merge.top + 1 not in options.skip_lines
    ]
    rows = [list(cells) for _, cells in records]
    top = bottom = head.start - 1

    def find_groups(row: int) -> list[Merge]:
        return [merge for merge in merges if merge.bottom == row and merge.right > merge.left]

    def join_names() -> list[str]:
        columns = zip(*rows[top : bottom + 1], strict=True)
        words = ([cell.strip() for cell in column if cell] for column in columns)
        return [" ".join(dict.fromkeys(filter(None, column))) for column in words]

    def needs_row_above() -> bool:
        """Whether a column that is named in the row above has no unique name without it."""
        names = join_names()
        pairs = zip(rows[top - 1], names, strict=True)
        return any(above and (not name or names.count(name) > 1) for above, name in pairs)

    fill_merges(rows, merges)
    while True:
        previous = top, bottom
        for merge in merges:
            if merge.top <= bottom and merge.bottom >= top:
                top, bottom = min(top, merge.top), max(bottom, merge.bottom)
        if groups := find_groups(bottom):
            if not _holds_subheadings(records, bottom + 1, groups):
                raise _create_header_error(groups[0], rows)
            bottom += 1
        elif find_groups(top - 1) and needs_row_above():
            top -= 1
        if (top, bottom) == previous:
            break
    if top == bottom:
        return head
    if bottom - top >= _MAX_HEADER_ROWS:
        raise UnclearFileError(
            f"Merged cells join the header to rows {top + 1} to {bottom + 1}, which may hold data. "
            "Unmerge them, and give each column its own name in one row."
        )
    names = join_names()
    titles: list[str | int] = [line for line, cells in records[:top] if extent(cells)]
    notes = [f"Left out above the header: {listed(titles, 'row')}."] if titles else []
    notes.append(f"Joined the names in rows {top + 1} to {bottom + 1}, which have merged cells.")
    return Head(names[: extent(names)], bottom + 1, notes)


def _holds_subheadings(records: Sequence[Record], row: int, groups: Sequence[Merge]) -> bool:
    """Whether the row is empty outside the groups, unlike a row of data."""
    if row >= len(records):
        return False
    grouped = {index for group in groups for index in range(group.left, group.right + 1)}
    named = {index for _, cells in records[:row] for index, cell in enumerate(cells) if cell}
    ungrouped = named - grouped
    return bool(ungrouped) and all(is_blank(records[row][1][index]) for index in ungrouped)


def _create_header_error(group: Merge, rows: Rows) -> UnclearFileError:
    line = group.top + 1
    return UnclearFileError(
        f"Row {line} has {rows[group.top][group.left]!r:.60} merged over columns {group.left + 1} "
        f"to {group.right + 1}, so the header may have two rows. Give each column its own name in "
        f"one row; or, if the next row has the names, set {setting('skip_lines', [line])}."
    )
