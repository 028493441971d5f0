"""Reading files, and the whole way from a CSV file to a tree, beside pandas and scikit-learn.

    python benchmarks/reading.py files|command|scaling [--rows N] [--folder DIR]

The files are made in the folder, and used again if they are there.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

import ftree

PEER = """
import sys
import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

frame = pd.read_csv(sys.argv[1])
y = frame.pop("y")
X_train, X_test, y_train, y_test = train_test_split(frame, y, test_size=0.2, stratify=y)
print(DecisionTreeClassifier(max_depth=8).fit(X_train, y_train).score(X_test, y_test))
"""


def make(kind: str, rows: int) -> pl.DataFrame:
    random = np.random.default_rng(0)
    rows, width = (max(rows // 500, 100), 5000) if kind == "wide" else (rows, 20)
    x = random.normal(size=(rows, width))
    y = (x[:, 0] + x[:, 1] * x[:, 2] + random.normal(size=rows) > 0).astype(int)
    frame = pl.DataFrame(x.round(5), [f"x{i}" for i in range(width)])
    whole = (pl.all() * 100).cast(pl.Int64)
    words = (pl.all() * 3).cast(pl.Int64).cast(pl.String).name.keep() + " words"
    if kind == "integers":
        frame = frame.select(whole)
    elif kind == "text":
        frame = frame.select(words)
    elif kind == "blanks":
        frame = frame.select(pl.when(pl.all() < 1).then(pl.all()))
    elif kind == "mixed":
        frame = pl.DataFrame({"id": [f"c-{i}" for i in random.permutation(rows)]}).hstack(
            [*frame[:, :8], *frame[:, 8:13].select(whole), *frame[:, 13:18].select(words)]
        )
        frame = frame.with_columns(day=pl.Series(random.integers(20_000, size=rows)).cast(pl.Date))
    return frame.with_columns(y=y)


# Each file's kind of table, how polars writes it, and what pandas must be told.
FILES = {
    "floats": ("floats", {}, {}),
    "integers": ("integers", {}, {}),
    "text": ("text", {}, {}),
    "mixed": ("mixed", {}, {"parse_dates": ["day"]}),
    "wide": ("wide", {}, {}),
    "blanks as NA": ("blanks", {"null_value": "NA"}, {}),
    "windows, quoted": (
        "mixed",
        {"line_terminator": "\r\n", "quote_style": "non_numeric"},
        {"parse_dates": ["day"]},
    ),
    "decimal commas": (
        "floats",
        {"separator": ";", "decimal_comma": True},
        {"sep": ";", "decimal": ","},
    ),
}


def file_of(name: str, rows: int, folder: Path) -> Path:
    path = folder / f"{name} {rows}.csv"
    if not path.exists():
        kind, written, _ = FILES[name]
        make(kind, rows).write_csv(path, **written)
    return path


def best_time(work: Callable[..., object], *arguments: object, **options: object) -> float:
    times = []
    while len(times) < 3 or sum(times) < 0.1:
        start = time.perf_counter()
        work(*arguments, **options)
        times.append(time.perf_counter() - start)
    return min(times)


def run(*command: object) -> tuple[float, float]:
    """A Python process's seconds, and its peak memory in MB (on Linux)."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, command)], stdout=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise SystemExit(f"{command} failed.")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def run_ftree(path: Path) -> tuple[float, float]:
    spec = path.with_suffix(".yaml")
    spec.write_text(f"dataset: {{path: {path.name}, target: y}}\nmax_depth: 8\npruning: none\n")
    return min(run("-m", "ftree", "run", spec) for _ in range(3))


def files(rows: int, folder: Path) -> None:
    print(f"{'file':18}{'ftree':>9}{'pandas':>9}{'ratio':>7}")
    for name, (_, _, told) in FILES.items():
        path = file_of(name, rows, folder)
        ours, theirs = best_time(ftree.read_table, path), best_time(pd.read_csv, path, **told)
        print(f"{name:18}{ours:8.4f}s{theirs:8.4f}s{theirs / ours:6.2f}x", flush=True)


def command(rows: int, folder: Path) -> None:
    path = file_of("floats", rows, folder)
    (ours, memory), (theirs, their_memory) = run_ftree(path), run("-c", PEER, path)
    print(f"ftree run: {ours:.2f} s, {memory:.0f} MB")
    print(f"pandas and scikit-learn: {theirs:.2f} s, {their_memory:.0f} MB")
    print(f"{theirs / ours:.1f} times as fast")


def scaling(rows: int, folder: Path) -> None:
    small, large = (run_ftree(file_of("floats", count, folder)) for count in (rows // 10, rows))
    print(f"{rows // 10:,} rows: {small[0]:.2f} s, {small[1]:.0f} MB")
    print(f"{rows:,} rows: {large[0]:.2f} s, {large[1]:.0f} MB")
    print(f"{large[0] / small[0]:.1f} times the time, {large[1] / small[1]:.1f} times the memory")


if __name__ == "__main__":
    parts = {each.__name__: each for each in (files, command, scaling)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--folder", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        parts[given.part](given.rows, given.folder or Path(scratch))
