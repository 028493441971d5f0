"""`from_sklearn`: a fitted scikit-learn tree or forest as ftree's values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.base import is_classifier
from sklearn.tree import BaseDecisionTree

from ftree.core.convert import Classes
from ftree.core.objective import Objective
from ftree.core.training_schema import TrainingSchema, get_array_widths
from ftree.core.tree import Forest, Model, Tree
from ftree.data.table import Feature, Level, Notation
from ftree.errors import FtreeError
from ftree.sklearn.base import Estimator
from ftree.sklearn.inputs import names_of
from ftree.sklearn.parameters import CRITERION_NAMES
from ftree.sklearn.their_nodes import Encoding, to_arrays

# scikit-learn doesn't record whether its numbers were percentages, or durations in which unit.
_PLAIN_NUMBERS = Notation(unit="", duration_unit="unknown")
_FORESTS = (
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
)


def from_sklearn(
    estimator: Any,
    feature_names: Sequence[str] | None = None,
    target: str | Sequence[str] = "target",
) -> Model:
    """The Tree or Forest that predicts what a fitted scikit-learn tree or forest does.

    Columns are named as they were in fitting, or else by `feature_names`, or else x0, x1, ...
    """
    if not isinstance(estimator, (BaseDecisionTree, Estimator, *_FORESTS)):
        raise FtreeError(
            "from_sklearn takes a decision tree, a random forest or extra trees, not "
            f"{type(estimator).__name__}. Of a Pipeline, give the last step, pipeline[-1]; "
            "of a search, give best_estimator_."
        )
    if not hasattr(estimator, "n_outputs_"):
        raise FtreeError(f"The {type(estimator).__name__} is not fitted. Call its fit first.")
    if isinstance(estimator, Estimator):
        return estimator.model_
    names, encodings = _names(estimator, feature_names), _encodings(estimator)
    by_name = sorted((name, at) for at, name in enumerate(names))  # as in a grown tree
    places = np.argsort([at for _, at in by_name])
    features = tuple(
        Feature(name, "category", encodings[at].levels, Notation(similar_levels="keep"))
        if at in encodings
        else Feature(name, notation=_PLAIN_NUMBERS)
        for name, at in by_name
    )
    targets, classes = _targets(target, estimator.n_outputs_), _classes(estimator)
    criterion = estimator.criterion if isinstance(estimator.criterion, str) else None
    directions = () if estimator.monotonic_cst is None else estimator.monotonic_cst
    objective = Objective(
        CRITERION_NAMES.get(criterion, criterion),
        monotonic=sorted(
            (name, int(way)) for name, way in zip(names, directions, strict=False) if way
        ),
    )
    schema = TrainingSchema(array_widths=get_array_widths(names, names, ()))

    def convert(fitted: Any) -> Tree:
        arrays = to_arrays(fitted.tree_.__getstate__(), places, encodings, classes, objective)
        return Tree(
            arrays,
            targets,
            classes[0] if len(classes) == 1 else classes,
            features,
            objective,
            schema=schema,
        )

    if isinstance(estimator, BaseDecisionTree):
        return convert(estimator)
    return Forest.join_unchecked(map(convert, estimator.estimators_))


def _names(estimator: Any, given: Sequence[str] | None) -> list[str]:
    count = estimator.n_features_in_
    names = list(map(str, names_of(estimator) if given is None else given))
    if not len(set(names)) == len(names) == count:
        raise FtreeError(f"feature_names needs {count} different names, one for each column.")
    return names


def _targets(target: str | Sequence[str], n_outputs: int) -> list[str]:
    if isinstance(target, str):
        return [target] if n_outputs == 1 else [f"{target}{at}" for at in range(n_outputs)]
    if not len(set(target)) == len(target) == n_outputs:
        raise FtreeError(f"target needs {n_outputs} different names, one for each output.")
    return list(target)


def _levels(values: Sequence[Any]) -> tuple[Level, ...]:
    for value in values:
        # `item` would turn a date or a duration in nanoseconds into an integer.
        is_temporal = isinstance(value, np.datetime64 | np.timedelta64)
        if is_temporal or not isinstance(value, str | int | float | np.number | np.bool_):
            raise FtreeError(
                f"A class or category must be text, a number or a boolean, not {value!r}. "
                "Fit on it as text."
            )
    return tuple(value.item() if isinstance(value, np.generic) else value for value in values)


def _classes(estimator: Any) -> Classes:
    if not is_classifier(estimator):
        return ()
    outputs = [estimator.classes_] if estimator.n_outputs_ == 1 else estimator.classes_
    return tuple(map(_levels, outputs))


def _encodings(estimator: Any) -> dict[int, Encoding]:
    if getattr(estimator, "is_categorical_", None) is None:
        return {}
    if estimator._categorical_encoder is None:
        raise FtreeError(
            "Only its forest knows this tree's categories. Convert the forest, and take .trees."
        )
    encodings = {}
    columns = np.flatnonzero(estimator.is_categorical_).tolist()
    for column, seen in zip(columns, estimator._categorical_encoder.categories_, strict=True):
        levels = [each for each in seen if each is not None and each == each]
        if len(seen) - len(levels) > 1:
            raise FtreeError(
                f"Column {column} held both None and NaN, which scikit-learn tells apart and "
                "ftree doesn't. Fit with just one of them."
            )
        encodings[column] = Encoding(_levels(levels), any(each is None for each in seen))
    return encodings
