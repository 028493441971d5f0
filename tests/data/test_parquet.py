from datetime import datetime, time
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ftree.data.convert import as_table
from ftree.data.read import read_like, read_names, read_table
from ftree.data.table import Feature
from ftree.errors import FtreeError


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table.parquet"


@pytest.mark.parametrize("zone", ["+05:30", "-03:00", "Asia/Kolkata"])
def test_time_zones(zone, path, values):
    utc_time = datetime(2024, 1, 1, 10)
    pq.write_table(pa.table({"x": pa.array([utc_time], pa.timestamp("us", zone))}), path)
    assert values(read_table(path)) == [utc_time]


def test_int96_timestamps(path, values):
    timestamps = [datetime(1500, 1, 1, 10), datetime(9999, 12, 31)]
    table = pa.table({"x": timestamps})
    pq.write_table(table, path, use_deprecated_int96_timestamps=True, store_schema=False)
    assert values(read_table(path)) == timestamps


def test_pandas_types_are_as_in_the_frame(path):
    frame = pd.DataFrame(
        {
            "grade": pd.Categorical(["low", "high", None], ["low", "mid", "high"], ordered=True),
            "code": pd.Categorical([30, 10, None]),
            "rank": pd.Categorical([3, 1, 2], ordered=True),
            "month": pd.PeriodIndex(["2024-01", None, "1969-12"], freq="M"),
            "time": [time(18, 30), None, time(0, 0)],
            "price": [Decimal("0.35"), None, Decimal("1.15")],
        }
    )
    frame.to_parquet(path, row_group_size=1)
    table = read_table(path)
    assert table == as_table(frame)
    assert table.column("month").feature.notation.unit == "month"
    assert read_like(path, [column.feature for column in table.columns]) == table


def test_types_that_polars_lacks(path, values):
    zoned = pa.list_(pa.struct([("at", pa.timestamp("us", "+05:30"))]))
    columns = {
        "x": pa.array([Decimal("0.35")], pa.decimal256(50, 2)),
        "events": pa.array([[{"at": datetime(2024, 1, 1)}]], zoned),
    }
    pq.write_table(pa.table(columns), path)
    assert values(read_table(path, drop=["events"])) == [0.35]


def test_intervals_are_refused(path):
    duckdb.sql("SELECT INTERVAL 1 MONTH AS x, 1 AS y").write_parquet(str(path))
    with pytest.raises(FtreeError, match="'x' holds intervals"):
        read_table(path)
    assert read_table(path, drop=["x"]).names == ("y",)


def test_a_polars_enum_keeps_its_order(path):
    frame = pl.DataFrame({"x": ["high", "low"]}, {"x": pl.Enum(["low", "mid", "high"])})
    frame.write_parquet(path)
    assert read_table(path) == as_table(frame)


def test_a_version_1_feature_reads_the_ordinals_of_periods(path, values):
    pd.DataFrame({"x": pd.PeriodIndex(["2024-01"], freq="M")}).to_parquet(path)
    assert values(read_like(path, [Feature("x")])) == [648]


def test_ordered_integers_in_parts(tmp_path):
    frame = pd.DataFrame({"x": pd.Categorical([3, 1, 2], ordered=True)})
    frame[:1].to_parquet(tmp_path / "0.parquet")
    frame[1:].to_parquet(tmp_path / "1.parquet")
    assert read_table(tmp_path) == as_table(frame)


@pytest.mark.parametrize("pattern", ["", "*/*/*.parquet", "**/*.parquet"])
def test_partition_columns(pattern, tmp_path, values):
    columns = {"x": [1, 2, 3], "region": ["A/B c", "N", None], "year": [2023, 2024, 2024]}
    root = tmp_path / "run=1"
    pq.write_to_dataset(pa.table(columns), root, partition_cols=["region", "year"])
    table = read_table(root / pattern)
    assert {name: values(table, name) for name in table} == columns
    assert read_names(root / pattern) == table.names
    assert read_like(root / pattern, [column.feature for column in table.columns]) == table
    assert read_table(root / pattern, drop=["year"], target="Region").names == ("x", "Region")


def test_a_partition_column_that_the_files_also_store(tmp_path):
    frame = pl.DataFrame({"code": ["01", "02"], "x": [1, 2]})
    frame.write_parquet(tmp_path, partition_by="code")
    assert read_table(tmp_path) == as_table(frame)


@pytest.mark.parametrize("pattern", ["", "data", "data/*.parquet"])
@pytest.mark.parametrize(
    ("table_format", "marker"),
    [
        ("Delta", "_delta_log/0.json"),
        ("Hudi", ".hoodie/hoodie.properties"),
        ("Iceberg", "metadata/v1.metadata.json"),
    ],
)
def test_versioned_tables_are_refused(table_format, marker, pattern, tmp_path):
    (tmp_path / marker).parent.mkdir()
    (tmp_path / marker).write_text("{}")
    pl.DataFrame({"x": [1]}).write_parquet(tmp_path / "data/part-0.parquet", mkdir=True)
    with pytest.raises(FtreeError, match=f"in {table_format} format.*removed"):
        read_table(tmp_path / pattern)
