"""The keys of a spec. Those of growing, pruning and reading are inherited, not declared again."""

from collections.abc import Callable, Mapping
from itertools import product
from math import prod
from typing import Any

from attrs import NOTHING, evolve, field, fields, fields_dict, frozen, has

from ftree.core.metrics import METRICS
from ftree.data.options import ReadOptions
from ftree.errors import FtreeError, suggest
from ftree.experiment.document import Key, Place
from ftree.options import Bagging, BuildOptions, FitOptions, Pruning
from ftree.rules import (
    FLAG,
    FRACTION,
    NAME,
    NAMES,
    TEXT,
    Rule,
    choice,
    option,
    section,
    whole,
)

MOST_SETTINGS = 1_000
PATH_KEYS = (("dataset", "path"), ("evaluation", "test_path"))

type Setting = tuple[tuple[str, Any], ...]  # one value for each key of a sweep

_PATH = Rule(
    "the path of a file",
    TEXT.schema,
    lambda value: TEXT.accepts(value) and value != "" and "\0" not in value,
)
_TARGETS = evolve(
    NAMES,
    wording="a list of different names",
    accepts=lambda value: NAMES.accepts(value) and 0 < len(value) == len(set(value)),
)


@frozen(kw_only=True)
class Dataset(ReadOptions):
    """The table, and how it is read."""

    path: str = option(
        _PATH, help="The data file, or a folder or glob of parts, relative to the spec."
    )
    target: str | tuple[str, ...] = option(
        NAME | _TARGETS, help="The column to predict, or a list of several."
    )

    @property
    def targets(self) -> tuple[str, ...]:
        return (self.target,) if isinstance(self.target, str) else self.target


@frozen(kw_only=True)
class Evaluation:
    """Which rows the model is scored on."""

    test_fraction: float | None = option(
        FRACTION, None, help="The share of rows to hold out. 0.2 if none of the three is set."
    )
    folds: int | None = option(
        whole(2, 1_000), None, help="Cross-validate, then fit the model on all rows."
    )
    test_path: str | None = option(_PATH, None, help="A file of test rows, relative to the spec.")

    def __attrs_post_init__(self) -> None:
        given = [each.name for each in fields(Evaluation) if getattr(self, each.name) is not None]
        if len(given) > 1:
            raise FtreeError(f"evaluation has {' and '.join(given)}. Keep one.")
        if not given:
            object.__setattr__(self, "test_fraction", 0.2)


@frozen(kw_only=True)
class Scheduler:
    """A Dask cluster that is already running."""

    dask: str = option(TEXT, help="The scheduler's address, such as tcp://HOST:8786.")


@frozen(kw_only=True)
class Record:
    """What a run was made with. A later run says so if it has something else."""

    version: str | None = option(TEXT, None, help="The version of ftree.")
    data_sha256: str | None = option(TEXT, None, help="The hash of the data file.")
    test_sha256: str | None = option(TEXT, None, help="The hash of the test file.")


def keys_of(declared: type) -> dict[str, Any]:
    """The fields that a spec can set. Those shared with `read_table` stand under `dataset`."""
    return {
        each.name: each
        for each in fields(declared)
        if "rule" in each.metadata
        and not (issubclass(declared, BuildOptions) and each.name in fields_dict(ReadOptions))
    }


def _sweepable() -> dict[str, Rule]:
    # These say what the problem is, or which rows test it, so their scores could not be compared.
    fixed = (
        "task",
        "weights",
        "costs",
        "group",
        "time",
        "seed",
        "threads",
        "positive_class",
        "forest.first_tree",
    )
    return {
        prefix + name: each.metadata["rule"]
        for prefix, declared in (("", FitOptions), ("pruning.", Pruning), ("forest.", Bagging))
        for name, each in keys_of(declared).items()
        if prefix + name not in fixed
    }


def _sweep(given: Mapping[str, Any]) -> dict[str, tuple[Any, ...]]:
    rules = _sweepable()
    for name, values in given.items():
        if name not in rules:
            hint = "" if name in keys_of(Spec) else f" {suggest(name, rules)}"
            raise FtreeError(f"A sweep can't vary {name!r}.{hint}")
        if not isinstance(values, list | tuple) or not values:
            raise FtreeError(f"In a sweep, {name} takes a list of values to try, in [brackets].")
        for value in values:
            rules[name].check(name, value)
    if (count := prod(map(len, given.values()))) > MOST_SETTINGS:
        raise FtreeError(f"A sweep can try {MOST_SETTINGS:,} settings, not {count:,}. Try fewer.")
    return {name: tuple(values) for name, values in given.items()}


_LISTS = {name: {"type": "array", "items": rule.schema} for name, rule in _sweepable().items()}
_SWEEP = Rule(
    "a mapping from options to lists of values",
    {"type": "object", "properties": _LISTS, "additionalProperties": False},
    lambda value: isinstance(value, Mapping),
    _sweep,
)


@frozen(kw_only=True)
class Spec(FitOptions):
    """An experiment. `load_spec` makes one, with its paths absolute."""

    dataset: Dataset = option(
        section(Dataset, "a mapping with path and target"), help="The table, and how it is read."
    )
    forest: Bagging | None = option(
        section(Bagging, "a mapping such as {n_trees: 100}")
        | evolve(FLAG, convert=lambda wanted: Bagging() if wanted else None),
        None,
        help="Grow a random forest in place of one tree.",
    )
    evaluation: Evaluation | str = option(
        choice("none") | section(Evaluation, "a mapping such as {folds: 5}"),
        Evaluation(),
        help="Which rows the model is scored on.",
    )
    sweep: Mapping[str, tuple[Any, ...]] | None = option(
        _SWEEP, None, help="Values to try. The best combination on the training rows is used."
    )
    sweep_metric: str | None = option(
        choice(*METRICS), None, help="What ranks a sweep. If not set, cost, brier, rmse or mae."
    )
    sweep_folds: int = option(whole(2, 1_000), 5, help="The folds that rank a sweep.")
    engine: Scheduler | str | None = option(
        choice("dask") | section(Scheduler, "a mapping such as {dask: ADDRESS}"),
        None,
        help="Run on a Dask cluster: one on this machine, or the one at an address.",
    )
    record: Record | None = option(
        section(Record, "a mapping"), None, help="Written by a run, to check a later one against."
    )
    places: Mapping[Key, Place] = field(factory=dict, eq=False, repr=False)

    def resolve_criterion(self, has_classes: bool) -> str | Callable[..., float]:
        options_class = BuildOptions if self.forest else FitOptions
        return options_class.resolve_criterion(self, has_classes)

    @property
    def test_path(self) -> str | None:
        return self.evaluation.test_path if isinstance(self.evaluation, Evaluation) else None

    @property
    def named_features(self) -> tuple[str, ...]:
        """Those in `features`, and in any list of them that the sweep tries."""
        lists = (self.features, *(self.sweep or {}).get("features", ()))
        return tuple(name for names in lists for name in names or ())

    @property
    def dividers(self) -> set[str | None]:
        """The columns that only divide the rows, and that no model may see."""
        return {self.group, self.time} - {self.weights}

    def settings(self) -> list[Setting]:
        """Every combination of the sweep's values. With no sweep, one that changes nothing."""
        sweep = self.sweep or {}
        return [tuple(zip(sweep, values, strict=True)) for values in product(*sweep.values())]

    def varied(self, setting: Setting) -> "Spec":
        """The spec with one setting in place of its sweep."""
        spec = evolve(self, sweep=None)
        for name, value in sorted(setting, key=lambda pair: pair[0]):
            outer, _, inner = name.partition(".")
            if inner == "method":  # the other keys belong to the method that is replaced
                value = spec.pruning if value == spec.pruning.method else value
            elif inner:
                if not has(type(getattr(spec, outer))):
                    raise FtreeError(f"To sweep {name}, add `{outer}: true` to the spec.")
                value = evolve(getattr(spec, outer), **{inner: value})
            spec = evolve(spec, **{outer: value})
        return spec


SECTIONS: dict[str, type] = {
    "dataset": Dataset,
    "pruning": Pruning,
    "forest": Bagging,
    "evaluation": Evaluation,
    "engine": Scheduler,
    "record": Record,
}


def required_keys(declared: type) -> list[str]:
    return [name for name, each in keys_of(declared).items() if each.default is NOTHING]


def values_of(options: Any, declared: type) -> dict[str, Any]:
    """The keyword arguments that `options` has for a function that takes the `declared` ones."""
    return {name: getattr(options, name) for name in keys_of(declared)}
