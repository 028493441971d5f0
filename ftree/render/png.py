"""A tree as a PNG picture: the SVG, painted by resvg with a font that comes in a package."""

from typing import Any

from font_roboto import font_files
from resvg_py import svg_to_bytes

from ftree.core.walk import Treelike
from ftree.errors import FtreeError
from ftree.render.markup import document
from ftree.render.svg import picture

_MOST_PIXELS = 64_000_000
_LONGEST_SIDE = 32_000  # many viewers open nothing longer


def to_png(
    tree: Treelike, max_depth: int | None = None, *, data: Any = None, target: Any = None
) -> bytes:
    """The picture of `to_svg`, at twice its size where that fits, so that it prints sharply."""
    drawing = picture(tree, max_depth, data, target)
    width, height = drawing.width, drawing.height
    zoom = min(2, (_MOST_PIXELS / width / height) ** 0.5, _LONGEST_SIDE / max(width, height))
    if zoom < 1:
        raise FtreeError(
            f"The picture would be {width:,.0f} by {height:,.0f} pixels, but a PNG is limited to "
            f"{_LONGEST_SIDE:,} a side and {_MOST_PIXELS:,} in all. Cut the tree to a smaller "
            "depth, or draw it as SVG."
        )
    fonts = [font_files["Roboto"], font_files["RobotoBold"]]
    return svg_to_bytes(document(drawing), zoom=zoom, font_files=fonts)
