"""What the columns of one file share: its notes, and the way it writes numbers and dates."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

import polars as pl
from attrs import define, evolve, field

from ftree.data.dates import read_dates
from ftree.data.levels import clean
from ftree.data.notes import Notes
from ftree.data.numerals import read_numbers
from ftree.data.table import Notation

# The option, the function that gives each reading, and the two that a file may mean by default.
READERS: dict[str, tuple[Callable[[pl.Series], dict[str, pl.Series]], tuple[str, str]]] = {
    "decimal": (read_numbers, (".", ",")),
    "date_order": (read_dates, ("dmy", "mdy")),
}
MEANINGS = {
    ".": "a decimal point",
    ",": "a decimal comma",
    "dmy": "the day first",
    "mdy": "the month first",
    "ymd": "the year first",
}


def better(key: str, readings: Mapping[str, pl.Series]) -> str | None:
    """The reading that more texts allow, if there is one."""
    first, second = READERS[key][1]
    lead = readings[first].count() - readings[second].count()
    return None if lead == 0 else first if lead > 0 else second


@define
class Context:
    """`whole_file` gives every part of the file again. Only an ambiguous column calls for it."""

    place: str = "row"
    separator: str | None = None
    plain_points: bool = True
    whole_file: Callable[[], Iterable[Mapping[str, pl.Series]]] = tuple
    targets: Sequence[str] = ()
    trained: Mapping[str, Notation] = field(factory=dict)  # for the columns of a model
    similar_levels: str | None = None
    notes: Notes = field(factory=Notes)
    settled: dict[tuple[str, str], str] = field(factory=dict)  # by column and option
    # By column and century, the first text whose two-digit year was read into that century.
    century_examples: dict[tuple[str, int], str] = field(factory=dict)
    votes: dict[str, dict[str, set[str]]] = field(factory=dict)

    def settle(self, name: str, notation: Notation, key: str, style: str) -> Notation:
        """Keep to this reading of a column from here on, and say so."""
        self.settled[name, key] = style
        if style != ".":
            self.notes.add(f"Read {{}} with {MEANINGS[style]}.", name)
        return evolve(notation, **{key: style})  # type: ignore[arg-type]

    def note_missing(self, name: str, words: Iterable[str]) -> None:
        for word in words:
            self.notes.add(f"Read {word!r} as missing in {{}}.", name)

    def evidence(self, key: str, name: str) -> set[str]:
        """The readings that the rest of this column shows, or else the other columns."""
        if key not in self.votes:
            votes: dict[str, set[str]] = defaultdict(set)
            for part in self.whole_file():
                for each, cells in part.items():
                    votes[each] |= _vote(key, cells)
            self.votes[key] = votes
        return self.votes[key].get(name) or set().union(*self.votes[key].values())


def _vote(key: str, cells: pl.Series) -> set[str]:
    if cells.dtype != pl.String:
        return {"."} if key == "decimal" and cells.dtype.is_float() else set()
    marked = cells.filter(cells.str.contains(r"[0-9][-/., ]+[0-9]")).unique()
    if marked.is_empty():
        return set()
    readings = READERS[key][0](pl.Series([clean(text) for text in marked]))
    found = better(key, readings)
    return {found} if found and readings[found].count() >= 0.9 * len(marked) else set()
