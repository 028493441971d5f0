"""Saving and loading a large forest beside growing it, and `ftree predict` beside a script.

python benchmarks/models.py [files] [predict]
"""

import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
from sklearn.tree import DecisionTreeClassifier

import ftree
from ftree.core.tree import arrays_of

SCRIPT = """
import pickle, sys, pandas
model = pickle.load(open(sys.argv[1], "rb"))
rows = pandas.read_csv(sys.argv[2])
pandas.DataFrame({"prediction": model.predict(rows)}).to_csv(sys.argv[3], index=False)
"""


def sample(n: int, p: int) -> tuple[pl.DataFrame, np.ndarray]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p)).round(5)
    return pl.DataFrame(X), X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=n)


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def files(folder: Path) -> None:
    path = folder / "forest.json"
    for task, n in (("classes", 100_000), ("numbers", 16_000)):
        X, y = sample(n, 20)
        y = y > 0 if task == "classes" else y
        ftree.save(ftree.build_forest(X[:3000], y[:3000], 2), path)  # loads the kernels
        grow, forest = timed(ftree.build_forest, X, y)
        save, _ = timed(ftree.save, forest, path)
        load, loaded = timed(ftree.load, path)
        assert loaded == forest
        nodes = sum(len(arrays_of(tree)) for tree in forest.trees)
        print(
            f"{task}: {nodes:,} nodes, {path.stat().st_size / 1e6:.0f} MB; grow {grow:.2f} s, "
            f"save {save:.2f} s, load {load:.2f} s; growing / both {grow / (save + load):.1f} x"
        )


def best_of_two(*arguments: Any) -> float:
    return min(timed(subprocess.check_call, [sys.executable, *arguments])[0] for _ in range(2))


def predict(folder: Path) -> None:
    X, y = sample(20_000, 20)
    labels = np.where(y > 0, "yes", "no")
    ours, theirs, data, out = (
        folder / name for name in ("m.json", "m.pickle", "in.csv", "out.csv")
    )
    ftree.save(ftree.build(X, labels, max_depth=8), ours)
    theirs.write_bytes(pickle.dumps(DecisionTreeClassifier(max_depth=8).fit(X, labels)))
    for n in (1000, 1_000_000):
        sample(n, 20)[0].write_csv(data)
        command = best_of_two("-m", "ftree", "predict", ours, data, "--out", out)
        script = best_of_two("-c", SCRIPT, theirs, data, out)
        print(
            f"{n:,} x 20 CSV: ftree predict {command:.2f} s, pandas and scikit-learn "
            f"{script:.2f} s; {script / command:.1f} x"
        )


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        for part in (files, predict):
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part(Path(scratch))
