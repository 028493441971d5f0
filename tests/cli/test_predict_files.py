"""`ftree predict` and `ftree explain` read a file as the model's training file was read."""

from pathlib import Path

import polars as pl
import pytest
import xlsxwriter
from typer.testing import CliRunner

import ftree
from ftree.cli.app import app
from ftree.data.formats import text

CLEAN = "city,n,y\nZürich,1,a\nGenève,1,b\n"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def invoke(*arguments, status=0):
    result = CliRunner().invoke(app, arguments)
    assert result.exit_code == status, (result.stderr, result.exception)
    return result


def predict_lines(content, *arguments):
    Path("new.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return invoke("predict", "model.json", "new.csv", *arguments).stdout.splitlines()[1:]


def train(content, **options):
    Path("train.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    ftree.save(ftree.build(ftree.read_table("train.csv", **options), "y"), "model.json")


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (CLEAN.encode("cp1252"), {"encoding": "cp1252"}),
        (CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
        (CLEAN.replace(",", "~"), {"separator": "~"}),
        (CLEAN.partition("\n")[2], {"columns": ["city", "n", "y"]}),
        (
            CLEAN.partition("\n")[2].replace(",", "~").encode("cp1252"),
            {"columns": ["city", "n", "y"], "separator": "~", "encoding": "cp1252"},
        ),
        ('city\tn\ty\nZürich\t"1\ta\nGenève\t"1\tb\n', {"quoting": "none"}),
    ],
)
def test_the_training_layout_is_remembered_but_a_clean_file_is_still_read(content, options):
    train(content, **options)
    assert predict_lines(content) == predict_lines(CLEAN) == ["a", "b"]
    assert "Genève" in invoke("explain", "model.json", "train.csv", "--row", "1").stdout


def test_a_run_remembers_the_layout_too():
    Path("train.csv").write_bytes(CLEAN.encode("cp1252"))
    Path("spec.yaml").write_text(
        "dataset: {path: train.csv, target: y, encoding: cp1252}\nevaluation: none\npruning: none"
    )
    invoke("run", "spec.yaml", "--out", "out")
    assert invoke("predict", "out/model.json", "train.csv").stdout == "prediction\na\nb\n"


def test_remembered_names_are_not_put_on_a_file_that_has_a_header():
    train(CLEAN.partition("\n")[2], columns=["city", "n", "y"])
    Path("new.csv").write_text("town,n,y\nZürich,1,a\n", encoding="utf-8")
    assert "no column 'city'" in invoke("predict", "model.json", "new.csv", status=2).stderr


def test_the_training_sheet_is_read_if_the_workbook_has_it():
    with xlsxwriter.Workbook("book.xlsx") as book:
        pl.DataFrame({"x": [9]}).write_excel(book, "archive")
        pl.DataFrame({"x": [1, 9], "y": ["a", "b"]}).write_excel(book, "data")
    ftree.save(ftree.build(ftree.read_table("book.xlsx", sheet="data"), "y"), "model.json")
    assert invoke("predict", "model.json", "book.xlsx").stdout == "prediction\na\nb\n"
    assert predict_lines("x\n9\n") == ["b"]


@pytest.mark.parametrize("block_bytes", [4, 1 << 20])
@pytest.mark.parametrize("empty_line", ["\n", ",,\n", " , ,\n", "\r\n"])
def test_an_empty_row_gets_an_empty_output_row_unless_it_ends_the_file(
    empty_line, block_bytes, monkeypatch
):
    monkeypatch.setattr(text, "BLOCK_BYTES", block_bytes)
    train(CLEAN)
    content = f"city,n,y\nZürich,1,a\n{empty_line * 3}Genève,2,b\n{empty_line * 9}"
    assert predict_lines(content, "--keep", "n", "--leaf") == ["1,a,1", *[",,"] * 3, "2,b,0"]
    assert "is empty" in invoke("explain", "model.json", "new.csv", "--row", "1", status=2).stderr


def test_an_empty_line_inside_a_file_of_one_column_is_a_missing_value():
    train("x,y\n1,a\n2,a\n,b\n")
    assert predict_lines("x\n1\n\n2\n\n\n") == ["a", "b", "a"]


@pytest.mark.parametrize("file_name", ["new.csv", "new.parquet"])
def test_a_similar_spelling_is_an_error_with_the_argument_that_settles_it(file_name):
    train("level,y\nlow,a\nhigh,b\nhigh,b\n")
    frame = pl.DataFrame({"level": ["Low", "low."]})
    (frame.write_csv if file_name.endswith("csv") else frame.write_parquet)(file_name)
    command = ("predict", "model.json", file_name)
    error = invoke(*command, status=2).stderr
    assert "'Low'" in error and "'low'" in error and "--set dataset.similar_levels=merge" in error
    assert invoke(*command, "--set", "dataset.similar_levels=merge").stdout.split()[1:] == ["a"] * 2
    assert "unseen" in invoke(*command, "--set", "dataset.similar_levels=keep").stderr


def test_categories_that_differ_in_padding_get_the_answers_of_predict():
    frame = pl.DataFrame({"c": [" a", " a", "a", "b", "", None], "n": 1, "y": list("ppqrst")})
    tree = ftree.build(frame, "y")
    ftree.save(tree, "model.json")
    assert predict_lines(frame.write_csv()) == list(ftree.predict(tree, frame))


def test_no_output_of_a_run_holds_a_value_of_an_unused_column():
    names = [f"Customer {index // 2}" for index in range(300)]
    names[0] = "CUSTOMER 0"
    frame = pl.DataFrame({"name": names, "x": [0.5, 1.5] * 150, "y": ["a", "b"] * 150})
    frame.write_csv("train.csv")
    Path("spec.yaml").write_text("dataset: {path: train.csv, target: y}")
    assert "spelled alike apart" in invoke("run", "spec.yaml", "--out", "out").stderr
    for file in Path("out").iterdir():
        assert "customer" not in file.read_text(encoding="utf-8").lower(), file.name


@pytest.mark.parametrize(
    ("labels", "codes"),
    [
        ([3 + index / 10 for index in range(37)] + [-99, -99, -88, -88], "[-99, -88]"),
        ([*range(1, 11), *range(1, 11), -999, -999], "[-999]"),
    ],
)
def test_codes_in_the_target_of_a_file_are_refused(labels, codes):
    Path("train.csv").write_text("x,y\n" + "".join(f"0,{label}\n" for label in labels))
    error = invoke("init", "train.csv", "--target", "y", status=2).stderr
    assert f"dataset.missing: {codes}" in error


def test_test_labels_in_another_spelling_are_refused():
    Path("train.csv").write_text("x,y\n1,no\n1,no\n2,yes\n2,yes\n")
    Path("test.csv").write_text("x,y\n1,no.\n2,yes.\n")
    Path("spec.yaml").write_text(
        "dataset: {path: train.csv, target: y}\nevaluation: {test_path: test.csv}"
    )
    error = invoke("run", "spec.yaml", status=2).stderr
    assert "'no.'" in error and "'no'" in error


def test_the_training_quoting_applies_though_the_file_is_readable_without_it():
    content = 'size,y\n"5",a\n5,b\n"L",a\nL,b\n'
    train(content, quoting="none", types={"size": "category"})
    assert predict_lines(content) == ["a", "b", "a", "b"]


def test_a_header_that_columns_replaced_gets_no_prediction():
    train(CLEAN, columns=["town", "count", "y"], skip_lines=[1], drop=["count"])
    Path("new.csv").write_text("A,B,C\nZürich,1,a\n", encoding="utf-8")
    assert "no column 'town'" in invoke("predict", "model.json", "new.csv", status=2).stderr


def test_a_thousands_point_follows_the_training_file():
    train("x\ty\n1.250,5\ta\n4.000,5\tb\n")
    assert predict_lines("x\tz\n3.500\t1\n") == predict_lines("x;z\n3.500;1\n") == ["b"]
    assert predict_lines("x,z\n3.500,0.5\n") == predict_lines("x\tz\n3.5\t1\n") == ["a"]
    Path("new.csv").write_text("x,z\n3.500,1\n")
    assert "dataset.decimal" in invoke("predict", "model.json", "new.csv", status=2).stderr
    assert predict_lines("x,z\n3.500,1\n", "--set", 'dataset.decimal="."') == ["a"]


def test_fractions_for_a_feature_of_percentages_get_a_note():
    train("rate,y\n7%,a\n58%,b\n")
    Path("new.csv").write_text("rate\n0.07\n0.58\n")
    assert invoke("predict", "model.json", "new.csv").stderr.count("multiply them by 100") == 1
    assert invoke("predict", "model.json", "train.csv").stderr == ""
