"""Every format that `ftree export` writes. To add one, write its function and name it here."""

import inspect
import pkgutil
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ftree.errors import FtreeError, suggest

if TYPE_CHECKING:
    from ftree.core.tree import Model

# A function takes a `model`, or a `tree` if it has no form for forests, and then its own options.
# It is loaded only when it is used.
FORMATS = {
    "sql": "ftree.export.sql:to_sql",
    "python": "ftree.export.python:to_python",
    "onnx": "ftree.export.onnx:to_onnx_bytes",
    "rules": "ftree.explanation.rules:to_rules",
    "text": "ftree.render.text:to_text",
    "dot": "ftree.render.dot:to_dot",
    "svg": "ftree.render.svg:to_svg",
    "png": "ftree.render.png:to_png",
    "html": "ftree.render.html:to_html",
}


def written_as(name: str, model: "Model", options: Mapping[str, Any]) -> str | bytes:
    """The contents of a file in the named format."""
    if name not in FORMATS:
        raise FtreeError(f"There is no format {name!r}. {suggest(name, FORMATS)}")
    write = pkgutil.resolve_name(FORMATS[name])
    parameters = inspect.signature(write).parameters
    if "tree" in parameters and hasattr(model, "trees"):
        raise FtreeError(f"The format {name} shows one tree, not a forest. Pick one with --tree N.")
    for option in options:
        if option not in parameters:
            flag = option.replace("_", "-")
            raise FtreeError(f"--{flag} has no meaning for the format {name}. Leave it out.")
    content = write(model, **options)
    return content if isinstance(content, bytes) else str(content).removesuffix("\n") + "\n"
