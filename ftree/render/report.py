"""`report.html`: a model's page, with how the model was made and how good it is."""

from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np

from ftree.core.metrics import METRICS
from ftree.core.tree import Tree
from ftree.data.table import Table
from ftree.experiment.record import inline, spec_text
from ftree.experiment.result import Measured, Outcome, Result
from ftree.render.charts import pruning_chart, residual_charts
from ftree.render.html import fill, model_sections
from ftree.render.palette import CLASS_COLOURS, blend
from ftree.render.words import counted, percent, rounded, safe, score_text, value_text

_HEADLINES = ("cost", "accuracy", "balanced_accuracy", "auc", "r2", "rmse", "mae")
_MOST_CLASSES = 30  # in a confusion matrix; with more, the commonest mistakes are listed
_SCORED_ROWS = {
    "holdout": "{} that it never saw",
    "test_file": "the test file's {}",
    "folds": "unseen rows in cross-validation",
    "training": "its own training rows, which flatter it",
}


def to_report(result: Result) -> str:
    tested = [leaf.test for leaf in result.leaves if leaf.test is not None]
    rows = result.train if isinstance(result.train, Table) else None
    sections = model_sections(result.model, rows, tested=tested)
    if result.importance:  # measured on unseen rows, which is fairer than the model's own
        sections["importance"] = [(each.feature, each.value) for each in result.importance]
        sections["importance_note"] = result.importance_note
    return fill(
        "report.html",
        **sections,
        result=result,
        notes=result.notes,
        source=safe(Path(result.spec.dataset.path).name),
        finding=_finding(result),
        headlines=_headlines(result),
        outcomes=list(map(_outcome, result.outcomes)),
        curve=result.curve and pruning_chart(result.curve),
        spec=spec_text(result.spec),
        score=_score,
        inline=inline,
        labels={name: label for name, (label, _) in METRICS.items()},
    )


def _score(metric: str, measured: Measured | None) -> str:
    return score_text(metric, measured.value, measured.spread) if measured else "n/a"


def _finding(result: Result) -> str:
    """The result in a sentence or two, for a reader who knows no metric."""
    subject = "The tree" if isinstance(result.model, Tree) else "The forest"
    n_rows = len(result.train if result.test is None else result.test)
    rows = _SCORED_ROWS[result.scored_on].format(counted(n_rows, "row"))
    sentences, baseline = [], f"a baseline that {result.baseline}"
    for outcome in result.outcomes[:3]:
        metrics = {metric.name: metric for metric in outcome.metrics}
        opening = (
            f"For {outcome.target}, {subject.lower()}" if len(result.outcomes) > 1 else subject
        )
        if outcome.classes:
            ours, base = metrics["accuracy"].model.value, metrics["accuracy"].baseline.value
            claim = f"is right for {percent(ours)} of {rows}, against {percent(base)}"
        else:
            ours, base = metrics["mae"].model.value, metrics["mae"].baseline.value
            claim = f"is off by {rounded(ours, 3)} on average over {rows}, "
            claim += f"against {rounded(base, 3)}"
        sentences.append(f"{opening} {claim} for {baseline}.")
        baseline = "the baseline"
    if names := [each.feature for each in result.importance[:3] if each.value > 0]:
        sentences.append(f"It relies most on {', then '.join(names)}.")
    return safe(" ".join(sentences))


def _headlines(result: Result) -> list[tuple[str, str, str]]:
    """Three scores of one target, or one score each of several: name, model and baseline."""
    several, found = len(result.outcomes) > 1, []
    for outcome in result.outcomes:
        metrics = {each.name: each for each in outcome.metrics if isfinite(each.model.value)}
        for metric in [metrics[name] for name in _HEADLINES if name in metrics][
            : 1 if several else 3
        ]:
            label = f"{metric.label}, {safe(outcome.target)}" if several else metric.label
            ours, base = (score_text(metric.name, x.value) for x in (metric.model, metric.baseline))
            found.append((label, ours, base))
    return found[:3]


def _outcome(outcome: Outcome) -> dict[str, Any]:
    parts: dict[str, Any] = {"of": outcome, "matrix": None, "mistakes": None, "charts": None}
    if not outcome.classes:
        return parts | {"charts": residual_charts(outcome.actual, outcome.predicted)}
    names = [*map(value_text, outcome.classes), "(never seen)"]
    weights = np.array(outcome.confusion)
    if len(outcome.classes) > _MOST_CLASSES:
        wrong = np.where(np.eye(*weights.shape), 0, weights)
        pairs = zip(*np.unravel_index(np.argsort(-wrong, None)[:20], wrong.shape), strict=True)
        mistakes = [(names[a], names[b], wrong[a, b]) for a, b in pairs if wrong[a, b]]
        return parts | {"mistakes": mistakes}
    lines = []
    for actual, (name, line) in enumerate(zip(names, weights.tolist(), strict=False)):
        total = sum(line)
        cells = [_cell(weight, total, said == actual) for said, weight in enumerate(line)]
        found = percent(line[actual] / total) if total and actual < len(line) else ""
        lines.append((name, cells, found))
    return parts | {"matrix": lines, "names": names[:-1]}


def _cell(weight: float, total: float, right: bool) -> dict[str, Any]:
    """Shaded by its share of the actual class, so that a rare class shows as well as any."""
    share = weight / total if total else 0
    colour = CLASS_COLOURS[0 if right else 5]
    return {
        "weight": rounded(weight),
        "right": right,
        "fill": blend("#f7f8fa", colour, 0.06 + 0.5 * share if weight else 0),
        "hint": f"{percent(share)} of {counted(round(total), 'row')}",
    }
