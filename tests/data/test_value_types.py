"""Times of day, periods, two-digit years, and values at the limits of their types."""

from datetime import date, datetime, time
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import ftree
from ftree.data.batches import read_batches
from ftree.data.convert import as_table, conform, conform_value
from ftree.data.read import read_like
from ftree.data.table import Feature
from ftree.errors import FtreeError

CONTAINERS = {
    "list": list,
    "pandas": pd.Series,
    "polars": pl.Series,
    "arrow": pa.array,
    "pandas with arrow": lambda cells: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(cells))),
}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([time(18, 30), time(0, 0, 1, 500)], [time(18, 30), time(0, 0, 1, 500)]),
        ([date(9999, 12, 31), date(1, 1, 1)], [datetime(9999, 12, 31), datetime(1, 1, 1)]),
        ([datetime.max], [datetime.max]),
        ([Decimal("0.35"), Decimal("-1.15")], [0.35, -1.15]),
        ([Decimal("0.350000000000000000000000")], [0.35]),
    ],
)
def test_typed_values(cells, expected, container, values):
    assert values(as_table({"x": CONTAINERS[container]([*cells, None])})) == [*expected, None]


@pytest.mark.parametrize(
    ("cell", "dtype", "expected"),
    [
        (time(18, 30), pa.time32("s"), time(18, 30)),
        (time(18, 30), pa.time64("ns"), time(18, 30)),
        (date(9999, 12, 31), pa.date64(), datetime(9999, 12, 31)),
        (datetime(9999, 12, 31), pa.timestamp("s", "+05:30"), datetime(9999, 12, 31)),
        (Decimal("0.35"), pa.decimal32(5, 2), 0.35),
        (Decimal("0.35"), pa.decimal256(50, 20), 0.35),
    ],
)
def test_arrow_types(cell, dtype, expected, values):
    assert values(as_table(pa.table({"x": pa.array([cell, None], dtype)}))) == [expected, None]


@pytest.mark.parametrize("container", [pd.Series, list, lambda index: pa.array(pd.Series(index))])
@pytest.mark.parametrize(
    ("frequency", "unit"),
    [("M", "month"), ("Q", "quarter"), ("Y", "year")]
    + [(other, "") for other in ("2M", "Q-JAN", "Y-JUN", "W", "W-WED", "D", "h", "min")],
)
def test_periods_are_their_start_dates(frequency, unit, container, values):
    periods = pd.PeriodIndex(["2024-05-17 10:30", "1960-01-02", None], freq=frequency)
    table = as_table({"x": container(periods)})
    assert values(table) == [*periods[:2].start_time, None]
    feature = table.column("x").feature
    assert feature.notation.unit == unit
    assert conform_value(periods[0], feature) == periods[0].start_time


@pytest.mark.parametrize(("frequency", "unit"), [("M", "month"), ("Q", "quarter"), ("Y", "year")])
def test_periods_in_csv(frequency, unit, write, read):
    frame = pd.DataFrame(
        {"x": pd.PeriodIndex(["2024-05", None, "2023-11"], freq=frequency), "y": 1}
    )
    table, content = as_table(frame), frame.to_csv(index=False)
    assert read_like(write(content), [column.feature for column in table.columns]) == table
    if unit != "year":  # 2024 is a number
        assert read(content) == table
        assert read(content).column("x").feature.notation.unit == unit


def test_calendar_quarters_are_not_assumed_for_other_dates(write):
    fiscal = as_table({"x": pd.PeriodIndex(["2024Q4"], freq="Q-MAR")}).column("x").feature
    with pytest.raises(FtreeError, match="not a date"):
        read_like(write("x,y\n2024Q4,a\n"), [fiscal])


def test_times_in_text(read_cells, values):
    cells = ["18:30", "9:05:01.5", "12:15 AM", "6:00pm", "NA"]
    expected = [time(18, 30), time(9, 5, 1, 500_000), time(0, 15), time(18, 0), None]
    assert values(read_cells(cells)) == expected
    assert values(as_table({"x": cells}, {"x": "time"})) == expected
    with pytest.raises(FtreeError, match=r"Line 7 has 'late'.*not a time"):
        read_cells([*cells, "late"])


@pytest.mark.parametrize("cells", [["18:30", "45:10"], ["2:1", "0:0"], ["2011-12", "2012-13"]])
def test_durations_scores_and_seasons_stay_categories(cells, read_cells, values):
    assert values(read_cells(cells)) == cells


@pytest.mark.parametrize("cells", [["18:30", "9:00"], ["2024-01", "2024-02"], ["2024Q1", "2024Q2"]])
def test_targets_and_known_categories_stay_categories(cells, read_cells, write, values):
    assert values(read_cells(cells, target="x")) == cells
    path = write("x\n" + "\n".join(cells))
    assert values(read_like(path, [Feature("x", "category", cells)])) == cells


@pytest.mark.parametrize(
    "cells", [["6:30 pm", "9:00"], ["2024-01", "2024-02"], ["2024-Q1", "2024-Q2"]]
)
def test_a_typed_table_matches_categories_of_the_same_text(cells, read_cells, values):
    assert values(conform(read_cells(cells), [Feature("x", "category", cells)])) == cells


@pytest.mark.parametrize("container", [pd.Series, list])
@pytest.mark.parametrize("frequency", ["M", "Q", "Q-MAR", "Y", "W", "h"])
def test_periods_match_categories_of_their_text(frequency, container, values):
    periods = pd.PeriodIndex([None, "2024-05-17"], freq=frequency)
    feature = Feature("x", "category", [str(periods[1])])
    assert values(conform({"x": container(periods)}, [feature])) == [None, str(periods[1])]
    assert conform_value(periods[1], feature) == str(periods[1])


@pytest.mark.parametrize(
    "labels", [[time(9), time(18, 30)], pd.period_range("2024", periods=2, freq="Q")]
)
def test_a_target_of_times_or_periods_has_classes(labels):
    frame = pd.DataFrame({"x": [1, 2], "y": labels})
    tree = ftree.build(frame, "y")
    assert ftree.predict(tree, frame).tolist() == list(map(str, labels))
    assert ftree.evaluate(tree, frame, "y").accuracy == 1


def test_times_made_into_categories_match_their_file(read, write):
    content = "x,y\n6:30 pm,a\n9:00,b\n,b\n"
    column = as_table(read(content), {"x": "category"}).column("x")
    assert read_like(write(content), [column.feature]).column("x") == column


def test_types_records_and_checks_the_notation_of_text(read_cells):
    percentages = as_table({"x": ["12%"]}, {"x": "number"})
    assert percentages.column("x").feature.notation.unit == "%"
    with pytest.raises(FtreeError, match=r"could mean 12 or 0\.12"):
        conform(percentages, [read_cells([0.12]).column("x").feature])
    with pytest.raises(FtreeError, match="one century or in two"):
        as_table({"x": ["15/06/48", "13/02/95"]}, {"x": "date"})


def test_two_digit_years_in_two_centuries(read_cells, write, values):
    cells = ["15/06/48", "03/02/95"]
    with pytest.raises(FtreeError, match=r"Line 2 has '15/06/48'.*dataset\.century_start"):
        read_cells(cells)
    table = read_cells(cells, century_start=1930)
    assert values(table) == [datetime(1948, 6, 15), datetime(1995, 2, 3)]
    path = write("x,y\n15/06/31,a\n15/06/29,a\n")
    later = read_like(path, [table.column("x").feature])
    assert values(later) == [datetime(1931, 6, 15), datetime(2029, 6, 15)]


def test_two_centuries_in_a_file_to_predict_on(read_cells, write, values, small_blocks):
    feature = read_cells(["15/06/1948"]).column("x").feature
    path = write("x,y\n" + "13/02/95,a\n" * 20 + "15/06/48,a\n", "new.csv")
    with pytest.raises(FtreeError, match=r"Line 22 .*century_start"):
        list(read_batches(path, [feature]))
    version_1_feature = Feature("x", "date")
    assert values(read_like(path, [version_1_feature]))[-1] == datetime(2048, 6, 15)


@pytest.mark.parametrize(
    "cells",
    [
        np.array([2**63, 2**63 + 1], np.uint64),
        [2**64, 1],
        [2**53 + 1, None],
        [2**53 + 1, float("nan")],
        pd.Series([2**53 + 1, None], dtype="Int64"),
        pl.Series([2**63, 1], dtype=pl.UInt64),
        pa.array([Decimal(2**53 + 1)]),
    ],
)
def test_rounded_integers_are_known_to_be_integers(cells):
    column = as_table({"x": cells}).column("x")
    assert column.integer and column.values.dtype == np.float64


@pytest.mark.parametrize("cells", [[2**53 + 1, ""], [f"{2**53 + 1:,}"], [-(2**64)], [2**64]])
def test_rounded_integers_in_text_are_known_to_be_integers(cells, read_cells):
    column = read_cells(cells, types={"x": "number"}).column("x")
    assert column.integer and column.values.dtype == np.float64
