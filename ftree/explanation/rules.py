"""A tree as a list of rules, one a leaf. Every row meets exactly one of them."""

from collections.abc import Mapping, Sequence
from typing import Any

from attrs import field, frozen

from ftree.core.nodes import Prediction, Stats
from ftree.core.objective import class_spans
from ftree.core.tree import Tree
from ftree.core.walk import Treelike, root_of
from ftree.data.convert import absent_columns, conform_value
from ftree.explanation.conditions import Condition, leaf_conditions
from ftree.render.estimates import format_observed, format_probability, has_adjusted_predictions
from ftree.render.words import counted, percent, prediction_text, rounded, safe


@frozen
class Rule:
    """`leaf` is the number that `apply` gives. `confidence` is the probability of `prediction`.

    The rest describes the leaf's training rows. `support` is their share of all, by weight.
    `observed` is the share of them that have the predicted class, or their mean, and `spread` is
    their standard deviation. With several outputs, `confidence`, `observed` and `spread` are
    tuples. What doesn't apply or isn't known is None.
    """

    leaf: int
    conditions: tuple[Condition, ...]
    target: str | tuple[str, ...]
    prediction: Prediction
    regression: bool
    rows: int
    support: float | None
    confidence: Any
    spread: Any
    observed: Any = None
    stats: Stats = field(default=Stats(), repr=False)
    is_adjusted: bool = field(default=False, repr=False)  # whether `str` includes `observed`

    def holds(self, row: Mapping[str, Any]) -> bool:
        """Does a row, given as a mapping from column names to cells, meet every condition?"""
        if absent := [
            each.feature.name for each in self.conditions if each.feature.name not in row
        ]:
            raise absent_columns(absent, list(row))
        return all(
            each.holds(conform_value(row[each.feature.name], each.feature))
            for each in self.conditions
        )

    @property
    def premise(self) -> str:
        """Such as `sex = male and (age > 6.5 or missing)`."""
        return all_of(self.conditions)

    def format_confidence(self) -> list[str]:
        """One text an output, or none if the value is None, as in the next two methods."""
        formatter = format_probability if self.is_adjusted else percent
        return list(map(formatter, _list_outputs(self.confidence)))

    def format_observed(self, digits: int = 4) -> list[str]:
        return [
            rounded(value, digits) if self.regression else format_observed(value, self.stats)
            for value in _list_outputs(self.observed)
        ]

    def format_spread(self) -> list[str]:
        return [rounded(deviation, 3) for deviation in _list_outputs(self.spread)]

    def __str__(self) -> str:
        answer = outcome(self.target, self.prediction, self.regression)
        rule = f"if {self.premise} then {answer}" if self.conditions else f"always {answer}"
        if self.support is None:
            return rule
        facts = [counted(self.rows, "row"), f"support {percent(self.support)}"]
        observed = self.format_observed() if self.is_adjusted else []
        figures = {
            "confidence": self.format_confidence(),
            "observed mean" if self.regression else "observed": observed,
            "sd": self.format_spread(),
        }
        facts += [f"{name} {' and '.join(texts)}" for name, texts in figures.items() if texts]
        return f"{rule}  [{', '.join(facts)}]"


class Rules(tuple[Rule, ...]):
    """A tuple that prints as one rule a line."""

    __slots__ = ()

    def __repr__(self) -> str:
        return "\n".join(map(str, self))


def to_rules(tree: Treelike, *, brief: bool = False) -> Rules:
    """One rule a leaf, from left to right, with the conditions on each column merged.

    With `brief`, rules don't say where blanks and unseen levels go, and hold only for other rows.
    """
    whole = tree if isinstance(tree, Tree) else Tree(root_of(tree))
    total = whole.root.stats.weight
    is_adjusted = has_adjusted_predictions(whole)
    return Rules(
        Rule(
            leaf=number,
            conditions=tuple(each.briefly() for each in conditions) if brief else conditions,
            target=whole.target,
            prediction=leaf.prediction,
            regression=not whole.classes,
            rows=leaf.stats.rows,
            support=leaf.stats.weight / total if total else None,
            confidence=one_or_several(
                select_predicted(whole, leaf.stats.probabilities, leaf.prediction)
            ),
            spread=one_or_several([variance**0.5 for variance in leaf.stats.variances]),
            observed=one_or_several(
                leaf.stats.means or rates_of(whole, leaf.stats, leaf.prediction)
            ),
            stats=leaf.stats,
            is_adjusted=is_adjusted,
        )
        for number, (leaf, conditions) in enumerate(leaf_conditions(whole))
    )


def rates_of(tree: Tree, stats: Stats, prediction: Prediction) -> list[float]:
    """For each output, the share of a node's training weight that has the predicted class."""
    if not any(stats.counts):
        return []
    return [count / stats.weight for count in select_predicted(tree, stats.counts, prediction)]


def select_predicted(tree: Tree, values: Sequence[float], prediction: Prediction) -> list[float]:
    """For each output, the predicted class's entry of `values`, which has one for each class."""
    if not values:
        return []
    outputs = tree.output_classes
    return [
        values[span][classes.index(label)]
        for classes, span, label in zip(
            outputs, class_spans(outputs), each_output(prediction), strict=True
        )
    ]


def one_or_several(values: Sequence[float]) -> Any:
    return tuple(values) if len(values) > 1 else values[0] if values else None


def each_output(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


def _list_outputs(value: Any) -> tuple[Any, ...]:
    return () if value is None else each_output(value)


def all_of(conditions: Sequence[Condition]) -> str:
    return " and ".join(
        f"({each})" if len(conditions) > 1 and len(each.alternatives()) > 1 else str(each)
        for each in conditions
    )


def outcome(target: str | tuple[str, ...], prediction: Prediction, regression: bool) -> str:
    """Such as `species = setosa`."""
    return " and ".join(
        f"{safe(name)} = {prediction_text(value, regression)}"
        for name, value in zip(each_output(target), each_output(prediction), strict=True)
    )
