"""Results that textbooks print, or that can be worked out by hand."""

import csv

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

import ftree
from ftree import Leaf, Multiway, Node

CATEGORIES = ["Pclass", "Sex", "SibSp", "Parch"]
NUMBERS = ["Pclass", "Age", "SibSp", "Parch", "Fare"]


@pytest.fixture(scope="module")
def passengers(example_data):
    """The first 20 rows with no empty cell, and the next ten."""
    with (example_data / "titanic.csv").open(encoding="utf-8", newline="") as file:
        whole = [row for row in csv.DictReader(file) if all(row.values())]
    return [
        {name: [float(row[name]) for row in rows] for name in [*NUMBERS, "Survived"]}
        | {"Sex": [row["Sex"] for row in rows]}
        for rows in (whole[:20], whole[20:30])
    ]


def child(node, level):
    return node.children[node.split.route(level)]


def test_id3_on_twenty_passengers(passengers):
    types = dict.fromkeys(CATEGORIES, "category")
    gains = [ftree.information_gain(passengers[0], name, "Survived", types=types) for name in types]
    assert gains == pytest.approx([0.109, 0.493, 0.037, 0.010], abs=5e-4)
    options = {"features": CATEGORIES, "types": types, "criterion": "entropy", "split": "multiway"}
    root = ftree.build(passengers[0], "Survived", **options).root
    men = child(root, "male")
    assert [each.split.feature for each in (root, men, child(men, 1))] == ["Sex", "Pclass", "SibSp"]


def test_cart_on_twenty_passengers(passengers):
    train, test = passengers
    tree = ftree.build(train, "Survived", criterion="entropy")
    errors = ftree.predict(tree, test) - test["Survived"]
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(0.5477, abs=5e-5)

    x = np.column_stack([*(train[name] for name in NUMBERS), np.equal(train["Sex"], "male")])
    ours = ftree.apply(tree, train)
    theirs = (
        DecisionTreeClassifier(criterion="entropy", random_state=seed)
        .fit(x, train["Survived"])
        .apply(x)
        for seed in range(10)  # which settles its ties
    )
    assert any(((each == each[:, None]) == (ours == ours[:, None])).all() for each in theirs)


def test_weather(example_data):
    table = ftree.read_table(example_data / "weather.csv")
    tree = ftree.build(table, "play", criterion="entropy", split="multiway")
    assert ftree.information_gain(table, "outlook", "play") == pytest.approx(0.247, abs=5e-4)
    assert tree.root.split.feature == "outlook"
    assert len(ftree.leaves(tree)) == 5
    ratio = ftree.information_gain(table, "outlook", "play", criterion="gain_ratio")
    assert ratio == pytest.approx(0.156, abs=5e-4)
    assert (ftree.entropy([9, 5]), ftree.gini([9, 5])) == pytest.approx((0.940, 0.459), abs=5e-4)


def test_mushroom(example_data):
    table = ftree.read_table(example_data / "mushroom.csv")
    tree = ftree.build(table, "class", criterion="entropy", split="multiway")
    assert ftree.information_gain(table, "odor", "class") == pytest.approx(0.906, abs=5e-4)
    assert isinstance(tree.root, Node)
    assert isinstance(tree.root.split, Multiway)
    assert tree.root.split.feature == "odor"
    assert sum(isinstance(each, Leaf) for each in tree.root.children) == 8
    assert all(min(leaf.stats.counts) == 0 for leaf in ftree.leaves(tree))


def test_a_column_that_tells_nothing_gains_nothing():
    data = {"same": [1, 1, 1, 1], "blank": [None] * 4, "x": [1, 2, 3, 4]}
    assert ftree.information_gain(data, "same", list("aabb")) == 0
    assert ftree.information_gain(data, "blank", list("aabb")) == 0
    assert ftree.information_gain(data, "x", list("aaaa")) == 0
    assert ftree.information_gain(data, "x", list("aabb")) == pytest.approx(1)
    assert ftree.information_gain(data, "x", list("aabb"), "gini") == pytest.approx(0.5)


@pytest.mark.parametrize("counts", [[1, -1], ["a"], 3, [[1, 2]], [np.nan], None])
def test_measures_take_counts_only(counts):
    with pytest.raises(ftree.FtreeError, match="count"):
        ftree.entropy(counts)
