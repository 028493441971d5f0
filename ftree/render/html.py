"""A model as one web page that needs no other file and no network."""

import json
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from ftree.core.importance import importance
from ftree.core.nodes import Stats
from ftree.core.tree import Forest, Model, Tree, arrays_of, trees_of
from ftree.render import words
from ftree.render.explorer import explorer
from ftree.render.legend import legend
from ftree.render.markup import document
from ftree.render.outline import USUAL_ROUTE, outline
from ftree.render.palette import scales
from ftree.render.routes import can_route
from ftree.render.rule_table import rule_table
from ftree.render.scene import scene
from ftree.render.summaries import describe, describe_observed_marks
from ftree.render.svg import to_svg

_MOST_LEAVES = 3000
_FOREST_TREES, _FOREST_LEAVES = 5, 150
_STILL_LEAVES, _STILL_DEPTH = 30, 3  # the still picture cuts a larger tree to this depth


def to_html(model: Model, *, data: Any = None, target: Any = None) -> str:
    """A page on which to fold and zoom the tree, enter a row, and read the rules.

    `data` and `target` are as for `to_svg`. The trees of a forest are drawn without them.
    """
    return fill("model.html", **model_sections(model, data, target))


def model_sections(
    model: Model, data: Any, target: Any = None, tested: Sequence[Stats] = ()
) -> dict[str, Any]:
    """What every page says about its model. `tested` are the test rows at each leaf of a tree."""
    trees = trees_of(model)[:_FOREST_TREES]
    if isinstance(model, Forest):
        outlines = [outline(tree, max_ends=_FOREST_LEAVES) for tree in trees]
        colours = scales(outlines[0])  # one legend serves them all
        scenes = [scene(*pair, colours=colours) for pair in zip(trees, outlines, strict=True)]
    else:
        scenes = [scene(model, outline(model, max_ends=_MOST_LEAVES), data, target)]
    small = scenes[0].shown.entries[0].n_leaves <= _STILL_LEAVES
    script_data = json.dumps(explorer(model, scenes, tested), separators=(",", ":"))
    return {
        "targets": words.safe(", ".join(model.targets)),
        "description": describe(model),
        "forest": _forest(model) if isinstance(model, Forest) else None,
        "importance": _importance(model),
        "importance_note": "Its share of the impurity that the splits remove on the training rows. "
        "This favours columns with many values.",
        "n_drawn": len(scenes),
        "legend": document(legend(scenes[0].scales, scenes[0].shown.digits, 900)),
        "still": to_svg(trees[0], None if small else _STILL_DEPTH),
        "usual_route": USUAL_ROUTE,
        "observed_note": describe_observed_marks(scenes[0].shown)
        if scenes[0].shown.is_adjusted
        else "",
        "can_route": can_route(model),
        "rules": rule_table(model, scenes[0], data, tested) if isinstance(model, Tree) else None,
        # With no `<` in it, nothing in the data can end the script.
        "script_data": script_data.replace("<", "\\u003c"),
    }


def fill(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("ftree.render", "page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        percent=words.percent, rounded=words.rounded, counted=words.counted, shown=words.value_text
    )
    return templates


def _importance(model: Model) -> list[tuple[str, float]]:
    """Empty for a lone leaf, and for a tree written by hand, which records no impurity."""
    known = all(np.isfinite(arrays_of(tree).loss).all() for tree in trees_of(model))
    return list(importance(model).items()) if known and model.used_features else []


def _forest(forest: Forest) -> dict[str, Any]:
    """How often the trees ask about each column: at all, and first."""
    arrays = list(map(arrays_of, forest.trees))
    width = len(forest.features)
    asked = np.concatenate([each.feature[each.n_children > 0] for each in arrays])
    shares = np.bincount(asked, minlength=width) / max(1, len(asked))
    first = np.bincount([each.feature[0] for each in arrays if len(each) > 1], minlength=width)
    columns = [
        {"name": feature.name, "share": share, "roots": int(roots)}
        for feature, share, roots in zip(forest.features, shares, first, strict=True)
        if share
    ]
    return {"n_trees": len(arrays), "columns": sorted(columns, key=lambda each: -each["share"])}
