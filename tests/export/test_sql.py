import re
import sqlite3
from datetime import datetime, time, timedelta

import pytest

from ftree import Feature, Forest, FtreeError, Leaf, Multiway, Node, Subset, Threshold, Tree, to_sql
from ftree.data.table import Notation
from tests.generated_trees import staircase


def asking(split, **schema):
    return Tree(Node(split, [Leaf("yes"), Leaf("no")]), **schema)


def answers(database, tree, column_type, cells):
    database.create(f"id INTEGER, x {column_type}")
    values = ", ".join(f"({at}, {cell})" for at, cell in enumerate(cells))
    database.connection.execute(f"INSERT INTO data VALUES {values}")
    rows = database.ask(to_sql(tree, dialect=database.dialect, keep=["id"]))
    return [answer for _, answer in sorted(rows)]


def test_the_query_reads_like_the_tree():
    inner = Node(Subset("sex", ["f"]), [Leaf("yes"), Leaf("no")])
    assert to_sql(Tree(Node(Threshold("age", 6.5), [Leaf("yes"), inner])), "t", "postgresql") == (
        """SELECT
  CASE
    WHEN "age" <= 6.5 THEN 'yes'
    WHEN "sex" = 'f' THEN 'yes'
    ELSE 'no'
  END AS "prediction"
FROM (
SELECT
  CASE
    WHEN pg_typeof(source."age") IN ('text', 'varchar', 'bpchar') \
AND lower(TRIM(CAST(source."age" AS TEXT))) IN ('', '?', 'n/a', 'na', 'nan', 'none', 'null') \
THEN NULL
    ELSE NULLIF(CAST(source."age" AS FLOAT8), CAST('NaN' AS FLOAT8))
  END AS "age",
  NULLIF(TRIM(CAST(source."sex" AS TEXT) COLLATE "C"), '') AS "sex"
FROM "t" AS source
) AS step_0
"""
    )


@pytest.mark.parametrize("column_type", ["INTEGER", "BIGINT", "DECIMAL(8, 2)", "REAL", "TEXT"])
def test_numbers_of_any_column_type(database, column_type):
    cells = ["'9'", "'10'", "'100'", "NULL"]
    tree = asking(Threshold("x", 9.5, missing=0))
    assert answers(database, tree, column_type, cells) == ["yes", "no", "no", "yes"]


def test_long_integers_are_rounded_to_doubles_as_in_predict(database):
    tree = asking(Threshold("x", 2.0**53))
    assert answers(database, tree, "BIGINT", [2**53 + 1, 2**53 + 2]) == ["yes", "no"]


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_what_sqlite_imports_from_a_csv_file(database):
    tree = asking(Threshold("x", 1))
    assert answers(database, tree, "TEXT", ["'0'", "''", "'NA'"]) == ["yes", "no", "no"]
    flags = asking(Subset("x", [False]), features=[Feature("x", "category", [False, True])])
    cells = ["'False'", "'0'", "'TRUE'", "'1'", "''"]
    assert answers(database, flags, "TEXT", cells) == ["yes", "yes", "no", "no", "no"]


def test_dates_without_a_time(database):
    tree = asking(Threshold("x", datetime(2024, 3, 1)))
    assert answers(database, tree, "DATE", ["'2024-03-01'", "'2024-03-02'"]) == ["yes", "no"]


def test_moments_with_a_zone_are_taken_in_utc(database):
    if database.dialect != "sqlite":
        database.connection.execute("SET TimeZone = 'Asia/Tokyo'")
    tree = asking(Threshold("x", datetime(2024, 3, 1, 10, 0, 0, 999_900)))
    cells = ["'2024-03-01T12:00:00.9999+02:00'", "'2024-03-01T10:00:00.999901Z'"]
    assert answers(database, tree, "TIMESTAMPTZ", cells) == ["yes", "no"]


def test_spaces_around_levels_count_only_where_they_tell_levels_apart(database):
    tidy = asking(Subset("x", ["a"], missing=0))
    assert answers(database, tidy, "TEXT", ["' a '", "'  '", "'A'"]) == ["yes", "yes", "no"]
    features = [Feature("x", "category", ["", " a", "a", "b "])]
    untidy = asking(Subset("x", ["", " a", "b "]), features=features)
    cells = ["' a'", "'a'", "'b'", "''", "NULL"]
    assert answers(database, untidy, "TEXT", cells) == ["yes", "no", "yes", "yes", "no"]


def test_an_absent_column_is_an_error(database):
    with pytest.raises(Exception, match="absent"):
        answers(database, asking(Subset("absent", ["absent"])), "TEXT", ["'a'"])


@pytest.mark.parametrize("cell", ["'$200.00'", "'0,5'", "'12%'", "'many'"])
def test_text_that_is_not_a_plain_number_is_an_error(database, cell):
    with pytest.raises(Exception, match=re.escape(cell.strip("'"))):
        answers(database, asking(Threshold("x", 1)), "TEXT", [cell])


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    "cell", ["45000", "'45000'", "'now'", "'15/06/2020'", "'2024-02-30'", "'2024-01-31 10:00 PM'"]
)
def test_sqlite_rejects_what_is_not_an_iso_date(database, cell):
    with pytest.raises(sqlite3.OperationalError, match="Column x needs an ISO date"):
        answers(database, asking(Threshold("x", datetime(2024, 3, 1))), "", [cell])


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
@pytest.mark.parametrize("time_text", ["10:00:00+02", "10:00+02", "13:30+0530", "07:00:00 -01:00"])
def test_sqlite_applies_each_form_of_utc_offset(database, time_text):
    moment = datetime(2024, 1, 31, 8)
    for threshold, expected in [(moment, "yes"), (moment - timedelta(microseconds=1), "no")]:
        tree = asking(Threshold("x", threshold, missing=int(expected == "yes")))
        assert answers(database, tree, "TEXT", [f"'2024-01-31 {time_text}'"]) == [expected]


BOOLEAN_TREE = Tree(
    Node(Multiway("x", [False, True, [], []], 2, 3), list(map(Leaf, ["f", "t", "null", "unseen"]))),
    features=[Feature("x", "category", [False, True])],
)


@pytest.mark.parametrize("column_type", ["SMALLINT", "BIGINT", "NUMERIC", "REAL", "TEXT"])
def test_boolean_categories_in_any_column_type(database, column_type):
    actual = answers(database, BOOLEAN_TREE, column_type, ["'0'", "'1'", "NULL", "'2'"])
    assert actual == ["f", "t", "null", "unseen"]


def test_nan_is_missing_among_boolean_categories(database):
    assert answers(database, BOOLEAN_TREE, "DOUBLE PRECISION", ["'NaN'", "'1'"]) == ["null", "t"]


def test_words_that_only_the_database_takes_for_booleans_are_an_error(database):
    with pytest.raises(Exception, match="yes"):
        answers(database, BOOLEAN_TREE, "TEXT", ["'yes'"])


@pytest.mark.parametrize("missing_words", [None, ("NA", "-999")])
@pytest.mark.parametrize("column_type", ["TEXT", "VARCHAR(9)", "CHAR(9)"])
def test_missing_values_among_numbers_stored_as_text(database, column_type, missing_words):
    features = [Feature("x", notation=Notation(missing=missing_words))]
    tree = asking(Threshold("x", 1, missing=0), features=features)
    assert answers(database, tree, column_type, ["''", "' NA'", "'2'"]) == ["yes", "yes", "no"]


@pytest.mark.parametrize("database", ["sqlite", "duckdb"], indirect=True)
@pytest.mark.parametrize("categories", [["a", "b"], ["a", "a\t"], ["a", "A"]])
def test_the_collation_of_a_column_is_ignored(database, categories):
    tree = asking(Subset("x", ["a"]), features=[Feature("x", "category", categories)])
    assert answers(database, tree, "TEXT COLLATE NOCASE", ["'a'", "'A'"]) == ["yes", "no"]


@pytest.mark.parametrize("cell", ["'now'", "'6:30 PM'", "'24:00'", "'1830'", "'18:30+02'"])
def test_text_that_is_not_a_24_hour_time_is_an_error(database, cell):
    with pytest.raises(Exception, match="Column x needs a 24-hour time"):
        answers(database, asking(Threshold("x", time(12))), "TEXT", [cell])


@pytest.mark.parametrize(
    ("unit", "column_type", "cells"),
    [
        ("month", "TEXT", ["'2023-12'", "'2024-01'"]),
        ("month", "DATE", ["'2023-12-31'", "'2024-01-01'"]),
        ("month", "TIMESTAMPTZ", ["'2024-01-01 01:00+02'", "'2023-12-31 23:00-02'"]),
        ("quarter", "TEXT", ["'2023Q4'", "' 2024Q1'"]),
        ("year", "INTEGER", ["2023", "2024"]),
    ],
)
def test_periods_as_text_or_as_dates(database, unit, column_type, cells):
    features = [Feature("x", "date", notation=Notation(unit=unit))]
    tree = asking(Threshold("x", datetime(2023, 12, 31, 23, 59, 59, 999_999)), features=features)
    assert answers(database, tree, column_type, [*cells, "NULL"]) == ["yes", "no", "no"]


def test_names_of_tables_stay_names(database):
    database.connection.execute('CREATE TABLE "a.b; --" AS SELECT 1 AS x')
    assert database.ask(to_sql(staircase(1), ["a.b; --"], database.dialect)) == [[1]]
    database.connection.execute('DROP TABLE "a.b; --"')
    assert 'FROM "main"."order" AS' in to_sql(staircase(1), "main.order")


def test_a_query_for_sqlite_is_refused_by_duckdb_rather_than_misread(duckdb):
    with pytest.raises(Exception, match="NUMBER"):
        duckdb.execute(f"WITH data AS (SELECT 1 AS x) {to_sql(staircase(1))}")


def test_names_of_results(sqlite):
    query = to_sql(staircase(1), probabilities=True, leaf=True, keep="x")
    cursor = sqlite.execute(f"WITH data AS (SELECT 1 AS x) {query}")
    names = [each[0] for each in cursor.description]
    assert names == ["x", "prediction", "probability_0", "probability_1", "leaf"]


TWINS = Tree(Node(Threshold("x", 0), [Leaf(0), Node(Threshold("X", 0), [Leaf(0), Leaf(1)])]))


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (staircase(1), {"dialect": "duck"}, "Did you mean 'duckdb'"),
        (staircase(1), {"keep": ["prediction"]}, "name of a result"),
        (staircase(1), {"table": ""}, "can't be the name"),
        (Tree(Leaf(0.5)), {"probabilities": True}, "no probabilities"),
        (Tree(Leaf("a\0")), {}, "NUL"),
        (TWINS, {}, "'X' and 'x'"),
        (
            Tree(Leaf("é" * 26 + "a"), classes=["é" * 26 + "a", "é" * 26 + "b"]),
            {"dialect": "postgres", "probabilities": True},
            "truncates both to the same name",
        ),
        (Forest([staircase(1)] * 2001), {}, "at most 2,000 trees"),
        ("model.json", {}, "Expected a Tree"),
    ],
)
def test_refusals(model, options, message):
    with pytest.raises(FtreeError, match=message):
        to_sql(model, **options)
