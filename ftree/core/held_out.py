"""All that `fit` does with rows, so that it can be done wherever they are kept."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, Protocol

from ftree.core.problem import Problem
from ftree.core.sampling import Parts, fold_rows, holdout_rows
from ftree.core.sampling_units import Population, format_copies_note
from ftree.core.searches import Search
from ftree.core.tree import Tree
from ftree.data.table import Array
from ftree.errors import warn
from ftree.threads import thread_map

# A tree's sums over some rows. Those of two sets of rows add up to those of both.
type Measure = Callable[[Tree, Problem], Array]
# Gives `task(learner, fold)` for each fold, in order, from wherever it runs them.
type FoldMapper = Callable[
    [Callable[[Search, Parts], Array], Search, Sequence[Parts]], Iterable[Array]
]


class Rows(Protocol):
    """`folds` and `holdout` give training and test rows, of which only the number can be told."""

    def folds(self, count: int) -> Sequence[tuple[Any, Any]]: ...

    def holdout(self, fraction: float) -> tuple[Any, Any]: ...

    def tree(self, rows: Any = None, min_loss: float = 0.0) -> Tree:
        """A tree on these rows, or on all. No node with a loss of at most `min_loss` is split."""

    def measure_tree(self, measure: Measure, tree: Tree, test: Any) -> Array: ...

    def measure_folds(
        self, measure: Measure, folds: Sequence[tuple[Any, Any]], min_loss: float
    ) -> Iterable[Array]:
        """For each fold, the measure on its test rows of a tree on its training rows."""


class RowsAtHand:
    def __init__(
        self, grower: Search, reports_copies: bool, fold_mapper: FoldMapper | None = None
    ) -> None:
        self.grower, self.problem, self.seed = grower, grower.problem, grower.options.seed
        self.reports_copies = reports_copies
        self.fold_mapper = fold_mapper

    def folds(self, count: int) -> list[Parts]:
        return fold_rows(self._get_population(), count, self.seed)

    def holdout(self, fraction: float) -> Parts:
        return holdout_rows(self._get_population(), fraction, self.seed)

    def tree(self, rows: Array | None = None, min_loss: float = 0.0) -> Tree:
        return self.grower.tree(rows, min_loss=min_loss)

    def measure_tree(self, measure: Measure, tree: Tree, test: Array) -> Array:
        return measure(tree, self.problem.take(test))

    def measure_folds(
        self, measure: Measure, folds: Sequence[Parts], min_loss: float
    ) -> Iterator[Array]:
        """No fold's tree outlives its measurement."""
        task = partial(_measure_fold, measure, min_loss, 1 if len(folds) > 1 else None)
        if self.fold_mapper:
            yield from self.fold_mapper(task, self.grower, folds)
            return
        is_small = len(self.problem) * len(self.problem.table.columns) <= 20_000
        with thread_map(
            1 if is_small or len(folds) == 1 else self.grower.options.threads
        ) as mapper:
            yield from mapper(partial(task, self.grower), folds)

    def _get_population(self) -> Population:
        population = self.problem.population
        if population.copy_count and self.reports_copies:
            warn(format_copies_note(population.copy_count, len(population)))
        return population


def _measure_fold(
    measure: Measure, min_loss: float, threads: int | None, grower: Search, fold: Parts
) -> Array:
    train, test = fold
    tree = grower.tree(train, threads=threads, min_loss=min_loss)
    return measure(tree, grower.problem.take(test))
