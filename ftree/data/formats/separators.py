"""Which character separates the cells of a delimited file."""

import re
from collections.abc import Collection, Sequence

from ftree.data.formats.header import HEAD_LINES, hits, plain_numbers
from ftree.data.formats.quoting import Dialect

_SEPARATORS = ",;\t|"
# R's write.table: a header of several names, or of one name above a row's name and value.
_QUOTED_NAMES = re.compile(r""""[^"\n]*"(( "[^"\n]+")+ *$|\n"[^"\n]+" [-\w"])""", re.MULTILINE)


def infer_separator(text: str, wanted: Collection[str]) -> str:
    """The one that sets the wanted names apart, and cuts the most lines into equally many cells."""
    if _is_space_separated(text, wanted):
        return " "
    if not any(each in text for each in _SEPARATORS[1:]):
        return ","
    lines = text.split("\n", HEAD_LINES)[:HEAD_LINES]
    present = [each for each in _SEPARATORS if any(each in line for line in lines)]

    def fit(separator: str) -> tuple[int, int, bool]:
        rows = _split_rows(lines, separator)
        named = max((hits(row, wanted) for row in rows[:30]), default=0)
        widths = [len(row) for row in rows if len(row) > 1]
        # On a tie a comma is more likely to be a decimal mark than the others are to be text.
        return named, max(map(widths.count, widths), default=0), separator != ","

    return max([",", *present], key=fit) if set(present) - {","} else ","


def _split_rows(lines: Sequence[str], separator: str) -> list[list[str]]:
    return list(Dialect(separator).create_reader(lines))


def _is_space_separated(text: str, wanted: Collection[str]) -> bool:
    """Quoted names between spaces, or bare ones over rows of one width with a numeric column."""
    header = text.partition("\n")[0].strip()
    if _QUOTED_NAMES.match(text):
        return True
    if " " not in header or any(each in header for each in _SEPARATORS) or hits([header], wanted):
        return False
    lines = [line.strip() for line in text.split("\n", HEAD_LINES)[:HEAD_LINES]]
    names, *rows = filter(None, _split_rows(lines, " "))
    widths = set(map(len, rows))
    if len(names) < 2 or widths not in ({len(names)}, {len(names) + 1}):
        return False
    return bool(hits(names, wanted)) or any(plain_numbers(list(enumerate(rows)), *widths))
