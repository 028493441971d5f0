"""A tree as an SVG picture. It has no styles, ids or scripts, so it can stand inside any page."""

from typing import Any

from ftree.core.walk import Treelike
from ftree.render.layout import BEND, LABEL_GAP, place
from ftree.render.legend import legend
from ftree.render.markup import Drawing, box, document, moved, tag, text, tooltip, width_of
from ftree.render.outline import USUAL_ROUTE, Entry, Outline, pictured
from ftree.render.scene import Piece, Scene, scene
from ftree.render.summaries import describe_observed_marks, summary
from ftree.render.words import safe

_MARGIN = 18
RIBBON_OPACITY = 0.42


def to_svg(
    tree: Treelike, max_depth: int | None = None, *, data: Any = None, target: Any = None
) -> str:
    """The tree down to `max_depth`. Without that, a large tree shows its 100 largest branches.

    With `data`, each question shows how those rows spread. Their labels are in the column that the
    tree predicts, or else in `target`.
    """
    return document(picture(tree, max_depth, data, target), role="img")


def picture(tree: Treelike, max_depth: int | None, data: Any, target: Any) -> Drawing:
    drawn = scene(tree, pictured(tree, max_depth), data, target)
    body = _body(drawn)
    key = legend(drawn.scales, drawn.shown.digits, max(body.width, 420))
    notes = _notes(drawn.shown)
    top = _MARGIN + key.height + 12
    bottom = top + body.height + 8
    width = max(body.width, key.width, *(width_of(note, 11) for note in notes)) + 2 * _MARGIN
    height = bottom + 15 * len(notes) + _MARGIN
    marks = [
        tooltip(f"Decision tree for {', '.join(each.name for each in drawn.shown.outputs)}"),
        box(0, 0, round(width), round(height), "#ffffff"),
        moved(key.markup, _MARGIN, _MARGIN),
        moved(body.markup, _MARGIN, top),
        *(text(note, _MARGIN, bottom + 15 * at) for at, note in enumerate(notes, 1)),
    ]
    return Drawing(width, height, "".join(marks))


def _notes(shown: Outline) -> list[str]:
    notes = []
    if hidden := sum(entry.n_leaves for entry in shown.entries if entry.is_cut):
        whole = shown.entries[0].n_leaves
        notes.append(f"Dashed cards stand for {hidden:,} of the {whole:,} leaves.")
    if shown.is_adjusted:
        notes.append(describe_observed_marks(shown))
    if len(shown.entries) > 1 and shown.entries[0].node.stats.rows:
        notes.append(USUAL_ROUTE)
    return notes


def _body(drawn: Scene) -> Drawing:
    places = place(drawn)
    ribbons, cards, width, height = [], [], 0.0, 0.0
    for entry, piece, (x, y) in zip(drawn.shown.entries, drawn.pieces, places, strict=True):
        card, label = piece.card, piece.label
        if entry.depth:
            parent_x, parent_y = places[entry.parent]
            start = parent_x + card.width
            ribbons.append(_ribbon(piece, start, parent_y, x, y))
            left = (start + BEND + x - LABEL_GAP - label.width) / 2
            cards.append(moved(label.markup, left, y - label.height / 2))
        cards.append(moved([_hover(drawn.shown, entry), card.markup], x, y - card.height / 2))
        width = max(width, x + card.width)
        height = max(height, y + max(card.height, label.height) / 2)
    return Drawing(width, height, tag("g", ribbons, opacity=str(RIBBON_OPACITY)) + "".join(cards))


def _hover(shown: Outline, entry: Entry) -> str:
    """What the card may have had to shorten."""
    split = getattr(entry.node, "split", None)
    title = safe(split.feature) if split else shown.prediction(entry.node)
    return tooltip("\n".join([title, *summary(shown, entry.node)]))


def _ribbon(piece: Piece, start: float, parent_y: float, stop: float, y: float) -> str:
    """One band a class, as thick as its rows."""
    middle, bent = start + BEND / 2, start + BEND
    left, right = parent_y + piece.offset, y - sum(thick for _, thick in piece.stripes) / 2
    bands = []
    for colour, thick in piece.stripes:
        shape = (
            f"M{start:.1f} {left:.1f}C{middle:.1f} {left:.1f} {middle:.1f} {right:.1f} "
            f"{bent:.1f} {right:.1f}H{stop:.1f}v{thick:.2f}H{bent:.1f}"
            f"C{middle:.1f} {right + thick:.1f} {middle:.1f} {left + thick:.1f} "
            f"{start:.1f} {left + thick:.1f}z"
        )
        # A steep band gets thin, and its outline keeps it in sight.
        bands.append(tag("path", d=shape, fill=colour, stroke=colour, stroke_width=min(1.2, thick)))
        left, right = left + thick, right + thick
    return "".join(bands)
