import subprocess
import sys
from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest

import ftree
from ftree import Feature, Leaf, Node, Subset, Threshold, Tree, to_python
from ftree.data.table import Notation
from tests.export.engines import module_of, run_ftree, run_python
from tests.generated_trees import staircase

pytestmark = pytest.mark.filterwarnings("ignore::ftree.FtreeWarning")

ENDS = [Leaf("yes"), Leaf("no")]


def test_the_module_runs_with_no_package_installed(tmp_path):
    path = tmp_path / "model.py"
    path.write_text(to_python(staircase(3)) + "\nprint(predict({'x': 3}))", encoding="utf-8")
    done = subprocess.run([sys.executable, "-IS", path], capture_output=True, text=True, check=True)
    assert done.stdout == "1\n"


def test_the_function_reads_like_the_tree():
    assert (
        """
def tree(x):
    if x['x'] is not None and x['x'] <= 0.5:
        return Leaf(0, 0, (1.0, 0.0))
    return Leaf(1, 1, (0.0, 1.0))
"""
    ) in to_python(staircase(1))


@pytest.mark.parametrize("missing", [0, 1])
@pytest.mark.parametrize(
    ("levels", "cut", "cells"),
    [
        ((), 0.1, ["0.1", " 7 ", "", np.float32(0.1), True, pd.NA, np.nan]),
        (
            (),
            datetime(2024, 3, 1),
            [date(2024, 3, 1), "2024-03-01T01:00+02:00", "2024-03-02", pd.NaT],
        ),
        (("2", "5more"), None, [2, 2.0, " 2", "5more", "6", " ", np.nan, pd.NA]),
        ((2, 3), None, ["2", "2.0", 2.0, np.int8(2), "3", "two"]),
        ((False, True), None, ["false", "TRUE", np.False_, 0, 1]),
    ],
)
def test_cells_are_read_as_predict_reads_them(levels, cut, cells, missing):
    if levels:
        split, features = Subset("x", levels[:1], missing), [Feature("x", "category", levels)]
    else:
        split, features = Threshold("x", cut, missing), None
    tree = Tree(Node(split, ENDS), features=features)
    predict = module_of(tree)["predict"]
    for cell in cells:
        assert predict({"x": cell}) == ftree.predict_one(tree, {"x": cell}), cell


@pytest.mark.parametrize("cell", ["Low", "low.", " LOW"])
@pytest.mark.parametrize(("similar_levels", "expected"), [("merge", "yes"), ("keep", "no")])
def test_a_new_spelling_of_a_category(cell, similar_levels, expected):
    def create_predict(notation):
        features = [Feature("x", "category", ["high", "low"], notation)]
        return module_of(Tree(Node(Subset("x", ["low"]), ENDS), features=features))["predict"]

    assert create_predict(Notation(similar_levels=similar_levels))({"x": cell}) == expected
    with pytest.raises(ValueError, match="but 'low' is"):
        create_predict(Notation())({"x": cell})


def test_an_absent_column_is_an_error():
    with pytest.raises(KeyError, match="x"):
        module_of(staircase(1))["predict"]({"y": 1})


def test_words_for_a_blank_are_blanks_as_in_predict():
    features = [ftree.Feature("x", notation=Notation(missing=("gone", "n/a")))]
    root = ftree.Node(ftree.Threshold("x", 0, missing=0), [ftree.Leaf("low"), ftree.Leaf("high")])
    tree, data = ftree.Tree(root, features=features), {"x": ["gone", "n/a", "1"]}
    assert [row[0] for row in run_python(tree, data)] == ["low", "low", "high"]
    assert run_python(tree, data) == run_ftree(tree, data)
