"""What the four estimators share: from X and y to a call of ftree's functions, and back."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import _check_sample_weight, check_is_fitted

from ftree.core.importance import importance
from ftree.core.predict import estimates, predict, predict_proba, reached
from ftree.core.tree import Model, Tree, arrays_of
from ftree.data.table import Array, Column, Table
from ftree.errors import FtreeError
from ftree.sklearn.inputs import later_data, names_of, training_table
from ftree.sklearn.outputs import class_targets, number_targets
from ftree.sklearn.parameters import growing_options


class Estimator(MultiOutputMixin, BaseEstimator):  # type: ignore[misc]
    """A shell around `model_`, which is an ordinary Tree or Forest."""

    model_: Model

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow `model_`. X is an array, a sparse matrix, or a frame with text and blanks.

        If fitting fails or is interrupted, the estimator is left unchanged.
        """
        previous_attributes = vars(self).copy()
        try:
            self._fit(*self._pose(X, y, sample_weight))
        except BaseException:
            self.__dict__ = previous_attributes
            raise
        return self

    @property
    def feature_importances_(self) -> Array:
        """Each column's share of the impurity that the splits remove."""
        check_is_fitted(self)
        shares = importance(self.model_)
        return np.array([shares[name] for name in names_of(self)])

    def _pose(self, X: Any, y: Any, sample_weight: Any) -> tuple[Table, Table, dict[str, Any]]:
        """The data, the target and the options, as `build` takes them."""
        self._validate_params()
        if y is None:
            name = type(self).__name__
            raise FtreeError(f"{name} requires y to be passed, but the target y is None.")
        features = training_table(self, X)
        targets = self._targets(y, features)
        self.n_outputs_ = len(targets)
        if sample_weight is not None:
            sample_weight = _check_sample_weight(sample_weight, targets[0].values, dtype=np.float64)
        weights = self._weights(targets, sample_weight)
        options = growing_options(self, features.names, len(features), weights)
        if options["monotonic_cst"] and targets[0].feature.has_levels:
            # scikit-learn constrains the probability of the last class.
            options["positive_class"] = {each.name: each.feature.levels[-1] for each in targets}
        return features, Table(targets), options

    def _rows(self, X: Any) -> Any:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return later_data(self, X)

    def _keep(self, parameters: dict[str, Any]) -> None:
        self.__dict__.update({name: value for name, value in parameters.items() if name != "self"})

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    classes_: Any  # an array, or a list of them with several outputs

    def predict(self, X: Any) -> Array:
        """Each row's class, or one column of classes for each output."""
        rows, model = self._rows(X), self.model_
        if isinstance(model, Tree):
            return self._labels(arrays_of(model).label).take(
                reached(model, rows, self._threads()), 0
            )
        rates = estimates(model, rows, self._threads())
        return self._labels(model.objective.decide(rates, model.output_classes))

    def predict_proba(self, X: Any) -> Array | list[Array]:
        """Rows x `classes_`; a list of such arrays if there are several outputs."""
        rows = self._rows(X)
        rates: Array | list[Array] = predict_proba(self.model_, rows, self._threads())
        return rates

    def predict_log_proba(self, X: Any) -> Array | list[Array]:
        rates = self.predict_proba(X)
        with np.errstate(divide="ignore"):
            return list(map(np.log, rates)) if isinstance(rates, list) else np.log(rates)

    def _labels(self, codes: Array) -> Array:
        """Rows x outputs of class numbers as values of y."""
        if self.n_outputs_ == 1:
            return np.asarray(self.classes_.take(codes[:, 0]))
        return np.column_stack(list(map(np.take, self.classes_, codes.T)))

    def _targets(self, y: Any, features: Table) -> list[Column]:
        targets, classes = class_targets(y, len(features), features)
        self.classes_ = classes[0] if len(classes) == 1 else classes
        self.n_classes_ = (
            len(classes[0]) if len(classes) == 1 else np.array(list(map(len, classes)))
        )
        return targets

    def _weights(self, targets: list[Column], weights: Array | None) -> Array | None:
        """Class weights become row weights, since scikit-learn's probabilities count them."""
        if self.class_weight is None:
            return weights
        by_class = "balanced" if isinstance(self.class_weight, str) else self.class_weight
        y = self._labels(np.column_stack([each.values for each in targets]))
        return np.asarray(compute_sample_weight(by_class, y) * (1 if weights is None else weights))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


class Regressor(RegressorMixin, Estimator):  # type: ignore[misc]
    def predict(self, X: Any) -> Array:
        """Each row's number, or one column of numbers for each output."""
        rows = self._rows(X)
        return predict(self.model_, rows, threads=self._threads())

    def _targets(self, y: Any, features: Table) -> list[Column]:
        return number_targets(y, len(features), features)

    def _weights(self, targets: list[Column], weights: Array | None) -> Array | None:
        return weights
