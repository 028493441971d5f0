import os
from pathlib import Path

import pytest

from ftree.data.parts import files_of
from ftree.errors import FtreeError
from ftree.storage.overlap import check_output_path


@pytest.fixture(autouse=True)
def create_parts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("data", "elsewhere"):
        Path(name).mkdir()
    Path("data/a.csv").write_text("x\n1\n")
    Path("alias").symlink_to("data")
    Path("data/linked").symlink_to("../elsewhere")


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize("source", ["data/a.csv", "data", "data/*.csv"])
def test_an_input_is_not_overwritten_under_another_name(link, source):
    link("data/a.csv", "b.csv")
    for path in ("b.csv", "./data/a.csv"):
        with pytest.raises(FtreeError, match="would overwrite the input"):
            check_output_path(path, ["absent", source])


@pytest.mark.parametrize(
    ("source", "path"),
    [
        ("data", "data/out/model.json"),
        ("data/*.csv", "data/b.csv"),
        ("data/*.csv", "alias/b.csv"),
        ("alias/*.csv", "elsewhere/../data/b.csv"),
        ("data/**/*", "data/out/model.json"),
        ("d*/*/*.json", "data/out/model.json"),
        ("data/*/*.csv", "data/linked/b.csv"),
        ("*.csv", "b.csv"),
    ],
)
def test_an_output_that_would_become_a_part_is_refused(source, path):
    with pytest.raises(FtreeError, match="would be read as a part"):
        check_output_path(path, [source])


@pytest.mark.parametrize(
    ("source", "path"),
    [
        ("data/a.csv", "data/b.csv"),
        ("data/*.csv", "data/b.parquet"),
        ("data/*.csv", "data/out/b.csv"),
        ("data", "data/../b.csv"),
    ],
)
def test_an_output_beside_the_parts_is_accepted(source, path):
    check_output_path(path, [source])
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).touch()
    assert files_of(source) == [Path("data/a.csv")]
