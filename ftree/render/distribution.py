"""How the rows at each node spread over the column that it asks about."""

from datetime import datetime, time
from math import ceil, floor, log10
from typing import Any

import numpy as np
from attrs import frozen

from ftree.core.nodes import Node
from ftree.core.splits import Split, Threshold
from ftree.core.tree import Tree
from ftree.data.table import BLANK, PERIOD_MONTHS, Array, Column, Feature, to_microseconds
from ftree.render.outline import Outline
from ftree.render.palette import Classes, Mix, Scale
from ftree.render.words import format_value, rounded, value_text

_MOST_BARS = 16
_SECOND, _DAY = 1e6, 86_400e6
_TIME_STEPS = (1, 5, 15, 60, 300, 900, 1800, 3600, 7200)  # bin widths in seconds


@frozen
class Bar:
    label: str
    child: int
    rows: int
    mix: Mix  # by the first output


@frozen
class Distribution:
    """Bars from left to right. `ends` name their range, in place of a label on each."""

    bars: list[Bar]
    ends: tuple[str, str] | None
    blanks: Bar | None


def distributions(
    tree: Tree, shown: Outline, scale: Scale, data: Any, target: Any
) -> dict[int, Distribution]:
    """For each question that some row of `data` reaches, by its position in the outline."""
    # These load numba, which a picture without data doesn't need.
    from ftree.core.predict import apply
    from ftree.core.problem import labelled

    problem = labelled(tree, data, target)
    if not tree.used_features:
        return {}
    table, targets = problem.table, problem.y[0]
    known = targets < (len(scale.colours) if isinstance(scale, Classes) else np.inf)
    # In the order of their leaves, the rows of any node lie side by side.
    leaves = apply(tree, table)
    order = np.flatnonzero(known)[np.argsort(leaves[known], kind="stable")]
    leaves, targets = leaves[order], targets[order]
    found = {}
    for at, entry in enumerate(shown.entries):
        if isinstance(entry.node, Node):
            ends = np.array([entry.first_leaf, entry.first_leaf + entry.n_leaves], leaves.dtype)
            rows = slice(*leaves.searchsorted(ends))
            if len(targets[rows]):
                column = table.column(entry.node.split.feature).take(order[rows])
                found[at] = _distribution(entry.node.split, column, targets[rows], scale)
    return found


_Groups = tuple[Array, list[tuple[str, int]], tuple[str, str] | None]  # each row's; label, child


def _distribution(split: Split, column: Column, targets: Array, scale: Scale) -> Distribution:
    blank = column.blanks()
    grouper = _by_level if column.feature.has_levels else _by_value
    present, groups, ends = grouper(split, column.feature, column.values[~blank])
    group = np.full(len(blank), len(groups))
    group[~blank] = present
    groups.append(("missing", split.missing))
    rows = np.bincount(group, minlength=len(groups)).tolist()
    if isinstance(scale, Classes):
        width = len(scale.colours)
        counts = np.bincount(group * width + targets.astype(int), minlength=len(groups) * width)
        mixes = [scale.mix(each) for each in counts.reshape(-1, width).tolist()]
    else:
        sums = np.bincount(group, targets, minlength=len(groups)).tolist()
        mixes = [
            [(scale.colour(sum / n), 1.0)] if n else [] for sum, n in zip(sums, rows, strict=True)
        ]
    *bars, blanks = (Bar(*each, n, mix) for each, n, mix in zip(groups, rows, mixes, strict=True))
    return Distribution(bars, ends, blanks if blanks.rows else None)


def _by_level(split: Split, feature: Feature, codes: Array) -> _Groups:
    """A bar a level, child by child. Where there are too many, a child's rarest share one."""
    rows = np.bincount(codes, minlength=len(feature.levels) + 1)
    largest = sorted(np.flatnonzero(rows).tolist(), key=lambda code: -rows[code])
    names = [*map(value_text, feature.levels), "any other"]
    by_child: dict[int, list[int]] = {}
    for code in largest:
        unseen = None if feature.unseen_is_missing else object()
        level = feature.levels[code] if code < len(feature.levels) else unseen
        by_child.setdefault(split.route(level), []).append(code)
    most = len(largest) if len(largest) <= _MOST_BARS else max(1, _MOST_BARS // len(by_child))
    bars: list[tuple[list[int], int]] = []
    for child, members in sorted(by_child.items()):
        alone = members if len(members) <= most else members[: most - 1]
        bars += [([code], child) for code in sorted(alone)]
        bars += [(members[len(alone) :], child)] * (len(alone) < len(members))
    if feature.kind == "ordered":
        bars.sort(key=lambda bar: min(bar[0]))
    group = np.full(len(rows), BLANK)
    for at, (members, _) in enumerate(bars):
        group[members] = at
    labels = [(names[of[0]] if len(of) == 1 else f"{len(of)} others", child) for of, child in bars]
    return group[codes], labels, None


def _by_value(split: Split, feature: Feature, values: Array) -> _Groups:
    """A bar a value if they are few, or else bins, one of which ends at the threshold."""
    cell = feature.decode_number
    ordered = np.sort(values)
    distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])] if len(values) else ordered
    if len(distinct) <= _MOST_BARS // 2:
        # By way of `str`, a float32 keeps its short digits.
        named = [(cell(float(str(each))), cell(float(each))) for each in distinct]
        bars = [(format_value(name, feature), split.route(value)) for name, value in named]
        # More dates or times than this leave no space for a label under each bar.
        is_crowded = feature.kind != "number" and len(bars) > 4
        return (
            distinct.searchsorted(values),
            bars,
            (bars[0][0], bars[-1][0]) if is_crowded else None,
        )

    finite = ordered[np.isfinite(ordered)].astype(float)
    low, high = finite[len(finite) // 100], finite[-1 - len(finite) // 100]  # not the outliers
    if low == high:
        low, high = finite[0], finite[-1]
    cut = low
    if isinstance(split, Threshold):
        cut = split.value if isinstance(split.value, float) else to_microseconds(split.value)
    whole = feature.kind == "number" and bool((distinct == distinct.round()).all())
    edges = _compute_edges(feature, float(low), float(high), float(cut), whole)
    children = [split.route(cell(each)) for each in edges] + [1]
    labels = _bin_labels(edges, feature, whole)
    bars = list(zip(labels, children, strict=True))
    ends = []
    for end, extreme, form in ((low, ordered[0], "≤{}"), (high, ordered[-1], "{}+")):
        near = abs(float(extreme) / 8 - end / 8) <= (high / 8 - low / 8) / _MOST_BARS
        name = _format_axis_end(float(extreme if near else end), feature)
        ends.append(name if near else form.format(name))
    return np.searchsorted(edges, values.astype(float)), bars, (ends[0], ends[1])


def _format_axis_end(number: float, feature: Feature) -> str:
    match feature.decode_number(number):
        case datetime() as moment:
            return format_value(moment.date(), feature)
        case time() as time_of_day:
            return time_of_day.isoformat("minutes")
    return rounded(number)


def _bin_labels(edges: list[float], feature: Feature, whole: bool) -> list[str]:
    """A bin of integers or periods is named by the first and last that it holds."""

    def format_edge(edge: float) -> str:
        return format_value(feature.decode_number(edge), feature)

    edges = np.floor(edges).tolist() if whole else edges
    tops = list(map(format_edge, edges))
    is_discrete = whole or feature.notation.unit in PERIOD_MONTHS
    starts = [format_edge(edge + 1) for edge in edges] if is_discrete else tops
    pairs = zip(starts, tops[1:], strict=False)
    inner = [start if start == top else f"{start} to {top}" for start, top in pairs]
    return [f"≤ {tops[0]}", *inner, f"> {tops[-1]}"]


def _compute_edges(
    feature: Feature, low: float, high: float, cut: float, whole: bool
) -> list[float]:
    """The bins' upper bounds, at round values of the feature's kind. `cut` is one of them."""
    if feature.kind == "time":
        seconds = next(step for step in _TIME_STEPS if step * _SECOND * _MOST_BARS >= high - low)
        step = seconds * _SECOND
        edges = cut + step * np.arange(floor((low - cut) / step) + 1, ceil((high - cut) / step))
        return sorted({cut, *edges.tolist()})
    if month_count := PERIOD_MONTHS.get(feature.notation.unit or ""):
        months = np.array([low, high, cut]).astype("M8[us]").astype("M8[M]").astype(np.int64)
        first, last, cut_period = (months // month_count).tolist()
        periods = np.array(_edges(first, last, cut_period, 1.0, True), np.int64)
        next_starts = ((periods + 1) * month_count).astype("M8[M]").astype("M8[us]")
        period_ends = next_starts.astype(np.int64) - 1.0
        return list(np.where(periods == cut_period, cut, period_ends).tolist())
    return _edges(low, high, cut, _DAY if feature.kind == "date" else 1.0, whole)


def _edges(low: float, high: float, cut: float, unit: float, whole: bool) -> list[float]:
    """Edges a round step apart, of which `cut` is one. The outer bins are open."""
    anchor = min(max(cut, low), high)
    rough = max((high / _MOST_BARS - low / _MOST_BARS) / unit, 1e-300)
    power = 10.0 ** floor(log10(rough))
    step = unit * next(power * each for each in (1, 2, 3, 4, 5, 10) if power * each >= rough * 0.9)
    step = max(step, 1.0) if whole else step
    steps = range(floor(low / step - anchor / step) + 1, ceil(high / step - anchor / step))
    places = 1 - floor(log10(step / unit))
    edges = (round((anchor + step * each) / unit, places) * unit for each in steps if each)
    return sorted({cut, anchor, *edges})
