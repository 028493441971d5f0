from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ftree import Feature, IsMissing, Multiway, Subset, Threshold
from ftree.render.words import answers, exact, percent, rounded, safe, score_text, value_text

GRADE = Feature("grade", "ordered", ["low", "middle", "high", "top"])


def conditions(split, *arguments, **options):
    return [each.condition(split.feature) for each in answers(split, *arguments, **options)]


@given(st.floats(allow_nan=False))
def test_a_printed_threshold_reads_back_as_itself(number):
    assert float(exact(number)) == number


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (2.0, "2"),
        (-0.0, "0"),
        (0.000002, "0.000002"),
        (1700000002.5, "1700000002.5"),
        (datetime(2024, 3, 1), "2024-03-01"),
        (datetime(2024, 3, 1, 9, 30), "2024-03-01 09:30"),
        (datetime(2024, 3, 1, 0, 0, 0, 5), "2024-03-01 00:00:00.000005"),
        (True, "True"),
    ],
)
def test_values_are_short_and_exact(value, words):
    assert value_text(value) == words


def test_statistics_are_rounded():
    numbers = [0.123456, 12.5, 999.96, 1234567.8, 1.5e-10]
    assert list(map(rounded, numbers)) == ["0.1235", "12.5", "1,000", "1,234,568", "1.5e-10"]


def test_a_score_and_its_spread_have_the_same_decimals():
    assert score_text("r2", -7e-6, 0.0009) == "0.000 ± 0.001"
    assert score_text("rmse", 58447.3, 120.4) == "58,447 ± 120"
    assert score_text("mae", 1.5e-10) == "1.5e-10"
    assert score_text("auc", float("nan")) == "n/a"


def test_only_none_and_all_round_to_the_ends():
    assert list(map(percent, [0, 0.001, 0.5, 0.999, 1])) == ["0%", "<1%", "50%", ">99%", "100%"]


def test_control_characters_are_spelt_out():
    assert safe("a\x1b[2J\nb\u202e é\u00a0東") == "a\\x1b[2J\\nb\\u202e é\u00a0東"


def test_blanks_are_mentioned_only_off_the_usual_route():
    split = Threshold("x", 2.5, missing=0)
    assert conditions(split, usual=1) == ["x <= 2.5 or missing", "x > 2.5"]
    assert conditions(split, usual=0) == ["x <= 2.5", "x > 2.5"]
    assert conditions(IsMissing("x")) == ["x is missing", "x is not missing"]


def test_ordered_levels_read_as_ranges():
    lower = Subset("grade", ["low", "middle"])
    assert conditions(lower, GRADE, usual=1) == ["grade <= middle", "grade >= high"]
    inner = Subset("grade", ["middle", "high"])
    assert conditions(inner, GRADE, usual=1) == ["grade from middle to high", "grade in {low, top}"]


def test_a_named_remainder_says_that_it_takes_unseen_levels():
    feature = Feature("smoker", "category", ["no", "yes"])
    split = Subset("smoker", "no", missing=0)
    assert conditions(split, feature, usual=0) == ["smoker = no", "smoker = yes or any other"]


def test_levels_that_look_like_syntax_are_quoted():
    split = Multiway("x", [["a, b", "c"], "missing", []], missing=2, unseen=0)
    assert conditions(split) == ['x in {"a, b", c} or any other', 'x = "missing"', "x is missing"]
