"""What reading left out or had to decide, with one sentence for all columns or lines of a kind."""

from collections.abc import Iterable

_SHOWN = 5


class Notes:
    def __init__(self) -> None:
        self._items: dict[tuple[str, str], list[str | int]] = {}
        self._counts: dict[tuple[str, str], int] = {}

    def add(self, wording: str, item: str | int, noun: str = "column") -> None:
        """The first `{}` in `wording` stands for the items, such as "columns 'a', 'b'"."""
        if item not in self._items.get((wording, noun), ()):
            self._items.setdefault((wording, noun), []).append(item)

    def extend(self, wording: str, lines: Iterable[int], count: int, noun: str) -> None:
        """Like `add`, for `count` new lines. Only the first few are held."""
        if count:
            held = self._items.setdefault((wording, noun), [])
            held.extend(line for line, _ in zip(lines, range(_SHOWN - len(held)), strict=False))
            self._counts[wording, noun] = self._counts.get((wording, noun), 0) + count

    def update(self, other: "Notes") -> None:
        """Take over another's notes on columns."""
        for (wording, noun), items in other._items.items():
            for item in items:
                self.add(wording, item, noun)

    def sentences(self) -> list[str]:
        return [
            wording.replace("{}", listed(items, noun, self._counts.get((wording, noun))), 1)
            for (wording, noun), items in self._items.items()
        ]


def listed(items: list[str | int], noun: str, count: int | None = None) -> str:
    count = count or len(items)
    shown = ", ".join(map(repr, items[:_SHOWN]))
    if count > _SHOWN:
        return f"{count:,} {noun}s ({shown}, ...)"
    return f"{noun}{'s' * (count > 1)} {shown}"
