"""Levels: how they are ordered, spelled, and matched to the levels that a model knows."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
from attrs import evolve

from ftree.data.table import BLANK, Array, Column, Feature, Level, Notation

# Among numbers, dates or booleans, in any letter case, unless the user lists others.
MISSING_WORDS = frozenset(
    {"na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil", "missing", "<na>", "\\n", "?", "."}
    | {"-", "--", "---", "\u2013", "\u2014", "..", "*", "**", "***", "****"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
    | {"#spill!", "#calc!", "#field!", "#blocked!", "#connect!", "#busy!", "#getting_data"}
)
_PLAIN = Notation()
_BOOLEANS = {"true": True, "false": False}
_SPACES = str.maketrans("\u00a0\u2007\u2009\u202f", "    ", "\u200b\ufeff")


def clean(text: str) -> str:
    """Text without the spaces around it, and with one form for each accent and each space."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_SPACES)
    return text.strip().strip("\0").replace("\r\n", "\n")


def clean_all(texts: list[str]) -> list[str]:
    joined = "".join(texts)
    simple = joined.isascii() and "\0" not in joined and "\r" not in joined
    return list(map(str.strip if simple else clean, texts))


def likeness(text: str) -> str:
    """What levels such as "New York", "NEW  YORK" and "New York." have in common."""
    folded = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return folded.removesuffix(".") if len(folded) > 2 else folded


def spell(level: Any) -> str:
    """A level as a clean file would hold it, so that 2, 2.0 and " 2" are known to be one."""
    if isinstance(level, float) and level.is_integer() and abs(level) < 2**53:
        return str(int(level))
    text = clean(str(level))
    return text.title() if text.lower() in _BOOLEANS else text


def unspell(text: str) -> Level:
    """The boolean or number that is written just so, or else the text: 7 is a number, 07 is not."""
    if text.lower() in _BOOLEANS:
        return _BOOLEANS[text.lower()]
    for kind in (int, float):
        with suppress(ValueError):
            number = kind(text)
            if abs(number) < 2**63 and text in (str(number), f"{number:.{_places(text)}f}"):
                return number
    return text


def _places(text: str) -> int:
    return len(text.partition(".")[2])


def recode(codes: Array, new_codes: Sequence[int] | Array) -> Array:
    """Replace code `i` by `new_codes[i]`. BLANK, being -1, finds itself at the end."""
    lookup = np.empty(len(new_codes) + 1, np.int32)
    lookup[:-1], lookup[-1] = new_codes, BLANK
    return lookup.take(codes)


def in_use(codes: Array, count: int) -> tuple[Array, list[int]]:
    """The rows numbered anew among the codes that some row has, and those codes."""
    used = np.zeros(count + 1, bool)
    used[codes[:: len(codes) // 256 | 1]] = True  # a few rows mostly show that all are in use
    if np.count_nonzero(used[:-1]) < count:
        used[codes.astype(np.intp, copy=False)] = True
    kept = used[:-1].nonzero()[0].tolist()
    if len(kept) == count:
        return codes.astype(np.int32, copy=False), kept
    return recode(codes, used[:-1].cumsum() - 1), kept


def category(name: str, codes: Array, values: Sequence[Level | None]) -> Column:
    """A column from positions in `values`, which may repeat, be None and come in any order."""
    levels: list[Any] = sorted(value for value in dict.fromkeys(values) if value is not None)
    if levels != values or codes.dtype != np.int32:
        position = {level: code for code, level in enumerate(levels)}
        codes = recode(codes, [position.get(value, BLANK) for value in values])
    return Column(Feature(name, "category", levels), codes)


def other_spellings(levels: Sequence[Level], notation: Notation) -> Mapping[str, int]:
    """Each text that represents a category without being equal to it, with the category's code.

    A padded missing word, or a text of whitespace alone, has the code BLANK.

    They are the raw training texts and, if similar categories were merged, each category in upper,
    lower and title case. No database or ONNX runtime can compute `clean` or `likeness`, but all
    can look a text up in a list.
    """
    if notation.spellings or notation.similar_levels == "merge":
        return _other_spellings(tuple(levels), notation)
    return {}


@lru_cache(256)
def _other_spellings(levels: tuple[Level, ...], notation: Notation) -> dict[str, int]:
    codes = {spell(level): code for code, level in enumerate(levels)}
    texts = [level for level in levels if isinstance(level, str)]
    similar_codes = {likeness(spell(text)): codes[spell(text)] for text in texts}
    spellings = set(notation.spellings)
    if notation.similar_levels == "merge":
        spellings.update(list_case_variants(texts))
    spellings.difference_update(texts, notation.missing or ())
    matches = {
        text: BLANK
        if _is_missing_text(text, levels, notation)
        else codes.get(spell(text), similar_codes.get(likeness(spell(text))))
        for text in sorted(spellings)
    }
    return {text: code for text, code in matches.items() if code is not None}


def _is_missing_text(text: str, levels: Sequence[Level], notation: Notation) -> bool:
    if not (text := clean(text)):
        return "" not in levels
    if notation.missing is not None:
        return text in notation.missing
    return text.lower() in MISSING_WORDS and not any(isinstance(level, str) for level in levels)


def list_case_variants(texts: Iterable[str]) -> list[str]:
    """The texts in upper, lower and title case, where `likeness` equates them."""
    return [
        variant
        for text in map(spell, texts)
        for variant in (text.upper(), text.lower(), text.title())
        if likeness(variant) == likeness(text)
    ]


def add_spellings(feature: Feature, texts: Iterable[str]) -> Feature:
    """The feature, with those raw texts recorded that represent a category or a missing value."""
    levels = set(feature.levels)
    candidates = set(texts).difference(levels, feature.notation.spellings)
    if not candidates:
        return feature
    normalize = likeness if feature.notation.similar_levels == "merge" else str
    padded = {text for text in candidates if clean(text) in levels}  # the usual case, found quickly
    others = candidates - padded
    categories = {normalize(spell(level)) for level in levels} if others else set()
    matching = [
        text
        for text in others
        if normalize(spell(text)) in categories
        or (text != clean(text) and _is_missing_text(text, feature.levels, feature.notation))
    ]
    spellings = tuple(sorted([*feature.notation.spellings, *padded, *matching]))
    return evolve(feature, notation=evolve(feature.notation, spellings=spellings))


def match(values: Sequence[Any], levels: Sequence[Level], notation: Notation = _PLAIN) -> list[int]:
    """Each value's position in `levels`, as it is or as it is spelled; `len(levels)` if nowhere."""
    exact = {level: code for code, level in enumerate(levels)}
    if all(value in exact for value in values):
        return [exact[value] for value in values]
    spelled = {"": BLANK, **other_spellings(levels, notation)}
    spelled |= {spell(level): code for code, level in enumerate(levels)}
    numeric = not any(isinstance(level, str) for level in levels)
    similar_codes = {}
    if notation.similar_levels == "merge" and not numeric:
        similar_codes = {likeness(spell(level)): code for code, level in enumerate(levels)}

    def find(value: Any) -> int:
        if value in exact:
            return exact[value]
        text = spell(value)
        if numeric and text not in spelled:
            if notation.missing is None and text.lower() in MISSING_WORDS:
                return BLANK
            with suppress(ValueError):
                return exact.get(float(text), len(levels))
        return spelled.get(text, similar_codes.get(likeness(text), len(levels)))

    return [find(value) for value in values]
