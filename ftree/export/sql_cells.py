"""The SQL expression that converts a raw cell to the value that a tree's conditions compare."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from ftree.data.table import Feature
from ftree.export.columns import cell_type, map_known_texts, stand_ins
from ftree.export.sql_dialects import Dialect
from ftree.export.sql_templates import format_case

_YEAR = "[0-9]" * 4
# For each period unit: the pattern of its text, and the ISO date of its first day.
_PERIOD_FORMATS = {
    "month": (f"{_YEAR}-[01][0-9]", "{text} || '-01'"),
    "quarter": (
        f"{_YEAR}Q[1-4]",
        "substr({text}, 1, 4) || CASE substr({text}, 6) WHEN '1' THEN '-01-01'"
        " WHEN '2' THEN '-04-01' WHEN '3' THEN '-07-01' ELSE '-10-01' END",
    ),
    "year": (_YEAR, "{text} || '-01-01'"),
}
_EXPECTED_FORMATS = {
    "number": "a plain number",
    "boolean": "a boolean",
    "date": "an ISO date",
    "time": "a 24-hour time",
}


def format_cell(feature: Feature, dialect: Dialect) -> str:
    """The feature's column of the table `source`, with NULL for every kind of missing value."""
    column = f"source.{dialect.quote(feature.name)}"
    format_column = _format_text if cell_type(feature) == "text" else _format_parsed
    return format_column(feature, column, dialect)


def _format_parsed(feature: Feature, column: str, dialect: Dialect) -> str:
    kind, templates, notation = cell_type(feature), dialect.templates, feature.notation
    text = templates.text.format(cell=column)
    if notation.missing is None:
        missing = f"lower({text}) IN ({_format_list(templates.missing_words, dialect)})"
    else:
        binary_text = templates.binary_text.format(cell=column)
        missing = f"TRIM({binary_text}) IN ({_format_list(['', *notation.missing], dialect)})"
    message = dialect.literal(f"Column {feature.name} needs {_EXPECTED_FORMATS[kind]}, not: ")
    error = templates.error.format(message=f"{message} || {text}")
    fields = {"cell": column, "text": text, "missing": missing, "error": error}

    if kind == "date" and notation.unit in _PERIOD_FORMATS:
        pattern, iso = _PERIOD_FORMATS[notation.unit]
        is_period = templates.matches.format(pattern=pattern, **fields)
        first_day = templates.iso_date.format(iso=iso.format(**fields), **fields)
        is_period += f" AND NOT {missing}" if notation.missing else ""
        cell = format_case(
            f"{is_period}\n      THEN {first_day}",
            default=templates.date_or_text.format(**fields),
        )
    else:
        cell = getattr(templates, kind).format(**fields)
    if feature.kind == "number" and notation.decimal == ",":
        # The training file meant 1234 by the text 1.234.
        is_ambiguous = f"{templates.is_text.format(**fields)} AND {text} LIKE '%.___'"
        cell = format_case(f"{is_ambiguous} THEN {error}", default=cell)
    if sentinels := stand_ins(feature):
        listed = ", ".join(map(dialect.literal, sentinels))
        cell = format_case(f"{cell} IN ({listed}) THEN NULL", default=cell)
    return cell


def _format_text(feature: Feature, column: str, dialect: Dialect) -> str:
    """The trimmed text, with a branch for each known text that trimming doesn't resolve."""
    known_texts = map_known_texts(feature)
    # As in `predict`, "a" matches the category "a " unless it is a category itself.
    by_trimmed = {"": None} | {text.strip(): category for text, category in known_texts.items()}
    by_trimmed |= {text: category for text, category in known_texts.items() if text in by_trimmed}
    # Databases differ in which whitespace TRIM removes, other than spaces.
    by_raw = {
        text: category
        for text, category in known_texts.items()
        if text.strip(" ") != text.strip() or by_trimmed[text.strip()] != category
    }
    by_trimmed = {text: category for text, category in by_trimmed.items() if text != category}
    raw = dialect.templates.binary_text.format(cell=column)
    trimmed = f"TRIM({raw})"
    if not by_raw and by_trimmed == {"": None}:
        return f"NULLIF({trimmed}, '')"
    branches = _format_branches(raw, by_raw, dialect)
    branches += _format_branches(trimmed, by_trimmed, dialect)
    return format_case(*branches, default=trimmed) if branches else trimmed


def _format_branches(
    expression: str, categories: Mapping[str, str | None], dialect: Dialect
) -> list[str]:
    texts_by_result = defaultdict(list)
    for text, category in categories.items():
        texts_by_result["NULL" if category is None else dialect.literal(category)].append(text)
    return [
        f"{expression} IN ({_format_list(texts, dialect)}) THEN {result}"
        for result, texts in texts_by_result.items()
    ]


def _format_list(texts: Iterable[str], dialect: Dialect) -> str:
    return ", ".join(map(dialect.literal, sorted(set(texts))))
