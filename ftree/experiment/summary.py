"""A result as JSON: what `--json` prints and `metrics.json` holds."""

import json
import math
from collections.abc import Sequence
from typing import Any

from attrs import asdict

from ftree.core.nodes import Stats
from ftree.experiment.record import plain, spec_values
from ftree.experiment.result import Measured, Outcome, Result, size_of


def summary(result: Result) -> dict[str, Any]:
    return {
        "task": result.model.task,
        "scored_on": result.scored_on,
        "method": result.method,
        "rows": {"train": len(result.train), "test": result.test and len(result.test)},
        "size": size_of(result.model),
        "unpruned_size": result.unpruned and size_of(result.unpruned),
        "scores": dict(result.scores),
        "baseline": result.baseline,
        "outcomes": list(map(_outcome, result.outcomes)),
        "sweep": [
            {
                "settings": plain(dict(each.settings)),
                "scores": {name: _measured(score) for name, score in each.scores},
                "leaves": each.leaves,
            }
            for each in result.sweep
        ],
        "importance": {each.feature: each.value for each in result.importance},
        "importance_note": result.importance_note,
        "leaves": [
            {
                "leaf": each.number,
                "prediction": each.prediction,
                "probabilities": each.train.probabilities or None,
                "train": _stats(each.train),
                "test": each.test and _stats(each.test),
            }
            for each in result.leaves
        ],
        "columns": [
            {
                "name": each.feature.name,
                "type": each.feature.kind,
                "levels": len(each.feature.levels) if each.feature.has_levels else None,
                "missing": each.missing,
                "role": each.role,
            }
            for each in result.columns
        ],
        "notes": result.notes,
        "spec": spec_values(result.spec),
    }


def json_text(values: Any) -> str:
    """Strict JSON, in which a score that isn't defined is null."""
    return json.dumps(_finite(values), indent=2, allow_nan=False) + "\n"


def _finite(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {name: _finite(each) for name, each in value.items()}
    return list(map(_finite, value)) if isinstance(value, list | tuple) else value


def _outcome(outcome: Outcome) -> dict[str, Any]:
    sides: Sequence[str] = ("model", "unpruned", "out_of_bag", "baseline")
    return {
        "target": outcome.target,
        "metrics": {
            metric.name: {
                side: _measured(score) for side in sides if (score := getattr(metric, side))
            }
            for metric in outcome.metrics
        },
        "classes": outcome.classes,
        "positive_class": outcome.positive_class,
        "confusion": outcome.confusion,
    }


def _measured(score: Measured) -> dict[str, Any]:
    return asdict(score) if score.folds else {"value": score.value}


def _stats(stats: Stats) -> dict[str, Any]:
    if stats.means:
        return {"rows": stats.rows, "weight": stats.weight, "means": stats.means}
    rates = [count / stats.weight for count in stats.counts if stats.weight]
    return {"rows": stats.rows, "weight": stats.weight, "counts": stats.counts, "rates": rates}
