import json
import shutil
import struct
import subprocess
from xml.etree import ElementTree

import pytest

import ftree
from ftree import FtreeError, Leaf, Node, Threshold, Tree, to_dot, to_png, to_svg
from ftree.render.markup import width_of, wrapped
from ftree.render.outline import outline
from ftree.render.palette import CLASS_COLOURS, OTHER, scales
from tests.render import samples

SVG = "{http://www.w3.org/2000/svg}"
needs_graphviz = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")


def texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def graphviz_texts(dot):
    done = subprocess.run(["dot", "-Tjson"], input=dot.encode(), capture_output=True, check=True)
    graph = json.loads(done.stdout)
    drawn = [step for each in graph["objects"] + graph.get("edges", []) for step in each["_ldraw_"]]
    return [step["text"].strip() for step in drawn if step["op"] == "T"]


def test_questions_stand_in_nodes_and_answers_on_edges():
    found = texts(to_svg(samples.voyage()))
    assert {"sex?", "300 rows", "female", "male", "≤ 6.5", "or missing"} <= set(found)
    assert {"died", "94% of 180 rows"} <= set(found)


def test_names_stay_text_in_svg():
    svg = to_svg(samples.awkward())
    assert {samples.AWKWARD_COLUMN + "?", *samples.AWKWARD_LABELS} <= set(texts(svg))
    kinds = {each.tag.removeprefix(SVG) for each in ElementTree.fromstring(svg).iter()}
    assert kinds == {"svg", "title", "g", "rect", "path", "text"}


def test_characters_that_xml_forbids_are_spelt_out():
    assert "a\\x00\\ufffe" in texts(to_svg(Leaf("a\x00\ufffe")))


@needs_graphviz
def test_names_stay_text_in_dot():
    found = graphviz_texts(to_dot(samples.awkward()))
    assert {samples.AWKWARD_COLUMN + "?", *samples.AWKWARD_LABELS} <= set(found)


@needs_graphviz
def test_graphviz_takes_long_names_and_a_lone_leaf():
    assert "when?" in graphviz_texts(to_dot(samples.wordy()))
    assert graphviz_texts(to_dot(Leaf("yes"))) == ["yes"]


def test_a_large_tree_shows_its_largest_branches_and_says_so():
    found = texts(samples.bushy(9)._repr_svg_())
    assert sum(each.endswith("more leaves") for each in found) == 100
    assert "Dashed cards stand for 512 of the 512 leaves." in found
    assert sum(each == "100% of 1 row" for each in texts(to_svg(samples.bushy(8), 8))) == 256


def test_a_deep_tree_is_drawn_or_refused_with_the_limit():
    tree = samples.chain(3000)
    assert "2,985 more leaves" in texts(to_svg(tree))
    assert to_dot(tree).count(" -> ") == 6000
    with pytest.raises(FtreeError, match="limited to 32,000"):
        to_png(tree, max_depth=200)


@pytest.mark.parametrize(
    "tree",
    [
        Leaf("yes"),
        Tree(Leaf(2.5)),
        samples.voyage().root,
        Tree(Node(Threshold("x", float("-inf")), [Leaf(1.0), Leaf(2.0)])),
        Node(Threshold("x", 1), [samples.number_leaf(1, 1.0, 2.0), samples.number_leaf(1, 3, 4)]),
    ],
)
@pytest.mark.parametrize("max_depth", [None, 0])
def test_a_png_is_the_svg_at_twice_the_size(tree, max_depth):
    svg, png = ElementTree.fromstring(to_svg(tree, max_depth)), to_png(tree, max_depth)
    assert png.startswith(b"\x89PNG")
    assert struct.unpack(">II", png[16:24]) == (
        2 * int(svg.get("width")),
        2 * int(svg.get("height")),
    )


def test_a_png_has_its_text_with_no_font_installed(monkeypatch):
    from ftree.render import png

    paint = png.svg_to_bytes
    monkeypatch.setattr(png, "svg_to_bytes", lambda *a, **k: paint(*a, **k, skip_system_fonts=True))
    assert to_png(Leaf("ab")) != to_png(Leaf("ba"))


def test_the_rarest_classes_share_a_grey():
    tree = Tree(samples.leaf("l", *range(1, 13)), "y", "abcdefghijkl")
    assert scales(outline(tree))[0].colours == (OTHER, OTHER, *CLASS_COLOURS)


@pytest.mark.parametrize("words", ["short", "two words " * 9, "W" * 300, "snake_case_" * 5, ""])
def test_wrapped_lines_fit(words):
    lines = wrapped(words, 100, 12, 3)
    assert len(lines) <= 3
    assert all(width_of(line, 12) <= 100 for line in lines)
    assert lines[-1].endswith("…") or "".join(lines).replace(" ", "") == words.replace(" ", "")


def test_with_data_a_question_shows_its_column():
    data = {"x": [1, 2, 3, 4], "y": ["a", "a", "b", "b"]}
    tree = ftree.build(data, "y")
    assert set(texts(to_svg(tree, data=data))) - set(texts(to_svg(tree))) == {"1", "2", "3", "4"}
    assert to_svg(tree, data={"x": data["x"]}, target=data["y"]) == to_svg(tree, data=data)
    with pytest.raises(FtreeError, match="'y'"):
        to_svg(tree, data={"x": [1]})
