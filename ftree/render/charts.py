"""The report's charts: the pruning curve, and how predicted numbers miss."""

from collections.abc import Sequence
from functools import cached_property
from itertools import count, takewhile
from math import ceil, floor, log10

import numpy as np
from attrs import frozen

from ftree.core.metrics import METRICS
from ftree.core.selection import Curve
from ftree.data.table import Array
from ftree.render.markup import (
    INK,
    LINE,
    MUTED,
    TRACK,
    Drawing,
    box,
    clipped,
    document,
    tag,
    text,
    tooltip,
    width_of,
)
from ftree.render.palette import CLASS_COLOURS, fraction
from ftree.render.words import counted, rounded, score_text

_BLUE, _ORANGE = CLASS_COLOURS[0], CLASS_COLOURS[5]
_MOST_POINTS = 1500
_CURVE_METRICS = METRICS | {"poisson_deviance": ("Poisson deviance", False)}


@frozen
class _Axes:
    """A plot's frame, which maps values to places in it."""

    width: float
    x_range: tuple[float, float]
    y_range: tuple[float, float]
    height: float = 280

    @cached_property
    def left(self) -> float:
        return 28 + max((width_of(words, 11) for _, words in _ticks(*self.y_range)), default=0)

    def x(self, value: float) -> float:
        return self.left + (self.width - 20 - self.left) * fraction(value, *self.x_range)

    def y(self, value: float) -> float:
        return self.height - 42 - (self.height - 54) * fraction(value, *self.y_range)

    def chart(
        self, marks: list[str], titles: tuple[str, str], x_ticks: Sequence[tuple[float, str]] = ()
    ) -> str:
        left, right, base = self.left, self.width - 20, self.height - 42
        frame = [box(left, base, right - left, 1, LINE)]
        for value, words in _ticks(*self.y_range):
            frame.append(box(left, self.y(value), right - left, 1, TRACK))
            frame.append(text(words, left - 6, self.y(value) + 4, anchor="end"))
        free_from = 0.0
        for value, words in x_ticks or _ticks(*self.x_range):
            x, half = self.x(value), width_of(words, 11) / 2
            if free_from <= x - half and x + half <= self.width:
                frame += [box(x, base, 1, 4, LINE), text(words, x, base + 16, anchor="middle")]
                free_from = x + half + 6
        across, up = clipped(titles[0], right - left, 12), clipped(titles[1], base, 12)
        frame.append(text(across, (left + right) / 2, base + 35, 12, INK, "middle"))
        frame.append(tag("g", text(up, -base / 2, 12, 12, INK, "middle"), transform="rotate(-90)"))
        whole = Drawing(self.width, self.height, "".join(frame + marks))
        return document(whole, role="img", aria_label=f"{titles[1]} against {titles[0]}")


def _ticks(low: float, high: float) -> list[tuple[float, str]]:
    """About five round values."""
    rough = high / 6 - low / 6
    if not 1e-300 < rough < np.inf:
        return [(low, rounded(low))]
    power = 10.0 ** floor(log10(rough))
    step = next(power * each for each in (1, 2, 5, 10) if power * each >= rough)
    values = [step * each for each in range(ceil(low / step), floor(high / step) + 1)]
    digits = min(15, 3 + ceil(log10(max(abs(low), abs(high)) / step)))
    return [(value, rounded(value, max(digits, 6))) for value in values]


def _padded(values: Array) -> tuple[float, float]:
    low, high = float(values.min()), float(values.max())
    margin = high / 25 - low / 25
    return low - margin, high + margin


def _through(points: Sequence[tuple[float, float]]) -> str:
    return "M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in points)


def pruning_chart(curve: Curve) -> str:
    """The validation score by size, in a band of one standard error of its gain over one leaf."""
    name, higher_is_better = _CURVE_METRICS[curve.measure]
    n_leaves, chosen = curve.leaves, curve.chosen
    sizes, loss = np.log10(n_leaves), np.array(curve.losses)
    error = np.nan_to_num(curve.standard_errors)
    known = np.flatnonzero(np.isfinite(loss))
    known = known[np.argsort(sizes[known], kind="stable")]
    low, high = _padded(np.append((loss - error)[known], (loss + error)[known]))
    axes = _Axes(560, _padded(sizes), (low, high + (high / 12 - low / 12)))  # a margin for `label`

    def line(values: Array) -> list[tuple[float, float]]:
        return [(axes.x(sizes[at]), axes.y(values[at])) for at in known]

    def dot(at: int, radius: float, fill: str) -> str:
        words = f"{counted(n_leaves[at], 'leaf', 'leaves')}: {score_text(curve.measure, loss[at])}"
        x, y = axes.x(sizes[at]), axes.y(loss[at])
        return tag("circle", tooltip(words), cx=x, cy=y, r=radius, fill=fill)

    x = axes.x(sizes[chosen])
    side, anchor = (7, None) if x < axes.width * 0.65 else (-7, "end")
    label = f"Chosen: {counted(n_leaves[chosen], 'leaf', 'leaves')}"
    band = _through(line(loss + error) + line(loss - error)[::-1])
    marks = [
        tag("path", d=band, fill=_BLUE, opacity="0.14"),
        tag("path", d=_through(line(loss)), fill="none", stroke=_BLUE, stroke_width=2),
        *(dot(at, 2.6, _BLUE) for at in (known.tolist() if len(known) <= 60 else ())),
        tag("path", d=f"M{x:.1f} 12V{axes.height - 42}", stroke=_ORANGE, stroke_dasharray="4 3"),
        dot(chosen, 5.5, _ORANGE),
        text(label, x + side, 24, 12, INK, anchor, bold=True),
    ]
    rounds = (first * 10**power for power in count() for first in (1, 2, 5))
    ticks = [(log10(n), f"{n:,}") for n in takewhile(lambda n: n <= max(n_leaves), rounds)]
    if len(known) > 1 and n_leaves[known[0]] == 1:
        baseline = _through([(end, axes.y(loss[known[0]])) for end in (axes.left, axes.width - 20)])
        marks.insert(
            0, tag("path", tooltip("One leaf"), d=baseline, stroke=MUTED, stroke_dasharray="1 3")
        )
    y_title = f"{name} ({'higher' if higher_is_better else 'lower'} is better)"
    return axes.chart(marks, ("Leaves", y_title), ticks)


def residual_charts(actual: Array, predicted: Array) -> list[str]:
    """Actual against predicted values, for evenly spaced rows; and the errors of all rows."""
    both = _padded(np.append(actual, predicted))
    axes = _Axes(340, both, both)
    every = ceil(len(actual) / _MOST_POINTS)
    diagonal = _through([(axes.x(end), axes.y(end)) for end in both])
    dots = [
        tag("circle", cx=axes.x(said), cy=axes.y(true), r=2.4)
        for true, said in zip(actual[::every].tolist(), predicted[::every].tolist(), strict=True)
    ]
    marks = [
        tag("g", dots, fill=_BLUE, fill_opacity="0.5" if len(dots) < 300 else "0.22"),
        tag("path", d=diagonal, stroke=MUTED, stroke_dasharray="4 3"),
    ]
    return [axes.chart(marks, ("Predicted", "Actual")), _error_chart(actual - predicted)]


def _error_chart(errors: Array) -> str:
    reach = float(np.abs(errors).max()) or 1.0
    rows, edges = np.histogram(errors / reach, 31 if len(errors) > 200 else 15, (-1, 1))
    axes = _Axes(340, (-reach, reach), (0, max(6, int(rows.max()))))
    ends = [axes.x(edge * reach) for edge in edges]
    marks = [
        box(start, axes.y(n), stop - start - 1, max(1, axes.y(0) - axes.y(n)), _BLUE)
        for start, stop, n in zip(ends, ends[1:], rows.tolist(), strict=False)
        if n
    ]
    return axes.chart(marks, ("Actual minus predicted", "Rows"))
