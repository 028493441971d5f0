"""A node's card: its question or its prediction, with its size and its rows' targets."""

from attrs import frozen

from ftree.core.nodes import Node, Stats
from ftree.render.bars import bar_chart
from ftree.render.distribution import Distribution
from ftree.render.estimates import format_observed, format_probability
from ftree.render.markup import (
    INK,
    LINE,
    MUTED,
    Drawing,
    box,
    clipped,
    tag,
    text,
    width_of,
    wrapped,
)
from ftree.render.outline import Entry, Outline
from ftree.render.palette import (
    MOST_OUTPUTS,
    OTHER,
    Classes,
    Numbers,
    Scale,
    fraction,
    part,
    tint,
)
from ftree.render.words import counted, percent, rounded, safe, value_text

CARD_WIDTH = 154
_PAD = 10
_INNER = CARD_WIDTH - 2 * _PAD
_RIGHT = CARD_WIDTH - _PAD


@frozen
class Painter:
    """Draws the cards of one outline."""

    shown: Outline
    scales: list[Scale]

    def card(self, entry: Entry, spread: Distribution | None = None) -> Drawing:
        node = entry.node
        if isinstance(node, Node):
            parts, fill, stroke = self._question(node, spread), "#ffffff", LINE
        elif entry.is_cut:
            heading = _heading(f"{entry.n_leaves:,} more leaves", node.stats, MUTED)
            parts, fill, stroke = [*heading, *self._strips(node.stats)], "#f7f8fa", OTHER
        else:
            stroke = self.colour(entry)
            parts, fill = self._answer(entry), tint(stroke)
        body = _stacked(parts, top=7)
        height = body.height + 10
        frame = box(0, 0, CARD_WIDTH, height, fill, rx=8, stroke=stroke)
        if entry.is_cut:
            frame = tag("g", frame, stroke_dasharray="4 3")
        return Drawing(CARD_WIDTH, height, frame + body.markup)

    def colour(self, entry: Entry) -> str:
        """That of the first output's prediction."""
        scale, value = self.scales[0], part(entry.node, 0)
        if value is None or entry.is_cut:
            return OTHER
        if isinstance(scale, Numbers):
            return scale.colour(value)
        at = scale.position(value_text(value), entry.node.stats)
        return OTHER if at is None else scale.colours[at]

    def _question(self, node: Node, spread: Distribution | None) -> list[Drawing]:
        parts = _heading(safe(node.split.feature) + "?", node.stats, INK)
        return parts + ([bar_chart(spread, _PAD, _INNER)] if spread else self._strips(node.stats))

    def _strips(self, stats: Stats) -> list[Drawing]:
        """What is known of the targets at a node that is not a leaf."""
        parts = []
        for scale in self.scales[:MOST_OUTPUTS] if stats.counts or stats.means else ():
            named = f"{scale.output.name}: " if len(self.scales) > 1 else ""
            if isinstance(scale, Numbers):
                summary = f"mean {rounded(stats.means[scale.at], self.shown.digits)}"
                parts.append(_line(named + summary))
            elif named:
                parts.append(_line(scale.output.name))
            parts.append(_strip(scale, stats))
        return parts

    def _answer(self, entry: Entry) -> list[Drawing]:
        stats, parts = entry.node.stats, []
        for at, scale in enumerate(self.scales[:MOST_OUTPUTS]):
            value = part(entry.node, at)
            numbers = isinstance(scale, Numbers)
            label = rounded(value, self.shown.digits) if numbers else value_text(value)
            # A bare 0 or True says little without the target's name.
            named = len(self.scales) > 1 or not (numbers or isinstance(value, str))
            name = clipped(scale.output.name, _INNER * 0.6, 13, bold=True)
            parts += [Drawing(_INNER, 5, "")] if at else []
            parts += _title(f"{name}: {label}" if named else label, INK)
            if stats.counts or stats.means:
                if self.shown.is_adjusted:
                    parts += self._draw_estimates(scale, label, stats)
                else:
                    parts.append(_support(scale, label, stats))
                parts.append(_strip(scale, stats))
        if len(self.scales) > MOST_OUTPUTS:
            parts.append(_line(f"and {len(self.scales) - MOST_OUTPUTS} more"))
        return parts

    def _draw_estimates(self, scale: Scale, label: str, stats: Stats) -> list[Drawing]:
        """The lines of a leaf whose prediction differs from what was observed."""
        if isinstance(scale, Numbers):
            mean = rounded(stats.means[scale.at], self.shown.digits)
            return [*_wrap_line(f"observed mean {mean}"), _support(scale, label, stats)]
        index, span = scale.position(label, stats), scale.output.span
        if index is None or not stats.weight:
            return [_support(scale, label, stats)]
        probability = format_probability(stats.probabilities[span][index])
        observed = format_observed(stats.counts[span][index] / stats.weight, stats)
        return [_line(f"probability {probability}", INK), *_wrap_line(f"observed {observed}")]


def _stacked(parts: list[Drawing], top: float) -> Drawing:
    markup = []
    for each in parts:
        markup.append(tag("g", each.markup, transform=f"translate(0 {top:g})"))
        top += each.height
    return Drawing(CARD_WIDTH, top, "".join(markup))


def _title(words: str, fill: str) -> list[Drawing]:
    """A name that is just too long for one line is set smaller, rather than broken."""
    size = next((each for each in (13, 12, 11) if width_of(words, each, True) <= _INNER), 12)
    lines = wrapped(words, _INNER, size, 3, bold=True)
    return [Drawing(_INNER, 16, text(line, _PAD, 13, size, fill, bold=True)) for line in lines]


def _line(words: str, fill: str = MUTED) -> Drawing:
    return Drawing(_INNER, 14, text(clipped(words, _INNER, 11), _PAD, 12, fill=fill))


def _wrap_line(words: str) -> list[Drawing]:
    return [_line(line) for line in wrapped(words, _INNER, 11, 2)]


def _heading(words: str, stats: Stats, fill: str) -> list[Drawing]:
    """A title, with the node's size beside it if there is room."""
    title, size = _title(words, fill), counted(stats.rows, "row")
    if not stats.rows:
        return title
    if width_of(words, 13, True) + width_of(size, 11) + 6 > _INNER:
        return [*title, _line(size)]
    return [Drawing(_INNER, 17, title[0].markup + text(size, _RIGHT, 13, anchor="end"))]


def _support(scale: Scale, label: str, stats: Stats) -> Drawing:
    size = counted(stats.rows, "row")
    if isinstance(scale, Numbers):
        return _line(f"{size}, sd {rounded(stats.variances[scale.at] ** 0.5, 3)}")
    at = scale.position(label, stats)
    if at is None or not stats.weight:
        return _line(size)
    return _line(f"{percent(stats.counts[scale.output.span][at] / stats.weight)} of {size}")


def _strip(scale: Scale, stats: Stats) -> Drawing:
    """The class mix; or the mean, and one deviation either side, on an axis shared by all."""
    if isinstance(scale, Classes):
        pieces, left = [], float(_PAD)
        for colour, share in scale.mix_of(stats):
            pieces.append(box(left, 5, share * _INNER, 6, colour))
            left += share * _INNER
        return Drawing(_INNER, 11, "".join(pieces))
    mean, deviation = stats.means[scale.at], stats.variances[scale.at] ** 0.5
    low, middle, high = (
        _PAD + _INNER * fraction(each, *scale.axis)
        for each in (mean - deviation, mean, mean + deviation)
    )
    marks = [
        box(_PAD, 7, _INNER, 2, LINE),
        box(low, 5, high - low, 6, scale.colour(mean), rx=3),
        box(middle - 1, 3, 2, 10, INK),
    ]
    return Drawing(_INNER, 12, "".join(marks))
