"""The fewest changes to a row that alter a tree's prediction. Every leaf is considered."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, time
from typing import Any

from attrs import field, frozen

from ftree.core.nodes import Leaf, Prediction
from ftree.core.tree import Tree
from ftree.data.table import Feature
from ftree.explanation.conditions import Condition, leaf_conditions
from ftree.explanation.goal import Goal
from ftree.explanation.nearby import NEW_LEVEL, nearby
from ftree.render.words import format_value, level_text, safe


@frozen
class Change:
    """One cell, from `old` to `new`; None is missing. In a tree, all of `condition` would do."""

    feature: str
    old: Any
    new: Any
    condition: Condition | None = None
    schema: Feature | None = field(default=None, eq=False, repr=False)  # for formatting the values

    def __str__(self) -> str:
        wanted = self.condition.briefly() if self.condition else None
        old, new = cell_text(self.old, self.schema), cell_text(self.new, self.schema)
        if wanted is None or (wanted.feature.has_levels and not wanted.known_levels):
            return f"{safe(self.feature)} is {new} (now {old})"
        return f"{wanted} (now {old})"


@frozen
class Alternative:
    """Changes that, made together, give another prediction."""

    changes: tuple[Change, ...]
    prediction: Prediction

    def applied_to(self, row: Mapping[str, Any]) -> dict[str, Any]:
        return {**row, **{change.feature: change.new for change in self.changes}}


def most_useful(alternatives: Sequence[Alternative]) -> list[Alternative]:
    """Last come those that need a blank or an unseen level, or repeat an earlier one's columns."""
    repeats: Counter[frozenset[str]] = Counter()

    def rank(each: Alternative) -> tuple[int, int]:
        columns = frozenset(change.feature for change in each.changes)
        repeats[columns] += 1
        return sum(change.new in (None, NEW_LEVEL) for change in each.changes), repeats[columns]

    return sorted(alternatives, key=rank)


def cell_text(cell: Any, feature: Feature | None = None) -> str:
    if cell is None:
        return "missing"
    return format_value(cell, feature) if isinstance(cell, datetime | time) else level_text(cell)


def tree_alternatives(
    tree: Tree, cells: Mapping[str, Any], goal: Goal, fixed: Collection[str]
) -> list[Alternative]:
    """All that have the least number of changes. Those that more training rows back come first."""
    fewest = len(cells)
    found: list[tuple[Leaf, list[Condition]]] = []
    for leaf, conditions in leaf_conditions(tree):
        if not goal.is_met_by(leaf.prediction):
            continue
        unmet = [each for each in conditions if not each.holds(cells[each.feature.name])]
        if len(unmet) > fewest or any(each.feature.name in fixed for each in unmet):
            continue
        if all(each.takes_values or each.missing for each in unmet):
            if len(unmet) < fewest:
                fewest, found = len(unmet), []
            found.append((leaf, unmet))
    found.sort(key=lambda pair: -pair[0].stats.weight)
    return [
        Alternative(
            tuple(_change(each, cells[each.feature.name]) for each in unmet), leaf.prediction
        )
        for leaf, unmet in found
    ]


def _change(condition: Condition, old: Any) -> Change:
    return Change(condition.feature.name, old, nearby(condition, old), condition, condition.feature)
