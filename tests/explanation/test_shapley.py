from itertools import combinations
from math import comb

import numpy as np
import pytest
from hypothesis import given, settings

import ftree
from ftree import Feature, Leaf, Node, Stats, Threshold, Tree, shap_values
from ftree.core.tree import trees_of
from ftree.data.convert import conform_value
from tests.generated_trees import models_and_data, rows_of, staircase


def expected(node, known):
    """What the tree says if only the `known` cells are looked at."""
    if isinstance(node, Leaf):
        return np.array(node.stats.probabilities or node.prediction).ravel()
    if node.split.feature in known:
        return expected(node.children[node.split.route(known[node.split.feature])], known)
    shares = [child.stats.weight / node.stats.weight for child in node.children]
    return sum(share * expected(x, known) for share, x in zip(shares, node.children, strict=True))


def brute_force(model, row):
    """Shapley's formula as it is written: a sum over every set of the other columns."""
    cells = {each.name: conform_value(row[each.name], each) for each in model.features}

    def worth(names):
        known = {name: cells[name] for name in names}
        return np.mean([expected(tree.root, known) for tree in trees_of(model)], axis=0)

    return worth(()), [
        sum(
            (worth([*some, name]) - worth(some)) / (len(cells) * comb(len(cells) - 1, size))
            for size in range(len(cells))
            for some in combinations(set(cells) - {name}, size)
        )
        for name in cells
    ]


def check(model, data):
    found = shap_values(model, data)
    largest = max(
        np.abs(x.stats.means or 1).max() for t in trees_of(model) for x in ftree.leaves(t)
    )
    for row, values in zip(rows_of(data), found.values, strict=True):
        base, wanted = brute_force(model, row)
        np.testing.assert_allclose(values.ravel(), np.ravel(wanted), 0, 1e-13 * largest)
        np.testing.assert_allclose(found.base, base, 0, 1e-13 * largest)


@pytest.mark.filterwarnings("ignore::ftree.FtreeWarning")
@settings(deadline=None)
@given(models_and_data(n_rows=4))
def test_generated_models_match_brute_force(case):
    check(*case)


@pytest.mark.parametrize("n_columns", [5, 6, 7])
def test_paths_through_many_columns_match_brute_force(n_columns):
    random = np.random.default_rng(n_columns)

    def grow(columns):
        if not columns:
            return Leaf(value := random.random(), Stats(rows=random.integers(1, 99), means=[value]))
        below = [grow(columns[1:]), grow(columns[3:])]
        return Node(Threshold(f"x{columns[0]}", random.random()), below)

    tree = Tree(grow([*range(n_columns), 2, 0]))
    check(tree, {each.name: random.random(2).tolist() for each in tree.features})


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_values_add_up_to_the_prediction_on_any_number_of_threads(task):
    random = np.random.default_rng(0)
    data = random.random((700, 12))
    tree = ftree.build(data, random.integers(0, 3, 700), task=task)
    found = shap_values(tree, data, threads=1)
    predict = ftree.predict_proba if tree.classes else ftree.predict
    assert found.values.shape == (700, 12, 3)[: 3 if tree.classes else 2]
    np.testing.assert_allclose(found.base + found.values.sum(axis=1), predict(tree, data), 0, 1e-12)
    assert np.array_equal(found.values, shap_values(tree, data, threads=3).values)


def test_a_column_that_is_not_asked_about_gets_zero_and_may_be_absent():
    root = Node(Threshold("x", 0), [Leaf(1.0), Leaf(5.0)])  # no statistics: equal shares
    found = shap_values(Tree(root, features=[Feature("w"), Feature("x")]), {"x": [0, 1]})
    assert (found.features, found.base) == (("x", "w"), 3)
    np.testing.assert_allclose(found, [[-2, 0], [2, 0]])


def test_values_line_up_with_the_columns_of_an_array():
    data = np.random.default_rng(0).random((50, 12))
    found = shap_values(ftree.build(data, data[:, 2] > 0.5), data)
    assert np.flatnonzero(found.values.any(axis=(0, 2))).tolist() == [2]
    assert found.features[2] == "x2"


def test_one_leaf_and_no_rows():
    assert shap_values(Tree(Leaf(2.0), features=[Feature("x")]), {"x": [1]}).values.tolist() == [
        [0]
    ]
    assert shap_values(staircase(2), {"x": []}).values.shape == (0, 1, 2)


def test_three_thousand_levels():
    found = shap_values(staircase(3000), {"x": [2999, 3000]})
    np.testing.assert_allclose(found.base + found.values[:, 0], [[0, 1], [1, 0]], 0, 1e-9)
