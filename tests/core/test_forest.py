from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ftree
from ftree import Forest, FtreeError
from tests.marks import ignore_leak_warnings
from tests.strategies import cases

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(200, 4))
Y = X[:, 0] + X[:, 1] > 0
splitters = st.sampled_from(["best", "random"])


def forest_of(case, n_trees, **options):
    options |= {"criterion": case.criterion, "weights": case.weights}
    return ftree.build_forest(case.columns, case.y, n_trees, **options)


@settings(max_examples=30)
@given(cases(), splitters, st.sampled_from(["binary", "multiway"]))
def test_a_tree_depends_only_on_the_seed_and_its_number(case, splitter, split):
    options = {"splitter": splitter, "split": split, "seed": 7}
    whole = forest_of(case, 4, threads=1, **options)
    parts = [forest_of(case, 2, first_tree=first, threads=2, **options) for first in (0, 2)]
    assert Forest(parts[0].trees + parts[1].trees) == whole


@settings(max_examples=30)
@given(cases(), splitters)
def test_a_forest_answers_with_the_mean_of_its_trees(case, splitter):
    forest = forest_of(case, 3, splitter=splitter)
    ask = ftree.predict_proba if forest.classes else ftree.predict

    def estimates(model):
        found = ask(model, case.columns)
        return np.hstack(found) if isinstance(found, list) else found

    np.testing.assert_allclose(estimates(forest), np.mean(list(map(estimates, forest.trees)), 0))
    first = {name: values[0] for name, values in case.columns.items()}
    assert np.all(ftree.predict_one(forest, first) == ftree.predict(forest, case.columns)[0])


def test_seeds_and_trees_differ():
    trees = [*ftree.build_forest(X, Y, 3).trees, *ftree.build_forest(X, Y, 3, seed=1).trees]
    assert len({tree.root for tree in trees}) == 6


@pytest.mark.parametrize("options", [{}, {"max_features": 2}, {"criterion": "gain_ratio"}])
def test_ties_favour_no_column(options):
    data = dict.fromkeys("abcd", X[:, 0])
    forest = ftree.build_forest(data, Y, 120, max_depth=1, **{"max_features": "all"} | options)
    wins = Counter(tree.root.split.feature for tree in forest.trees)
    assert min(wins[name] for name in "abcd") >= 15


@ignore_leak_warnings
def test_random_thresholds_spread_over_the_range():
    x = np.arange(101.0)
    forest = ftree.build_forest(
        {"x": x}, x > 50, 100, splitter="random", bootstrap=False, max_depth=1
    )
    cuts = [tree.root.split.value for tree in forest.trees]
    assert np.histogram(cuts, 4, (0, 100))[0].min() >= 12


@pytest.mark.parametrize(
    ("options", "weight", "repeats"),
    [
        ({}, 200, True),
        ({"max_samples": 150}, 150, True),
        ({"max_samples": 0.5, "bootstrap": False}, 100, False),
    ],
)
def test_how_rows_are_drawn(options, weight, repeats):
    for tree in ftree.build_forest(X, Y, 3, max_depth=0, **options).trees:
        assert tree.root.stats.weight == weight
        assert (tree.root.stats.rows < weight) == repeats


def test_a_node_draws_on_until_it_finds_a_column_that_varies():
    data = {f"idle{at}": np.zeros(200) for at in range(9)} | {"x": X[:, 0]}
    forest = ftree.build_forest(data, Y, 3, max_features=1, bootstrap=False)
    assert (ftree.predict(forest, data) == Y).all()


@ignore_leak_warnings
def test_a_forest_keeps_a_constraint():
    forest = ftree.build_forest(X, X[:, 0] ** 3 + np.sin(5 * X[:, 0]), 5, monotonic_cst={"x0": 1})
    grid = np.tile(X[0], (50, 1))
    grid[:, 0] = np.linspace(-3, 3, 50)
    steps = np.diff(ftree.predict(forest, grid))
    assert steps.min() >= 0 < steps.max()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_trees": 0}, "n_trees"),
        ({"max_samples": 201, "bootstrap": False}, "200 rows"),
        ({"search": "guided"}, "greedy"),
        ({"boostrap": False}, "Did you mean 'bootstrap'"),
    ],
)
def test_wrong_options_are_refused(options, message):
    with pytest.raises(FtreeError, match=message):
        ftree.build_forest(X, Y, **options)
