"""The public tables that scores are measured on, and their folds.

The folder holds one CSV a table, in which only an empty cell is missing, and an `index.csv` that
gives each table's name, task and target (several are joined by `;`).
"""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl


class Dataset(NamedTuple):
    name: str
    task: str
    targets: list[str]
    frame: pl.DataFrame

    def folds(self) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        """Five pairs of training and test rows."""
        fold = np.array([zlib.crc32(str(row).encode()) % 5 for row in range(len(self.frame))])
        for each in range(5):
            yield self.frame.filter(fold != each), self.frame.filter(fold == each)


def datasets(folder: str | Path, single_target: bool = True) -> Iterator[Dataset]:
    for entry in pl.read_csv(Path(folder) / "index.csv").iter_rows(named=True):
        targets = entry["target"].split(";")
        if len(targets) == 1 or not single_target:
            frame = pl.read_csv(Path(folder) / f"{entry['name']}.csv", infer_schema_length=None)
            yield Dataset(entry["name"], entry["task"], targets, frame)
