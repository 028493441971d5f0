from datetime import date, time
from decimal import Decimal

import dask.dataframe as dd
import pandas as pd
import pytest

import ftree


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([date(2024, 1, day) for day in range(1, 9)], "date"),
        ([time(hour, 30) for hour in range(8)], "time"),
        ([Decimal(number) / 4 for number in range(8)], "number"),
        ([f"2024-01-0{day}" for day in range(1, 9)], "category"),
    ],
)
def test_objects_keep_their_type_through_from_pandas(values, kind, client):
    frame = pd.DataFrame({"x": values, "y": list("aaaabbbb")})
    lazy_frame = dd.from_pandas(frame, npartitions=2)
    tree = ftree.build(lazy_frame, "y", max_bins=16)
    assert tree.features[0].kind == kind
    assert ftree.predict(tree, lazy_frame).compute().tolist() == frame["y"].tolist()
    assert ftree.predict(tree, frame).tolist() == frame["y"].tolist()
