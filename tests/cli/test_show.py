from typer.testing import CliRunner

import ftree
from ftree.cli.app import app
from tests.render import samples


def show(tmp_path, model, *arguments):
    ftree.save(model, tmp_path / "model.json")
    return CliRunner().invoke(app, ["show", str(tmp_path / "model.json"), *arguments])


def test_it_prints_the_tree_without_colour(tmp_path):
    tree = samples.awkward()
    heading = "A tree for <i>target</i>: 8 leaves, depth 1"
    assert show(tmp_path, tree).stdout == f"{heading}\n\n{ftree.to_text(tree)}\n"


def test_it_cuts_to_a_depth(tmp_path):
    assert "sex = male … 2 leaves" in show(tmp_path, samples.voyage(), "--depth", "1").stdout


def test_a_forest_shows_one_tree(tmp_path):
    forest = ftree.Forest([samples.chain(5), samples.chain(9)])
    first = show(tmp_path, forest).stdout
    assert "A forest of 2 trees for y: 16 leaves, depth 9" in first
    assert "… 3 leaves" in first
    assert "x > 8.5 → a" in show(tmp_path, forest, "--tree", "1").stdout
    refused = show(tmp_path, forest, "--tree", "2")
    assert refused.exit_code == 2
    assert "--tree is at most 1" in refused.stderr
