from datetime import datetime

import pytest
from hypothesis import given, settings

import ftree
from ftree import Feature, IsMissing, Leaf, Multiway, Node, Stats, Subset, Threshold, Tree, to_rules
from tests.generated_trees import models_and_data, rows_of, staircase

A, B, C = Leaf("a"), Leaf("b"), Leaf("c")


def premises(tree, **options):
    return [rule.premise for rule in to_rules(tree, **options)]


@pytest.mark.filterwarnings("ignore::ftree.FtreeWarning")
@settings(deadline=None)
@given(models_and_data(forests=False, n_rows=20))
def test_a_row_meets_only_the_rule_of_its_leaf(case):
    tree, data = case
    rules = to_rules(tree)
    for row, leaf in zip(rows_of(data), ftree.apply(tree, data), strict=True):
        assert [rule.leaf for rule in rules if rule.holds(row)] == [leaf]
    for rule in rules:
        assert len({each.feature for each in rule.conditions}) == len(rule.conditions)
    for brief in (False, True):
        assert len(str(to_rules(tree, brief=brief)).splitlines()) == len(ftree.leaves(tree))


def test_conditions_on_one_column_are_merged():
    tree = Node(Threshold("x", 1), [A, Node(Threshold("x", 5, missing=0), [B, C])])
    assert premises(tree) == ["x <= 1", "1 < x <= 5 or missing", "x > 5"]
    assert premises(tree, brief=True) == ["x <= 1", "1 < x <= 5", "x > 5"]


def test_levels_are_merged_and_named_by_the_shorter_list():
    root = Node(Subset("c", ["p"]), [A, Node(Subset("c", ["q", "r"], missing=0), [B, C])])
    tree = Tree(root, features=[Feature("c", "category", "pqrs")])
    assert premises(tree) == ["c = p", "c in {q, r} or missing", "c = s or unseen"]
    assert premises(tree, brief=True) == ["c = p", "c in {q, r}", "c = s"]
    many = Tree(root, features=[Feature("c", "category", "pqrstuvw")])
    assert premises(many)[2] == "c not in {p, q, r}"


def test_ordered_levels_read_as_ranges():
    grade = Feature("grade", "ordered", ["low", "mid", "high", "top"])
    tree = Tree(Node(Subset("grade", ["low", "mid"]), [A, B]), features=[grade])
    assert premises(tree, brief=True) == ["grade <= mid", "grade >= high"]


def test_blanks_and_dates():
    later = Node(Threshold("day", datetime(2024, 3, 1)), [B, Node(IsMissing("x"), [A, C])])
    assert premises(Node(IsMissing("day"), [A, later])) == [
        "day is missing",
        "day <= 2024-03-01",
        "day > 2024-03-01 and x is missing",
        "day > 2024-03-01 and x is not missing",
    ]
    assert premises(Node(Multiway("c", ["p", "q", []], missing=2, unseen=0), [A, B, C])) == [
        "c = p or unseen",
        "c = q",
        "c is missing",
    ]


def test_support_and_confidence_are_real_rates():
    left = Leaf("b", Stats(counts=[3, 1]))  # as a class weight could make it
    tree = Tree(Node(Threshold("x", 1), [left, Leaf("b", Stats(counts=[0, 12]))]), "y", "ab")
    first, second = to_rules(tree)
    assert (first.rows, first.support, first.confidence) == (4, 0.25, 0.25)
    assert str(second) == "if x > 1 or missing then y = b  [12 rows, support 75%, confidence 100%]"


def test_numbers_have_a_spread():
    (rule,) = to_rules(Leaf(2.5, Stats(rows=3, means=[2.5], variances=[4])))
    assert (rule.confidence, rule.spread) == (None, 2)
    assert str(rule) == "always target = 2.5  [3 rows, support 100%, sd 2]"


def test_the_printed_rule_separates_close_values():
    tree = ftree.build({"x": [0.000001, 0.000003], "y": ["a", "b"]}, "y")
    assert 0.000001 <= float(premises(tree, brief=True)[0].removeprefix("x <= ")) < 0.000003


def test_text_cannot_drive_the_terminal():
    text = str(to_rules(Node(Subset("a\x1b[2J", ["x\ny"]), [Leaf("\r"), B])))
    assert all(line.isprintable() for line in text.split("\n"))
    assert text.count("\n") == 1


def test_three_thousand_levels():
    assert premises(staircase(3000))[2999] == "2998.5 < x <= 2999.5"


def test_errors_name_the_cure():
    with pytest.raises(ftree.FtreeError, match=r"trees\[0\]"):
        to_rules(ftree.Forest([staircase(1)]))
    with pytest.raises(ftree.FtreeError, match="no column 'x'"):
        to_rules(staircase(1))[0].holds({"X": 1})
