"""Which rows each model of a run is fitted on, and which it is scored on."""

from collections.abc import Sequence
from typing import Any

from attrs import frozen

from ftree.core.sampling import too_few_to_split
from ftree.errors import FtreeError
from ftree.experiment.checking import located
from ftree.experiment.engine import Engine
from ftree.experiment.keys import Evaluation, Spec
from ftree.experiment.result import ScoredOn
from ftree.experiment.trials import Job


@frozen
class Plan:
    """The last job makes the model that is kept. Any before it are folds."""

    scored_on: ScoredOn
    method: str
    jobs: tuple[Job, ...]
    notes: tuple[str, ...] = ()


def make_plan(engine: Engine) -> Plan:
    spec, n = engine.prepared.spec, len(engine.everything)
    on_all = Job(spec, engine.everything, engine.test, keep=True)
    if not isinstance(spec.evaluation, Evaluation):
        method = "The model was fitted and scored on the same rows, which flatters it."
        return Plan("training", method, (on_all,))
    if engine.test:
        method = (
            f"The model was fitted on all {n:,} rows, "
            f"and scored on the test file's {len(engine.test):,}."
        )
        return Plan("test_file", method, (on_all,))

    if spec.evaluation.folds:
        return _by_folds(spec, engine.folds(engine.everything, spec.evaluation.folds), on_all)
    assert spec.evaluation.test_fraction is not None
    train, test = engine.holdout(spec.evaluation.test_fraction)
    if not len(test):
        raise _too_few(spec, n, "evaluation", "To fit on all rows, set evaluation: none.")
    how = _at_random(spec) if spec.time is None else f"the latest by {spec.time}"
    method = (
        f"The model was fitted on {len(train):,} rows, and scored on {len(test):,} others, {how}."
    )
    lost = n - len(train) - len(test)
    note = f"{lost:,} of the latest rows are not tested on, as their groups were trained on."
    return Plan("holdout", method, (Job(spec, train, test, keep=True),), (note,) if lost else ())


def _by_folds(spec: Spec, folds: Sequence[tuple[Any, Any]], on_all: Job) -> Plan:
    n = len(on_all.train)
    if not folds:
        raise _too_few(spec, n, "evaluation", "To fit on all rows, set evaluation: none.")
    later = f"each later by {spec.time} than its training rows"
    how = _at_random(spec) if spec.time is None else later
    method = (
        f"Scores are the mean ± standard deviation of {len(folds)} folds, {how}. "
        + "Each fold ran a sweep of its own. " * bool(spec.sweep)
        + f"The final model was then refitted on all {n:,} rows."
    )
    assert isinstance(spec.evaluation, Evaluation)
    note = f"The rows allow only {len(folds)} of the {spec.evaluation.folds} folds."
    notes = (note,) if len(folds) != spec.evaluation.folds else ()
    return Plan("folds", method, (*(Job(spec, *fold) for fold in folds), on_all), notes)


def sweep_folds(engine: Engine, rows: Any) -> Sequence[tuple[Any, Any]]:
    """Folds within some of the table's rows, by the same classes, groups and times."""
    spec = engine.prepared.spec
    if not (folds := engine.folds(rows, spec.sweep_folds)):
        raise _too_few(spec, len(rows), "sweep", "A sweep needs folds within the training rows.")
    return folds


def _at_random(spec: Spec) -> str:
    if spec.group is not None:
        return f"drawn at random in whole groups of {spec.group}"
    evenly = "from each class" if spec.task == "classification" else "across the target's range"
    return f"drawn at random {evenly}"


def _too_few(spec: Spec, n: int, key: str, cure: str) -> FtreeError:
    why = too_few_to_split(n, spec.group is not None, spec.time is not None)
    return located(spec, (key,), f"{why} {cure}")
