"""A forest's vote in SQL: `Objective.decide`, by the same arithmetic in the same order."""

from collections.abc import Sequence

from ftree.core.objective import class_spans
from ftree.core.tree import Forest
from ftree.errors import FtreeError
from ftree.export.columns import of_one_type, unused
from ftree.export.sql_dialects import Dialect

# A sum of n terms is n levels deep, and SQLite and DuckDB stop at 1,000.
_TREES_A_STEP = 500
_MOST_STEPS = 4  # each takes some of the nesting that SQLite allows
_MOST_ARGUMENTS = 100  # of one function in SQLite
# Doubles this large are whole, so adding it rounds halves to even. ROUND does not.
_ROUNDER = 1.5 * 2.0**52


def forest_steps(
    forest: Forest, estimates: Sequence[Sequence[str]], sql: Dialect
) -> tuple[list[list[str]], list[str], list[str]]:
    """From each tree's expressions: the columns that each subquery adds, predictions and means."""
    if len(estimates) > _TREES_A_STEP * _MOST_STEPS:
        raise FtreeError(
            f"A query holds at most {_TREES_A_STEP * _MOST_STEPS:,} trees, and this forest has "
            f"{len(estimates):,}. Export fewer, or export to ONNX."
        )
    steps: list[list[str]] = []
    taken = [feature.name for feature in forest.used_features]

    def step(stem: str, expressions: Sequence[str]) -> list[str]:
        names = [unused(f"{stem}_{at}", taken) for at in range(len(expressions))]
        steps.append([f"{each} AS {name}" for each, name in zip(expressions, names, strict=True)])
        return names

    def times(name: str, factor: float) -> str:
        return f"{name} * {sql.double(float(factor))}"

    carried: list[list[str]] = []
    for start in range(0, len(estimates), _TREES_A_STEP):
        terms = zip(*carried, *estimates[start : start + _TREES_A_STEP], strict=True)
        carried = [step(f"sum{len(steps) or ''}", ["\n  + ".join(each) for each in terms])]
    means = [f"{total} / {len(estimates)}" for total in carried[0]]
    if not forest.classes:
        return steps, means, means

    merits, weights, costs = means, forest.objective.class_weight, forest.objective.costs
    if weights:
        merits = list(map(times, merits, weights))
    if costs:
        merits = [f"-({' + '.join(map(times, merits, each))})" for each in zip(*costs, strict=True)]
    if weights or costs:
        merits = step("merit", merits)
        largest = _greatest([f"ABS({each})" for each in merits], sql)
        (scale,) = step("scale", [f"{largest} + {sql.double(1e-300)}"])
        merits = [f"{times(f'{each} / {scale}', 1e12)} + {sql.double(_ROUNDER)}" for each in merits]
    predictions = [
        _best(merits[span], list(map(sql.label, of_one_type(labels))), sql)
        for labels, span in zip(
            forest.output_classes, class_spans(forest.output_classes), strict=True
        )
    ]
    return steps, predictions, means


def _greatest(terms: Sequence[str], sql: Dialect) -> str:
    if len(terms) > _MOST_ARGUMENTS:
        half = len(terms) // 2
        terms = [_greatest(terms[:half], sql), _greatest(terms[half:], sql)]
    return f"{sql.greatest}({', '.join(terms)})" if len(terms) > 1 else terms[0]


def _best(merits: Sequence[str], labels: Sequence[str], sql: Dialect) -> str:
    """The first label with the greatest merit."""
    whens = [f"\n    WHEN {each} THEN {label}" for each, label in zip(merits, labels, strict=True)]
    return f"CASE {_greatest(merits, sql)}{''.join(whens)}\n  END"
