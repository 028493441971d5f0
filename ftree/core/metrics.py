"""The formulas of the scores, on plain arrays. A score that the rows can't define is NaN."""

from collections.abc import Sequence

import numpy as np

from ftree.data.table import Array

# Each metric's name in words, and whether more of it is better.
CLASS_METRICS = {
    "accuracy": ("Accuracy", True),
    "balanced_accuracy": ("Balanced accuracy", True),
    "precision": ("Precision", True),
    "recall": ("Recall", True),
    "f1": ("F1", True),
    "auc": ("AUC", True),
    "log_loss": ("Log loss", False),
    "brier": ("Brier score", False),
    "cost": ("Cost per row", False),
}
NUMBER_METRICS = {"rmse": ("RMSE", False), "mae": ("MAE", False), "r2": ("R²", True)}
METRICS = CLASS_METRICS | NUMBER_METRICS

MIN_PROBABILITY = float(np.finfo(np.float64).eps)


def cross_table(down: Array, across: Array, weights: Array, shape: tuple[int, int]) -> Array:
    """The weight of the rows that have each pair of codes."""
    cells = down.astype(np.int64) * shape[1] + across
    return np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape)


def class_scores(
    actual: Array,
    predicted: Array,
    probabilities: Array,
    weights: Array,
    positive: int | None,
    costs: Sequence[Sequence[float]] = (),
) -> dict[str, float]:
    """Classes are column numbers of `probabilities`; one past the last is an unknown label.

    Precision, recall, F1 and AUC are the positive class's, or else means over the classes.
    """
    n_classes = probabilities.shape[1]
    occurs = np.bincount(actual, weights, n_classes + 1)
    claimed = np.bincount(predicted, weights, n_classes + 1)
    hits = np.bincount(actual, weights * (actual == predicted), n_classes + 1)
    judged = np.flatnonzero(occurs + claimed) if positive is None else np.array([positive])
    judged = judged[(occurs + claimed)[judged] > 0]
    with np.errstate(invalid="ignore"):
        recalls, precisions = hits / occurs, np.nan_to_num(hits / claimed)
    known = np.flatnonzero(actual < n_classes)
    belief = np.zeros(len(actual))
    belief[known] = probabilities[known, actual[known]]
    squares = np.maximum(np.einsum("ij,ij->i", probabilities, probabilities) - 2 * belief + 1, 0)
    ranked = [each for each in judged if each < n_classes and occurs[each]]
    scores = {
        "accuracy": hits.sum() / occurs.sum(),
        "balanced_accuracy": defined_mean(recalls),
        "precision": defined_mean(precisions[judged]),
        "recall": defined_mean(
            np.nan_to_num(recalls[judged]) if positive is None else recalls[judged]
        ),
        "f1": defined_mean(2 * hits[judged] / (occurs + claimed)[judged]),
        "auc": defined_mean(
            [
                compute_auc(
                    probabilities[:, each], weights * (actual == each), weights * (actual != each)
                )
                for each in ranked
            ]
        ),
        "log_loss": np.average(-np.log(belief.clip(MIN_PROBABILITY, 1)), weights=weights) + 0.0,
        "brier": np.average(squares, weights=weights) / (2 if n_classes == 2 else 1),
    }
    if len(costs):
        prices = np.vstack([costs, np.ones(n_classes)])
        scores["cost"] = np.average(prices[actual, predicted], weights=weights)
    return {name: float(value) for name, value in scores.items()}


def number_scores(actual: Array, predicted: Array, weights: Array) -> dict[str, float]:
    actual = actual.astype(np.float64)
    misses = np.abs(actual - predicted)
    rmse = _root_mean_square(misses, weights)
    spread = _root_mean_square(actual - np.average(actual, weights=weights), weights)
    varies = spread > 0 and actual.min() < actual.max()
    return {
        "rmse": rmse,
        "mae": float(np.average(misses, weights=weights)),
        "r2": 1 - (rmse / spread) * (rmse / spread) if varies else np.nan,
    }


def _root_mean_square(values: Array, weights: Array) -> float:
    scale = float(np.abs(values).max())  # so that no square overflows or vanishes
    return scale and scale * float(np.sqrt(np.average((values / scale) ** 2, weights=weights)))


def compute_auc(probabilities: Array, positive_weights: Array, negative_weights: Array) -> float:
    """The chance that a positive row is ranked above a negative one, with ties counting half."""
    rank = np.unique(probabilities, return_inverse=True)[1]
    positives = np.bincount(rank, positive_weights)
    negatives = np.bincount(rank, negative_weights)
    pairs = positives.sum() * negatives.sum()
    return (
        float((positives * (negatives.cumsum() - negatives / 2)).sum() / pairs) if pairs else np.nan
    )


def defined_mean(values: Array | Sequence[float]) -> float:
    defined = np.asarray(values)[~np.isnan(values)]
    return float(defined.mean()) if len(defined) else np.nan
