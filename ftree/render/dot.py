"""A tree in DOT, for Graphviz to lay out."""

from collections.abc import Iterable
from textwrap import wrap

from ftree.core.nodes import Node
from ftree.core.walk import Treelike
from ftree.render.cards import Painter
from ftree.render.markup import LINE, MUTED
from ftree.render.outline import USUAL_ROUTE, outline
from ftree.render.palette import scales, tint
from ftree.render.summaries import summary
from ftree.render.words import safe

_MOST_LEVELS = 20
_MOST_LINES = 20


def to_dot(tree: Treelike, max_depth: int | None = None) -> str:
    """The whole tree, or down to `max_depth`."""
    shown = outline(tree, max_depth)
    painter = Painter(shown, scales(shown))
    whole = shown.entries[0].node.stats.weight
    note = [USUAL_ROUTE] if whole and len(shown.entries) > 1 else []
    node_width = 48 if shown.is_adjusted else 36
    lines = [
        f"graph [ordering=out, fontname=Helvetica, fontsize=10, label={_label(note, 100)}]",
        'node [shape=box, style="rounded,filled", fontname=Helvetica, fontsize=11, fillcolor=white,'
        f' color="{LINE}"]',
        f'edge [fontname=Helvetica, fontsize=10, color="{MUTED}", arrowhead=none]',
    ]
    for at, entry in enumerate(shown.entries):
        node = entry.node
        if isinstance(node, Node):
            title, style = safe(node.split.feature) + "?", ""
        elif entry.is_cut:
            title, style = f"{entry.n_leaves:,} more leaves", ', style="rounded,dashed"'
        else:
            colour = painter.colour(entry)
            title, style = shown.prediction(node), f', color="{colour}", fillcolor="{tint(colour)}"'
        lines.append(f"n{at} [label={_label([title, *summary(shown, node)], node_width)}{style}]")
        if entry.answer:
            reply = [entry.answer.reply(_MOST_LEVELS), *(f"or {x}" for x in entry.answer.extras)]
            width = 1 + 4 * node.stats.weight / whole if whole else 1
            label = _label(reply)
            lines.append(f"n{entry.parent} -> n{at} [label={label}, penwidth={width:.1f}]")
    return "digraph tree {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def _label(lines: Iterable[str], width: int = 36) -> str:
    """A quoted string. Graphviz reads backslashes and HTML entities even there."""
    short = [
        part
        for line in lines
        for part in wrap(line, width, max_lines=_MOST_LINES, break_on_hyphens=False)
    ]
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(line.translate(escapes) for line in short) + '"'
