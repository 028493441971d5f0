import json
import sys

import pytest

import ftree
from ftree import Feature, FtreeError, Leaf, Node, Subset, Threshold, Tree
from tests.export.engines import run_onnx
from tests.generated_trees import staircase
from tests.optional import import_onnxruntime

pytest.importorskip("onnx")


def test_inputs_and_outputs_are_named_and_described():
    inner = Node(Subset("leaf", ["oak"]), [Leaf("a"), Leaf("b")])
    model = ftree.to_onnx(Tree(Node(Threshold("age", 1), [Leaf("a"), inner]), "y"))
    assert {each.name: each.doc_string for each in model.graph.input} == {
        "age": "A number; NaN is missing.",
        "leaf_": "Text; '' is missing.",
    }
    assert [each.name for each in model.graph.output] == ["prediction", "probabilities", "leaf"]
    facts = {each.key: json.loads(each.value) for each in model.metadata_props}
    assert facts == {"target": "y", "classes": ["a", "b"]}


def test_sets_of_levels_within_each_other_do_not_multiply():
    onnxruntime = import_onnxruntime()
    levels = [f"l{at:03}" for at in range(400)]
    node = Leaf("in")
    for size in range(100, 400, 30):
        node = Node(Subset("c", levels[:size]), [node, Leaf("out")])
    tree = Tree(node, features=[Feature("c", "category", levels)])
    found = run_onnx(onnxruntime, tree, {"c": levels})
    assert [row[0] for row in found] == ["in"] * 100 + ["out"] * 300


@pytest.mark.parametrize("deep_side", [0, 1])
def test_the_deepest_tree_loads_and_a_deeper_one_is_refused(deep_side):
    onnxruntime = import_onnxruntime()
    assert run_onnx(onnxruntime, staircase(10_000, deep_side), {"x": [7.0]})[0][-1] == 7
    with pytest.raises(FtreeError, match="10,000 tests"):
        ftree.to_onnx(staircase(10_001, deep_side))


def test_without_the_extra_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    monkeypatch.delitem(sys.modules, "ftree.export.onnx_graph", raising=False)
    with pytest.raises(FtreeError, match=r'pip install ".\[onnx\]"'):
        __import__("ftree.export.onnx_graph")
