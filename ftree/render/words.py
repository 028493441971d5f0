"""Values and splits in words. Whatever comes from here is one printable line."""

from collections.abc import Collection, Iterable, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from math import floor, isnan, log10
from unicodedata import category

from attrs import frozen

from ftree.core.nodes import Prediction
from ftree.core.splits import IsMissing, Multiway, Split, Subset, Threshold
from ftree.data.table import Feature, Level

# Joiners are part of Persian and Indic spelling and of emoji, and can't move other text.
_JOINERS = "\u200c\u200d"

_REPLIES = {
    **{"<=": "≤", ">": ">", ">=": "≥", "from": "", "=": "", "in": "", "!=": "not"},
    **{"not in": "none of", "is missing": "missing", "is not missing": "not missing"},
    "is any other": "any other",
    "is impossible": "impossible",
}


def safe(text: str) -> str:
    """The text with line breaks, escape codes and changes of direction spelt out, as in `\\n`."""
    if text.isprintable():
        return text
    return "".join(
        char if char.isprintable() or char in _JOINERS or category(char) == "Zs" else _spelt(char)
        for char in text
    )


def _spelt(char: str) -> str:
    return char.encode("unicode_escape").decode()


def exact(number: float) -> str:
    """The shortest digits that read back as this very number.

    Thresholds are never rounded: were 0.44999999999999996 shown as 0.45, a row with 0.45 would seem
    to go the other way.
    """
    digits = repr(float(number) + 0.0)
    return (f"{Decimal(digits):f}" if 1e-9 <= abs(number) < 1e-4 else digits).removesuffix(".0")


def rounded(number: float, digits: int = 4) -> str:
    """A statistic to a few digits. Those before the point are all kept."""
    if abs(number) < 99 and digits > 2:  # most are, and need no search for places to put commas
        return "%.*g" % (digits, number + 0.0)  # noqa: UP031 (a third of the time of an f-string)
    if 10 ** (digits - 1) <= abs(number) < 1e15:
        return f"{number:,.0f}"
    return f"{number + 0.0:,.{digits}g}"


def percent(share: float) -> str:
    """A whole percentage, where 0% and 100% mean none and all."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 - 1e-12 else f"{share:.0%}"


def score_text(metric: str, value: float, spread: float | None = None) -> str:
    """Three decimals, or four digits if it is in the target's units. The spread has as many."""
    if isnan(value):
        return "n/a"
    scale = value if metric in ("rmse", "mae", "cost") else 1
    parts = [value] if spread is None or isnan(spread) else [value, spread]
    if not (1e-6 < scale < 1e12 and abs(value) < 1e15):
        return " ± ".join(map(rounded, parts))
    return " ± ".join(f"{part:z,.{max(0, 3 - floor(log10(scale)))}f}" for part in parts)


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def value_text(value: Level | date | time) -> str:
    """A cell, a level or a threshold, exactly. A date has a time only where that isn't midnight."""
    if isinstance(value, datetime):
        if value.time() == time():
            return value.date().isoformat()
        return value.isoformat(" ", "auto" if value.second or value.microsecond else "minutes")
    if isinstance(value, time):
        return value.isoformat("auto" if value.second or value.microsecond else "minutes")
    return exact(value) if isinstance(value, float) else safe(str(value))


def format_value(value: Level | date | time, feature: Feature | None) -> str:
    """As `value_text`, but a date in a column of periods is its period: 2024-03, 2024Q1, 2024."""
    if feature and isinstance(value, date):
        match feature.notation.unit:
            case "month":
                return f"{value.year:04}-{value.month:02}"
            case "quarter":
                return f"{value.year:04}Q{(value.month + 2) // 3}"
            case "year":
                return f"{value.year:04}"
    return value_text(value)


def prediction_text(prediction: Prediction, regression: bool, digits: int = 4) -> str:
    if isinstance(prediction, tuple):
        return ", ".join([prediction_text(part, regression, digits) for part in prediction])
    return rounded(prediction, digits) if regression else value_text(prediction)


def level_text(level: Level) -> str:
    """A level, in quotes if it could be taken for several, or for none."""
    text = value_text(level)
    plain = text and text == text.strip() and "," not in text and "missing" not in text
    return text if plain else '"' + text.replace('"', '\\"') + '"'


def in_order(levels: Iterable[Level], feature: Feature | None = None) -> list[Level]:
    if feature and feature.kind == "ordered":
        wanted = set(levels)
        return [level for level in feature.levels if level in wanted]
    return sorted(levels, key=lambda level: (isinstance(level, str), level))


@frozen
class Answer:
    """One way out of a node: `sign` is a comparison, and `values` are what it compares with."""

    sign: str
    values: tuple[str, ...] = ()
    extras: tuple[str, ...] = ()  # what else goes this way: "missing", "any other"

    def test(self, most: int | None = None) -> str:
        """Such as `<= 2.5` or `in {a, b}`, naming at most `most` levels."""
        values = self.listed(most)
        return f"{self.sign} {f'{{{values}}}' if self.sign.endswith('in') else values}".rstrip()

    def reply(self, most: int | None = None) -> str:
        """The same as a reply to the column's name, for an edge in a picture: `≤ 2.5`, `a, b`."""
        return f"{_REPLIES[self.sign]} {self.listed(most)}".strip()

    def listed(self, most: int | None = None) -> str:
        if most is None or len(self.values) <= most + 1:
            return ", ".join(self.values)
        return f"{', '.join(self.values[:most])} and {len(self.values) - most:,} more"

    def condition(self, feature: str, most: int | None = None) -> str:
        """Such as `age > 6.5 or missing`."""
        return " or ".join((f"{safe(feature)} {self.test(most)}", *self.extras))


def among(
    levels: Collection[Level], feature: Feature | None = None, possible: Collection[Level] = ()
) -> Answer:
    """A set of levels. Ordered ones read as a range, if they are a run of those `possible`."""
    names = tuple(map(level_text, in_order(levels, feature)))
    if feature and feature.kind == "ordered" and len(names) > 1:
        order = [
            level_text(each) for each in in_order({*(possible or feature.levels), *levels}, feature)
        ]
        first, last = order.index(names[0]), order.index(names[-1])
        if last - first + 1 == len(names) < len(order):
            if first == 0:
                return Answer("<=", names[-1:])
            if last == len(order) - 1:
                return Answer(">=", names[:1])
            return Answer("from", (f"{names[0]} to {names[-1]}",))
    return Answer("=" if len(names) == 1 else "in", names)


def answers(
    split: Split,
    feature: Feature | None = None,
    possible: Collection[Level] = (),
    usual: int | None = None,
) -> list[Answer]:
    """One answer a child.

    `possible` are the levels that can reach the node. Blanks and unlisted levels are mentioned on
    the child that takes them, unless that is the child numbered `usual`.
    """
    plain: Sequence[Answer]
    unseen: int | None = None
    unseen_is_missing = feature is not None and feature.unseen_is_missing
    match split:
        case IsMissing():
            extras = ("any other",) if unseen_is_missing else ()
            return [Answer("is missing", (), extras), Answer("is not missing")]
        case Threshold(value=value):
            plain = [Answer(sign, (format_value(value, feature),)) for sign in ("<=", ">")]
        case Subset(levels=levels):
            rest = set(possible or (feature.levels if feature else ())) - levels
            ordered = feature is not None and feature.kind == "ordered"
            chosen = among(levels, feature, possible)
            few = len(rest) <= (max(3, len(levels)) if usual == 1 else len(levels))
            if rest and (ordered or (few and usual is not None)):
                plain, unseen = [chosen, among(rest, feature, possible)], 1
            else:
                names = tuple(map(level_text, in_order(levels, feature)))
                plain = [chosen, Answer("!=" if len(names) == 1 else "not in", names)]
        case Multiway(levels=groups, unseen=unseen):
            child_levels = list(groups)
            if feature and unseen_is_missing:  # "any other" then doesn't cover unlisted levels
                child_levels[unseen] |= set(possible or feature.levels).difference(*groups)
            plain = [among(group, feature, possible) for group in child_levels]
    if unseen_is_missing:
        unseen = split.missing

    def with_extras(child: int, answer: Answer) -> Answer:
        routes = {"missing": split.missing, "any other": unseen}
        extras = tuple(name for name, route in routes.items() if route == child)
        if not answer.values:
            return Answer(f"is {extras[0] if extras else 'impossible'}", (), extras[1:])
        return Answer(answer.sign, answer.values, () if child == usual else extras)

    return [with_extras(child, answer) for child, answer in enumerate(plain)]
