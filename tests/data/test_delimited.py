import csv
import io

import pytest

from ftree.data.read import read_like
from ftree.errors import FtreeError


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
@pytest.mark.parametrize("rows_before", [0, 300])
def test_stray_quotes_do_not_swallow_rows(separator, rows_before, read, values):
    cells = [*["first"] * rows_before, '"open', "mid", 'end"', "last"]
    content = "".join(f"{cell}{separator}k\n" for cell in ["x", *cells])
    with pytest.raises(FtreeError, match=rf"quote on line {rows_before + 2} .*dataset\.quoting"):
        read(content)
    assert values(read(content, quoting="none")) == cells
    assert len(read(content, quoting="double")) == rows_before + 2


def test_prose_with_commas_and_line_breaks_is_one_cell(read, values):
    assert values(read('x,y\n"1 Main St, Apt 2\nRome",a\n')) == ["1 Main St, Apt 2\nRome"]


def test_backslash_escapes(read, values):
    content = 'x,y\n"say \\"hi\\"",a\n"5\\", C:\\data",b\n'
    assert values(read(content)) == ['say "hi"', '5", C:\\data']


def test_a_backslash_escape_far_down_names_its_line(read, values):
    content = "x,y\n" + f"{'a' * 50},k\n" * 3000 + '"say \\"hi\\"",k\n'
    with pytest.raises(FtreeError, match=r'Line 3002 .*dataset\.quoting: "backslash"'):
        read(content)
    assert values(read(content, quoting="backslash"))[-1] == 'say "hi"'


def test_backslashes_in_standard_csv_are_text(read, values):
    cells = ["C:\\a, b\\", '{"k": "a\\"b"}', 'x\\"']
    buffer = io.StringIO()
    csv.writer(buffer).writerows([cell, "k"] for cell in ["x", *cells])
    assert values(read(buffer.getvalue())) == cells


@pytest.mark.parametrize("target", [None, "y"])
@pytest.mark.parametrize(
    "content",
    [
        '"x" "size" "y"\n"1" "Lee, \\"A\\"" 1.5 "a"\n"2" "B; C" NA "b"\n',
        '"x" "size" "y"\n"Fiat 128" "Lee, \\"A\\"" 1,5 "a"\n"Volvo" "B; C" NA "b"\n',
        '"x" "size" "y"\n"Lee, \\"A\\"" 1.5 "a"\n"B; C" NA "b"\n',
        '"x","size","y"\n"1","Lee, \\"A\\"",1.5,"a"\n"2","B; C",NA,"b"\n',
        'x\tsize\ty\n1\tLee, "A"\t1.5\ta\n2\tB; C\tNA\tb\n',
    ],
)
def test_the_output_of_write_table_in_r(content, target, read, values):
    table = read(content, target=target)
    assert {name: values(table, name) for name in table} == {
        "x": ['Lee, "A"', "B; C"],
        "size": [1.5, None],
        "y": ["a", "b"],
    }


def test_one_column_with_row_names(read, values):
    assert values(read('"x"\n"1" 1.5\n"2" 2.5\n')) == [1.5, 2.5]


def test_spaces_separate_unquoted_cells_only_beside_numbers(read):
    assert (
        read("x y\n1 0.5 a\n2 1.5 b\n")
        == read("x   y\n0.5 a\n1.5 b\n")
        == read("x,y\n.5,a\n1.5,b\n")
    )
    assert read("full name\nAnn Lee\nBob Ray\n").names == ("full name",)
    assert read("net weight\n1 kg\n2 kg\n", target="net weight").names == ("net weight",)


@pytest.mark.parametrize("cell", ["a" * 140_000, "word\n" * 60_000 + "end"], ids=["line", "lines"])
def test_a_long_cell(cell, read, values):
    assert values(read(f'x;y\n"{cell}";a\nb;b\n')) == [cell, "b"]


@pytest.mark.parametrize("text", ["3.500", "3,500"])
def test_a_decimal_point_in_training_does_not_settle_semicolons(text, read_cells, write, values):
    features = [read_cells(["1,250.5"]).column("x").feature]
    path = write(f"x;y\n{text};a\n")
    with pytest.raises(FtreeError, match=r"Line 2 has '3.500'.*dataset\.decimal"):
        read_like(path, features)
    assert values(read_like(path, features, decimal=text[1])) == [3.5]


@pytest.mark.parametrize("row_count", [1, 6000])
def test_percent_text_is_ambiguous_for_a_model_of_plain_numbers(row_count, read_cells, write):
    features = [read_cells([0.12]).column("x").feature]
    with pytest.raises(FtreeError, match=r"Line 2 has '12\.5%'.*could mean 12 or 0\.12"):
        read_like(write("x,y\n" + "12.5%,a\n" * row_count), features)


@pytest.mark.parametrize("error", ["#SPILL!", "#CALC!"])
def test_a_spreadsheet_error_among_numbers_is_missing(error, read_cells, values):
    assert values(read_cells([1.5, error, 2.5])) == [1.5, None, 2.5]


def test_two_header_rows_saved_from_merged_cells_are_refused_by_cause(read):
    with pytest.raises(FtreeError, match="merged cells"):
        read("id,Sales,,Cost,\n,Q1,Q2,Q1,Q2\n1,2,3,4,5\n")
