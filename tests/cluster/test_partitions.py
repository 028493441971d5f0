import pandas as pd
import pytest

import ftree


def test_partition_columns_and_skipped_files_on_a_cluster(client, tmp_path):
    regions = ["north", "south"] * 30
    frame = pd.DataFrame(
        {"x": [0.5, 1.5, 2.5] * 20, "region": regions, "y": [0, 1] * 28 + [1, 0] * 2}
    )
    frame.to_parquet(tmp_path, partition_cols=["region"])
    frame.to_parquet(tmp_path / "_old.parquet")
    dataset = {"path": str(tmp_path), "target": "y"}
    with pytest.warns(ftree.FtreeWarning, match=r"Skipped .*'_old\.parquet'"):
        result = ftree.run(
            {"dataset": dataset, "max_bins": 8, "engine": {"dask": client.scheduler.address}}
        )
    assert [feature.name for feature in result.model.used_features] == ["region"]
