import gzip
from datetime import date, datetime

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from ftree.data.convert import as_table
from ftree.data.read import read_names, read_table
from ftree.errors import FtreeError

CLEAN = "size,count,town,label\n1.5,3,Köln,a\n2.25,,Rome,b\n10.5,5,Rome,a\n-4.5,8,Oslo,b\n"
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
BODY = "".join(ROWS)
SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "byte order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.strip(),
    "spaces": CLEAN.replace(",", " , "),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "spaces and quotes": CLEAN.replace(",Rome", ', "Rome" '),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators below the header": HEADER + BODY.replace("\n", ",\n"),
    "trailing separator in the header": HEADER.replace("\n", ",\n") + BODY,
    "empty first column": "".join("," + line for line in [HEADER, *ROWS]),
    "index column": "," + HEADER + "".join(f"{i},{row}" for i, row in enumerate(ROWS)),
    "empty rows": "\n" + HEADER + "\n,,,\n  \n".join(ROWS) + ",,,\n\n",
    "title": "Sales, by town\n\n" + CLEAN,
    "padded title": "Sales,,,\nExported,2024-01-01,,\n,,,\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "repeated header": HEADER + "".join(ROWS[:2]) + "\nSouth\n" + HEADER + "".join(ROWS[2:]),
}


@pytest.fixture
def clean(write):
    return read_table(write(CLEAN, "clean.csv"))


@pytest.mark.parametrize("target", [None, "label"])
@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it(way, target, read, clean):
    assert read(SAVED[way], target=target) == clean


def test_a_clean_file_has_no_notes(clean, values):
    assert values(clean, "count") == [3, None, 5, 8]
    assert clean.notes == ()


def test_what_is_left_out_is_counted_and_named(read):
    assert read(SAVED["repeated header"]).notes == (
        "Left out as empty: line 4.",
        "Left out as a repeated header or its title: lines 5, 6.",
    )
    assert "column 1" in read(SAVED["index column"]).notes[0]
    assert "9 lines (6, 7, 8, 9, 10, ...)" in read(CLEAN + "\n" * 9).notes[0]


def test_the_target_tells_which_row_is_the_header(read, clean):
    assert read("Made by,the,sales,team\n" + CLEAN, target="label") == clean
    assert read("Target,label\n" + CLEAN, target="label") == clean


def test_names_match_in_any_letter_case(read, clean, write):
    shouted = HEADER.upper() + BODY
    assert read(shouted, target="label", named=["size", "count", "town"]) == clean
    assert read(shouted, drop=["town"], types={"size": "number"}).names[:2] == ("size", "COUNT")
    assert read("x,X\n1,2\n", target="X").names == ("x", "X")
    assert read_names(write(CLEAN), target="nope", drop=["town"]) == clean.names


def test_no_header(read, clean):
    assert read(BODY, columns=clean.names) == clean
    with pytest.raises(FtreeError, match=r"dataset\.columns"):
        read(BODY, target="label")
    with pytest.raises(FtreeError, match=r"dataset\.columns"):
        read("5.1,3.5,setosa\n4.9,3.0,setosa\n")
    with pytest.raises(FtreeError, match="2 names, but the rows have 4"):
        read(BODY, columns=["a", "b"])
    assert read("0,1\n5,6\n").names == ("0", "1")


def test_encodings(read, clean):
    for encoding in ("cp1252", "utf-16"):
        with pytest.raises(FtreeError, match=r"dataset\.encoding.*encoding="):
            read(CLEAN.encode(encoding))
        assert read(CLEAN.encode(encoding), encoding=encoding) == clean


def test_packed_files_and_odd_paths(write, clean):
    packed = gzip.compress(CLEAN.encode())
    assert read_table(write(packed, "a [1]*.CSV.GZ")) == clean
    with pytest.raises(FtreeError, match="unpacked"):
        read_table(write(packed[:-20], "cut.csv.gz"))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("x,y\n1,5,a\n", {}, "Line 2 has 3 cells, but the header has 2"),
        ("x,y\n1,a\n2,b\n1,5,a\n", {"target": "y"}, "Line 4 has 3 cells"),
        ("x,y,\n1,a,\n1,5,a\n", {}, "Line 3 has 3 cells"),
        ("x,y,z\n1,2,a\n3,b\n4,5,\n", {}, "Line 3 has 2 cells"),
        ('x,y,z\n1,"a,b",c\n"d\ne",2,f\n3,4\n', {}, "Line 5 has 2 cells"),
        ('x,y\n1,"a\nb"\n2,c\nthree,d\n4,e\n', {}, "Line 5 has 'three'"),
        ('x,y\n1,"a\n2,b\n3,c\n', {}, "quote on line 2"),
        ("x,y,x\n1,2,3\n", {}, "Columns 1 and 3 are both named 'x'"),
        ("x,y\ncm,kg\n1,2\n3,4\n", {}, r"units.*dataset.skip_lines: \[2\]"),
        ("", {}, "empty"),
        ("x,y\n", {}, "no rows"),
        (CLEAN, {"target": "lable"}, "Did you mean 'label'"),
        (CLEAN, {"drop": ["twon"]}, "dataset.drop: .*Did you mean 'town'"),
        (CLEAN, {"target": "label", "drop": ["label"]}, "is the target"),
        (CLEAN, {"seperator": ";"}, "Did you mean 'separator'"),
        (CLEAN, {"encoding": "klingon"}, "encoding must be"),
        (CLEAN, {"sheet": "a"}, "not a workbook"),
    ],
)
def test_bad_files(content, options, message, read):
    with pytest.raises(FtreeError, match=message):
        read(content, **options)


@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx", "a.arff", "a.json"])
def test_a_file_that_is_not_what_its_name_says(name, write):
    with pytest.raises(FtreeError, match=name):
        read_table(write(CLEAN, name))


def test_an_absent_file(write):
    with pytest.raises(FtreeError, match=r"no such file\. Did you mean 'table\.csv'"):
        read_table(write(CLEAN).with_name("tabel.csv"))


def test_ragged_rows_on_request(read, values):
    ragged = "x,y,z\n1,2,a\n3,4\n5,6,b\n"
    assert values(read(ragged, ragged="skip")) == [1, 5]
    assert values(read(ragged, ragged="pad"), "z") == ["a", None, "b"]
    assert values(read("x,y,z\n1,2,\n3,4\n")) == [1, 3]


def test_quotes_inside_cells(read, values, small_blocks):
    cells = ['5" disk', "a\n" * 40 + "b", 'say "hi", then go']
    content = 'x,y\n5" disk,1\n' + "z,1\n" * 30
    assert values(read(content))[:2] == [cells[0], "z"]
    assert values(read(pd.DataFrame({"x": cells * 5, "y": 1}).to_csv(index=False))) == cells * 5


@pytest.mark.parametrize("last", ["Total,9.75,16\n", ",9.75,16\n", "TOTAL:,,\n"])
def test_totals(last, read):
    rows = "town,size,count\nA,1.5,3\nB,2.25,5\nC,6,8\n"
    with pytest.raises(FtreeError, match=r"line 5, looks like totals.*dataset\.totals"):
        read(rows + last)
    assert read(rows + last, totals="skip") == read(rows, totals="skip")
    assert len(read(rows + last, totals="keep")) == 4


def test_a_long_file_with_more_rows_than_its_start_suggests(read, monkeypatch):
    monkeypatch.setattr("ftree.data.formats.text.BLOCK_BYTES", 100_000)
    numbers = [i + 0.5 if i % 7 else None for i in range(150_000)]
    frame = pl.DataFrame({"x": numbers, "n": [10**17] * 5000 + [None] * 145_000, "y": "a"})
    assert read(frame.write_csv()) == as_table(frame)


def test_excel(tmp_path, values):
    path = tmp_path / "book.xlsx"
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy"}) as book:
        book.add_worksheet("Notes").write(0, 0, "See the next sheet")
        sheet = book.add_worksheet("Data")
        sheet.write(1, 1, "A title")
        rows = [
            ["x", "tiny", "day", "flag", "code", "label"],
            [1 / 3, 1e-12, date(2024, 3, 4), True, "007", 1],
            ["NA", 1.234, datetime(2024, 3, 5, 6, 7), False, "07", 0],
        ]
        for i, row in enumerate(rows):
            sheet.write_row(3 + i, 1, row)
    with pytest.raises(FtreeError, match=r'dataset\.sheet: "Data"'):
        read_table(path, target="label")
    with pytest.raises(FtreeError, match="Did you mean 'Data'"):
        read_table(path, sheet="Date")
    table = read_table(path, target="label", sheet="Data")
    assert table == read_table(path, sheet=2)
    assert [values(table, name) for name in table] == [
        [1 / 3, None],
        [1e-12, 1.234],
        [datetime(2024, 3, 4), datetime(2024, 3, 5, 6, 7)],
        [True, False],
        ["007", "07"],
        [1, 0],
    ]
    assert table.column("label").integer
    assert table.notes[0] == "Left out above the header: row 2."


def test_parquet_keeps_its_types(tmp_path, values):
    cells = {"x": ["1", " NA"], "n": [1, -9], "day": [date(2024, 1, 1), None], "b": [True, None]}
    frame, path = pl.DataFrame(cells), tmp_path / "a [1].parquet"
    frame.with_columns(lists=[1]).write_parquet(path)
    with pytest.raises(FtreeError, match="'lists' holds lists"):
        read_table(path)
    assert read_table(path, drop=["lists"]) == as_table(frame)
    table = read_table(path, drop=["lists"], types={"x": "number"}, missing={"n": [-9]})
    assert values(table) == values(table, "n") == [1, None]


def test_arff(write, values):
    content = """% A comment
@RELATION test
@attribute 'the size' REAL
@attribute grade {1, 2}
@attribute note {'a, b', "it's", NA, 'x\\'y'}
@attribute day date "yyyy-MM-dd"
@data
1.5, 2, 'a, b', 2024-01-31
% Another
?,1,"it's",? % and one here
{0 4, 2 'x\\'y', 3 ?}
3,?,NA,?
"""
    table = read_table(write(content, "a.arff"), target="note")
    assert [values(table, name) for name in table] == [
        [1.5, None, 4, 3],
        [2, 1, 1, None],
        ["a, b", "it's", "x'y", "NA"],
        [datetime(2024, 1, 31), None, None, None],
    ]
    assert table.column("grade").feature.kind == "category"


def test_a_stand_in_among_the_targets_amounts_must_be_settled(read, values):
    text = "x,y\n" + "".join(f"a,{y}\n" for y in [*range(30), -200, -200])
    with pytest.raises(FtreeError, match=r"Line 32 has -200 .* dataset.missing: \[-200\]"):
        read(text, target="y")
    assert values(read(text, target="y", missing=[-200]), "y")[-2:] == [None, None]
    assert values(read(text, target="y", missing={"y": []}), "y")[-2:] == [-200, -200]
    steps = read("x,y\n" + "a,-100\nb,100\n" * 20, target="y")
    assert values(steps, "y")[:2] == [-100, 100]


def test_levels_are_merged_in_parquet_and_across_parts(tmp_path, write, values):
    pl.DataFrame({"x": ["Oak", "OAK", "Oak", "NA"]}).write_parquet(tmp_path / "a.parquet")
    table = read_table(tmp_path / "a.parquet", similar_levels="merge")
    assert values(table) == ["Oak", "Oak", "Oak", "NA"]
    write("x\nOak\nelm\n", "1.csv")
    write("x\nOAK.\nOAK.\noak\n", "2.csv")
    table = read_table(tmp_path / "*.csv", similar_levels="merge")
    assert values(table) == ["Oak", "elm", "Oak", "Oak", "Oak"]
