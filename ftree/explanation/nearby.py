"""A value that meets a condition, lies near a given one, and is pleasant to read."""

import math
from collections.abc import Iterable, Iterator
from datetime import datetime, time, timedelta
from decimal import Decimal
from itertools import chain
from typing import Any

from ftree.data.table import PERIOD_MONTHS, from_microseconds, to_microseconds
from ftree.explanation.conditions import Condition

NEW_LEVEL = "(an unseen level)"
_TIME_STEPS = (timedelta(days=1), timedelta(seconds=1), timedelta(microseconds=1))
_TIME_OF_DAY_STEPS = (timedelta(minutes=1), *_TIME_STEPS[1:])


def nearby(condition: Condition, old: Any) -> Any:
    """A cell that meets a condition which `old` doesn't. It is blank only if it has to be."""
    feature = condition.feature
    if not condition.takes_values:
        return None
    if feature.has_levels:
        place = {level: at for at, level in enumerate(feature.levels)}
        start = place.get(old, 0) if feature.kind == "ordered" else 0
        known = condition.known_levels
        return min(known, key=lambda level: abs(place[level] - start), default=NEW_LEVEL)
    too_high = condition.at_most is not None and (old is None or old > condition.at_most)
    edge = condition.at_most if too_high else condition.above
    if edge is None:
        return {"date": datetime(2000, 1, 1), "time": time(12)}.get(feature.kind, 0.0)
    tries: Iterable[Any]
    if isinstance(edge, time):
        moments = _moments(from_microseconds(to_microseconds(edge)), _TIME_OF_DAY_STEPS)
        tries = map(datetime.time, moments)
    elif isinstance(edge, datetime):
        tries = chain(_iter_period_starts(edge, feature.notation.unit), _moments(edge, _TIME_STEPS))
    else:
        tries = _numbers(edge)
    return next(filter(condition.holds, tries))


def _iter_period_starts(edge: datetime, unit: str | None) -> Iterator[datetime]:
    """The first day of the period that contains `edge`, and of the next; none for plain dates."""
    if month_count := PERIOD_MONTHS.get(unit or ""):
        first_month = (12 * edge.year + edge.month - 1) // month_count * month_count
        for month in (first_month, first_month + month_count):
            yield datetime(month // 12, month % 12 + 1, 1)


def _moments(edge: datetime, steps: Iterable[timedelta]) -> Iterator[datetime]:
    for step in steps:
        below = edge - (edge - datetime.min) % step
        yield below
        yield below + step


def _numbers(edge: float) -> Iterator[float]:
    """Ever closer on both sides. A threshold lies midway, so 30.5 suggests data like 30 and 31."""
    if math.isfinite(edge):
        _, digits, last = Decimal(f"{edge:.12g}").as_tuple()
        coarsest = int(last) + (digits[-1] == 5 and int(last) < 0)
        for place in range(coarsest, coarsest - 6, -1):
            below = math.floor(Decimal(repr(edge)).scaleb(-place))
            yield from (float(Decimal(count).scaleb(place)) for count in (below, below + 1))
    yield edge
    yield math.nextafter(edge, math.inf)
