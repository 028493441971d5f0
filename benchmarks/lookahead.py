"""`search: lookahead` against greedy search, and against the optimal trees of pycontree.

python benchmarks/lookahead.py optimum TABLES [NAME ...] [--limit SECONDS]
python benchmarks/lookahead.py held-out TABLES [NAME ...] [--depths 2 3 4] [--pruned]
"""

import argparse
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import polars.selectors as cs
from availability import skip_if_not_installed
from tables import Dataset, datasets

import ftree


def timed(work: Callable[..., Any], *args: Any, **options: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(*args, **options), time.perf_counter() - start


def optimum(tables: list[Dataset], limit: float) -> None:
    """Training errors at depth 3, on the complete rows of the first fold's training part."""
    from pycontree import ConTree

    print(f"{'':10} {'rows':>6} {'greedy':>7} {'lookahead':>9} {'pycontree':>9} {'closed':>7}")
    shares = []
    for table in tables:
        train = next(table.folds())[0].drop_nulls()
        features = train.drop(table.targets)
        if table.task != "classification" or features.select(~cs.numeric()).width:
            continue
        x = features.to_numpy().astype(float)
        y = np.unique(train[table.targets[0]].to_numpy(), return_inverse=True)[1]
        options = {"task": table.task, "max_depth": 3}
        greedy = ftree.build(x, y, **options)
        ftree.build(x[:50], y[:50], search="lookahead", **options)  # loads the kernels
        _, alone = timed(ftree.build, x, y, search="lookahead", threads=1, **options)
        tree, seconds = timed(ftree.build, x, y, search="lookahead", **options)
        with warnings.catch_warnings(action="ignore"):  # about the time limit
            peer, peer_seconds = timed(ConTree(max_depth=3, time_limit=limit).fit, x, y)
        answers = ftree.predict(greedy, x), ftree.predict(tree, x), peer.predict(x)
        worst, ours, least = (int((each != y).sum()) for each in answers)
        finished = peer_seconds < limit
        closed = (worst - ours) / (worst - least) if least < worst else np.nan
        shares += [closed] * finished
        print(
            f"{table.name:10} {len(y):6} {worst:7} {ours:9} {least:9} {closed:7.0%}"
            f"  {seconds:.2f} s against {peer_seconds:.2f} s{'' if finished else ' (stopped)'}:"
            f" {peer_seconds / seconds:.1f}x, on one thread {peer_seconds / alone:.1f}x"
        )
    print(f"mean share of the gap closed, where pycontree finished: {np.nanmean(shares):.1%}")


def fold_scores(table: Dataset, pruned: bool, **options: Any) -> list[float]:
    """The mean training score, held-out score and number of leaves."""
    grow, target, results = ftree.fit if pruned else ftree.build, table.targets[0], []
    for parts in table.folds():
        tree, scores = grow(parts[0], target, task=table.task, **options), []
        for part in parts:
            y, answers = part[target].to_numpy(), ftree.predict(tree, part)
            is_class = table.task == "classification"
            scores += [
                np.mean(answers == y) if is_class else 1 - np.mean((answers - y) ** 2) / y.var()
            ]
        results.append([*scores, len(ftree.leaves(tree))])
    return list(np.mean(results, axis=0))


def held_out(tables: list[Dataset], depth: int, pruned: bool) -> None:
    print(f"depth {depth}, greedy then lookahead: training score, held-out score, leaves")
    by_task: dict[str, list[Any]] = {}

    def show(name: str, pair: Any) -> None:
        print(f"{name:20}", *(f"  {a:.4f} {b:.4f} {c:5.1f}" for a, b, c in pair), flush=True)

    for table in tables:
        pair = [
            fold_scores(table, pruned, max_depth=depth, search=search)
            for search in ("greedy", "lookahead")
        ]
        by_task.setdefault(table.task, []).append(pair)
        show(table.name, pair)
    for task, pairs in by_task.items():
        show(task, np.mean(pairs, axis=0))
        gains = np.array([ours[1] - greedy[1] for greedy, ours in pairs])
        print(
            f"  median gain {np.median(gains):+.4f}; by over 0.002, {(gains > 0.002).sum()} better"
            f" and {(gains < -0.002).sum()} worse, of {len(gains)}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["optimum", "held-out"])
    parser.add_argument("folder")
    parser.add_argument("names", nargs="*")
    parser.add_argument("--limit", type=float, default=30)
    parser.add_argument("--depths", type=int, nargs="+", default=[2, 3, 4])
    parser.add_argument("--pruned", action="store_true", help="use fit in place of build")
    args = parser.parse_args()
    chosen = [each for each in datasets(args.folder) if not args.names or each.name in args.names]
    if args.what == "optimum":
        with skip_if_not_installed("pycontree"):
            optimum(chosen, args.limit)
    for each in args.depths if args.what == "held-out" else ():
        held_out(chosen, each, args.pruned)
