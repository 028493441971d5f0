import sqlite3
from contextlib import closing
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

import ftree
from ftree.cli.app import app
from ftree.export.formats import FORMATS
from tests.generated_trees import staircase

TREE = staircase(3)


@pytest.fixture
def export(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ftree.save(TREE, "tree.json")
    ftree.save(ftree.Forest([TREE, staircase(1)]), "forest.json")
    return lambda line: CliRunner().invoke(app, ["export", *line.split()])


@pytest.mark.parametrize("name", FORMATS)
def test_a_file_holds_what_standard_output_gets(export, tmp_path, name):
    if name == "onnx":
        pytest.importorskip("onnx")
    printed, written = export(f"tree.json --to {name}"), export(f"tree.json --to {name} --out out")
    assert (printed.exit_code, written.exit_code, written.output) == (0, 0, "")
    assert (tmp_path / "out").read_bytes() == printed.stdout_bytes != b""


def test_options_reach_the_format(export):
    query = export("forest.json --to sql --table t --keep id --leaf --probabilities").stdout
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE t AS SELECT 'a' AS id, 3 AS x")
        assert database.execute(query).fetchall() == [("a", 1, 0.0, 1.0, 3, 1)]
    rules = export("forest.json --to rules --tree 1 --brief").stdout
    assert rules == f"{ftree.to_rules(staircase(1), brief=True)}\n"
    picture = export("tree.json --to svg --max-depth 1").stdout
    assert ElementTree.fromstring(picture).tag.endswith("svg")
    assert picture.strip() == ftree.to_svg(TREE, max_depth=1).strip()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("tree.json --to pyton", "Did you mean 'python'"),
        ("tree.json --to duckdb", "Choose from 'sql'"),
        ("tree.json --to python --dialect duckdb", "--dialect has no meaning"),
        ("tree.json --to sql --out tree.json", "overwrite the input"),
        ("forest.json --to rules", "--tree N"),
        ("forest.json --to rules --tree 2", "from 0 to 1"),
        ("nowhere.json --to sql", "nowhere.json"),
    ],
)
def test_refusals(export, line, message):
    result = export(line)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert ftree.load("tree.json") == TREE
