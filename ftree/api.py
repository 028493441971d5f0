"""The public functions that also take a Dask DataFrame, whose work then goes to a cluster.

Each loads what it needs when it is called, so that neither side pays for the other.
"""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ftree.options import Bagging

if TYPE_CHECKING:
    from ftree.core.nodes import Leaf, Node
    from ftree.core.scores import Scores
    from ftree.core.tree import Forest, Model, Tree
    from ftree.data.table import Level
    from ftree.threads import Progress

_load = cache(import_module)


def build(data: Any, target: Any, **options: Any) -> "Tree":
    """Grow a tree, without pruning. The options are those of `ftree.options.BuildOptions`."""
    tree: Tree = _module_for(data, "build").build(data, target, **options)
    return tree


def fit(data: Any, target: Any, progress: "Progress | None" = None, **options: Any) -> "Tree":
    """Grow a tree and prune it. The options are those of `ftree.options.FitOptions`."""
    tree: Tree = _module_for(data, "fit").fit(data, target, progress, **options)
    return tree


def build_forest(
    data: Any,
    target: Any,
    n_trees: int = Bagging().n_trees,
    progress: "Progress | None" = None,
    **options: Any,
) -> "Forest":
    """Grow a forest. The options are those of `ftree.options.Bagging` and `BuildOptions`."""
    grow = _module_for(data, "forest").build_forest
    forest: Forest = grow(data, target, n_trees, progress, **options)
    return forest


def evaluate(
    model: "Model",
    data: Any,
    target: Any = None,
    weights: Any = None,
    positive_class: "Level | None" = None,
) -> "Scores":
    """Score a model on rows whose labels are under `model.target`, or given as `target`.

    Precision, recall, F1 and AUC are for `positive_class`. If that isn't given, they are for the
    model's own, or means over more than two classes. Rows count by the training weight column if
    the data has it; `weights=False` turns that off.
    """
    score = _module_for(data, "scores").evaluate
    scores: Scores = score(model, data, target, weights, positive_class)
    scores.warn_if_misleading()
    return scores


def predict(model: "Model | Node | Leaf", data: Any, threads: int | None = None) -> Any:
    """An array with a label or a number for each row; with several outputs, one column an output.

    A Dask DataFrame gets a lazy Series, or with several outputs a lazy frame.
    """
    return _module_for(data, "predict").predict(model, data, threads)


def predict_proba(model: "Model", data: Any, threads: int | None = None) -> Any:
    """Each row's class probabilities, in the order of `model.classes`; one array an output.

    A Dask DataFrame gets lazy frames in place of the arrays.
    """
    return _module_for(data, "predict").predict_proba(model, data, threads)


def _module_for(data: Any, in_memory: str) -> Any:
    on_cluster = hasattr(type(data), "__dask_graph__")
    return _load("ftree.cluster.frames" if on_cluster else f"ftree.core.{in_memory}")
