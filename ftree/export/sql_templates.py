"""Each database's expressions for parsing a cell, whose column type is unknown at export time.

An expression gives the value that `predict` would use, or NULL for a missing value, or raises an
error. It never leaves the interpretation of a text such as `03/04/24` to the database.

Placeholders: `{cell}` is the column, `{text}` its trimmed text, `{missing}` a test for the texts
that mean missing, and `{error}` an expression that raises an error, or is NULL for a NULL cell.
"""

from attrs import frozen

from ftree.data.levels import MISSING_WORDS


@frozen(kw_only=True)
class CellTemplates:
    text: str
    binary_text: str  # the cell as text that compares bytewise, whatever the column's collation
    is_text: str
    missing_words: frozenset[str]  # in lower case, for a column that declares none
    matches: str  # whether all of `{text}` matches `{pattern}`, a sequence of character classes
    error: str  # takes `{message}`
    number: str
    boolean: str  # 1 or 0; any other number is an unseen category
    date: str
    date_or_text: str  # as `date`, for an expression that must also compile for a text column
    iso_date: str  # from `{iso}`, a text of the form YYYY-MM-DD
    time: str


def format_case(*branches: str, default: str) -> str:
    """A CASE with one branch per line. Each branch is `condition THEN result`."""
    # The arguments aren't indented, because a line break in them can be part of a string literal.
    whens = "".join(f"\n    WHEN {branch}" for branch in branches)
    return f"CASE{whens}\n    ELSE {default}\n  END"


_MISSING = "{missing} THEN NULL"
_TRUE_AND_FALSE = ("lower({text}) = 'true' THEN 1", "lower({text}) = 'false' THEN 0")

# Other databases have no type NUMBER, so they reject a SQLite query instead of misreading it.
_SQLITE_NUMBER = "CAST({cell} AS NUMBER) = {cell} THEN CAST({cell} AS REAL)"
# The seconds are handled separately, because `datetime` would round their fraction.
_SQLITE_MINUTE = "substr({text}, 1, 16) || ltrim(substr({text}, 17), ' :.0123456789')"
_SQLITE_DATE = format_case(
    # `date` also accepts 45000, 'now' and February 30, but doesn't return them unchanged.
    "date(substr({text}, 1, 10), '+0 days') = substr({text}, 1, 10) THEN substr(coalesce(\n"
    f"      datetime({_SQLITE_MINUTE}),\n"
    f"      datetime({_SQLITE_MINUTE} || ':00'),\n"  # a UTC offset of the form +02
    f"      datetime(printf('%.19s:%s', {_SQLITE_MINUTE}, substr({{text}}, -2))),\n"  # or +0530
    "      {error}\n"
    "    ), 1, 17) || printf('%09.6f', iif(substr({text}, 17, 1) = ':', substr({text}, 18, 9), 0))",
    _MISSING,
    default="{error}",
)
_SQLITE_TIME = "iif({text} GLOB '?:*', '0' || {text}, {text})"

SQLITE = CellTemplates(
    text="trim({cell})",
    binary_text="CAST({cell} AS TEXT) COLLATE BINARY",
    is_text="typeof({cell}) = 'text'",
    missing_words=MISSING_WORDS | {""},
    matches="{text} GLOB '{pattern}'",
    # RAISE works only in triggers. The error for an invalid JSON path quotes that path.
    error="json_extract('0', {message})",
    number=format_case(_SQLITE_NUMBER, _MISSING, default="{error}"),
    boolean=format_case(_MISSING, _SQLITE_NUMBER, *_TRUE_AND_FALSE, default="{error}"),
    date=_SQLITE_DATE,
    date_or_text=_SQLITE_DATE,
    iso_date="coalesce(datetime({iso}) || '.000000', {error})",
    time=format_case(
        _MISSING,
        "{text} GLOB '*:*' AND {text} NOT GLOB '*[^0-9:.]*'\n"
        f"      AND {_SQLITE_TIME} < '24' AND time({_SQLITE_TIME}) IS NOT NULL\n"
        f"      THEN printf('%.5s:%09.6f', {_SQLITE_TIME}, substr({_SQLITE_TIME}, 7, 9))",
        default="{error}",
    ),
)

_DATE_PATTERN = "[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}"
_TIME_PATTERN = "([01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?"
_OFFSET_PATTERN = "[-+][0-9]{{2}}(:?[0-9]{{2}})*"


def _create_typed_templates(*, double: str, epoch: str, is_text: str, error: str) -> CellTemplates:
    """For a database with static column types. `epoch` converts the timestamp `%s` to a number."""
    number = f"NULLIF(CAST(%s AS {double}), CAST('NaN' AS {double}))"
    return CellTemplates(
        text="TRIM(CAST({cell} AS TEXT))",
        binary_text='CAST({cell} AS TEXT) COLLATE "C"',
        is_text=is_text,
        # Text is rare in such a database's number columns, so only the common words are listed.
        missing_words=frozenset({"", "na", "n/a", "nan", "null", "none", "?"}),
        matches="{text} ~ '^{pattern}$'",
        error=error,
        # Only text columns are read as text: a REAL would lose digits, and the cast is slow.
        number=format_case(f"{is_text} AND {_MISSING}", default=number % "{cell}"),
        boolean=format_case(*_TRUE_AND_FALSE, _MISSING, default=number % "{text}"),
        date=epoch % "{cell}",
        date_or_text=format_case(
            _MISSING,
            f"{{text}} ~ '^{_DATE_PATTERN}([ T]{_TIME_PATTERN}Z?)?$'\n"
            f"      THEN {epoch % 'CAST({text} AS TIMESTAMP)'}",
            f"{{text}} ~ '^{_DATE_PATTERN}[ T]{_TIME_PATTERN}{_OFFSET_PATTERN}$'\n"
            f"      THEN {epoch % 'CAST({text} AS TIMESTAMPTZ)'}",
            default="{error}",
        ),
        iso_date=epoch % "CAST({iso} AS TIMESTAMP)",
        time=format_case(
            _MISSING,
            f"{{text}} ~ '^{_TIME_PATTERN}$' THEN CAST({{text}} AS TIME)",
            default="CAST(CAST({error} AS TEXT) AS TIME)",
        ),
    )


DUCKDB = _create_typed_templates(
    double="DOUBLE",
    epoch="epoch_us(%s)",
    is_text="typeof({cell}) = 'VARCHAR'",
    error="error({message})",
)
POSTGRES = _create_typed_templates(
    double="FLOAT8",
    epoch="EXTRACT(EPOCH FROM %s)",
    is_text="pg_typeof({cell}) IN ('text', 'varchar', 'bpchar')",
    error="CAST({message} AS NUMERIC)",  # the error for a failed cast quotes its input
)
