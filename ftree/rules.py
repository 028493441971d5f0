"""What an option's value may be. A rule checks a value, words itself, and gives its JSON Schema."""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from attrs import NOTHING, Converter, field, fields_dict, frozen

from ftree.errors import FtreeError, suggest

_INTEGERS = (int, Integral)  # the first is found much faster


@frozen(eq=False)
class Rule:
    """`accepts` tells if a value has this rule's form; `convert` may still refuse its parts."""

    wording: str
    schema: Mapping[str, Any] | None  # None for what only Python can give, such as a function
    accepts: Callable[[Any], bool]
    convert: Callable[[Any], Any] = lambda value: value
    words: tuple[str, ...] = ()

    def __or__(self, other: "Rule") -> "Rule":
        schemas = [rule.schema for rule in (self, other) if rule.schema is not None]
        return Rule(
            f"{self.wording} or {other.wording}",
            {"anyOf": [each for schema in schemas for each in schema.get("anyOf", [schema])]},
            lambda value: self.accepts(value) or other.accepts(value),
            lambda value: (self if self.accepts(value) else other).convert(value),
            self.words + other.words,
        )

    def check(self, name: str, value: Any) -> Any:
        if self.accepts(value):
            return self.convert(value)
        hint = suggest(value, self.words) if self.words and isinstance(value, str) else ""
        hint = f" {hint}" if hint.endswith("?") else ""
        raise FtreeError(f"{name} must be {self.wording}, not {value!r:.80}.{hint}")


def _is_number(value: Any) -> bool:
    if isinstance(value, _INTEGERS):  # which may be too large for a float
        return not isinstance(value, bool) and int(value).bit_length() < 1024
    return isinstance(value, Real) and math.isfinite(value)


def whole(least: int, most: int = 2**63 - 1) -> Rule:
    return Rule(
        f"a whole number from {least} " + ("up" if most == 2**63 - 1 else f"to {most}"),
        {"type": "integer", "minimum": least, "maximum": most},
        lambda value: (
            _is_number(value) and isinstance(value, _INTEGERS) and least <= int(value) <= most
        ),
        int,
    )


def choice(*words: str) -> Rule:
    return Rule(
        words[0] if len(words) == 1 else f"one of {', '.join(words)}",
        {"enum": list(words)},
        lambda value: isinstance(value, str) and value in words,
        words=words,
    )


def list_of(item: Rule, wording: str) -> Rule:
    return Rule(
        wording,
        {"type": "array", "items": item.schema},
        lambda value: (
            isinstance(items := _listed(value), list | tuple | range)
            and all(map(item.accepts, items))
        ),
        lambda value: tuple(map(item.convert, _listed(value))),
    )


def _listed(value: Any) -> Any:
    """An array, or a frame's `columns`, as a list."""
    return value.tolist() if hasattr(value, "tolist") else value


def mapping_of(item: Rule, wording: str) -> Rule:
    return Rule(
        wording,
        {"type": "object", "additionalProperties": item.schema},
        lambda value: isinstance(value, Mapping),
        lambda value: {key: item.check(f"The entry {key!r}", each) for key, each in value.items()},
    )


AMOUNT = Rule(
    "a number from 0 up",
    {"type": "number", "minimum": 0},
    lambda value: _is_number(value) and value >= 0,
    float,
)
FRACTION = Rule(
    "a fraction between 0 and 1",
    {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
    lambda value: _is_number(value) and 0 < value < 1,
    float,
)
FLAG = Rule(
    "true or false", {"type": "boolean"}, lambda value: isinstance(value, bool | np.bool_), bool
)
TEXT = Rule("text", {"type": "string"}, lambda value: isinstance(value, str))
NAME = Rule("a column name", {"type": "string"}, TEXT.accepts)
NAMES = list_of(NAME, "a list of column names")
LEVEL = Rule(
    "a level",
    {"type": ["string", "number", "boolean"]},
    lambda value: isinstance(value, str | Real),
)
NOT_SET = Rule("null", {"type": "null"}, lambda value: value is None)
FUNCTION = Rule("a function", None, callable)
PER_ROW = Rule(
    "one value a row",
    None,
    lambda value: hasattr(value, "__len__") and not isinstance(value, str | Mapping),
)


def option(rule: Rule, default: Any = NOTHING, *, help: str) -> Any:
    """Declare an option: the keyword argument, the spec key and the schema all come from this."""
    if default is None:
        rule = rule | NOT_SET

    def check(value: Any, attribute: Any) -> Any:
        return value if value is default else rule.check(attribute.name, value)

    return field(
        default=default,
        converter=Converter(check, takes_field=True),
        metadata={"rule": rule, "help": help},
    )


def check_keys(given: Mapping[str, Any], *declared: type) -> None:
    """Refuse a key that none of these classes declares."""
    known = [name for each in declared for name in fields_dict(each)]
    for key in given:
        if key not in known:
            raise FtreeError(f"There is no option {key!r}. {suggest(key, known)}")


def parse[Declared](declared: type[Declared], given: Mapping[str, Any]) -> Declared:
    """The declared options with the given values."""
    try:
        return declared(**given)
    except TypeError:
        check_keys(given, declared)
        raise


def section(declared: type, wording: str) -> Rule:
    """A mapping that holds the options of another declared class."""
    properties = {
        name: {"description": each.metadata["help"], **each.metadata["rule"].schema}
        for name, each in fields_dict(declared).items()
    }
    return Rule(
        wording,
        {"type": "object", "properties": properties, "additionalProperties": False},
        lambda value: isinstance(value, Mapping | declared),
        lambda value: value if isinstance(value, declared) else parse(declared, value),
    )
