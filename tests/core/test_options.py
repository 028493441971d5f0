"""What the options of `build` do, and how wrong ones are refused."""

from functools import partial

import numba
import numpy as np
import pandas as pd
import pytest

import ftree
from ftree import FtreeError, Multiway

RANDOM = np.random.default_rng(0)
DATA = {
    "x": np.where(RANDOM.random(80) < 0.1, np.nan, RANDOM.normal(size=80)),
    "c": RANDOM.choice(list("pqrs"), 80),
}
AMOUNTS = np.nan_to_num(DATA["x"]) + (DATA["c"] == "p") + RANDOM.normal(size=80) / 2 + 100
LABELS = np.where(AMOUNTS > 100.5, "b", "a")


def splits(tree):
    return ftree.fold(tree, lambda leaf: leaf.prediction, lambda node, below: (node.split, below))


def test_class_weights_steer_labels_but_not_the_rates():
    data, y = {"x": [0] * 4}, list("aaab")
    tree = ftree.build(data, y, class_weight={"b": 4})
    assert (tree.root.prediction, tree.root.stats.counts) == ("b", (3, 1))
    assert ftree.predict_proba(tree, data)[0].tolist() == [0.75, 0.25]
    balanced = ftree.build(data, y, class_weight="balanced")
    assert balanced.objective.class_weight == pytest.approx((4 / 6, 2))
    assert balanced.root.prediction == "a"  # a tie


def test_class_weights_split_as_row_weights_do():
    by_class = ftree.build(DATA, LABELS, class_weight={"b": 3}, max_depth=3)
    by_row = ftree.build(DATA, LABELS, weights=np.where(LABELS == "b", 3, 1), max_depth=3)
    assert splits(by_class) == splits(by_row)
    assert splits(ftree.build(DATA, LABELS, costs={"b": {"a": 3}}, max_depth=3)) == splits(by_row)
    assert splits(ftree.build(DATA, LABELS, max_depth=3)) != splits(by_row)


def test_a_leaf_predicts_the_cheapest_class_even_one_that_it_lacks():
    data, y = {"x": [0, 0, 1]}, ["ill", "well", "refer"]
    costs = {"ill": {"well": 9, "refer": 1}, "well": {"ill": 9, "refer": 1}}
    assert ftree.predict(ftree.build(data, y, costs=costs), data).tolist() == ["refer"] * 3


def test_costs_and_class_weights_for_one_of_several_targets():
    data = {"x": [0] * 3, "u": list("aab"), "v": list("aab")}
    for option in ({"costs": {"v": {"b": {"a": 5}}}}, {"class_weight": {"v": {"b": 5}}}):
        assert ftree.build(data, ["u", "v"], **option).root.prediction == ("a", "b")


def test_one_rare_level_doesnt_veto_a_multiway_split():
    data, y = {"c": list("pppqqqqrs")}, list("aaabbbbab")
    grow = partial(ftree.build, data, y, split="multiway")
    assert grow(min_samples_leaf=2).root.split == Multiway("c", ["p", "q", ["r", "s"]], 1)
    assert grow(min_samples_leaf=3).root.split == Multiway("c", ["p", ["q", "r", "s"]], 1)


def test_the_level_penalty_keeps_a_column_of_many_levels_from_winning_by_chance():
    random = np.random.default_rng(1)
    data = {"noise": random.integers(0, 300, 1000).astype(str), "x": random.normal(size=1000)}
    y = data["x"] + 2 * random.normal(size=1000) > 0
    assert ftree.build(data, y, max_depth=1).root.split.feature == "noise"
    assert ftree.build(data, y, max_depth=1, level_penalty=True).root.split.feature == "x"


def test_a_constraint_on_ordered_levels_and_on_dates():
    levels, y = ["low", "fair", "good", "top"], [1.5, 3.5, 2.5, 6.5]
    days = np.arange(4).astype("datetime64[D]")
    for data, types in [({"g": levels}, {"g": levels}), ({"g": days}, None)]:
        rising = ftree.build(data, y, types=types, monotonic_cst={"g": 1})
        assert ftree.predict(rising, data).tolist() == [1.5, 3, 3, 6.5]
        assert ftree.depth(ftree.build(data, y, types=types, monotonic_cst={"g": -1})) == 0


def own_gini(counts):
    return 1 - ((counts / counts.sum()) ** 2).sum()


def in_python(function):
    return partial(function)  # which numba can't compile


@pytest.mark.parametrize("criterion", [own_gini, numba.njit(own_gini), ftree.gini])
def test_a_criterion_of_ones_own(criterion):
    tree = ftree.build(DATA, LABELS, criterion=criterion, max_depth=3)
    expected = ftree.build(DATA, LABELS, max_depth=3)
    assert splits(tree) == splits(expected)
    assert tree.root.stats.impurity == pytest.approx(expected.root.stats.impurity)


def test_a_criterion_of_ones_own_for_numbers_sees_weight_mean_and_variance():
    seen, weights = [], np.arange(80) % 3 + 1

    def variance(stats):
        seen.append(stats.copy())
        return stats[2]

    grow = partial(ftree.build, DATA, AMOUNTS, weights=weights, max_depth=3)
    assert splits(grow(criterion=in_python(variance))) == splits(grow())
    mean = np.average(AMOUNTS, weights=weights)
    assert seen[0] == pytest.approx([159, mean, np.average((AMOUNTS - mean) ** 2, weights=weights)])


def test_a_criterion_of_ones_own_in_fit_forests_and_edits():
    criterion, options = in_python(own_gini), {"max_depth": 2}
    tree = ftree.fit(DATA, LABELS, criterion=criterion, **options)
    assert splits(tree) == splits(ftree.fit(DATA, LABELS, **options))
    ours, plain = (
        ftree.build_forest(DATA, LABELS, 3, criterion=each, threads=2, **options).trees
        for each in (criterion, "gini")
    )
    assert list(map(splits, ours)) == list(map(splits, plain))
    assert splits(ftree.refit(tree, DATA, LABELS, criterion=criterion)) == splits(tree)
    with pytest.raises(FtreeError, match="Pass it as criterion"):
        ftree.refit(tree, DATA, LABELS)


@pytest.mark.parametrize(
    ("criterion", "message"),
    [
        (lambda counts: counts[5], "IndexError"),
        (in_python(lambda counts: np.nan if counts.sum() < 9 else 1.0), "not finite"),
        (in_python(lambda counts: None), "TypeError"),
        (in_python(lambda counts, more: 0.0), "TypeError"),
    ],
)
def test_a_criterion_that_fails_is_reported(criterion, message):
    with pytest.raises(FtreeError, match=message):
        ftree.build(DATA, LABELS, criterion=criterion)


def test_ctrl_c_gets_through_a_criterion():
    def interrupted(counts):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ftree.build(DATA, LABELS, criterion=in_python(interrupted))


def test_options_may_be_numpy_values_and_a_frames_columns():
    given = {"features": pd.DataFrame(DATA).columns, "max_depth": np.int64(2)}
    assert ftree.build(DATA, LABELS, **given) == ftree.build(DATA, LABELS, max_depth=2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_dept": 3}, "Did you mean 'max_depth'"),
        ({"criterion": "entrpy"}, "Did you mean 'entropy'"),
        ({"criterion": "poisson"}, "holds classes"),
        ({"criterion": "gini", "task": "regression"}, "Change one"),
        ({"max_depth": -1}, "whole number from 0"),
        ({"max_depth": True}, "whole number"),
        ({"max_depth": 10**400}, "whole number"),
        ({"min_samples_leaf": 0.1}, "whole number"),
        ({"min_impurity_decrease": np.nan}, "number from 0"),
        ({"max_features": 3}, "only 2 features"),
        ({"features": "x"}, "list of column names"),
        ({"features": ["z"]}, "no column 'z'"),
        ({"features": []}, "no column to learn"),
        ({"types": {"c": "number"}}, "'c'"),
        ({"class_weight": {"z": 2}}, "not a class"),
        ({"class_weight": {"a": 0}}, "above 0"),
        ({"class_weight": [1, 2]}, "mapping"),
        ({"costs": {"a": 2}}, "mapping"),
        ({"costs": {"a": {"b": -1}}}, "number from 0"),
        ({"monotonic_cst": {"c": 1}}, "no order"),
        ({"monotonic_cst": {"z": 1}}, "not a feature"),
        ({"monotonic_cst": {"x": 2}}, "1, -1 or 0"),
        ({"monotonic_cst": [1, 0]}, "mapping"),
        ({"seed": None}, "whole number"),
        ({"pruning": "none"}, "no option 'pruning'"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_wrong_option_is_refused(options, message):
    with pytest.raises(FtreeError, match=message):
        ftree.build(DATA, LABELS, **options)


@pytest.mark.parametrize("threads", [0, -1, 1.5])
def test_prediction_refuses_a_wrong_number_of_threads(threads):
    with pytest.raises(FtreeError, match="threads"):
        ftree.predict(ftree.build(DATA, LABELS), DATA, threads=threads)
