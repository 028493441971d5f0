"""The walking kernel's short steps, against `predict_one`, which asks the nodes themselves."""

import numpy as np
import pytest

import ftree
from ftree import Feature, IsMissing, Leaf, Node, Threshold, Tree

CUTS = [0.0, 0.1, -0.1, 1.5, 1e-50, -1e-50, 1e300, -1e300, 2.0**24 + 1, np.inf, -np.inf]


def one_by_one(model, rows):
    return [ftree.predict_one(model, row) for row in rows]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("missing", [0, 1])
@pytest.mark.parametrize("cut", CUTS)
def test_cells_on_either_side_of_a_threshold(cut, missing, dtype):
    # The leaf on the left has to stand still while other rows go on.
    below = Node(Threshold("x0", 1.0), [Leaf("b"), Leaf("c")])
    tree = Tree(Node(Threshold("x0", cut, missing), [Leaf("a"), below]))
    with np.errstate(over="ignore"):
        near = np.array([*CUTS, np.nan], dtype)
        cells = [np.nextafter(near, -np.inf), near, np.nextafter(near, np.inf)]
    rows = np.concatenate(cells)[:, None]
    assert ftree.predict(tree, rows).tolist() == one_by_one(tree, rows)
    # Many rows with no blank among them take another kind of step.
    rows = rows[~np.isnan(rows[:, 0])]
    assert ftree.predict(tree, np.tile(rows, (200, 1))).tolist() == one_by_one(tree, rows) * 200


@pytest.mark.parametrize("row", [0, 63_999, 64_000, 69_999])
@pytest.mark.parametrize("column", [0, 1])
def test_a_lone_blank_among_many_rows(row, column):
    below = Node(Threshold("x1", 1.0, missing=1), [Leaf("a"), Leaf("blank")])
    tree = Tree(Node(Threshold("x0", 1.0, missing=1), [below, Leaf("blank")]))
    rows = np.zeros((70_000, 2))
    rows[row, column] = np.nan
    assert np.flatnonzero(ftree.predict(tree, rows, threads=1) == "blank").tolist() == [row]


@pytest.mark.parametrize("column", [4095, 4096])
def test_the_last_feature_that_fits_in_a_short_step_and_the_next(column):
    root = Node(Threshold(f"x{column}", 0.0, 0), [Leaf("a"), Leaf("b")])
    tree = Tree(root, features=[Feature(f"x{at}") for at in range(4097)])
    rows = np.random.default_rng(0).standard_normal((20, 4097), np.float32)
    assert ftree.predict(tree, rows).tolist() == np.where(rows[:, column] > 0, "b", "a").tolist()


@pytest.mark.parametrize("n", [1, 11, 12, 13, 240, 300])
def test_each_layout_and_number_of_rows(n):
    random = np.random.default_rng(n)
    x = random.standard_normal((500, 4), np.float32)
    tree = ftree.build(x, x[:, 1] * x[:, 2] + x[:, 3])
    rows = np.where(random.random((n, 4)) < 0.1, np.nan, x[-n:] * 1.1)
    expected = one_by_one(tree, rows)
    for layout in (rows, rows.astype(float), np.asfortranarray(rows), rows[::-1].copy()[::-1]):
        assert ftree.predict(tree, layout).tolist() == expected


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_only_a_blank_is_missing(dtype):
    tree = Tree(Node(IsMissing("x0"), [Leaf("blank"), Leaf("there")]), features=[Feature("x0")])
    rows = np.array([np.nan, -np.inf, np.finfo(dtype).min, 0, np.inf], dtype)[:, None]
    assert ftree.predict(tree, rows).tolist() == ["blank"] + ["there"] * 4
    assert set(ftree.predict(tree, np.tile(rows[1:], (1000, 1)))) == {"there"}


def test_a_forest_adds_up_pure_and_mixed_leaves_exactly():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(300, 3)), random.choice(list("abc"), 300)
    # With such weights a share can be 1.0 while another is not 0.
    weights = np.where(y == "a", 1e-20, 1.0)
    forest = ftree.build_forest(x, y, 5, max_depth=6, weights=weights)
    expected = sum(ftree.predict_proba(tree, x) for tree in forest.trees) / 5
    assert np.array_equal(ftree.predict_proba(forest, x), expected)
