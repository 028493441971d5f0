import numpy as np
import polars as pl
import pytest

import ftree
from ftree import FtreeError, FtreeWarning


def make_loans():
    """3% are bad, more often as x rises, but never mostly."""
    random = np.random.default_rng(0)
    x = random.random(3000)
    return {"x": x, "y": np.where(random.random(3000) < 0.09 * x**2, "bad", "good")}


def run_loans(tmp_path, **keys):
    pl.DataFrame(make_loans()).write_csv(tmp_path / "loans.csv")
    with pytest.warns(FtreeWarning, match="never predicts label 'bad'"):
        dataset = {"path": tmp_path / "loans.csv", "target": "y"}
        return ftree.run({"dataset": dataset, "min_samples_leaf": 100, **keys})


@pytest.mark.parametrize(
    ("common", "rare", "expected"),
    [
        (1, 0, 1),
        (1, -1, 1),
        (True, False, True),
        ("Yes", "No", "Yes"),
        ("Y", "n", "Y"),
        ("good", "bad", "bad"),
        ("ham", "spam", "spam"),
        (2, 1, 1),
    ],
)
def test_the_default_is_the_conventional_class_or_the_rarer(common, rare, expected):
    tree = ftree.build({"x": [1, 2, 3]}, [common, common, rare])
    assert tree.positive_class == expected


def test_the_model_stores_it_and_the_scores_name_it(tmp_path):
    data = make_loans()
    tree = ftree.fit(data, "y", min_samples_leaf=100)
    with pytest.warns(FtreeWarning, match="positive class 'bad' is never predicted"):
        scores = ftree.evaluate(tree, data)
    assert (scores.recall, scores.positive_class) == (0, "bad")
    assert "positive_class='bad'" in repr(scores)
    ftree.save(ftree.fit(data, "y", max_depth=1, positive_class="good"), tmp_path / "model.json")
    assert ftree.evaluate(ftree.load(tmp_path / "model.json"), data).recall == 1


def test_a_tree_without_counts_takes_the_rarer_of_the_scored_classes():
    tree = ftree.Tree(ftree.Leaf("good"), "y", classes=["bad", "good"])
    with pytest.warns(FtreeWarning, match="never predicted"):
        assert ftree.evaluate(tree, make_loans()).recall == 0


def test_a_run_scores_every_fold_for_one_class(tmp_path):
    result = run_loans(tmp_path, evaluation={"folds": 3})
    assert (result.spec.positive_class, result.scores["recall"]) == ("bad", 0)


def test_a_constraint_follows_the_positive_class(tmp_path):
    result = run_loans(tmp_path, positive_class="bad", monotonic_cst={"x": 1})
    probabilities = ftree.predict_proba(result.model, {"x": np.linspace(0, 1, 50)})[:, 0]
    assert probabilities[0] < probabilities[-1]
    assert (np.diff(probabilities) >= 0).all()
    assert "The probability of y = bad never falls as x rises." in result.method


@pytest.mark.parametrize("function", [ftree.build, ftree.fit, ftree.build_forest])
def test_a_constraint_never_reverses_silently(function):
    with pytest.raises(FtreeError, match="Set positive_class"):
        function(make_loans(), "y", monotonic_cst={"x": 1})


def test_importance_sees_a_column_that_ranks_a_rare_class():
    train, test = ftree.split_rows(make_loans(), 0.5, target="y")
    tree = ftree.build(train, "y", max_depth=1, min_samples_leaf=200)
    assert ftree.importance(tree, test)["x"] > 0
    assert ftree.importance(tree, test, metric="accuracy")["x"] == 0


def test_each_of_several_targets_has_its_own():
    data = {"x": [1, 2, 3], "y": list("abb"), "z": list("aab")}
    assert ftree.build(data, ["y", "z"]).positive_class == ("a", "b")
    assert ftree.build(data, ["y", "z"], positive_class={"y": "b"}).positive_class == ("b", "b")
