import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectFromModel
from sklearn.metrics import mean_absolute_error

import ftree
from ftree.sklearn import ForestClassifier, ForestRegressor

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 12))
AMOUNT = 2 * X[:, 10] + X[:, 2] + RNG.normal(size=200) / 2
SIDE = np.where(AMOUNT > 0, "up", "down")


@pytest.mark.parametrize(("kind", "y"), [(ForestClassifier, SIDE), (ForestRegressor, AMOUNT)])
def test_the_model_is_the_one_that_build_forest_grows_on_any_number_of_jobs(kind, y):
    max_features = "sqrt" if kind is ForestClassifier else "all"  # scikit-learn's defaults
    expected = ftree.build_forest(X, y, 4, seed=3, max_features=max_features)
    for n_jobs in (None, 2, -1):
        assert kind(4, random_state=3, n_jobs=n_jobs).fit(X, y).model_ == expected
    assert kind(4).fit(X, y).model_ != kind(4).fit(X, y).model_


def test_no_max_features_means_all_of_them():
    forest = ForestClassifier(2, max_features=None, random_state=0).fit(X, SIDE)
    assert forest.model_ == ftree.build_forest(X, SIDE, 2, max_features="all")


def test_warm_start_adds_the_trees_that_one_fit_would_have():
    forest = ForestRegressor(2, warm_start=True, random_state=1).fit(X, AMOUNT)
    first = forest.model_.trees[0]
    forest.set_params(n_estimators=5).fit(X, AMOUNT)
    assert forest.model_.trees[0] is first
    assert forest.model_ == ForestRegressor(5, random_state=1).fit(X, AMOUNT).model_
    with pytest.warns(UserWarning, match="does not fit new trees"):
        forest.fit(X, AMOUNT)
    with pytest.raises(ValueError, match="must be 5 or more"):
        forest.set_params(n_estimators=3).fit(X, AMOUNT)


def test_out_of_bag_attributes():
    forest = ForestClassifier(25, oob_score=True, random_state=0).fit(X, SIDE)
    assert forest.oob_score_ == ftree.oob_score(forest.model_, X, SIDE)["accuracy"]
    assert forest.oob_decision_function_.shape == (200, 2)
    assert not hasattr(forest.set_params(oob_score=False).fit(X, SIDE), "oob_score_")

    forest = ForestRegressor(25, oob_score=mean_absolute_error, random_state=0, ccp_alpha=0.05)
    forest.fit(X, AMOUNT, sample_weight=np.arange(200) % 3)
    assert forest.oob_score_ == pytest.approx(np.abs(forest.oob_prediction_ - AMOUNT).mean())
    with pytest.raises(ValueError, match="need bootstrap"):
        forest.set_params(bootstrap=False).fit(X, AMOUNT)


@pytest.mark.parametrize(("max_samples", "draws"), [(None, 100), (30, 30), (0.5, 50), (1.5, 150)])
def test_the_rows_that_each_tree_drew(max_samples, draws):
    forest = ForestRegressor(2, max_samples=max_samples).fit(X, AMOUNT, np.arange(200) % 2)
    for tree, rows in zip(forest, forest.estimators_samples_, strict=True):
        assert len(rows) == draws
        assert tree.tree_.value[0, 0, 0] == pytest.approx(AMOUNT[rows].mean())


def test_the_forest_agrees_with_its_members():
    frame = pd.DataFrame(X).add_prefix("c").assign(kind=["a", None, "b", "c"] * 50)
    forest = ForestClassifier(3, random_state=0).fit(frame, SIDE)
    rates = np.mean([tree.predict_proba(frame) for tree in forest.estimators_], axis=0)
    np.testing.assert_allclose(forest.predict_proba(frame), rates)
    paths, starts = forest.decision_path(frame)
    for at, tree in enumerate(forest):
        np.testing.assert_array_equal(forest.apply(frame)[:, at], tree.apply(frame))
        assert not (paths[:, starts[at] : starts[at + 1]] != tree.decision_path(frame)).nnz


def test_importances_and_structure_follow_the_order_of_the_columns():
    forest = ForestRegressor(10, random_state=0).fit(X, AMOUNT)
    chosen = SelectFromModel(forest, prefit=True, max_features=2, threshold=0)
    assert list(chosen.get_support(indices=True)) == [2, 10]
    assert forest[0].tree_.feature[0] == 10


@pytest.mark.parametrize("class_weight", ["balanced", "balanced_subsample", {True: 6}])
def test_class_weights_move_the_probabilities_as_in_scikit_learn(class_weight):
    def mean_rate(kind):
        forest = kind(30, class_weight=class_weight, max_depth=1, random_state=0)
        return forest.fit(X[:, :2], AMOUNT > 2.5).predict_proba(X[:, :2])[:, 1].mean()

    assert mean_rate(ForestClassifier) == pytest.approx(mean_rate(RandomForestClassifier), abs=0.05)
