"""What a picture's colours mean."""

from ftree.render.markup import INK, Drawing, box, clipped, moved, text, width_of
from ftree.render.palette import MOST_OUTPUTS, OTHER, Classes, Numbers, Scale
from ftree.render.words import rounded

_LINE = 20


def legend(scales: list[Scale], digits: int, width: float) -> Drawing:
    """Each output's name and then its keys, in as many lines as `width` needs."""
    marks, y, widest = [], 0.0, 0.0
    for scale in scales[:MOST_OUTPUTS]:
        name = clipped(scale.output.name, 300, 14, bold=True)
        marks.append(text(name, 0, y + 14, 14, INK, bold=True))
        x = width_of(name, 14, True) + 12
        for key in _class_keys(scale) if isinstance(scale, Classes) else [_ramp(scale, digits)]:
            if x + key.width > width:
                widest, x, y = max(widest, x), 0, y + _LINE
            marks.append(moved(key.markup, x, y))
            x += key.width + 14
        widest, y = max(widest, x), y + _LINE
    return Drawing(widest, y, "".join(marks))


def _class_keys(scale: Classes) -> list[Drawing]:
    pairs = zip(scale.colours, scale.output.classes, strict=True)
    named = [(colour, clipped(name, 220, 12)) for colour, name in pairs if colour != OTHER]
    if rest := scale.colours.count(OTHER):
        named.append((OTHER, f"{rest} more"))
    return [
        Drawing(
            16 + width_of(name, 12),
            _LINE,
            box(0, 4, 11, 11, colour, rx=3) + text(name, 16, 14, 12, INK),
        )
        for colour, name in named
    ]


def _ramp(scale: Numbers, digits: int) -> Drawing:
    low, high = rounded(scale.low, digits), rounded(scale.high, digits)
    left, steps = width_of(low, 12) + 6, 24
    marks = [text(low, left - 6, 14, 12, INK, "end"), text(high, left + 4 * steps + 7, 14, 12, INK)]
    for step in range(steps):
        share = step / (steps - 1)
        colour = scale.colour(scale.low * (1 - share) + scale.high * share)
        marks.append(box(left + 4 * step, 4, 5, 11, colour))
    return Drawing(left + 4 * steps + 7 + width_of(high, 12), _LINE, "".join(marks))
