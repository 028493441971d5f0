"""Typed, read-only columns: what every kind of input becomes."""

from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Literal, Self

import numpy as np
from attrs import evolve, field, frozen
from numpy.typing import NDArray

from ftree.errors import FtreeError, suggest
from ftree.threads import thread_map

type Array = NDArray[Any]
Level = str | int | float | bool
type Kind = Literal["number", "date", "time", "category", "ordered"]

BLANK = -1  # the code of a missing level
PERIOD_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_EPOCH = datetime(1970, 1, 1)
_MAX_MICROSECONDS = (datetime.max - _EPOCH) // timedelta(microseconds=1)


def read_only(array: Array) -> Array:
    """A view that can't be written to. The array that the caller holds stays as it is."""
    view = array.view()
    view.setflags(write=False)
    return view


def to_microseconds(moment: date | time) -> float:
    """Microseconds since 1970 (in UTC, if it has a zone), or since midnight for a time of day."""
    if isinstance(moment, time):
        moment = datetime.combine(_EPOCH, moment, tzinfo=None)
    elif not isinstance(moment, datetime):
        moment = datetime(moment.year, moment.month, moment.day)
    elif moment.tzinfo is not None:
        moment = moment.astimezone(UTC).replace(tzinfo=None)
    return (moment - _EPOCH) / timedelta(microseconds=1)


def from_microseconds(count: float) -> datetime:
    # A double rounds the last microseconds of the year 9999 up, past `datetime.max`.
    return _EPOCH + timedelta(microseconds=min(count, _MAX_MICROSECONDS))


def _levels(levels: Iterable[Level]) -> tuple[Level, ...]:
    return tuple(levels)


def _columns(columns: "Iterable[Column]") -> "tuple[Column, ...]":
    return tuple(columns)


def _notes(notes: Iterable[str]) -> tuple[str, ...]:
    return tuple(notes)


@frozen
class Notation:
    """How the training data wrote a column, so that later data is read in the same way."""

    missing: tuple[str, ...] | None = None
    decimal: str | None = None
    date_order: str | None = None
    century_start: int | None = None  # two-digit years are this year or one of the next 99
    # Numbers: "%", "" for no percent sign, or None if not recorded. Dates: a PERIOD_MONTHS key,
    # "" for plain dates, or None.
    unit: str | None = None
    from_workbook: bool = False  # percentages or times, which the workbook stores in another unit
    # "s" for durations that were converted to seconds. "unknown" for a feature that refuses them.
    duration_unit: str | None = None
    # For a text such as "Low" beside the category "low": "merge", "keep", or None for an error.
    similar_levels: str | None = None
    spellings: tuple[str, ...] = ()  # raw training texts that were cleaned or merged to a category
    partial_levels: bool = False  # the levels are only those that hand-written splits name
    unseen_is_highest: bool = False  # the rank of an unknown ordered category, in format version 1


@frozen
class FileLayout:
    """The options of `read_table` that describe a file as a whole. None is the default."""

    encoding: str | None = None
    separator: str | None = None
    columns: tuple[str, ...] | None = None
    sheet: str | int | None = None
    quoting: str | None = None


@frozen
class Feature:
    """A column's name and type. Levels are sorted, unless their order is the user's."""

    name: str
    kind: Kind = "number"
    levels: tuple[Level, ...] = field(default=(), converter=_levels)
    notation: Notation = field(default=Notation(), eq=False, repr=False)

    @property
    def has_levels(self) -> bool:
        return self.kind in ("category", "ordered")

    @property
    def unseen_is_missing(self) -> bool:
        """Whether a category outside `levels` is routed as a missing value: it has no rank."""
        return self.kind == "ordered" and not self.notation.unseen_is_highest

    def drop_levels(self) -> "Feature":
        """The name and type, without any value of the column."""
        return Feature(self.name, self.kind, (), evolve(self.notation, spellings=()))

    def decode_number(self, number: float) -> float | datetime | time:
        """The number, date or time of day that a stored double represents."""
        if self.kind == "number":
            return float(number)
        moment = from_microseconds(float(number))
        return moment.time() if self.kind == "time" else moment


@frozen(eq=False)
class Column:
    """One column.

    Numbers are float32, float64 or int64, and dates and times float64 microseconds; NaN is missing,
    and each may be a strided view of the user's array. Levels are int32 positions in
    `feature.levels`, or BLANK. `integer` says that the numbers were given as integers, even where
    a blank forced them into floats, so that labels come back as they went in.
    """

    feature: Feature
    values: Array = field(converter=read_only)
    integer: bool = False

    @property
    def name(self) -> str:
        return self.feature.name

    def blanks(self) -> Array:
        if self.feature.has_levels:
            return np.asarray(self.values == BLANK)
        whole = self.values.dtype.kind == "i"
        return np.zeros(len(self.values), bool) if whole else np.asarray(np.isnan(self.values))

    def take(self, rows: Array | slice) -> "Column":
        return Column(self.feature, self.values[rows], self.integer)

    def is_blank(self) -> bool:
        """Has no row a value? The first row mostly settles it."""
        for first in self.values[:1].tolist():
            if first != BLANK if self.feature.has_levels else first == first:
                return False
        return bool(self.blanks().all())

    def noted(self, notation: Notation) -> "Column":
        if notation == self.feature.notation:
            return self
        return Column(evolve(self.feature, notation=notation), self.values, self.integer)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Column)
            and self.feature == other.feature
            and np.array_equal(self.values, other.values, equal_nan=True)
        )

    def __hash__(self) -> int:
        return hash((self.feature, len(self.values)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Column, (self.feature, self.values, self.integer)


@frozen
class Table:
    """Named columns of one length. `notes` say what reading left out or had to decide."""

    columns: tuple[Column, ...] = field(converter=_columns)
    notes: tuple[str, ...] = field(default=(), converter=_notes, eq=False)
    file_layout: FileLayout = field(default=FileLayout(), eq=False, repr=False)
    _by_name: dict[str, Column] = field(init=False, eq=False, repr=False)

    def __attrs_post_init__(self) -> None:
        n, by_name = len(self), {column.feature.name: column for column in self.columns}
        for column in self.columns:
            if len(column.values) != n:
                raise FtreeError(
                    f"Column {column.name!r} has {len(column.values)} rows, but "
                    f"{self.columns[0].name!r} has {n}. Give columns of one length."
                )
            if by_name[column.feature.name] is not column:
                raise FtreeError(f"Two columns are named {column.name!r}. Rename one.")
        object.__setattr__(self, "_by_name", by_name)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._by_name)

    def column(self, name: str) -> Column:
        if name not in self._by_name:
            raise FtreeError(f"There is no column {name!r}. {suggest(name, self.names)}")
        return self._by_name[name]

    def take(self, rows: Array | slice) -> Self:
        """The rows that an index array, a mask or a slice picks."""
        large = not isinstance(rows, slice) and len(rows) * len(self.columns) > 1_000_000
        with thread_map(None if large else 1) as each_of:
            return evolve(self, columns=each_of(lambda column: column.take(rows), self.columns))

    def __len__(self) -> int:
        return len(self.columns[0].values) if self.columns else 0

    def __contains__(self, name: object) -> bool:
        return name in self._by_name

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)
