import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import ensemble
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier

import ftree
from ftree.data.read import read_like
from ftree.sklearn import TreeClassifier, from_sklearn


def numbers(seed=0, n=300):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 4)) * [1, 1e-3, 1e6, 1]
    signal = X[:, 0] + 1e3 * X[:, 1] + rng.normal(size=n)
    X[(signal > 1) & (rng.random(n) < 0.7), 3] = np.nan
    X[rng.random(n) < 0.1, 0] = np.nan
    return X, signal


def around_thresholds(estimator, X):
    """Rows that sit on each threshold, and on each side of where float32 rounds the other way."""
    rows = []
    for tree in getattr(estimator, "estimators_", [estimator]):
        passes = tree.decision_path(X).toarray().argmax(axis=0)
        for node in np.flatnonzero((tree.tree_.feature >= 0) & np.isfinite(tree.tree_.threshold)):
            near = np.float32(tree.tree_.threshold[node])
            sides = np.nextafter(near, np.float32([-np.inf, np.inf]))
            ties = (sides.astype(float) + float(near)) / 2
            for cell in (
                near,
                *sides,
                *ties,
                *np.nextafter(ties, -np.inf),
                *np.nextafter(ties, np.inf),
            ):
                rows.append(X[passes[node]].copy())
                rows[-1][tree.tree_.feature[node]] = cell
    return np.array(rows)


def assert_same_answers(estimator, model, X):
    assert np.array_equal(ftree.predict(model, X), estimator.predict(X))
    if model.classes:
        np.testing.assert_equal(ftree.predict_proba(model, X), estimator.predict_proba(X))


@pytest.mark.parametrize(
    ("estimator", "label"),
    [
        (DecisionTreeClassifier(), lambda y: np.where(y > 0, "up", "down")),
        (DecisionTreeClassifier(max_leaf_nodes=9, class_weight="balanced"), lambda y: y > 1),
        (
            DecisionTreeClassifier(criterion="log_loss", max_depth=4),
            lambda y: np.c_[y > 0, y // 2].astype(int),
        ),
        (ExtraTreeClassifier(), lambda y: (y // 1).astype(int)),
        (DecisionTreeRegressor(max_depth=6), lambda y: y),
        (DecisionTreeRegressor(criterion="absolute_error", max_depth=3), lambda y: np.c_[y, -y]),
        (DecisionTreeRegressor(criterion="poisson", ccp_alpha=0.01), np.abs),
        (ensemble.RandomForestClassifier(4), lambda y: np.where(y > 0, "up", "down")),
        (ensemble.ExtraTreesRegressor(3, max_depth=5), lambda y: y),
    ],
    ids=lambda each: type(each).__name__,
)
def test_predictions_are_the_same_even_on_the_thresholds(estimator, label, tmp_path):
    X, signal = numbers()
    estimator.set_params(random_state=0).fit(X, label(signal))
    model = from_sklearn(estimator)
    assert_same_answers(
        estimator, model, np.vstack([X, numbers(1)[0], around_thresholds(estimator, X)])
    )
    ftree.save(model, tmp_path / "model.json")
    assert ftree.load(tmp_path / "model.json") == model


def test_a_split_on_being_missing_reads_as_one():
    fitted = DecisionTreeClassifier().fit([[7], [np.nan], [7], [np.nan]], list("abab"))
    root = from_sklearn(fitted, ["x"]).root
    assert root.split == ftree.IsMissing("x")
    assert [child.prediction for child in root.children] == ["b", "a"]


def test_constrained_rates_are_kept():
    X, signal = numbers()
    X = np.nan_to_num(X)
    fitted = DecisionTreeClassifier(monotonic_cst=[1, -1, 0, 0], random_state=0).fit(X, signal > 0)
    tree = from_sklearn(fitted)
    assert_same_answers(fitted, tree, X)
    assert tree.objective.monotonic == (("x0", 1), ("x1", -1))
    assert ftree.Tree(tree.root, tree.target, tree.classes, tree.features, tree.objective) == tree


def test_a_converted_tree_has_its_names_and_counts_and_prunes_alike():
    X, signal = numbers()
    frame, y = pd.DataFrame(X, columns=list("abcd")), signal > 0
    tree = from_sklearn(DecisionTreeClassifier(random_state=0).fit(frame, y), target="rises")
    assert (tree.target, [each.name for each in tree.features]) == ("rises", list("abcd"))
    assert tree.root.stats.counts == (sum(~y), sum(y))
    pruned = DecisionTreeClassifier(random_state=0, ccp_alpha=0.0071).fit(frame, y)
    assert_same_answers(pruned, ftree.prune_cost_complexity(tree, 0.0071), frame)


@pytest.mark.filterwarnings(
    "ignore:X does not have valid feature names"
)  # from within their forest
@pytest.mark.parametrize("blank", [np.nan, None])
@pytest.mark.parametrize(
    "kind", [DecisionTreeRegressor, ensemble.RandomForestRegressor, ensemble.ExtraTreesRegressor]
)
def test_categories_blanks_and_unseen_levels_go_the_same_way(kind, blank):
    rng = np.random.default_rng(0)

    def table(n_levels):
        levels = np.array([*(f"town {at}" for at in range(n_levels)), *[blank] * 5], object)
        towns = pd.Series(rng.choice(levels, 300), dtype=object)
        return pd.DataFrame({"size": rng.normal(size=300), "town": towns})

    estimator = kind(categorical_features=["town"], random_state=0)
    vars(estimator).update(n_estimators=3)
    estimator.fit(table(40), rng.normal(size=300))
    with pytest.warns(ftree.FtreeWarning, match="unseen category"):
        assert_same_answers(estimator, from_sklearn(estimator), table(50))


def test_an_estimator_of_ours_gives_its_model():
    estimator = TreeClassifier().fit([[0], [1]], [0, 1])
    assert from_sklearn(estimator) is estimator.model_


def test_what_cannot_be_converted_is_refused():
    with pytest.raises(ftree.FtreeError, match="not GradientBoostingClassifier"):
        from_sklearn(ensemble.GradientBoostingClassifier())
    with pytest.raises(ftree.FtreeError, match="not fitted"):
        from_sklearn(DecisionTreeClassifier())
    with pytest.raises(ftree.FtreeError, match="needs 2 different names"):
        from_sklearn(DecisionTreeClassifier().fit([[0, 1]], [0]), ["a", "a"])


@pytest.mark.parametrize("dtype", ["datetime64[ns]", "timedelta64[ns]", "datetime64[D]"])
def test_temporal_classes_are_refused(dtype):
    fitted = DecisionTreeClassifier().fit([[0], [1]], np.array([1, 2]).astype(dtype))
    with pytest.raises(ftree.FtreeError, match="Fit on it as text"):
        from_sklearn(fitted)


def test_durations_are_refused_because_their_unit_is_unknown(tmp_path):
    frame = pd.DataFrame({"wait": pd.to_timedelta(range(1, 5), unit="D")})
    fitted = DecisionTreeClassifier().fit(frame, list("abab"))
    ftree.save(from_sklearn(fitted), tmp_path / "model.json")
    tree = ftree.load(tmp_path / "model.json")
    frame.to_parquet(tmp_path / "rows.parquet")
    for data in (frame, frame.astype(object), frame.astype("category"), pl.from_pandas(frame)):
        with pytest.raises(ftree.FtreeError, match="holds durations"):
            ftree.predict(tree, data)
    with pytest.raises(ftree.FtreeError, match="holds durations"):
        ftree.predict_one(tree, frame.iloc[0].to_dict())
    with pytest.raises(ftree.FtreeError, match="holds durations"):
        ftree.predict(tree, ftree.read_table(tmp_path / "rows.parquet"))
    with pytest.raises(ftree.FtreeError, match="holds durations"):
        read_like(tmp_path / "rows.parquet", tree.features)
    assert ftree.predict(tree, frame.astype("int64")).tolist() == list("abab")
