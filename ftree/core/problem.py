"""From what the user passes to what a tree is grown on: features, targets and weights."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np
from attrs import evolve, field, frozen

from ftree.core.convert import Classes
from ftree.core.inputs import diagnose_rows
from ftree.core.objective import Objective
from ftree.core.positive_class import choose_positive_classes, compute_class_totals
from ftree.core.sampling_units import Population, create_population, get_times
from ftree.core.screening import screen_features
from ftree.core.steering import objective_of
from ftree.core.targets import class_columns, number_columns, settle_task
from ftree.core.training_schema import TrainingSchema, get_array_widths
from ftree.core.tree import Model
from ftree.data.arguments import get_named_columns, resolve_arguments
from ftree.data.convert import as_category, as_table, column_names
from ftree.data.normalization import compact_categories, normalize_feature
from ftree.data.sentinels import declare_missing
from ftree.data.table import Array, Column, Feature, Notation, Table
from ftree.data.validation import ValidatedTable, cast_column
from ftree.errors import FtreeError, warn
from ftree.options import BuildOptions, FitOptions


def _mark_validated(table: Table) -> ValidatedTable:
    return table if isinstance(table, ValidatedTable) else ValidatedTable(table.columns)


@frozen(eq=False)
class Problem:
    """Rows that each have a target and a weight above zero.

    `table` has the features, sorted by name. `y` is outputs x rows, with class numbers or targets.
    `kept` gives each row's place in the user's data, or is None if no row was left out.
    """

    table: ValidatedTable = field(converter=_mark_validated)
    targets: tuple[str, ...]
    classes: Classes
    y: Array
    weights: Array | None
    objective: Objective
    schema: TrainingSchema = TrainingSchema()
    kept: Array | None = None
    groups: Array | None = None
    times: Array | None = None
    has_short_thresholds: bool = False  # the shortest decimal in a gap, in place of its middle

    def __len__(self) -> int:
        return int(self.y.shape[1])

    @cached_property
    def features(self) -> tuple[Feature, ...]:
        return tuple(column.feature for column in self.table.columns)

    @cached_property
    def population(self) -> Population:
        """The rows as holdouts and folds draw them."""
        weights = () if self.weights is None else [self.weights]
        return create_population(
            len(self), self.table.columns, list(self.y), weights, self.groups, self.times
        )

    def take(self, rows: Array) -> "Problem":
        parts: dict[str, Any] = {
            "weights": self.weights,
            "groups": self.groups,
            "times": self.times,
        }
        return evolve(
            self,
            table=self.table.take(rows),
            y=np.ascontiguousarray(self.y[:, rows]),
            kept=rows if self.kept is None else self.kept[rows],
            **{name: part[rows] for name, part in parts.items() if part is not None},
        )


def pose(
    data: Any,
    target: Any,
    options: BuildOptions,
    *,
    screen: bool = False,
    sum_class_totals: Callable[[Classes], Sequence[Array]] | None = None,
) -> Problem:
    """Resolve the task and the features, and leave out the rows with no target or no weight.

    `screen` applies core/screening.py. `sum_class_totals` is for `data` that is only a sample.
    """
    given = {"target": target} | {
        role: getattr(options, role, None) for role in ("weights", "group", "time")
    }
    if options.weights is False:
        given["weights"] = None
    if target is None:
        raise FtreeError("Give the target: a column's name, a list of names, or one value a row.")
    names = column_names(data)
    taken = {name: role for role, each in given.items() for name in get_named_columns(each, names)}
    for name in options.features or ():
        if name in taken:
            raise FtreeError(f"{name!r} is the {taken[name]}, so take it out of features.")
    chosen = sorted(
        set(names).difference(taken) if options.features is None else {*options.features}
    )
    table = as_table(data, options.types, [*chosen, *taken], options.missing)
    if not chosen:
        raise FtreeError("There is no column to learn from. Give at least one beside the target.")
    roles = resolve_arguments(data, table, given)
    if options.missing is not None:  # a target that is given as values has not had it applied
        roles["target"] = tuple(declare_missing(each, options.missing) for each in roles["target"])
    if len({column.name for column in roles["target"]}) < len(roles["target"]):
        raise FtreeError("A target is named twice. Name each once.")

    weights = checked_weights(roles["weights"]) if "weights" in roles else None
    kept = select_valid_rows(roles["target"], weights)
    targets = [column if kept is None else column.take(kept) for column in roles["target"]]
    has_classes = settle_task(targets, options) == "classification"
    classes, y = (
        class_columns(targets) if has_classes else number_columns(targets, options.criterion)
    )

    rows = slice(None) if kept is None else kept
    weights = None if weights is None else weights[rows]
    features = [table.column(name) for name in chosen]
    if screen:
        features = screen_features(features, roles["target"], has_classes, options)
    # A frame or an array that is taken whole, by its own types, has no level without a row.
    if kept is not None or options.types or isinstance(data, Table | Mapping):
        features = [compact_categories(each.take(rows)) for each in features]
    learn_from = ValidatedTable(
        normalize_feature(each, options.similar_levels) for each in features
    )
    target_names = tuple(column.name for column in targets)
    positive_classes = choose_positive_classes(
        options.positive_class,
        target_names,
        classes,
        partial(sum_class_totals or partial(compute_class_totals, y=y, weights=weights), classes),
        any((options.monotonic_cst or {}).values()),
    )
    schema = TrainingSchema(
        target_notations=tuple(
            _get_target_notation(column, options.similar_levels) for column in targets
        ),
        positive_classes=positive_classes,
        weights=options.weights if isinstance(options.weights, str) else None,
        array_widths=get_array_widths(names, chosen, taken),
        file_layout=table.file_layout,
    )
    return Problem(
        learn_from,
        target_names,
        classes,
        y,
        weights,
        objective_of(options, learn_from, target_names, classes, y, weights, positive_classes),
        schema,
        kept,
        roles["group"][0].values[rows] if "group" in roles else None,
        get_times(roles["time"][0].take(rows)) if "time" in roles else None,
        has_short_thresholds=isinstance(options, FitOptions),
    )


def _get_target_notation(target: Column, similar_levels: str | None) -> Notation:
    notation = target.feature.notation
    return evolve(notation, similar_levels=similar_levels) if similar_levels else notation


def labelled(
    model: Model,
    data: Any,
    target: Any = None,
    weights: Any = None,
    features: Sequence[Feature] | None = None,
    known_labels: bool = False,
) -> Problem:
    """New rows in a model's terms, with the features that it uses unless others are given.

    `weights` defaults to the training weight column, if the data has it; False means no weights.
    A label that the model has never seen gets the class number `len(classes)`, or is refused.
    """
    table, diagnostics = diagnose_rows(model, data, features)
    names = column_names(data)
    if target is None and (absent := set(model.targets).difference(names)):
        raise FtreeError(
            f"The data has no column {min(absent)!r} of labels. Add it, or pass target=."
        )
    arguments = {
        "target": model.targets if target is None else target,
        "weights": resolve_weights(model, weights, names),
    }
    named = [name for argument in arguments.values() for name in get_named_columns(argument, names)]
    roles = resolve_arguments(data, as_table(data, only=named) if named else table, arguments)
    if len(roles["target"]) != len(model.targets):
        raise FtreeError(
            f"The model has {len(model.targets)} targets, but {len(roles['target'])} are given."
        )
    row_weights = checked_weights(roles["weights"]) if "weights" in roles else None
    targets = list(map(_cast_target, roles["target"], get_target_features(model)))
    y = np.array([column.values for column in targets], np.float64)
    if not (model.used_features if features is None else features):
        table = ValidatedTable(())
    problem = Problem(
        table, model.targets, model.output_classes, y, row_weights, model.objective, model.schema
    )
    kept = select_valid_rows(targets, row_weights)
    problem = problem if kept is None else problem.take(kept)
    if not np.isfinite(problem.y).all():
        raise FtreeError("The target has an infinite value. Remove or correct those rows.")
    for name, labels, codes in zip(model.targets, problem.classes, problem.y, strict=False):
        if known_labels and codes.max() == len(labels):
            raise FtreeError(
                f"{name!r} has a class that the tree has never seen. Remove those rows, "
                "or grow a new tree."
            )
    diagnostics.warn()
    return problem


def resolve_weights(model: Model, weights: Any, column_names: Sequence[str]) -> Any:
    if weights is None and model.schema.weights in column_names:
        return model.schema.weights
    return None if weights is False else weights


def get_target_features(model: Model) -> list[Feature]:
    notations = model.schema.target_notations or [Notation()] * len(model.targets)
    classes = model.output_classes or [()] * len(model.targets)
    return [
        Feature(name, "category" if labels else "number", labels, notation)
        for name, labels, notation in zip(model.targets, classes, notations, strict=True)
    ]


def _cast_target(raw_column: Column, feature: Feature) -> Column:
    """Labels of which none is a class are another coding of the target, not a run of mistakes."""
    column, _ = cast_column(
        evolve(raw_column, feature=evolve(raw_column.feature, name=feature.name)), feature
    )
    codes = column.values
    if feature.has_levels and not ((codes >= 0) & (codes < len(feature.levels))).any():
        labels = compact_categories(as_category(raw_column.take(codes >= 0))).feature.levels
        if len(labels) > 1:
            raise FtreeError(
                f"The target {feature.name!r} has labels such as {labels[:3]!r:.120}, but the "
                f"model's classes are such as {feature.levels[:3]!r:.120}. Write the labels as the "
                "training data did."
            )
    return column


def checked_weights(columns: Sequence[Column]) -> Array:
    if len(columns) != 1 or columns[0].feature.kind != "number":
        raise FtreeError("Weights must be one column of numbers, with one for each row.")
    weights = np.array(columns[0].values, np.float64)
    if len(bad := np.flatnonzero(~((weights >= 0) & (weights < 1e150)))):
        found = "blank" if np.isnan(weights[bad[0]]) else f"{weights[bad[0]]:g}"
        raise FtreeError(
            f"The weight of row {bad[0]} (counting from 0) is {found}. "
            "Give every row a weight from 0 to 1e150."
        )
    if len(weights) and weights.max() < 1e-150:
        raise FtreeError("Every weight is zero. Give at least one row a weight above zero.")
    return weights


def select_valid_rows(targets: Sequence[Column], weights: Array | None) -> Array | None:
    """The rows with a target and some weight, or None if that is all of them."""
    unfit = reduce(np.logical_or, map(Column.blanks, targets))
    n_unfit = n_blank = int(np.count_nonzero(unfit))
    if weights is not None:
        unfit |= weights < 1e-280
        n_unfit = int(np.count_nonzero(unfit))
    if n_unfit == len(unfit):
        found = "none has both a target and a weight" if len(unfit) else "the data is empty"
        raise FtreeError(f"There are no rows to use: {found}. Give at least one labelled row.")
    if n_blank:
        warn(f"Left out {n_blank:,} of {len(unfit):,} rows because the target is missing.")
    return np.flatnonzero(~unfit) if n_unfit else None
