import csv
import gzip
import io
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import ftree
from ftree import Forest, Leaf, Node, Stats, Subset, Threshold, Tree
from ftree.cli.app import app
from ftree.storage import predictions


def churn(cut=30):
    young = Node(
        Subset("plan", ["gold"]),
        [Leaf("no", Stats(counts=(3, 1))), Leaf("yes", Stats(counts=(0, 4)))],
    )
    root = Node(Threshold("age", cut), [young, Leaf("no", Stats(counts=(8, 0)))])
    features = [
        ftree.Feature("age"),
        ftree.Feature("height"),
        ftree.Feature("plan", "category", ["basic", "gold"]),
    ]
    return Tree(root, "left", features=features)


@pytest.fixture
def predict(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(data, *arguments, model=None, status=0):
        ftree.save(model or churn(), "model.json")
        if isinstance(data, pl.DataFrame):
            data.write_parquet(name := "data.parquet")
        else:
            Path(name := "data.csv").write_bytes(data.encode() if isinstance(data, str) else data)
        result = CliRunner().invoke(app, ["predict", "model.json", name, *arguments])
        assert result.exit_code == status, (result.stderr, result.exception)
        return result

    return run


PEOPLE = "id,plan,age\n007,gold,20\n08,basic,25\n9,basic,\n"


def test_one_row_for_each_row_with_columns_found_by_name(predict):
    assert predict(PEOPLE).stdout == "prediction\nno\nyes\nno\n"


def test_kept_columns_probabilities_and_leaves(predict):
    assert predict(PEOPLE, "--keep", "id", "--probabilities", "--leaf").stdout.splitlines() == [
        "id,prediction,probability_no,probability_yes,leaf",
        "007,no,0.75,0.25,0",
        "08,yes,0.0,1.0,1",
        "9,no,1.0,0.0,2",
    ]


def test_a_kept_column_gives_way_to_a_result_of_its_name(predict):
    output = predict("prediction,plan,age\nold,gold,20.50\n", "--keep-all").stdout
    assert output == "prediction_,plan,age,prediction\nold,gold,20.50,no\n"


def test_a_forest(predict, monkeypatch):
    monkeypatch.setattr(predictions, "_FRAME_CELLS", 1)
    forest = Forest([churn(), churn(22)])
    assert predict(
        PEOPLE, "--probabilities", "--leaf", "--keep", "id", model=forest
    ).stdout.splitlines() == [
        "id,prediction,probability_no,probability_yes,leaf_0,leaf_1",
        "007,no,0.75,0.25,0,0",
        "08,no,0.5,0.5,1,2",
        "9,no,1.0,0.0,2,2",
    ]


def test_several_numbers_are_written_exactly(predict):
    root = Node(Threshold("age", 22), [Leaf((0.1 + 0.2, -1e-300)), Leaf((2.0, 1e22))])
    model = Tree(root, ("low", "high"))
    header, *rows = csv.reader(io.StringIO(predict(PEOPLE, model=model).stdout))
    assert header == ["prediction_low", "prediction_high"]
    assert np.array(rows, float).tolist() == [[0.1 + 0.2, -1e-300], [2, 1e22], [2, 1e22]]
    assert "no probabilities" in predict(PEOPLE, "--probabilities", model=model, status=2).stderr


def test_a_lone_leaf_answers_every_row(predict):
    assert predict(PEOPLE, model=Tree(Leaf(7))).stdout == "prediction\n7\n7\n7\n"


def test_a_file_of_no_rows_gives_a_header(predict):
    assert predict("plan,age\n", "--leaf").stdout == "prediction,leaf\n"
    predict("plan,age\n", "--out", "out.parquet")
    assert pl.read_parquet("out.parquet").schema == {"prediction": pl.String}


def test_a_row_with_no_value_in_the_used_columns_gets_a_prediction(predict):
    result = predict("plan,age,id\nbasic,1,a\n,,b\nbasic,2,c\n")
    assert result.stdout == "prediction\nyes\nno\nyes\n"
    assert "1 of 3 rows had no value" in result.stderr


def test_unseen_categories_are_counted(predict):
    result = predict("plan,age\ngold,1\ntrial,2\n,3\nfree,99\n")
    assert result.stdout == "prediction\nno\nyes\nyes\nno\n"
    assert "2 of 4 rows had an unseen category" in result.stderr
    assert "'plan' (2)" in result.stderr
    assert "unseen" not in predict(PEOPLE).stderr


def test_an_absent_column_is_named(predict):
    result = predict("plan,years\ngold,1\n", status=2)
    assert "'age'" in result.stderr
    assert not result.stdout


FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "=A1", "-1-1", "\uff1d1+1", "-cmd|x"]
PLAIN = ["+", "-", "--", "+/-", "-5", "+1.5e-3", "-1,234.50", "-5%", "-$5", "-inf", "a=b", "'x"]


def test_text_cannot_become_a_formula_but_numbers_and_signs_stay(predict):
    data = pl.DataFrame({"=note": FORMULAS + PLAIN}).with_columns(age=-1.5, plan=pl.lit("gold"))
    model = Tree(Node(Threshold("age", 0), [Leaf("=x"), Leaf("-")]))
    result = predict(data, "--keep", "=note", "--keep", "age", model=model)
    header, *rows = csv.reader(io.StringIO(result.stdout))
    assert header == ["'=note", "age", "prediction"]
    assert [row[0] for row in rows] == [f"'{each}" for each in FORMULAS] + PLAIN
    assert rows[0][1:] == ["-1.5", "'=x"]
    assert f"in {1 + len(FORMULAS) + len(rows)} cells" in result.stderr

    predict(data, "--keep", "=note", "--out", "out.parquet", model=model)
    expected = {"=note": FORMULAS + PLAIN, "prediction": ["=x"] * len(rows)}
    assert pl.read_parquet("out.parquet").to_dict(as_series=False) == expected


def test_parquet_keeps_the_types_of_labels_and_kept_columns(predict):
    data = pl.DataFrame(
        {
            "id": [2**62 + 1],
            "on": [date(2024, 1, 2)],
            "tags": [["a"]],
            "for": [timedelta(1)],
            "age": [1],
        }
    ).with_columns(kind=pl.lit("=a", pl.Categorical))
    model = Tree(Node(Threshold("age", 5), [Leaf(True), Leaf(False)]))
    predict(data, "--keep-all", "--out", "out.parquet", model=model)
    assert pl.read_parquet("out.parquet").equals(data.with_columns(prediction=True))
    assert (
        "CSV can't hold column 'tags'" in predict(data, "--keep-all", model=model, status=2).stderr
    )
    assert "'=a" in predict(data.drop("tags"), "--keep-all", model=model).stdout


def test_the_name_of_the_output_tells_its_format(predict):
    predict(PEOPLE, "--leaf", "--out", "out.TSV.gz")
    assert gzip.decompress(Path("out.TSV.gz").read_bytes()).startswith(b"prediction\tleaf\nno\t0\n")
    assert ".csv or .parquet" in predict(PEOPLE, "--out", "out.xlsx", status=2).stderr


@pytest.mark.parametrize("name", ["data.csv", "./model.json"])
def test_no_input_is_overwritten(predict, name):
    assert "would overwrite the input" in predict(PEOPLE, "--out", name, status=2).stderr
    assert Path("data.csv").read_text() == PEOPLE
    assert ftree.load("model.json") == churn()


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_long_file_streams_and_a_late_error_leaves_the_old_output(predict, name):
    n = 300_000
    rows = "id,plan,age,remark\n" + "".join(f"{at},basic,{at % 61},{'x' * 60}\n" for at in range(n))
    predict(rows, "--keep", "id", "--out", name)
    before = Path(name).read_bytes()
    written = (pl.read_csv if name.endswith("csv") else pl.read_parquet)(name)
    assert np.array_equal(written["id"].cast(int), np.arange(n))
    assert np.array_equal(written["prediction"] == "yes", np.arange(n) % 61 <= 30)

    assert "about 3" in predict(rows + "0,basic,about 3,x\n", "--out", name, status=2).stderr
    assert Path(name).read_bytes() == before
    assert len(list(Path().iterdir())) == 3


def test_reading_keys_can_be_set(predict):
    data = "plan,age\ngold,1\ncafé,2\n".encode("cp1252")
    assert "--set dataset.encoding=" in predict(data, status=2).stderr
    assert predict(data, "--set", "dataset.encoding=cp1252").stdout == "prediction\nno\nyes\n"


@pytest.mark.parametrize("keys", ["", "forest: {n_trees: 9}", "sweep: {max_depth: [1, 2]}"])
@pytest.mark.parametrize(
    ("reading", "low", "high", "given"),
    [
        ("missing: [-200]", ["1", "2"], ["9", "-200"], "-200"),
        ("missing: {x: [gone]}", ["1", "2"], ["9", "gone"], "gone"),
        ("similar_levels: merge", ["elm", "elm", "elm"], ["oak", "Oak."], "Oak."),
        ("", ["13/03/2024", "14/03/2024"], ["13/04/2024"], "03/05/2024"),
        ("", ["0,5", "2,5"], ["1.200,5"], "1.234"),
    ],
)
def test_a_run_saves_how_its_file_was_written(predict, keys, reading, low, high, given):
    rows = [f'"{x}",low' for x in low * 20] + [f'"{x}",high' for x in high * 10]
    Path("train.csv").write_text("\n".join(["x,y", *rows]))
    Path("s.yaml").write_text(f"dataset:\n  path: train.csv\n  target: y\n  {reading}\n{keys}")
    assert CliRunner().invoke(app, ["run", "s.yaml", "--out", "out"]).exit_code == 0
    model = ftree.load("out/model.json")
    assert predict(f"x;other\n{given};a\n", model=model).stdout.split() == ["prediction", "high"]
    assert ftree.predict(model, {"x": [given]}).tolist() == ["high"]
    assert ftree.predict_one(model, {"x": given}) == "high"
    if given == "-200":
        assert ftree.predict(model, {"x": np.array([-200.0, -199.0])}).tolist() == ["high", "low"]
        assert ftree.predict_one(model, {"x": -200.0}) == "high"


def test_boolean_labels_are_spelled_as_in_the_tree(predict):
    model = ftree.build({"x": [1, 2], "y": [True, False]}, "y")
    lines = predict("x\n1\n2\n", "--probabilities", model=model).stdout.split()
    assert lines == [
        "prediction,probability_False,probability_True",
        "True,0.0,1.0",
        "False,1.0,0.0",
    ]


def test_a_terminal_gets_no_escape_codes(predict, monkeypatch):
    monkeypatch.setattr("typer.testing._NamedTextIOWrapper.isatty", lambda _: True)
    model = ftree.build({"x": [1, 2], "y": ["\x1b[2J", "b"]}, "y")
    text = predict("x\n1\n", "--probabilities", model=model).stdout
    assert "\x1b" not in text and text.count("\\x1b[2J") == 2


def test_a_file_with_no_header_is_told_the_argument(predict):
    message = predict("30,gold\n", status=2).stderr
    assert "--set dataset." in message and "read_table" not in message
