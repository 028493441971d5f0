"""The tables of a run's result: scores, confusions, leaves and a sweep's ranking."""

from collections.abc import Iterator

from ftree.cli import layout
from ftree.cli.layout import cut, heading, paragraph
from ftree.core.metrics import METRICS
from ftree.core.nodes import Stats
from ftree.core.objective import class_spans
from ftree.core.tree import Tree
from ftree.experiment.record import inline
from ftree.experiment.result import LeafUse, Measured, Outcome, Result
from ftree.explanation.rules import each_output, to_rules
from ftree.render.estimates import format_probability, has_adjusted_predictions
from ftree.render.words import (
    counted,
    percent,
    prediction_text,
    rounded,
    safe,
    score_text,
    value_text,
)

_MOST_LEAVES = 30  # of more, only half as many are shown
_MOST_SETTINGS = 20
_MOST_CONFUSIONS = 12
_MOST_CONDITIONS = 12
_ROWS = {
    "holdout": "held-out rows",
    "test_file": "the test file",
    "folds": "the test rows of all folds",
    "training": "the training rows",
}


def _score_text(name: str, score: Measured) -> str:
    return score_text(name, score.value, score.spread)


def score_lines(result: Result, width: int) -> Iterator[str]:
    model = "tree" if isinstance(result.model, Tree) else "forest"
    titles = {"model": model, "unpruned": "unpruned", "out_of_bag": "out of bag"}
    for outcome in result.outcomes:
        whose = f"for {safe(outcome.target)}, " * (len(result.outcomes) > 1)
        yield from heading("Scores", f"{whose}on {_ROWS[result.scored_on]}")
        sides = [side for side in (*titles, "baseline") if getattr(outcome.metrics[0], side)]
        rows = [["", *(titles.get(side, side) for side in sides)]]
        rows += [
            [each.label, *(_score_text(each.name, getattr(each, side)) for side in sides)]
            for each in outcome.metrics
        ]
        yield from layout.table(rows)
        if outcome.classes:
            positive = outcome.positive_class
            which = "means over the classes" if positive is None else f"for {_class_text(outcome)}"
            yield from paragraph(f"Precision, recall, F1 and AUC are {which}.", width)
    yield from paragraph(safe(f"The baseline {result.baseline}. {result.method}"), width)


def _class_text(outcome: Outcome) -> str:
    assert outcome.positive_class is not None
    return f"{safe(outcome.target)} = {value_text(outcome.positive_class)}"


def confusion_lines(result: Result, outcome: Outcome, width: int) -> Iterator[str]:
    if not outcome.classes:
        return
    whose = f"for {safe(outcome.target)}, " * (len(result.outcomes) > 1)
    yield from heading("Confusion matrix", f"{whose}on {_ROWS[result.scored_on]}")
    names = [*(cut(value_text(each), 24) for each in outcome.classes), "(not in training)"]
    if len(names) <= width // 3:
        rows = [
            [name, *(_amount(cell) if cell or len(names) < 6 else "·" for cell in row)]
            for name, row in zip(names, outcome.confusion, strict=False)
        ]
        lines = layout.table([["actual ↓  predicted →", *names[:-1]], *rows])
        if layout.widest(lines) <= width:
            yield from lines
            return
    mistakes = [
        (cell, actual, predicted)
        for actual, row in enumerate(outcome.confusion)
        for predicted, cell in enumerate(row)
        if cell and actual != predicted
    ]
    rows = [
        [names[at], names[predicted], _amount(cell), percent(cell / sum(outcome.confusion[at]))]
        for cell, at, predicted in sorted(mistakes, key=lambda each: -each[0])[:_MOST_CONFUSIONS]
    ]
    if rows:
        yield from layout.table([["actual", "predicted", "rows", "of actual"], *rows], left=(0, 1))
    what = "These are the commonest mistakes" if rows else "There are no mistakes"
    yield from paragraph(f"{what}. The matrix is too wide to show; --json has it.", width)


def _amount(weight: float) -> str:
    return f"{weight:,.0f}" if weight == round(weight) else rounded(weight)


def leaf_lines(result: Result, width: int) -> Iterator[str]:
    """Each leaf's prediction beside what was observed in its training and test rows."""
    tree = result.model
    if not isinstance(tree, Tree) or result.test is None or len(result.leaves) < 2:
        return
    largest = sorted(result.leaves, key=lambda leaf: -leaf.train.rows)
    most = _MOST_LEAVES if len(largest) <= _MOST_LEAVES else _MOST_LEAVES // 2
    shown = sorted(largest[:most], key=lambda leaf: leaf.number)
    is_adjusted = has_adjusted_predictions(tree)
    positive_class = result.outcomes[0].positive_class if len(result.outcomes) == 1 else None
    if not tree.classes:
        rate, subject = "mean", "mean of the target"
    elif positive_class is not None:
        rate, subject = "rate", f"rate of {_class_text(result.outcomes[0])}"
    else:
        rate, subject = "right", "share predicted right"
    detail = f"their rows, and the {'observed ' * is_adjusted}{subject}"
    yield from heading("Leaves", cut(detail, width - 8))
    predicted_columns = []
    if tree.classes or is_adjusted:  # otherwise the prediction is the training mean
        texts = [prediction_text(leaf.prediction, not tree.classes) for leaf in shown]
        predicted_columns.append(["predicts", *(cut(text, 20) for text in texts)])
    if tree.classes and is_adjusted:
        title = (
            "confidence" if positive_class is None else f"P({cut(value_text(positive_class), 12)})"
        )
        predicted_columns.append([title, *(_format_probabilities(result, leaf) for leaf in shown)])
    rows = [["leaf", *(column[0] for column in predicted_columns), "train", rate, "test", rate]]
    for row_index, leaf in enumerate(shown, start=1):
        predicted = [column[row_index] for column in predicted_columns]
        train, test = (_rate_cells(result, leaf, stats) for stats in (leaf.train, leaf.test))
        rows.append([str(leaf.number), *predicted, *train, *test])
    rules = to_rules(tree, brief=True) if len(result.leaves) <= 2_000 else None
    premises = [
        _premise([*map(str, rules[each.number].conditions)]) if rules else [] for each in shown
    ]
    left = (1,) if tree.classes else ()
    yield from layout.with_last_column(rows, [["rule"] if rules else [], *premises], width, left)
    asked = {feature.name for feature in tree.used_features}
    if rules and any(each.missing and each.feature.name in asked for each in result.columns):
        yield from paragraph("These rules don't say where blanks go. The tree does.", width)
    if rest := len(result.leaves) - len(shown):
        text = f"{rest:,} smaller leaves are not shown; --json has them all."
        yield from paragraph(text, width)


def _premise(conditions: list[str]) -> list[str]:
    return layout.listed([cut(each, 100) for each in conditions], _MOST_CONDITIONS)


def _rate_cells(result: Result, leaf: LeafUse, stats: Stats | None) -> list[str]:
    if not stats or not stats.rows:
        return ["0", ""]
    rates = [rounded(mean) for mean in stats.means]
    rates += [
        percent(stats.counts[index] / stats.weight) for index in _find_class_indices(result, leaf)
    ]
    return [f"{stats.rows:,}", cut(", ".join(rates), 20)]


def _format_probabilities(result: Result, leaf: LeafUse) -> str:
    probabilities = [leaf.train.probabilities[index] for index in _find_class_indices(result, leaf)]
    return cut(", ".join(map(format_probability, probabilities)), 20)


def _find_class_indices(result: Result, leaf: LeafUse) -> list[int]:
    """Indices in `Stats.counts`: of a single target's positive class, or of the predictions."""
    outcomes, labels = result.outcomes, each_output(leaf.prediction)
    if len(outcomes) == 1 and outcomes[0].positive_class is not None:
        labels = (outcomes[0].positive_class,)
    spans = class_spans(result.model.output_classes)
    return [
        span.start + outcome.classes.index(label)
        for outcome, span, label in zip(outcomes, spans, labels, strict=False)
    ]


def sweep_lines(result: Result, width: int) -> Iterator[str]:
    if not result.sweep:
        return
    best = result.sweep[0]
    ranked_by, folds = METRICS[best.scores[0][0]][0], len(best.scores[0][1].folds)
    yield from heading("Sweep", f"{counted(len(result.sweep), 'setting')}, best first")
    rows = [
        [
            "",
            *(name for name, _ in best.settings),
            *(METRICS[name][0] for name, _ in best.scores),
            "leaves",
        ]
    ]
    rows += [
        [
            str(rank),
            *(cut(safe(inline(value)), 30) for _, value in each.settings),
            *(_score_text(name, score) for name, score in each.scores),
            f"{each.leaves:,.0f}",
        ]
        for rank, each in enumerate(result.sweep[:_MOST_SETTINGS], start=1)
    ]
    yield from layout.table(rows, left=range(1, len(best.settings) + 1))
    rest = len(result.sweep) - _MOST_SETTINGS
    yield from paragraph(
        f"Ranked by {ranked_by} over {counted(folds, 'fold')} of the training rows."
        + " The first is used."
        + f" {rest:,} more not shown; --json has them all." * (rest > 0),
        width,
    )
