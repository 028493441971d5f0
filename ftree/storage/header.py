"""What a model file says before its trees: the targets, features, data and objective."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, Literal, get_args

import numpy as np
from attrs import asdict, fields_dict
from msgspec import Struct

from ftree.core.convert import Classes
from ftree.core.objective import Objective
from ftree.core.training_schema import TrainingSchema
from ftree.core.tree import Model
from ftree.data.table import Feature, FileLayout, Kind, Level, Notation
from ftree.errors import FtreeError
from ftree.storage.columns import Infinity


class InfiniteLevel(Struct, forbid_unknown_fields=True):
    """A bare "inf" among levels would be text."""

    number: Infinity


type SavedLevel = str | bool | int | float | InfiniteLevel


class SavedColumn(Struct, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    """The fields of `Notation`."""

    missing: tuple[str, ...] | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    century_start: int | None = None
    unit: Literal["", "%", "month", "quarter", "year"] | None = None
    from_workbook: bool = False
    duration_unit: Literal["s", "unknown"] | None = None
    similar_levels: Literal["merge", "keep"] | None = None
    spellings: tuple[str, ...] = ()
    partial_levels: bool = False
    unseen_is_highest: bool = False


class SavedTarget(SavedColumn):
    name: str
    classes: tuple[SavedLevel, ...] = ()
    positive_class: SavedLevel | None = None


class SavedFeature(SavedColumn):
    name: str
    kind: Kind
    levels: tuple[SavedLevel, ...] = ()


class SavedData(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """The training data as a whole. The last five fields are those of `FileLayout`."""

    weights: str | None = None
    array_widths: tuple[int, ...] = ()
    encoding: str | None = None
    separator: str | None = None
    columns: tuple[str, ...] | None = None
    sheet: str | int | None = None
    quoting: Literal["double", "backslash", "none"] | None = None


class SavedObjective(Struct, forbid_unknown_fields=True, omit_defaults=True):
    criterion: str | None = None
    class_weight: tuple[float, ...] = ()
    costs: tuple[tuple[float, ...], ...] = ()
    monotonic: tuple[tuple[str, int], ...] = ()


def write_header(model: Model) -> dict[str, Any]:
    classes = model.output_classes or [()] * len(model.targets)
    objective, schema = model.objective, model.schema
    notations = schema.target_notations or [Notation()] * len(classes)
    positive_classes = [
        None if label is None else _write_levels([label])[0]
        for label in schema.positive_classes or [None] * len(classes)
    ]
    targets = [
        SavedTarget(str(name), _write_levels(labels), positive_class, **asdict(notation))
        for name, labels, positive_class, notation in zip(
            model.targets, classes, positive_classes, notations, strict=True
        )
    ]
    data = SavedData(schema.weights, schema.array_widths, **asdict(schema.file_layout))
    features = [
        SavedFeature(str(each.name), each.kind, _write_levels(each.levels), **asdict(each.notation))
        for each in model.features
    ]
    goal = SavedObjective(
        objective.criterion,
        tuple(map(float, objective.class_weight)),
        tuple(tuple(map(float, row)) for row in objective.costs),
        tuple((str(name), int(way)) for name, way in objective.monotonic),
    )
    # Values written by hand may break the rules, and a file that would not load is no use.
    read_features(features)
    read_objective(goal, read_targets(targets)[1])
    return {"targets": targets, "features": features, "data": data, "objective": goal}


def read_targets(saved: Sequence[SavedTarget]) -> tuple[tuple[str, ...], Classes]:
    _check_distinct((each.name for each in saved), "the targets")
    if len({bool(each.classes) for each in saved}) != 1:
        raise FtreeError("it needs one target or more, all with classes or all without.")
    classes = tuple(_read_levels(each.classes, each.name) for each in saved if each.classes)
    return tuple(each.name for each in saved), classes


def read_features(saved: Sequence[SavedFeature]) -> tuple[Feature, ...]:
    _check_distinct((each.name for each in saved), "the features")
    features = [
        Feature(
            each.name,
            each.kind,
            _read_levels(each.levels, each.name),
            _read_notation(each),
        )
        for each in saved
    ]
    for feature in features:
        if feature.kind not in get_args(Kind.__value__):
            raise FtreeError(f"{feature.name!r} is of the unknown kind {feature.kind!r:.80}.")
        if feature.levels and not feature.has_levels:
            raise FtreeError(f"{feature.name!r} is a {feature.kind}, yet has levels.")
    return tuple(features)


def read_schema(targets: Sequence[SavedTarget], data: SavedData) -> TrainingSchema:
    positive_classes: list[Level | None] = []
    for target in targets:
        if target.positive_class is None:
            positive_classes.append(None)
        elif target.positive_class in target.classes:
            positive_classes += _read_levels([target.positive_class], target.name)
        else:
            raise FtreeError(f"the positive class of {target.name!r} is not among its classes.")
    is_recorded = any(label is not None for label in positive_classes)
    return TrainingSchema(
        target_notations=tuple(map(_read_notation, targets)),
        positive_classes=tuple(positive_classes) if is_recorded else (),
        weights=data.weights,
        array_widths=data.array_widths,
        file_layout=FileLayout(
            data.encoding, data.separator, data.columns, data.sheet, data.quoting
        ),
    )


def _read_notation(saved: SavedColumn) -> Notation:
    return Notation(**{name: getattr(saved, name) for name in fields_dict(Notation)})


def read_objective(saved: SavedObjective, classes: Classes) -> Objective:
    width = sum(map(len, classes))
    if len(saved.class_weight) not in (0, width):
        raise FtreeError(f"class_weight should have {width} entries.")
    if saved.costs and {len(saved.costs), *map(len, saved.costs)} != {width}:
        raise FtreeError(f"costs should have {width} x {width} entries.")
    if not all(0 <= each < math.inf for each in chain(saved.class_weight, *saved.costs)):
        raise FtreeError("class weights and costs must be numbers from 0 up.")
    if any(way not in (-1, 0, 1) for _, way in saved.monotonic):
        raise FtreeError("a monotonic constraint must be 1 or -1.")
    return Objective(saved.criterion, saved.class_weight, saved.costs, saved.monotonic)


def _write_levels(levels: Iterable[Level]) -> tuple[SavedLevel, ...]:
    def write(level: object) -> SavedLevel:
        level = level.item() if isinstance(level, np.generic) else level
        if isinstance(level, float) and math.isinf(level):
            return InfiniteLevel("inf" if level > 0 else "-inf")
        if not isinstance(level, str | int | float) or level != level:
            raise FtreeError(f"a level or class is text, a number or a boolean, not {level!r}.")
        return level

    return tuple(each if type(each) is str else write(each) for each in levels)


def _read_levels(saved: Iterable[SavedLevel], column: str) -> tuple[Level, ...]:
    levels = tuple(
        float(each.number) if isinstance(each, InfiniteLevel) else each for each in saved
    )
    _check_distinct(levels, f"the levels of {column!r}")
    return levels


def _check_distinct(values: Iterable[Level], where: str) -> None:
    for value, count in Counter(values).most_common(1):
        if count > 1:
            raise FtreeError(f"{value!r:.80} stands twice among {where}.")
