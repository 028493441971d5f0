"""Inputs of awkward shapes against scikit-learn, how time grows with each size, and memory.

python benchmarks/awkward.py [shapes] [after] [scaling] [memory]
"""

import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import peers
from peers import Job
from speed import BUILD, best_time, line, race, synthetic

import ftree

N = 50_000


def by_quantile(y, classes):
    return np.searchsorted(np.quantile(y, np.arange(1, classes) / classes), y)


def with_levels(n, levels):
    random = np.random.default_rng(0)
    x, y = synthetic(n, 9)
    codes = random.integers(0, levels, n)
    frame = pd.DataFrame(x).add_prefix("x").assign(level=pd.Categorical(codes))
    return frame, y + random.normal(size=levels)[codes]


def shapes():
    random = np.random.default_rng(0)
    x, y = synthetic(N, 20, dtype=np.float64)
    (wide, wide_y), (levels, levels_y) = synthetic(2_000, 5_000), with_levels(N, 10_000)
    steps = np.arange(3_000)
    cases = {
        "float64": (x, y > 0),
        "sorted": (np.sort(x, axis=0), np.sort(y) + random.normal(size=N) > 0),
        "tie-heavy": (x.round(), y > 0),
        "mostly missing": (np.where(random.random(x.shape) < 0.9, np.nan, x), y > 0),
        "pure noise": (x, random.random(N) < 0.5),
        "pure noise, for numbers": (x, random.normal(size=N)),
        "heavy tails, for numbers": (x, np.exp(2 * y)),
        "one column": (x[:, :1], y > 0),
        "100 classes": (x[:20_000], by_quantile(y[:20_000], 100)),
        "10,000 levels, 3 classes": (levels, by_quantile(levels_y, 3)),
        "5,000 columns": (wide, wide_y > 0),
        "3,000 levels deep": (steps[:, None] * 1.0, steps % 2),
        "50 rows": (x[:50], y[:50] > 0),
    }
    for title, (features, labels) in cases.items():
        classes = labels.dtype != float
        job = Job(features, labels.astype(int) if classes else labels, classes)
        race(f"{title} (scores on the training rows)", job, job[:2], BUILD, peers.sklearn_tree)


def after():
    """What is done with a grown tree, beside the nearest thing in scikit-learn."""
    from sklearn.tree import DecisionTreeRegressor, export_text

    x, y = synthetic(N, 20)
    ours, theirs = ftree.build(x, y), DecisionTreeRegressor().fit(x, y)
    path = Path(tempfile.mkdtemp()) / "model.json"
    pairs = {
        "grow and prune at one alpha": (
            lambda: ftree.prune_cost_complexity(ftree.build(x, y), 1e-3),
            lambda: DecisionTreeRegressor(ccp_alpha=1e-3).fit(x, y),
        ),
        "grow and list the pruning path": (
            lambda: ftree.pruning_path(ftree.build(x, y)),
            lambda: theirs.cost_complexity_pruning_path(x, y),
        ),
        "predict 100 rows": (lambda: ftree.predict(ours, x[:100]), lambda: theirs.predict(x[:100])),
        "to_text": (lambda: ftree.to_text(ours), lambda: export_text(theirs, max_depth=100)),
        "save, against pickle": (
            lambda: ftree.save(ours, path),
            lambda: path.with_suffix("").write_bytes(pickle.dumps(theirs)),
        ),
        "load, against pickle": (
            lambda: ftree.load(path),
            lambda: pickle.loads(path.with_suffix("").read_bytes()),
        ),
    }
    for title, (one, other) in pairs.items():
        print(f"{title}, {N:,} leaves")
        seconds, _ = best_time(one)
        line("ftree", seconds, None)
        line("sklearn_tree", best_time(other)[0], seconds)
    print(f".root, {N:,} leaves")
    line("ftree", best_time(lambda: pickle.loads(pickle.dumps(ours)).root)[0], None)


def scaling():
    def table(n=100_000, p=20, classes=2, levels=0):
        x, y = with_levels(n, levels) if levels else synthetic(n, p)
        return x, by_quantile(y, classes)

    for size, base in {"n": 100_000, "p": 20, "classes": 10, "levels": 1_000}.items():
        print(f"depth 8, {size} from {base:,} to {10 * base:,}")
        first = None
        for value in (base, 10 * base):
            x, y = table(**{size: value})
            seconds, _ = best_time(
                lambda x=x, y=y: ftree.build(x, y, criterion="gini", max_depth=8)
            )
            line(f"{value:,}", seconds, first)
            first = seconds


_PEAK = """
import pickle, re, numpy as np, ftree
from pathlib import Path
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) * 1024
x = np.random.default_rng(0).standard_normal((1_000_000, 20), np.float32)
signal = x[:, 0] + x[:, 1] * x[:, 2] + x[::-1, 3]
y = {{"classes": signal > 0, "noise": x[::-1, 4] > 0, "numbers": signal}}[{target!r}]
for depth in (2, None):  # compiling takes memory too
    ftree.build(x[:5000], y[:5000], **{options} | {{"max_depth": depth}})
Path("/proc/self/clear_refs").write_text("5")  # start the peak anew
before = peak()
tree = ftree.build(x, y, **{options})
print((peak() - before) / x.size, len(pickle.dumps(tree)) / x.size)
"""


def memory():
    print("1,000,000 x 20, bytes a cell beyond the input")
    for target, options in [
        ("classes", {"max_depth": 8}),
        ("classes", {}),
        ("noise", {}),
        ("numbers", {"max_depth": 8}),
        ("numbers", {}),
        ("numbers", {"max_depth": 8, "criterion": "absolute_error"}),
    ]:
        code = _PEAK.format(target=target, options=options)
        used, kept = map(float, subprocess.check_output([sys.executable, "-c", code]).split())
        print(f"  {target}, {options or 'unlimited'}: {used:.1f}, of which the tree is {kept:.1f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (shapes, after, scaling, memory)}
    for name in sys.argv[1:] or parts:
        parts[name]()
