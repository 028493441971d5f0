from datetime import datetime
from itertools import combinations, product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import ftree
from ftree import Feature, Forest, FtreeError, Leaf, Node, Stats, Subset, Threshold, Tree, explain
from ftree.explanation.conditions import Condition
from ftree.explanation.nearby import nearby
from tests.generated_trees import CUTS, models_and_data, probes, rows_of, staircase


def leaf(*counts):
    return Leaf("no" if counts[0] > counts[1] else "yes", Stats(counts=counts))


ADULT = Node(Threshold("age", 6.5), [leaf(2, 8), leaf(54, 6)])
TREE = Tree(
    Node(Subset("sex", ["f"]), [leaf(5, 25), ADULT]),
    "saved",
    features=[Feature("age"), Feature("sex", "category", ["f", "m"])],
)
MAN = {"sex": "m", "age": 22}
EXAMPLES = settings(deadline=None, suppress_health_check=list(HealthCheck))


def can_be_altered(model, row, n_changes, values):
    """By trying every way to put probing values in that many cells."""
    trials = [
        {**row, **dict(zip([each.name for each in features], cells, strict=True))}
        for features in combinations(model.used_features, n_changes)
        for cells in product(*(values(each) for each in features))
    ]
    answers = ftree.predict(model, [row, *trials]).tolist()
    return any(answer != answers[0] for answer in answers)


@pytest.mark.filterwarnings("ignore::ftree.FtreeWarning")
@EXAMPLES
@given(models_and_data(n_rows=2, max_depth=3))
def test_changes_work_and_no_fewer_would(case):
    model, data = case

    def values(feature):
        cells = set(probes(model, feature))
        if isinstance(model, Tree):
            return cells
        return feature.levels or [cell for cell in cells if cell is not None and cell == cell]

    for number, row in enumerate(rows_of(data)):
        told = explain(model, row)
        assert told.prediction == ftree.predict_one(model, row)
        assert told == explain(model, data, number)
        assert all(line.isprintable() for line in str(told).split("\n"))
        for each in told.alternatives:
            assert ftree.predict_one(model, each.applied_to(row)) == each.prediction
            assert each.prediction != told.prediction
        size = len(told.alternatives[0].changes) if told.alternatives else 3
        for fewer in range(1, min(size, 3 if told.fewest else 2)):
            assert not can_be_altered(model, row, fewer, values)
        if isinstance(model, Tree):
            assert all(step.condition.holds(step.value) for step in told.steps)
            end = told.steps[-1].node if told.steps else model.root
            assert end is ftree.leaves(model)[told.leaf]


def test_the_words():
    assert str(explain(TREE, MAN)) == (
        """Prediction: saved = no, with probability 90%

Of 100 rows in training, 61% have saved = no.
  1. sex is m  [70 rows, 80%]
  2. age is 22, which is over 6.5  [60 rows, 90%]
That leads to leaf 2.

It takes 1 change to alter the prediction, in any of these ways:
  saved = yes if sex = f (now m)
  saved = yes if age <= 6.5 (now 22)"""
    )


@pytest.mark.filterwarnings("ignore::ftree.FtreeWarning")
def test_blanks_and_unseen_levels_say_where_they_went():
    assert list(map(str, explain(TREE, {"sex": "x", "age": None}).steps)) == [
        "sex is x (not seen in training), which is not f",
        "age is missing, and is taken as over 6.5",
    ]


def test_a_long_code_stays_exact_beside_a_blank():
    codes = [2**60, 2**60 + 1]
    root = Node(Subset("id", codes[:1]), [Leaf("first"), Leaf("second")])
    tree = Tree(root, features=[Feature("id", "category", codes)])
    assert explain(tree, {"id": [codes[1], None]}, 0).prediction == "second"


def test_fixed_columns_stay():
    (only,) = explain(TREE, MAN, fixed=["sex"]).alternatives
    assert only.applied_to(MAN) == {"sex": "m", "age": 6}
    assert str(explain(TREE, MAN, fixed=["sex", "age"])).endswith(
        "No change would alter the prediction."
    )


@pytest.mark.parametrize("make", [lambda tree: tree, lambda tree: Forest([tree, tree])])
def test_aims(make):
    def line(ends):
        return make(Tree(Node(Threshold("x", 1), [ends[0], Node(Threshold("x", 2), ends[1:])])))

    classes, numbers = line(list(map(Leaf, [7, 8, 9]))), line(list(map(Leaf, [7.0, 8.0, 9.0])))
    assert [x.prediction for x in explain(classes, {"x": 0}, to="9").alternatives] == [9]
    assert [x.prediction for x in explain(numbers, {"x": 0}, above=8).alternatives] == [9]
    assert [x.prediction for x in explain(numbers, {"x": 5}, below=8).alternatives] == [7]
    assert str(explain(classes, {"x": 0}, to=7)).endswith("No change is needed to give target = 7.")


def test_a_forest_of_numbers_shows_the_change_with_most_effect():
    steps = Node(Threshold("x", 1), [Leaf(0.0), Node(Threshold("x", 2), [Leaf(1.0), Leaf(50.0)])])
    assert [x.prediction for x in explain(Forest([Tree(steps)]), {"x": 0}).alternatives] == [50]
    (nearest,) = explain(Forest([Tree(steps)]), {"x": 0}, above=0).alternatives
    assert nearest.prediction == 1


def test_a_forest_that_needs_three_changes():
    stumps = [Node(Threshold(name, 0.5), [leaf(9, 1), leaf(1, 9)]) for name in "abcde"]
    forest = Forest([Tree(root, features=list(map(Feature, "abcde"))) for root in stumps])
    told = explain(forest, dict.fromkeys("abcde", 0))
    assert {len(each.changes) for each in told.alternatives} == {3}
    assert "It takes at most 3 changes" in str(told)
    assert [each.effect for each in told.contributions] == pytest.approx([0.08] * 5)
    assert "+8.0%  a is 0" in str(told)


def test_every_form_of_a_row():
    wanted = explain(TREE, MAN)
    rows = [{"sex": "f", "age": 1}, MAN]
    assert explain(TREE, pd.DataFrame(rows).iloc[1]) == wanted
    assert explain(TREE, pd.DataFrame(rows)[1:]) == wanted
    assert explain(TREE, pl.DataFrame(rows)[1]) == wanted
    assert explain(TREE, pl.DataFrame(rows), row=1) == wanted
    assert explain(TREE, [MAN]) == wanted
    unnamed = Tree(Node(Threshold("x1", 0), [Leaf("a"), Leaf("b")]))
    assert explain(unnamed, np.array([0, 1])).prediction == "b"
    assert explain(Leaf("a"), {}).prediction == "a"


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([MAN, MAN], {}, "Say which row"),
        ([MAN, MAN], {"row": 2}, "rows 0 to 1"),
        ({"sex": "m"}, {}, "no column 'age'"),
        (MAN, {"to": "yess"}, "Did you mean 'yes'"),
        (MAN, {"above": 3}, "For classes, use to"),
        (MAN, {"fixed": ["Age"]}, "Did you mean 'age'"),
    ],
)
def test_refusals(data, options, message):
    with pytest.raises(FtreeError, match=message):
        explain(TREE, data, **options)


def test_three_thousand_levels():
    told = explain(staircase(3000), {"x": 3000})
    assert (len(told.steps), told.alternatives[0].prediction) == (3000, 1)


@pytest.mark.parametrize(
    ("bounds", "old", "new"),
    [
        ((30.5, None), 20, 31),
        ((None, 30.5), 40, 30),
        ((2.45, 2.47), 0, 2.46),
        ((0.44999999999999996, None), 0, 0.5),
        ((datetime(2024, 3, 1, 12), None), None, datetime(2024, 3, 2)),
    ],
)
def test_new_values_are_near_and_short(bounds, old, new):
    assert nearby(Condition(Feature("x"), *bounds), old) == new


@given(st.lists(CUTS, min_size=2, max_size=2, unique=True).map(sorted), st.booleans())
def test_new_values_meet_their_condition(bounds, from_below):
    condition = Condition(Feature("x"), *bounds)
    assert condition.holds(nearby(condition, bounds[0] if from_below else None))
