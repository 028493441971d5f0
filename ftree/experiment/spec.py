"""From a YAML file, and any `KEY=VALUE` overrides, to a checked `Spec`."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ftree.data.options import ReadOptions
from ftree.errors import FtreeError
from ftree.experiment.checking import check_keys, checked
from ftree.experiment.document import (
    MOST_BYTES,
    Item,
    Key,
    Place,
    Problem,
    Schema,
    forms,
    interpret,
    parse_yaml,
    refusal,
    schema_below,
)
from ftree.experiment.keys import PATH_KEYS, Evaluation, Spec, keys_of
from ftree.experiment.schema import object_schema
from ftree.storage.atomic import FilePath, as_path


def load_spec(path: FilePath, overrides: Iterable[str] = ()) -> Spec:
    """Read and check a spec. Each override is like `max_depth=3` or `pruning.rule=one_se`.

    A bad spec raises one FtreeError that lists all that is wrong with it.
    """
    file = as_path(path)
    try:
        with file.open("rb") as stream:
            text = stream.read(MOST_BYTES + 1)
    except OSError as error:
        raise FtreeError(f"Can't read the spec {path}: {error.strerror}.") from None
    hint = f"If {path} is the data, draft a spec for it: ftree init {path} --target COLUMN"
    if file.suffix.lower() in (".csv", ".tsv", ".gz", ".parquet", ".xlsx", ".xls", ".arff"):
        raise FtreeError(f"A spec is a YAML file. {hint}")
    return spec_from(*parse_yaml(text, str(path)), overrides, file.parent)


def spec_from(
    document: Item, problems: list[Problem], overrides: Iterable[str], folder: Path
) -> Spec:
    if not isinstance(document.content, dict):
        message = "A spec is a mapping such as `dataset: {path: data.csv, target: COLUMN}`."
        raise refusal([Problem(document.place, message)])
    schema = object_schema(Spec)
    for override in [overrides] if isinstance(overrides, str) else overrides:
        document = _overridden(document, override, schema, problems)
    places: dict[Key, Place] = {}
    given = interpret(document, schema, places)
    return checked(_with_absolute_paths(given, folder, places), places, problems)


def as_spec(spec: Spec | Mapping[str, Any] | FilePath) -> Spec:
    """A spec from its file, or from its keys with paths relative to the current folder."""
    if isinstance(spec, Mapping):
        return checked(_with_absolute_paths(spec, Path(), {}), {}, [])
    return spec if isinstance(spec, Spec) else load_spec(spec)


def reading_overrides(overrides: Iterable[str]) -> dict[str, Any]:
    """The keywords of `read_table` that overrides such as `dataset.encoding=cp1252` set."""
    schema = object_schema(ReadOptions)
    document = Item({}, Place("--set"))
    problems: list[Problem] = []
    for override in overrides:
        document = _overridden(document, override.removeprefix("dataset."), schema, problems)
    places: dict[Key, Place] = {}
    given: dict[str, Any] = interpret(document, schema, places)
    check_keys(ReadOptions, given, places, problems)
    return given


def _overridden(document: Item, override: str, schema: Schema, problems: list[Problem]) -> Item:
    source = f"--set {override:.60}"
    name, equals, text = override.partition("=")
    if not equals:
        problems.append(Problem(Place(source), "Write KEY=VALUE, as in max_depth=3."))
        return document
    value = Item(text.strip() or text, Place(source))
    if text.lstrip().startswith(("[", "{", "'", '"')):  # all else is one value, even `,` or `#1`
        value, repeats = parse_yaml(text.encode(errors="surrogateescape"), source, numbered=False)
        problems += repeats
    assert isinstance(document.content, dict)
    sweep = document.content.get("sweep")
    if sweep and isinstance(sweep.content, dict):  # a key that is set is no longer swept
        rest = {key: each for key, each in sweep.content.items() if key != name.strip()}
        document = Item({**document.content, "sweep": Item(rest, sweep.place)}, document.place)
    return _with_key(document, name.strip(), value, schema)


def _with_key(outer: Item | None, dotted: str, value: Item, schema: Schema) -> Item:
    """The mapping with one more value in it, or in a mapping within it."""
    declared = {name for form in forms(schema) for name in form.get("properties", ())}
    # Column names, and the keys of a sweep, have dots of their own.
    name, _, rest = (
        dotted.partition(".") if declared and dotted not in declared else (dotted, "", "")
    )
    pairs = dict(outer.content) if outer and isinstance(outer.content, dict) else {}
    if outer and isinstance(outer.content, str) and "method" in declared:
        pairs["method"] = outer  # `pruning: X` is short for `pruning: {method: X}`
    if declared == keys_of(Evaluation).keys():
        pairs.clear()  # they are alternatives
    pairs[name] = (
        _with_key(pairs.get(name), rest, value, schema_below(schema, name)) if rest else value
    )
    return Item(pairs, outer.place if outer else value.place)


def _with_absolute_paths(
    given: Mapping[str, Any], folder: Path, places: Mapping[Key, Place]
) -> dict[str, Any]:
    spec = dict(given)
    for outer, inner in PATH_KEYS:
        path = spec[outer].get(inner) if isinstance(spec.get(outer), Mapping) else None
        if path and isinstance(path, str | os.PathLike):
            # A path typed on the command line may well have been completed by the shell.
            typed = (outer, inner) in places and not places[outer, inner].line
            base = Path() if typed and os.path.exists(path) else folder  # noqa: PTH110
            spec[outer] = {**spec[outer], inner: str(base.resolve() / as_path(path))}
    return spec
