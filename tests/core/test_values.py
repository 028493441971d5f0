"""Trees as values, and trees written by hand."""

import copy
import gc
import pickle
from datetime import date, datetime
from types import FunctionType, ModuleType

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ftree
from ftree import (
    Feature,
    Forest,
    FtreeError,
    IsMissing,
    Leaf,
    Multiway,
    Node,
    Objective,
    Stats,
    Subset,
    Threshold,
    Tree,
)
from tests.strategies import cases

CUT = Threshold("x", 1)
AB = [Leaf("a"), Leaf("b")]
STUMP = Node(CUT, AB)


def mutable_parts(value):
    """Whatever can be reached from the value, private caches included, and could be changed."""
    waiting, seen = [value], set()
    while waiting:
        each = waiting.pop()
        if id(each) in seen or isinstance(each, type | FunctionType | ModuleType):
            continue
        seen.add(id(each))
        if isinstance(each, np.ndarray):
            waiting.append(each.base)
            if each.flags.writeable or each.flags.owndata:
                yield each
        elif isinstance(each, list | dict | set | bytearray):
            yield each
        waiting.extend(gc.get_referents(each))


def test_nothing_mutable_can_be_reached():
    data = {"x": [1, 2, None, 4, 5, 6], "c": list("pqrpqr")}
    options = {"class_weight": {"a": 2}, "costs": {"a": {"b": 3}}, "monotonic_cst": {"x": 1}}
    by_hand = Node(
        Multiway("c", [["p"], np.array(["q", "r"])]),
        [Leaf(["a", 1]), Leaf(np.array(["b", 2], object), Stats(rows=np.int64(1)))],
    )
    models = [
        ftree.build(data, list("aabbab"), **options),
        ftree.fit(data, np.arange(12).reshape(6, 2) / 3, split="multiway"),
        ftree.build_forest(data, list("aabbab"), 2),
        Tree(by_hand, ["u", "v"]),
    ]
    for model in models:
        for each in (model, pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
            assert (each, hash(each)) == (model, hash(model))
            ftree.predict(each, data)[:] = ftree.predict(each, data)[0]
            ftree.predict_one(each, {"x": 1, "c": "p"})
            ftree.apply(each, data)[:] = 0
            assert list(mutable_parts(each)) == []
            with pytest.raises(attrs.exceptions.FrozenError):
                each.target = "other"
    assert len(list(mutable_parts((Leaf("a"), [np.zeros(1)])))) == 2


@given(cases(), st.sampled_from(["binary", "multiway"]))
def test_a_tree_rebuilt_from_its_root_equals_itself(case, split):
    tree = case.build(split=split)
    rebuilt = Tree(tree.root, tree.target, tree.classes, tree.features, tree.objective)
    assert (rebuilt, hash(rebuilt)) == (tree, hash(tree))
    assert pickle.loads(pickle.dumps(tree)).root == tree.root
    assert (ftree.predict(tree.root, case.columns) == ftree.predict(tree, case.columns)).all()


def test_any_difference_makes_trees_unequal():
    nodes = [
        STUMP,
        Node(Threshold("x", 2), AB),
        Node(Threshold("x", 1, missing=0), AB),
        Node(Threshold("z", 1), AB),
        Node(CUT, AB[::-1]),
        Node(CUT, [STUMP, Leaf("b")]),
        Node(CUT, [Leaf("a", Stats(counts=[1, 0])), Leaf("b", Stats(counts=[0, 1]))]),
    ]
    assert len({*nodes, Node(Threshold("x", 1.0), tuple(AB))}) == len(nodes)
    assert len({*map(Tree, nodes), Tree(STUMP), Tree(STUMP, "y")}) == len(nodes) + 1


def test_match():
    match ftree.build({"x": [1, 2]}, ["a", "b"]):
        case Tree(Node(Threshold("x", cut), (Leaf("a"), Leaf(prediction=label))), _, classes):
            assert (cut, label, classes) == (1.5, "b", ("a", "b"))
        case other:
            pytest.fail(f"{other} didn't match")


def test_a_tree_written_by_hand_predicts_by_each_kind_of_split():
    by_day = Node(Threshold("day", date(2020, 1, 1), missing=0), [Leaf("old"), Leaf("new")])
    by_size = Node(Subset("size", "S"), [Leaf("small"), Leaf("other")])
    by_note = Node(IsMissing("note"), [Leaf("plain"), Leaf("noted")])
    root = Node(Multiway("kind", [1, [2, 3], 4], missing=2, unseen=1), [by_day, by_size, by_note])
    data = {
        "kind": [1, 1, 3, 9, None, 4],
        "day": [None, datetime(2020, 1, 1, 0, 1), None, None, None, None],
        "size": ["S", "S", "S", "XL", "S", "S"],
        "note": [1.5, 1.5, 1.5, 1.5, None, 1.5],
    }
    expected = ["old", "new", "small", "other", "plain", "noted"]
    rows = [dict(zip(data, row, strict=True)) for row in zip(*data.values(), strict=True)]
    for model in (root, Tree(root)):
        assert ftree.predict(model, data).tolist() == expected
        assert [ftree.predict_one(model, row) for row in rows] == expected
    assert Tree(root).root == root
    assert ftree.apply(Tree(root), data).tolist() == list(range(6))


def test_counts_written_by_hand_add_up_and_give_probabilities():
    root = Node(CUT, [Leaf("a", Stats(counts=[3, 1])), Leaf("b", Stats(counts=[0.1, 0.3]))])
    assert (root.stats.rows, root.stats.counts) == (5, (3.1, 1.3))
    rates = ftree.predict_proba(Tree(root), {"x": [0, 2]})
    np.testing.assert_allclose(rates, [[0.75, 0.25], [0.25, 0.75]])


@pytest.mark.parametrize(
    ("ends", "expected"),
    [
        ([Leaf("a"), Leaf("b"), Leaf("b")], "b"),
        ([Leaf("a", Stats(rows=5)), Leaf("b", Stats(rows=1)), Leaf("b", Stats(rows=1))], "a"),
        ([Leaf(1.0), Leaf(2.0), Leaf(6.0)], 3.0),
        ([Leaf(1.0, Stats(rows=2)), Leaf(2.0, Stats(rows=1)), Leaf(6.0, Stats(rows=1))], 2.5),
    ],
)
def test_a_node_written_by_hand_speaks_for_its_leaves(ends, expected):
    root = Node(CUT, [ends[0], Node(Threshold("x", 2), ends[1:])])
    for each in (root, Tree(root), pickle.loads(pickle.dumps(Tree(root)))):
        assert ftree.predict_one(ftree.prune(each, lambda node: True), {"x": 0}) == expected


def test_numpy_values_are_taken_as_plain_ones():
    assert Threshold("d", np.datetime64("2020-01-01")) == Threshold("d", date(2020, 1, 1))
    assert type(Threshold("x", np.float32(1), np.int64(0)).missing) is int
    assert list(map(type, Subset("c", np.array([1])).levels)) == [int]
    assert list(map(type, Tree(STUMP, classes=np.array(["a", "b"])).classes)) == [str, str]


REFUSALS = {
    "number, a date or a time": [lambda: Threshold("x", "1"), lambda: Threshold("x", np.nan)],
    "names its column": [lambda: Threshold(0, 1), lambda: IsMissing(["x"])],
    "child's number": [lambda: Threshold("x", 1, 1.0), lambda: Subset("c", "p", "left")],
    "can't go to child": [lambda: Threshold("x", 1, 2), lambda: Multiway("c", ["p", "q"], 0, -1)],
    "is empty": [lambda: Subset("c", [])],
    "A level is": [lambda: Subset("c", ["p", None]), lambda: Subset("c", [["p"]])],
    "order of the children": [lambda: Multiway("c", {"p", "q"}), lambda: Multiway("c", "pq")],
    "two children": [lambda: Multiway("c", ["p"]), lambda: Multiway("c", ["p", "p"])],
    "reaches child": [lambda: Multiway("c", ["p", []])],
    "takes a prediction": [lambda: Leaf(None), lambda: Leaf("a", [1, 2])],
    "A prediction is": [lambda: Leaf({"a": 1})],
    "finite": [
        lambda: Stats(counts=3),
        lambda: Stats(counts={0: 3, 1: 2}),
        lambda: Stats(counts=[np.inf]),
        lambda: Tree(Leaf(np.nan)),
    ],
    "are numbers": [lambda: Stats(rows=[1]), lambda: Stats(impurity="low")],
    "needs 2 children": [lambda: Node(CUT, AB[:1])],
    "as a list": [lambda: Node(CUT, *AB)],
    "A child is": [lambda: Node(CUT, ["a", "b"])],
    "A Node takes": [lambda: Node("x <= 1", AB)],
    "children have 2": [lambda: Node(CUT, [Leaf("a", Stats(rows=1))] * 2, Stats(rows=3))],
    "differ in length": [
        lambda: Node(CUT, [Leaf("a", Stats(counts=[1])), Leaf("b", Stats(counts=[0, 1]))])
    ],
    "sum of its children": [
        lambda: Tree(
            Node(CUT, [Leaf("a", Stats(counts=[1, 0]))] * 2, Stats(counts=[1, 1])), "y", ["a", "b"]
        )
    ],
    "negative": [lambda: Tree(Leaf("a", Stats(counts=[2, -1])), "y", ["a", "b"])],
    "class counts": [lambda: Tree(Leaf("a", Stats(counts=[2, 1])))],
    "add up to its weight": [lambda: Tree(Leaf(("a", "b"), Stats(counts=[2, 2])), ["u", "v"])],
    "add up to 1": [lambda: Tree(Leaf("a", Stats(probabilities=[0.5])))],
    "root is": [lambda: Tree(Tree(STUMP))],
    "target is a name": [lambda: Tree(STUMP, 0), lambda: Tree(STUMP, [])],
    "targets": [lambda: Tree(STUMP, ["u", "v"]), lambda: Tree(Leaf(("a", "b")))],
    "sorted": [lambda: Tree(STUMP, "y", ["b", "a"])],
    "list of classes": [lambda: Tree(STUMP, "y", 2), lambda: Tree(STUMP, ["u", "v"], ["a", "b"])],
    "not a class": [lambda: Tree(STUMP, "y", ["a", "c"])],
    "predicts numbers": [lambda: Tree(Node(CUT, [Leaf("a"), Leaf(0.5)]))],
    "not a feature": [
        lambda: Tree(STUMP, features=["x"]),
        lambda: Tree(STUMP, features=[Feature("x", "numeric")]),
    ],
    "one name": [lambda: Tree(STUMP, features=[Feature("x")] * 2)],
    "no feature 'x'": [lambda: Tree(STUMP, features=[Feature("z")])],
    "doesn't fit": [lambda: Tree(Node(Subset("x", "p"), [STUMP, Leaf("a")]))],
    "no level 'z'": [
        lambda: Tree(Node(Subset("c", "z"), AB), features=[Feature("c", "category", "pq")])
    ],
    "each of the 2 classes": [lambda: Tree(STUMP, objective=Objective(class_weight=[1, 2, 3]))],
    "one Tree or more": [lambda: Forest([]), lambda: Forest([STUMP]), lambda: Forest(Tree(STUMP))],
    "differ in their target": [lambda: Forest([Tree(STUMP), Tree(STUMP, "y")])],
    "A path is": [lambda: ftree.subtree(STUMP, 0), lambda: ftree.subtree(STUMP, [0.0])],
    "nothing at": [lambda: ftree.subtree(STUMP, (0, 0)), lambda: ftree.subtree(STUMP, (-1,))],
    "take one tree": [lambda: ftree.leaves(Forest([Tree(STUMP)]))],
    "whole Tree": [lambda: ftree.prune_cost_complexity(STUMP, 0), lambda: ftree.refit(STUMP, {})],
}


@pytest.mark.parametrize("message", REFUSALS)
def test_what_is_inconsistent_is_refused(message):
    for make in REFUSALS[message]:
        with pytest.raises(FtreeError, match=message):
            make()


def test_walking():
    root = Node(CUT, [Node(Threshold("x", 0), AB), Leaf("c")])
    assert ftree.fold(root, lambda leaf: leaf.prediction, lambda _, below: below) == (
        ("a", "b"),
        "c",
    )
    assert [leaf.prediction for leaf in ftree.leaves(Tree(root))] == list("abc")
    assert (ftree.depth(root), ftree.depth(Tree(root)), ftree.depth(Leaf("a"))) == (2, 2, 0)
    assert (ftree.subtree(root, ()), ftree.subtree(root, [0, 1])) == (root, Leaf("b"))

    def spell(word):
        return [word + each for each in "xy" if len(word) < 2], lambda below: below or word

    assert ftree.unfold("", spell) == (("xx", "xy"), ("yx", "yy"))
