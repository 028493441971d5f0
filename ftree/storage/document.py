"""A model as one JSON document, and back. docs/models.md describes the format."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

import msgspec
from attrs import asdict
from msgspec import Struct, field

from ftree.core.convert import Classes
from ftree.core.tree import Bag, Forest, Model, Tree, arrays_of, trees_of
from ftree.errors import FtreeError
from ftree.storage import columns, header
from ftree.storage.checks import Bounds, check_tree
from ftree.storage.nodes import Nodes, read_nodes, write_nodes

FORMAT, VERSION = "ftree-model", 2
MAX_TREES = 100_000
MAX_CELLS = 1_000_000_000  # nodes x (classes, or outputs), over all trees
MAX_LISTED_CELLS = 20_000  # past this, nobody reads the numbers, and lists are slow


class Document(Struct, forbid_unknown_fields=True):
    format: Literal["ftree-model"]
    version: Literal[2]
    model: Literal["tree", "forest"]
    targets: list[header.SavedTarget]
    features: list[header.SavedFeature]
    objective: header.SavedObjective
    trees: list[Nodes]
    data: header.SavedData = field(default_factory=header.SavedData)


def write_document(model: Model) -> Iterator[bytes]:
    """The document in pieces, a tree at a time. Each feature and each column has its own line."""
    trees, classes = trees_of(model), model.output_classes
    cells = _count_cells([len(arrays_of(tree)) for tree in trees], classes, len(model.targets))
    kind = "forest" if isinstance(model, Forest) else "tree"
    head = {"format": FORMAT, "version": VERSION, "model": kind} | header.write_header(model)
    yield b"{\n"
    for key, value in head.items():
        if isinstance(value, list) and value:
            lines = b",\n".join(b"    " + _spaced(each) for each in value)
            yield b'  "%b": [\n%b\n  ],\n' % (key.encode(), lines)
        else:
            yield b'  "%b": %b,\n' % (key.encode(), _spaced(value))
    yield b'  "trees": ['
    pack = cells > MAX_LISTED_CELLS
    encode = msgspec.json.encode if pack else _spaced
    bounds = Bounds.of(model.features, classes)
    for number, tree in enumerate(trees):
        check_tree(arrays_of(tree), bounds)  # never write what would not load
        opening = b",\n    {" if number else b"\n    {"
        bag = {} if tree.bag is None else {"bag": asdict(tree.bag)}
        for name, column in (bag | write_nodes(arrays_of(tree), bool(classes), pack)).items():
            yield b'%b\n      "%b": ' % (opening, name.encode())
            yield encode(column)
            opening = b","
        yield b"\n    }"
    yield b"\n  ]\n}\n"


def read_document(document: Document) -> Model:
    targets, classes = header.read_targets(document.targets)
    features = header.read_features(document.features)
    objective = header.read_objective(document.objective, classes)
    if document.model == "tree" and len(document.trees) != 1:
        raise FtreeError(f"it should hold one tree, but holds {len(document.trees)}.")
    _count_cells([columns.length(nodes.kind) for nodes in document.trees], classes, len(targets))
    schema = header.read_schema(document.targets, document.data)
    bounds = Bounds.of(features, classes)
    given_classes = classes[0] if len(classes) == 1 else classes
    trees = []
    for number, nodes in enumerate(document.trees):
        try:
            arrays = read_nodes(nodes, classes, len(targets))
            check_tree(arrays, bounds)
        except FtreeError as error:
            raise FtreeError(f"in tree {number}, {error}") from None
        bag = None if nodes.bag is None else Bag(**msgspec.structs.asdict(nodes.bag))
        trees.append(Tree(arrays, targets, given_classes, features, objective, bag, schema))
    return Forest.join_unchecked(trees) if document.model == "forest" else trees[0]


class TooLargeError(FtreeError):
    """A model is past one of the stated limits, which is no damage."""


def _count_cells(n_nodes: Sequence[int], classes: Classes, n_outputs: int) -> int:
    if len(n_nodes) > MAX_TREES:
        raise TooLargeError(f"it has {len(n_nodes):,} trees, and the limit is {MAX_TREES:,}.")
    cells = sum(n_nodes) * (sum(map(len, classes)) or n_outputs)
    if cells > MAX_CELLS:
        raise TooLargeError(
            f"its nodes times its classes or outputs make {cells:,}; the limit is {MAX_CELLS:,}."
        )
    return cells


def _spaced(value: Any) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=0)
