"""Few changes to a row that alter a forest's prediction.

Finding the fewest is NP-hard. Every change of one cell is tried; if none is enough, the most
helpful is made and the search goes on. So an answer of one or two changes is the least possible.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from ftree.core.arrays import LEAF
from ftree.core.nodes import Prediction
from ftree.core.predict import estimates, to_answers
from ftree.core.routing import cells_of, loaded
from ftree.core.tree import Forest, arrays_of, steps_of
from ftree.data.table import Array, Column, Feature, Table, to_microseconds
from ftree.data.validation import ValidatedTable
from ftree.explanation.changes import Alternative, Change
from ftree.explanation.conditions import Condition
from ftree.explanation.goal import Goal
from ftree.explanation.nearby import nearby
from ftree.kernels.reach import ON_PATH, mark_reach

_MOST_CHANGES = 20


def forest_alternatives(
    forest: Forest,
    row: Table,
    cells: Mapping[str, Any],
    now: Prediction,
    goal: Goal,
    fixed: Collection[str],
) -> tuple[list[Alternative], bool]:
    """Alternatives for a conformed row, and whether none can be smaller. No cell is made blank."""
    if goal.is_met_by(now):
        return [Alternative((), now)], True
    made: tuple[Change, ...] = ()
    while cells and len(made) < _MOST_CHANGES:
        current = _changed(row, [made])
        barred = {*fixed, *(change.feature for change in made)}
        moves = [
            Change(feature.name, cells[feature.name], new, schema=feature)
            for feature, cuts in _reachable_cuts(forest, current)
            if feature.name not in barred
            for new in _other_values(feature, cuts, cells[feature.name])
        ]
        if not moves:
            break
        answers, progress = _try(forest, current, [(), *((move,) for move in moves)], goal)
        effects = np.abs(progress - progress[0])
        enough = [at for at in range(1, len(answers)) if goal.is_met_by(answers[at])]
        if not goal.prefers_near:
            enough.sort(key=lambda at: -effects[at])
        if enough:
            one_a_column = {moves[at - 1].feature: at for at in reversed(enough)}
            order = sorted(one_a_column.values(), key=lambda at: (-effects[at], at))
            found = [
                _trimmed(forest, row, Alternative((*made, moves[at - 1]), answers[at]), goal)
                for at in order
            ]
            least = min(len(each.changes) for each in found)
            return [each for each in found if len(each.changes) == least], least <= 2
        # Even a move that doesn't help may bring another column's splits within reach.
        made += (moves[int(progress[1:].argmax())],)
    return [], False


def _reachable_cuts(forest: Forest, row: Table) -> Iterator[tuple[Feature, Array]]:
    """Each column that can matter, with the thresholds that changing it alone can meet."""
    _, values = next(loaded(cells_of(forest, row), range(1)))
    columns, cuts = [], []
    for tree in forest.trees:
        arrays = arrays_of(tree)
        needs = np.empty(len(arrays), np.int64)
        mark_reach(*steps_of(tree).full, arrays.n_children, values, needs)
        met = (arrays.kind != LEAF) & ((needs == ON_PATH) | (needs == arrays.feature))
        columns.append(arrays.feature[met])
        cuts.append(arrays.threshold[met])
    all_columns, all_cuts = np.concatenate(columns), np.concatenate(cuts)
    for column in np.unique(all_columns).tolist():
        yield forest.features[column], np.unique(all_cuts[all_columns == column])


def _other_values(feature: Feature, cuts: Array, old: Any) -> list[Any]:
    """Each other level, or a value from each other stretch between the cuts; the nearest first."""
    if feature.has_levels:
        start = (
            feature.levels.index(old) if feature.kind == "ordered" and old in feature.levels else 0
        )
        places = sorted(range(len(feature.levels)), key=lambda at: abs(at - start))
        return [feature.levels[at] for at in places if feature.levels[at] != old]
    edges = list(map(feature.decode_number, cuts))
    stretches = [Condition(feature, low, high) for low, high in pairwise([None, *edges, None])]
    others = [nearby(each, old) for each in stretches if each.takes_values and not each.holds(old)]
    return others if old is None else sorted(others, key=lambda new: _measure_distance(old, new))


def _measure_distance(old: Any, new: Any) -> float:
    if isinstance(old, float):
        return float(abs(new - old))
    return abs(to_microseconds(new) - to_microseconds(old))


def _changed(row: Table, trials: Sequence[Sequence[Change]]) -> Table:
    """One copy of the row for each set of changes."""
    columns = {
        each.name: np.repeat(each.values, len(trials)).astype(
            np.int32 if each.feature.has_levels else np.float64
        )
        for each in row.columns
    }
    codes = {
        each.name: {level: code for code, level in enumerate(each.feature.levels)}
        for each in row.columns
    }
    for at, changes in enumerate(trials):
        for change in changes:
            feature, new = row.column(change.feature).feature, change.new
            if feature.has_levels:
                new = codes[feature.name][new]
            elif feature.kind != "number":
                new = to_microseconds(new)
            columns[feature.name][at] = new
    return ValidatedTable(Column(each.feature, columns[each.name]) for each in row.columns)


def _try(
    forest: Forest, row: Table, trials: Sequence[Sequence[Change]], goal: Goal
) -> tuple[list[Prediction], Array]:
    """The prediction after each set of changes, and how near it is to the goal."""
    estimate = estimates(forest, _changed(row, trials))
    answers = to_answers(forest, estimate).tolist()
    return [tuple(x) if isinstance(x, list) else x for x in answers], estimate @ goal.direction


def _trimmed(forest: Forest, row: Table, found: Alternative, goal: Goal) -> Alternative:
    """Without the changes that the later ones have made needless."""
    for change in found.changes[:-1]:
        rest = tuple(each for each in found.changes if each is not change)
        (answer,), _ = _try(forest, row, [rest], goal)
        if goal.is_met_by(answer):
            found = Alternative(rest, answer)
    return found
