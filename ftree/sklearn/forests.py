"""`ForestClassifier` and `ForestRegressor`, which stand in for scikit-learn's random forests."""

import warnings
from collections.abc import Iterator
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from joblib import effective_n_jobs  # type: ignore[import-untyped]
from scipy import sparse
from sklearn.metrics import r2_score
from sklearn.utils._param_validation import StrOptions
from sklearn.utils.validation import check_is_fitted

from ftree.core.bags import row_counts
from ftree.core.cost_complexity import prune_cost_complexity
from ftree.core.forest import forest_options, grow_forest
from ftree.core.objective import class_spans
from ftree.core.out_of_bag import oob_estimates
from ftree.core.predict import apply
from ftree.core.problem import pose
from ftree.core.tree import Forest, Tree
from ftree.data.table import Array, Table
from ftree.errors import FtreeError
from ftree.sklearn import layout
from ftree.sklearn.base import Classifier, Estimator, Regressor
from ftree.sklearn.parameters import (
    BAGGING,
    CLASS_CRITERIA,
    GROWING,
    NUMBER_CRITERIA,
    columns_drawn,
)
from ftree.sklearn.trees import TreeClassifier, TreeRegressor

_SHARED = ("n_features_in_", "feature_names_in_", "n_outputs_", "classes_", "n_classes_")


class _ManyTrees(Estimator):
    model_: Forest
    _member: ClassVar[Any]

    def _fit(self, data: Table, target: Table, options: dict[str, Any]) -> None:
        if not self.bootstrap and (self.oob_score or self.max_samples is not None):
            raise FtreeError("oob_score and max_samples need bootstrap=True.")
        trees = self.model_.trees if self.warm_start and hasattr(self, "model_") else ()
        if self.n_estimators < len(trees):
            raise FtreeError(f"With warm_start, n_estimators must be {len(trees)} or more.")
        weights = options["weights"]
        self._drawn_from = np.arange(len(data)) if weights is None else np.flatnonzero(weights)
        if self.n_estimators == len(trees):
            message = "Warm-start fitting without increasing n_estimators does not fit new trees."
            warnings.warn(message, stacklevel=3)
        else:
            trees += self._grow(data, target, options, first=len(trees))
        self.model_ = Forest.join_unchecked(trees)
        for name in ("oob_score_", "oob_decision_function_", "oob_prediction_"):
            self.__dict__.pop(name, None)
        if self.oob_score:
            self._score_out_of_bag(data, target, weights)

    def _grow(
        self, data: Table, target: Table, options: dict[str, Any], first: int
    ) -> tuple[Tree, ...]:
        draws = self.max_samples
        if draws is not None and not isinstance(draws, Integral):
            draws = max(int(draws * len(self._drawn_from)), 1)
        options["max_features"] = options["max_features"] or "all"
        bagging, settings = forest_options(
            self.n_estimators - first,
            {
                "first_tree": first,
                "bootstrap": self.bootstrap,
                "max_samples": draws,
                "threads": self._threads(),
                **options,
            },
        )
        # Unlike `build_forest`, and like scikit-learn, use X and y as given, with no screening.
        forest = grow_forest(pose(data, target, settings), bagging, settings)
        if not self.ccp_alpha:
            return forest.trees
        return tuple(prune_cost_complexity(tree, self.ccp_alpha) for tree in forest.trees)

    def _score_out_of_bag(self, data: Table, target: Table, weights: Array | None) -> None:
        """Rows that every tree drew are NaN, and are not scored."""
        model, classes = self.model_, self.model_.output_classes
        estimate = oob_estimates(model, data, target, weights=weights, threads=self._threads())
        known = ~np.isnan(estimate[:, 0])
        truth = np.column_stack([column.values[known] for column in target.columns])
        if classes:
            outputs = [estimate[:, span] for span in class_spans(classes)]
            stackable = len(set(map(len, classes))) == 1
            self.oob_decision_function_ = (
                outputs[0] if len(outputs) == 1 else np.dstack(outputs) if stackable else outputs
            )
            answers = model.objective.decide(estimate[known], classes)
        else:
            self.oob_prediction_ = estimate[:, 0] if self.n_outputs_ == 1 else estimate
            answers = estimate[known]
        if callable(self.oob_score):
            # scikit-learn, too, passes class numbers and not labels.
            pair = (truth[:, 0], answers[:, 0]) if self.n_outputs_ == 1 else (truth, answers)
            self.oob_score_ = self.oob_score(*pair)
        elif classes:
            self.oob_score_ = float((truth == answers).all(axis=1).mean())
        else:
            self.oob_score_ = r2_score(truth, answers)

    def _threads(self) -> int:
        return int(effective_n_jobs(self.n_jobs))

    @property
    def estimators_(self) -> list[Any]:
        """Each tree of `model_` as a fitted estimator."""
        check_is_fitted(self)
        own = self._member().get_params()
        parameters = {name: value for name, value in self.get_params().items() if name in own}
        fitted = {name: getattr(self, name) for name in _SHARED if hasattr(self, name)}
        fitted["max_features_"] = columns_drawn(self.max_features, self.n_features_in_)
        members = [self._member(**parameters) for _ in self.model_.trees]
        for member, tree in zip(members, self.model_.trees, strict=True):
            vars(member).update(fitted, model_=tree)
        return members

    @property
    def estimators_samples_(self) -> list[Array]:
        """The rows that each tree drew, in rising order and as often as it drew them."""
        check_is_fitted(self)
        rows, bags = self._drawn_from, [tree.bag for tree in self.model_.trees if tree.bag]
        return [rows.repeat(row_counts(bag, len(rows))) for bag in bags]

    def apply(self, X: Any) -> Array:
        """Rows x trees: the number of the leaf that the row ends in, in that tree's `tree_`."""
        rows = self._rows(X)
        leaves = apply(self.model_, rows, self._threads()).T
        return np.array(list(map(np.take, map(layout.leaf_nodes, self.model_.trees), leaves))).T

    def decision_path(self, X: Any) -> tuple[Any, Array]:
        """The nodes that each row passes in all trees, and where each tree's columns start."""
        rows, trees = self._rows(X), self.model_.trees
        paths = list(map(layout.decision_path, trees, apply(self.model_, rows, self._threads()).T))
        return sparse.hstack(paths).tocsr(), np.cumsum([0, *(path.shape[1] for path in paths)])

    def __len__(self) -> int:
        return len(self.estimators_)

    def __getitem__(self, index: int) -> Any:
        return self.estimators_[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.estimators_)


class ForestClassifier(Classifier, _ManyTrees):
    """Like `sklearn.ensemble.RandomForestClassifier`. The fitted `ftree.Forest` is `model_`.

    `splitter`, `max_bins` and `similar_levels` are ftree's own, as in `ftree.build_forest`.
    """

    _member = TreeClassifier
    _parameter_constraints: ClassVar = (
        GROWING
        | BAGGING
        | {
            "criterion": CLASS_CRITERIA,
            "class_weight": [dict, list, StrOptions({"balanced", "balanced_subsample"}), None],
        }
    )

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        monotonic_cst: Any = None,
        categorical_features: Any = None,
        random_state: Any = None,
        class_weight: Any = None,
        bootstrap: bool = True,
        max_samples: float | None = None,
        oob_score: Any = False,
        n_jobs: int | None = None,
        verbose: int = 0,
        warm_start: bool = False,
        max_bins: int | None = None,
        similar_levels: str | None = None,
        splitter: str = "best",
    ) -> None:
        self._keep(locals())


class ForestRegressor(Regressor, _ManyTrees):
    """Like `sklearn.ensemble.RandomForestRegressor`. The fitted `ftree.Forest` is `model_`.

    `splitter`, `max_bins` and `similar_levels` are ftree's own, as in `ftree.build_forest`.
    """

    _member = TreeRegressor
    _parameter_constraints: ClassVar = GROWING | BAGGING | {"criterion": NUMBER_CRITERIA}

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = 1.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        monotonic_cst: Any = None,
        categorical_features: Any = None,
        random_state: Any = None,
        bootstrap: bool = True,
        max_samples: float | None = None,
        oob_score: Any = False,
        n_jobs: int | None = None,
        verbose: int = 0,
        warm_start: bool = False,
        max_bins: int | None = None,
        similar_levels: str | None = None,
        splitter: str = "best",
    ) -> None:
        self._keep(locals())
