"""The questions that a node can ask. Each maps a value to a child number; None is missing."""

from collections.abc import Iterable
from datetime import date, datetime, time
from numbers import Integral, Real
from typing import Any

import numpy as np
from attrs import Factory, field, frozen

from ftree.data.table import Level, from_microseconds, to_microseconds
from ftree.errors import FtreeError


def _name(feature: str) -> str:
    if not isinstance(feature, str):
        raise FtreeError(f"A split names its column, as in 'age' or 'x0', not {feature!r}.")
    return str(feature)


def _child(number: int) -> int:
    if not isinstance(number, int | Integral):
        raise FtreeError(f"A route is a child's number, counted from 0, not {number!r}.")
    return int(number)


def _cut(value: float | date | time) -> float | datetime | time:
    if isinstance(value, time):
        return value.replace(tzinfo=None)
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[us]").item()
    if not isinstance(value, float | date | Real) or value != value:
        raise FtreeError(f"A threshold is a number, a date or a time of day, not {value!r}.")
    return from_microseconds(to_microseconds(value)) if isinstance(value, date) else float(value)


def plain_level(level: Any) -> Level:
    level = level.item() if isinstance(level, np.generic) else level
    if not isinstance(level, Level) or level != level:
        raise FtreeError(
            f"A level is text, a number or a boolean, not {level!r}. "
            "Blanks are not a level: a split routes them with missing=."
        )
    return level


def _level_set(levels: Iterable[Level] | Level) -> frozenset[Level]:
    many = isinstance(levels, Iterable) and not isinstance(levels, str)
    return frozenset(map(plain_level, levels if many else [levels]))  # type: ignore[arg-type]


def _level_sets(groups: Iterable[Iterable[Level] | Level]) -> tuple[frozenset[Level], ...]:
    if isinstance(groups, str | set | frozenset) or not isinstance(groups, Iterable):
        raise FtreeError(f"List the levels in the order of the children, not as {groups!r}.")
    return tuple(map(_level_set, groups))


def _check_route(split: "Split", name: str, child: int) -> None:
    if child not in range(split.n_children):
        raise FtreeError(
            f"The split on {split.feature!r} has children 0 to {split.n_children - 1}, "
            f"so {name} values can't go to child {child!r}."
        )


@frozen
class Threshold:
    """Is the number, date or time of day at most `value`? Yes is child 0."""

    feature: str = field(converter=_name)
    value: float | datetime | time = field(converter=_cut)
    missing: int = field(default=1, converter=_child)

    n_children = 2

    def __attrs_post_init__(self) -> None:
        _check_route(self, "missing", self.missing)

    def route(self, value: Any) -> int:
        return self.missing if value is None else 0 if value <= self.value else 1


@frozen
class Subset:
    """Is the level one of `levels`? Yes is child 0; any other, seen before or not, is child 1."""

    feature: str = field(converter=_name)
    levels: frozenset[Level] = field(converter=_level_set)
    missing: int = field(default=1, converter=_child)

    n_children = 2

    def __attrs_post_init__(self) -> None:
        if not self.levels:
            raise FtreeError(f"The subset of {self.feature!r} is empty. Name at least one level.")
        _check_route(self, "missing", self.missing)

    def route(self, value: Any) -> int:
        return self.missing if value is None else 0 if value in self.levels else 1


@frozen
class Multiway:
    """Which level is it? Child `i` takes `levels[i]`; a level in none of them goes to `unseen`.

    A child holds several levels only where rare ones were pooled, and none where it is for missing
    values alone.
    """

    feature: str = field(converter=_name)
    levels: tuple[frozenset[Level], ...] = field(converter=_level_sets)
    missing: int = field(default=0, converter=_child)
    unseen: int = field(
        default=Factory(lambda split: split.missing, takes_self=True), converter=_child
    )

    def __attrs_post_init__(self) -> None:
        if len(self.levels) < 2:
            raise FtreeError(f"The split on {self.feature!r} needs at least two children.")
        if sum(map(len, self.levels)) != len(frozenset().union(*self.levels)):
            raise FtreeError(f"The split on {self.feature!r} sends one level to two children.")
        _check_route(self, "missing", self.missing)
        _check_route(self, "unseen", self.unseen)
        for child, group in enumerate(self.levels):
            if not group and child not in (self.missing, self.unseen):
                raise FtreeError(f"No value of {self.feature!r} reaches child {child}.")

    @property
    def n_children(self) -> int:
        return len(self.levels)

    def route(self, value: Any) -> int:
        if value is None:
            return self.missing
        return next((i for i, group in enumerate(self.levels) if value in group), self.unseen)


@frozen
class IsMissing:
    """Is the value missing? Yes is child 0."""

    feature: str = field(converter=_name)

    n_children = 2
    missing = 0

    def route(self, value: Any) -> int:
        return 0 if value is None else 1


Split = Threshold | Subset | Multiway | IsMissing
