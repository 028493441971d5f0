from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ftree.data.convert import as_table
from ftree.errors import FtreeError


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "12", "1,000,000"], [1234.5, 12, 1e6]),
        (["1.234,5", "0,25", "7"], [1234.5, 0.25, 7]),
        (["1\u00a0234,5", "12 000"], [1234.5, 12000]),
        (["1'234.50", "12,34,567.5"], [1234.5, 1234567.5]),
        (["$84,835.00 ", "-$5", "$-6", "($7.50)", "8"], [84835, -5, -6, -7.5, 8]),
        (["12,5 €", "3 €"], [12.5, 3]),
        (["12.5%", "7 %", "0"], [12.5, 7, 0]),
        (["\u22125", "(300)", "980.25-", "+2"], [-5, -300, -980.25, 2]),
        (["-.30", "1e-3", " 4 ", "5."], [-0.3, 0.001, 4, 5]),
        (["1,5E+3", "2"], [1500, 2]),
        (["inf", "-Infinity", "1"], [float("inf"), float("-inf"), 1]),
        (["1", "NA", "n/a", "?", "***", "#DIV/0!", " ", "NaN"], [1, *[None] * 7]),
        (["1.234", "5.678"], [1.234, 5.678]),
    ],
)
def test_numbers_as_people_write_them(cells, expected, read_cells, values):
    assert values(read_cells(cells)) == expected


@pytest.mark.parametrize("form", ["{},5", "1.{:03},5", "$1,{:03}.50", "{}.5%", "{}.5", "{}"])
def test_a_long_column_is_read_as_a_short_one(form, read_cells):
    cells = [*(form.format(i) for i in range(100)), "NA"]
    short, long = read_cells(cells, ";"), read_cells(cells * 60, ";")
    assert long == short.take(np.tile(np.arange(101), 60))
    assert long.notes == short.notes
    assert long.column("x").feature.notation == short.column("x").feature.notation
    with pytest.raises(FtreeError, match="Line 6062 has 'some'"):
        read_cells([*cells * 60, "some"], ";")


@given(st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=5), st.booleans())
def test_formatted_money_reads_back(cents, european):
    texts = [f"${each / 100:,.2f}" for each in cents]
    if european:
        texts = [text.translate(str.maketrans(".,", ",.")) for text in texts]
    column = as_table({"x": texts}, {"x": "number"}).column("x")
    assert column.values.tolist() == [each / 100 for each in cents]


@pytest.mark.parametrize(("cells", "separator"), [(["1,234", "5"], ","), (["1.234", "5"], ";")])
def test_one_mark_before_three_digits_is_ambiguous(cells, separator, read_cells, values):
    with pytest.raises(FtreeError, match=r"Line 2 has '1.234'.*dataset\.decimal.*decimal="):
        read_cells(cells, separator)
    mark, other = cells[0][1], ".,".replace(cells[0][1], "")
    assert values(read_cells(cells, separator, decimal=mark)) == [1.234, 5]
    assert values(read_cells(cells, separator, decimal=other)) == [1234, 5]


def test_another_column_settles_the_mark(read, values):
    assert values(read('x,y\n"1,234",0.5\n')) == [1234]
    assert values(read("x;y\n1,234;0,5\n")) == [1.234]
    assert values(read("x;y\n1.234;0,5\n")) == [1234]
    assert values(read("x;y\n1.234;0.5\n")) == [1.234]


@pytest.mark.parametrize(
    "cells",
    [["1.5", "2.5", "3,5"], ["5%", "6%", "0.5"], ["$5", "$6", "€7"], ["1.5", "2.5", "14.6 9"]],
)
def test_numbers_on_two_scales_or_in_two_styles_are_refused(cells, read_cells):
    with pytest.raises(FtreeError, match="Line 4 has"):
        read_cells(cells)


def test_a_stray_word_among_numbers(read_cells, values):
    cells = ["1", "2", "about 3", "4"]
    with pytest.raises(FtreeError, match="Line 4 has 'about 3' in column 'x', which is not a num"):
        read_cells(cells)
    assert values(read_cells(cells, missing={"x": ["about 3"]})) == [1, 2, None, 4]
    assert values(read_cells(cells, types={"x": "category"})) == cells
    assert values(read_cells(cells, skip_lines=[4])) == [1, 2, 4]
    assert read_cells(cells, drop=["x"]).names == read_cells(cells, only=["other"]).names


@pytest.mark.parametrize(
    "cells",
    [
        [*range(50), *["unknown"] * 60],
        [*(i + 0.5 for i in range(30)), *(f"<{i}" for i in range(10))],
    ],
)
def test_words_among_many_numbers_never_make_a_category(cells, read_cells):
    with pytest.raises(FtreeError, match="not a number"):
        read_cells(cells)


@pytest.mark.parametrize(
    "cells", [["2", "3", "4", "5more", "5more"], [*map(str, range(9)), "A/5 2", "PC 17", "C 3"]]
)
def test_a_few_levels_or_codes_with_words_are_a_category(cells, read_cells, values):
    table = read_cells(cells)
    assert values(table) == cells
    assert "as a category" in table.notes[0]


def test_every_row_counts(read_cells, values, small_blocks):
    assert values(read_cells([*range(300), 0.5]))[-1] == 0.5
    with pytest.raises(FtreeError, match="Line 302 has 'x'"):
        read_cells([*[0.5] * 300, "x"])
    assert values(read_cells([*["1.50"] * 300, "V4", "V4"]))[0] == "1.50"
    assert values(read_cells([*[7] * 300, "007"]))[-2:] == ["7", "007"]


def test_words_among_text_are_levels(read_cells, values):
    cells = ["NA", "None", "", "FR"]
    table = read_cells(cells)
    assert values(table) == ["NA", "None", None, "FR"]
    assert "Kept 'NA' as a level" in table.notes[0]
    assert values(read_cells(cells, missing=["NA"])) == [None, "None", None, "FR"]


def test_na_among_labels_is_ambiguous(read_cells, values):
    cells = ["yes", "NA", "no"]
    with pytest.raises(FtreeError, match=r'Line 3 .*dataset.missing: \{"x": \["NA"\]\}'):
        read_cells(cells, target="x")
    assert values(read_cells(cells, target="x", missing={"x": ["NA"]})) == ["yes", None, "no"]
    assert values(read_cells(cells, target="x", missing={"x": []})) == cells
    assert values(read_cells(["+", "-", "none"], target="x")) == ["+", "-", "none"]


def test_a_number_that_means_missing(read_cells, values):
    cells = [*(f"{i},5" for i in range(30)), "-200", "-200,0"]
    assert "dataset.missing: [-200]" in read_cells(cells).notes[-1]
    assert values(read_cells(cells, missing=[-200]))[-3:] == [29.5, None, None]
    assert values(read_cells([1.5, -200], missing=[-200])) == [1.5, None]


def test_codes(read_cells, values):
    assert values(read_cells(["007", "07", "7"])) == ["007", "07", "7"]
    assert values(read_cells(["007", "07", "7"], types={"x": "number"})) == [7, 7, 7]
    assert values(read_cells(["1" * 20, "1" * 19 + "2"])) == ["1" * 20, "1" * 19 + "2"]
    assert values(read_cells(["01", "02"], target="x")) == ["01", "02"]
    padded = read_cells(["00202", "00043"])
    assert values(padded) == [202, 43]
    assert "as numbers" in padded.notes[0] and "dataset.types" in padded.notes[0]
    assert values(read_cells(["00202", "43"], types={"x": "category"})) == ["00202", "43"]


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["10", "9", "NA"], "(9, 10)"),
        (["1.0", "2.0"], "(1, 2)"),
        (["0.5", "2"], "(0.5, 2.0)"),
        (["1.1", "1.10"], "('1.1', '1.10')"),
        (["TRUE", "false", "True", "NA"], "(False, True)"),
    ],
)
def test_levels_are_the_values_that_a_frame_would_hold(cells, levels, read_cells):
    assert repr(read_cells(cells, types={"x": "category"}).column("x").feature.levels) == levels


def test_levels_in_order(read_cells):
    column = read_cells(["hi", "", "lo"], types={"x": ["lo", "hi"]}).column("x")
    assert (column.feature.kind, column.values.tolist()) == ("ordered", [1, -1, 0])
    with pytest.raises(FtreeError, match="holds 'top'"):
        read_cells(["hi", "top"], types={"x": ["lo", "hi"]})


def test_levels_that_are_spelled_alike(read_cells, values):
    assert values(read_cells(["Zoe\u0308", "Zoë", " A\u00a0B "])) == ["Zoë", "Zoë", "A B"]
    cells = ["Paris", "PARIS", "Paris", "Paris."]
    with pytest.raises(FtreeError, match=r"Line 3 has 'PARIS'.*dataset\.similar_levels"):
        read_cells(cells)
    assert values(read_cells(cells, similar_levels="merge")) == ["Paris"] * 4
    assert values(read_cells(cells, similar_levels="keep")) == cells


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-31",
        "2024/1/31",
        "31/01/2024",
        "1/31/24",
        "31.01.2024",
        "31-Jan-24",
        "31 January 2024",
        "Jan 31, 2024",
        "Wed, Jan 31st, 2024",
        "2024-01-31T02:30:00+02:30",
        "2024-01-31T00:00:00.000Z",
        "1/31/2024 12:00 AM",
    ],
)
def test_dates_as_people_write_them(text, read_cells, values):
    assert values(read_cells([text, "", "NA"])) == [datetime(2024, 1, 31), None, None]


@pytest.mark.parametrize("text", ["2024-01-31 13:05:09.25", "1/31/2024 1:05:09.25 pm"])
def test_times_of_day(text, read_cells, values):
    assert values(read_cells([text])) == [datetime(2024, 1, 31, 13, 5, 9, 250_000)]


def test_the_order_of_day_and_month(read_cells, values):
    with pytest.raises(FtreeError, match=r"Line 2 has '03/04/2024'.*dataset\.date_order"):
        read_cells(["03/04/2024"])
    assert values(read_cells(["03/04/2024"], date_order="mdy")) == [datetime(2024, 3, 4)]
    assert values(read_cells(["03/04/24"], date_order="ymd")) == [datetime(2003, 4, 24)]
    assert values(read_cells(["03/04/2024", "13/04/2024"]))[0] == datetime(2024, 4, 3)
    with pytest.raises(FtreeError, match="in one way"):
        read_cells(["13/04/2024", "04/13/2024"])
    with pytest.raises(FtreeError, match=r"'2024-02-30'.*not a date"):
        read_cells(["2024-02-28", "2024-02-29", "2024-02-30"])


def test_what_only_looks_like_a_date(read_cells, values):
    for cells in (["18.00.00", "19.00.00"], ["1.2.3", "1.2.4"], ["10-19", "20-29"]):
        assert values(read_cells(cells)) == cells
    assert values(read_cells(["20240131"])) == [20240131]
    assert values(read_cells(["20240131"], types={"x": "date"})) == [datetime(2024, 1, 31)]


@pytest.mark.parametrize("gap", ["", " ", "   ", "\t"])
@pytest.mark.parametrize("rows_before", [0, 30_000])
def test_codes_keep_their_zeros_after_spaces(gap, rows_before, read):
    rows = "1,7\n" * rows_before + "".join(f"1,{gap}{code}\n" for code in ("007", "07", "7"))
    assert read(f"n,x\n{rows}").column("x").feature.levels == ("007", "07", "7")


@pytest.mark.parametrize("copies", [1, 2000])
def test_a_missing_word_may_have_a_decimal_comma(copies, read_cells, values):
    table = read_cells(["1,5", "-9,9", "2,25"] * copies, ";", missing=["-9,9"])
    assert values(table) == [1.5, None, 2.25] * copies
