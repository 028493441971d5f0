"""A model as an ONNX graph that works in doubles throughout, with one input a column."""

import json
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

import ftree
from ftree.core.objective import class_spans
from ftree.core.tree import Forest, Model, trees_of
from ftree.data.table import BLANK, Array, Feature, Level, to_microseconds
from ftree.export.columns import (
    as_text,
    cell_type,
    leaf_answers,
    map_known_texts,
    of_one_type,
    output_suffixes,
    prediction_names,
    stand_ins,
    unused,
)
from ftree.export.onnx_graph import DOUBLE, INT64, STRING, Graph, ModelProto
from ftree.export.onnx_trees import ensemble

_INPUT_DESCRIPTIONS = {
    "number": "A number",
    "boolean": "1 or 0",
    "date": "Microseconds since 1970 in UTC",
    "time": "Microseconds since midnight",
}


def to_onnx(model: Model) -> ModelProto:
    """A graph with the outputs `prediction`, `probabilities` (for classes) and `leaf`.

    Each input is one column, with one entry a row: strings for text, where "" is missing, and
    doubles for all else, where NaN is. Dates are microseconds since 1970 in UTC, and times of
    day are microseconds since midnight.
    """
    trees = trees_of(model)
    # A lone leaf asks nothing, but some input has to tell how many rows there are.
    features = model.used_features or (_create_placeholder_feature(model),)
    rate_names = [f"probabilities{suffix}" for suffix in output_suffixes(model)]
    results = [*prediction_names(model), *rate_names, "leaf"]
    graph = Graph([*results, *(feature.name for feature in features)])

    columns = [_read(graph, feature, results) for feature in features]
    attributes = ensemble(trees, [feature.name for feature in features])
    numbers = graph.ml("TreeEnsembleRegressor", graph.op("Concat", *columns, axis=1), **attributes)
    leaves = graph.op("Cast", numbers, to=INT64)
    each_leaf = [_pick(graph, leaves, number) for number in range(len(trees))]
    answers = list(map(leaf_answers, trees))
    estimates = [
        graph.op("Gather", table, leaf) for (table, _), leaf in zip(answers, each_leaf, strict=True)
    ]
    mean = graph.op("Div", _total(graph, estimates), np.array(float(len(trees))))

    if not model.classes:
        for output, name in enumerate(prediction_names(model)):
            graph.output(name, _pick(graph, mean, output), DOUBLE)
    merit = _merit(graph, mean, model) if model.classes and isinstance(model, Forest) else None
    for output, span in enumerate(class_spans(model.output_classes)):
        positions = np.arange(span.start, span.stop)
        if merit:
            code = graph.op("ArgMax", _pick(graph, merit, positions), axis=1, keepdims=0)
        else:
            code = graph.op("Gather", answers[0][1][:, output], each_leaf[0])
        labels = _typed(model.output_classes[output])
        label = graph.op("Gather", labels, code)
        graph.output(prediction_names(model)[output], label, graph.type_of(labels))
        graph.output(rate_names[output], _pick(graph, mean, positions), DOUBLE, len(positions))
    if isinstance(model, Forest):
        graph.output("leaf", leaves, INT64, len(trees))
    else:
        graph.output("leaf", each_leaf[0], INT64)
    facts = {"target": json.dumps(model.target), "classes": json.dumps(model.classes)}
    return graph.model(ftree.__version__, facts)


def to_onnx_bytes(model: Model) -> bytes:
    return bytes(to_onnx(model).SerializeToString())


def _create_placeholder_feature(model: Model) -> Feature:
    """The name and input type of the first column, without its categories."""
    first = model.features[0] if model.features else Feature("rows")
    return Feature(first.name, "category" if cell_type(first) == "text" else "number")


def _read(graph: Graph, feature: Feature, results: Sequence[str]) -> str:
    """Declare an input, and make it a column of doubles. Levels become their codes."""
    name = feature.name
    if name in results or not name:
        name = unused(f"{name}_", graph.reserved)
    kind = cell_type(feature)
    codes = [*range(len(feature.levels)), BLANK]
    if kind == "text":
        categories = list(map(as_text, feature.levels))
        missing_text = unused("", categories)
        cells = graph.input(name, STRING, f"Text; {missing_text!r} is missing.")
        known_texts = map_known_texts(feature) | {missing_text: None}
        code_by_category = dict(zip([*categories, None], codes, strict=True))
        codes = [code_by_category[category] for category in known_texts.values()]
        keys: dict[str, Any] = {"keys_strings": list(known_texts)}
    else:
        cells = graph.input(name, DOUBLE, f"{_INPUT_DESCRIPTIONS[kind]}; NaN is missing.")
        for sentinel in stand_ins(feature):
            number = sentinel if kind == "number" else to_microseconds(sentinel)
            is_missing = graph.op("Equal", cells, np.array(number))
            cells = graph.op("Where", is_missing, np.array(np.nan), cells)
        keys = {"keys_tensor": np.array([*feature.levels, np.nan], np.float64)}
    if feature.has_levels:
        unseen_code = BLANK if feature.unseen_is_missing else len(feature.levels)
        cells = graph.ml(
            "LabelEncoder",
            cells,
            **keys,
            values_tensor=np.array(codes, np.int64),
            default_tensor=np.array([unseen_code], np.int64),
        )
        cells = graph.op("Cast", cells, to=DOUBLE)
    return graph.op("Unsqueeze", cells, np.array([1]))


def _pick(graph: Graph, matrix: str, columns: int | Array) -> str:
    return graph.op("Gather", matrix, np.array(columns), axis=1)


def _total(graph: Graph, terms: Sequence[str]) -> str:
    """Added one by one: in another order they would round differently, which could decide a tie."""
    return reduce(lambda total, term: graph.op("Add", total, term), terms)


def _merit(graph: Graph, probabilities: str, model: Model) -> str:
    """What `Objective.decide` takes the greatest of."""
    merit, weights, costs = probabilities, model.objective.class_weight, model.objective.costs
    if weights:
        merit = graph.op("Mul", merit, np.array(weights, np.float64))
    if costs:
        prices = [
            graph.op("Mul", _pick(graph, merit, np.array([true])), -np.array(row, np.float64))
            for true, row in enumerate(costs)
        ]
        merit = _total(graph, prices)
    if weights or costs:
        largest = graph.op("ReduceMax", graph.op("Abs", merit), axes=[1])
        merit = graph.op("Div", merit, graph.op("Add", largest, np.array(1e-300)))
        merit = graph.op("Round", graph.op("Mul", merit, np.array(1e12)))
    return merit


def _typed(classes: Sequence[Level]) -> Array:
    labels = of_one_type(classes)
    return np.array(labels, object if isinstance(labels[0], str) else None)
