from itertools import pairwise

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client

from ftree.cluster.connection import local_cluster


@pytest.fixture(scope="package")
def client():
    with local_cluster(n_workers=2, threads_per_worker=1) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="package")
def rows():
    """Every kind of column, with blanks, and a target of each kind."""
    random, n = np.random.default_rng(0), 3000
    frame = pd.DataFrame(
        {
            "size": random.normal(size=n),
            "count": random.integers(9, size=n),
            "share": random.random(n).astype(np.float32),
            "town": random.choice(list("pqrstu"), n, p=[0.3, 0.3, 0.2, 0.1, 0.095, 0.005]),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(400, size=n), "D"),
            "flag": random.random(n) < 0.3,
        }
    )
    signal = frame["size"] + frame["count"] / 4 + (frame["town"] == "q") - frame["flag"]
    frame["label"] = np.where(signal + random.normal(size=n) > 1.5, "yes", "no")
    frame["grade"] = np.digitize(signal + random.normal(size=n), [0, 1, 2.5]) * 10
    frame["amount"] = np.exp(signal / 2 + frame["share"] * random.normal(size=n))
    frame["weight"] = random.lognormal(size=n) * (random.random(n) < 0.95)
    frame.loc[::7, "size"] = np.nan
    frame.loc[::11, "town"] = None
    return frame


@pytest.fixture(scope="package")
def in_parts(client):
    """A frame as a Dask DataFrame that is cut at these rows."""

    def cut(frame, cuts=(900, 900, 903, 2000)):
        ends = [0, *cuts, len(frame)]
        pieces = [frame.iloc[start:stop] for start, stop in pairwise(ends)]
        return dd.from_map(lambda at: pieces[at], range(len(pieces)), meta=frame.iloc[:0])

    return cut
