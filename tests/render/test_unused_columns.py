"""No export, picture or page holds a value of a column that the model doesn't use."""

import pytest

import ftree
from ftree import Feature, Leaf, Node, Threshold, Tree
from ftree.export.formats import FORMATS, written_as
from ftree.render.report import to_report

pytestmark = pytest.mark.filterwarnings("ignore::ftree.FtreeWarning")

FEATURES = [Feature("name", "category", ["Zebedee", "Zillah"]), Feature("x")]
STUMP = Node(Threshold("x", 1), [Leaf("a"), Leaf("b")])


@pytest.mark.parametrize("format_name", FORMATS)
@pytest.mark.parametrize("root", [STUMP, Leaf("a")])
def test_exports(format_name, root):
    if format_name == "onnx":
        pytest.importorskip("onnx")
    content = written_as(format_name, Tree(root, features=FEATURES), {})
    assert b"Zebedee" not in (content if isinstance(content, bytes) else content.encode())


@pytest.mark.parametrize("render", [ftree.to_html, ftree.to_svg])
def test_pictures_with_data(render):
    data = {"name": ["Zebedee", "Zillah"], "x": [0, 2], "y": ["a", "b"]}
    assert "Zebedee" not in render(Tree(STUMP, "y", features=FEATURES), data=data)


def test_notes_in_the_report(tmp_path):
    names = ["ZEBEDEE 1", *(f"Zebedee {index}" for index in range(1, 150))]
    rows = [
        f"{name},00{987 + index % 2}{'0' * (index % 3)},{index % 5 or 'NA'},{index % 5 > 2}"
        for index, name in enumerate(names)
    ]
    (tmp_path / "rows.csv").write_text("\n".join(["name,code,x,y", *rows]))
    (tmp_path / "spec.yaml").write_text("dataset: {path: rows.csv, target: y}")
    result = ftree.run(ftree.load_spec(tmp_path / "spec.yaml"))
    assert [feature.name for feature in result.model.used_features] == ["x"]
    page = to_report(result)
    assert "zebedee" not in page.lower()
    assert "00987" not in page
    assert "as missing in column &#39;x&#39;" in page
