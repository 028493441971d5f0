"""The values of one column that take a branch, or several branches in a row."""

import math
from collections.abc import Iterator, Mapping
from datetime import time
from typing import Any

from attrs import evolve, frozen

from ftree.core.nodes import Leaf, Node
from ftree.core.splits import IsMissing, Multiway, Split, Subset, Threshold
from ftree.core.tree import Tree
from ftree.data.table import Feature, Level
from ftree.render.words import Answer, among, format_value, in_order, level_text, safe


@frozen
class Condition:
    """A set of values. By default it holds every value but a blank.

    A number or date must be over `above` and `at_most` the other bound, where those are set. A
    level must be one of `levels` or, if `outside`, none of them; so `outside` lets unseen levels
    through, and with neither of the two no value passes at all.
    """

    feature: Feature
    above: Any = None
    at_most: Any = None
    levels: frozenset[Level] = frozenset()
    outside: bool = True
    missing: bool = False

    def holds(self, value: Any) -> bool:
        """For a cell as a split takes it, where None is missing."""
        if value is None:
            return self.missing
        return (
            (value in self.levels) != self.outside
            and (self.above is None or value > self.above)
            and (self.at_most is None or value <= self.at_most)
        )

    @property
    def takes_values(self) -> bool:
        """Does anything pass but a blank?"""
        if self.feature.unseen_is_missing:
            return bool(self.known_levels)
        crossed = None not in (self.above, self.at_most) and self.above >= self.at_most
        if crossed or self.above in (math.inf, time.max):
            return False
        return self.outside or bool(self.levels)

    @property
    def known_levels(self) -> list[Level]:
        """The levels from training that pass, in the feature's order."""
        return [level for level in self.feature.levels if self.holds(level)]

    def __and__(self, other: "Condition") -> "Condition":
        inside = [each.levels for each in (self, other) if not each.outside]
        barred = frozenset[Level]().union(*(each.levels for each in (self, other) if each.outside))
        return Condition(
            self.feature,
            max((each.above for each in (self, other) if each.above is not None), default=None),
            min((each.at_most for each in (self, other) if each.at_most is not None), default=None),
            frozenset.intersection(*inside) - barred if inside else barred,
            outside=not inside,
            missing=self.missing and other.missing,
        )

    def briefly(self) -> "Condition":
        """The same for values like those in training, and silent on blanks and unseen levels."""
        if not self.takes_values:
            return self
        if self._reads_better_inside():
            return Condition(self.feature, levels=frozenset(self.known_levels), outside=False)
        return evolve(self, missing=False)

    def _reads_better_inside(self) -> bool:
        rest = len(self.feature.levels) - len(self.levels)
        ordered = self.feature.kind == "ordered"
        shorter = rest <= len(self.levels) or (ordered and bool(self.levels))
        return self.outside and rest > 0 and shorter

    def alternatives(self) -> list[str]:
        """The ways to pass, in words: `["age > 6.5", "missing"]`."""
        name, blank = safe(self.feature.name), ["missing"] * self.missing
        if not self.takes_values:
            unseen = ["unseen"] * (self.missing and self.feature.unseen_is_missing)
            return [f"{name} is {'missing' if self.missing else 'impossible'}", *unseen]
        above, at_most = (format_value(bound, self.feature) for bound in (self.above, self.at_most))
        if self.above is not None and self.at_most is not None:
            return [f"{above} < {name} <= {at_most}", *blank]
        if self.above is not None:
            return [f"{name} > {above}", *blank]
        if self.at_most is not None:
            return [f"{name} <= {at_most}", *blank]
        if self.feature.unseen_is_missing and self.levels == frozenset(self.feature.levels):
            return [f"{name} is not missing"]
        if not self.outside:
            return [f"{name} {among(self.levels, self.feature).test()}", *blank]
        if self._reads_better_inside():
            return [f"{name} {among(self.known_levels, self.feature).test()}", "unseen", *blank]
        if self.levels:
            barred = tuple(map(level_text, in_order(self.levels, self.feature)))
            return [
                f"{name} {Answer('!=' if len(barred) == 1 else 'not in', barred).test()}",
                *blank,
            ]
        return [f"{name} is {'anything' if self.missing else 'not missing'}"]

    def __str__(self) -> str:
        return " or ".join(self.alternatives())


def branch_conditions(split: Split, feature: Feature) -> list[Condition]:
    """What takes a value to each child. Every value meets exactly one of them."""
    match split:
        case Threshold(value=cut):
            parts = [Condition(feature, at_most=cut), Condition(feature, above=cut)]
        case Subset(levels=levels):
            parts = [Condition(feature, levels=levels, outside=side) for side in (False, True)]
        case Multiway(levels=groups, unseen=unseen):
            parts = [Condition(feature, levels=group, outside=False) for group in groups]
            parts[unseen] = Condition(feature, levels=frozenset().union(*groups) - groups[unseen])
        case IsMissing():
            parts = [Condition(feature, outside=False), Condition(feature)]
    if feature.unseen_is_missing:
        groups = tuple(frozenset(part.known_levels) for part in parts)
        parts = [Condition(feature, levels=group, outside=False) for group in groups]
        other_levels = frozenset(feature.levels) - groups[split.missing]
        parts[split.missing] = Condition(feature, levels=other_levels)
    parts[split.missing] = evolve(parts[split.missing], missing=True)
    return parts


def merged(conditions: Mapping[str, Condition], new: Condition) -> dict[str, Condition]:
    """One condition a column, in the order in which the columns were first asked about."""
    name = new.feature.name
    return {**conditions, name: conditions[name] & new if name in conditions else new}


def leaf_conditions(tree: Tree) -> Iterator[tuple[Leaf, tuple[Condition, ...]]]:
    """Each leaf from left to right, with all that a row must meet to reach it."""
    features = {feature.name: feature for feature in tree.features}
    waiting: list[tuple[Node | Leaf, dict[str, Condition]]] = [(tree.root, {})]
    while waiting:
        node, met = waiting.pop()
        if isinstance(node, Leaf):
            yield node, tuple(met.values())
        else:
            branches = branch_conditions(node.split, features[node.split.feature])
            below = zip(node.children, branches, strict=True)
            waiting += reversed([(child, merged(met, branch)) for child, branch in below])
