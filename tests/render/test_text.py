import re

import pytest

import ftree
from ftree import Forest, FtreeError, Leaf, Node, Stats, Subset, Threshold, Tree, to_text
from tests.render import samples
from tests.render.samples import leaf, number_leaf


def test_a_tree_is_a_table_of_its_nodes():
    assert to_text(samples.voyage()).splitlines() == [
        "fate                                 rows  died  lived",
        "all rows                              300   66%    34%",
        "├─ sex = female → lived               100   25%    75%",
        "└─ sex = male                         200   86%    14%",
        "   ├─ age <= 6.5 or missing → lived    20   10%    90%",
        "   └─ age > 6.5 → died                180   94%     6%",
        "Blanks and unlisted values take the branch with the most rows, unless marked.",
    ]


@pytest.mark.parametrize("part", [lambda tree: tree, lambda tree: tree.root])
def test_a_cut_counts_what_it_hides(part):
    text = to_text(part(samples.voyage()), max_depth=1)
    assert "… 2 leaves" in text
    assert "age" not in text
    assert "all rows … 3 leaves" in to_text(part(samples.voyage()), max_depth=0)


@pytest.mark.parametrize(
    ("width", "headings"),
    [(80, "rows Iris-setosa Iris-virginica"), (55, "rows …etosa …inica"), (40, "rows")],
)
def test_statistics_give_way_to_a_narrow_width(width, headings):
    ends = [leaf("Iris-setosa", 5, 0), leaf("Iris-virginica", 0, 9)]
    *lines, _ = to_text(Tree(Node(Threshold("petal", 2.5), ends), "y"), width=width).splitlines()
    assert lines[0].split()[1:] == headings.split()
    assert max(map(len, lines)) <= width


def test_without_statistics_every_route_is_spelt_out():
    node = Node(Subset("wood", ["ash", "elm"], missing=0), [Leaf("a"), Leaf("b")])
    assert to_text(node).splitlines()[1:] == [
        "├─ wood in {ash, elm} or missing → a",
        "└─ wood not in {ash, elm} → b",
    ]
    assert to_text(Leaf("a")) == "all rows → a"


def test_numbers_with_a_large_offset_stay_apart():
    ends = [number_leaf(5, 100000.25), number_leaf(5, 100000.75)]
    text = to_text(Tree(Node(Threshold("x", 1), ends), "y"))
    assert len(set(re.findall(r"→ (\S+)", text))) == 2


def test_several_outputs_have_their_own_columns():
    ends = [number_leaf(5, 1.0, 10.0), number_leaf(5, 3.0, 30.0)]
    head, _, first, *_ = to_text(Tree(Node(Threshold("x", 1), ends), ["u", "v"])).splitlines()
    assert head.endswith("rows  u mean  u sd  v mean  v sd")
    assert "→ 1, 10" in first
    ends = [
        Leaf(("a", "x"), Stats(counts=(3, 1, 4, 0), rows=4, weight=4)),
        Leaf(("b", "y"), Stats(counts=(0, 4, 1, 3), rows=4, weight=4)),
    ]
    text = to_text(Tree(Node(Threshold("x", 1), ends), ["u", "v"]))
    assert re.search(r"→ a, x +4 +a: 75%, b: 25% +x: 100%", text)


def test_names_stay_text():
    text = to_text(samples.awkward())
    for label in samples.AWKWARD_LABELS:
        assert f"→ {label}" in text
    sly = Tree(Node(Subset("a\nb", "\x1b[2J"), [leaf("\r", 1, 0), leaf("\x07", 0, 1)][::-1]), "\t")
    assert all(line.isprintable() for line in to_text(sly).split("\n"))
    assert len(to_text(sly).split("\n")) == 5


def test_long_lists_of_levels_are_cut_only_on_request():
    tree = samples.wordy()
    assert "Town number 249 " in to_text(tree)
    assert "and 247 more}" in to_text(tree, max_levels=3)


def test_a_deep_tree_takes_room_in_proportion():
    lines = to_text(samples.chain(3000)).splitlines()
    assert "(depth 3000) └─ x > 2999.5 → a" in lines[-2]
    assert max(map(len, lines)) < 200


@pytest.mark.parametrize(
    ("x", "rule"), [((0.000001, 0.000003), "x <= 0.000002 "), ((0.1, 0.2), "x <= 0.15 ")]
)
def test_a_grown_threshold_is_short_and_separates_its_rows(x, rule):
    assert rule in to_text(ftree.build({"x": x, "y": ["a", "b"]}, "y"))


def test_bad_arguments_are_refused():
    with pytest.raises(FtreeError, match="max_depth"):
        to_text(samples.voyage(), max_depth=-1)
    with pytest.raises(FtreeError, match=r"forest\.trees\[0\]"):
        to_text(Forest([samples.voyage()]))


@pytest.mark.parametrize("width", [None, 50])
def test_the_text_is_the_same_before_and_after_the_nodes_are_made(width):
    table = samples.mixed_table(80)
    data = {name: table[name] for name in samples.FEATURES}
    for target in (list("abc") * 27)[:80], [at / 7 for at in range(80)]:
        tree = ftree.build(data, target, types=samples.TYPES)
        before = to_text(tree, width=width)
        assert isinstance(tree.root, Node)
        assert to_text(tree, width=width) == before
