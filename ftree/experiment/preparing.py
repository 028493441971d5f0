"""From a spec to the table that it describes. All that depends on every row is settled here."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from attrs import evolve, frozen

from ftree.core.convert import Classes
from ftree.core.metrics import CLASS_METRICS, NUMBER_METRICS
from ftree.core.positive_class import choose_positive_classes, compute_class_totals
from ftree.core.problem import pose
from ftree.core.screening import find_leaks, format_screening_notes
from ftree.core.targets import class_columns, settle_task
from ftree.data.convert import as_category
from ftree.data.suspects import find_id_columns
from ftree.data.table import Array, Column, Table
from ftree.errors import FtreeError, FtreeWarning
from ftree.experiment.checking import at_key, located
from ftree.experiment.keys import Setting, Spec, keys_of
from ftree.experiment.result import ColumnUse, Role
from ftree.experiment.sources import read_dataset, read_test, recorded, sha256, usable_rows
from ftree.options import FitOptions, Pruning

type Roles = Mapping[str, Role]
type Leaks = list[tuple[str, str]]


@frozen
class Prepared:
    """`spec` has its task and criterion written out."""

    spec: Spec
    columns: tuple[ColumnUse, ...]
    notes: tuple[str, ...]

    @property
    def feature_names(self) -> list[str]:
        return [column.feature.name for column in self.columns if column.role == "feature"]


def prepare(spec: Spec) -> tuple[Prepared, Table, Table | None]:
    """Also the rows that can be used, of the data and of the spec's test file."""
    with ThreadPoolExecutor(1) as pool:
        hashes = pool.map(sha256, (spec.dataset.path, spec.test_path))
        raw = read_dataset(spec)
        spec, notes = recorded(spec, *hashes)
    notes += raw.notes
    roles = roles_of(raw, spec)
    table = Table(each for each in raw.columns if roles[each.name] != "id")
    table = usable_rows(table, spec, spec.dataset.path, notes)
    spec, table = settled(spec, raw, table, roles, notes, leaks)
    blanks = {column.name: int(column.blanks().sum()) for column in raw.columns}
    test = read_test(spec, spec.test_path, table, notes) if spec.test_path else None
    return Prepared(spec, column_uses(raw, table, roles, blanks), tuple(notes)), table, test


def settled(
    spec: Spec,
    raw: Table,
    table: Table,
    roles: Roles,
    notes: list[str],
    find_table_leaks: Callable[[Table, Roles], Leaks],
    sum_class_totals: Callable[[Classes], Sequence[Array]] | None = None,
) -> tuple[Spec, Table]:
    """The spec with its task, and the table with any classes as levels."""
    targets = spec.dataset.targets
    with at_key(spec, ("dataset", "target")):
        task = settle_task(tuple(map(table.column, targets)), spec)
    if task == "classification":
        table = Table(
            as_category(each).noted(each.feature.notation) if each.name in targets else each
            for each in table.columns
        )
    notes += format_screening_notes(
        get_names_with_role(roles, "id"),
        find_table_leaks(table, roles),
        "feature" in roles.values(),
    )
    if spec.forest and spec.pruning.method != "none":
        notes.append("A forest's trees are not pruned, so the spec's pruning is not used.")
    spec = _filled(_fill_positive_class(evolve(spec, task=task), table, sum_class_totals))
    _check_options(raw, spec)
    return spec, table


def column_uses(
    raw: Table, table: Table, roles: Roles, blanks: Mapping[str, int]
) -> tuple[ColumnUse, ...]:
    return tuple(
        ColumnUse((table if name in table else raw).column(name).feature, role, blanks[name])
        for name, role in roles.items()
    )


def _check_options(raw: Table, spec: Spec) -> None:
    """Refuse what a fit would, but with the spec's line, and counting rows as the file does."""

    def objection(spec: Spec) -> str | None:
        try:
            with warnings.catch_warnings(action="ignore", category=FtreeWarning):
                pose(raw, spec.dataset.targets, spec)
        except FtreeError as error:
            return str(error)
        return None

    for role in ("weights", "group", "time"):
        if getattr(spec, role) in spec.dataset.targets:
            raise located(
                spec, (role,), f"The target can't be the {role} too. Name another column."
            )
    if message := objection(spec):
        to_blame = (
            (name,)
            for name, key in keys_of(FitOptions).items()
            if (name,) in spec.places and name != "task"
            if objection(evolve(spec, **{name: key.default})) != message
        )
        raise located(spec, next(to_blame, ("dataset",)), message)
    for setting in _each_value_once(spec):
        if message := objection(spec.varied(setting)):
            swept = (
                ("sweep", name)
                for name, _ in setting
                if name in keys_of(FitOptions)
                if objection(evolve(spec.varied(setting), **{name: getattr(spec, name)})) != message
            )
            raise located(spec, next(swept, ("sweep",)), message)


def _each_value_once(spec: Spec) -> Iterator[Setting]:
    """A few settings that between them hold every value of the sweep."""
    sweep = spec.sweep or {}
    for at in range(max(map(len, sweep.values()), default=0)):
        yield tuple((name, values[at % len(values)]) for name, values in sweep.items())


def roles_of(
    table: Table, spec: Spec, is_id: Callable[[Column], bool] | None = None
) -> dict[str, Role]:
    roles: dict[str | None, Role] = {
        spec.time: "time",
        spec.group: "group",
        spec.weights: "weights",
    }
    roles |= dict.fromkeys(spec.dataset.targets, "target")
    if spec.features is None:
        candidates = [column for column in table.columns if column.name not in roles]
        exempt_names = {*spec.named_features, *(spec.monotonic_cst or ())}
        roles |= dict.fromkeys(find_id_columns(candidates, exempt_names, is_id), "id")
    return {name: roles.get(name, "feature") for name in table.names}


def get_names_with_role(roles: Roles, role: Role) -> list[str]:
    return [name for name in roles if roles[name] == role]


def leaks(table: Table, roles: Roles) -> Leaks:
    """Each target, with each feature that gives it away."""
    features = list(map(table.column, get_names_with_role(roles, "feature")))
    return find_leaks(features, list(map(table.column, get_names_with_role(roles, "target"))))


def _fill_positive_class(
    spec: Spec, table: Table, sum_class_totals: Callable[[Classes], Sequence[Array]] | None
) -> Spec:
    """It is inferred from all rows, so that every fold is scored for the same class."""
    targets = list(map(table.column, spec.dataset.targets))
    classes, y = class_columns(targets) if spec.task == "classification" else ((), np.empty(0))
    weights = None
    if spec.weights is not None and not table.column(spec.weights).feature.has_levels:
        weights = table.column(spec.weights).values
    swept_constraints = (spec.sweep or {}).get("monotonic_cst", ())
    is_monotonic = any(
        any((each or {}).values()) for each in (spec.monotonic_cst, *swept_constraints)
    )
    sum_class_totals = sum_class_totals or partial(compute_class_totals, y=y, weights=weights)
    with at_key(spec, ("monotonic_cst" if spec.positive_class is None else "positive_class",)):
        labels = choose_positive_classes(
            spec.positive_class,
            spec.dataset.targets,
            classes,
            partial(sum_class_totals, classes),
            is_monotonic,
        )
    by_target = {
        name: label
        for name, label in zip(spec.dataset.targets, labels, strict=False)
        if label is not None
    }
    return evolve(spec, positive_class=labels[0] if len(labels) == 1 else by_target or None)


def _filled(spec: Spec) -> Spec:
    """The spec with the defaults that depend on the task."""
    has_classes = spec.task == "classification"
    criterion = spec.resolve_criterion(has_classes)
    if has_classes:
        metrics = [name for name in CLASS_METRICS if name != "cost" or spec.costs]
        usual = "cost" if spec.costs else "brier"
    else:
        metrics, usual = list(NUMBER_METRICS), "mae" if criterion == "absolute_error" else "rmse"
    if spec.sweep_metric not in (None, *metrics):
        message = f"This run has no {spec.sweep_metric}. Choose from {', '.join(metrics)}."
        raise located(spec, ("sweep_metric",), message)
    return evolve(
        spec,
        criterion=criterion,
        sweep_metric=spec.sweep_metric or (usual if spec.sweep else None),
        pruning=Pruning(method="none") if spec.forest else spec.pruning,
    )
