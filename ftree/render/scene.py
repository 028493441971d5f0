"""Everything that is drawn for each node, before it has a place. Pictures and pages share it."""

from typing import Any

from attrs import frozen

from ftree.core.nodes import Node
from ftree.core.tree import Tree
from ftree.core.walk import Treelike
from ftree.errors import FtreeError
from ftree.render.cards import Painter
from ftree.render.distribution import Distribution, distributions
from ftree.render.labels import answer_label
from ftree.render.markup import Drawing
from ftree.render.outline import Outline
from ftree.render.palette import OTHER, Mix, Scale, scales

_THICKEST = 44.0


@frozen
class Piece:
    """A node's card, and the ribbon of rows that flows into it, under the answer's label."""

    card: Drawing
    label: Drawing
    stripes: Mix  # colours, with their thickness
    offset: float  # of the ribbon's top edge from the middle of the parent's card
    spread: Distribution | None


@frozen
class Scene:
    shown: Outline
    scales: list[Scale]
    pieces: list[Piece]  # one an entry


def scene(
    tree: Treelike,
    shown: Outline,
    data: Any = None,
    target: Any = None,
    colours: list[Scale] | None = None,
) -> Scene:
    painter = Painter(shown, colours or scales(shown))
    spreads = {}
    if data is not None:
        if not isinstance(tree, Tree):
            raise FtreeError("A bare node doesn't know its target. Pass the Tree, or no data.")
        spreads = distributions(tree, shown, painter.scales[0], data, target)
    whole = shown.entries[0].node.stats.weight
    pieces, next_offset = [], {-1: 0.0}
    for at, entry in enumerate(shown.entries):
        stats = entry.node.stats
        thickness = _THICKEST * stats.weight / whole if whole else 0.0
        if isinstance(entry.node, Node):
            next_offset[at] = -thickness / 2
        mix = painter.scales[0].mix_of(stats) or [(OTHER, 1.0)]
        label = Drawing(0, 0, "")
        if entry.answer:
            label = answer_label(entry.answer, shown.condition(entry))
        stripes = [(colour, share * max(thickness, 1.0)) for colour, share in mix]
        card = painter.card(entry, spreads.get(at))
        pieces.append(Piece(card, label, stripes, next_offset[entry.parent], spreads.get(at)))
        next_offset[entry.parent] += thickness
    return Scene(shown, painter.scales, pieces)
