"""Everything that is wrong with a spec, found in one go: keys, values, files and column names."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ftree.data.options import ReadOptions
from ftree.errors import FtreeError, suggest
from ftree.experiment.document import Key, Place, Problem, refusal
from ftree.experiment.keys import PATH_KEYS, SECTIONS, Spec, keys_of, required_keys
from ftree.experiment.record import plain
from ftree.options import BuildOptions
from ftree.rules import Rule

Complaints = Iterator[tuple[Key, str]]

_COLUMN_KEYS = (
    ("dataset", "target"),
    ("dataset", "drop"),
    ("dataset", "types"),
    ("features",),
    ("sweep", "features"),
    ("weights",),
    ("group",),
    ("time",),
    ("monotonic_cst",),
)


def checked(given: Mapping[str, Any], places: Mapping[Key, Place], found: list[Problem]) -> Spec:
    """The spec with these values. The data is looked at only to make a refusal complete."""
    complaints = list(_key_complaints(Spec, given, ()))
    if not complaints:
        # A forest takes the defaults of `build_forest`, not those of `fit`.
        defaults = {name: each.default for name, each in keys_of(BuildOptions).items()}
        spec = Spec(**given, places=places)
        spec = (
            Spec(**{**defaults, "pruning": "none", **given}, places=places) if spec.forest else spec
        )
        try:
            for setting in spec.settings():
                spec.varied(setting)
        except FtreeError as error:
            complaints.append((("sweep",), str(error)))
    if complaints or found:
        raise _refusal([*complaints, *_data_complaints(given)], places, found)
    return spec


def check_keys(
    declared: type, given: Mapping[str, Any], places: Mapping[Key, Place], found: list[Problem]
) -> None:
    if (complaints := list(_key_complaints(declared, given, ()))) or found:
        raise _refusal(complaints, places, found)


def check_data(spec: Spec) -> None:
    """Refuse a spec whose files aren't there, or that names columns which the data lacks."""
    if complaints := list(_data_complaints(plain(spec))):
        raise _refusal(complaints, spec.places, [])


@contextmanager
def at_key(spec: Spec, key: Key) -> Iterator[None]:
    """An error within this block is about that key, and is given its file and line."""
    try:
        yield
    except FtreeError as error:
        raise located(spec, key, str(error)) from None


def located(spec: Spec, key: Key, message: str) -> FtreeError:
    return _refusal([(key, message)], spec.places, [])


def _refusal(
    complaints: list[tuple[Key, str]], places: Mapping[Key, Place], found: list[Problem]
) -> FtreeError:
    def place(key: Key) -> Place:
        return places.get(key) or (place(key[:-1]) if key else Place("spec"))

    return refusal(found + [Problem(place(key), message) for key, message in complaints])


def _key_complaints(declared: type, given: Mapping[str, Any], at: Key) -> Complaints:
    keys, faults = keys_of(declared), []
    for name, value in given.items():
        here = (*at, name)
        if name not in keys:
            faults.append((here, _unknown(name, declared, at)))
        elif name in SECTIONS and isinstance(value, Mapping):
            faults += _key_complaints(SECTIONS[name], value, here)
        else:
            faults += _value_complaints(keys[name].metadata["rule"], value, here)
    for name in required_keys(declared):
        # A required key that is only misspelt has had its complaint.
        if name not in given and not any(f"mean {name!r}?" in message for _, message in faults):
            faults.append((at, f"{_dotted((*at, name))} is missing. {keys[name].metadata['help']}"))
    yield from faults
    if not faults:
        try:
            declared(**given)
        except FtreeError as error:
            yield at, str(error)


def _value_complaints(rule: Rule, value: Any, at: Key) -> Complaints:
    try:
        rule.check(_dotted(at), value)
    except FtreeError as error:
        if isinstance(value, Mapping) and len(value) > 1 and rule.accepts(value):
            # Entry by entry, so that each one gets its own line.
            parts = [
                each for name in value for each in _value_complaints(rule, {name: value[name]}, at)
            ]
            yield from parts or [(at, str(error))]
        else:
            alone = isinstance(value, Mapping) and len(value) == 1
            yield (*at, *value) if alone else at, str(error)


def _unknown(name: str, declared: type, at: Key) -> str:
    homes = [f"under {outer}" for outer, each in SECTIONS.items() if name in keys_of(each)]
    homes += ["at the top level, with no indent"] * (name in keys_of(Spec))
    if homes and (at or declared is Spec):
        return f"The key {name!r} belongs {' or '.join(homes)}."
    hint = suggest(name, keys_of(declared))
    return f"There is no key {name!r}{f' under {at[-1]}' if at else ''}. {hint}"


def _data_complaints(given: Mapping[str, Any]) -> Complaints:
    from ftree.data.parts import is_in_parts
    from ftree.data.read import read_names

    for key in PATH_KEYS:
        path = _lookup(given, key)
        if path and isinstance(path, str) and not (os.path.exists(path) or is_in_parts(path)):  # noqa: PTH110
            yield key, _no_file(Path(path))
    if isinstance(dataset := given.get("dataset"), Mapping) and "path" in dataset:
        reading = {
            name: dataset[name]
            for name in dataset.keys() & {"target", *keys_of(ReadOptions)} - {"drop", "types"}
        }
        with suppress(FtreeError):  # the run will say so, once the spec is right
            yield from _column_complaints(given, read_names(dataset["path"], **reading))


def _no_file(path: Path) -> str:
    hint = ""
    with suppress(OSError, ValueError):
        hint = suggest(path.name, (each.name for each in path.parent.iterdir()))
    return f"There is no file {path}. " + (
        hint if hint.endswith("?") else "A path is relative to the spec's folder."
    )


def _column_complaints(given: Mapping[str, Any], names: Collection[str]) -> Complaints:
    present = {name.strip().casefold() for name in names}
    mentions = [each for key in _COLUMN_KEYS for each in _mentions(_lookup(given, key), key)]
    if isinstance(missing := _lookup(given, ("dataset", "missing")), Mapping):
        mentions += _mentions(missing, ("dataset", "missing"))
    absent = [(key, name) for key, name in mentions if name.strip().casefold() not in present]
    for key, name in absent[:50]:  # finding the nearest name takes a while in a wide table
        yield key, f"There is no column {name!r}. {suggest(name, names)}"


def _mentions(value: Any, at: Key) -> list[tuple[Key, str]]:
    if isinstance(value, Mapping):
        return [((*at, name), str(name)) for name in value]
    if isinstance(value, list | tuple):
        return [each for place, part in enumerate(value) for each in _mentions(part, (*at, place))]
    return [(at, value)] if isinstance(value, str) else []


def _lookup(given: Any, key: tuple[str, ...]) -> Any:
    for name in key:
        given = given.get(name) if isinstance(given, Mapping) else None
    return given


def _dotted(key: Key) -> str:
    return ".".join(map(str, key))
