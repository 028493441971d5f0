"""What held-out rows would lose at each node of a tree, if that node were a leaf."""

import numpy as np

from ftree.core.metrics import MIN_PROBABILITY
from ftree.core.objective import class_spans
from ftree.core.predict import reached
from ftree.core.problem import Problem
from ftree.core.tree import Tree, arrays_of
from ftree.data.table import Array, read_only
from ftree.kernels import validation

_REGRESSION_LOSSES = {
    "rmse": validation.SQUARED_ERROR,
    "mae": validation.ABSOLUTE_ERROR,
    "poisson_deviance": validation.POISSON_DEVIANCE,
}


def get_proper_metric(tree: Tree) -> str:
    """The metric that the tree's estimates minimise in expectation."""
    if tree.classes:
        return "log_loss"
    metrics = {"absolute_error": "mae", "poisson": "poisson_deviance"}
    return metrics.get(tree.objective.criterion or "", "rmse")


def get_label_metric(tree: Tree) -> str:
    """The metric of the tree's predictions: for classes, of its labels."""
    if not tree.classes:
        return get_proper_metric(tree)
    return "cost" if tree.objective.costs else "accuracy"


class HeldOutRows:
    """Some rows routed through a tree once, to be scored under several sets of node estimates.

    Rows count by their weight times their class's weight.
    """

    def __init__(self, tree: Tree, rows: Problem, threads: int | None = 1) -> None:
        self.tree, self.arrays = tree, arrays_of(tree)
        self.leaf_indices = reached(tree, rows.table, threads, len(rows))
        self.weights = np.ones(len(rows)) if rows.weights is None else rows.weights.copy()
        self.y = np.array(rows.y, order="C")
        for output, span in enumerate(class_spans(tree.output_classes)):
            if class_weight := tree.objective.class_weight[span]:
                self.weights *= np.append(class_weight, 1)[rows.y[output].astype(np.intp)]
            # The loss table has one more column for each output, for labels that are not classes.
            self.y[output] += span.start + output

    def sum_losses(self, metric: str, estimates: Array | None = None, unit: float = 1.0) -> Array:
        """2 x nodes: the summed losses in `unit`s, and squared differences from the root's losses.

        `accuracy` loses 1 for a mistake, and `rmse` the squared error. `estimates` replace the
        tree's own.
        """
        if self.tree.classes:
            loss_kind, table = validation.LOOKUP, self._tabulate_class_losses(metric, estimates)
        else:
            loss_kind = _REGRESSION_LOSSES[metric]
            table = self.arrays.estimate if estimates is None else estimates
        sums = np.zeros((2, len(self.arrays)))
        validation.accumulate_losses(
            self.arrays.parent,
            self.leaf_indices,
            self.y,
            self.weights,
            loss_kind,
            read_only(np.ascontiguousarray(table)),
            unit,
            sums,
        )
        return sums

    def _tabulate_class_losses(self, metric: str, estimates: Array | None) -> Array:
        """Nodes x true classes."""
        classes, objective = self.tree.output_classes, self.tree.objective
        tables = []
        if metric in ("accuracy", "cost"):
            labels = (
                self.arrays.label if estimates is None else objective.decide(estimates, classes)
            )
        for output, span in enumerate(class_spans(classes)):
            class_count = span.stop - span.start
            table = np.zeros((len(self.arrays), class_count + 1))
            if metric == "cost":
                table[:, :-1] = np.array(objective.costs)[span, span].T[labels[:, output]]
                table[:, -1] = 1
            elif metric == "accuracy":
                table[:] = labels[:, output, None] != np.arange(class_count + 1)
            else:
                table[:, :-1] = (self.arrays.estimate if estimates is None else estimates)[:, span]
                if class_weight := objective.class_weight[span]:
                    table[:, :-1] *= class_weight
                    table /= table.sum(axis=1, keepdims=True)
                table = _score_probabilities(metric, table)
            tables.append(table)
        return tables[0] if len(tables) == 1 else np.hstack(tables)


def _score_probabilities(metric: str, probabilities: Array) -> Array:
    if metric == "log_loss":
        np.maximum(probabilities, MIN_PROBABILITY, out=probabilities)
        return np.negative(np.log(probabilities, out=probabilities), out=probabilities)
    brier = (probabilities * probabilities).sum(axis=1, keepdims=True) + 1 - 2 * probabilities
    return np.asarray(brier / (2 if brier.shape[1] == 3 else 1))  # two classes have one probability
