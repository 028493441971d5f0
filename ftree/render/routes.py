"""A model as plain lists, for `page/route.js` to predict with."""

from typing import Any

import numpy as np

from ftree.core.arrays import LEAF, THRESHOLD
from ftree.core.tree import Model, Tree, arrays_of, trees_of
from ftree.render.palette import Classes
from ftree.render.scene import Scene
from ftree.render.words import safe, value_text

_MOST_ROUTE_NUMBERS = 1_000_000  # keeps a page small enough to send by mail
_DAY = 86_400e6


def can_route(model: Model) -> bool:
    sizes = (
        5 * len(arrays) + arrays.estimate.size + 2 * len(arrays.level_code)
        for arrays in map(arrays_of, trees_of(model))
    )
    return sum(sizes) <= _MOST_ROUTE_NUMBERS


def routing(model: Model, drawn: Scene) -> dict[str, Any]:
    timed = _asked_with_time(model)
    return {
        "features": [
            {
                "column": at,
                "name": safe(feature.name),
                "kind": "datetime" if feature.kind == "date" and at in timed else feature.kind,
                "period": feature.notation.unit if feature.kind == "date" else None,
                "unseenIsMissing": feature.unseen_is_missing,
                "levels": list(map(value_text, feature.levels)),
            }
            for at in _most_asked(model)
            for feature in [model.features[at]]
        ],
        "outputs": [
            {
                "name": scale.output.name,
                "classes": scale.output.classes,
                "colours": scale.colours if isinstance(scale, Classes) else (),
                "start": scale.output.span.start,
            }
            for scale in drawn.scales
        ],
        "digits": drawn.shown.digits,
        "classWeight": model.objective.class_weight,
        "costs": model.objective.costs,
        "isForest": not isinstance(model, Tree),
        "trees": list(map(_routes, trees_of(model))),
    }


def _most_asked(model: Model) -> list[int]:
    """The columns in use, by how many training rows were asked about them."""
    rows = np.zeros(len(model.features))
    for arrays in map(arrays_of, trees_of(model)):
        asks = arrays.kind != LEAF
        np.add.at(rows, arrays.feature[asks], arrays.rows[asks] + 1)
    return sorted(np.flatnonzero(rows).tolist(), key=lambda at: -rows[at])


def _asked_with_time(model: Model) -> set[int]:
    """The columns with a threshold that, if it is a date, is not at midnight."""
    found: set[int] = set()
    for arrays in map(arrays_of, trees_of(model)):
        cuts = (arrays.kind == THRESHOLD) & np.isfinite(arrays.threshold)
        found.update(arrays.feature[cuts][arrays.threshold[cuts] % _DAY != 0].tolist())
    return found


def _routes(tree: Tree) -> list[Any]:
    """Level by level: a leaf's estimates and labels, or else a question and its first child."""
    arrays = arrays_of(tree)
    names = "kind feature threshold missing unseen first_child level_start n_levels estimate label"
    pairs = np.column_stack([arrays.level_code, arrays.level_child]).tolist()
    routes = []
    for kind, column, cut, missing, unseen, first, start, count, estimate, label in zip(
        *(getattr(arrays, name).tolist() for name in names.split()), strict=True
    ):
        if kind == LEAF:
            routes.append([estimate, label])
        elif kind == THRESHOLD:
            routes.append([column, first, missing, cut])
        else:
            routes.append([column, first, missing, unseen, pairs[start : start + count]])
    return routes
