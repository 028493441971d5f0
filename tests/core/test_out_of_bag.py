import numpy as np
import pytest

import ftree
from ftree import Forest, FtreeError, FtreeWarning
from ftree.core.bags import row_counts

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 3))
AMOUNT = X[:, 0] + RNG.normal(size=200)
SIDE = np.where(AMOUNT > 0, "up", "down")


def by_definition(forest, answer):
    unseen = np.array([row_counts(tree.bag, len(X)) == 0 for tree in forest.trees])
    answers = np.array([answer(tree, X) for tree in forest.trees])
    return np.array([answers[unseen[:, row], row].mean(axis=0) for row in range(len(X))])


@pytest.mark.parametrize("bagging", [{}, {"bootstrap": False, "max_samples": 0.5, "seed": 3}])
def test_each_row_is_answered_by_the_trees_that_did_not_draw_it(bagging):
    forest = ftree.build_forest(X, AMOUNT, 25, **bagging)
    answers = ftree.oob_predict(forest, X, AMOUNT)
    np.testing.assert_allclose(answers, by_definition(forest, ftree.predict))
    scores = ftree.oob_score(forest, X, AMOUNT)
    assert scores["rmse"] == pytest.approx(np.sqrt(np.mean((answers - AMOUNT) ** 2)))


def test_labels_and_probabilities():
    forest = ftree.build_forest(X, SIDE, 25)
    rates = ftree.oob_predict(forest, X, SIDE, probabilities=True)
    np.testing.assert_allclose(rates, by_definition(forest, ftree.predict_proba))
    labels = ftree.oob_predict(forest, X, SIDE)
    assert list(labels) == [forest.classes[each] for each in rates.argmax(axis=1)]
    assert ftree.oob_score(forest, X, SIDE)["accuracy"] == np.mean(labels == SIDE)


def test_noise_that_the_trees_learned_by_heart_scores_as_noise():
    coin = np.random.default_rng(1).random(200) < 0.5
    forest = ftree.build_forest(X, coin, 30)
    assert ftree.evaluate(forest, X, coin)["accuracy"] > 0.98
    assert ftree.oob_score(forest, X, coin)["accuracy"] < 0.62


def test_it_survives_saving_joining_and_pruning(tmp_path):
    parts = [ftree.build_forest(X, AMOUNT, 15, seed=seed).trees for seed in (4, 9)]
    forest = Forest([ftree.prune_cost_complexity(tree, 0.02) for tree in sum(parts, ())])
    ftree.save(forest, tmp_path / "forest.json")
    answers = ftree.oob_predict(ftree.load(tmp_path / "forest.json"), X, AMOUNT)
    np.testing.assert_allclose(answers, by_definition(forest, ftree.predict))


def test_rows_that_were_not_trained_on_keep_their_place_and_get_every_tree():
    weights = np.arange(200) % 3
    data = {"kind": np.where(X[:, 1] > 0, "a", "b"), "x": X[:, 0], "y": AMOUNT, "w": weights}
    forest = ftree.build_forest(data, "y", 25, weights="w")
    answers = ftree.oob_predict(forest, data)
    np.testing.assert_allclose(answers[::3], ftree.predict(forest, data)[::3])
    misses = np.average(np.abs(answers - AMOUNT), weights=weights)
    assert ftree.oob_score(forest, data, weights="w")["mae"] == pytest.approx(misses)
    with pytest.raises(FtreeError, match="same target and weights"):
        ftree.oob_score(forest, data, weights=False)


@pytest.mark.parametrize(
    "other",
    [(X[::-1], AMOUNT[::-1]), (X[:-1], AMOUNT[:-1]), (X, -AMOUNT), (X + 1, AMOUNT)],
    ids=["order", "fewer", "target", "features"],
)
def test_other_rows_are_refused(other):
    with pytest.raises(FtreeError, match="not the rows"):
        ftree.oob_score(ftree.build_forest(X, AMOUNT, 2), *other)


def test_a_row_in_every_bag_has_no_answer():
    forest = ftree.build_forest(X, SIDE, 2)
    always = np.logical_and(*(row_counts(tree.bag, 200) for tree in forest.trees))
    with pytest.warns(FtreeWarning, match=f"drew {always.sum()} of the 200 rows"):
        labels, scores = ftree.oob_predict(forest, X, SIDE), ftree.oob_score(forest, X, SIDE)
    assert [label is None for label in labels] == list(always)
    assert scores["accuracy"] == np.mean((labels == SIDE)[~always])


def test_models_with_no_rows_out_of_bag_are_refused():
    tree = ftree.build(X, SIDE)
    for model in (tree, Forest([tree])):
        with pytest.raises(FtreeError, match="Only a forest from build_forest"):
            ftree.oob_score(model, X, SIDE)
    with pytest.raises(FtreeError, match="Every tree drew every row"):
        ftree.oob_score(ftree.build_forest(X, SIDE, 2, bootstrap=False), X, SIDE)
