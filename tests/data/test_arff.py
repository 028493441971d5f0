from datetime import datetime, time

import pytest

from ftree.data.read import read_like, read_table
from ftree.errors import FtreeError

HEADER = "@relation r\n@attribute x numeric\n@attribute y {a,\t'b c'}\n@data\n"


@pytest.fixture
def write_dates(write):
    def write_dates(date_format, *cells):
        header = f'@attribute x date "{date_format}" % a comment\n@attribute y numeric\n@data\n'
        return write(header + "".join(f'"{cell}",1\n' for cell in cells), "dates.arff")

    return write_dates


@pytest.mark.parametrize(
    ("date_format", "text", "expected"),
    [
        ("yy-MM-dd", "24-03-04", datetime(2024, 3, 4)),
        ("MM/dd/yyyy", "03/04/2024", datetime(2024, 3, 4)),
        ("yyyy-dd-MM", "2024-04-03", datetime(2024, 3, 4)),
        ("ddMMyyyy", "04032024", datetime(2024, 3, 4)),
        ("yyyy", "2024", datetime(2024, 1, 1)),
        ("d MMM yy hh:mm a", "4 Mar 24 06:30 PM", datetime(2024, 3, 4, 18, 30)),
        ("yy-MM-dd'T'HH:mm:ssXXX", "24-03-04T10:00:00+05:30", datetime(2024, 3, 4, 4, 30)),
        ("HH:mm", "18:30", time(18, 30)),
    ],
)
def test_declared_date_formats(date_format, text, expected, write_dates, values):
    path = write_dates(date_format, text)
    table = read_table(path)
    assert values(table) == values(read_like(path, [table.column("x").feature])) == [expected]


def test_dates_that_the_format_does_not_settle(write_dates, values):
    path = write_dates("yy-MM-dd", "24-03-04", "24-13-04")
    with pytest.raises(FtreeError, match=r"Line 5 has '24-13-04'.*date format 'yy-MM-dd'"):
        read_table(path)
    assert read_table(path, drop=["x"]).names == ("y",)
    path = write_dates("yy-MM-dd", "48-06-15", "95-02-03")
    with pytest.raises(FtreeError, match="century_start"):
        read_table(path)
    assert values(read_table(path, century_start=1930))[0] == datetime(1948, 6, 15)


@pytest.mark.parametrize(
    "rows",
    [
        "1\t'b c'\n0\t\ta\n",
        "1 'b c'\n0 a\n",
        "1,\t'b c'\n0\t,a\n",
        "{0 1, 1 'b c'} % a comment, with {braces}\n{} % it's empty\n",
        "{0\t1,\t1\t'b c'}\n{1 a}\n",
        "1,'b c',{2.5}\n0,a\n",
        "{0 1, 1 'b c'}, {2.5} % a comment\n{}\n",
    ],
)
def test_row_syntax(rows, write, values):
    table = read_table(write(HEADER + rows, "rows.arff"))
    assert {name: values(table, name) for name in table} == {"x": [1, 0], "y": ["b c", "a"]}


def test_row_weights_are_a_column_if_named(write, values):
    path = write(HEADER + "1,a,{2.5}\n2,a\n{0 3}, {4}\n", "weights.arff")
    assert "weights: row_weight" in read_table(path).notes[0]
    table = read_table(path, named="row_weight")
    assert values(table, "row_weight") == [2.5, 1, 4]
    assert table.notes == ()
