"""The tree estimators beside scikit-learn's, on data where no two splits tie."""

import inspect

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    BaggingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import ftree
from ftree.sklearn import ForestClassifier, ForestRegressor, TreeClassifier, TreeRegressor, inputs

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 4)).astype(np.float32)
AMOUNT = 2 * X[:, 0] + X[:, 1] * X[:, 2] + RNG.normal(size=400)
GRADE = np.array(["a", "b", "c"])[np.digitize(AMOUNT, [-1, 2])]
WEIGHTS = RNG.uniform(0.5, 3, 400)


def customers(library):
    columns = {
        "plan": ["gold", "basic", None, "trial"] * 25,
        "age": [None if at % 7 == 0 else 20.0 + at for at in range(100)],
    }
    return library.DataFrame(columns), np.array([0, 1, 1, 0] * 25)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (TreeClassifier, DecisionTreeClassifier),
        (TreeRegressor, DecisionTreeRegressor),
        (ForestClassifier, RandomForestClassifier),
        (ForestRegressor, RandomForestRegressor),
    ],
)
def test_every_parameter_and_method_of_scikit_learns_is_there(ours, theirs):
    assert theirs().get_params().items() <= ours().get_params().items()
    assert {name for name in dir(theirs) if name[0] != "_"} <= set(dir(ours))
    assert ours._parameter_constraints.keys() == inspect.signature(ours).parameters.keys()


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize(
    "parameters",
    [
        {"max_depth": 2},
        {"min_samples_leaf": 0.11},
        {"min_samples_split": 0.3},
        {"min_weight_fraction_leaf": 0.13},
        {"min_impurity_decrease": 0.03},
        {"max_leaf_nodes": 5},
        {"ccp_alpha": 0.025},
        {"max_depth": 2, "criterion": "log_loss", "class_weight": "balanced"},
        {"max_depth": 2, "class_weight": {"c": 5}},
    ],
    ids=str,
)
def test_parameters_mean_what_they_do_in_scikit_learn(parameters, weights):
    ours = TreeClassifier(**parameters).fit(X, GRADE, weights)
    theirs = DecisionTreeClassifier(**parameters, random_state=0).fit(X, GRADE, weights)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X))
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X), strict=True)
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_)


@pytest.mark.parametrize(
    ("ours", "theirs", "y"),
    [
        (TreeRegressor, DecisionTreeRegressor, AMOUNT),
        (TreeRegressor, DecisionTreeRegressor, np.c_[AMOUNT, X[:, 3]]),
        (
            TreeClassifier,
            DecisionTreeClassifier,
            np.c_[AMOUNT > 0, np.digitize(X[:, 3] + AMOUNT, [0, 1])],
        ),
    ],
)
def test_the_fitted_structure_reads_as_scikit_learns(ours, theirs, y):
    limits = {"max_depth": 3, "min_samples_split": 90}
    ours, theirs = ours(**limits).fit(X, y), theirs(**limits).fit(X, y)
    for name in ours.tree_.keys() - {"missing_go_to_left"}:
        np.testing.assert_allclose(
            ours.tree_[name], getattr(theirs.tree_, name), 1e-6, err_msg=name
        )
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X))
    np.testing.assert_array_equal(ours.apply(X), theirs.apply(X))
    np.testing.assert_array_equal(
        ours.decision_path(X).toarray(), theirs.decision_path(X).toarray()
    )
    assert (ours.get_depth(), ours.get_n_leaves()) == (theirs.get_depth(), theirs.get_n_leaves())
    path = ours.cost_complexity_pruning_path(X, y)
    for name, values in theirs.cost_complexity_pruning_path(X, y).items():
        np.testing.assert_allclose(path[name], values)


def test_the_model_is_the_one_that_the_functions_grow():
    assert TreeClassifier().fit(X, GRADE).model_ == ftree.build(X, GRADE)
    drawn = TreeRegressor(max_features=2, random_state=5).fit(X, AMOUNT)
    assert drawn.model_ == ftree.build(X, AMOUNT, max_features=2, seed=5)
    pruned = TreeClassifier(pruning="cost_complexity", random_state=0).fit(X, GRADE)
    assert pruned.model_ == ftree.fit(X, GRADE, criterion="gini", shrinkage=0)


def test_constraints_go_by_position_or_by_name():
    falling = TreeRegressor(monotonic_cst=[-1, 0, 0, 0]).fit(X, AMOUNT)
    assert (falling.predict(X + np.float32([1, 0, 0, 0])) <= falling.predict(X)).all()
    assert TreeRegressor(monotonic_cst={"x0": -1}).fit(X, AMOUNT).model_ == falling.model_
    with pytest.raises(ValueError, match="2 entries, but X has 4"):
        TreeRegressor(monotonic_cst=[1, 0]).fit(X, AMOUNT)


@pytest.mark.parametrize("library", [pd, pl])
def test_a_raw_frame_with_text_and_blanks(library):
    frame, y = customers(library)
    estimator = TreeClassifier().fit(frame, y)
    assert estimator.model_.root.split.feature == "plan"
    assert list(estimator.feature_names_in_) == ["plan", "age"]
    assert cross_val_score(estimator, frame, y).min() == 1
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        assert list(estimator.predict([["basic", 30], ["gold", None]])) == [1, 0]


def test_columns_without_names_go_by_position():
    estimator = TreeRegressor().fit(pd.DataFrame(X, columns=[3, 2, 1, 0]), AMOUNT)
    np.testing.assert_allclose(estimator.predict(X), AMOUNT)
    with pytest.warns(UserWarning, match="fitted without feature names"):
        named = pd.DataFrame(X, columns=["x3", "x2", "x1", "x0"])
        np.testing.assert_allclose(estimator.predict(named), AMOUNT)


def test_the_target_keeps_its_name_unless_a_column_has_it():
    frame = pd.DataFrame({"size": [1, 2]})
    assert TreeClassifier().fit(frame, pd.Series([0, 1], name="sold")).model_.target == "sold"
    assert TreeRegressor().fit(frame, frame["size"]).model_.target == "size_"


@pytest.mark.parametrize("chosen", [[0], ["x0"], [True, False]])
def test_numbers_named_as_categories(chosen):
    codes = np.c_[np.arange(12) % 4, np.zeros(12)]
    estimator = TreeClassifier(categorical_features=chosen, max_depth=1).fit(codes, codes[:, 0] % 2)
    assert estimator.score(codes, codes[:, 0] % 2) == 1


@pytest.mark.parametrize(
    "y",
    [
        np.array([10, -1, 7], np.int8),
        np.array([2.0, 0.0, 1.0], np.float32),
        np.array(["2024-03-01", "2021-01-01", "2022-01-01"], "M8[D]"),
        np.array(["oak", "ash", "elm"], object),
        pd.Series(
            pd.Categorical(["oak", "ash", "elm"], ["oak", "fir", "elm", "ash"], ordered=True)
        ),
    ],
    ids=lambda y: str(y.dtype),
)
def test_classes_come_back_in_their_own_type_and_sorted(y):
    estimator = TreeClassifier().fit([[0], [1], [2]], y)
    np.testing.assert_array_equal(estimator.classes_, np.unique(np.asarray(y)), strict=True)
    np.testing.assert_array_equal(estimator.predict([[0], [1], [2]]), np.asarray(y), strict=True)


def test_a_class_of_no_weight_keeps_its_column():
    estimator = TreeClassifier().fit([[0], [1], [2]], ["a", "b", "c"], [1, 0, 1])
    assert estimator.predict_proba([[0], [2]]).tolist() == [[1, 0, 0], [0, 0, 1]]
    assert list(estimator.predict([[0], [2]])) == ["a", "c"]


def test_sparse_input_works_up_to_a_limit(monkeypatch):
    thin = sparse.csr_array(X * (X > 1))
    dense = TreeClassifier().fit(thin.toarray(), GRADE)
    assert TreeClassifier().fit(thin, GRADE).model_ == dense.model_
    monkeypatch.setattr(inputs, "MAX_SPARSE_CELLS", 100)
    with pytest.raises(ValueError, match="sparse input dense, up to 100 cells"):
        TreeClassifier().fit(thin, GRADE)


def test_in_a_pipeline_and_a_parallel_search():
    pipeline = make_pipeline(StandardScaler(), TreeClassifier())
    grid = {"treeclassifier__min_samples_leaf": [300, 20]}
    search = GridSearchCV(pipeline, grid, n_jobs=2).fit(X, GRADE)
    assert ftree.depth(search.best_estimator_[-1].model_) > 1
    frame, y = customers(pd)
    assert make_pipeline(OneHotEncoder(), TreeClassifier()).fit(frame, y).score(frame, y) == 1


def test_as_the_base_of_scikit_learns_ensembles():
    def boosted(base):
        return AdaBoostClassifier(base(max_depth=1), n_estimators=10, random_state=0).fit(X, GRADE)

    def bagged(kind, base, y):
        return kind(base(max_depth=1), n_estimators=5, random_state=0).fit(X, y)

    ours, theirs = boosted(TreeClassifier), boosted(DecisionTreeClassifier)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X))
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_)
    np.testing.assert_allclose(
        bagged(BaggingRegressor, TreeRegressor, AMOUNT).predict(X),
        bagged(BaggingRegressor, DecisionTreeRegressor, AMOUNT).predict(X),
    )
    np.testing.assert_allclose(
        bagged(BaggingClassifier, TreeClassifier, GRADE).predict_proba(X),
        bagged(BaggingClassifier, DecisionTreeClassifier, GRADE).predict_proba(X),
    )


@pytest.mark.parametrize(
    "estimator", [TreeClassifier(), ForestClassifier(2, bootstrap=False)], ids=repr
)
@pytest.mark.parametrize("convert", [list, np.array, pd.DataFrame])
@pytest.mark.parametrize(
    "categories", [["01", "1", "2"], ["1.1", "1.10", "1e1"], [2**53, 2**53 + 1, None]]
)
def test_categories_that_are_equal_as_floats_stay_distinct(estimator, convert, categories):
    X = [[category] for category in categories]
    X = pd.DataFrame(X, dtype=object) if convert is pd.DataFrame else convert(X)
    estimator.set_params(categorical_features=[0]).fit(X, [0, 1, 0])
    assert estimator.predict(X).tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    "values",
    [
        ["01", "02", "03"],
        [np.timedelta64(days, "D") for days in (1, 2, 3)],
        [np.datetime64(days, "D") for days in (1, 2, 3)],
    ],
)
def test_an_object_array_is_converted_alike_in_fit_and_predict(values):
    X = np.array([[value] for value in values], object)
    assert TreeClassifier().fit(X, [0, 1, 0]).predict(X).tolist() == [0, 1, 0]


@pytest.mark.parametrize("estimator", [TreeClassifier(), ForestClassifier(3)], ids=repr)
def test_a_failed_fit_leaves_the_estimator_unchanged(estimator):
    invalid_arguments = (pd.DataFrame({"p": [0, 1], "q": [1, 0]}), ["x", "y"], [1.0, np.nan])
    with pytest.raises(ValueError, match="NaN"):
        estimator.fit(*invalid_arguments)
    assert vars(estimator) == estimator.get_params()

    X, y = [[0], [1]] * 10, ["a", "b"] * 10
    estimator.fit(X, y)
    with pytest.raises(ValueError, match="NaN"):
        estimator.fit(*invalid_arguments)
    assert estimator.predict(X).tolist() == y


@pytest.mark.parametrize(
    "estimator", [TreeRegressor(pruning="cost_complexity"), ForestRegressor(3)], ids=repr
)
def test_id_columns_and_outlying_targets_are_used_as_given(estimator):
    X = pd.DataFrame({"customer_id": np.arange(200), "size": np.arange(200) % 3})
    y = np.where(X["customer_id"] < 10, -999.0, 3 + X["customer_id"] / 100)
    assert estimator.fit(X, y).feature_importances_[0] > 0.9


def test_the_model_of_an_estimator_refuses_an_array_of_another_width():
    model = TreeClassifier().fit(np.eye(2), [0, 1]).model_
    with pytest.raises(ftree.FtreeError, match=r"has 3 columns.* trained on 2"):
        ftree.predict(model, np.eye(3))
