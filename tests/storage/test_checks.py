"""A damaged file gets an error that says where. Whatever does load is a sound tree."""

import copy
import json

import msgspec
import pytest

import ftree
from ftree import FtreeError, Tree
from ftree.core.tree import arrays_of
from ftree.storage import document
from ftree.storage.columns import packed
from ftree.storage.files import to_json
from tests.storage.samples import churn, prices


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "model.json").write_text(json.dumps(content))
        return ftree.load(tmp_path / "model.json")

    return load


def edited(content, place, value):
    content = part = copy.deepcopy(content)
    for key in place[:-1]:
        part = part[key]
    if value is ...:
        del part[place[-1]]
    else:
        part[place[-1]] = value
    return content


def places(part, above=()):
    keys = part if isinstance(part, dict) else range(len(part)) if isinstance(part, list) else ()
    for key in keys:
        yield (*above, key)
        yield from places(part[key], (*above, key))


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (("kind", 0), "oblique", r"oblique.*trees\[0\]\.kind\[0\]"),
        (("n_children", 0), 3, "node 0 has the wrong number of children"),
        (("n_children", 1), 4, "need 13 nodes, but there are 12"),
        (("feature", 0), 4, "node 0 asks about a feature that isn't there"),
        (("feature", 0), 2, "node 0 asks a question that doesn't fit"),
        (("feature", 3), 1, "node 3 is a leaf"),
        (("threshold", 0), None, "node 0 has no threshold"),
        (("threshold", 8), 1e300, "node 8 has an impossible date"),
        (("missing", 0), 2, "node 0 sends missing values"),
        (("unseen",), [0, 3, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0], "node 1 sends unseen levels"),
        (("n_levels", 1), 4, "need 6 levels, but 5"),
        (("level_code", 2), 4, "node 1 lists a level that its feature lacks"),
        (("level_code", 1), 0, "node 1 has levels out of order"),
        (("level_child", 0), 3, "node 1 sends a level to the wrong child"),
        (("level_child", 1), 0, "node 4 is reached by no value"),
        (("label", 5, 0), 2, "node 5 predicts a class that the model lacks"),
        (("rows", 3), 6, "node 1 has other rows than its children"),
        (("observed", 3, 0), 3, "differ from the sum"),
        (("observed", 3), [1], "observed should have 12 x 2 entries"),
        (("label",), ..., "label is absent"),
        (("colour",), [], "unknown field `colour`"),
    ],
)
def test_damage_to_the_nodes_is_located(place, value, message, load):
    with pytest.raises(FtreeError, match=f"is damaged: .*{message}"):
        load(edited(json.loads(to_json(churn())), ("trees", 0, *place), value))


def test_a_node_that_is_its_own_child(load):
    content = json.loads(to_json(prices()))
    content["trees"][0]["kind"] = ["threshold", "leaf", "leaf", "threshold", "leaf"]
    with pytest.raises(FtreeError, match="node 3 is cut off from the root, or in a cycle"):
        load(content)


def test_damage_to_packed_columns(load, monkeypatch):
    monkeypatch.setattr(document, "MAX_LISTED_CELLS", 0)
    content = json.loads(to_json(churn()))
    text = content["trees"][0]["threshold"]["base64"]
    for place, value, message in [
        (("threshold", "base64"), "B" + text[1:], "threshold doesn't match its checksum"),
        (("threshold", "base64"), "?" + text[1:], "base64"),
        (("threshold", "type"), "int8", "threshold should have 12 entries"),
        (("feature", "type"), "int64", "feature can't be of type int64"),
    ]:
        with pytest.raises(FtreeError, match=message):
            load(edited(content, ("trees", 0, *place), value))


@pytest.mark.parametrize(
    "column",
    [
        "kind",
        "n_children",
        "feature",
        "missing",
        "unseen",
        "n_levels",
        "level_code",
        "level_child",
        "rows",
        "label",
    ],
)
def test_negative_numbers_in_packed_columns(column, load, monkeypatch):
    monkeypatch.setattr(document, "MAX_LISTED_CELLS", 0)
    content = json.loads(to_json(churn()))
    values = arrays_of(churn()).by_name()[column]
    for at in range(len(values)):
        damaged = values.copy()
        damaged[at] = -1
        with pytest.raises(FtreeError, match="is damaged"):
            load(edited(content, ("trees", 0, column), msgspec.to_builtins(packed(damaged))))


@pytest.mark.parametrize("make", [churn, prices])
def test_any_one_change_is_refused_or_leaves_a_sound_tree(make, load):
    content, loaded = json.loads(to_json(make())), 0
    for place in places(content):
        for value in (..., None, -1, 0, 1, 3, 2**31, 1e100, "inf", []):
            try:
                tree = load(edited(content, place, value))
            except FtreeError:
                continue
            # Rebuilding goes through the checks of Node and Tree, which share little with load's.
            sound = Tree(tree.root, tree.target, tree.classes, tree.features, tree.objective)
            for name in ("kind", "n_children", "feature", "missing", "level_code", "level_child"):
                assert (getattr(arrays_of(sound), name) == getattr(arrays_of(tree), name)).all()
            loaded += 1
    assert loaded
