import subprocess
import sys
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from ftree.data.convert import as_category, as_columns, as_table, conform, conform_value
from ftree.data.read import read_table
from ftree.data.table import Feature
from ftree.errors import FtreeError

CSV = "n,f,b,s,d\n1,0.5,true,oak,2024-01-31\n,,,,\n3,1.5,false,ash,2023-12-01\n4,,true,oak,\n"
CELLS = {
    "n": [1, 3, 4],
    "f": [0.5, 1.5, None],
    "b": [True, False, True],
    "s": ["oak", "ash", "oak"],
    "d": [date(2024, 1, 31), date(2023, 12, 1), None],
}
CONTAINERS = {
    "lists": lambda cells: cells,
    "objects": lambda cells: {name: np.array(each, object) for name, each in cells.items()},
    "rows": lambda cells: pl.DataFrame(cells).to_dicts(),
    "pandas": pd.DataFrame,
    "pandas objects": lambda cells: pd.DataFrame(cells, dtype=object),
    "pandas nullable": lambda cells: pd.DataFrame(cells).convert_dtypes(),
    "pandas arrow": lambda cells: pa.table(cells).to_pandas(types_mapper=pd.ArrowDtype),
    "pandas categorical": lambda cells: pd.DataFrame(cells).astype({"s": "category"}),
    "polars": pl.DataFrame,
    "polars categorical": lambda cells: pl.DataFrame(cells).cast({"s": pl.Categorical}),
    "arrow": pa.table,
    "arrow batch": pa.record_batch,
    "arrow dictionary": lambda cells: pl.DataFrame(cells).cast({"s": pl.Categorical}).to_arrow(),
}


@pytest.mark.parametrize("copies", [1, 2000])
@pytest.mark.parametrize("container", CONTAINERS)
def test_a_frame_equals_its_file(container, copies, write):
    expected = read_table(write(CSV)).take(np.tile(np.arange(3), copies))
    table = as_table(CONTAINERS[container]({k: cells * copies for k, cells in CELLS.items()}))
    assert table == expected
    assert table.column("n").integer
    assert [type(level) for level in table.column("b").feature.levels] == [bool, bool]


@pytest.mark.parametrize("copies", [1, 2000])
@pytest.mark.parametrize("container", CONTAINERS)
def test_blanks_in_every_type(container, copies, values):
    cells = {name: [each[0], None, each[1]] * copies for name, each in CELLS.items()}
    table = as_table(CONTAINERS[container](cells))
    assert values(table, "s") == cells["s"]
    assert values(table, "b") == cells["b"]
    assert values(table, "n") == cells["n"]


@pytest.mark.parametrize("blank", [None, np.nan, pd.NA, pd.NaT])
def test_a_blank_among_text_is_not_a_level(blank, values):
    assert values(as_table({"x": [blank, "b", "a"]})) == [None, "b", "a"]


@pytest.mark.parametrize("levels", [3, 20_000])
@pytest.mark.parametrize("kind", [np.array, pd.Series, pl.Series, pa.array, list])
def test_long_columns_of_text(kind, levels, values):
    texts = [f"level {i % levels}" for i in range(20_000)]
    assert values(as_table({"x": kind(texts)})) == texts


TEXTS = {
    "numpy": np.array,
    "objects": lambda texts: np.array([(text + " ")[:-1] for text in texts], object),
    "polars": pl.Series,
    "arrow": pa.array,
    "arrow slice": lambda texts: pa.array(["before", *texts, "after"], pa.large_string())[1:-1],
    "arrow chunks": lambda texts: pa.chunked_array([texts[:7], [], texts[7:]], pa.string_view()),
}


@pytest.mark.parametrize("last", ["", "z", "y" * 8])
@pytest.mark.parametrize("kind", TEXTS)
def test_texts_that_differ_in_any_one_letter_stay_apart(kind, last, values):
    texts = ["a" * at + "b" + "a" * (size - at - 1) for size in range(35) for at in range(size)]
    texts = [*texts, *("a" * size for size in range(35)), "é", "z"] * 9 + [last]
    assert values(as_table({"x": TEXTS[kind](texts)})) == texts


@pytest.mark.parametrize("cells", [["", None], [None, ""], [None], ["a\0b", "a", "b", "a\0"]])
@pytest.mark.parametrize(
    "kind",
    [
        lambda cells: np.array([cell and (cell + " ")[:-1] for cell in cells], object),
        lambda cells: pd.Series(cells, dtype="str"),
        lambda cells: pl.Series(cells, dtype=pl.String),
    ],
)
def test_long_columns_with_few_letters(kind, cells, values):
    assert values(as_table({"x": kind(cells * 5000)})) == cells * 5000


@pytest.mark.parametrize("blanks", ["mask", "encode"])
def test_each_chunk_may_have_its_own_dictionary(blanks, values):
    texts = [f"level {i}" for i in range(200)] + [None]
    narrow = pa.dictionary(pa.int8(), pa.string())
    parts = (texts[:99], texts[99:])
    chunks = [pa.array(part).dictionary_encode(blanks).cast(narrow) for part in parts]
    assert values(as_table({"x": pa.chunked_array(chunks)})) == texts


@pytest.mark.parametrize(
    "numbers", [[3, -2, 3], [3.0, -2.0], [0.5, 1.0], [-1.0, 1e-20, 0.0], [2**62, 5], [np.inf, 1.0]]
)
def test_numbers_as_levels(numbers):
    table = as_table({"x": numbers})
    column = as_category(table.column("x"))
    assert repr(column.feature.levels) == repr(tuple(sorted(set(numbers))))
    assert [column.feature.levels[code] for code in column.values] == numbers


def test_dictionary_order_and_unused_levels_do_not_matter():
    one = pd.DataFrame({"x": pd.Categorical(["b", "a"], ["z", "b", "a"])})
    assert as_table(one) == as_table({"x": ["b", "a"]})


@pytest.mark.parametrize("kind", [lambda frame: frame, pa.table])
def test_an_ordered_categorical_keeps_its_order(kind, values):
    sizes = pd.Categorical(["big", None, "small"], ["small", "medium", "big"], ordered=True)
    table = as_table(kind(pd.DataFrame({"x": sizes})))
    assert table.column("x").feature == Feature("x", "ordered", ["small", "medium", "big"])
    assert values(table) == ["big", None, "small"]


def test_zones_durations_and_decimals(values):
    noon = datetime(2024, 6, 1, 12, tzinfo=timezone(timedelta(hours=2)))
    cells = {"x": [noon], "wait": [timedelta(minutes=2)], "price": [Decimal("1.25")]}
    for data in (cells, pd.DataFrame(cells), pl.DataFrame(cells), pa.table(cells)):
        table = as_table(data)
        assert values(table) == [datetime(2024, 6, 1, 10)]
        assert values(table, "wait") + values(table, "price") == [120, 1.25]


def test_floats_are_not_copied_and_integers_keep_their_digits():
    matrix = np.ones((3, 2), np.float32)
    assert np.shares_memory(as_table(matrix).column("x1").values, matrix)
    assert matrix.flags.writeable
    assert as_table({"x": [2**60 + 1]}).column("x").values.tolist() == [2**60 + 1]


def test_masked_values_are_missing(values):
    assert values(as_table({"x": np.ma.array([1.0, 2.0], mask=[False, True])})) == [1, None]


def test_types(values):
    data = {"a": [2.0, np.nan, 1.0], "b": ["$1,200.50", "3", None], "c": ["hi", "lo", "hi"]}
    table = as_table(data, {"a": "category", "b": "number", "c": ["lo", "mid", "hi"]})
    assert repr(table.column("a").feature.levels) == "(1, 2)"
    assert values(table, "b") == [1200.5, 3, None]
    assert table.column("c").values.tolist() == [2, 0, 2]
    assert values(as_table({"x": ["2024-01-31"]}, {"x": "date"})) == [datetime(2024, 1, 31)]


@pytest.mark.parametrize(
    ("data", "types", "message"),
    [
        ({"x": ["lo", "top"]}, {"x": ["lo", "hi"]}, "holds 'top'"),
        ({"x": ["1", "two"]}, {"x": "number"}, "Row 2 has 'two' in column 'x'"),
        ({"size": [1]}, {"sise": "number"}, "Did you mean 'size'"),
        ({"x": [1], "y": [1, 2]}, None, "one length"),
        ({"x": [[1], [2]]}, None, "one value a row"),
        (pl.DataFrame({"x": [[1]]}), None, "holds lists"),
        (pd.DataFrame([[1, 2]], columns=["x", "x"]), None, "Two columns are named 'x'"),
        (pl.LazyFrame({"x": [1]}), None, "lazy"),
        ("iris.csv", None, "read_table"),
        (np.ones(3), None, "not a 1-D"),
    ],
)
def test_bad_data(data, types, message):
    with pytest.raises(FtreeError, match=message):
        as_table(data, types)


@pytest.mark.parametrize("copies", [1, 2000])
def test_labels_come_back_as_given(copies):
    (labels,) = as_columns([-1, 10, 7] * copies, "y")
    assert repr(as_category(labels).feature.levels) == "(-1, 7, 10)"
    (labels,) = as_columns([0.0, -0.0, np.nan, 2.0] * copies, "y")
    assert as_category(labels).values.tolist() == [0, 0, -1, 1] * copies
    assert [each.name for each in as_columns(np.eye(2), "y")] == ["y0", "y1"]


def test_conform_goes_by_name_and_ignores_other_columns(values):
    features = [Feature("tree", "category", ["ash", "elm", "oak"]), Feature("x")]
    table = conform({"junk": [[1], 2, 3], "x": [None] * 3, "tree": ["oak", "fir", None]}, features)
    assert table.names == ("tree", "x")
    assert table.column("tree").values.tolist() == [2, 3, -1]
    assert values(table) == [None] * 3
    assert conform(table, features) == table
    with pytest.raises(FtreeError, match="no column 'tree', 'x'"):
        conform({"y": [1]}, features)


@pytest.mark.parametrize(
    ("feature", "given", "expected"),
    [
        (Feature("x", "category", ["2", "5more"]), 2.0, "2"),
        (Feature("x", "category", [1, 2]), "2", 2),
        (Feature("x", "category", [False, True]), "TRUE", True),
        (Feature("x", "category", ["a"]), np.nan, None),
        (Feature("x"), np.float32(0.5), 0.5),
        (Feature("x"), "1.5", 1.5),
        (Feature("x"), True, 1.0),
        (Feature("x"), pd.NA, None),
        (Feature("x", "date"), "2024-01-31", datetime(2024, 1, 31)),
        (Feature("x", "date"), np.datetime64("2024-01-31", "ns"), datetime(2024, 1, 31)),
        (Feature("x", "date"), datetime(2024, 1, 31, tzinfo=UTC), datetime(2024, 1, 31)),
    ],
)
def test_one_cell_is_read_as_a_column_is(feature, given, expected, values):
    assert conform_value(given, feature) == expected
    assert values(conform({"x": [given]}, [feature])) == [expected]


@pytest.mark.parametrize("kind", [list, pl.Series, pa.array, lambda x: pd.array(x, "Int64")])
def test_a_blank_does_not_round_long_codes(kind, values):
    feature = Feature("x", "category", [2**60, 2**60 + 1])
    assert values(conform({"x": kind([2**60 + 1, None])}, [feature])) == [2**60 + 1, None]


def test_a_number_is_not_taken_for_a_date():
    with pytest.raises(FtreeError, match="holds numbers, but dates"):
        conform_value(45000, Feature("x", "date"))


def test_arrays_need_no_frame_library():
    code = (
        "import sys; from ftree.data.convert import as_table; as_table({'x': ['a'], 'y': [1.0]});"
        "assert not {'polars', 'narwhals', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
