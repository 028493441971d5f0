"""A default forest's held-out scores beside those of scikit-learn's, over the public tables.

python benchmarks/forest_scores.py TABLES_FOLDER [TABLE]...

scikit-learn's scores, on the same folds, are read from `peer-scores.csv` beside the folder.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from tables import Dataset, datasets

import ftree

PEER = "sklearn-forest"
METRIC = {"classification": "accuracy", "regression": "r2"}


def score(dataset: Dataset) -> float:
    scores = [
        ftree.evaluate(ftree.build_forest(train, dataset.targets, task=dataset.task), test)
        for train, test in dataset.folds()
    ]
    return float(np.mean([each[METRIC[dataset.task]] for each in scores]))


def main(folder: str, *names: str) -> None:
    peers = pl.read_csv(Path(folder).parent / "peer-scores.csv").filter(peer=PEER)
    theirs = dict(peers.select("table", "score").iter_rows())
    pairs: dict[str, list[tuple[float, float]]] = {}

    def show(name: str, metric: str, ours: float, peer: float) -> None:
        print(f"{name:28}{metric:10}{ours:8.4f}{peer:14.4f}{ours - peer:+12.4f}", flush=True)

    print(f"{'table':28}{'metric':10}{'ftree':>8}{'scikit-learn':>14}{'difference':>12}")
    for dataset in datasets(folder):
        if dataset.name in (names or theirs):
            pair = score(dataset), theirs[dataset.name]
            pairs.setdefault(METRIC[dataset.task], []).append(pair)
            show(dataset.name, METRIC[dataset.task], *pair)
    for metric, each in pairs.items():
        show(f"mean of {len(each)}", metric, *np.mean(each, axis=0))


if __name__ == "__main__":
    main(*sys.argv[1:])
