"""What the page's script needs in order to draw trees and to route a row through them."""

from collections.abc import Sequence
from typing import Any

from ftree.core.nodes import Leaf, Node, Stats, pooled
from ftree.core.tree import Model
from ftree.render import layout
from ftree.render.cards import CARD_WIDTH, Painter
from ftree.render.distribution import Bar, Distribution
from ftree.render.estimates import format_probability
from ftree.render.palette import OTHER, Numbers, part
from ftree.render.routes import can_route, routing
from ftree.render.scene import Scene
from ftree.render.summaries import list_top_classes
from ftree.render.svg import RIBBON_OPACITY
from ftree.render.words import percent, rounded, safe

_MOST_CLASSES = 8


def explorer(model: Model, scenes: Sequence[Scene], tested: Sequence[Stats]) -> dict[str, Any]:
    """`tested` are the test rows at each leaf of a single tree, if there are any."""
    return {
        "sizes": {
            "card": CARD_WIDTH,
            "bend": layout.BEND,
            "labelGap": layout.LABEL_GAP,
            "rowGap": layout.ROW_GAP,
            "ribbonOpacity": RIBBON_OPACITY,
        },
        "trees": [_nodes(each, tested) for each in scenes],
        "model": routing(model, scenes[0]) if can_route(model) else None,
    }


def _nodes(drawn: Scene, tested: Sequence[Stats]) -> list[dict[str, Any]]:
    shown, nodes = drawn.shown, []
    painter = Painter(shown, drawn.scales)
    tests = _tests(drawn, tested) if tested else [None] * len(shown.entries)
    for entry, piece, test in zip(shown.entries, drawn.pieces, tests, strict=True):
        node = entry.node
        if isinstance(node, Node):
            title, colour = safe(node.split.feature) + "?", OTHER
        elif entry.is_cut:
            title, colour = f"{entry.n_leaves:,} more leaves, too many to draw", OTHER
        else:
            title = f"Leaf {entry.first_leaf} predicts {shown.prediction(node)}"
            colour = painter.colour(entry)
        nodes.append(
            {
                "parent": entry.parent,
                "leaves": entry.n_leaves,
                "title": title,
                "colour": colour,
                "condition": shown.condition(entry),
                "card": [piece.card.markup, piece.card.height],
                "label": [piece.label.markup, round(piece.label.width), piece.label.height],
                "stripes": [(fill, round(thick, 2)) for fill, thick in piece.stripes],
                "offset": round(piece.offset, 2),
                "facts": _facts(drawn, node, test),
                "bars": [
                    (bar.label, bar.child, bar.rows, [(c, round(s, 3)) for c, s in bar.mix])
                    for bar in _bars(drawn, node, piece.spread)
                    if bar and bar.rows
                ],
            }
        )
    return nodes


def _bars(drawn: Scene, node: Node | Leaf, spread: Distribution | None) -> list[Bar | None]:
    """The distribution of a question's column; without data, one bar a branch."""
    if spread:
        return [*spread.bars, spread.blanks]
    return [
        Bar("rows", at, child.stats.rows, drawn.scales[0].mix_of(child.stats))
        for at, child in enumerate(getattr(node, "children", ()))
    ]


def _tests(drawn: Scene, tested: Sequence[Stats]) -> Sequence[Stats | None]:
    """The test rows at each node, added up from the leaves."""
    entries = drawn.shown.entries
    below: list[list[Stats]] = [[] for _ in entries]
    totals = []
    for at, entry in reversed(list(enumerate(entries))):
        parts = below[at]
        if isinstance(entry.node, Leaf):
            parts = list(tested[entry.first_leaf : entry.first_leaf + entry.n_leaves])
        totals.append(parts[0] if len(parts) == 1 else pooled(parts))
        below[entry.parent].append(totals[-1])
    return totals[::-1]


def _facts(drawn: Scene, node: Node | Leaf, test: Stats | None) -> list[list[str]]:
    """The panel's table: a row of headings, then rows of a colour, a name and the figures.

    The column of predicted figures is omitted where they equal those of the training rows.
    """
    if not node.stats.rows:
        return []
    sides = [node.stats] if test is None else [node.stats, test]
    facts = [
        ["", "", "Predicted", *("Training", "Test")[: len(sides)]],
        ["", "Rows", "", *(f"{side.rows:,}" for side in sides)],
    ]
    for output_index, scale in enumerate(drawn.scales):
        prefix = f"{scale.output.name}: " if len(drawn.scales) > 1 else ""
        prediction = part(node, output_index)
        if isinstance(scale, Numbers):
            at, digits = scale.at, drawn.shown.digits
            means = [rounded(side.means[at], digits) if side.means else "" for side in sides]
            sds = [rounded(side.variances[at] ** 0.5, 3) if side.means else "" for side in sides]
            facts.append(["", prefix + "Mean", rounded(prediction, digits), *means])
            facts.append(["", prefix + "Standard deviation", "", *sds])
            continue
        counts = [side.counts[scale.output.span] for side in sides]
        probabilities = node.stats.probabilities[scale.output.span]
        present = [
            index
            for index in list_top_classes(scale.output, node.stats, prediction, len(probabilities))
            if probabilities[index] or any(c[index] for c in counts if c)
        ]
        for index in sorted(present[:_MOST_CLASSES]):
            pairs = zip(counts, sides, strict=True)
            shares = [percent(c[index] / side.weight) if any(c) else "" for c, side in pairs]
            name = prefix + scale.output.classes[index]
            facts.append(
                [scale.colours[index], name, format_probability(probabilities[index]), *shares]
            )
        if len(present) > _MOST_CLASSES:
            facts.append(["", f"and {len(present) - _MOST_CLASSES} more", "", *[""] * len(sides)])
    return facts if drawn.shown.is_adjusted else [row[:2] + row[3:] for row in facts]
