"""A model's own training file, loaded into each engine with its raw cells.

Each engine gives the results of `predict` or raises an error. It must give results wherever the
documentation says that it parses the format.
"""

import csv
import random
from datetime import datetime, timedelta

import pytest
from attrs import frozen
from hypothesis import given, settings
from hypothesis import strategies as st

import ftree
from tests.export import engines

pytestmark = pytest.mark.filterwarnings("ignore::ftree.FtreeWarning")

ROW_COUNT = 48
ALL_ENGINES = frozenset({"sqlite", "duckdb", "postgres", "python"})
ISO_DATE_ENGINES = frozenset({"sqlite", "python"})


@frozen
class ColumnFormat:
    format_cell: object  # from an integer in range(12) to one of its spellings
    parsed_by: frozenset = ALL_ENGINES
    options: dict | None = None
    missing_words: tuple = ("NA", "n/a", "?", "NULL")  # missing without being declared


def pick_spelling(*groups):
    return lambda value: groups[value % len(groups)][value % 5 % len(groups[value % len(groups)])]


def format_date(pattern, step=timedelta(days=17)):
    return lambda value: (datetime(2020, 1, 13) + value * step).strftime(pattern)


def format_zoned_date(value):
    offset = ["+02", "-0330", "+05:45", "Z"][value % 4]
    return f"2024-01-31 {10 + value // 2}:15{['', ':20', ':20.25'][value % 3]}{offset}"


def create_text_format(*groups, **options):
    return ColumnFormat(pick_spelling(*groups), ALL_ENGINES | {"onnx"}, options, ())


def create_unparsed_format(format_cell, **options):
    return ColumnFormat(format_cell, frozenset(), options)


FORMATS = {
    "integers": ColumnFormat(lambda value: str(value - 3)),
    "padded numbers": ColumnFormat(lambda value: f"  {value / 8} "),
    "exponents": ColumnFormat(lambda value: f"{value * 1e-7:+.2E}"),
    "currency": create_unparsed_format(lambda value: f"${value * 50:.2f}"),
    "some currency": create_unparsed_format(lambda value: f"{'$' * (value > 6)}{value}"),
    "percentages": create_unparsed_format(lambda value: f"{value * 7}%"),
    "accounting": create_unparsed_format(lambda value: f"({value})" if value % 2 else str(value)),
    "thousands": create_unparsed_format(lambda value: f"{value * 250.5:,}"),
    "decimal commas": create_unparsed_format(lambda value: f"{value / 4:g}".replace(".", ",")),
    "thousands points": create_unparsed_format(
        lambda value: f"{value * 251:,}".replace(",", "."), decimal=","
    ),
    "ISO dates": ColumnFormat(format_date("%Y-%m-%d"), ISO_DATE_ENGINES),
    "ISO timestamps": ColumnFormat(
        format_date(" %Y-%m-%dT%H:%M:%S.%f", timedelta(seconds=0.2499)), ISO_DATE_ENGINES
    ),
    "UTC offsets": ColumnFormat(format_zoned_date, ISO_DATE_ENGINES),
    "day first": create_unparsed_format(format_date("%d/%m/%Y"), date_order="dmy"),
    "year first": create_unparsed_format(format_date("%y-%m-%d"), date_order="ymd"),
    "month names": create_unparsed_format(format_date("%b %d, %Y")),
    "12-hour timestamps": create_unparsed_format(
        format_date("%Y-%m-%d %I:%M %p", timedelta(hours=2))
    ),
    "compact dates": create_unparsed_format(format_date("%Y%m%d"), types={"x": "date"}),
    "times of day": ColumnFormat(lambda value: f"{2 * value}:30{':15.5' * (value % 2)}"),
    "12-hour times": create_unparsed_format(format_date("%I:%M %p", timedelta(hours=2))),
    "months": ColumnFormat(format_date("%Y-%m", timedelta(days=31))),
    "quarters": ColumnFormat(lambda value: f"{2020 + value // 4}Q{value % 4 + 1}"),
    "booleans": ColumnFormat(pick_spelling(["true", "TRUE", " True"], ["false", "FALSE "])),
    "integer categories": ColumnFormat(
        pick_spelling(["1", " 1"], ["2"], ["30"]), options={"types": {"x": "category"}}
    ),
    "long integers": ColumnFormat(
        lambda value: str(2**60 + value % 3), ALL_ENGINES | {"onnx"}, {"types": {"x": "category"}}
    ),
    "codes": create_text_format(["007"], ["07", " 07"], ["7"], types={"x": "category"}),
    "yes and no": create_text_format(["yes", " yes"], ["no"], ["t"]),
    "Unicode": create_text_format(
        ["New\u00a0York", "New York"], ["Cafe\u0301", "Caf\u00e9"], ["\u200bBern", "Bern\u3000"]
    ),
    "whitespace": create_text_format(["a\t", " a", "a"], ["b\r\nc", "b\nc"], ["\u00a0d", "d  "]),
    "merged": create_text_format(
        ["low", "Low ", "LOW."], ["very high", "Very  High"], similar_levels="merge"
    ),
    "kept apart": create_text_format(["low", "low\t"], ["Low"], ["LOW "], similar_levels="keep"),
    "ordered": create_text_format(
        ["S", " S"], ["M\u00a0"], ["2", "2\t"], types={"x": ["S", "M", 2]}
    ),
}


def write_training_file(path, column_format, missing_words, source):
    """Write columns x and y, where each value of x has its own target. Return the cells of x."""
    missing_cells = ["", *(missing_words or column_format.missing_words)]
    if "onnx" in column_format.parsed_by:  # text categories, whose raw spellings are recorded
        missing_cells += [cell + padding for cell in missing_cells for padding in " \t\u00a0"]
    rows = [(column_format.format_cell(index % 12), index % 12) for index in range(ROW_COUNT)]
    rows += [(cell, 100) for cell in missing_cells]
    source.shuffle(rows)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=source.choice(",;\t")).writerows([("x", "y"), *rows])
    return [cell for cell, _ in rows]


@pytest.mark.parametrize("format_name", FORMATS)
@settings(max_examples=settings().max_examples // 20)
@given(
    missing_words=st.sampled_from([None, ["NA", "-999"], ["not known", "1900-01-01"]]),
    split=st.sampled_from(["binary", "multiway"]),
    seed=st.integers(0, 1000),
)
def test_raw_training_cells(text_engine, tmp_path, format_name, missing_words, split, seed):
    column_format, path = FORMATS[format_name], tmp_path / "train.csv"
    cells = write_training_file(path, column_format, missing_words, random.Random(seed))
    table = ftree.read_table(path, missing=missing_words, **column_format.options or {})
    ftree.save(ftree.build(table, "y", task="regression", split=split), tmp_path / "model.json")
    tree = ftree.load(tmp_path / "model.json")
    assert tree.used_features
    expected = engines.run_ftree(tree, table)

    name, run, error_type = text_engine
    if name in column_format.parsed_by:
        assert run(tree, {"x": cells}) == expected
    elif name != "onnx":  # its other inputs are doubles
        # One cell at a time, so that an error for one can't hide a wrong result for another.
        for cell, expected_row in dict(zip(cells, expected, strict=True)).items():
            try:
                actual = run(tree, {"x": [cell]})
            except error_type:
                continue
            assert actual == [expected_row], cell
