"""Sending rows down a tree: one row by walking its nodes, or a table through the kernels."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ftree.core.inputs import check_array_width
from ftree.core.nodes import Leaf, Node, Prediction
from ftree.core.objective import class_spans
from ftree.core.routing import Cells, cells_of, route
from ftree.core.tree import (
    Forest,
    Model,
    Tree,
    arrays_of,
    as_model,
    steps_of,
    trees_of,
)
from ftree.data.convert import absent_columns, conform_value
from ftree.data.table import Array, Level
from ftree.data.validation import InputDiagnostics
from ftree.errors import FtreeError
from ftree.kernels import walk


def predict_one(model: Model | Node | Leaf, row: Mapping[str, Any] | Sequence[Any]) -> Prediction:
    """The answer for one row: a mapping of names to values, or one row of a 2-D array."""
    model = as_model(model)
    if not hasattr(row, "keys"):
        row = {f"x{at}": value for at, value in enumerate(np.asarray(row, object).tolist())}
        check_array_width(model, len(row))
    named: Any = row
    features = {feature.name: feature for feature in model.used_features}
    if absent := [name for name in features if name not in named]:
        raise absent_columns(absent, [str(name) for name in named.keys()])  # noqa: SIM118
    if isinstance(model, Forest):
        answer = predict(model, {name: [named[name]] for name in features} or {"": [0]}).tolist()[0]
        return tuple(answer) if isinstance(answer, list) else answer
    node = model.root
    unseen_columns: set[str] = set()
    while isinstance(node, Node):
        name = node.split.feature
        node = node.children[
            node.split.route(conform_value(named[name], features[name], unseen_columns))
        ]
    if unseen_columns:
        InputDiagnostics(1, 1, dict.fromkeys(sorted(unseen_columns), 1)).warn()
    return node.prediction


def predict(model: Model | Node | Leaf, data: Any, threads: int | None = None) -> Array:
    """A label or a number for each row; with several outputs, one column an output."""
    model = as_model(model)
    if isinstance(model, Forest):
        return to_answers(model, estimates(model, data, threads))
    arrays, cells = arrays_of(model), cells_of(model, data)
    by_node, worded = (arrays.label, to_labels) if model.classes else (arrays.estimate, to_answers)
    if cells.n_rows < len(arrays):  # put the fewer into the user's terms: the rows or the nodes
        return worded(model, _look_up(model, cells, [by_node], threads)[0])
    return np.asarray(_look_up(model, cells, [worded(model, by_node)], threads)[0])


def predict_proba(model: Model, data: Any, threads: int | None = None) -> Any:
    """Each row's class probabilities, in the order of `model.classes`; one array an output."""
    if not trees_of(model)[0].classes:
        raise FtreeError("This model predicts numbers, which have no probabilities. Use predict.")
    rates = estimates(model, data, threads)
    outputs = [rates[:, span] for span in class_spans(model.output_classes)]
    return outputs[0] if len(outputs) == 1 else outputs


def apply(model: Model, data: Any, threads: int | None = None) -> Array:
    """Each row's leaf number, from 0 at the left; for a forest, one column a tree."""
    numbers = [arrays_of(tree).first_leaf for tree in trees_of(model)]
    found = _look_up(model, cells_of(model, data), numbers, threads)
    return found.T if isinstance(model, Forest) else found[0]


def reached(tree: Tree, data: Any, threads: int | None = None, n: int | None = None) -> Array:
    """The place, in the tree's arrays, of the leaf that each row ends in.

    `n` is the number of rows, for a table that has no columns to tell it by.
    """
    if n is not None and not tree.used_features:
        return np.zeros(n, np.int64)
    return np.asarray(
        _look_up(tree, cells_of(tree, data), [np.arange(len(arrays_of(tree)))], threads)[0]
    )


def estimates(model: Model, data: Any, threads: int | None = None) -> Array:
    """Rows x (probabilities or numbers): the mean over the trees, added up in their order."""
    if isinstance(model, Tree):
        return np.asarray(
            _look_up(model, cells_of(model, data), [arrays_of(model).estimate], threads)[0]
        )
    cells = cells_of(model, data)
    totals = np.zeros((cells.n_rows, arrays_of(model.trees[0]).estimate.shape[1]))

    def add(number: int, rows: slice, ends: Array) -> None:
        tree = model.trees[number]
        walk.add_estimates(arrays_of(tree).estimate, steps_of(tree).sure, ends, totals[rows])

    route(model, cells, add, threads)
    totals /= len(model.trees)
    return totals


def to_answers(model: Model, estimate: Array) -> Array:
    """Estimates as the labels or numbers that the user gets."""
    if model.classes:
        return to_labels(model, model.objective.decide(estimate, model.output_classes))
    return estimate[:, 0] if estimate.shape[1] == 1 else estimate


def to_labels(model: Model, codes: Array) -> Array:
    """Rows x outputs of class numbers as the user's own labels."""
    outputs = [
        _as_array(labels)[column]
        for labels, column in zip(model.output_classes, codes.T, strict=True)
    ]
    if len({each.dtype.kind for each in outputs}) > 1:
        outputs = [each.astype(object) for each in outputs]
    return outputs[0] if len(outputs) == 1 else np.column_stack(outputs)


def _look_up(model: Model, cells: Cells, by_node: Sequence[Array], threads: int | None) -> Array:
    """Trees x rows: for each tree, the entry of `by_node` at each row's leaf."""
    found = np.empty((len(by_node), cells.n_rows, *by_node[0].shape[1:]), by_node[0].dtype)

    def take(number: int, rows: slice, ends: Array) -> None:
        by_node[number].take(ends, axis=0, out=found[number, rows], mode="clip")

    route(model, cells, take, threads)
    return found


def _as_array(labels: Sequence[Level]) -> Array:
    plain = np.array(labels)
    same = len(set(map(type, labels))) == 1 and plain.tolist() == list(labels)
    return plain if same and plain.itemsize <= 256 else np.array(labels, object)
