from pathlib import Path

import pytest
from typer.testing import CliRunner

import ftree
from ftree import Leaf, Node, Subset, Threshold, Tree
from ftree.cli.app import app

TREE = Tree(Node(Subset("c", ["a"]), [Leaf(1), Node(Threshold("x", 0.5), [Leaf(2), Leaf(3)])]))


@pytest.fixture
def explain(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ftree.save(TREE, "model.json")
    Path("data.csv").write_text("x,c,note\n0,a,first\n,é,second\n", encoding="utf-8")
    return lambda line: CliRunner().invoke(app, ["explain", "model.json", *line.split()])


def test_rows_count_from_zero(explain):
    assert explain("data.csv --row 0").stdout == f"{ftree.explain(TREE, {'x': 0, 'c': 'a'})}\n"
    assert explain("data.csv --row 1").stdout == f"{ftree.explain(TREE, {'x': None, 'c': 'é'})}\n"


def test_options(explain):
    assert "target = 2 if x <= 0.5 (now missing)" in explain("data.csv --row 1 --to 2").stdout
    assert "No change would" in explain("data.csv --row 0 --fixed c").stdout
    Path("data.csv").write_text("x,c\n1,é\n", encoding="cp1252")
    assert "--set dataset." in explain("data.csv --row 0").stderr
    assert "c is é" in explain("data.csv --row 0 --set dataset.encoding=cp1252").stdout


def test_a_model_that_asks_nothing(explain):
    ftree.save(Tree(Leaf("a")), "model.json")
    assert "The tree asks no question." in explain("data.csv --row 1").stdout


def test_a_row_past_the_end(explain):
    result = explain("data.csv --row 2")
    assert result.exit_code == 2
    assert "data.csv has rows 0 to 1" in result.stderr
