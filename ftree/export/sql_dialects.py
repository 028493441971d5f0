"""What each database needs in order to compare cells exactly as `predict` does.

sqlglot quotes names and text. The rest can't be translated from one dialect to another, because it
undoes each database's own habits: NaN that sorts above all numbers, text that casts to 0, dates in
the session's time zone, and literals that are read as decimals.
"""

import math
from collections.abc import Callable, Iterable
from datetime import datetime, time
from decimal import Decimal
from functools import lru_cache
from typing import Any

from attrs import frozen
from sqlglot import exp

from ftree.data.table import Feature, Level
from ftree.errors import FtreeError, suggest
from ftree.explanation.conditions import Condition
from ftree.export import sql_templates
from ftree.export.columns import as_text, cell_type
from ftree.render.words import in_order


@frozen(kw_only=True)
class Dialect:
    """Each template has `{0}` for what it works on."""

    name: str  # as sqlglot knows it
    templates: sql_templates.CellTemplates
    double: Callable[[float], str]
    date: str
    time_of_day: str = "TIME {0}"
    date_format: str = "auto"
    greatest: str = "GREATEST"
    typed: str = "{0}"  # a number as a result, so that sums of them are sums of doubles
    fence: str = ""  # keeps the planner from copying a subquery's columns into each of their uses
    identity: Callable[[str], str]  # names that give the same here are one name
    truncate: Callable[[str], str] = str  # the name that a result column gets

    def quote(self, name: str) -> str:
        return _quoted(name, self.name)

    def literal(self, value: Level | datetime | time) -> str:
        if isinstance(value, time):
            return self.time_of_day.format(self.literal(value.isoformat(self.date_format)))
        if isinstance(value, datetime):
            return self.date.format(self.literal(value.isoformat(" ", self.date_format)))
        if isinstance(value, str):
            return exp.Literal.string(_writable(value)).sql(self.name)
        return self.double(value) if isinstance(value, float) else str(value).upper()

    def typed_double(self, number: float) -> str:
        return self.typed.format(self.double(number))

    def label(self, label: Level) -> str:
        return self.typed_double(label) if isinstance(label, float) else self.literal(label)

    def test(self, condition: Condition) -> str:
        """True for the cells that take one branch, and false or NULL for the others."""
        name = self.quote(condition.feature.name)
        if condition.at_most is not None:
            test = f"{name} <= {self.literal(condition.at_most)}"
        elif condition.above is not None:
            test = f"{name} > {self.literal(condition.above)}"
        elif condition.levels:
            listed = self._listed(condition.levels, condition.feature)
            one, many = ("<>", "NOT IN") if condition.outside else ("=", "IN")
            single = len(condition.levels) == 1
            test = f"{name} {one} {listed}" if single else f"{name} {many} ({listed})"
        elif condition.outside:
            test = f"{name} IS NOT NULL"
        else:
            return f"{name} IS NULL" if condition.missing else "1 = 0"
        return f"{test} OR {name} IS NULL" if condition.missing else test

    def _listed(self, levels: Iterable[Level], feature: Feature) -> str:
        convert: Any = {"text": as_text, "boolean": int}.get(cell_type(feature), lambda x: x)
        return ", ".join(self.literal(convert(level)) for level in in_order(levels))


@lru_cache(4096)
def _quoted(name: str, dialect: str) -> str:
    if not isinstance(name, str) or not name:
        raise FtreeError(f"{name!r} can't be the name of a column or a table in SQL.")
    return exp.to_identifier(_writable(name), quoted=True).sql(dialect)


def _ascii_lower(name: str) -> str:
    return name.encode().lower().decode()


def _truncate_postgres_name(name: str) -> str:
    return name.encode()[:63].decode(errors="ignore")


def _writable(text: str) -> str:
    if "\0" in text:
        raise FtreeError(f"SQL can't hold the NUL character in {text!r}. Remove it from the data.")
    return text


def _sqlite_double(number: float) -> str:
    """SQLite reads digits with a small error of its own, which must not reach the next double."""
    if math.isinf(number):
        return "9e999" if number > 0 else "-9e999"
    if 0 < abs(number) < 1e-250:  # here its error is large, but scaling by two is exact
        return f"({number * 2.0**500:.18e} * {2.0**-500:.18e})"
    error = abs(Decimal(repr(number)) - Decimal(number))
    gap = Decimal(abs(number) - math.nextafter(abs(number), 0))
    return repr(number) if error <= gap * Decimal("0.49") else f"{number:#.19g}"


def _duckdb_double(number: float) -> str:
    if math.isinf(number):
        return f"CAST('{number}' AS DOUBLE)"
    return repr(number) if "e" in repr(number) else f"{number!r}e0"  # else it is a DECIMAL


def _postgres_double(number: float) -> str:
    return f"CAST('{number}' AS FLOAT8)" if math.isinf(number) else repr(number)


DIALECTS = {
    "sqlite": Dialect(
        name="sqlite",
        templates=sql_templates.SQLITE,
        double=_sqlite_double,
        date="{0}",
        time_of_day="{0}",
        date_format="microseconds",
        greatest="max",
        fence="\nLIMIT -1 OFFSET 0",
        identity=_ascii_lower,
    ),
    "duckdb": Dialect(
        name="duckdb",
        templates=sql_templates.DUCKDB,
        double=_duckdb_double,
        date="epoch_us(TIMESTAMP {0})",
        identity=_ascii_lower,
    ),
    "postgres": Dialect(
        name="postgres",
        templates=sql_templates.POSTGRES,
        double=_postgres_double,
        date="EXTRACT(EPOCH FROM TIMESTAMP {0})",
        typed="{0}::FLOAT8",
        fence="\nOFFSET 0",
        identity=_truncate_postgres_name,
        truncate=_truncate_postgres_name,
    ),
}


def dialect_named(name: str) -> Dialect:
    key = str(name).lower().replace("postgresql", "postgres")
    if key not in DIALECTS:
        raise FtreeError(f"There is no SQL dialect {name!r}. {suggest(name, DIALECTS)}")
    return DIALECTS[key]
