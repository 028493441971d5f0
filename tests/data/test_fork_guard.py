import os
import subprocess
import sys

import pytest

CHILD = """
import multiprocessing, sys, polars as pl, ftree
from ftree.data import fork_guard
path = sys.argv[2]
exec(sys.argv[1])
with multiprocessing.get_context("fork").Pool(1) as pool:
    try:
        pool.apply_async(ftree.read_table, [path]).get(timeout=60)
        print("no error")
    except ftree.FtreeError as error:
        print(error)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize(
    ("before_fork", "expected"),
    [
        ("", "no error"),
        ("ftree.read_table(path)", "'spawn'"),
        ("fork_guard._PROBE_TIMEOUT_SECONDS = 0.2; pl.read_csv(b'a\\n1')", "'spawn'"),
    ],
)
def test_a_forked_child_works_or_names_the_start_method(before_fork, expected, example_data):
    command = [sys.executable, "-c", CHILD, before_fork, example_data / "iris.csv"]
    assert expected in subprocess.run(command, capture_output=True, text=True, check=True).stdout
