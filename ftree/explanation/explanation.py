"""An explanation as a value, and in words."""

from collections.abc import Iterator, Mapping
from typing import Any

from attrs import frozen

from ftree.core.nodes import Leaf, Node, Prediction, Stats
from ftree.core.tree import Model, Tree
from ftree.explanation.changes import Alternative, cell_text
from ftree.explanation.conditions import Condition
from ftree.explanation.nearby import NEW_LEVEL
from ftree.explanation.rules import each_output, outcome, rates_of
from ftree.render.estimates import format_observed, format_probability, has_adjusted_predictions
from ftree.render.words import counted, in_order, percent, rounded, safe

_MOST_LEVELS, _MOST_CONTRIBUTIONS = 5, 8


@frozen
class Step:
    """The row's `value` meets `condition`, and so it goes on to `node`."""

    condition: Condition
    value: Any
    node: Node | Leaf

    def __str__(self) -> str:
        condition, feature = self.condition, self.condition.feature
        fact = f"{safe(feature.name)} is {cell_text(self.value, feature)}"
        is_unseen = feature.has_levels and self.value not in (None, *feature.levels)
        if is_unseen and self.value != NEW_LEVEL:
            fact += " (not seen in training)"
        if self.value is None:
            return f"{fact}, and is taken as {self._others()}" if condition.takes_values else fact
        if is_unseen and feature.unseen_is_missing:
            return f"{fact}, and is taken as missing"
        if feature.has_levels and condition.known_levels == [self.value]:
            return fact
        return f"{fact}, which is {self._others()}"

    def _others(self) -> str:
        condition = self.condition.briefly()
        feature = condition.feature
        dated = feature.kind in ("date", "time")
        if condition.at_most is not None:
            bound = cell_text(condition.at_most, feature)
            return f"{'no later than' if dated else 'at most'} {bound}"
        if condition.above is not None:
            return f"{'later than' if dated else 'over'} {cell_text(condition.above, feature)}"
        if self.value is not None and self.value not in condition.feature.levels:
            condition = self.condition
        names = tuple(map(cell_text, in_order(condition.levels, condition.feature)))
        if len(names) <= 1:
            return f"{'not ' * condition.outside}{names[0] if names else 'missing'}"
        if len(names) > _MOST_LEVELS:
            return f"{'outside' if condition.outside else 'in'} a group of {len(names)} levels"
        return f"{'none' if condition.outside else 'one'} of {', '.join(names)}"


@frozen
class Contribution:
    """A column's Shapley value for the number, or for the predicted class's probability."""

    feature: str
    value: Any
    effect: float


@frozen(repr=False, kw_only=True)
class Explanation:
    """A tree has `steps` and a `leaf`; a forest has `contributions` to its first output instead.

    `probability` is that of the predicted class, a tuple with several outputs, and None for
    numbers. `alternatives` are sets of changes that `aim`. `fewest` says that no smaller set does.
    """

    model: Model
    row: Mapping[str, Any]
    prediction: Prediction
    probability: Any
    steps: tuple[Step, ...] = ()
    leaf: int | None = None
    contributions: tuple[Contribution, ...] = ()
    aim: str
    alternatives: tuple[Alternative, ...]
    fewest: bool = True

    def __repr__(self) -> str:
        heading = f"Prediction: {self._outcome(self.prediction)}"
        is_adjusted = has_adjusted_predictions(self.model)
        if self.probability is not None:
            texts = map(
                format_probability if is_adjusted else percent, each_output(self.probability)
            )
            heading += f", with probability {' and '.join(texts)}"
        reasons = (
            self._path(self.model, is_adjusted) if isinstance(self.model, Tree) else self._effects()
        )
        return "\n".join([heading, "", *reasons, "", *self._changes()])

    def _outcome(self, prediction: Prediction) -> str:
        return outcome(self.model.target, prediction, regression=not self.model.classes)

    def _path(self, tree: Tree, is_adjusted: bool) -> Iterator[str]:
        def training(stats: Stats) -> tuple[str, str]:
            """How many rows trained a node, and their rate of the prediction or their mean."""
            rates = " and ".join(map(percent, rates_of(tree, stats, self.prediction)))
            means = " and ".join(map(rounded, stats.means))
            return counted(stats.rows, "row"), rates or (means and f"mean {means}")

        rows, summary = training(tree.root.stats)
        if any(tree.root.stats.counts):
            yield f"Of {rows} in training, {summary} have {self._outcome(self.prediction)}."
        elif summary:
            yield f"The {rows} in training have {summary}."
        for number, step in enumerate(self.steps, 1):
            stats = step.node.stats
            rows, summary = training(stats)
            figures = f"{rows}, {'observed ' * is_adjusted}{summary}"
            if is_adjusted and (shares := rates_of(tree, stats, self.prediction)):
                figures = "observed " + " and ".join(
                    format_observed(share, stats) for share in shares
                )
            yield f"  {number}. {step}" + (f"  [{figures}]" if summary else "")
        yield f"That leads to leaf {self.leaf}." if self.steps else "The tree asks no question."

    def _effects(self) -> Iterator[str]:
        what = "probability" if self.model.classes else "prediction"
        first = f" of {safe(self.model.targets[0])}" * (len(self.model.targets) > 1)
        yield f"How far each column moves the {what}{first} from the average (Shapley values):"
        shown, rest = (
            self.contributions[:_MOST_CONTRIBUTIONS],
            self.contributions[_MOST_CONTRIBUTIONS:],
        )
        features = {feature.name: feature for feature in self.model.features}
        lines = [
            (
                each.effect,
                f"{safe(each.feature)} is {cell_text(each.value, features[each.feature])}",
            )
            for each in shown
        ]
        if rest:
            lines.append((sum(each.effect for each in rest), counted(len(rest), "other column")))
        for effect, text in lines:
            size = f"{abs(effect):.1%}" if self.model.classes else rounded(abs(effect), 3)
            yield f"  {('-' if effect < 0 else '+') + size:>8}  {text}"

    def _changes(self) -> Iterator[str]:
        if not self.alternatives:
            yield f"No change {'would' if self.fewest else 'was found that would'} {self.aim}."
        elif not self.alternatives[0].changes:
            yield f"No change is needed to {self.aim}."
        else:
            size = counted(len(self.alternatives[0].changes), "change")
            ways = ", in any of these ways" * (len(self.alternatives) > 1)
            yield f"It takes {'' if self.fewest else 'at most '}{size} to {self.aim}{ways}:"
            for each in self.alternatives:
                changes = " and ".join(map(str, each.changes))
                yield f"  {self._outcome(each.prediction)} if {changes}"
