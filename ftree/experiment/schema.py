"""The JSON Schema of a spec, made from the declarations of its keys."""

from typing import Any

from attrs import NOTHING

from ftree.experiment.document import forms
from ftree.experiment.keys import SECTIONS, Spec, keys_of, required_keys


def spec_schema() -> dict[str, Any]:
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "An ftree experiment",
        **object_schema(Spec),
    }


def object_schema(declared: type) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": {name: _property(each) for name, each in keys_of(declared).items()},
        "required": required_keys(declared),
        "additionalProperties": False,
    }


def _property(key: Any) -> dict[str, Any]:
    allowed = [
        object_schema(SECTIONS[key.name]) if "properties" in form and key.name in SECTIONS else form
        for form in forms(key.metadata["rule"].schema)
    ]
    plain = key.default is not NOTHING and isinstance(key.default, str | int | float | None)
    return {
        "description": key.metadata["help"],
        **(allowed[0] if len(allowed) == 1 else {"anyOf": allowed}),
        **({"default": key.default} if plain else {}),
    }
