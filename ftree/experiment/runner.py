"""`run`: read the data, divide its rows, choose among settings, fit, and score."""

from collections.abc import Mapping
from typing import Any

from attrs import evolve

from ftree.core.constraints import describe_constraints
from ftree.core.sampling_units import format_copies_note
from ftree.core.tree import update_schema
from ftree.errors import warn
from ftree.experiment import pooling
from ftree.experiment.checking import at_key
from ftree.experiment.engine import Engine, engine_for
from ftree.experiment.keys import Spec
from ftree.experiment.plan import make_plan, sweep_folds
from ftree.experiment.result import Result
from ftree.experiment.spec import as_spec
from ftree.experiment.tallies import baseline_words
from ftree.experiment.trials import Job
from ftree.storage.atomic import FilePath
from ftree.threads import Mapper, Progress


def run(
    spec: Spec | Mapping[str, Any] | FilePath,
    *,
    progress: Progress | None = None,
    mapper: Mapper = map,
) -> Result:
    """Run an experiment, given as a `Spec`, as a mapping of its keys or as its file.

    With no `engine`, folds and sweep settings run on `mapper`, a `map` that has no say in the
    result. On one machine they are quickest in turn, each with all the threads.
    """
    with engine_for(as_spec(spec), mapper) as engine:
        return _run(engine, progress)


def _run(engine: Engine, progress: Progress | None) -> Result:
    prepared, plan = engine.prepared, make_plan(engine)
    spec, notes = prepared.spec, [*prepared.notes, *plan.notes]

    # A sweep is run within each division's training rows, so no test row has a say in it.
    variants = list(map(spec.varied, spec.settings()))
    inner = [sweep_folds(engine, job.train) for job in plan.jobs if spec.sweep]
    if engine.copy_count:
        notes.append(format_copies_note(engine.copy_count, len(engine.everything)))
    for note in notes:
        warn(note)
    ratings = [Job(each, *fold) for folds in inner for each in variants for fold in folds]

    def among_all(before: int, count: int) -> Progress | None:
        def tell(done: int, total: int) -> None:
            assert progress
            steps = total // count
            progress(before * steps + done, (len(ratings) + len(plan.jobs)) * steps)

        return progress and tell

    with at_key(spec, ("sweep",)):
        rated = iter(engine.rate(ratings, among_all(0, len(ratings))) if ratings else ())
    rankings = [
        pooling.ranking(spec, [[next(rated) for _ in folds] for _ in variants]) for folds in inner
    ]
    chosen = [spec.varied(ranking[0].settings) for ranking in rankings] or [spec] * len(plan.jobs)
    jobs = [evolve(job, spec=each) for job, each in zip(plan.jobs, chosen, strict=True)]
    trials = engine.try_out(jobs, among_all(len(ratings), len(jobs)))
    train, test = engine.tables(jobs[-1])

    kept = trials[-1].kept
    assert kept is not None
    model = update_schema(kept.model, file_layout=spec.dataset.file_layout)
    scored = trials[:-1] or trials
    outcomes = pooling.outcomes(model, scored, trials[-1], by_folds=len(trials) > 1)
    for note in pooling.format_result_notes(outcomes, trials[-1].diagnostics):
        notes.append(note)
        warn(note)
    importance, importance_note = pooling.importances(model, scored, plan.scored_on)
    return Result(
        spec=spec,
        rows=len(engine.everything),
        columns=prepared.columns,
        notes=tuple(notes),
        model=model,
        unpruned=kept.unpruned,
        curve=kept.curve,
        scored_on=plan.scored_on,
        method=" ".join([plan.method, *describe_constraints(model)]),
        baseline=baseline_words(model),
        outcomes=outcomes,
        leaves=kept.leaves,
        importance=importance,
        importance_note=importance_note,
        sweep=rankings[-1] if rankings else (),
        train=train,
        test=test,
    )
