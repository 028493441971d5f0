"""The label on a ribbon: the answer that leads to a node."""

from ftree.render.markup import (
    INK,
    LINE,
    MUTED,
    Drawing,
    box,
    text,
    tooltip,
    width_of,
    wrapped,
)
from ftree.render.words import Answer

_WIDTH = 150


def answer_label(answer: Answer, condition: str) -> Drawing:
    """A threshold in full, or as many levels as fit in four lines. The tooltip has them all."""
    lines = [answer.reply()]
    if answer.sign not in ("<=", ">") or len(lines[0]) > 30:
        for most in range(min(len(answer.values), 24), 0, -1):
            lines = wrapped(answer.reply(most), _WIDTH, 11.5, 4)
            if not lines[-1].endswith("…"):
                break
    styled = [(line, 11.5, INK) for line in lines]
    styled += [(f"or {extra}", 10, MUTED) for extra in answer.extras]
    width = max(width_of(line, size) for line, size, _ in styled) + 14
    height = 13 * len(styled) + 7
    marks = [tooltip(condition), box(0, 0, width, height, "#ffffff", rx=10, stroke=LINE)]
    for at, (line, size, fill) in enumerate(styled):
        marks.append(text(line, width / 2, 14 + 13 * at, size, fill, "middle"))
    return Drawing(width, height, "".join(marks))
