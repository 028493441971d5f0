import pytest

import ftree
from ftree import FtreeError


def read(folder, files, pattern="", **options):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / name).write_text(text)
    return ftree.read_table(folder / pattern, **options)


def test_parts_are_read_as_one_file_would_be(tmp_path):
    parts = {
        "part-2.csv": "x,town,note\n1,b,\n2,c,\n",
        "part-3.csv": "x,town,note\n",
        "part-10.csv": "note,x,town\nok,0.5,a\n",
        "_SUCCESS": "",
        ".part-2.csv.crc": "?",
    }
    whole = read(tmp_path, {"all.csv": "x,town,note\n1,b,\n2,c,\n0.5,a,ok\n"}, "all.csv")
    assert read(tmp_path / "sales [2024]", parts) == whole
    assert read(tmp_path / "sales [2024]", {}, "part-*.csv") == whole


def test_codes_that_look_like_numbers_in_one_part(tmp_path):
    parts = {"0.csv": "doors,x\n2,1\n4,1\n", "1.csv": "doors,x\n2,1\nmany,1\nfew,1\n"}
    with pytest.raises(FtreeError, match=r"'doors' holds numbers in .*0\.csv.*under types"):
        read(tmp_path, parts)
    doors = read(tmp_path, parts, types={"doors": "category"}).column("doors")
    assert doors.feature.levels == ("2", "4", "few", "many")
    assert doors.values.tolist() == [0, 1, 0, 3, 2]


def test_dates_in_two_orders(tmp_path):
    with pytest.raises(FtreeError, match="date_order"):
        read(tmp_path, {"0.csv": "day,x\n25/03/2024,1\n", "1.csv": "day,x\n03/25/2024,1\n"})


@pytest.mark.parametrize(
    ("files", "pattern", "words"),
    [
        ({}, "", "No file lies there"),
        ({"a.csv": "x,y\n1,2\n"}, "*.pq", "No file lies there"),
        ({"a.csv": "x,y\n"}, "", "no rows"),
    ],
)
def test_nothing_to_read(tmp_path, files, pattern, words):
    with pytest.raises(FtreeError, match=words):
        read(tmp_path, files, pattern)


def test_skipped_data_files_are_named(tmp_path):
    files = {"a.csv": "x\n1\n", "_b.csv": "x\n2\n", "_SUCCESS": "", ".a.csv.crc": ""}
    for pattern in ("", "*.csv"):
        (note,) = read(tmp_path, files, pattern).notes
        assert note.startswith("Skipped") and note.endswith(": file '_b.csv'.")


def test_percentages_in_one_part_only(tmp_path):
    with pytest.raises(FtreeError, match=r"'x' holds plain values in .*1\.csv, but percentages"):
        read(tmp_path, {"0.csv": "x\n12%\n", "1.csv": "x\n0.12\n"})


def test_a_target_in_the_directory_names(tmp_path, values):
    files = {"y=a/0.csv": "x,z\n1,2\n", "y=b/0.csv": "x,z\n3,4\n"}
    assert values(read(tmp_path, files, target="y"), "y") == ["a", "b"]
    assert read(tmp_path, files, "y=a/0.csv").names == ("x", "z")
