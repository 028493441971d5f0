"""`TreeClassifier` and `TreeRegressor`, which stand in for scikit-learn's decision trees."""

from typing import Any, ClassVar

import numpy as np
from sklearn.base import clone
from sklearn.utils import Bunch
from sklearn.utils._param_validation import StrOptions
from sklearn.utils.validation import check_is_fitted

from ftree.core.build import build
from ftree.core.cost_complexity import prune_cost_complexity, pruning_path
from ftree.core.fit import fit_in_full
from ftree.core.predict import apply
from ftree.core.tree import Tree, arrays_of
from ftree.core.walk import depth
from ftree.data.table import Array, Table
from ftree.options import FitOptions
from ftree.rules import parse
from ftree.sklearn import layout
from ftree.sklearn.base import Classifier, Estimator, Regressor
from ftree.sklearn.inputs import names_of
from ftree.sklearn.parameters import (
    CLASS_CRITERIA,
    GROWING,
    NUMBER_CRITERIA,
    ONE_TREE,
    columns_drawn,
)


class _OneTree(Estimator):
    model_: Tree
    threads: int | None

    def _fit(self, data: Table, target: Table, options: dict[str, Any]) -> None:
        self.max_features_ = columns_drawn(self.max_features, self.n_features_in_)
        options |= {"search": self.search, "threads": self.threads}
        if self.pruning is None:
            tree = build(data, target, **options)
        else:
            # Unlike `fit`, and like scikit-learn, use X and y as given, with no screening.
            settings = parse(FitOptions, options | {"pruning": self.pruning, "shrinkage": 0})
            tree = fit_in_full(data, target, settings, screen=False).tree
        self.model_ = prune_cost_complexity(tree, self.ccp_alpha) if self.ccp_alpha else tree

    def _threads(self) -> int | None:
        return self.threads

    @property
    def tree_(self) -> Any:
        """The nodes as scikit-learn's arrays: `children_left`, `feature`, `value` and so on."""
        check_is_fitted(self)
        # Programs read it in loops over the nodes, so it is made once for each model.
        made_for, table = getattr(self, "_node_table", (None, None))
        if made_for is not self.model_:
            table = layout.node_table(self.model_, names_of(self))
            self._node_table = self.model_, table
        return table

    def apply(self, X: Any) -> Array:
        """The number, in `tree_`, of the leaf that each row ends in."""
        rows = self._rows(X)
        return np.take(layout.leaf_nodes(self.model_), apply(self.model_, rows))

    def decision_path(self, X: Any) -> Any:
        """A sparse matrix that marks, for each row, the nodes that it passes."""
        rows = self._rows(X)
        return layout.decision_path(self.model_, apply(self.model_, rows))

    def get_depth(self) -> int:
        check_is_fitted(self)
        return depth(self.model_)

    def get_n_leaves(self) -> int:
        check_is_fitted(self)
        return int(arrays_of(self.model_).n_leaves[0])

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """`ccp_alphas` at which the full tree loses leaves, and the leaves' total `impurities`."""
        full = clone(self).set_params(ccp_alpha=0.0, pruning=None).fit(X, y, sample_weight)
        path = pruning_path(full.model_)
        return Bunch(ccp_alphas=path.alphas, impurities=path.impurities)


class TreeClassifier(Classifier, _OneTree):
    """Like `sklearn.tree.DecisionTreeClassifier`. The fitted `ftree.Tree` is `model_`.

    `max_bins`, `similar_levels`, `search`, `pruning` and `threads` are those of `ftree.fit`.
    """

    _parameter_constraints: ClassVar = (
        GROWING
        | ONE_TREE
        | {
            "criterion": CLASS_CRITERIA,
            "class_weight": [dict, list, StrOptions({"balanced"}), None],
        }
    )

    def __init__(
        self,
        *,
        criterion: str = "gini",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        monotonic_cst: Any = None,
        categorical_features: Any = None,
        random_state: Any = None,
        class_weight: Any = None,
        max_bins: int | None = None,
        similar_levels: str | None = None,
        search: str = "greedy",
        pruning: Any = None,
        threads: int | None = None,
    ) -> None:
        self._keep(locals())


class TreeRegressor(Regressor, _OneTree):
    """Like `sklearn.tree.DecisionTreeRegressor`. The fitted `ftree.Tree` is `model_`.

    `max_bins`, `similar_levels`, `search`, `pruning` and `threads` are those of `ftree.fit`.
    """

    _parameter_constraints: ClassVar = GROWING | ONE_TREE | {"criterion": NUMBER_CRITERIA}

    def __init__(
        self,
        *,
        criterion: str = "squared_error",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        monotonic_cst: Any = None,
        categorical_features: Any = None,
        random_state: Any = None,
        max_bins: int | None = None,
        similar_levels: str | None = None,
        search: str = "greedy",
        pruning: Any = None,
        threads: int | None = None,
    ) -> None:
        self._keep(locals())
