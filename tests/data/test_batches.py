from datetime import datetime

import numpy as np
import polars as pl
import pytest

from ftree.data.batches import read_batches
from ftree.data.convert import conform, conform_value
from ftree.data.read import read_like, read_table
from ftree.data.table import Feature
from ftree.errors import FtreeError

TREES = Feature("x", "category", ["ash", "oak"])


@pytest.fixture
def stream(write, values):
    def stream(content, feature, **options):
        batches = read_batches(write(content, "new.csv"), [feature], **options)
        return [value for batch in batches for value in values(conform(batch.table, [feature]))]

    return stream


def test_a_file_is_read_by_the_models_types(stream):
    codes = Feature("x", "category", ["007", "7", "A"])
    assert stream("y,X\n1,7\n1,007\n1,07\n", codes) == ["7", "007", "unseen"]
    assert stream("x,y\n007,a\nNA,a\n", Feature("x")) == [7, None]
    classes = Feature("x", "category", [1, 2])
    assert stream("x,y\n2.0,a\nNA,a\n3,a\n", classes) == [2, None, "unseen"]
    assert stream("x,y\n oak ,about 3\nfir,1\n", TREES) == ["oak", "unseen"]
    with pytest.raises(FtreeError, match="Line 3 has 'two'"):
        stream("x,y\n1,a\ntwo,b\n", Feature("x"))
    with pytest.raises(FtreeError, match="no column 'x'"):
        stream("w,y\n1,a\n", TREES)


def test_the_training_files_notation_carries_over(read_cells, stream):
    def trained(cells, **options):
        return read_cells(cells, **options).column("x").feature

    assert stream("x,y\n-200,a\n5,a\n", trained([1.5], missing=[-200])) == [None, 5]
    assert stream("x,y\n?,a\n", trained(["a", "?"], missing=["?"])) == [None]
    assert stream("x,y\n03/04/2024,a\n", trained(["13/01/2024"])) == [datetime(2024, 4, 3)]
    assert stream("x,y\nOAK,a\n", trained(["oak"], similar_levels="merge")) == ["oak"]
    european = trained(["1,5"])
    assert stream('x,y\n"1,234",a\n', european) == [1.234]
    assert stream("x,y\n2.5,a\n", european) == [2.5]


@pytest.mark.parametrize(
    ("cells", "options", "given", "expected"),
    [
        ([1.5], {"missing": [-200]}, -200.0, None),
        ([1.5], {"missing": ["?"]}, "?", None),
        (["a"], {"missing": ["?"]}, "?", None),
        (["oak"], {"similar_levels": "merge"}, "OAK", "oak"),
    ],
)
def test_the_notation_holds_for_frames_too(cells, options, given, expected, read_cells, values):
    feature = read_cells(cells, **options).column("x").feature
    assert values(conform({"x": [given]}, [feature])) == [expected]
    assert conform_value(given, feature) == expected


def test_one_row_comes_out_for_each_that_goes_in(stream):
    assert stream("x,y\n1,a\n,\n\n2,b\n,\n", Feature("x")) == [1, None, None, 2]
    assert stream("x\n1\n\n2\n", Feature("x")) == [1, None, 2]
    assert stream("x,y\n", Feature("x")) == stream("x,y", TREES) == []


def test_a_later_batch_settles_an_earlier_one(stream, small_blocks):
    days = stream("x,y\n" + "03/04/2024,a\n" * 40 + "04/13/2024,a\n", Feature("x", "date"))
    assert days == [*[datetime(2024, 3, 4)] * 40, datetime(2024, 4, 13)]
    assert stream("x;y\n" + "1.234;a\n" * 300 + "0,5;a\n", Feature("x")) == [*[1234] * 300, 0.5]


def test_kept_columns_come_back_as_given(write, small_blocks):
    path = write("id,x\n" + "".join(f"00{i},{i}.50\n" for i in range(100)))
    batches = list(read_batches(path, [Feature("x")], keep=["id", "x"]))
    assert len(batches) > 5
    kept = pl.concat(batch.kept for batch in batches)
    assert kept.rows() == [(f"00{i}", f"{i}.50") for i in range(100)]
    numbers = np.concatenate([batch.table.column("x").values for batch in batches])
    assert numbers.tolist() == [i + 0.5 for i in range(100)]
    assert sum(batch.rows for batch in read_batches(path, [])) == 100


def test_parquet(tmp_path, values):
    frame = pl.DataFrame({"id": [[1], [2]], "x": ["oak", "fir"], "n": [2, 3]})
    frame.write_parquet(tmp_path / "a.parquet")
    features = [TREES, Feature("n", "category", ["2", "5more"])]
    (batch,) = read_batches(tmp_path / "a.parquet", features, keep=["id"])
    assert batch.kept.equals(frame.select("id"))
    assert values(batch.table) + values(batch.table, "n") == ["oak", "fir", "2", 3]


def test_a_test_file_keeps_its_new_labels(write, values):
    table = read_like(write("x,y\nfir,1\noak,2\n,\n"), [TREES])
    assert values(table) == ["fir", "oak"]


def test_missing_words_among_number_levels_are_blanks_in_frames_too(values):
    feature = Feature("x", "category", [1, 2])
    assert values(conform({"x": ["1", "NA", "?", "3"]}, [feature])) == [1, None, None, "unseen"]
    assert conform_value("n/a", feature) is None


def test_a_model_from_an_arff_file_reads_the_usual_missing_words(write, stream):
    arff = write("@relation r\n@attribute x numeric\n@data\n1.5\n?\n", "a.arff")
    feature = read_table(arff).column("x").feature
    assert stream("x,y\n?,a\nNA,a\n2,a\n", feature) == [None, None, 2]
