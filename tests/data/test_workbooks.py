import zipfile
from datetime import datetime, time
from pathlib import Path

import pytest
import xlsxwriter

import ftree
from ftree.data.convert import as_table, conform
from ftree.data.read import read_like, read_table
from ftree.data.table import Feature, Notation
from ftree.errors import FtreeError

SAMPLES = Path(__file__).parent / "workbooks"


@pytest.fixture
def write_workbook(tmp_path):
    """A cell is a value, or a value and its number format. `merges` are ranges such as A2:A3."""

    def write_workbook(rows, merges=()):
        path = tmp_path / "book.xlsx"
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for cell_range in merges:
                sheet.merge_range(cell_range, None)
            for row_index, row in enumerate(rows):
                for column_index, cell in enumerate(row):
                    value, code = cell if isinstance(cell, tuple) else (cell, "General")
                    style = book.add_format({"num_format": code})
                    sheet.write(row_index, column_index, value, style)
        return path

    return write_workbook


def create_rows(cells):
    return [["x", "y"], *([cell, "ab"[index % 2]] for index, cell in enumerate(cells))]


@pytest.mark.parametrize("code", ["0%", 10, "0.000%;[Red]-0.000%", "#,##0.0 %"])
def test_percent_cells_are_read_as_displayed(code, write_workbook, values):
    numbers = [0.12, 0.07, 0.01234, -0.29, 1e-9, 3]
    table = read_table(write_workbook(create_rows([*((x, code) for x in numbers), "NA", 0])))
    assert values(table) == [12, 7, 1.234, -29, 1e-7, 300, None, 0]
    assert table.column("x").feature.notation.unit == "%"


@pytest.mark.parametrize("code", ['0"%"', "0\\%", "0.00_%"])
def test_a_literal_percent_sign_does_not_scale(code, write_workbook, values):
    assert values(read_table(write_workbook(create_rows([(12, code)])))) == [12]


def test_a_plain_fraction_among_percent_cells_is_refused(write_workbook):
    with pytest.raises(FtreeError, match=r"Row 4 has '0\.5'.*lacks the unit"):
        read_table(write_workbook(create_rows([(0.1, "0%"), (0.2, "0%"), 0.5])))


def test_saved_models_predict_alike_on_workbooks_and_csv(write_workbook, write, tmp_path):
    paths = [
        write_workbook(create_rows([(0.07, "0%"), (0.12, "0%")])),
        write("x,y\n7%,a\n12%,b\n"),
    ]
    for training_path in paths:
        ftree.save(ftree.build(read_table(training_path), "y"), tmp_path / "model.json")
        model = ftree.load(tmp_path / "model.json")
        for path in paths:
            for table in (read_like(path, model.features), read_table(path)):
                assert ftree.predict(model, table).tolist() == ["a", "b"]


@pytest.mark.parametrize(("unit", "expected"), [("%", 12), ("", 0.12), (None, 0.12)])
def test_percent_cells_follow_the_models_unit(unit, expected, write_workbook, values):
    feature = Feature("x", notation=Notation(unit=unit))
    path = write_workbook(create_rows([(0.12, "0%")]))
    assert values(read_like(path, [feature])) == [expected]
    assert values(conform(read_table(path), [feature])) == [expected]
    assert values(as_table(read_table(path), {"x": "number"})) == [12]


def test_text_cells_with_decimal_commas_do_not_change_numeric_cells(write_workbook, values):
    rows = [["x", "count"], ["1,5", "1.037"], ["2,25", "2.000"]]
    assert values(read_table(write_workbook(rows)), "count") == [1037, 2000]
    rows = [["x", "size"], ["1,5", 1.037], ["2,25", "NA"]]
    assert values(read_table(write_workbook(rows)), "size") == [1.037, None]


def test_times_and_durations(write_workbook, values):
    rows = [
        ["x", "elapsed"],
        [(time(18, 30), "hh:mm"), (1.5, "[h]:mm")],
        [(time(0, 0), "h:mm AM/PM"), (0.25, "[h]:mm")],
    ]
    path = write_workbook(rows)
    table = read_table(path)
    assert values(table) == [time(18, 30), time(0, 0)]
    assert values(table, "elapsed") == [129_600, 21_600]
    assert read_like(path, [column.feature for column in table.columns]) == table
    labels = read_table(path, target="x").column("x")
    assert labels.feature.levels == ("00:00:00", "18:30:00")
    assert read_like(path, [labels.feature]).column("x") == labels


def test_version_1_features_read_times_as_dates_of_1899(write_workbook, values):
    path = write_workbook(create_rows([(time(18, 30), "hh:mm")]))
    assert values(read_like(path, [Feature("x", "date")])) == [datetime(1899, 12, 31, 18, 30)]
    category = Feature("x", "category", ["1899-12-31 18:30:00"])
    for feature in (Feature("x", "date"), category):
        assert conform(read_table(path), [feature]) == read_like(path, [feature])
    assert read_like(path, [category]).column("x").values.tolist() == [0]


def test_the_first_visible_sheet_is_read(tmp_path, values):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        hidden, visible = book.add_worksheet("Old"), book.add_worksheet("New")
        hidden.write_column(0, 0, ["x", 1])
        visible.write_column(0, 0, ["x", 2])
        visible.activate()
        hidden.hide()
    assert values(read_table(path)) == [2]
    assert read_table(path).notes == ()
    assert values(read_table(path, sheet="Old")) == values(read_table(path, sheet=1)) == [1]


def test_merged_cells_repeat_their_value_but_titles_do_not(write_workbook, values):
    rows = [
        ["Sales"],
        ["x", "rate", "low", "high"],
        ["N", (0.07, "0%"), 1, 2],
        [None, None, 3, None],
        ["S", (0.12, "0%"), 4, 5],
    ]
    table = read_table(write_workbook(rows, ["A1:D1", "A3:A4", "B3:B4", "C4:D4"]))
    assert [values(table, name) for name in table] == [
        ["N", "N", "S"],
        [7, 7, 12],
        [1, 3, 4],
        [2, 3, 5],
    ]


@pytest.mark.parametrize("target", [None, "y"])
@pytest.mark.parametrize(
    ("header", "merges"),
    [
        (
            [["x", "Sales", None, "Cost", None, "y"], [None, "Q1", "Q2", "Q1", "Q2", None]],
            ["A1:A2", "F1:F2"],
        ),
        ([["x", "Sales", None, "Cost", None, "y"], [None, "Q1", "Q2", "Q1", "Q2", None]], []),
        ([[None, "Sales", None, "Cost"], ["x", "Q1", "Q2", "Q1", "Q2", "y"]], []),
    ],
)
def test_two_header_rows_are_joined(header, merges, target, write_workbook):
    rows = [*header, ["N", 1, 2, 3, 4, "a"], ["S", 5, 6, 7, 8, "b"]]
    path = write_workbook(rows, [*merges, "B1:C1", "D1:E1"])
    table = read_table(path, target=target)
    assert table.names == ("x", "Sales Q1", "Sales Q2", "Cost Q1", "Cost Q2", "y")
    assert len(table) == 2
    assert read_like(path, [table.column("Cost Q2").feature]).columns[0].values.tolist() == [4, 8]


def test_groups_above_unique_names_are_left_out(write_workbook):
    rows = [["Size", None, "Result"], ["low", "high", "x", "y"], [1, 2, 3, "a"]]
    assert read_table(write_workbook(rows, ["A1:B1", "C1:D1"])).names == ("low", "high", "x", "y")


def test_one_name_merged_over_two_columns_of_data_is_refused(write_workbook):
    rows = [["x", "Sales", None, "y"], ["N", 1, 2, "a"], ["S", 3, 4, "b"]]
    with pytest.raises(FtreeError, match="Row 1 has 'Sales' merged over columns 2 to 3"):
        read_table(write_workbook(rows, ["B1:C1"]))


@pytest.mark.parametrize("error", ["#SPILL!", "#CALC!", "#FIELD!", "#DIV/0!"])
def test_error_cells_are_missing(error, tmp_path, values):
    with xlsxwriter.Workbook(tmp_path / "source.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["x", 1, None, 3])
        sheet.write_column(0, 1, ["y", "a", "b", "a"])
        sheet.write_formula(2, 0, "=1/0", None, "#DIV/0!")
    with (
        zipfile.ZipFile(tmp_path / "source.xlsx") as source,
        zipfile.ZipFile(tmp_path / "book.xlsx", "w") as archive,
    ):
        for name in source.namelist():
            archive.writestr(name, source.read(name).replace(b"#DIV/0!", error.encode()))
    assert values(read_table(tmp_path / "book.xlsx")) == [1, None, 3]


@pytest.mark.parametrize("suffix", ["xls", "xlsb", "ods"])
def test_other_workbook_formats(suffix, values):
    table = read_table(SAMPLES / f"formats.{suffix}")
    assert values(table, "merged") == ["N", "N"]
    assert values(table, "percent") == [7, 12.5]
    assert values(table, "time") == [time(18, 30), time(6, 0)]
    assert values(table, "duration") == [129_600, 21_600]
