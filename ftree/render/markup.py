"""SVG elements as strings, and text fitted to a width. Users' text gets in only through `text`."""

from collections.abc import Iterable
from functools import lru_cache
from html import escape
from unicodedata import east_asian_width

from attrs import frozen

FONT = "Roboto, Arial, Helvetica, sans-serif"
INK, MUTED, LINE, TRACK = "#1c2430", "#5b6675", "#cfd5dd", "#eceff3"

# The viewer picks the font, so widths are upper bounds for those of FONT, in ems.
_WIDTHS = {
    char: width
    for chars, width in {
        "ijl'|": 0.25,
        " ftI.,:;!": 0.32,
        'r()[]{}-/\\"': 0.39,
        "0123456789abcdeghknopqsuvxyzJL?_$": 0.57,
        "+<=>≤≥±#~^*FTZ": 0.62,
        "ABCDEKNPRSUVXYH&": 0.73,
        "wGOQ": 0.79,
        "mM%": 0.9,
    }.items()
    for char in chars
}


@frozen
class Drawing:
    """Markup that stays within a box whose top left corner is at 0, 0."""

    width: float
    height: float
    markup: str


def tag(name: str, content: Iterable[str] = (), /, **attributes: str | float | None) -> str:
    """An element around ready markup. In an attribute's name, `_` stands for `-`."""
    pairs = ""
    for key, value in attributes.items():
        if value is not None:
            written = escape(value) if isinstance(value, str) else short(value)
            pairs += f' {key.replace("_", "-")}="{written}"'
    inner = content if isinstance(content, str) else "".join(content)
    return f"<{name}{pairs}>{inner}</{name}>" if inner else f"<{name}{pairs}/>"


def short(length: float) -> str:
    return f"{length:.1f}".removesuffix(".0")


def text(
    words: str,
    x: float,
    y: float,
    size: float = 11,
    fill: str = MUTED,
    anchor: str | None = None,
    bold: bool = False,
) -> str:
    weight = "bold" if bold else None
    style = {"font_size": size, "fill": fill, "text_anchor": anchor, "font_weight": weight}
    return tag("text", escape(words, quote=False), x=x, y=y, **style)  # type: ignore[arg-type]


def tooltip(words: str) -> str:
    return tag("title", escape(words, quote=False))


def box(x: float, y: float, width: float, height: float, fill: str, **more: str | float) -> str:
    return tag("rect", x=x, y=y, width=width, height=height, fill=fill, **more)


def moved(markup: Iterable[str], x: float, y: float) -> str:
    return tag("g", markup, transform=f"translate({short(x)} {short(y)})")


def document(drawing: Drawing, **more: str) -> str:
    width, height = round(drawing.width), round(drawing.height)
    return tag(
        "svg",
        drawing.markup,
        xmlns="http://www.w3.org/2000/svg",
        width=width,
        height=height,
        viewBox=f"0 0 {width} {height}",
        font_family=FONT,
        **more,
    )


@lru_cache(maxsize=4096)
def width_of(words: str, size: float, bold: bool = False) -> float:
    ems = sum(_WIDTHS.get(char) or _rare_width(char) for char in words)
    return ems * size * (1.1 if bold else 1)


def _rare_width(char: str) -> float:
    if east_asian_width(char) in "WF":
        return 1.05 if char.isalpha() else 1.3  # emoji are wider than ideographs
    return 0.72 if char.islower() else 1.05


def wrapped(words: str, width: float, size: float, n_lines: int, bold: bool = False) -> list[str]:
    """Lines that fit, broken after a space or a joining mark if possible. `…` ends a cut text."""
    lines: list[str] = []
    while width_of(words[:200], size, bold) > width:
        ending = "…" if len(lines) == n_lines - 1 else ""
        fits, used = 0, width_of(ending, size, bold)
        while (used := used + width_of(words[fits], size, bold)) <= width:
            fits += 1
        if ending:
            return [*lines, words[:fits].rstrip() + ending]
        pause = max(words.rfind(mark, fits // 3, fits) for mark in " _-/") + 1
        end = pause or max(fits, 1)
        lines.append(words[:end].rstrip())
        words = words[end:].lstrip()
    return [*lines, words]


def clipped(words: str, width: float, size: float, bold: bool = False) -> str:
    return wrapped(words, width, size, 1, bold)[0]
