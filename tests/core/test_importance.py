import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor

import ftree
from ftree import FtreeError, Leaf, Node, Threshold, Tree
from ftree.core import permutation
from ftree.core.bags import row_counts
from tests.marks import ignore_unseen_warnings


def table(seed, n=240):
    rng = np.random.default_rng(seed)
    size, town = rng.normal(size=n), rng.integers(80, size=n)
    amount = 2 * size + town % 2 + rng.normal(size=n) / 2
    return {
        "size": np.where(rng.random(n) < 0.1, np.nan, size),
        "town": np.char.add("t", town.astype(str)),
        "colour": rng.choice(["red", "green", "blue"], n),
        "noise": rng.normal(size=n),
        "constant": np.ones(n),
        "amount": amount,
        "double": amount * 1e3 + 500 * rng.normal(size=n),
        "grade": np.array(["a", "b", "c"])[np.digitize(amount, [-1, 1])],
        "large": size > 0,
        "weight": rng.uniform(0.5, 2, n),
    }


FEATURES = ["size", "town", "colour", "noise", "constant"]


def by_definition(score, data, repeats, seed=0):
    shuffler = np.random.default_rng(seed)
    orders = [shuffler.permutation(len(data["size"])) for _ in range(repeats)]
    return {
        name: score(data) - np.mean([score(data | {name: data[name][order]}) for order in orders])
        for name in FEATURES
    }


@ignore_unseen_warnings
@pytest.mark.parametrize("n_trees", [None, 3])
@pytest.mark.parametrize(
    ("target", "metric", "options"),
    [
        ("grade", "accuracy", {}),
        ("grade", "accuracy", {"split": "multiway", "class_weight": {"b": 3}, "max_depth": 3}),
        (["grade", "large"], "accuracy", {}),
        (["grade", "large"], "brier", {"max_depth": 4}),
        ("amount", "r2", {}),
        (["amount", "double"], "r2", {}),
    ],
)
def test_permutation_is_the_fall_in_score_when_a_column_is_shuffled(
    target, metric, options, n_trees, monkeypatch
):
    monkeypatch.setattr(permutation, "_CHUNK_WALKS", 100)
    options = options | {"features": FEATURES} | ({"n_trees": n_trees} if n_trees else {})
    model, test = (
        (ftree.build_forest if n_trees else ftree.build)(table(0), target, **options),
        table(1),
    )

    def score(data):
        return ftree.evaluate(model, data, weights="weight")[metric] * (
            -1 if metric == "brier" else 1
        )

    found = ftree.importance(model, test, weights="weight", metric=metric, repeats=2, seed=7)
    assert found == pytest.approx(by_definition(score, test, 2, seed=7))
    assert list(found.values()) == sorted(found.values(), reverse=True)


@ignore_unseen_warnings
def test_out_of_bag_asks_each_tree_only_about_rows_that_it_did_not_draw():
    data = table(0)
    forest = ftree.build_forest(data, "amount", 20, features=FEATURES)
    unseen = np.array([row_counts(tree.bag, 240) == 0 for tree in forest.trees])

    def score(rows):
        answers = np.average([ftree.predict(tree, rows) for tree in forest.trees], 0, unseen)
        return 1 - np.mean((answers - data["amount"]) ** 2) / data["amount"].var()

    found = ftree.importance(forest, data, out_of_bag=True, repeats=1)
    assert found == pytest.approx(by_definition(score, data, 1))
    assert abs(found["noise"]) < 0.02 < found["size"]
    with pytest.raises(FtreeError, match="not the rows"):
        ftree.importance(forest, table(1), out_of_bag=True)


@ignore_unseen_warnings
def test_threads_do_not_change_the_result(monkeypatch):
    monkeypatch.setattr(permutation, "_CHUNK_WALKS", 50)
    forest = ftree.build_forest(table(0), "amount", 5, features=FEATURES)
    assert ftree.importance(forest, table(1), threads=1) == ftree.importance(
        forest, table(1), threads=3
    )


def test_impurity_is_scikit_learns():
    data = table(0)
    X = np.column_stack([data["size"], data["noise"], data["constant"]])
    theirs = RandomForestRegressor(4, random_state=0).fit(X, data["amount"])
    expected = dict(zip(["x0", "x1", "x2"], theirs.feature_importances_, strict=True))
    assert ftree.importance(ftree.from_sklearn(theirs)) == pytest.approx(expected)


def test_a_lone_leaf_depends_on_nothing():
    leaf = ftree.build(table(0), "grade", max_depth=0, features=FEATURES)
    assert ftree.importance(leaf) == ftree.importance(leaf, table(1)) == dict.fromkeys(FEATURES, 0)


def test_a_tree_written_by_hand_needs_rows():
    tree = Tree(Node(Threshold("size", 0), [Leaf(False), Leaf(True)]), "large")
    assert ftree.importance(tree, table(0))["size"] == pytest.approx(0.45, abs=0.06)
    with pytest.raises(FtreeError, match="don't record their impurity"):
        ftree.importance(tree)


@ignore_unseen_warnings
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "permutation"}, "needs labelled rows"),
        ({"method": "permute"}, "Did you mean 'permutation'"),
        ({"data": table(1), "metric": "r2"}, "doesn't fit a classification model"),
        ({"data": table(1), "out_of_bag": True}, "Only a forest"),
        ({"data": table(1), "repeats": 0}, "repeats must be"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(FtreeError, match=message):
        ftree.importance(ftree.build(table(0), "grade", features=FEATURES), **arguments)
