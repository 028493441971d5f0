"""The rows that each tree of a forest draws. Any range of the rows can draw its own share."""

import numpy as np

from ftree.core.problem import Problem
from ftree.core.tree import Bag
from ftree.data.table import Array
from ftree.errors import FtreeError
from ftree.options import Bagging

BLOCK = 2**20  # rows that are drawn from together
_DIGESTED_ROWS = 256
_ODD = np.uint64(0x9E3779B97F4A7C15)


def bags_for(n_rows: int, data: str, bagging: Bagging, seed: int) -> list[Bag]:
    draws = bagging.max_samples or n_rows
    draws = max(round(draws * n_rows), 1) if isinstance(draws, float) else draws
    if draws > n_rows and not bagging.bootstrap:
        raise FtreeError(
            f"max_samples is {draws:,}, but there are {n_rows:,} rows. Lower it, or bootstrap."
        )
    numbers = range(bagging.first_tree, bagging.first_tree + bagging.n_trees)
    return [Bag(seed, number, draws, bagging.bootstrap, data) for number in numbers]


def seed_of(bag: Bag) -> int:
    """The seed of the tree's own draws of columns and thresholds."""
    return int(np.random.SeedSequence([bag.seed, bag.number, 1]).generate_state(1, np.uint64)[0])


def row_counts(bag: Bag, n_rows: int, start: int = 0, stop: int | None = None) -> Array:
    """How many times the bag holds each row, or each from `start` to `stop`."""
    stop, counts = n_rows if stop is None else stop, []
    sizes = [min(BLOCK, n_rows - first) for first in range(0, n_rows, BLOCK)]
    draws = _draws_by_block(bag, sizes) if len(sizes) > 1 else [bag.draws]
    for block in range(start // BLOCK, -(-stop // BLOCK)):
        random, size = _random(bag, block), sizes[block]
        if bag.bootstrap:
            drawn: Array = random.randint(size, size=draws[block], dtype=np.int32)
        else:
            drawn = random.permutation(size)[: draws[block]]
        counts.append(np.bincount(drawn, minlength=size))
    return np.concatenate(counts)[start % BLOCK :][: stop - start]


def digest(problem: Problem) -> str:
    """Tells these rows, in this order, from others: by every target, and some rows' features."""
    return spelled(checksum(problem, 0, len(problem)))


def checksum(part: Problem, first_row: int, n_rows: int) -> int:
    """What a range of a problem's rows adds to its digest."""
    step = n_rows // _DIGESTED_ROWS + 1
    some = slice(-first_row % step, None, step)
    places = np.arange(first_row, first_row + len(part), dtype=np.uint64)
    features = np.array([column.values[some] for column in part.table.columns], np.float64)
    return _mixed(part.y, places) + _mixed(features, ~places[some])


def spelled(total: int) -> str:
    return f"{total % 2**64:016x}"


def _mixed(cells: Array, places: Array) -> int:
    """The sum of a hash of each cell of columns x rows, together with where it stands."""
    bits = np.where(cells == cells, cells + 0.0, np.inf).view(np.uint64)
    bits += (
        places * np.uint64(len(cells)) + np.arange(len(cells), dtype=np.uint64)[:, None]
    ) * _ODD
    for _ in range(2):
        bits ^= bits >> np.uint64(32)
        bits *= _ODD
    return int(bits.sum())


def _random(bag: Bag, stream: int) -> np.random.RandomState:
    # RandomState's draws, unlike Generator's, are promised never to change.
    bits = np.random.PCG64([bag.seed, bag.number])
    return np.random.RandomState(bits.jumped(stream) if stream else bits)


def _draws_by_block(bag: Bag, sizes: list[int]) -> list[int]:
    random, rows, left, draws = _random(bag, len(sizes)), sum(sizes), bag.draws, []
    for size in sizes:
        if bag.bootstrap:
            draws.append(int(random.binomial(left, size / rows)))
        else:
            draws.append(left and int(random.hypergeometric(size, rows - size, left)))
        rows, left = rows - size, left - draws[-1]
    return draws
