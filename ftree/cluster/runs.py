"""A run on a folder or glob of parts: each model in turn, on all the workers."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from attrs import evolve
from distributed import Client

from ftree.cluster import files, models, tasks
from ftree.cluster.dealing import Dealer, Picked, RowSignatures, compute_signatures
from ftree.cluster.grower import USUAL_BINS, for_cluster
from ftree.cluster.parts import Parts
from ftree.cluster.reading import Part
from ftree.core.fit import Fitted
from ftree.core.predict import apply
from ftree.core.scores import Scores
from ftree.core.tree import Forest, Model, Tree, arrays_of
from ftree.data.table import Array
from ftree.data.validation import InputDiagnostics, ValidatedTable
from ftree.experiment import tallies, trials
from ftree.experiment.keys import Spec, values_of
from ftree.experiment.result import Elsewhere, size_of
from ftree.experiment.tallies import Tallies
from ftree.experiment.trials import Job, Kept, Trial
from ftree.options import BuildOptions
from ftree.threads import Progress

_TICKS = 1000  # in a job


class InParts:
    """A set of rows is the parts, each with a mask."""

    def __init__(self, spec: Spec, client: Client) -> None:
        prepared, self.everything, self.test = files.prepare(spec, client)
        if spec.max_bins is None:
            note = f"On a cluster, numbers go into {USUAL_BINS} bins. max_bins sets how many."
            binned = evolve(prepared.spec, max_bins=USUAL_BINS)
            prepared = evolve(prepared, spec=binned, notes=(*prepared.notes, note))
        self.prepared, self.client = prepared, client
        self.copy_count = 0

    def holdout(self, fraction: float) -> tuple[Parts, Parts]:
        return _divided(self.everything, self._dealer(self.everything).holdout(fraction))

    def folds(self, rows: Parts, count: int) -> list[tuple[Parts, Parts]]:
        return [_divided(rows, fold) for fold in self._dealer(rows).folds(count)]

    def rate(self, jobs: Sequence[Job], progress: Progress | None) -> list[tuple[Scores, float]]:
        found: list[tuple[Scores, float]] = []
        for job, fitted in _fit_each(jobs, progress):
            model = trials.model_of(fitted)
            (scores,), _ = models.evaluate([model], job.test or job.train)
            found.append((scores, size_of(model)["leaves"]))
        return found

    def try_out(self, jobs: Sequence[Job], progress: Progress | None) -> list[Trial]:
        return [self._trial(job, fitted) for job, fitted in _fit_each(jobs, progress)]

    def tables(self, job: Job) -> tuple[Elsewhere, Elsewhere | None]:
        return Elsewhere(len(job.train)), job.test and Elsewhere(len(job.test))

    def _trial(self, job: Job, fitted: Fitted | Forest) -> Trial:
        spec, model, scored = job.spec, trials.model_of(fitted), job.test or job.train
        unpruned, curve = trials.pruning_of(fitted)
        (whole,) = tallies.stats_of(self._tallies(model, job.train, by_leaf=False))
        baseline = tallies.one_leaf(model, whole)
        compared = [model, baseline, *filter(None, [unpruned])]
        (ours, base, *before), diagnostics = models.evaluate(compared, scored)
        leaves: Any = ()
        if job.keep and isinstance(model, Tree):
            tested = job.test and tallies.stats_of(self._tallies(model, job.test, by_leaf=True))
            leaves = tallies.leaf_uses(model, tested)
        sample = scored.sample([each.name for each in model.used_features], trials.MOST_SHUFFLED)
        look = partial(_look, model, spec, job.test is not None)
        actual, predicted, importance = self.client.submit(look, sample, pure=False).result()
        kept = Kept(model, unpruned, curve, leaves) if job.keep else None
        return Trial(
            kept,
            ours,
            base,
            next(iter(before), None),
            None,
            actual,
            predicted,
            importance,
            diagnostics if job.test else InputDiagnostics(),
        )

    def _tallies(self, model: Model, rows: Parts, by_leaf: bool) -> Tallies:
        used = [each.name for each in model.used_features if by_leaf]
        task = partial(_tally, rows.reader.weights, by_leaf)
        steps = rows.each(used, task, [tasks.sent(self.client, model)] * len(rows.sources))
        found: Tallies = rows.total(steps, tallies.pooled)
        return found

    def _dealer(self, rows: Parts) -> Dealer:
        spec, names = self.prepared.spec, self.prepared.feature_names
        signatures = rows.each(names, partial(_compute_signatures, spec, names))
        return Dealer(self.client, signatures, rows.sizes, spec.seed, self._record_copies)

    def _record_copies(self, copy_count: int) -> None:
        self.copy_count = max(self.copy_count, copy_count)  # later draws are on subsets


def _fit_each(
    jobs: Sequence[Job], progress: Progress | None
) -> Iterator[tuple[Job, Fitted | Forest]]:
    for before, job in enumerate(jobs):
        spec, tell = for_cluster(job.spec), progress and partial(_tell, progress, before, len(jobs))
        if spec.forest:
            yield (
                job,
                models.build_forest(
                    job.train,
                    BuildOptions(**values_of(spec, BuildOptions)),
                    spec.forest,
                    tell,
                    screen=False,
                ),
            )
        else:
            yield job, models.fit(job.train, spec, tell, screen=False)


def _tell(progress: Progress, before: int, n_jobs: int, done: int, total: int) -> None:
    progress(before * _TICKS + done * _TICKS // total, n_jobs * _TICKS)


def _divided(rows: Parts, fold: tuple[Picked, Picked]) -> tuple[Parts, Parts]:
    train, test = (rows.where(side.masks(rows.sizes)) for side in fold)
    return train, test


def _compute_signatures(spec: Spec, feature_names: Sequence[str], part: Part) -> RowSignatures:
    rows = part.rows
    return compute_signatures(
        list(map(rows.column, feature_names)),
        [rows.column(name).values for name in spec.dataset.targets],
        None if spec.weights is None else rows.column(spec.weights).values,
    )


def _tally(weights: str | None, by_leaf: bool, part: Part, model: Model) -> Tallies:
    rows = tallies.targets_of(model, part.rows, weights)
    if by_leaf and isinstance(model, Tree):
        return tallies.tallied(
            rows, apply(model, ValidatedTable(part.rows.columns), 1), arrays_of(model).n_leaves[0]
        )
    return tallies.tallied(rows, np.zeros(len(rows), np.int64), 1)


def _look(
    model: Model, spec: Spec, held_out: bool, sample: Any
) -> tuple[Array, Array, dict[str, float]]:
    """What a sample of the scored rows can show as well as all of them."""
    sample = ValidatedTable(sample.columns)
    importance = trials.shuffled(model, sample, spec, out_of_bag=False) if held_out else {}
    return *trials.answers(model, sample, spec), importance
