"""A tree as lines of plain text, with its statistics in columns beside it."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import accumulate, chain
from operator import add

from rich.cells import cell_len

from ftree.collector import collector_paused
from ftree.core.splits import Threshold
from ftree.core.tree import Tree
from ftree.core.walk import Treelike
from ftree.data.table import Feature
from ftree.render.estimates import has_adjusted_predictions
from ftree.render.outline import (
    USUAL_ROUTE,
    Possible,
    digits_for,
    outputs_of,
    usual_child,
    ways_out,
)
from ftree.render.sheet import Sheet, sheet_of
from ftree.render.text_columns import TextColumn, iter_layouts
from ftree.render.words import answers, format_value, prediction_text

_DEEPEST_INDENT = 32  # below it, lines give their depth, or the text would grow with its square
_WIDEST_ALIGNED = 88  # a longer line pushes only its own statistics to the right
_FOR_SHARES = 18  # left free beside a folded condition
_NARROWEST = 20  # of a folded condition, however deep it is
_BELOW = {"├─ ": "│  ", "└─ ": "   "}
_ONE_CELL_EACH = re.compile("[ -~→…]*")


@collector_paused()
def to_text(
    tree: Treelike,
    max_depth: int | None = None,
    max_levels: int | None = None,
    width: int | None = None,
) -> str:
    """One line a node: its condition, a leaf's prediction, and its training rows.

    Where predicted probabilities differ from the observed shares, both are shown.
    `max_depth` cuts the tree, and `max_levels` cuts long lists of levels. To fit in `width`, the
    statistics are shortened, and a long condition goes on in the next line.
    """
    sheet, outputs = sheet_of(tree, max_depth), outputs_of(tree)
    features = {each.name: each for each in tree.features} if isinstance(tree, Tree) else {}
    regression = tree.task == "regression" if isinstance(tree, Tree) else bool(tree.stats.means)
    digits = digits_for(sheet.means[0].tolist(), sheet.variances[0].tolist())
    texts = _conditions(sheet, features, max_levels)
    for at, split in enumerate(sheet.splits):
        if split is None and sheet.n_leaves[at] > 1:
            texts[at] += f" … {sheet.n_leaves[at]:,} leaves"
        elif split is None:
            texts[at] += f" → {prediction_text(sheet.predictions[at], regression, digits)}"
    order, rails = _rails(sheet)

    rows = _padded((["rows", *map(cache("{:,}".format), sheet.rows)], False))
    is_adjusted = has_adjusted_predictions(tree)
    layouts: Iterable[list[TextColumn]] = iter_layouts(
        sheet, outputs, regression, digits, is_adjusted
    )
    room = _WIDEST_ALIGNED if width is None else width - len(rows[0])
    fold_width = room - _FOR_SHARES
    if is_adjusted and not regression and width is not None:
        # Only the columns show the probability, so conditions fold before the last layout is lost.
        layouts = list(layouts)
        narrowest = min((_measure_width(map(_padded, each)) for each in layouts), default=0)
        if room - narrowest >= 2 * _NARROWEST:
            room = fold_width = room - narrowest
    rails, texts = ["", *rails], [", ".join(output.name for output in outputs), *texts]
    lines = list(map(add, rails, texts))
    sizes, more = list(map(add, map(len, rails), _sizes(texts))), {}
    for at in [at for at, size in enumerate(sizes) if size > room] if width is not None else ():
        stem = ("│ " if sheet.splits[at - 1] else "  ") if at else ""
        lines[at], *more[at] = _folded(rails[at], stem, texts[at], fold_width)
        sizes[at] = cell_len(lines[at])

    if sheet.rows[0]:
        every = {*sizes, *map(cell_len, chain(*more.values()))}
        margin = max((size for size in every if size <= room), default=0)
        for choice in chain(layouts, [[]]):
            columns = [rows, *map(_padded, choice)]
            if width is None or margin + _measure_width(columns) <= width:
                break
        gaps = [" " * (margin - size) for size in sizes]
        lines = list(map(str.rstrip, map("".join, zip(lines, gaps, *columns, strict=True))))
    for at, later in more.items():
        lines[at] = "\n".join([lines[at], *later])
    heading, *lines = lines
    lines = list(map(lines.__getitem__, order))
    return "\n".join(
        [heading, *lines, *[USUAL_ROUTE] * (len(lines) > 1)] if sheet.rows[0] else lines
    )


def _conditions(sheet: Sheet, features: Mapping[str, Feature], most: int | None) -> list[str]:
    """What leads to each node from its parent."""
    texts = ["all rows"]
    possible: list[Possible] = [{}]

    @cache
    def around(name: str, missing: int, usual: int | None) -> list[tuple[str, str, str]]:
        """Most splits differ in their threshold alone, so the words around it are found once."""
        ways = answers(Threshold(name, 0, missing), usual=usual)
        return [way.condition(name).rpartition("0") for way in ways]

    for split, left in zip(sheet.splits, possible, strict=True):
        if split is None:
            continue
        rows = sheet.rows[len(texts) : len(texts) + split.n_children]
        if isinstance(split, Threshold):
            value = format_value(split.value, features.get(split.feature))
            for before, _, after in around(split.feature, split.missing, usual_child(rows)):
                texts.append(f"{before}{value}{after}")
            possible += left, left
        else:
            for way, rest in ways_out(split, rows, features, left):
                texts.append(way.condition(split.feature, most))
                possible.append(rest)
    return texts


def _rails(sheet: Sheet) -> tuple[list[int], list[str]]:
    """The nodes in the order of their lines, and what each node's line starts with."""
    counts = [split.n_children if split else 0 for split in sheet.splits]
    starts = list(accumulate(counts, initial=1))
    order, rails = [], [""] * len(counts)
    waiting = [(0, 0, "")]  # a node, its depth, and the indent of its children
    while waiting:
        at, depth, indent = waiting.pop()
        order.append(at)
        if counts[at]:
            start = indent if depth <= _DEEPEST_INDENT else f"{indent}(depth {depth + 1}) "
            branch = "└─ "
            for child in range(starts[at + 1] - 1, starts[at] - 1, -1):
                rails[child] = start + branch
                below = indent + _BELOW[branch] if depth < _DEEPEST_INDENT else indent
                waiting.append((child, depth + 1, below))
                branch = "├─ "
    return order, rails


def _sizes(texts: list[str]) -> list[int]:
    """Each text's width on a terminal. rich is slow, so it measures only where it must."""
    if (joined := "".join(texts)).isascii() or _ONE_CELL_EACH.fullmatch(joined):
        return list(map(len, texts))
    return [len(text) if _ONE_CELL_EACH.fullmatch(text) else cell_len(text) for text in texts]


def _folded(rail: str, stem: str, text: str, width: int) -> list[str]:
    """The text in as many lines as it needs. In later ones, `stem` stands before it."""
    from rich.console import Console
    from rich.text import Text

    later = rail[:-3] + _BELOW.get(rail[-3:], "") + stem
    parts = Text(text).wrap(Console(), max(_NARROWEST, width - len(later)))
    return [(later if at else rail) + part.plain.rstrip() for at, part in enumerate(parts)]


def _measure_width(padded_columns: Iterable[list[str]]) -> int:
    return sum(cell_len(cells[0]) for cells in padded_columns)


def _padded(column: TextColumn) -> list[str]:
    cells, left = column
    sizes = _sizes(cells)
    width = max(sizes)
    gaps = [" " * (width - size) for size in range(width + 1)]
    if left:
        return [f"  {cell}{gaps[size]}" for cell, size in zip(cells, sizes, strict=True)]
    return [f"  {gaps[size]}{cell}" for cell, size in zip(cells, sizes, strict=True)]
