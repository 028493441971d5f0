"""The page, in a real browser."""

from datetime import datetime, timedelta
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest

import ftree
from ftree.render.cards import CARD_WIDTH
from ftree.render.layout import place
from ftree.render.outline import outline
from ftree.render.scene import scene
from ftree.render.words import rounded
from tests.render import samples

BOXES = """(selector) => [...document.querySelectorAll(selector)].map((each) => {
    const box = each.getBoundingClientRect();
    return [box.left, box.top, box.right, box.bottom];
})"""

# Fills the form as a user's typing would, and reads off what the page then shows.
ENTER_ROWS = """(rows) => rows.map((row) => {
    const form = document.querySelector("#row-form");
    for (const label of form.children) {
        const [input, value] = [label.control, row[label.firstChild.textContent]];
        const options = [...(input.options ?? [])];
        const option = options.find((each) => each.text === value) ?? options.at(-1);
        input.value = value === null ? "" : option?.value ?? value;
    }
    form.dispatchEvent(new Event("input"));
    const said = [...document.querySelectorAll(".prediction")].map((each) => each.textContent);
    return [said, Number(document.querySelector(".node.selected").dataset.node)];
})"""


def overlap(a, b):
    return min(a[2], b[2]) - max(a[0], b[0]) > 0.5 and min(a[3], b[3]) - max(a[1], b[1]) > 2.5


def splits_of(tree):
    return [entry.node.split for entry in outline(tree).entries if hasattr(entry.node, "split")]


def rows_for(tree):
    """Fresh rows with blanks and unseen levels, and values on and beside the tree's thresholds."""
    table = samples.mixed_table(50, seed=1)
    rows = [{name: table[name][at] for name in samples.FEATURES} for at in range(50)]
    near = {"size": [], "day": [], "time": []}
    for split in splits_of(tree):
        if isinstance(split, ftree.Threshold) and split.feature == "size":
            near["size"] += [split.value, float(np.nextafter(split.value, np.inf))]
        elif isinstance(split, ftree.Threshold):
            step = timedelta(days=1) if split.feature == "day" else timedelta(seconds=1)
            near[split.feature] += [split.value, split.value + step]
    for at, row in enumerate(rows[:32]):
        row.update(
            {name: values[at % min(len(values), 8)] for name, values in near.items() if values}
        )
        row.update({"wood": "teak"} if at % 5 == 0 else {"grade": "odd"} if at % 7 == 0 else {})
    return rows


def typed(row, page):
    def cell(name, value):
        if not isinstance(value, datetime):
            return value
        return value.date().isoformat() if name in dates_only else value.isoformat()

    dates_only = page.locator("#row-form label:has([type=date])").all_text_contents()
    return {name: cell(name, value) for name, value in row.items()}


@pytest.mark.filterwarnings("ignore::ftree.FtreeWarning")
@pytest.mark.parametrize(
    ("grow", "target", "options"),
    [
        ("build", "class", {}),
        ("build", "class", {"split": "multiway"}),
        ("build", ["score", "twice"], {"max_depth": 6}),
        ("build_forest", "class", {"n_trees": 6, "class_weight": {"a": 3}}),
        ("build_forest", "class", {"n_trees": 5, "costs": {"a": {"b": 4}, "c": {"b": 0.5}}}),
        ("build_forest", ["class", "flag"], {"n_trees": 4}),
        ("build_forest", "score", {"n_trees": 3, "max_depth": 5}),
    ],
)
def test_an_entered_row_gets_the_answer_of_predict(visit, grow, target, options):
    known = {"features": samples.FEATURES, "types": samples.TYPES}
    model = getattr(ftree, grow)(samples.mixed_table(150), target, **known, **options)
    first = getattr(model, "trees", [model])[0]
    rows, page = rows_for(first), visit(ftree.to_html(model))
    page.get_by_role("tab", name="Try a row").click()
    found = page.evaluate(ENTER_ROWS, [typed(row, page) for row in rows])

    spell = str if model.classes else rounded
    expected = ftree.predict(model, rows).reshape(len(rows), -1).tolist()
    assert [said for said, _ in found] == [list(map(spell, each)) for each in expected]
    entries = outline(first).entries
    assert [entries[node].first_leaf for _, node in found] == ftree.apply(first, rows).tolist()


def test_typing_a_row_marks_its_path(visit):
    page = visit(ftree.to_html(samples.voyage()))
    page.get_by_role("tab", name="Try a row").click()
    page.get_by_label("sex").select_option("male")
    page.get_by_role("spinbutton", name="age").fill("30")
    assert page.locator(".prediction").inner_text() == "died"
    assert page.locator("#row-steps li").all_inner_texts() == ["sex = male", "age > 6.5"]
    assert page.locator(".node.on-path").count() == 3


def test_folding_zooming_and_details(visit):
    page = visit(ftree.to_html(samples.voyage()))
    men = page.locator(".node", has_text="age?")
    men.locator(".fold").click()
    assert page.locator(".node").count() == 3
    men.locator(".fold").click()
    assert page.locator(".node").count() == 5

    men.locator(".card").click()
    assert page.locator("#node-tab h3").inner_text() == "age?"
    assert "86%" in page.locator("#node-tab table").inner_text()
    page.keyboard.press("ArrowRight")
    assert page.locator("#node-tab h3").inner_text() == "Leaf 1 predicts lived"

    before = men.locator(".card").bounding_box()
    page.get_by_label("Zoom out").click()
    after = men.locator(".card").bounding_box()
    assert after["width"] == pytest.approx(before["width"] / 1.4, rel=0.02)
    page.mouse.move(after["x"] + 9, after["y"] + 9)
    page.mouse.down()
    page.mouse.move(after["x"] + 49, after["y"] + 9)
    page.mouse.up()
    assert men.locator(".card").bounding_box()["x"] == pytest.approx(after["x"] + 40, abs=1)


def test_the_folded_tree_can_be_saved(visit):
    page = visit(ftree.to_html(samples.voyage()))
    page.locator("#depth").fill("1")
    with page.expect_download() as download:
        page.locator("#save").click()
    words = set(ElementTree.parse(download.value.path()).getroot().itertext())
    assert {"fate", "sex?", "age?", "+2"} <= words
    assert "≤ 6.5" not in words


def test_two_thousand_leaves_put_little_in_the_document(visit):
    page = visit(ftree.to_html(samples.bushy(11)))
    assert 7 <= page.locator(".node").count() <= 31
    page.locator("#depth").fill("11")
    assert page.locator("#canvas *").count() < 10
    assert page.locator("#rule-lines tr:not([hidden])").count() == 100
    page.locator("#rule-filter").fill("x > 2046.5")
    page.locator("#rule-lines tr:not([hidden]) a").click()
    assert page.locator("#node-tab h3").inner_text() == "Leaf 2047 predicts b"
    assert page.locator(".node.selected").is_visible()
    assert page.locator(".node").count() < 100


def test_a_tree_too_large_to_draw_still_predicts(visit, monkeypatch):
    monkeypatch.setattr("ftree.render.html._MOST_LEAVES", 10)
    page = visit(ftree.to_html(samples.chain(3000)))
    page.get_by_role("tab", name="Try a row").click()
    page.get_by_role("spinbutton", name="x").fill("3000")
    assert page.locator(".prediction").inner_text() == "a"
    assert "These are 9 of 3,001 rules" in page.locator("#rules").inner_text()


def test_a_forest_that_asks_nothing(visit):
    forest = ftree.build_forest(
        {"x": [1, 1], "y": ["a", "a"]}, "y", n_trees=2, task="classification"
    )
    page = visit(ftree.to_html(forest))
    page.get_by_role("tab", name="Try a row").click()
    assert page.locator(".prediction").inner_text() == "a"


def test_names_stay_text(visit):
    page = visit(ftree.to_html(samples.awkward()))
    assert page.title() == "Predicting <i>target</i>"
    assert set(samples.AWKWARD_LABELS) <= set(page.locator("#canvas text").all_text_contents())
    assert set(page.locator(".then").all_inner_texts()) == set(samples.AWKWARD_LABELS)
    page.get_by_role("tab", name="Try a row").click()
    for label in samples.AWKWARD_LABELS:
        page.get_by_label(samples.AWKWARD_COLUMN).select_option(label=label)
        assert page.locator(".prediction").inner_text() == label
    assert page.locator("b:not(.prediction), h1 i").count() == 0


def test_long_names_and_many_levels_never_overlap(visit):
    page = visit(ftree.to_svg(samples.wordy()))
    words, frames = page.evaluate(BOXES, "text"), page.evaluate(BOXES, "rect[stroke]")
    assert len(words) > 100
    assert not any(overlap(*pair) for pair in combinations(words, 2))
    assert not any(overlap(*pair) for pair in combinations(frames, 2))
    for word in words:
        for frame in filter(lambda frame: overlap(word, frame), frames):
            assert frame[0] <= word[0] and word[2] <= frame[2]


def test_the_page_lays_a_tree_out_as_the_picture_does(visit):
    tree = samples.wordy()
    page = visit(ftree.to_html(tree))
    page.set_viewport_size({"width": 1560, "height": 1100})
    page.locator("#depth").fill("4")
    page.get_by_role("button", name="Fit").click()
    boxes = np.array(page.evaluate(BOXES, ".node .card > :first-child"))
    zoom = (boxes[0, 2] - boxes[0, 0]) / CARD_WIDTH
    theirs = np.column_stack([boxes[:, 0], (boxes[:, 1] + boxes[:, 3]) / 2]) / zoom
    ours = np.array(place(scene(tree, outline(tree))))
    assert theirs - theirs[0] == pytest.approx(ours - ours[0], abs=10)
