"""Why one row gets its prediction, and what would have to differ for it to get another."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np
from attrs import evolve

from ftree.core.nodes import Leaf, Node
from ftree.core.predict import apply, estimates, predict
from ftree.core.routing import conformed
from ftree.core.tree import Forest, Model, Tree, as_model
from ftree.data.convert import as_table, conform
from ftree.data.levels import match
from ftree.data.table import BLANK, Column, Feature, Table
from ftree.errors import FtreeError, suggest
from ftree.explanation.changes import most_useful, tree_alternatives
from ftree.explanation.conditions import branch_conditions
from ftree.explanation.explanation import Contribution, Explanation, Step
from ftree.explanation.forest_changes import forest_alternatives
from ftree.explanation.goal import goal_of, marks
from ftree.explanation.nearby import NEW_LEVEL
from ftree.explanation.rules import one_or_several
from ftree.explanation.shapley import shap_values

_MOST_ALTERNATIVES = 5


def explain(
    model: Model | Node | Leaf,
    data: Any,
    row: int | None = None,
    *,
    to: Any = None,
    above: float | None = None,
    below: float | None = None,
    fixed: Collection[str] = (),
) -> Explanation:
    """Explain one row: a mapping from column names to cells, or row number `row` of a table.

    The changes aim at any other prediction, at the class `to`, or at a number `above` or `below` a
    bound. They leave the `fixed` columns alone. Print the result to read it.
    """
    model = as_model(model)
    fixed = {fixed} if isinstance(fixed, str) else set(fixed)
    names = [feature.name for feature in model.features]
    for name in fixed.difference(names):
        raise FtreeError(f"The model has no column {name!r} to keep fixed. {suggest(name, names)}")
    table, cells = _one_row(model, data, row)
    estimate = estimates(model, table)[0]
    (prediction,) = predict(model, table).tolist()
    prediction = tuple(prediction) if isinstance(prediction, list) else prediction
    goal = goal_of(model, prediction, to, above, below)
    # Where the predicted classes' probabilities, or the numbers, stand in an estimate.
    chosen = np.flatnonzero(marks(model, prediction)).tolist() if model.classes else []

    if isinstance(model, Forest):
        found, fewest = forest_alternatives(model, table, cells, prediction, goal, fixed)
    else:
        found, fewest = tree_alternatives(model, cells, goal, fixed), True
    told = Explanation(
        model=model,
        row=cells,
        prediction=prediction,
        probability=one_or_several(estimate[chosen].tolist()),
        aim=goal.wording,
        alternatives=tuple(most_useful(found)[:_MOST_ALTERNATIVES]),
        fewest=fewest,
    )
    if isinstance(model, Tree):
        return evolve(told, steps=tuple(_steps(model, cells)), leaf=int(apply(model, table)[0]))
    shares = shap_values(model, table)
    effects = shares.values.reshape(len(names), len(estimate))[:, chosen[0] if chosen else 0]
    parts = [
        Contribution(name, cells[name], effect)
        for name, effect in zip(shares.features, effects.tolist(), strict=True)
        if name in cells
    ]
    return evolve(told, contributions=tuple(sorted(parts, key=lambda each: -abs(each.effect))))


def _one_row(model: Model, data: Any, row: int | None) -> tuple[Table, dict[str, Any]]:
    """The row's columns that the model asks about: conformed, and as splits take them."""
    names = [feature.name for feature in model.used_features]
    if row is None and isinstance(data, list | tuple | np.ndarray) and len(data):
        data = data if isinstance(data[0], Mapping) or np.ndim(data[0]) else [list(data)]
    elif row is None and hasattr(data, "items"):
        cells = dict(data.items())
        if not any(np.ndim(cell) for name, cell in cells.items() if not names or name in names):
            data = {name: [cell] for name, cell in cells.items()} or {"": [0]}
    table, n = conformed(model, data)
    at = 0 if row is None and n == 1 else row
    if at is None or not isinstance(at, int | np.integer) or not 0 <= at < n:
        asked = "Say which row to explain" if row is None else f"There is no row {row!r}"
        raise FtreeError(f"{asked}: the data has {f'rows 0 to {n - 1}' if n else 'no rows'}.")
    cells = {name: cell_of(table.column(name), at) for name in names}
    for feature in model.used_features:
        cell = cells[feature.name]
        if cell == NEW_LEVEL or (cell is None and feature.unseen_is_missing):
            cells[feature.name] = _recover_unseen_category(data, feature, at, cell)
    return table.take(slice(at, at + 1)), cells


def _recover_unseen_category(data: Any, feature: Feature, row: int, default: Any) -> Any:
    """The raw value if it is an unseen category, which validation replaces with a code."""
    if cell_of(conform(data, [feature]).columns[0], row) != NEW_LEVEL:
        return default
    raw_value = cell_of(as_table(data, only=[feature.name]).columns[0], row)
    is_unseen = match([raw_value], feature.levels, feature.notation) == [len(feature.levels)]
    return raw_value if is_unseen else default


def cell_of(column: Column, row: int) -> Any:
    value, feature = column.values[row].item(), column.feature
    if feature.has_levels:
        return None if value == BLANK else (*feature.levels, NEW_LEVEL)[value]
    if value != value:
        return None
    return feature.decode_number(value)


def _steps(tree: Tree, cells: Mapping[str, Any]) -> Iterator[Step]:
    features, node = {feature.name: feature for feature in tree.features}, tree.root
    while isinstance(node, Node):
        split, cell = node.split, cells[node.split.feature]
        conditions = branch_conditions(split, features[split.feature])
        child = next(index for index, condition in enumerate(conditions) if condition.holds(cell))
        node = node.children[child]
        yield Step(conditions[child], cell, node)
