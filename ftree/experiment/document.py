"""YAML as it was typed: every value keeps its text and its place, until a schema says what it is.

So a column can be named `no` or `010`, while `alpha: 1e-3` is a number.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import yaml
from attrs import frozen

from ftree.errors import FtreeError

MOST_BYTES = 2_000_000
MOST_VALUES = 200_000  # an alias counts as all that it stands for
MOST_NESTING = 20

type Key = tuple[str | int, ...]  # the way from the top of a spec to one of its values
type Schema = Mapping[str, Any]

_WHOLE = re.compile(r"[-+]?[0-9][0-9_]{0,30}")
_DECIMAL = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_PADDED = re.compile(r"[-+]?0[0-9]|.*_")
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_LOOSE_WORDS = {"none": None, "yes": True, "on": True, "no": False, "off": False}
_JSON_TYPES = {type(None): "null", bool: "boolean", int: "integer", float: "number", str: "string"}


@frozen
class Place:
    """A line of a file, or an argument on the command line, which has line 0."""

    source: str
    line: int = 0

    def __str__(self) -> str:
        return f"{self.source}:{self.line}" if self.line else self.source


@frozen
class Problem:
    place: Place
    message: str


@frozen
class Item:
    """Text, a list or a mapping. A mapping's values stand at the places of their keys."""

    content: "str | list[Item] | dict[str, Item]"
    place: Place
    quoted: bool = False
    size: int = 1
    height: int = 0


def refusal(problems: list[Problem]) -> FtreeError:
    """One error for all the problems, in the order of their lines."""
    ordered = sorted(dict.fromkeys(problems), key=lambda each: each.place.line)
    lines = [f"{each.place}: {each.message}" for each in ordered]
    if len(lines) == 1:
        return FtreeError(lines[0])
    more = [f"and {len(lines) - 50:,} more."] if len(lines) > 50 else []
    return FtreeError("\n  ".join([f"The spec has {len(lines):,} problems.", *lines[:50], *more]))


def parse_yaml(text: bytes, source: str, numbered: bool = True) -> tuple[Item, list[Problem]]:
    """The document, and any keys that it gives twice. What isn't YAML at all is an error."""
    problems: list[Problem] = []
    anchors: dict[str, Item] = {}

    def place(mark: Any) -> Place:
        return Place(source, mark.line + 1 if numbered else 0)

    def stop(event: Any, message: str) -> FtreeError:
        return refusal([Problem(place(event.start_mark), message)])

    def until(end: type, depth: int) -> Iterator[Item]:
        size = 0
        while not isinstance(event := next(events), end):
            item = compose(event, depth)
            if (size := size + item.size) > MOST_VALUES:
                raise stop(event, f"A spec can hold {MOST_VALUES:,} values, aliases included.")
            if depth + item.height > MOST_NESTING:
                raise stop(event, f"A spec can nest {MOST_NESTING} levels deep.")
            yield item

    def compose(event: Any, depth: int) -> Item:
        here = place(event.start_mark)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise stop(event, f"*{event.anchor} refers to nothing. If it is text, quote it.")
            return anchors[event.anchor]
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise stop(event, f"A spec takes no tags such as {event.tag}. If it is text, quote it.")
        if depth > MOST_NESTING:
            raise stop(event, f"A spec can nest {MOST_NESTING} levels deep.")
        if isinstance(event, yaml.ScalarEvent):
            item = Item(event.value, here, quoted=bool(event.style or event.tag))
        else:
            parts = list(until(yaml.CollectionEndEvent, depth + 1))
            item = Item(
                parts if isinstance(event, yaml.SequenceStartEvent) else _pairs(parts, problems),
                here,
                size=1 + sum(part.size for part in parts),
                height=1 + max((part.height for part in parts), default=0),
            )
        if event.anchor:
            anchors[event.anchor] = item
        return item

    if len(text) > MOST_BYTES:
        raise FtreeError(f"{source} is too large for a spec, which can have {MOST_BYTES:,} bytes.")
    events = yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    document = None
    try:
        for event in events:
            if isinstance(event, yaml.NodeEvent):
                item = compose(event, 0)
                if document is not None and item.content:
                    raise stop(event, "A second document starts here. Keep one spec in a file.")
                document = document or item
    except yaml.MarkedYAMLError as error:
        began = error.context_mark and numbered and error.context_mark.line + 1
        context = f" ({error.context} from line {began})" if began and error.context else ""
        message = (
            f"This is not valid YAML: {error.problem}{context}. "
            "Indent with spaces, and put text with special characters in single quotes."
        )
        raise refusal([Problem(place(error.problem_mark), message)]) from None
    except yaml.YAMLError:
        raise FtreeError(f"{source} is not plain text. Save the spec as UTF-8.") from None
    return document or Item("", Place(source, int(numbered))), problems


def _pairs(parts: list[Item], problems: list[Problem]) -> dict[str, Item]:
    pairs: dict[str, Item] = {}
    for key, value in zip(parts[::2], parts[1::2], strict=True):
        if not isinstance(key.content, str):
            problems.append(Problem(key.place, "This key is not text. Put it in quotes."))
        elif key.content in pairs:
            first = pairs[key.content].place
            problems.append(
                Problem(key.place, f"{key.content!r} is given twice, first at {first}. Keep one.")
            )
        else:
            pairs[key.content] = Item(
                value.content, key.place, value.quoted, value.size, value.height
            )
    return pairs


def interpret(item: Item, schema: Schema, places: dict[Key, Place], key: Key = ()) -> Any:
    """The item as plain values, of the types that the schema expects. Fills in `places`."""
    places[key] = item.place
    if isinstance(item.content, dict):
        return {
            name: interpret(each, schema_below(schema, name), places, (*key, name))
            for name, each in item.content.items()
        }
    if isinstance(item.content, list):
        inner = {"anyOf": [form for each in forms(schema) for form in forms(each.get("items", {}))]}
        return [interpret(each, inner, places, (*key, at)) for at, each in enumerate(item.content)]
    return item.content if item.quoted else _scalar(item.content, schema)


def forms(schema: Schema) -> list[Schema]:
    """The alternatives that a schema allows."""
    return list(schema.get("anyOf", [schema]))


def schema_below(schema: Schema, name: str) -> Schema:
    found = (
        each.get("properties", {}).get(name) or each.get("additionalProperties")
        for each in forms(schema)
    )
    return {"anyOf": [form for each in found if each for form in forms(each)]}


def literal(text: str) -> Any:
    """What unquoted text is, where nothing says what it should be."""
    if _WHOLE.fullmatch(text):
        return int(text.replace("_", ""))
    return float(text) if _DECIMAL.fullmatch(text) else _WORDS.get(text.lower(), text)


def _scalar(text: str, schema: Schema) -> Any:
    allowed: set[str] = set()
    for form in forms(schema):
        if text in form.get("enum", ()):
            return text
        kinds = form.get("type", ())
        allowed.update([kinds] if isinstance(kinds, str) else kinds)
    if "number" in allowed:
        allowed.add("integer")
    value = literal(text)
    if "string" in allowed:
        fits = _JSON_TYPES[type(value)] in allowed and not _PADDED.match(text)
        return value if fits or not text else text
    loose = _LOOSE_WORDS.get(text.lower(), value)
    return loose if _JSON_TYPES[type(loose)] in allowed else value
