"""Where a run's rows are kept and its models are fitted. Here: in this process."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any, Protocol

import numpy as np
from attrs import evolve

from ftree.core.sampling import Parts, fold_rows, holdout_rows
from ftree.core.sampling_units import Population, create_population, get_times
from ftree.core.scores import Scores
from ftree.data.table import Array, Table
from ftree.experiment import trials
from ftree.experiment.checking import at_key
from ftree.experiment.keys import Spec
from ftree.experiment.preparing import Prepared, prepare
from ftree.experiment.result import Rows
from ftree.experiment.trials import Job, Trial
from ftree.threads import Mapper, Progress


class Engine(Protocol):
    """Sets of rows are the engine's own affair: others can only count them, and put them in jobs.

    Progress is told in a whole number of steps for each job.
    """

    prepared: Prepared
    everything: Any
    test: Any  # the test file's rows, or None
    copy_count: int  # the copied rows that a holdout or folds have found so far

    def holdout(self, fraction: float) -> tuple[Any, Any]: ...

    def folds(self, rows: Any, count: int) -> Sequence[tuple[Any, Any]]: ...

    def rate(
        self, jobs: Sequence[Job], progress: Progress | None
    ) -> list[tuple[Scores, float]]: ...

    def try_out(self, jobs: Sequence[Job], progress: Progress | None) -> list[Trial]: ...

    def tables(self, job: Job) -> tuple[Rows, Rows | None]:
        """A job's training and test rows, as the result shows them."""


@contextmanager
def engine_for(spec: Spec, mapper: Mapper) -> Iterator[Engine]:
    if spec.engine is None:
        yield InMemory(spec, mapper)
        return
    from ftree.cluster.engines import on_cluster  # loads Dask

    with on_cluster(spec) as engine:
        yield engine


class InMemory:
    """A set of rows is an array of their numbers in the table."""

    def __init__(self, spec: Spec, mapper: Mapper = map) -> None:
        self.prepared, self.table, self.test = prepare(spec)
        self.everything, self.mapper = np.arange(len(self.table)), mapper
        self.taken: tuple[Job, tuple[Table, Table | None]] | None = None
        self.copy_count = 0

    def holdout(self, fraction: float) -> Parts:
        return holdout_rows(self._population, fraction, self.prepared.spec.seed)

    def folds(self, rows: Array, count: int) -> list[Parts]:
        folds = fold_rows(self._population.take(rows), count, self.prepared.spec.seed)
        return [(rows[train], rows[test]) for train, test in folds]

    def rate(self, jobs: Sequence[Job], progress: Progress | None) -> list[tuple[Scores, float]]:
        return self._answers(trials.rate, jobs, progress)

    def try_out(self, jobs: Sequence[Job], progress: Progress | None) -> list[Trial]:
        if len(jobs) > 1 or self.prepared.spec.sweep:
            return self._answers(trials.try_out, jobs, progress)
        train, test = self.tables(jobs[0])  # a lone fit tells of its own progress
        return [trials.try_out(train, evolve(jobs[0], test=test), progress)]

    def tables(self, job: Job) -> tuple[Table, Table | None]:
        if self.taken is None or self.taken[0] is not job:
            self.taken = job, trials.tables(self.table, job)
        return self.taken[1]

    def _answers[Answer](
        self, task: Callable[..., Answer], jobs: Sequence[Job], progress: Progress | None
    ) -> list[Answer]:
        return counted(self.mapper(partial(task, self.table), jobs), len(jobs), progress)

    @cached_property
    def _population(self) -> Population:
        spec, table = self.prepared.spec, self.table
        with at_key(spec, ("time",)):
            times = None if spec.time is None else get_times(table.column(spec.time))
        population = create_population(
            len(table),
            list(map(table.column, self.prepared.feature_names)),
            [table.column(name).values for name in spec.dataset.targets],
            () if spec.weights is None else [table.column(spec.weights).values],
            None if spec.group is None else table.column(spec.group).values,
            times,
        )
        self.copy_count = population.copy_count
        return population


def counted[Answer](
    answers: Iterable[Answer], total: int, progress: Progress | None
) -> list[Answer]:
    found = []
    for answer in answers:
        found.append(answer)
        if progress:
            progress(len(found), total)
    return found
