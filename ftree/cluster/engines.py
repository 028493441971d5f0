"""A spec's `engine`. A table in one file is sent to the workers, and its models run as tasks."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from typing import Any

from attrs import evolve
from distributed import Client, as_completed

from ftree.cluster import tasks
from ftree.cluster.connection import connected, thread_total
from ftree.cluster.grower import for_cluster
from ftree.cluster.runs import InParts
from ftree.cluster.tasks import Future
from ftree.core.fit import create_fit_grower, fit_in_full
from ftree.core.problem import Problem
from ftree.core.sampling import Parts
from ftree.core.searches import Search
from ftree.core.tree import Forest
from ftree.data.parts import is_in_parts
from ftree.data.table import Array, Table
from ftree.experiment import trials
from ftree.experiment.checking import at_key, check_data
from ftree.experiment.engine import Engine, InMemory
from ftree.experiment.keys import Scheduler, Spec
from ftree.experiment.trials import Job, Trial
from ftree.options import FitOptions
from ftree.threads import Progress

_TASKS_A_THREAD = 3  # a forest is cut into enough pieces for the workers to finish together


@contextmanager
def on_cluster(spec: Spec) -> Iterator[Engine]:
    check_data(spec)
    if in_parts := is_in_parts(spec.dataset.path):
        with at_key(spec, ("engine",)):
            for setting in spec.settings():
                for_cluster(spec.varied(setting))
    address = spec.engine.dask if isinstance(spec.engine, Scheduler) else None
    with connected(address) as client:
        yield InParts(spec, client) if in_parts else InTasks(spec, client)


class InTasks(InMemory):
    def __init__(self, spec: Spec, client: Client) -> None:
        super().__init__(spec)
        self.client, self.sent = client, tasks.sent(client, self.table)

    def try_out(self, jobs: Sequence[Job], progress: Progress | None) -> list[Trial]:
        if len(jobs) > 1 or jobs[0].spec.forest:
            return self._answers(trials.try_out, jobs, progress)
        spec, (train, test) = jobs[0].spec, self.tables(jobs[0])
        map_folds = partial(self._map_folds, spec)
        fitted = fit_in_full(
            train, spec.dataset.target, spec, progress, screen=False, fold_mapper=map_folds
        )
        return [trials.try_out(train, evolve(jobs[0], test=test), grown=fitted)]

    def _map_folds(
        self,
        settings: FitOptions,
        task: Callable[[Search, Parts], Array],
        learner: Search,
        folds: Sequence[Parts],
    ) -> Iterator[Array]:
        """A lone fit's folds as tasks. A learner holds addresses, so each task makes its own."""
        problem = tasks.sent(self.client, learner.problem)
        run_fold = partial(_run_fold, task, settings)
        futures = [
            self.client.submit(partial(run_fold, fold), problem, pure=False) for fold in folds
        ]
        return (future.result() for future in futures)

    def _answers[Answer](
        self, task: Callable[..., Answer], jobs: Sequence[Job], progress: Progress | None
    ) -> list[Answer]:
        threads = thread_total(self.client)
        pieces = [_pieces(job, _TASKS_A_THREAD * threads // len(jobs)) for job in jobs]
        if len(jobs) >= threads:  # the tasks keep the cores busy
            jobs = list(map(_on_one_thread, jobs))
        forests = [[self._submit(_forest, piece) for piece in each] for each in pieces]
        answers = [
            self._submit(partial(_answer, task), *pair) for pair in zip(jobs, forests, strict=True)
        ]
        steps = [step for each in (answers, *forests) for step in each]
        del forests  # so that a worker can forget the trees once they are scored
        ending, total = as_completed(steps, loop=self.client.loop), len(steps)
        steps.clear()
        for done, step in enumerate(ending, 1):
            if step.status == "error":
                step.result()
            if progress:
                progress(done * len(jobs) * 100 // total, len(jobs) * 100)
        return list(self.client.gather(answers))

    def _submit(self, task: Callable[..., Any], job: Job, *more: list[Future]) -> Future:
        return self.client.submit(partial(task, job), self.sent, *more, pure=False)


def _run_fold(
    task: Callable[[Search, Parts], Array], settings: FitOptions, fold: Parts, problem: Problem
) -> Array:
    return task(create_fit_grower(problem, settings), fold)


def _pieces(job: Job, most: int) -> list[Job]:
    """A forest's job as jobs for runs of its trees. Any other is not divided."""
    forest = job.spec.forest
    if forest is None or (count := min(most, forest.n_trees)) < 2:
        return []
    ends = [forest.first_tree + forest.n_trees * at // count for at in range(count + 1)]
    runs = [
        evolve(forest, first_tree=first, n_trees=stop - first) for first, stop in pairwise(ends)
    ]
    return [Job(evolve(job.spec, forest=run, threads=1), job.train, None) for run in runs]


def _on_one_thread(job: Job) -> Job:
    return evolve(job, spec=evolve(job.spec, threads=1))


def _forest(job: Job, table: Table) -> Any:
    return trials.fitted(trials.tables(table, job)[0], job.spec)


def _answer[Answer](
    task: Callable[..., Answer], job: Job, table: Table, pieces: list[Forest]
) -> Answer:
    trees = [tree for piece in pieces for tree in piece.trees]
    return task(table, job, grown=Forest.join_unchecked(trees) if trees else None)
