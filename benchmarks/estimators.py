"""What the estimators add to ftree's functions, and both beside scikit-learn, on two threads.

python benchmarks/estimators.py [estimators] [importance]
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.inspection import permutation_importance
from sklearn.tree import DecisionTreeClassifier

import ftree
from ftree.sklearn import ForestClassifier, TreeClassifier


def sample(n: int, p: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(n)
    X = rng.normal(size=(n, p)).astype(np.float32)
    return X, (X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=n) > 0).astype(int)


def seconds(work: Callable[[], Any]) -> float:
    """The best of as many calls as start within half a second."""
    times: list[float] = []
    while sum(times) < 0.5:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def compare(title: str, function: Any, estimator: Any, peer: Any) -> None:
    function()  # loads the kernels
    plain, shell, theirs = map(seconds, (function, estimator, peer))
    print(
        f"{title:38}{plain * 1e3:10.2f}{shell * 1e3:11.2f}{theirs * 1e3:14.2f}"
        f"{theirs / shell:9.1f} x",
        flush=True,
    )


def estimators() -> None:
    print(f"{'milliseconds':38}{'function':>10}{'estimator':>11}{'scikit-learn':>14}{'ratio':>11}")
    tree = (
        partial(ftree.build, max_depth=8, threads=2),
        TreeClassifier(max_depth=8, threads=2),
        DecisionTreeClassifier(max_depth=8),
    )
    forest = (
        partial(ftree.build_forest, n_trees=20, threads=2),
        ForestClassifier(20, n_jobs=2),
        RandomForestClassifier(20, n_jobs=2),
    )
    for name, (grow, ours, theirs), n, p, as_frame in [
        ("tree", tree, 1000, 10, False),
        ("tree", tree, 1000, 10, True),
        ("tree", tree, 200_000, 20, False),
        ("forest", forest, 20_000, 20, True),
    ]:
        X, y = sample(n, p)
        if as_frame:
            X, y = pd.DataFrame(X).add_prefix("c"), pd.Series(y)
        title = f"{name}, {n:,} x {p} {'frame' if as_frame else 'array'}"
        compare(f"{title}: fit", *(partial(each, X, y) for each in (grow, ours.fit, theirs.fit)))
        calls = (partial(ftree.predict, ours.model_, threads=2), ours.predict, theirs.predict)
        compare(f"{title}: predict", *(partial(each, X) for each in calls))


def importance() -> None:
    for p in (20, 200):
        (X, y), (test, labels) = sample(5000, p), sample(2000, p)
        theirs = RandomForestClassifier(20, random_state=0).fit(X, y)
        ours = partial(ftree.importance, ftree.from_sklearn(theirs), test, target=labels, threads=1)
        ours()
        fast, slow = seconds(ours), seconds(partial(permutation_importance, theirs, test, labels))
        print(
            f"permutation importance, 20 trees, 2,000 x {p}, one thread: ftree {fast:.3f} s, "
            f"scikit-learn {slow:.2f} s; {slow / fast:.0f} x"
        )


if __name__ == "__main__":
    for part in (estimators, importance):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
