"""Numbers as people write them: 1,234.5 and 1.234,5, $5, 12%, (300) for -300."""

import re

import polars as pl

_UNIT = r"(?:[A-Z]{0,3}\$|[€£¥₹₩₽₺₪¢%]|EUR|USD|GBP|CHF|JPY|kr|zł)"
# A quick test that every number passes.
MAYBE_NUMBER = re.compile(
    rf"[-+\u2212( ]{{0,3}}(?:{_UNIT}?[-+\u2212( ]{{0,3}}[.,]?[0-9][-+0-9.,'\u2019 eE]*{_UNIT}?[-)]?"
    r"|(?i:inf|infinity))"
)
_BODY = r"[.,]?[0-9][0-9.,' ]*(?:[eE][-+]?[0-9]+)?|(?i:inf)"


def _grammar(mark: str, group: str) -> str:
    thousands = rf"[1-9][0-9]{{0,2}}(?:[{group}' ][0-9]{{3}})+"
    lakhs = rf"[1-9][0-9]?(?:[{group}][0-9]{{2}})+[{group}][0-9]{{3}}"
    size = rf"(?:(?:[0-9]+|{thousands}|{lakhs})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)"
    amount = rf"(?:{_UNIT} ?{size}|{size}(?:[eE][-+]?[0-9]+)? ?{_UNIT}?)"
    forms = (
        rf"[-+]? ?{amount}",
        rf"{_UNIT} ?[-+]{size}",
        rf"\({amount}\)|{_UNIT} ?\({size}\)",
        rf"(?:[0-9]+|{thousands})[{mark}][0-9]+-|[0-9]{{3,}}-",  # but 5- is a grade
        r"[-+]?(?i:inf|infinity)",
    )
    return f"^(?:{'|'.join(forms)})$"


def read_numbers(texts: pl.Series, marks: str = ".,") -> dict[str, pl.Series]:
    """The values by each decimal mark; null where a text is no number by that mark."""
    text, unit, body = map(pl.col, ("text", "unit", "body"))
    frame = (
        texts.str.replace_many(["\u2212", "\u2019"], ["-", "'"]).str.strip_chars().to_frame("text")
    )
    frame = frame.with_columns(unit=text.str.extract(_UNIT, 0), body=text.str.extract(_BODY, 0))
    # A bare 0.5 among percentages, or euros among dollars, is on another scale.
    usual = unit.drop_nulls().mode().sort().first()
    alike = unit.eq_missing(usual) | (unit.is_null() & ((usual != "%") | (body == "0")))
    sign = pl.when(text.str.contains(r"^[^0-9]*[-(]|-$")).then(-1).otherwise(1)

    def value(mark: str) -> pl.Expr:
        group = "," if mark == "." else "."
        plain = body.str.replace_many([group, "'", " ", mark], ["", "", "", "."])
        sound = alike & text.str.contains(_grammar(mark, group))
        return pl.when(sound).then(sign * plain.cast(pl.Float64, strict=False)).alias(mark)

    return frame.select(map(value, marks)).to_dict()


def has_padded(cells: pl.Series) -> bool:
    """Does a cell begin as 007 does? Only such texts sort between 0 and 1."""
    return bool(((cells > "0") & (cells < "1")).any())


def may_be_grouped(cells: pl.Series) -> bool:
    """Could every point be a thousands mark, as in 1.234?"""
    pattern = r"^[-+]?([0-9]+|[1-9][0-9]{0,2}\.[0-9]{3})$"
    return all(part.str.contains(pattern).all() for part in (cells.head(100), cells))
