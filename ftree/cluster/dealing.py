"""Holding rows out, with the draws of core/sampling.py, when the rows are on many workers.

The rows are cut into blocks by their position, so the parts' sizes have no effect. A table of one
block is split exactly as on one machine. In a larger one each row's hash decides, which keeps its
copies in other blocks on its side.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from attrs import frozen
from distributed import Client

from ftree.cluster import tasks
from ftree.cluster.tasks import Future
from ftree.core.row_hashes import compute_fingerprints, hash_rows
from ftree.core.sampling import Parts, draw_by_hash, fold_rows, holdout_rows
from ftree.core.sampling_units import (
    MAX_STRATIFIED_ROWS,
    Population,
    RowUnits,
    compute_draw_keys,
    compute_strata,
    find_row_units,
)
from ftree.data.table import Array, Column

BLOCK = MAX_STRATIFIED_ROWS


class RowSignatures(NamedTuple):
    """What `find_row_units` needs of some rows. The last three have one column for each input."""

    hashes: Array
    fingerprints: Array
    targets: Array
    tie_breakers: Array


def compute_signatures(
    features: Sequence[Column], targets: Sequence[Array], weights: Array | None
) -> RowSignatures:
    values = [column.values for column in sorted(features, key=lambda column: column.name)]
    row_count = len(targets[0])
    return RowSignatures(
        hash_rows(values, row_count),
        compute_fingerprints([*values, *targets], slice(None)),
        np.column_stack(targets),
        np.empty((row_count, 0)) if weights is None else weights[:, None],
    )


@frozen(eq=False)
class Picked:
    """The rows that one fold holds out, or all the others. `marks` say which fold holds each."""

    client: Client
    marks: Sequence[Future]
    sizes: Sequence[int]
    fold: int
    held: bool
    count: int

    def __len__(self) -> int:
        return self.count

    def masks(self, sizes: Sequence[int]) -> list[Future]:
        """A mask for each piece of the table, if it is cut into these sizes."""
        marks = tasks.recut(self.client, self.marks, self.sizes, sizes)
        compare = np.equal if self.held else np.not_equal
        return tasks.each(self.client, partial(compare, self.fold), marks)


@frozen(eq=False)
class Dealer:
    """`signatures` are each part's RowSignatures. `report_copies` is told a nonzero count."""

    client: Client
    signatures: Sequence[Future]
    sizes: Sequence[int]
    seed: int
    report_copies: Callable[[int], None]

    def folds(self, count: int) -> list[tuple[Picked, Picked]]:
        count = min(count, sum(self.sizes))
        return self._divisions(partial(fold_rows, folds=count), np.arange(1, count + 1) / count)

    def holdout(self, fraction: float) -> tuple[Picked, Picked]:
        return self._divisions(partial(_holdout, fraction=fraction), np.array([fraction]))[0]

    def _divisions(
        self, divide: Callable[..., list[Parts]], cumulative_fractions: Array
    ) -> list[tuple[Picked, Picked]]:
        client, n = self.client, sum(self.sizes)
        count = -(-n // BLOCK)
        sizes = np.diff(np.arange(count + 1) * n // count).tolist()
        blocks = tasks.recut(client, self.signatures, self.sizes, sizes)
        assign = (
            partial(_assign_stratified, divide, self.seed)
            if count == 1
            else partial(_assign_by_hash, cumulative_fractions, self.seed)
        )
        assignments = tasks.each(client, assign, blocks, range(count))
        marks = tasks.each(client, _get_marks, assignments)
        counts = tasks.each(client, partial(_count_rows, len(cumulative_fractions)), assignments)
        *held, copy_count = tasks.merged(client, tasks.added, counts).result().tolist()
        if copy_count:
            self.report_copies(copy_count)
        return [
            (
                Picked(client, marks, sizes, fold, False, n - held[fold]),
                Picked(client, marks, sizes, fold, True, held[fold]),
            )
            for fold in range(1, len(held))
            if held[fold] or cumulative_fractions[-1] < 1
        ]


class _Assignment(NamedTuple):
    marks: Array  # for each row the fold that holds it out, from 1, or else 0
    copy_count: int


def _holdout(population: Population, fraction: float, seed: int) -> list[Parts]:
    return [holdout_rows(population, fraction, seed)]


def _find_units(block: RowSignatures) -> RowUnits:
    targets, tie_breakers = list(block.targets.T), list(block.tie_breakers.T)
    return find_row_units(block.hashes, targets, tie_breakers, block.fingerprints.__getitem__)


def _assign_stratified(
    divide: Callable[..., list[Parts]], seed: int, block: RowSignatures, _: int
) -> _Assignment:
    units, row_count = _find_units(block), len(block.hashes)
    strata = compute_strata(list(block.targets.T), row_count)
    folds = divide(Population(strata, units.unit_indices), seed=seed)
    marks = np.zeros(row_count, np.min_scalar_type(len(folds)))
    for fold, (_train, test) in enumerate(folds, 1):
        marks[test] = fold
    return _Assignment(marks, units.copy_count)


def _assign_by_hash(
    cumulative_fractions: Array, seed: int, block: RowSignatures, block_index: int
) -> _Assignment:
    units = _find_units(block)
    keys = compute_draw_keys(block.hashes, list(block.targets.T), units, block_index * BLOCK)
    folds = draw_by_hash(keys, cumulative_fractions, seed)
    marks = (folds + 1) % (len(cumulative_fractions) + 1)
    return _Assignment(
        marks.astype(np.min_scalar_type(len(cumulative_fractions))), units.copy_count
    )


def _get_marks(assignment: _Assignment) -> Array:
    return assignment.marks


def _count_rows(fold_count: int, assignment: _Assignment) -> Array:
    """The rows with each mark, and then the copies."""
    return np.append(np.bincount(assignment.marks, minlength=fold_count + 1), assignment.copy_count)
