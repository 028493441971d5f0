"""The lines of a page's table of rules."""

from collections.abc import Sequence
from typing import Any

from attrs import evolve

from ftree.core.nodes import Leaf, Stats
from ftree.core.objective import class_spans
from ftree.core.tree import Tree
from ftree.data.convert import conform
from ftree.explanation.rules import each_output, to_rules
from ftree.render import words
from ftree.render.cards import Painter
from ftree.render.scene import Scene


def rule_table(tree: Tree, drawn: Scene, data: Any, tested: Sequence[Stats]) -> dict[str, Any]:
    """A line for each leaf that is drawn, the largest first."""
    shown = drawn.shown
    ends = [(at, each) for at, each in enumerate(shown.entries) if isinstance(each.node, Leaf)]
    if any(entry.is_cut for _, entry in ends):
        tree = evolve(tree, root=shown.entries[0].node)
    complete = set()  # columns whose blanks are not worth a mention, since there were none
    if data is not None:
        columns = conform(data, tree.used_features).columns
        complete = {column.name for column in columns if not column.blanks().any()}
    painter, lines = Painter(shown, drawn.scales), []
    for rule, (at, entry) in zip(to_rules(tree), ends, strict=True):
        if entry.is_cut:
            continue
        test = tested[entry.first_leaf] if tested else None
        lines.append(
            {
                "node": at,
                "leaf": entry.first_leaf,
                "conditions": [
                    str(each.briefly() if each.feature.name in complete else each)
                    for each in rule.conditions
                ],
                "colour": painter.colour(entry),
                "prediction": shown.prediction(entry.node),
                "rows": rule.rows,
                "support": rule.support,
                "quality": ", ".join(rule.format_confidence() or rule.format_spread()),
                "observed": ", ".join(rule.format_observed(shown.digits)),
                "test_rows": test.rows if test else 0,
                "test": _on_test(tree, rule.prediction, test, shown.digits) if test else "",
            }
        )
    return {
        "lines": sorted(lines, key=lambda line: -line["rows"]),
        "n_leaves": shown.entries[0].n_leaves,
        "regression": shown.regression,
        "is_adjusted": shown.is_adjusted,
        "tested": bool(tested),
        "brief": bool(complete),
    }


def _on_test(tree: Tree, prediction: Any, test: Stats, digits: int) -> str:
    """The test rows' mean, or the share of them that the leaf gets right."""
    if not tree.classes or not test.weight:
        return ", ".join(words.rounded(mean, digits) for mean in test.means)
    outputs = tree.output_classes
    right = zip(outputs, class_spans(outputs), each_output(prediction), strict=True)
    return ", ".join(
        words.percent(test.counts[span][classes.index(label)] / test.weight)
        for classes, span, label in right
    )
