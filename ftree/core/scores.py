"""How well a model predicts: `evaluate`, and the `Scores` that it returns."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from attrs import evolve, frozen

from ftree.core.metrics import class_scores, cross_table, defined_mean, number_scores
from ftree.core.objective import class_spans
from ftree.core.positive_class import (
    compute_class_totals,
    infer_positive_classes,
    resolve_positive_classes,
)
from ftree.core.predict import estimates, reached
from ftree.core.problem import Problem, labelled
from ftree.core.tree import Model, Tree, arrays_of, as_model, get_positive_classes, trees_of
from ftree.data.table import Array, Column, Feature, Level, Table
from ftree.errors import suggest, warn


@frozen(repr=False, eq=False)
class Scores(Mapping[str, float]):
    """Metrics by name, as `scores["auc"]` or `scores.auc`. One that isn't defined is NaN.

    `confusion[actual][predicted]` is in the order of `classes`, with one more row if some labels
    are not among them. With several targets, the metrics are means over the `outputs`.
    """

    _metrics: tuple[tuple[str, float], ...]
    rows: int
    classes: tuple[Level, ...] = ()
    positive_class: Level | None = None
    confusion: tuple[tuple[float, ...], ...] = ()
    outputs: tuple["Scores", ...] = ()

    def __getitem__(self, name: str) -> float:
        return dict(self._metrics)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(dict(self._metrics))

    def __len__(self) -> int:
        return len(self._metrics)

    def __getattr__(self, name: str) -> float:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self:
            raise AttributeError(f"There is no score {name!r}. {suggest(name, self)}")
        return self[name]

    def __repr__(self) -> str:
        fields = [f"{name}={value:.4g}" for name, value in self._metrics]
        if self.positive_class is not None:
            fields.append(f"positive_class={self.positive_class!r}")
        return f"Scores({', '.join(fields)})"

    def warn_if_misleading(self) -> None:
        for output in self.outputs or [self]:
            if len(output.confusion) > len(output.classes):
                fraction = sum(output.confusion[-1]) / sum(map(sum, output.confusion))
                warn(
                    f"{100 * fraction:.3g}% of the rows have a label that is not a class of the "
                    "model, and count as errors."
                )
            if output.positive_class in find_unpredicted_classes(output.classes, output.confusion):
                warn(f"The positive class {output.positive_class!r} is never predicted.")


def find_unpredicted_classes(
    classes: Sequence[Level], confusion: Sequence[Sequence[float]]
) -> list[Any]:
    """The classes that some of the scored rows have, and none is predicted to have."""
    return [
        label
        for index, label in enumerate(classes)
        if any(confusion[index]) and not any(row[index] for row in confusion)
    ]


def evaluate(
    model: Model,
    data: Any,
    target: Any = None,
    weights: Any = None,
    positive_class: Level | None = None,
) -> Scores:
    model = as_model(model)
    return score_problem(model, labelled(model, data, target, weights), positive_class)


def score_problem(model: Model, problem: Problem, positive_class: Level | None = None) -> Scores:
    """The scores on rows that `labelled` has validated."""
    if not model.used_features:  # any column tells the row count
        problem = evolve(problem, table=Table([Column(Feature(""), problem.y[0])]))
    if not isinstance(model, Tree):
        return score_estimates(model, problem, estimates(model, problem.table), positive_class)
    arrays, leaf_indices = arrays_of(model), reached(model, problem.table)
    return score_estimates(
        model, problem, arrays.estimate[leaf_indices], positive_class, arrays.label[leaf_indices]
    )


def score_estimates(
    model: Model,
    problem: Problem,
    estimate: Array,
    positive_class: Level | None = None,
    labels: Array | None = None,
) -> Scores:
    """The scores of rows x (probabilities or numbers) as estimates of a problem's targets.

    `labels` are the predicted class codes, if they are not those that the estimates lead to.
    """
    rows, outputs = len(problem), model.output_classes
    weights = np.ones(rows) if problem.weights is None else problem.weights
    truth = problem.y.astype(np.int64) if outputs else problem.y
    defaults = get_positive_classes(model)
    if outputs and not model.schema.positive_classes and not _has_class_counts(model):
        defaults = infer_positive_classes(
            outputs, partial(compute_class_totals, outputs, truth, weights)
        )
    positives = resolve_positive_classes(positive_class, model.targets, outputs, defaults)
    if outputs and labels is None:
        labels = model.objective.decide(estimate, outputs)

    def of_output(at: int) -> Scores:
        if labels is None or not outputs:
            return Scores(tuple(number_scores(truth[at], estimate[:, at], weights).items()), rows)
        classes, span, label = outputs[at], class_spans(outputs)[at], positives[at]
        positive = None if label is None else classes.index(label)
        costs = [prices[span] for prices in model.objective.costs[span]]
        metrics = class_scores(
            truth[at], labels[:, at], estimate[:, span], weights, positive, costs
        )
        confusion = cross_table(truth[at], labels[:, at], weights, (len(classes) + 1, len(classes)))
        return Scores(
            tuple(metrics.items()),
            rows,
            classes,
            label,
            tuple(map(tuple, (confusion if confusion[-1].any() else confusion[:-1]).tolist())),
        )

    each = tuple(map(of_output, range(len(truth))))
    if len(each) == 1:
        return each[0]
    means = [(name, defined_mean([scores[name] for scores in each])) for name in each[0]]
    return Scores(tuple(means), rows, outputs=each)


def _has_class_counts(model: Model) -> bool:
    return any(arrays_of(tree).observed[0].any() for tree in trees_of(model))
