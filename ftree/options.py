"""Every option of `build`, `fit` and `build_forest`: its one name, default and rule."""

from collections.abc import Callable, Mapping
from typing import Any

from attrs import evolve, fields_dict, frozen

from ftree.data.levels import spell
from ftree.errors import FtreeError
from ftree.rules import (
    AMOUNT,
    FLAG,
    FRACTION,
    FUNCTION,
    LEVEL,
    NAME,
    NAMES,
    PER_ROW,
    Rule,
    choice,
    list_of,
    mapping_of,
    option,
    section,
    whole,
)

CRITERIA = {
    "gini": "classification",
    "entropy": "classification",
    "gain_ratio": "classification",
    "squared_error": "regression",
    "absolute_error": "regression",
    "poisson": "regression",
}
_PRUNING_KEYS = {
    "none": (),
    "cost_complexity": ("alpha", "folds", "rule", "metric"),
    "reduced_error": ("fraction", "metric"),
    "pessimistic": ("confidence",),
}
_TYPES = mapping_of(
    choice("number", "category", "date", "time") | list_of(LEVEL, "a list of levels in order"),
    "a mapping from column names to types",
)
_WORDS = list_of(evolve(LEVEL, convert=spell), "a list of words")
_BY_CLASS = mapping_of(AMOUNT, "a mapping from classes to numbers")
_NO_WEIGHTS = Rule("False", None, lambda value: value is False)
_DIRECTION = Rule("1, -1 or 0", {"enum": [1, -1, 0]}, lambda value: value in (1, -1, 0), int)


@frozen(kw_only=True)
class BuildOptions:
    """How one tree grows."""

    task: str | None = option(
        choice("classification", "regression"), None, help="Inferred from the target if not set."
    )
    features: tuple[str, ...] | None = option(
        NAMES, None, help="The columns to learn from. All others if not set."
    )
    types: Mapping[str, Any] | None = option(
        _TYPES, None, help="Column types, in place of the inferred ones."
    )
    missing: tuple[str, ...] | Mapping[str, tuple[str, ...]] | None = option(
        _WORDS | mapping_of(_WORDS, "a mapping from column names to such lists"),
        None,
        help="The words that mean missing. If not set: NA, ? and the like, but not among text.",
    )
    similar_levels: str | None = option(
        choice("merge", "keep"), None, help="What to do with levels such as Paris and PARIS."
    )
    weights: Any = option(NAME | PER_ROW | _NO_WEIGHTS, None, help="How much each row counts.")
    criterion: str | Callable[..., float] | None = option(
        choice(*CRITERIA) | FUNCTION,
        None,
        help="What a split should reduce. If not set: entropy "
        "(in build and forests, gini) or squared_error.",
    )
    split: str = option(
        choice("binary", "multiway"), "binary", help="Two subsets of levels, or one child a level."
    )
    search: str = option(
        choice("greedy", "guided", "lookahead"), "greedy", help="How splits are chosen."
    )
    splitter: str = option(
        choice("best", "random"), "best", help="Each column's best split, or a random one."
    )
    max_depth: int | None = option(whole(0), None, help="The most questions on any path.")
    max_leaf_nodes: int | None = option(
        whole(1), None, help="The most leaves. The best splits are made first."
    )
    min_samples_split: int = option(whole(2), 2, help="The fewest rows in a node that is split.")
    min_samples_leaf: int = option(whole(1), 1, help="The fewest rows in a leaf.")
    min_weight_fraction_leaf: float = option(
        AMOUNT, 0.0, help="The least share of all the weight in a leaf."
    )
    min_impurity_decrease: float = option(
        AMOUNT, 0.0, help="The least gain, times the node's share of the weight, for a split."
    )
    max_features: int | float | str | None = option(
        whole(1) | FRACTION | choice("sqrt", "log2", "all"),
        None,
        help="How many columns each node draws. If not set: all, but in a forest sqrt or, for "
        "numbers, 0.7.",
    )
    max_bins: int | None = option(
        whole(2, 65535), None, help="Split numbers only between quantile bins. Exact if not set."
    )
    positive_class: Any = option(
        LEVEL | mapping_of(LEVEL, "a mapping from targets to classes"),
        None,
        help="The class of precision, recall, F1, AUC and monotonic_cst. Of two, if not set: 1, "
        "true or yes, or else the rarer.",
    )
    class_weight: Any = option(
        choice("balanced")
        | mapping_of(AMOUNT | _BY_CLASS, "a mapping from classes (or targets) to weights"),
        None,
        help="How much each class counts in splits and labels.",
    )
    costs: Any = option(
        mapping_of(
            mapping_of(AMOUNT | _BY_CLASS, "a mapping from classes to costs"),
            "a mapping {true class: {predicted class: cost}}",
        ),
        None,
        help="The price of each kind of mistake. One that isn't listed costs 1.",
    )
    monotonic_cst: Mapping[str, int] | None = option(
        mapping_of(_DIRECTION, "a mapping from column names to 1 or -1"),
        None,
        help="Columns with which the prediction may only rise (1) or only fall (-1).",
    )
    level_penalty: bool = option(
        FLAG, False, help="Discount the gain that a column of many levels gets by chance."
    )
    seed: int = option(whole(0), 0, help="Settles everything that is drawn at random.")
    threads: int | None = option(
        whole(1), None, help="All cores if not set. The result doesn't depend on it."
    )

    def resolve_criterion(self, has_classes: bool) -> str | Callable[..., float]:
        return self.criterion or ("gini" if has_classes else "squared_error")


@frozen(kw_only=True)
class Pruning:
    """How `fit` cuts a grown tree back."""

    method: str = option(choice(*_PRUNING_KEYS), "cost_complexity", help="The kind of pruning.")
    alpha: float | None = option(
        AMOUNT, None, help="cost_complexity: the price of a leaf. Cross-validated if not set."
    )
    folds: int | None = option(
        whole(2),
        None,
        help="cost_complexity: the folds that choose alpha. If not set, up to 10, or 5 if guided.",
    )
    rule: str = option(
        choice("lowest", "one_se"),
        "lowest",
        help="cost_complexity: the best penalised score, or the smallest tree within a standard "
        "error of it.",
    )
    metric: str | None = option(
        choice("log_loss", "brier", "auc", "accuracy", "cost"),
        None,
        help="For classes, the score to prune by. If not set: cost if there are costs; else "
        "log_loss, or accuracy for reduced_error.",
    )
    fraction: float = option(FRACTION, 0.25, help="reduced_error: the rows set aside to prune on.")
    confidence: float = option(FRACTION, 0.25, help="pessimistic: lower values prune more.")

    def __attrs_post_init__(self) -> None:
        for method, keys in _PRUNING_KEYS.items():
            for key in keys:
                if (
                    key not in _PRUNING_KEYS[self.method]
                    and getattr(self, key) != fields_dict(Pruning)[key].default
                ):
                    raise FtreeError(f"{key} belongs to {method} pruning, not to {self.method}.")
        if self.metric == "auc" and self.method == "reduced_error":
            raise FtreeError("reduced_error judges each node alone, which auc can't. Use brier.")
        if self.metric and self.alpha is not None:
            raise FtreeError("metric chooses alpha, but alpha is set. Leave one of them out.")


def redeclare_option(name: str, default: Any = None) -> Any:
    """An option of `BuildOptions`, for another class or with another default."""
    declared = fields_dict(BuildOptions)[name].metadata
    return option(declared["rule"], default, help=declared["help"])


@frozen(kw_only=True)
class FitOptions(BuildOptions):
    """How one tree grows and is pruned."""

    level_penalty: bool = redeclare_option("level_penalty", True)
    pruning: Pruning = option(
        evolve(choice(*_PRUNING_KEYS), convert=lambda method: Pruning(method=method))
        | section(Pruning, "a mapping with a method"),
        Pruning(),
        help="How the grown tree is cut back.",
    )
    shrinkage: float | str | None = option(
        AMOUNT | choice("auto"),
        None,
        help="Pulls small leaves' predictions toward the nodes above; 0 gives raw rates. If not "
        "set: auto, which cross-validates it, or 0 with pruning none.",
    )
    group: Any = option(
        NAME | PER_ROW, None, help="Rows of one group stay on one side of every split of the rows."
    )
    time: Any = option(NAME | PER_ROW, None, help="Held-out rows are later than training rows.")

    def resolve_criterion(self, has_classes: bool) -> str | Callable[..., float]:
        return self.criterion or ("entropy" if has_classes else "squared_error")

    @property
    def resolved_shrinkage(self) -> float | str:
        default = 0.0 if self.pruning.method == "none" else "auto"
        return default if self.shrinkage is None else self.shrinkage

    @property
    def n_folds(self) -> int:
        return self.pruning.folds or (5 if self.search == "guided" else 10)


@frozen(kw_only=True)
class Bagging:
    """How a forest draws its trees: the keys under `forest` in a spec."""

    n_trees: int = option(whole(1), 100, help="How many trees.")
    first_tree: int = option(
        whole(0), 0, help="The first tree's number, to grow a forest in parts."
    )
    bootstrap: bool = option(FLAG, True, help="Draw each tree's rows with replacement.")
    max_samples: int | float | None = option(
        whole(1) | FRACTION,
        None,
        help="How many rows each tree draws. As many as there are if not set.",
    )
