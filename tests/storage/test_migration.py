"""`saved/v1-trained*.json` are a model that version 0.1.0 saved, and the results that it gave."""

import json
from pathlib import Path

import pytest

import ftree
from tests.marks import ignore_unseen_warnings

SAVED = Path(__file__).parent / "saved"
RECORDS = json.loads((SAVED / "v1-trained-predictions.json").read_text())
ROWS = [record["row"] for record in RECORDS]


@pytest.fixture(params=["as saved", "saved again"])
def tree(request, tmp_path):
    tree = ftree.load(SAVED / "v1-trained.json")
    if request.param == "saved again":
        ftree.save(tree, tmp_path / "model.json")
        assert json.loads((tmp_path / "model.json").read_text())["version"] == 2
        return ftree.load(tmp_path / "model.json")
    return tree


@ignore_unseen_warnings
def test_unknown_ordered_values_and_other_spellings_keep_their_routes(tree):
    assert list(ftree.apply(tree, ROWS)) == [record["leaf"] for record in RECORDS]
    expected = [record["prediction"] for record in RECORDS]
    assert list(ftree.predict(tree, ROWS)) == expected
    assert [ftree.predict_one(tree, row) for row in ROWS] == expected


def test_the_positive_class_is_inferred_from_the_root(tree):
    assert tree.positive_class == "bad"


def test_the_values_of_an_unused_column_are_dropped(tree):
    assert "Customer" in (SAVED / "v1-trained.json").read_text()
    assert {feature.name: feature.levels for feature in tree.features}["name"] == ()


def test_a_damaged_file_of_version_1_is_refused(tmp_path):
    text = (SAVED / "v1-trained.json").read_text().replace("merge_similar", "unit")
    (tmp_path / "model.json").write_text(text)
    with pytest.raises(ftree.FtreeError, match=r"damaged.*unit"):
        ftree.load(tmp_path / "model.json")
