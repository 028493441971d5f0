"""Held-out scores of `fit` on a folder of public tables, with one setting for all of them.

    python benchmarks/accuracy.py FOLDER [KEY=VALUE]...

Each KEY=VALUE is an option of `fit`, in YAML: `search=guided 'pruning={rule: one_se}'`. Scores are
averaged over five folds and then over tables; leaves are the geometric mean over tables.
"""

import sys
import warnings
from typing import Any

import numpy as np
import yaml
from tables import Dataset, datasets

import ftree

warnings.simplefilter("ignore", ftree.FtreeWarning)

METRICS = {"classification": ("accuracy", "auc", "log_loss"), "regression": ("r2",)}


def measure(dataset: Dataset, options: dict[str, Any]) -> list[float]:
    """The mean of the leaves, and of each metric."""
    folds = []
    for train, test in dataset.folds():
        tree = ftree.fit(train, dataset.targets[0], task=dataset.task, **options)
        scores = ftree.evaluate(tree, test)
        size = ftree.fold(tree, leaf=lambda _: 1, node=lambda _, below: sum(below))
        folds.append([size, *(getattr(scores, name) for name in METRICS[dataset.task])])
    return list(np.nanmean(np.array(folds, float), axis=0))


def line(name: str, leaves: float, *scores: float) -> str:
    return f"{name:20}{leaves:9.1f}" + "".join(f"{score:10.4f}" for score in scores)


def main(folder: str, *settings: str) -> None:
    pairs = (setting.split("=", 1) for setting in settings)
    options = {key: yaml.safe_load(value) for key, value in pairs}
    tables = list(datasets(folder))
    for task, metrics in METRICS.items():
        print(f"\n{task:20}{'leaves':>9}" + "".join(f"{name:>10}" for name in metrics))
        results = []
        for dataset in tables:
            if dataset.task == task:
                results.append(measure(dataset, options))
                print(line(dataset.name, *results[-1]), flush=True)
        if results:
            leaves, *scores = np.transpose(results)
            print(line("mean", np.exp(np.log(leaves).mean()), *np.mean(scores, axis=1)))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
