import json
import math
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings

import ftree
from ftree import Feature, Forest, FtreeError, Leaf, Node, Objective, Subset, Threshold, Tree
from ftree.storage import document, files
from ftree.storage.files import to_json
from tests.generated_trees import models
from tests.storage.samples import FEATURES, churn, committee, prices

SAVED = Path(__file__).parent / "saved"


@pytest.fixture(params=["listed", "packed"])
def either_spelling(request, monkeypatch):
    monkeypatch.setattr(document, "MAX_LISTED_CELLS", 10**9 if request.param == "listed" else 0)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


def reloaded(model, path):
    ftree.save(model, path)
    return ftree.load(path)


def stump(left, right, **more):
    return Tree(Node(Threshold("x", 1), [Leaf(left), Leaf(right)]), **more)


@pytest.mark.usefixtures("either_spelling")
@pytest.mark.parametrize(
    "model",
    [
        churn(),
        prices(),
        committee(),
        Forest([prices()]),
        Tree(Leaf("only")),
        stump(0.5, 1.5),
        stump(("a", 1), ("b", 2), target=("y", "z")),
    ],
    ids=repr,
)
def test_a_model_comes_back_equal_and_saves_to_the_same_bytes(model, path):
    again = reloaded(model, path)
    assert again == model
    assert to_json(again) == to_json(pickle.loads(pickle.dumps(model))) == path.read_bytes()


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(model=models())
def test_any_generated_model_comes_back_equal(model, tmp_path_factory):
    assert reloaded(model, tmp_path_factory.getbasetemp() / "generated.json") == model


@pytest.mark.usefixtures("either_spelling")
def test_the_file_is_strict_json(path):
    def refuse(word):
        pytest.fail(f"{word} is not JSON")

    ftree.save(prices(), path)
    assert json.loads(path.read_bytes(), parse_constant=refuse)["version"] == 2


@pytest.mark.parametrize(
    "labels",
    [
        (False, True),
        (0, 1),
        (0.0, 1.0),
        ("0", "1"),
        (-math.inf, math.inf),
        ("-inf", "inf"),
        (2**53 + 1, 2**70 + 1),
        (7, "7"),
        ("", 'a"\\\n\0</script>\U0001f333'),
    ],
)
def test_labels_and_levels_keep_their_types(labels, path):
    root = Node(Subset("x", labels[:1]), [Leaf(labels[0]), Leaf(labels[1])])
    again = reloaded(Tree(root, "y", labels, [Feature("x", "category", labels)]), path)
    assert repr(again.classes) == repr(again.features[0].levels) == repr(labels)


def test_features_remember_how_their_file_was_written(path):
    expected = [feature.notation for feature in FEATURES]
    assert [feature.notation for feature in reloaded(churn(), path).features] == expected
    assert [each.notation for each in ftree.load(SAVED / "v1-tree.json").features[:2]] == expected[
        :2
    ]


def test_numpy_scalars_are_saved_as_plain_values(path):
    tree = Tree(
        Node(Subset("x", np.array([3, 4])), [Leaf("a"), Leaf("b")]), classes=np.array(["a", "b"])
    )
    assert reloaded(tree, path) == tree


@pytest.mark.usefixtures("either_spelling")
def test_equal_models_give_equal_bytes():
    assert to_json(stump(-0.0, 0.1)) == to_json(stump(0.0, 0.1))


@pytest.mark.usefixtures("either_spelling")
@pytest.mark.parametrize(
    "cut", [127, 128, -129, 2**15, 2**31, 2**24 + 1, 2.0**63, 0.5, 0.1, 1.7e308, 5e-324, 1 + 2**-52]
)
def test_thresholds_are_exact_at_the_edges_of_each_stored_type(cut, path):
    tree = Tree(Node(Threshold("x", cut), [Leaf("a"), Leaf("b")]))
    assert reloaded(tree, path).root.split.value == cut


def test_a_very_deep_tree(path):
    node = Leaf(0)
    for at in range(3000):
        node = Node(Threshold("x", -at), [Leaf(at % 2), node])
    assert ftree.depth(reloaded(Tree(node), path)) == 3000


def test_a_small_tree_can_be_read_by_eye():
    lines = to_json(churn()).decode().splitlines()
    assert '    {"name": "grade", "kind": "ordered", "levels": [3, 2, 1]}' in lines
    assert any(line.startswith('      "kind": ["threshold", "multiway", ') for line in lines)
    assert any(line.startswith('      "observed": [[17, 14], [6, 4], ') for line in lines)


@pytest.mark.parametrize(
    ("name", "make"), [("tree", churn), ("regression", prices), ("forest-packed", committee)]
)
def test_files_of_version_1_still_open(name, make):
    assert ftree.load(SAVED / f"v1-{name}.json") == make()


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text,
        lambda text: "\n\n" + text.replace("\n", "\r\n"),
        lambda text: json.dumps(json.loads(text), indent="\t", sort_keys=True),
    ],
)
def test_a_file_that_an_editor_saved_again_still_opens(resave, path):
    path.write_bytes(resave(to_json(churn()).decode()).encode())
    assert ftree.load(path) == churn()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not an ftree model"),
        (b"x,y\n1,2\n", "not an ftree model"),
        (pickle.dumps(churn()), "not an ftree model"),
        (to_json(churn()).decode().encode("utf-16"), "UTF-8"),
        (b'{"accuracy": 0.9}', "JSON, but not an ftree model"),
        (to_json(churn())[:-40], "damaged: .*truncated"),
        (to_json(churn()).replace(b"gold", b"g\xff"), "damaged"),
        (b'{"trees": {}, "format": "ftree-model", "version": 3}', "newer ftree.*Upgrade"),
        (b'{"a": ' * 100_000, "damaged"),
    ],
    ids=range(9),
)
def test_another_kind_of_file_is_told_apart(content, message, path):
    path.write_bytes(content)
    with pytest.raises(FtreeError, match=message):
        ftree.load(path)


def test_a_wrong_path_is_named(path):
    with pytest.raises(FtreeError, match=r"model\.json: No such file"):
        ftree.load(path)
    with pytest.raises(FtreeError, match=r"is a folder.*model\.json"):
        ftree.load(path.parent)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("model.json", "Expected a Tree or a Forest"),
        (
            Tree(
                Node(ftree.IsMissing("x"), [Leaf(0)] * 2),
                features=[Feature("x", "category", [(1, 2)])],
            ),
            "a number or a boolean",
        ),
        (stump(0, 1, objective=Objective(class_weight=(1, -1))), "from 0 up"),
        (stump("a", "\ud800"), "can't be saved"),
    ],
    ids=range(4),
)
def test_what_would_not_load_is_not_saved(model, message, path):
    with pytest.raises(FtreeError, match=message):
        ftree.save(model, path)
    assert not list(path.parent.iterdir())


@pytest.mark.parametrize(
    ("module", "limit"), [(files, "MAX_BYTES"), (document, "MAX_TREES"), (document, "MAX_CELLS")]
)
def test_limits_hold_both_ways(module, limit, path, monkeypatch):
    ftree.save(committee(), path)
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(FtreeError, match="too large to load"):
        ftree.load(path)
    with pytest.raises(FtreeError, match="too large to save"):
        ftree.save(committee(), path)
