import math
import pickle

import numpy as np
import pytest
from sklearn import metrics

import ftree


def noisy(n_classes, seed, n=400):
    random = np.random.default_rng(seed)
    x = random.normal(size=n)
    y = np.digitize(x + random.normal(size=n), np.linspace(-1, 1, n_classes + 1)[1:-1])
    return {"x": x, "y": np.array([-1, 7, 10, 12])[y], "w": random.uniform(0.1, 3, n)}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_class_scores_are_scikit_learns(n_classes, weighted):
    tree, test = (
        ftree.build(noisy(n_classes, 0), "y", criterion="gini", max_depth=5),
        noisy(n_classes, 1),
    )
    y, labels, rates = test["y"], ftree.predict(tree, test), ftree.predict_proba(tree, test)
    by = {"sample_weight": test["w"] if weighted else None}
    mean = {"pos_label": 7} if n_classes == 2 else {"average": "macro"}
    belief = rates[:, 1] if n_classes == 2 else rates
    scores = ftree.evaluate(tree, test, weights="w" if weighted else None)
    assert dict(scores) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(y, labels, **by),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, labels, **by),
            "precision": metrics.precision_score(y, labels, **mean, **by),
            "recall": metrics.recall_score(y, labels, **mean, **by),
            "f1": metrics.f1_score(y, labels, **mean, **by),
            "auc": metrics.roc_auc_score(y, belief, multi_class="ovr", **by),
            "log_loss": metrics.log_loss(y, rates, **by),
            "brier": metrics.brier_score_loss(y, belief, **by),
        }
    )
    assert np.allclose(scores.confusion, metrics.confusion_matrix(y, labels, **by))


@pytest.mark.parametrize("weighted", [False, True])
def test_scores_of_several_numbers_are_scikit_learns(weighted):
    train, test = noisy(4, 0), noisy(4, 1)
    tree = ftree.build(train, ["y", "w"], task="regression", max_depth=3)
    y, predicted = np.column_stack([test["y"], test["w"]]), ftree.predict(tree, test)
    weights = np.abs(test["x"]) if weighted else None
    scores = ftree.evaluate(tree, test, weights=weights)
    oracles = (metrics.root_mean_squared_error, metrics.mean_absolute_error, metrics.r2_score)
    for name, oracle in zip(("rmse", "mae", "r2"), oracles, strict=True):
        each = oracle(y, predicted, sample_weight=weights, multioutput="raw_values")
        assert [output[name] for output in scores.outputs] == pytest.approx(each)
        assert scores[name] == pytest.approx(each.mean())


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_positive_class_can_be_named(n_classes):
    tree, test = (
        ftree.build(noisy(n_classes, 0), "y", criterion="gini", max_depth=3),
        noisy(n_classes, 1),
    )
    scores = ftree.evaluate(tree, test, positive_class=-1)
    actual, said = test["y"] == -1, ftree.predict(tree, test) == -1
    assert scores.positive_class == -1
    assert scores.f1 == pytest.approx(metrics.f1_score(actual, said))
    belief = ftree.predict_proba(tree, test)[:, 0]
    assert scores.auc == pytest.approx(metrics.roc_auc_score(actual, belief))
    with pytest.raises(ftree.FtreeError, match="not a class"):
        ftree.evaluate(tree, test, positive_class="yes")


TRAIN = {"x": [1, 2, 3, 4], "y": list("aabb")}


def test_cost_is_the_mean_price_of_the_mistakes():
    tree = ftree.build(TRAIN, "y", costs={"b": {"a": 10}})
    assert ftree.evaluate(tree, {"x": [1, 1, 4, 4], "y": list("abab")}).cost == 11 / 4
    assert "cost" not in ftree.evaluate(ftree.build(TRAIN, "y"), TRAIN)


def test_an_unseen_label_is_a_mistake():
    with pytest.warns(ftree.FtreeWarning, match="not a class of the model"):
        scores = ftree.evaluate(ftree.build(TRAIN, "y"), {"x": [1, 4, 4, 4]}, target=list("abbc"))
    assert (scores.accuracy, scores.precision) == (0.75, pytest.approx(2 / 3))
    assert scores.confusion == ((1, 0), (0, 2), (0, 1))


def test_what_the_rows_cannot_define_is_nan():
    scores = ftree.evaluate(ftree.build(TRAIN, "y"), {"x": [1, 2], "y": ["a", "a"]})
    assert scores.accuracy == 1
    assert math.isnan(scores.auc) and math.isnan(scores.recall)
    flat = {"x": [1, 2, 3], "y": [0.1] * 3}
    assert math.isnan(ftree.evaluate(ftree.build(flat, "y", task="regression"), flat).r2)


def test_rows_with_no_label_are_left_out():
    with pytest.warns(ftree.FtreeWarning, match="1 of 3"):
        scores = ftree.evaluate(ftree.build(TRAIN, "y"), {"x": [1, 1, 4], "y": ["a", None, "b"]})
    assert (scores.rows, scores.accuracy) == (2, 1)


def test_scores_are_a_value():
    scores = ftree.evaluate(ftree.build(TRAIN, "y"), TRAIN)
    assert pickle.loads(pickle.dumps(scores)) == scores
    with pytest.raises(AttributeError, match="Did you mean 'accuracy'"):
        scores.acuracy  # noqa: B018
