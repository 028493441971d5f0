"""ftree and its peers side by side, on the same data and two threads.

    python benchmarks/speed.py [--tables FOLDER] [GROUP ...]

Each time is that of the public call from the user's array or frame, preparation included: the best
of as many runs as fit in a second, after one on a few rows to load the code. A run in which
numba compiles, as it does once for each installation, does not count.
"""

import argparse
import time
import warnings

import numpy as np
import pandas as pd
import peers
from availability import skip_if_not_installed
from peers import Job
from tables import datasets

import ftree
from ftree.kernels.jit import on_compile
from ftree.options import CRITERIA

BUDGET = 1.0  # seconds of repeats


def synthetic(n, p, seed=0, dtype=np.float32):
    """Nine columns matter, some only together, and noise blurs the target."""
    random = np.random.default_rng(seed)
    x = random.standard_normal((n, p), dtype)
    signal = x[:, 0] + x[:, 1] * x[:, 2] + np.sin(2 * x[:, 3]) + 0.5 * x[:, 4:9].sum(axis=1)
    return x, signal + 0.5 * random.standard_normal(n)


def best_time(work):
    times, deadline = [], time.perf_counter() + BUDGET
    compiled = []
    while not times or time.perf_counter() < deadline:
        compiled.clear()
        with on_compile(lambda: compiled.append(True)):
            start = time.perf_counter()
            result = work()
            seconds = time.perf_counter() - start
        if getattr(result, "seconds", None):
            return result.seconds, result
        if compiled:
            deadline = time.perf_counter() + BUDGET
        else:
            times.append(seconds)
    return min(times), result


def line(name, seconds, ours, rest=""):
    ratio = f"{seconds / ours:7.1f} x" if ours else " " * 9
    print(f"  {name:22}{seconds * 1000:12,.3f} ms {ratio}  {rest}", flush=True)


def race(title, job, test, *runners):
    """Train with ftree, the first runner, and then with each peer. Returns what they trained."""
    print(title)
    (rows, truth), ours, trained = test, None, {}
    for runner in runners:
        name, train = runner if isinstance(runner, tuple) else (runner.__name__, runner)
        with skip_if_not_installed(name):
            if name != "rpart":
                few = slice(None, None, len(job.y) // 500 + 1)
                weights = None if job.weights is None else job.weights[few]
                train(job._replace(features=job.features[few], y=job.y[few], weights=weights))
            seconds, trained[name] = best_time(lambda train=train: train(job))
        if name not in trained:
            continue
        answers = trained[name].predict(rows)
        if job.classes:
            score = f"accuracy {np.mean(answers == truth):.4f}"
        else:
            score = f"R² {1 - np.mean((answers - truth) ** 2) / np.var(truth, axis=0).mean():.4f}"
        line(name, seconds, ours, f"{trained[name].leaves():10,} leaves  {score}")
        ours = ours or seconds
    return trained


def race_predictions(title, trained, rows):
    print(title)
    ours = None
    for name, model in trained.items():
        seconds, _ = best_time(lambda model=model: model.predict(rows))
        line(name, seconds, ours)
        ours = ours or seconds


def two_classes(n, p, **options):
    (x, y), (test, truth) = synthetic(n, p), synthetic(20_000 if p < 100 else 2_000, p, seed=1)
    return Job(x, (y > 0).astype(int), options=options), (test, (truth > 0).astype(int))


def public(folder, wanted):
    """Jobs from pandas frames, with every fifth row held out."""
    for table in datasets(folder):
        if wanted(table):
            frame, classes = table.frame.to_pandas(), table.task == "classification"
            y = frame.pop(table.targets[0]).to_numpy()
            y = np.unique(y, return_inverse=True)[1] if classes else y.astype(float)
            test = np.arange(len(y)) % 5 == 0
            yield table.name, Job(frame[~test], y[~test], classes), (frame[test], y[test])


BUILD = ("ftree", peers.build)
FOREST = ("ftree", peers.build_forest)
ONE_TREE = (
    peers.sklearn_tree,
    peers.lightgbm_tree,
    peers.xgboost_tree,
    peers.ydf_tree,
    peers.intelex_tree,
)


def medium(_):
    for options in ({"max_depth": 8}, {}):
        race(
            f"200,000 x 20, {options or 'unlimited'}",
            *two_classes(200_000, 20, **options),
            BUILD,
            peers.sklearn_tree,
        )


def large(_):
    race("1,000,000 x 20, depth 8", *two_classes(1_000_000, 20, max_depth=8), BUILD, *ONE_TREE)


def faint(_):
    """Where gains are small or bins are coarse, the bounds rule out less, and more is sorted."""
    n, random = 1_000_000, np.random.default_rng(3)
    x, y = synthetic(n + 20_000, 20)
    noise = random.standard_normal(len(y))
    cases = {
        "classes, mostly noise": (x, y / 6 + noise > 0),
        "numbers, mostly noise": (x, y / 6 + noise),
        "classes, one step and noise": (x, (x[:, 0] > 0) * 2 + noise > 1),
        "numbers, one step and noise": (x, (x[:, 0] > 0) * 2 + noise),
        "numbers, noise alone": (x, noise),
        "classes, 90% zeros": (x * (random.random(x.shape) < 0.1), y > 0),
        "classes, near copies of one column": (x[:, :1] + x / 100, y > 0),
    }
    for title, (rows, labels) in cases.items():
        job = Job(rows[:n], labels[:n] * 1, labels.dtype == bool, options={"max_depth": 8})
        test = rows[n:], labels[n:]
        race(f"1,000,000 x 20, depth 8, {title}", job, test, BUILD, peers.lightgbm_tree)


def deep(_):
    race("1,000,000 x 20, unlimited", *two_classes(1_000_000, 20), BUILD, peers.sklearn_tree)


def small(_):
    job, test = two_classes(1_000, 10, max_depth=8)
    race("1,000 x 10, depth 8", job, test, BUILD, *ONE_TREE, ("rpart", peers.rpart(test[0])))


def tables(folder):
    for name, job, test in public(folder, lambda table: len(table.frame) > 5_000):
        many_classes = job.classes and job.y.max() > 1
        others = [peers.sklearn_tree, peers.ydf_tree, ("rpart", peers.rpart(test[0]))]
        race(
            f"{name}, unlimited",
            job,
            test,
            BUILD,
            *others,
            *[peers.xgboost_tree] * (not many_classes),
        )


def criteria(_):
    (x, y), (test, truth) = synthetic(200_000, 20), synthetic(20_000, 20, seed=1)
    random = np.random.default_rng(2)
    holed, weights = (
        np.where(random.random(x.shape) < 0.2, np.nan, x),
        random.lognormal(size=len(x)),
    )
    targets = {
        "gini": lambda y: (y > 0).astype(int),
        "entropy": lambda y: (y > 0).astype(int),
        "gain_ratio": lambda y: (y > 0).astype(int),
        "squared_error": lambda y: y,
        "absolute_error": lambda y: y,
        "poisson": lambda y: np.exp(y / 3).round(1),
    }
    jobs = [(criterion, "with weights") for criterion in targets]
    jobs += [
        (each, variant)
        for each in ("gini", "squared_error")
        for variant in ("with blanks", "two outputs")
    ]
    for criterion, variant in jobs:
        labels = [targets[criterion](each) for each in (y, truth)]
        if variant == "two outputs":
            labels = [
                np.column_stack([first, targets[criterion](rows[:, 9] + each / 2)])
                for first, rows, each in zip(labels, (x, test), (y, truth), strict=True)
            ]
        job = Job(
            holed if variant == "with blanks" else x,
            labels[0],
            CRITERIA[criterion] == "classification",
            weights if variant == "with weights" else None,
            {"criterion": criterion},
        )
        race(
            f"200,000 x 20, unlimited, {criterion}, {variant}",
            job,
            (test, labels[1]),
            BUILD,
            peers.sklearn_tree,
        )


def pruned(folder):
    for name, job, test in public(folder, lambda table: len(table.frame) >= 5_000):
        race(
            f"{name}, pruned by cross-validation",
            job,
            test,
            ("ftree", peers.fit),
            ("rpart", peers.rpart(test[0], 10)),
        )


def default_fit(_):
    for row_count in (100_000, 1_000_000):
        (x, y), (test, truth) = synthetic(row_count, 20), synthetic(20_000, 20, seed=1)
        cases = {
            "two classes": two_classes(row_count, 20),
            "a noisy number": (Job(x, y, False), (test, truth)),
        }
        for title, case in cases.items():
            title = f"default fit, {row_count:,} x 20, {title}"
            race(title, *case, ("ftree", peers.fit), peers.lightgbm_default)


def predict(_):
    job, test = two_classes(50_000, 20, max_depth=8)
    rows = synthetic(1_000_000, 20, seed=2)[0]
    trained = race("50,000 x 20, depth 8", job, test, BUILD, *ONE_TREE)
    race_predictions("predict 1,000,000 rows from an array", trained, rows)
    names = [f"x{at}" for at in range(20)]
    frames = [pd.DataFrame(each, columns=names) for each in (job.features, test[0], rows)]
    trained = race(
        "the same from a frame",
        job._replace(features=frames[0]),
        (frames[1], test[1]),
        BUILD,
        *ONE_TREE,
    )
    race_predictions("predict 1,000,000 rows from a frame", trained, frames[2])

    print("predict one row")
    tree, row = (
        ftree.build(job.features, job.y, max_depth=8),
        dict(zip(names, rows[0].tolist(), strict=True)),
    )
    theirs = peers.sklearn_tree(job)
    ours, _ = best_time(lambda: ftree.predict_one(tree, row))
    line("ftree", ours, None)
    line("sklearn_tree", best_time(lambda: theirs.predict(rows[:1]))[0], ours)


def forests(folder):
    race(
        "forest of 20, 100,000 x 20",
        *two_classes(100_000, 20, n_trees=20),
        FOREST,
        peers.sklearn_forest,
        peers.ydf_forest,
    )
    race(
        "forest of 20, 10,000 x 800",
        *two_classes(10_000, 800, n_trees=20),
        FOREST,
        peers.sklearn_forest,
    )
    for _, job, test in public(folder, lambda table: table.name == "adult") if folder else ():
        race(
            "forest of 100, adult",
            job._replace(options={"n_trees": 100}),
            test,
            FOREST,
            peers.sklearn_forest,
        )


def binned_forests(folder):
    job, test = two_classes(100_000, 20, n_trees=100, max_bins=256)
    trained = race("forest of 100, 100,000 x 20, 256 bins", job, test, FOREST, peers.intelex_forest)
    race_predictions("predict 100,000 rows with it", trained, synthetic(100_000, 20, seed=2)[0])
    for _, job, test in public(folder, lambda table: table.name == "adult") if folder else ():
        job = job._replace(options={"n_trees": 100, "max_bins": 256})
        trained = race("forest of 100, adult, 256 bins", job, test, FOREST, peers.intelex_forest)
        race_predictions("predict its training rows", trained, job.features)


GROUPS = (
    medium,
    large,
    faint,
    deep,
    small,
    tables,
    criteria,
    pruned,
    default_fit,
    predict,
    forests,
    binned_forests,
)

if __name__ == "__main__":
    by_name = {group.__name__: group for group in GROUPS}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--tables", metavar="FOLDER", help="public tables, as tables.py describes")
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(by_name))
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in given.groups or by_name:
        if given.tables or name not in ("tables", "pruned"):
            by_name[name](given.tables)
