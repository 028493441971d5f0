"""An unknown value of an ordered column goes where missing values go, and every output says so."""

import warnings

import pytest

import ftree
from ftree import Feature, Forest, IsMissing, Leaf, Multiway, Node, Stats, Subset, Tree

pytestmark = pytest.mark.filterwarnings("ignore::ftree.FtreeWarning")


def create_tree(split):
    leaves = [Leaf("a", Stats(counts=[1, 0])), Leaf("b", Stats(counts=[0, 2]))]
    return Tree(Node(split, leaves), "y", "ab", [Feature("size", "ordered", ["S", "M", "L"])])


@pytest.mark.parametrize(
    ("split", "premises", "first_branch"),
    [
        (
            Subset("size", ["S"], missing=0),
            ["size = S or unseen or missing", "size >= M"],
            "size = S or missing or any other",
        ),
        (
            Multiway("size", ["S", "M"], missing=0, unseen=1),
            ["size = S or unseen or missing", "size >= M"],
            "size = S or missing or any other",
        ),
        (
            IsMissing("size"),
            ["size is missing or unseen", "size is not missing"],
            "size is missing or any other",
        ),
    ],
)
def test_rules_and_text(split, premises, first_branch):
    tree = create_tree(split)
    rules = ftree.to_rules(tree)
    assert [rule.premise for rule in rules] == premises
    assert [rule.holds({"size": "XL"}) for rule in rules] == [True, False]
    assert f"{first_branch} → a" in ftree.to_text(tree)


def test_explanation():
    explanation = ftree.explain(create_tree(Subset("size", ["S"], missing=0)), {"size": "XL"})
    assert explanation.prediction == "a"
    assert str(explanation.steps[0]) == "size is XL (not seen in training), and is taken as missing"


TREE = create_tree(Subset("size", ["S"]))
DATA = {"size": ["XL", "S"], "y": ["a", "b"]}


@pytest.mark.parametrize(
    "call",
    [
        lambda: ftree.explain(TREE, DATA, 0),
        lambda: ftree.explain(Forest([TREE]), DATA, 0),
        lambda: ftree.explain(Forest([TREE]), {"size": "XL"}),
        lambda: ftree.shap_values(TREE, DATA),
        lambda: ftree.to_svg(TREE, data=DATA),
        lambda: ftree.to_html(TREE, data=DATA),
    ],
)
def test_one_warning_per_call(call):
    with warnings.catch_warnings(record=True, action="always") as caught:
        call()
    assert [warning.category for warning in caught] == [ftree.FtreeWarning]
