"""A spec written back as YAML, with every key, so that running it again gives the same model."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from attrs import has

from ftree.experiment.document import literal
from ftree.experiment.keys import PATH_KEYS, Spec, keys_of

HEADER = "# Written by ftree run, with every default filled in. Run it to get the same model."


class _Dumper(yaml.SafeDumper):
    """Lists stand on one line, and text that could be read as something else is quoted."""

    def represent_text(self, text: str) -> yaml.Node:
        style = "'" if literal(text) != text else None
        return self.represent_scalar(
            "tag:yaml.org,2002:str", text, style if text.isprintable() else '"'
        )

    def represent_row(self, values: list[Any]) -> yaml.Node:
        return self.represent_sequence("tag:yaml.org,2002:seq", values, flow_style=True)

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(list, _Dumper.represent_row)


def plain(value: Any) -> Any:
    """Declared options as nested dicts and lists."""
    if has(type(value)):
        return {name: plain(getattr(value, name)) for name in keys_of(type(value))}
    if isinstance(value, Mapping):
        return {name: plain(each) for name, each in value.items()}
    return list(map(plain, value)) if isinstance(value, list | tuple) else value


def spec_values(spec: Spec, folder: Path | None = None) -> dict[str, Any]:
    """The spec's keys, with paths as seen from a folder: by default, that of its own file."""
    values: dict[str, Any] = plain(spec)
    values = {"dataset": dict.fromkeys(("path", "target")) | values.pop("dataset"), **values}
    if folder is None:
        folder = Path(spec.places[()].source).parent if () in spec.places else Path()
    for outer, inner in PATH_KEYS:
        if isinstance(values[outer], dict) and values[outer][inner]:
            values[outer][inner] = path_from(folder, Path(values[outer][inner]))
    return values


def spec_text(spec: Spec, folder: Path | None = None) -> str:
    return f"{HEADER}\n{_dump(spec_values(spec, folder), width=100)}"


def inline(value: Any) -> str:
    """A value as one line of YAML."""
    return _dump([plain(value)], width=2**30).strip()[1:-1]


def path_from(folder: Path, file: Path) -> str:
    """A relative path, so that the two can move together, unless they have nothing in common."""
    folder, file = folder.resolve(), file.parent.resolve() / file.name
    related = len(file.parts) > 2 and folder.parts[:2] == file.parts[:2]
    return (Path(os.path.relpath(file, folder)) if related else file).as_posix()


def _dump(values: Any, width: int) -> str:
    text = yaml.dump(values, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=width)
    # PyYAML lets marks that reverse or hide text through. They all stand in double quotes.
    return "".join(c if c.isprintable() or c == "\n" else f"\\U{ord(c):08x}" for c in text)
