"""A column of text by its distinct values, on which all the deciding is done."""

from functools import cached_property

import numpy as np
import polars as pl
from attrs import frozen

from ftree.data.context import Context
from ftree.data.levels import MISSING_WORDS
from ftree.data.table import BLANK, Array, Notation


@frozen(eq=False)
class Cells:
    """Row `i` holds `texts[codes[i]]`, or nothing if its code is BLANK. `texts` are sorted."""

    name: str
    codes: Array
    texts: list[str]
    lines: pl.Series | None
    notation: Notation
    context: Context

    @cached_property
    def counts(self) -> Array:
        return np.bincount(self.codes[self.codes != BLANK], minlength=len(self.texts))

    @cached_property
    def may_be_missing(self) -> Array:
        return np.array(list(map(self.might_mean_missing, self.texts)), bool)

    def might_mean_missing(self, text: str) -> bool:
        """Would it mean missing if the column were not one of text?"""
        return self.notation.missing is None and text.lower() in MISSING_WORDS

    def first(self, chosen: Array) -> tuple[int, str]:
        """The line and the text of the first row that holds one of the chosen texts."""
        row = int(np.argmax(np.append(chosen, False)[self.codes]))
        return row + 1 if self.lines is None else self.lines[row], self.texts[self.codes[row]]

    def cite(self, chosen: Array) -> str:
        line, text = self.first(chosen)
        return f"{self.context.place.title()} {line} has {text!r:.60} in column {self.name!r}"

    def locate(self, text: str) -> str:
        """Where the text first stands. Notes reach reports, so they cite lines and not values."""
        line, _ = self.first(np.arange(len(self.texts)) == self.texts.index(text))
        return f"{self.context.place} {line}"

    def among(self, chosen: Array) -> list[str]:
        return [self.texts[i] for i in np.flatnonzero(chosen)]

    def note(self, wording: str) -> None:
        self.context.notes.add(wording, self.name)

    def note_missing(self) -> None:
        self.context.note_missing(self.name, self.among(self.may_be_missing))
