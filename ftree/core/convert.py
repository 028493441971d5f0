"""The one pair of converters between nodes and arrays."""

from collections import defaultdict, deque
from collections.abc import Sequence
from datetime import datetime, time
from itertools import islice, pairwise, repeat
from typing import Any

import numpy as np

from ftree.collector import collector_paused
from ftree.core.arrays import IS_MISSING, LEAF, MULTIWAY, SUBSET, THRESHOLD, Arrays
from ftree.core.node_arrays import node_arrays
from ftree.core.nodes import Leaf, Node, Prediction, Stats
from ftree.core.objective import Objective, class_spans
from ftree.core.splits import IsMissing, Multiway, Split, Subset, Threshold
from ftree.data.table import Array, Feature, Level, to_microseconds
from ftree.errors import FtreeError, suggest

Classes = tuple[tuple[Level, ...], ...]  # one tuple an output; none at all for numbers


def to_splits(arrays: Arrays, features: Sequence[Feature]) -> list[Split | None]:
    """Each node's split, or None for a leaf."""
    pairs = zip(arrays.level_code.tolist(), arrays.level_child.tolist(), strict=True)

    def split(
        kind: int, n_children: int, column: int, cut: float, missing: int, unseen: int, listed: int
    ) -> Split:
        feature = features[column]
        if kind == THRESHOLD:
            return Threshold(feature.name, feature.decode_number(cut), missing)
        if kind == IS_MISSING:
            return IsMissing(feature.name)
        groups: list[list[Level]] = [[] for _ in range(n_children)]
        for code, child in islice(pairs, listed):
            groups[child].append(feature.levels[code])
        if kind == SUBSET:
            return Subset(feature.name, groups[0], missing)
        return Multiway(feature.name, groups, missing, unseen)

    numbers = np.array([each.kind == "number" for each in features] or [False])
    on_number = (arrays.kind == THRESHOLD) & numbers[arrays.feature]
    names = [str(each.name) for each in features]
    splits = np.full(len(arrays), None)
    splits[on_number] = _made(
        Threshold,
        feature=[names[at] for at in arrays.feature[on_number].tolist()],
        value=arrays.threshold[on_number].tolist(),
        missing=arrays.missing[on_number].tolist(),
    )
    others = np.flatnonzero((arrays.kind != LEAF) & ~on_number)
    parts = ("kind", "n_children", "feature", "threshold", "missing", "unseen", "n_levels")
    splits[others] = list(map(split, *(getattr(arrays, name)[others].tolist() for name in parts)))
    return list(splits.tolist())


def to_predictions(arrays: Arrays, classes: Classes) -> list[Prediction]:
    outputs = [
        [labels[code] for code in codes]
        for labels, codes in zip(classes, arrays.label.T.tolist(), strict=True)
    ] or arrays.estimate.T.tolist()
    return outputs[0] if len(outputs) == 1 else list(zip(*outputs, strict=True))


@collector_paused()
def to_nodes(arrays: Arrays, features: Sequence[Feature], classes: Classes) -> Node | Leaf:
    shared = {
        "prediction": _objects(to_predictions(arrays, classes)),
        "stats": _to_stats(arrays, bool(classes)),
    }
    nodes, asks = np.empty(len(arrays), object), arrays.kind != LEAF
    nodes[~asks] = _made(Leaf, **{name: each[~asks] for name, each in shared.items()})
    nodes[asks] = _made(
        Node,
        split=list(filter(None, to_splits(arrays, features))),
        **{name: each[asks] for name, each in shared.items()},
    )
    every, bounds = tuple(nodes), pairwise([*arrays.first_child[asks].tolist(), len(arrays)])
    _fill(nodes[asks], Node, children=[every[first:stop] for first, stop in bounds])
    root: Node | Leaf = every[0]
    return root


def _to_stats(arrays: Arrays, has_classes: bool) -> Array:
    def tuples(matrix: Array, known: Array) -> Array:
        found = _objects([()]).repeat(len(matrix))
        if matrix.size:
            found[known] = _objects(list(map(tuple, matrix[known].tolist())))
        return found

    counted, reached = np.asarray(arrays.observed.any(axis=1) & has_classes), arrays.rows != 0
    # Without counts, rates of 0 and 1 say no more than the prediction.
    rated = (counted | ((arrays.estimate != 0) & (arrays.estimate != 1)).any(axis=1)) & has_classes
    return _made(
        Stats,
        counts=tuples(arrays.observed, counted),
        rows=arrays.rows.tolist(),
        weight=arrays.weight.tolist(),
        probabilities=tuples(arrays.estimate, rated),
        means=tuples(arrays.observed, reached & (not has_classes)),
        variances=tuples(arrays.variance, reached),
        impurity=np.where(np.isnan(arrays.impurity), _objects([None]), arrays.impurity),
        loss=np.where(np.isnan(arrays.loss), _objects([None]), arrays.loss),
    )


def _made(kind: type, **fields: Any) -> Array:
    """Many values at once, a field at a time. The arrays are sound, so no field is checked."""
    count = len(next(iter(fields.values())))
    made = np.fromiter(map(object.__new__, repeat(kind, count)), object, count)
    _fill(made, kind, **fields)
    return made


def _fill(values: Array, kind: type, **fields: Any) -> None:
    for name, column in fields.items():
        deque(map(getattr(kind, name).__set__, values, column), 0)


def _objects(values: Sequence[Any]) -> Array:
    return np.fromiter(values, object, len(values))


def to_arrays(
    root: Node | Leaf,
    features: Sequence[Feature],
    classes: Classes,
    n_outputs: int,
    objective: Objective,
) -> Arrays:
    """Flatten a tree, and refuse it if it doesn't fit its features and classes."""
    nodes = [root]
    for node in nodes:
        if isinstance(node, Node):
            nodes.extend(node.children)
    splits = [node.split if isinstance(node, Node) else None for node in nodes]
    stats = node_arrays(nodes, classes, n_outputs, objective)
    arrays = Arrays(**split_arrays(splits, features), **stats)
    check_sums(arrays, bool(classes))
    _check_shares(arrays, classes)
    return arrays


def split_arrays(splits: Sequence[Split | None], features: Sequence[Feature]) -> dict[str, Any]:
    position = {feature.name: at for at, feature in enumerate(features)}
    codes = [{level: code for code, level in enumerate(each.levels)} for each in features]
    parts: dict[str, Any] = defaultdict(lambda: np.zeros(len(splits)))
    listed: list[tuple[int, int]] = []
    for at, split in enumerate(splits):
        if split is None:
            continue
        if split.feature not in position:
            raise FtreeError(
                f"The tree has no feature {split.feature!r}. {suggest(split.feature, position)}"
            )
        column = position[split.feature]
        groups: Sequence[frozenset[Level]] = ()
        match split, features[column].kind:
            case Threshold(value=float(cut)), "number":
                parts["kind"][at], parts["threshold"][at] = THRESHOLD, cut
            case (Threshold(value=datetime() as moment), "date") | (
                Threshold(value=time() as moment),
                "time",
            ):
                parts["kind"][at], parts["threshold"][at] = THRESHOLD, to_microseconds(moment)
            case Subset(levels=levels), "category" | "ordered":
                parts["kind"][at], parts["unseen"][at], groups = SUBSET, 1, [levels]
            case Multiway(levels=groups, unseen=unseen), "category" | "ordered":
                parts["kind"][at], parts["unseen"][at] = MULTIWAY, unseen
            case IsMissing(), _:
                parts["kind"][at], parts["unseen"][at] = IS_MISSING, 1
            case _, kind:
                raise FtreeError(
                    f"{split!r} doesn't fit {split.feature!r}, whose type is {kind}. Numbers, "
                    "dates and times take a Threshold of their own type; categories take a Subset "
                    "or a Multiway."
                )
        for level in frozenset().union(*groups).difference(codes[column]):
            raise FtreeError(
                f"{split.feature!r} has no level {level!r}. {suggest(level, codes[column])}"
            )
        listed += sorted(
            (codes[column][each], i) for i, group in enumerate(groups) for each in group
        )
        parts["n_levels"][at] = sum(map(len, groups))
        parts["feature"][at], parts["missing"][at] = column, split.missing
        parts["n_children"][at] = split.n_children
    names = ("kind", "n_children", "feature", "threshold", "missing", "unseen", "n_levels")
    level_code, level_child = np.reshape(listed, (-1, 2)).T
    return {name: parts[name] for name in names} | {
        "level_code": level_code,
        "level_child": level_child,
    }


def _check_shares(arrays: Arrays, classes: Classes) -> None:
    for span in class_spans(classes):
        counted, rates = arrays.observed[:, span].sum(axis=1), arrays.estimate[:, span]
        if ((counted > 0) & (np.abs(counted - arrays.weight) > 1e-6 * counted)).any():
            raise FtreeError(
                "A node's counts must add up to its weight, for each target. "
                "With several targets, give Stats its rows and weight too."
            )
        if (rates < 0).any() or (np.abs(rates.sum(axis=1) - 1) > 1e-6).any():
            raise FtreeError("A node's probabilities must add up to 1, with none below 0.")


def check_sums(arrays: Arrays, has_classes: bool) -> None:
    weight = arrays.weight[:, None]
    amounts = [weight, arrays.observed] if has_classes else [weight]
    if any((each < 0).any() for each in (*amounts, arrays.rows, arrays.variance)):
        raise FtreeError("A node's rows, weight, counts and variances can't be negative.")
    if not all(np.isfinite(each).all() for each in (weight, arrays.observed, arrays.estimate)):
        raise FtreeError("A node's statistics and predictions must be finite.")
    asks = np.flatnonzero(arrays.n_children != 0)
    slack = np.where(children_sums(arrays, asks, weight) > 0, 1e-6 * weight.take(asks, 0), np.inf)
    for each in amounts:
        gaps = children_sums(arrays, asks, each)
        gaps -= each.take(asks, 0)
        if (np.abs(gaps, out=gaps) > slack).any():
            raise FtreeError(
                "A node's counts differ from the sum of its children's. "
                "Leave its stats out to have them added up."
            )


def children_sums(arrays: Arrays, asks: Array, amounts: Array) -> Array:
    """For each of `asks`, which are all the nodes with children, the sum of their `amounts`."""
    if len(arrays) == 2 * len(asks) + 1:  # two each
        return np.asarray(amounts[1::2] + amounts[2::2])
    return np.asarray(np.add.reduceat(amounts, arrays.first_child[asks]))
