"""A tree's targets, classes and features: checked if given, or else read off its nodes."""

from collections.abc import Iterable
from datetime import datetime, time
from typing import Any, get_args

from ftree.core.convert import Classes
from ftree.core.nodes import Leaf, Node, preorder
from ftree.core.objective import Objective
from ftree.core.splits import Multiway, Subset, Threshold, plain_level
from ftree.data.table import Feature, Kind, Level, Notation
from ftree.errors import FtreeError

_THRESHOLD_KINDS: dict[type, Kind] = {float: "number", datetime: "date", time: "time"}


def sorted_levels(levels: Iterable[Level]) -> tuple[Level, ...]:
    return tuple(sorted(set(levels), key=lambda level: (isinstance(level, str), level)))


def target_names(target: str | Iterable[str]) -> tuple[str, ...]:
    many = isinstance(target, Iterable) and not isinstance(target, str)
    names: tuple[Any, ...] = tuple(target) if many else (target,)
    if not names or not all(isinstance(name, str) for name in names):
        raise FtreeError(f"A tree's target is a name or a list of names, not {target!r:.80}.")
    return names


def checked_features(features: Iterable[Feature]) -> tuple[Feature, ...]:
    features = tuple(features)
    for each in features:
        if not isinstance(each, Feature) or each.kind not in get_args(Kind.__value__):
            raise FtreeError(
                f"{each!r} is not a feature. Write Feature('age') or Feature('sex', 'category', "
                f"['f', 'm']); the types are {', '.join(get_args(Kind.__value__))}."
            )
        if len(set(each.levels)) < len(each.levels):
            raise FtreeError(f"The feature {each.name!r} has a level twice. Give each once.")
    if len({each.name for each in features}) < len(features):
        raise FtreeError("Two features have one name. Give each once.")
    return features


def check_objective(objective: Objective, n_classes: int) -> None:
    if not isinstance(objective, Objective):
        raise FtreeError(f"A tree's objective is an Objective, not {objective!r:.80}.")
    sizes = {len(objective.class_weight), len(objective.costs), *map(len, objective.costs)}
    if not sizes <= {0, n_classes}:
        raise FtreeError(f"Give class weights and costs for each of the {n_classes} classes.")


def class_tuples(classes: Iterable[Any], n_outputs: int) -> Classes:
    def listed(labels: Any) -> tuple[Any, ...]:
        if not isinstance(labels, Iterable) or (isinstance(labels, str) and n_outputs > 1):
            raise FtreeError(f"Give a list of classes for each target, not {labels!r}.")
        return tuple(labels)

    given = listed(classes)
    nested = given if n_outputs > 1 or not given else (given,)
    outputs = tuple(tuple(map(plain_level, listed(labels))) for labels in nested)
    if outputs and len(outputs) != n_outputs:
        raise FtreeError(f"The tree has {n_outputs} targets. Give a tuple of classes for each.")
    for labels in outputs:
        if labels != sorted_levels(labels):
            raise FtreeError(f"Give the classes sorted and once each: {sorted_levels(labels)}.")
    return outputs


def classes_of(root: Node | Leaf, n_outputs: int) -> tuple[Any, ...]:
    ends = [each for each in preorder(root) if isinstance(each, Leaf)]
    answers = [
        leaf.prediction if isinstance(leaf.prediction, tuple) else (leaf.prediction,)
        for leaf in ends
    ]
    for answer in answers:
        if len(answer) != n_outputs:
            raise FtreeError(
                f"The tree has {n_outputs} targets, but a leaf predicts {answer!r}. "
                "Name each in target=."
            )
    outputs = tuple(map(sorted_levels, zip(*answers, strict=True)))
    floats = any(isinstance(label, float) for labels in outputs for label in labels)
    if root.stats.means or (floats and not root.stats.counts):
        return ()
    return outputs[0] if n_outputs == 1 else outputs


def features_of(root: Node | Leaf) -> tuple[Feature, ...]:
    kinds: dict[str, Kind] = {}
    levels: dict[str, set[Level]] = {}
    for node in preorder(root):
        if isinstance(node, Node):
            name = node.split.feature
            seen = levels.setdefault(name, set())
            match node.split:
                case Threshold(value=value):
                    kinds[name] = _THRESHOLD_KINDS[type(value)]
                case Subset(levels=group):
                    seen.update(group)
                case Multiway(levels=groups):
                    seen.update(*groups)
    return tuple(
        Feature(name, kinds[name], sorted_levels(levels[name]))
        if name in kinds
        else Feature(name, "category", sorted_levels(levels[name]), Notation(partial_levels=True))
        for name in sorted(levels)
    )
