"""Times of day and periods are written in their own form in every output."""

from datetime import datetime, time, timedelta

import numpy as np
import pytest

import ftree
from ftree import Feature, Forest, Leaf, Node, Stats, Threshold, Tree
from ftree.data.table import PERIOD_MONTHS, Column, Notation, Table, to_microseconds
from tests.generated_trees import get_period_start
from tests.render.test_distribution import check_bars_add_up

END_OF_2024 = datetime(2025, 1, 1) - timedelta(microseconds=1)
# The threshold's text, a later value's text, and the nearest earlier value that `explain` offers.
CASES = {
    "time": ("18:30", "18:31", time(18, 30)),
    "month": ("2024-12", "2025-01", datetime(2024, 12, 1)),
    "quarter": ("2024Q4", "2025Q1", datetime(2024, 10, 1)),
    "year": ("2024", "2025", datetime(2024, 1, 1)),
}


def create_feature(form):
    return Feature("x", "time") if form == "time" else Feature("x", "date", (), Notation(unit=form))


def create_stump(form):
    split = Threshold("x", time(18, 30) if form == "time" else END_OF_2024)
    leaves = [Leaf("early", Stats(counts=[1, 0])), Leaf("late", Stats(counts=[0, 2]))]
    return Tree(Node(split, leaves), "y", ["early", "late"], [create_feature(form)])


def create_table(form, values):
    return Table([Column(create_feature(form), np.array(list(map(to_microseconds, values))))])


@pytest.mark.parametrize("form", CASES)
def test_thresholds(form):
    tree, threshold_text = create_stump(form), CASES[form][0]
    assert f"x <= {threshold_text} → early" in ftree.to_text(tree)
    assert ftree.to_rules(tree)[0].premise == f"x <= {threshold_text}"
    assert f">≤ {threshold_text}<" in ftree.to_svg(tree)
    assert f"≤ {threshold_text}" in ftree.to_dot(tree)


@pytest.mark.parametrize("form", CASES)
def test_explanations(form):
    tree, (threshold_text, later_text, nearest) = create_stump(form), CASES[form]
    table = create_table(form, [time(18, 31) if form == "time" else datetime(2025, 1, 1)])
    explanation = ftree.explain(tree, table)
    assert str(explanation.steps[0]) == f"x is {later_text}, which is later than {threshold_text}"
    assert explanation.alternatives[0].changes[0].new == nearest
    text = str(ftree.explain(Forest([tree]), table))
    assert f"x is {later_text}\n" in text
    assert f"x is {threshold_text} (now {later_text})" in text


@pytest.mark.parametrize("form", CASES)
@pytest.mark.parametrize("count", [6, 40])
def test_distributions(form, count):
    if form in PERIOD_MONTHS:
        values = [get_period_start(END_OF_2024, form, offset) for offset in range(-2, count - 2)]
    else:
        values = [time(*divmod(18 * 60 + 15 + 5 * index, 60)) for index in range(count)]
    labels = Column(Feature("y", "category", ["a", "b"]), np.int32(np.arange(count) > 2))
    table = Table([*create_table(form, values).columns, labels])
    distribution = check_bars_add_up(ftree.build(table, "y"), table)
    words = [word for bar in distribution.bars for word in bar.label.split()]
    value_texts = {*words, *(distribution.ends or ())} - {"≤", ">", "to"}
    assert {len(text) for text in value_texts} <= {len(CASES[form][0]), len("18:27:30")}


@pytest.mark.parametrize("form", CASES)
def test_a_value_typed_into_the_page(visit, form):
    page = visit(ftree.to_html(create_stump(form)))
    page.get_by_role("tab", name="Try a row").click()
    for text, expected in zip(CASES[form], ["early", "late"], strict=False):
        page.locator("#row-form input").fill(text)
        assert page.locator(".prediction").inner_text() == expected


def test_an_incomplete_period_gets_no_prediction(visit):
    page = visit(ftree.to_html(create_stump("quarter")))
    page.get_by_role("tab", name="Try a row").click()
    page.locator("#row-form input").fill("2024Q")
    assert page.locator("#verdict").inner_text() == "x is not complete."
