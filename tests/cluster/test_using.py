import dask.dataframe as dd
import numpy as np
import pytest

import ftree
from ftree.cluster import scores

USUAL = {"features": ["size", "count", "town", "day"], "max_depth": 4}


def assert_same(found, expected):
    assert dict(found) == pytest.approx(dict(expected), rel=1e-9, nan_ok=True)
    assert list(found) == list(expected)
    for name in ("rows", "classes", "positive_class"):
        assert getattr(found, name) == getattr(expected, name)
    np.testing.assert_allclose(found.confusion, expected.confusion)
    for pair in zip(found.outputs, expected.outputs, strict=True):
        assert_same(*pair)


@pytest.mark.parametrize(
    ("grow", "target", "options", "scoring"),
    [
        (ftree.build, "label", {"costs": {"yes": {"no": 3}}}, {"positive_class": "no"}),
        (ftree.build, ["label", "grade"], {}, {"weights": "weight"}),
        (ftree.build, "amount", {}, {"weights": "weight"}),
        (ftree.build, "amount", {"max_depth": 0}, {"target": "share"}),
        (ftree.build_forest, "grade", {"n_trees": 3, "task": "classification"}, {}),
    ],
)
@pytest.mark.filterwarnings("ignore:.*not a class of the model")
def test_evaluate(rows, in_parts, grow, target, options, scoring):
    model = grow(rows[rows["grade"] < 30], target, **USUAL | options)  # one class stays unseen
    parts = in_parts(rows.sort_values("label"))
    assert_same(ftree.evaluate(model, parts, **scoring), ftree.evaluate(model, rows, **scoring))


def test_too_many_probabilities_are_rounded(rows, monkeypatch):
    monkeypatch.setattr(scores, "_MOST_RANKS", 256)
    model = ftree.build_forest(rows, "label", 5, **USUAL)
    table = ftree.Table(ftree.split_rows(rows)[0].columns)
    halves = (table.take(slice(100)), table.take(slice(100, None)))
    (whole,) = scores.pooled([scores.scored(model, each, ["label"], None) for each in halves])
    assert len(whole.ranks[0].beliefs) <= 257
    assert whole.scores.auc == pytest.approx(ftree.evaluate(model, table).auc, abs=1e-3)


@pytest.mark.parametrize("target", ["label", "amount", ["label", "grade"]])
def test_predict_is_lazy_and_keeps_the_index(rows, in_parts, target):
    rows = rows.set_index(rows.index * 2)
    tree = ftree.build(rows, target, **USUAL)
    answers = ftree.predict(tree, in_parts(rows))
    assert isinstance(answers, dd.Series | dd.DataFrame)
    found = answers.compute()
    assert found.to_numpy().tolist() == ftree.predict(tree, rows).tolist()
    assert found.index.equals(rows.index)


def test_predict_proba_has_a_column_for_each_class(rows, in_parts):
    forest = ftree.build_forest(rows, "label", 2, **USUAL)
    rates = ftree.predict_proba(forest, in_parts(rows)).compute()
    assert list(rates) == ["no", "yes"]
    np.testing.assert_array_equal(rates, ftree.predict_proba(forest, rows))
    tree = ftree.build(rows, ["label", "grade"], **USUAL)
    _, grades = ftree.predict_proba(tree, in_parts(rows))
    np.testing.assert_array_equal(grades.compute(), ftree.predict_proba(tree, rows)[1])
