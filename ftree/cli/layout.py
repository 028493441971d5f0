"""Text set in columns and paragraphs, by the width that it takes on a terminal."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

import typer
from rich.cells import cell_len, set_cell_size

INDENT = "  "
_STYLE = re.compile("\x1b\\[[0-9]+m")


def cut(text: str, width: int) -> str:
    return text if cell_len(text) <= width else set_cell_size(text, width - 1) + "…"


def flow(pieces: Iterable[str], width: int) -> list[str]:
    """Lines filled with whole pieces. A piece too long for one line is broken at its spaces."""
    lines: list[str] = []
    for piece in pieces:
        for part in piece.split(" ") if cell_len(piece) > width else [piece]:
            if lines and cell_len(lines[-1]) + 1 + cell_len(part) <= width:
                lines[-1] += " " + part
            else:
                lines.append(cut(part, width))
    return lines


def paragraph(text: str, width: int) -> list[str]:
    return [INDENT + dim(line) for line in flow(text.split(" "), width - len(INDENT))]


def heading(title: str, detail: str = "") -> list[str]:
    return ["", typer.style(title, bold=True) + (f"  {detail}" if detail else "")]


def dim(text: str) -> str:
    return typer.style(text, dim=True)


def table(
    rows: Sequence[Sequence[str]], left: Collection[int] = (0,), headers: int = 1
) -> list[str]:
    """Cells are set to the right, but for the columns in `left`."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def cells(row: Sequence[str]) -> Iterator[str]:
        for at, (cell, width) in enumerate(zip(row, widths, strict=True)):
            gap = " " * (width - cell_len(cell))
            yield cell + gap if at in left else gap + cell

    lines = [(INDENT + "  ".join(cells(row))).rstrip() for row in rows]
    return [*map(dim, lines[:headers]), *lines[headers:]]


def widest(lines: Iterable[str]) -> int:
    return max((cell_len(_STYLE.sub("", line)) for line in lines), default=0)


def with_last_column(
    rows: Sequence[Sequence[str]],
    last: Sequence[Iterable[str]],
    width: int,
    left: Collection[int] = (0,),
    headers: int = 1,
) -> list[str]:
    """A table with one more column, whose pieces flow over as many lines as they need."""
    room = max(24, width - widest(table([[*row, "x"] for row in rows], left)) + 1)
    full = [
        [*(row if at == 0 else [""] * len(row)), line]
        for row, pieces in zip(rows, last, strict=True)
        for at, line in enumerate(flow(pieces, room) or [""])
    ]
    return table(full, {*left, len(rows[0])}, headers)


def listed(items: Sequence[str], most: int) -> list[str]:
    """The pieces of a list with commas, which counts what is past the `most`."""
    shown = [*items[:most], f"and {len(items) - most:,} more"] if len(items) > most + 1 else items
    return [*(f"{item}," for item in shown[:-1]), *shown[-1:]]
