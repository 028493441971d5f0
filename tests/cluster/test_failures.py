import os
import signal
import socket
import subprocess
import sys

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pytest

import ftree
from ftree import FtreeError
from ftree.cluster import connection, frames

USUAL = {"features": ["size", "count", "town"], "max_bins": 12, "max_depth": 5}


def test_a_worker_that_dies_costs_only_time(rows, in_parts, client):
    killed = []

    def kill_one(done, total):
        if not killed and done > 0.8 * total:  # some levels have grown, and some have not
            holdings = {worker: " ".join(keys) for worker, keys in client.has_what().items()}
            worker = next(worker for worker, keys in holdings.items() if "divided" in keys)
            killed.append(client.run(os.getpid, workers=[worker])[worker])
            os.kill(killed[0], signal.SIGKILL)

    tree = ftree.build(in_parts(rows), "label", progress=kill_one, **USUAL)
    assert killed
    assert tree == ftree.build(rows, "label", **USUAL)
    client.wait_for_workers(2)
    assert killed[0] not in client.run(os.getpid).values()


def test_an_unreachable_scheduler(monkeypatch):
    monkeypatch.setattr(connection, "_SECONDS_TO_CONNECT", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"tcp://127.0.0.1:{server.getsockname()[1]}"
    with (
        pytest.raises(FtreeError, match=f"Can't reach a Dask scheduler at {address}"),
        connection.connected(address),
    ):
        pass


def test_another_version_on_the_workers(client, monkeypatch):
    monkeypatch.setattr(ftree, "__version__", "0.0.0")
    with (
        pytest.raises(FtreeError, match=r"0\.0\.0 here, but .* workers"),
        connection.connected(borrow=True),
    ):
        pass


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"criterion": "absolute_error"}, "criterion: absolute_error"),
        ({"search": "lookahead", "time": "day"}, "search: lookahead or time"),
        ({"group": "town"}, "with group"),
        ({"weights": np.ones(3000)}, "weights must be a column's name"),
        ({"target": np.ones(3000)}, "target must be a column's name"),
        ({"target": "amont"}, "no column 'amont'. Did you mean 'amount'"),
        ({"features": ["sise"]}, "no column 'sise'"),
        ({"types": {"twon": "category"}}, "types names 'twon'"),
        ({"max_dept": 3}, "Did you mean 'max_depth'"),
    ],
)
def test_refusals_come_before_any_work(rows, in_parts, monkeypatch, options, words):
    monkeypatch.delattr(frames, "connected")
    with pytest.raises(FtreeError, match=words):
        ftree.fit(in_parts(rows), **{"target": "amount"} | options)


def test_a_dask_array_is_refused():
    with pytest.raises(FtreeError, match="takes a DataFrame"):
        ftree.build(da.zeros((4, 2)), "x0")


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (
            lambda part: part.assign(size="big"),
            "'size' holds numbers in partition 0, but levels in",
        ),
        (lambda part: part.drop(columns="size"), "could not be read.*size"),
        (lambda part: part.assign(weight=-1.0), "partition 1: The weight of row 0"),
    ],
)
def test_parts_that_disagree(rows, client, spoil, words):
    parts = [rows, spoil(rows)]
    frame = dd.from_map(lambda at: parts[at], [0, 1], meta=rows.iloc[:0], enforce_metadata=False)
    with pytest.raises(FtreeError, match=words):
        ftree.build(frame, "label", weights="weight", **USUAL)


def test_parquet_parts_that_disagree(rows, client, tmp_path):
    rows.to_parquet(tmp_path / "0.parquet")
    rows.drop(columns="size").to_parquet(tmp_path / "1.parquet")
    with pytest.raises(FtreeError, match="size"):
        ftree.build(dd.read_parquet(tmp_path), "label", **USUAL)


def test_a_part_that_changes_between_passes(rows, client):
    frame = dd.from_map(lambda _: rows.sample(frac=1), [0], meta=rows.iloc[:0])
    with pytest.raises(FtreeError, match="partition 0 gave other rows, or another order"):
        ftree.build(frame, "label", **USUAL)


def test_no_rows(rows, in_parts):
    with pytest.raises(FtreeError, match="none has both a target and a weight"):
        ftree.build(in_parts(rows.assign(weight=0)), "label", weights="weight")


def test_too_many_levels(in_parts, rows):
    frame = rows[["label"]].sample(70_000, replace=True, random_state=0)
    frame["name"] = np.arange(len(frame)).astype(str)
    with pytest.raises(FtreeError, match="'name' has more than 65,535 levels"):
        ftree.build(in_parts(frame, (30_000,)), "label")


def test_dask_is_not_loaded_without_a_cluster():
    code = (
        "import sys, ftree; ftree.run('specs/weather.yaml');"
        "ftree.predict(ftree.build({'x': [1, 2]}, ['a', 'b']), {'x': [1]});"
        "assert not {'dask', 'distributed', 'ftree.cluster'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
def test_ctrl_c_to_the_process_group_exits_quietly(rows, tmp_path):
    for index in range(2):
        rows[["size", "label"]].to_csv(tmp_path / f"{index}.csv", index=False)
    spec = tmp_path / "spec.yaml"
    spec.write_text("dataset: {path: '*.csv', target: label}\nengine: dask\n")
    code = """
import contextlib, os, signal
from ftree.cli import app, run
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
steps = iter(range(10**9))
def interrupt_once(done, total):
    if next(steps) == 5:
        os.killpg(0, signal.SIGINT)
run.progress_bar = lambda title: contextlib.nullcontext(interrupt_once)
app.main()
"""
    command = [sys.executable, "-c", code, "run", spec]
    result = subprocess.run(command, process_group=0, capture_output=True, text=True, timeout=200)
    assert [line for line in result.stderr.splitlines() if not line.startswith("Note: ")] == []
    assert result.returncode == 130
