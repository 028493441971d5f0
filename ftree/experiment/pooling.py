"""The scores of several folds or settings, put together."""

import math
import statistics
from collections.abc import Iterator, Sequence

import numpy as np

from ftree.core.metrics import METRICS, defined_mean
from ftree.core.scores import Scores, find_unpredicted_classes
from ftree.core.tree import Model
from ftree.data.notes import listed
from ftree.data.validation import InputDiagnostics
from ftree.experiment.checking import located
from ftree.experiment.keys import Spec
from ftree.experiment.result import Candidate, Importance, Measured, Metric, Outcome, ScoredOn
from ftree.experiment.trials import Trial


def over_folds(values: Sequence[float]) -> Measured:
    """A fold in which the score isn't defined, say for lack of a class, doesn't count."""
    defined = [value for value in values if not math.isnan(value)]
    spread = (
        statistics.stdev(defined) if len(defined) > 1 and all(map(math.isfinite, defined)) else None
    )
    return Measured(defined_mean(values), spread, tuple(values))


def ranking(spec: Spec, rated: Sequence[Sequence[tuple[Scores, float]]]) -> tuple[Candidate, ...]:
    """A sweep's settings, best first. Of equals the smaller model wins, then the earlier."""
    assert spec.sweep_metric is not None
    names = dict.fromkeys(
        [spec.sweep_metric, "accuracy" if spec.task == "classification" else "r2"]
    )
    candidates = [
        Candidate(
            setting,
            tuple((name, over_folds([scores[name] for scores, _ in folds])) for name in names),
            defined_mean([leaves for _, leaves in folds]),
        )
        for setting, folds in zip(spec.settings(), rated, strict=True)
    ]
    if math.isnan(candidates[0].scores[0][1].value):
        message = f"No fold defines {spec.sweep_metric}. Choose another sweep_metric."
        raise located(spec, ("sweep_metric",), message)
    sign = -1 if METRICS[spec.sweep_metric][1] else 1
    return tuple(sorted(candidates, key=lambda each: (sign * each.scores[0][1].value, each.leaves)))


def outcomes(
    model: Model, scored: Sequence[Trial], last: Trial, by_folds: bool
) -> tuple[Outcome, ...]:
    """One for each target. `last` is the trial of the model that is kept."""

    def outcome(at: int) -> Outcome:
        def measured(
            name: str, folds: Sequence[Scores | None], pool: bool = by_folds
        ) -> Measured | None:
            values = [own(scores)[name] for scores in folds if scores is not None]
            if len(values) < len(folds):
                return None
            return over_folds(values) if pool else Measured(values[0])

        def own(scores: Scores) -> Scores:
            return scores.outputs[at] if scores.outputs else scores

        def metric(name: str) -> Metric:
            ours, baseline, unpruned = (
                measured(name, [getattr(trial, side) for trial in scored])
                for side in ("scores", "baseline", "unpruned")
            )
            assert ours and baseline
            out_of_bag = measured(name, [last.out_of_bag], pool=False)
            return Metric(name, *METRICS[name], ours, baseline, unpruned, out_of_bag)

        first = own(scored[0].scores)
        confusion = np.sum([own(trial.scores).confusion for trial in scored], axis=0)
        return Outcome(
            model.targets[at],
            tuple(map(metric, first)),
            first.classes,
            first.positive_class,
            tuple(map(tuple, confusion.tolist())),
            actual=np.concatenate([trial.actual[:, at] for trial in scored]),
            predicted=np.concatenate([trial.predicted[:, at] for trial in scored]),
        )

    return tuple(map(outcome, range(len(model.targets))))


def format_result_notes(
    outcomes: Sequence[Outcome], diagnostics: InputDiagnostics
) -> Iterator[str]:
    """What the scores alone would hide."""
    if message := diagnostics.format_message():
        yield f"Among the test rows: {message}"
    for outcome in outcomes:
        if labels := find_unpredicted_classes(outcome.classes, outcome.confusion):
            yield (
                f"The model never predicts {listed(list(labels), 'label')} of {outcome.target!r} "
                "for the scored rows. If that matters, set class_weight or costs."
            )


def importances(
    model: Model, scored: Sequence[Trial], scored_on: ScoredOn
) -> tuple[tuple[Importance, ...], str]:
    """Each column's mean over the folds, largest first, and what the numbers mean."""
    names = dict.fromkeys(name for trial in scored for name in trial.importance)
    means = [
        Importance(name, defined_mean([trial.importance.get(name, 0.0) for trial in scored]))
        for name in names
    ]
    change = "the Brier score rises" if model.classes else "R² falls"
    rows = {"folds": "each fold's test rows", "training": "out-of-bag rows"}.get(
        scored_on, "test rows"
    )
    note = f"How much {change} on {rows} when the column is shuffled." if means else ""
    return tuple(sorted(means, key=lambda each: -each.value)), note
