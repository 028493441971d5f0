"""Where each card goes. The tree grows to the right, so long names and many leaves both have room.

A card and the label before it own a box in their depth's column, and boxes never meet.
`page/layout.js` does the same in the browser, where folding changes what is shown.
"""

from itertools import accumulate

from ftree.render.cards import CARD_WIDTH
from ftree.render.scene import Scene

BEND = 44  # the width in which a ribbon curves, before it runs straight under its label
LABEL_GAP = 8
ROW_GAP = 10


def place(drawn: Scene) -> list[tuple[float, float]]:
    """Each card's left edge and the height of its middle. The topmost box starts at 0."""
    entries = drawn.shown.entries
    widest = [0.0] * (1 + max(entry.depth for entry in entries))
    for entry, piece in zip(entries, drawn.pieces, strict=True):
        widest[entry.depth] = max(widest[entry.depth], piece.label.width)
    steps = (CARD_WIDTH + BEND + width + LABEL_GAP for width in widest[1:])
    lefts = list(accumulate(steps, initial=0.0))
    halves = [max(piece.card.height, piece.label.height) / 2 for piece in drawn.pieces]
    middles = _middles([entry.parent for entry in entries], halves)
    top = min(middle - half for middle, half in zip(middles, halves, strict=True))
    return [(lefts[entry.depth], y - top) for entry, y in zip(entries, middles, strict=True)]


def _middles(parents: list[int], halves: list[float]) -> list[float]:
    """Push sibling subtrees as close as their outlines allow, and centre each parent on them."""
    children: list[list[int]] = [[] for _ in parents]
    for at, parent in enumerate(parents[1:], 1):
        children[parent].append(at)
    shift = [0.0] * len(parents)  # from the parent's middle
    outlines: dict[int, list[tuple[float, float]]] = {}  # a subtree's top and bottom at each depth
    for at in reversed(range(len(parents))):
        joined: list[tuple[float, float]] = []
        for child in children[at]:
            own = outlines.pop(child)
            both = list(zip(joined, own, strict=False))
            down = shift[child] = max((a[1] - b[0] + ROW_GAP for a, b in both), default=0.0)
            deeper = [(top + down, bottom + down) for top, bottom in own[len(both) :]]
            joined = [(a[0], b[1] + down) for a, b in both] + joined[len(both) :] + deeper
        centre = shift[children[at][-1]] / 2 if children[at] else 0.0
        for child in children[at]:
            shift[child] -= centre
        below = [(top - centre, bottom - centre) for top, bottom in joined]
        outlines[at] = [(-halves[at], halves[at]), *below]
    for at, parent in enumerate(parents[1:], 1):
        shift[at] += shift[parent]
    return shift
