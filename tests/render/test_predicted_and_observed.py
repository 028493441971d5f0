"""Every view shows what the model predicts, and labels the observed figures beside it."""

import re

import numpy as np
import pytest
from rich.text import Text

import ftree
from ftree import Leaf, Node, Stats, Threshold, Tree
from ftree.cli.view import view
from ftree.core.selection import Curve
from ftree.experiment.summary import summary
from ftree.render.charts import pruning_chart
from ftree.render.estimates import format_probability
from ftree.render.report import to_report
from tests.render import samples
from tests.render.test_report import run

TABLE = {"x": [1, 2, 3, 4, 5]}


def build_shrunk_tree(target=tuple("aaaab"), **options):
    return ftree.shrink(ftree.build(TABLE, list(target), **options), 20)


def split_lines(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def get_svg_texts(svg):
    return re.findall(r"<text[^>]*>([^<]*)</text>", svg)


def render_static_views(tree):
    explanation = ftree.explain(tree, {"x": 5})
    views = ftree.to_text(tree), ftree.to_rules(tree), ftree.to_svg(tree), ftree.to_dot(tree)
    return list(map(str, (*views, explanation)))


def test_two_classes_in_each_static_view():
    tree = build_shrunk_tree()
    assert ftree.predict_proba(tree, {"x": [5]})[0] == pytest.approx([0.64, 0.36])
    text, rules, svg, dot, explanation = render_static_views(tree)
    assert split_lines(text)[:4] == [
        "target rows P(a) P(b) observed",
        "all rows 5 80% 20% 4 / 1",
        "├─ x <= 4.5 → a 4 84% 16% 4 / 0",
        "└─ x > 4.5 → a 1 64% 36% 0 / 1",
    ]
    assert rules.endswith("[1 row, support 20%, confidence 64%, observed 0 of 1]")
    assert {"probability 64%", "observed 0 of 1"} <= set(get_svg_texts(svg))
    assert "P(a) = 64%, observed 0 of 1" in dot
    assert "with probability 64%" in explanation
    assert "[observed 0 of 1]" in explanation
    rule = ftree.to_rules(tree)[1]
    assert (rule.confidence, rule.observed) == (pytest.approx(0.64), 0)


def test_bare_node_shows_the_probability_of_its_label():
    root = build_shrunk_tree().root
    assert split_lines(ftree.to_text(root))[3] == "└─ x > 4.5 → a 1 64% 36% 0 / 1"
    assert "probability 64%" in get_svg_texts(ftree.to_svg(root))


@pytest.mark.parametrize("target", [list("aaaab"), [0.1, 0.2, 0.3, 0.7, 9.5]])
@pytest.mark.parametrize("weights", [None, [0.1, 0.7, 0.3, 1.9, 0.2]])
def test_unshrunk_tree_shows_each_figure_once(target, weights):
    tree = ftree.build(TABLE, target, weights=weights, max_depth=1)
    assert not any("observed" in text for text in render_static_views(tree))


def test_monotonic_refit():
    tree = ftree.build(TABLE, list("aaabb"), monotonic_cst={"x": 1}, positive_class="b")
    tree = ftree.refit(tree, TABLE, list("bbbaa"))
    assert ftree.predict_proba(tree, {"x": [5]})[0] == pytest.approx([0.5, 0.5])
    assert split_lines(ftree.to_text(tree))[3].endswith("2 50% 50% 2 / 0")
    assert [rule.confidence for rule in ftree.to_rules(tree)] == [0.5, 0.5]


def test_row_weights_give_observed_shares():
    text, rules, *_ = render_static_views(build_shrunk_tree(weights=[1, 1, 1, 1, 4]))
    assert split_lines(text)[3] == "└─ x > 4.5 or missing → b 1 36% 64% 0% / 100%"
    assert rules.endswith("confidence 64%, observed 100% of 1]")


def test_regression():
    tree = build_shrunk_tree([0.0, 0.0, 0.0, 0.0, 10.5], task="regression")
    text, rules, svg, dot, explanation = render_static_views(tree)
    assert split_lines(text)[0] == "target rows observed mean sd"
    assert split_lines(text)[3] == "└─ x > 4.5 → 3.78 1 10.5 0"
    for output in (rules, svg, dot, explanation):
        assert "3.78" in output
        assert "observed mean 10.5" in output


def test_many_classes_list_the_predicted_class_first():
    stats = Stats(
        counts=[1, 2, 3, 4, 0, 0, 0], probabilities=[0.1, 0.2, 0.3, 0.25, 0.07, 0.05, 0.03]
    )
    tree = Tree(Leaf("g", stats), classes=list("abcdefg"))
    assert split_lines(ftree.to_text(tree))[1] == "all rows → g 10 g: 3%, c: 30%, d: 25% 0 / 3 / 4"
    assert "P(g) = 3%, observed 0 of 10" in ftree.to_dot(tree)


def test_several_targets():
    table = TABLE | {"y": list("aaaab"), "z": list("ccccd")}
    tree = ftree.shrink(ftree.build(table, ["y", "z"]), 20)
    lines = split_lines(ftree.to_text(tree))
    assert lines[0] == "y, z rows P(y) observed P(z) observed"
    assert lines[3].endswith("a: 64%, b: 36% 0 / 1 c: 64%, d: 36% 0 / 1")
    assert get_svg_texts(ftree.to_svg(tree)).count("probability 64%") == 2
    assert ftree.to_rules(tree)[1].confidence == pytest.approx((0.64, 0.64))


@pytest.mark.parametrize("width", range(54, 90, 5))
def test_narrow_text_keeps_the_probability(width):
    tree = ftree.shrink(ftree.build({"a long name " * 4 + "x": TABLE["x"]}, list("aaaab")), 20)
    lines = ftree.to_text(tree, width=width).splitlines()[:-1]
    assert max(map(len, lines)) <= width
    assert any("64%" in line for line in lines)


def test_leaf_without_statistics_in_a_shrunk_tree():
    tree = Tree(Node(Threshold("x", 4.5), [Leaf("b"), build_shrunk_tree().root.children[1]]))
    assert all("64%" in text for text in (*render_static_views(tree), ftree.to_html(tree)))


@pytest.mark.parametrize(
    ("probability", "expected"),
    [
        *((0, "0%"), (1e-300, "<0.1%"), (0.004, "0.4%"), (0.01, "1%"), (0.64, "64%")),
        *((0.996, "99.6%"), (np.nextafter(1, 0), ">99.9%"), (1, "100%")),
    ],
)
def test_only_certainty_prints_as_0_or_100_percent(visit, probability, expected):
    assert format_probability(probability) == expected
    leaf = Leaf("a", Stats(counts=[1, 1], probabilities=[probability, 1 - probability]))
    page = visit(ftree.to_html(Tree(Node(Threshold("x", 0), [leaf, leaf]), classes=["a", "b"])))
    page.get_by_role("tab", name="Try a row").click()
    assert page.locator("#verdict .bar-line").first.inner_text().split() == ["a", expected]


def test_page_panel_and_rule_table(visit):
    page = visit(ftree.to_html(build_shrunk_tree()))
    rule_row = page.locator("#rule-lines tr").last
    assert rule_row.locator("td").all_inner_texts()[-2:] == ["64%", "0 of 1"]
    rule_row.locator("a").click()
    assert [row.split() for row in page.locator("#node-tab tr").all_inner_texts()] == [
        ["Predicted", "Training"],
        ["Rows", "1"],
        ["a", "64%", "0%"],
        ["b", "36%", "100%"],
    ]


@pytest.mark.parametrize("target", ["flag", "class", ["class", "flag"], "score"])
def test_run_outputs(tmp_path, target):
    result = run(tmp_path, target, samples.mixed_table(200), max_depth=2, shrinkage=30)
    model, leaves = result.model, summary(result)["leaves"]
    leaf = leaves[ftree.apply(model, result.test)[0]]
    lines = split_lines(Text.from_ansi(view(result, 120)).plain.partition("\nLeaves")[2])
    line = lines[2 + leaf["leaf"]]
    assert "observed" in lines[0]
    assert "Observed" in to_report(result)
    if target == "score":
        assert leaf["probabilities"] is None
        assert line.split()[1] == f"{ftree.predict(model, result.test)[0]:.4g}"
        return
    probabilities = ftree.predict_proba(model, result.test)
    outputs = (
        [each[0] for each in probabilities] if isinstance(target, list) else [probabilities[0]]
    )
    assert list(leaf["probabilities"]) == np.concatenate(outputs).tolist()
    expected = [output.max() for output in outputs]
    if target == "flag":
        expected = [outputs[0][model.classes.index(model.positive_class)]]
    assert f" {', '.join(map(format_probability, expected))} {leaf['train']['rows']} " in line


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        ("auc", "AUC (higher is better)"),
        ("log_loss", "Log loss (lower is better)"),
        ("poisson_deviance", "Poisson deviance (lower is better)"),
    ],
)
def test_pruning_chart_names_its_metric(measure, expected):
    chart = pruning_chart(Curve((4, 2, 1), (0.8, 0.7, 0.5), (0.1, 0.1, 0), 1, measure))
    assert {expected, "Chosen: 2 leaves"} <= set(get_svg_texts(chart))
    assert "1 leaf: 0.500" in chart
