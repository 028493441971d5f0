"""One tree's nodes in a model file: the columns of `Arrays`, less those that the rest imply."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, get_args

import numpy as np
from msgspec import Struct

from ftree.core.arrays import IS_MISSING, LEAF, SUBSET, Arrays
from ftree.core.convert import Classes
from ftree.data.table import Array
from ftree.errors import FtreeError
from ftree.storage import columns
from ftree.storage.columns import Count, Index, Indices, Matrix, Numbers, Packed

KindName = Literal["leaf", "threshold", "subset", "multiway", "is_missing"]
_KIND_NAMES = get_args(KindName)  # in the order of the codes in core/arrays.py


class SavedBag(Struct, forbid_unknown_fields=True):
    seed: Count
    number: Count
    draws: Count
    bootstrap: bool
    data: str


class Nodes(Struct, forbid_unknown_fields=True, kw_only=True):
    bag: SavedBag | None = None
    kind: list[KindName] | Packed
    n_children: Indices | None = None
    feature: Indices
    threshold: Numbers
    missing: Indices
    unseen: Indices | None = None
    n_levels: Indices
    level_code: Indices | None = None
    level_child: Indices | None = None
    rows: list[Count] | Packed
    weight: Numbers | None = None
    impurity: Numbers
    loss: Numbers | None = None
    observed: Matrix
    variance: Matrix | None = None
    estimate: Matrix | None = None
    label: list[list[Index]] | Packed | None = None


def _shares(parts: Mapping[str, Array]) -> Array:
    return np.asarray(
        parts["observed"] / np.where(parts["weight"] > 0, parts["weight"], 1)[:, None]
    )


# What a column holds if it is left out, given the columns before it. These are part of the format.
_IMPLIED: dict[str, Callable[[Mapping[str, Array], bool], Array]] = {
    "n_children": lambda parts, _: (parts["kind"] != LEAF) * np.int32(2),
    "unseen": lambda parts, _: (parts["kind"] == SUBSET) | (parts["kind"] == IS_MISSING),
    "weight": lambda parts, _: parts["rows"],
    "loss": lambda parts, _: parts["impurity"] * parts["weight"],
    "estimate": lambda parts, has_classes: _shares(parts) if has_classes else parts["observed"],
}


def write_nodes(arrays: Arrays, has_classes: bool, pack: bool) -> dict[str, Any]:
    parts = arrays.by_name()
    spell = columns.packed if pack else columns.listed

    def needed(name: str) -> bool:
        if name in _IMPLIED:
            return not columns.same(parts[name], _IMPLIED[name](parts, has_classes))
        return parts[name].size > 0

    with np.errstate(all="ignore"):
        written: dict[str, Any] = {name: spell(parts[name]) for name in parts if needed(name)}
    if not pack:
        written["kind"] = [_KIND_NAMES[code] for code in written["kind"]]
    return written


def read_nodes(nodes: Nodes, classes: Classes, n_outputs: int) -> Arrays:
    """The arrays, each of the right shape. What they hold is not checked yet."""
    n = columns.length(nodes.kind)
    n_listed = 0 if nodes.level_code is None else columns.length(nodes.level_code)
    width = sum(map(len, classes)) or n_outputs
    layout: dict[str, tuple[type, tuple[int, ...]]] = {
        "kind": (np.int8, (n,)),
        **dict.fromkeys(("n_children", "feature", "missing", "unseen"), (np.int32, (n,))),
        "n_levels": (np.int32, (n,)),
        **dict.fromkeys(("level_code", "level_child"), (np.int32, (n_listed,))),
        "rows": (np.int64, (n,)),
        **dict.fromkeys(("threshold", "weight", "impurity", "loss"), (np.float64, (n,))),
        **dict.fromkeys(("observed", "estimate"), (np.float64, (n, width))),
        "variance": (np.float64, (n, 0 if classes else n_outputs)),
        "label": (np.int32, (n, len(classes))),
    }
    parts: dict[str, Array] = {}
    for name, (dtype, shape) in layout.items():
        column = getattr(nodes, name)
        if name == "kind" and isinstance(column, list):
            column = list(map(_KIND_NAMES.index, column))
        if column is not None:
            parts[name] = columns.to_array(name, column, dtype, shape)
        elif name in _IMPLIED:
            with np.errstate(all="ignore"):
                parts[name] = _IMPLIED[name](parts, bool(classes)).astype(dtype, copy=False)
        elif 0 in shape:
            parts[name] = np.empty(shape, dtype)
        else:
            raise FtreeError(f"{name} is absent.")
    return Arrays(**parts)
