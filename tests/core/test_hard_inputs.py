"""Inputs that break other tree libraries."""

import copy
import pickle
from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest

import ftree
from ftree import FtreeError, FtreeWarning, IsMissing, Leaf, Subset, Threshold
from tests.marks import ignore_leak_warnings, ignore_unseen_warnings

INF, NEXT = np.inf, np.nextafter
FOR_NUMBERS = ["squared_error", "absolute_error", "poisson"]
GROWERS = [ftree.build, ftree.fit, lambda *given, **named: ftree.build_forest(*given, 3, **named)]


def answers(model, data):
    return ftree.predict(model, data).tolist()


@pytest.mark.parametrize("x", [1700000000 + np.arange(1, 5), np.arange(1, 5) * 1e-9])
def test_values_keep_their_precision(x):
    assert answers(ftree.build({"x": x}, list("aabb")), {"x": x}) == list("aabb")
    tree = ftree.build({"x": x}, x, task="regression")
    assert answers(tree, {"x": x}) == x.tolist()


@pytest.mark.parametrize("options", [{}, {"splitter": "random"}, {"max_bins": 4}])
@pytest.mark.parametrize(
    ("low", "high"),
    [
        (1.6e308, 1.7e308),
        (-1.7e308, 1.7e308),
        (1.0, NEXT(1.0, 2)),
        (NEXT(1.0, 0), 1.0),
        (0.0, 5e-324),
        (-5e-324, -0.0),
        (1.0, INF),
        (-INF, 1.0),
        (-INF, INF),
    ],
)
def test_a_threshold_lies_between_its_values(low, high, options):
    tree = ftree.build({"x": [low, high]}, ["a", "b"], **options)
    assert low <= tree.root.split.value < high
    assert answers(tree, {"x": [low, high]}) == ["a", "b"]
    assert [ftree.predict_one(tree, {"x": x}) for x in (low, high)] == ["a", "b"]


@pytest.mark.parametrize("criterion", FOR_NUMBERS)
@pytest.mark.parametrize("scale", [1e-300, 1e-10, 1, 1e60])
def test_targets_of_any_scale(criterion, scale):
    y, data = [scale, scale, 5 * scale, 5 * scale], {"x": [1, 2, 3, 4]}
    tree = ftree.build(data, y, criterion=criterion)
    assert (tree.root.split.value, answers(tree, data)) == (2.5, y)


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
@pytest.mark.parametrize("scale", [1e-140, 1e140])
def test_weights_of_any_scale(criterion, scale):
    data, y = {"x": [1, 2, 3, 4]}, [0, 0, 1, 0]
    tree = ftree.build(data, y, criterion=criterion, weights=np.array([1, 2, 3, 4]) * scale)
    assert answers(tree, data) == y
    assert ftree.pruning_path(tree).leaves[[0, -1]].tolist() == [3, 1]


def test_ties_go_to_the_first_name_the_lowest_threshold_and_the_first_class():
    x = [1, 2, 3, 4]
    assert ftree.build({"b": x, "a": x}, list("abba")).root.split == Threshold("a", 1.5)
    assert ftree.build({"x": [1, 1]}, ["z", "y"]).root.prediction == "y"


@pytest.mark.parametrize("criterion", ["gini", "entropy", "gain_ratio", *FOR_NUMBERS[:2]])
@pytest.mark.parametrize("levels", [[0, 1], ["n", "y"]])
@pytest.mark.parametrize("split", ["binary", "multiway"])
def test_xor_is_learned(criterion, levels, split):
    data = {"a": np.repeat(levels, 2), "b": levels * 2}
    tree = ftree.build(data, [0, 1, 1, 0], criterion=criterion, split=split)
    assert answers(tree, data) == [0, 1, 1, 0]


@pytest.mark.parametrize("split", ["binary", "multiway"])
@pytest.mark.parametrize("value", [7, "seven", date(2020, 1, 7)])
def test_being_missing_is_the_signal(value, split):
    tree = ftree.build({"x": [value, None, value, None]}, list("abab"), split=split)
    assert tree.root.split == IsMissing("x")
    assert [leaf.prediction for leaf in tree.root.children] == ["b", "a"]
    assert "x is missing" in ftree.to_text(tree)


@pytest.mark.parametrize("x", [[10, 50, 60, 70], [70, 30, 20, 10]])
def test_a_first_blank_goes_to_the_larger_child(x):
    tree = ftree.build({"x": x}, list("abbb"))
    assert answers(tree, {"x": [None]}) == answers(tree, {"x": [np.nan]}) == ["b"]
    assert ftree.predict_one(tree, {"x": None}) == "b"


def test_a_row_without_a_target_is_left_out_and_counted():
    with pytest.warns(FtreeWarning, match="1 of 3"):
        tree = ftree.build({"x": [1, 2, 3]}, [10, None, 20], task="regression")
    assert tree == ftree.build({"x": [1, 3]}, [10, 20], task="regression")


@pytest.mark.parametrize("weights", [[0, 0], [1, -1], [1, None], [1, INF], [1], ["a", "b"]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(FtreeError, match=r"[Ww]eight"):
        ftree.build({"x": [1, 2]}, ["a", "b"], weights=weights)


def test_a_row_of_no_weight_is_absent():
    data = {"x": [1, 2, 3], "c": ["p", "q", "r"]}
    tree = ftree.build(data, list("aac"), weights=[1, 0, 1])
    assert tree == ftree.build({"x": [1, 3], "c": ["p", "r"]}, list("ac"))


@ignore_unseen_warnings
@pytest.mark.parametrize("split", ["binary", "multiway"])
def test_levels_are_found_by_name_and_unseen_ones_follow_most_rows(split):
    tree = ftree.build({"t": ["ash", "elm", "elm", "elm", "oak"]}, list("abbbc"), split=split)
    backwards = pd.Categorical(["oak", "ash"], categories=["oak", "fir", "elm", "ash"])
    assert answers(tree, {"t": ["oak"]}) == ["c"]
    assert answers(tree, pd.DataFrame({"t": backwards})) == ["c", "a"]
    assert answers(tree, {"t": ["fir", None]}) == ["b", "b"]
    assert ftree.predict_one(tree, {"t": "fir"}) == "b"


def test_columns_are_found_by_name():
    tree = ftree.build({"a": [1, 1, 2, 2], "b": [1, 2, 1, 2], "idle": [0] * 4}, list("wxyz"))
    assert answers(tree, {"more": ["?"], "b": [1], "a": [2]}) == ["y"]
    for call, data in [(ftree.predict, {"a": [1]}), (ftree.predict_one, {"a": 1})]:
        with pytest.raises(FtreeError, match="no column 'b'"):
            call(tree, data)


@pytest.mark.parametrize(
    ("n_levels", "split"), [(400, "binary"), (400, "multiway"), (70_000, "binary")]
)
def test_many_levels(n_levels, split):
    codes = np.tile(np.arange(n_levels), 2)
    y = np.random.default_rng(0).integers(0, 3, n_levels)[codes]
    data = {"c": codes}
    tree = ftree.build(data, y, task="classification", types={"c": "category"}, split=split)
    assert (ftree.predict(tree, data) == y).all()
    assert len(ftree.leaves(tree)) == (3 if split == "binary" else n_levels)


@pytest.mark.parametrize(
    "labels", [[-1, 10, 7], [True, False, True], ["b", "a", "10"], [2**60 + 1, 2**60, 0]]
)
def test_labels_come_back_as_given(labels):
    data = {"x": [1, 2, 3]}
    tree = ftree.build(data, labels, task="classification")
    assert [(type(each), each) for each in answers(tree, data)] == [
        (type(each), each) for each in labels
    ]
    assert tree.classes == tuple(sorted(set(labels)))
    assert [tree.classes[at] for at in ftree.predict_proba(tree, data).argmax(axis=1)] == labels


@ignore_leak_warnings
def test_a_class_that_a_fold_lacks_keeps_its_column():
    data, y = {"x": range(21)}, ["a"] + ["b"] * 10 + ["c"] * 10
    for model in (ftree.fit(data, y), ftree.build_forest(data, y, 5)):
        assert ftree.predict_proba(model, {"x": [5, 18]}).argmax(axis=1).tolist() == [1, 2]


def test_merging_leaves_of_one_class_is_the_users_choice():
    data, y = {"x": [0] * 5 + [1] * 5}, [1, 1] + [0] * 8
    tree = ftree.prune_cost_complexity(ftree.build(data, y), 0)
    assert ftree.predict_proba(tree, {"x": [0, 1]})[:, 1].tolist() == [0.4, 0]
    assert ftree.merge_siblings(tree).root == Leaf(0, tree.root.stats)


def test_three_thousand_levels(tmp_path):
    data, y = {"x": np.arange(3000)}, np.arange(3000) % 2
    tree = ftree.build(data, y)
    root, deepest = tree.root, (1,) * 2999
    assert ftree.depth(tree) == ftree.depth(root) == 2999
    assert (ftree.predict(tree, data) == y).all()
    assert ftree.predict_one(tree, {"x": 2999}) == ftree.predict_one(root, {"x": 2999}) == 1
    for value in (tree, root):
        for twin in (pickle.loads(pickle.dumps(value)), copy.deepcopy(value)):
            assert (twin, hash(twin)) == (value, hash(value))
        assert len(repr(value)) < 1000
    assert ftree.replace(root, deepest, Leaf(0)) != root
    assert ftree.prune(tree, lambda node: True).root == Leaf(0, root.stats)
    assert ftree.prune_reduced_error(tree, data, y) == ftree.refit(tree, data, y) == tree
    assert ftree.depth(ftree.prune_cost_complexity(tree, 0.01)) == 0
    assert ftree.depth(ftree.prune_pessimistic(tree)) < 2999
    ftree.save(tree, tmp_path / "deep.json")
    assert ftree.load(tmp_path / "deep.json") == tree
    assert "x" in ftree.to_text(tree)


@pytest.mark.parametrize("grow", GROWERS)
@pytest.mark.parametrize(
    ("x", "y"),
    [
        ([1], ["a"]),
        ([1], [0.5]),
        ([1, 2, 3], ["a"] * 3),
        ([1, 2, 3], [0.1] * 3),
        ([None] * 3, ["a"] * 3),
    ],
)
def test_nothing_to_learn_gives_a_leaf(grow, x, y):
    model = grow({"x": x}, y, task="classification" if y[0] == "a" else "regression")
    assert answers(model, {"x": [5, None]}) == pytest.approx(y[:1] * 2)
    assert answers(model, {"x": []}) == []


@ignore_leak_warnings
@pytest.mark.parametrize("grow", GROWERS)
@pytest.mark.parametrize("blank", [[None] * 40, [np.nan] * 40, [""] * 40])
def test_a_blank_column_is_never_asked_about(grow, blank):
    model = grow({"blank": blank, "x": range(40)}, ["a"] * 20 + ["b"] * 20)
    assert answers(model, {"x": [0, 39]}) == ["a", "b"]


@pytest.mark.parametrize("grow", GROWERS)
@pytest.mark.parametrize(
    ("data", "target", "message"),
    [
        ({"x": []}, [], "no rows"),
        ({}, [], "no column"),
        ({"y": ["a", "b"]}, "y", "no column to learn from"),
        ({"x": [1, 2]}, "z", "no column 'z'"),
        ({"x": [1, 2]}, None, "Give the target"),
        ({"x": [1, 2]}, [None, None], "no rows"),
        ({"x": [1, 2]}, ["a"], "1 values for 2 rows"),
        ({"x": [1, 2], "z": [1]}, ["a", "b"], "one length"),
        ({"x": [1, 2, 3]}, [0.5, 1, INF], "inf"),
        ({"x": [1, 2, 3]}, [1, 2, 3], "Set task"),
        ("data.csv", "y", "read_table"),
    ],
)
def test_data_that_cant_be_learned_from_is_refused(grow, data, target, message):
    with pytest.raises(FtreeError, match=message):
        grow(data, target)


def test_dates_split_at_a_round_moment():
    days = [date(2020, 1, 1), date(2020, 1, 4), date(2020, 1, 9), None]
    tree = ftree.build({"day": days}, list("abbb"))
    assert tree.root.split == Threshold("day", datetime(2020, 1, 2), missing=1)
    asked = np.array(["2020-01-02T00:00", "2020-01-02T00:01", "NaT"], "datetime64[ns]")
    assert answers(tree, {"day": asked}) == list("abb")
    assert ftree.predict_one(tree, {"day": "2019-12-31"}) == "a"


def test_ordered_levels_split_in_order_even_those_that_no_row_has():
    types = {"grade": ["low", "fair", "good", "high", "top"]}
    data = {"grade": ["low", "good", "high"]}
    tree = ftree.build(data, list("aba"), types=types, split="multiway")
    assert ftree.depth(tree) == 2
    assert tree.root.split == Subset("grade", ["low", "fair"])
    assert answers(tree, {"grade": types["grade"]}) == list("aabaa")
