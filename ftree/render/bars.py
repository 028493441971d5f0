"""The small bar chart in a question's card."""

from ftree.render.distribution import Distribution
from ftree.render.markup import (
    INK,
    LINE,
    Drawing,
    box,
    clipped,
    tag,
    text,
    width_of,
)
from ftree.render.palette import Mix

_HEIGHT = 34


def bar_chart(spread: Distribution, start: float, room: float) -> Drawing:
    """Bars over the column's values, with a dashed line wherever the branch changes."""
    bars = spread.bars + ([spread.blanks] if spread.blanks else [])
    apart = 8 if spread.blanks and spread.ends else 0
    slot, base = (room - apart) / len(bars), _HEIGHT + 5
    width, tallest = min(slot * 0.86, 28), max(bar.rows for bar in bars)
    named = not spread.ends and (slot > 28 or all(width_of(b.label, 9) < slot for b in spread.bars))
    shapes: dict[str, str] = {}
    marks = [box(start, base, room, 1, LINE)]
    for at, bar in enumerate(bars):
        left = start + at * slot + (apart if bar is spread.blanks else 0)
        height = max(1.0, _HEIGHT * bar.rows / tallest)
        _pile(shapes, bar.mix, left + (slot - width) / 2, base, width, height)
        if at and bar is not spread.blanks and bar.child != bars[at - 1].child and slot > 5:
            line = f"M{left:.1f} 3V{base + 4}"
            marks.append(tag("path", d=line, stroke=INK, stroke_dasharray="2 2"))
        if label := _bar_label(bar.label, bar is spread.blanks, named, slot):
            marks.append(text(label, left + slot / 2, base + 11, 9, anchor="middle"))
    if spread.ends:
        right = start + room - (apart + slot + 3 if spread.blanks else 0)
        first, last = (clipped(end, (right - start) / 2 - 2, 9) for end in spread.ends)
        marks += [text(first, start, base + 11, 9), text(last, right, base + 11, 9, anchor="end")]
    paths = [tag("path", d=shape, fill=colour) for colour, shape in shapes.items()]
    return Drawing(room, base + 8, "".join(paths + marks))


def _bar_label(label: str, blanks: bool, named: bool, slot: float) -> str:
    if blanks:
        return label if width_of(label, 9) < slot - 2 else "?"
    return clipped(label, slot, 9) if named else ""


def _pile(
    shapes: dict[str, str], mix: Mix, left: float, base: float, width: float, height: float
) -> None:
    """Add a bar's pieces to the one outline that each colour has."""
    for colour, share in mix:
        piece = f"M{left:.1f} {base:.1f}h{width:.1f}v{-height * share:.1f}h{-width:.1f}z"
        shapes[colour] = shapes.get(colour, "") + piece
        base -= height * share
