"""scikit-learn's own checks of an estimator."""

import pytest
from sklearn.utils import estimator_checks

from ftree.sklearn import ForestClassifier, ForestRegressor, TreeClassifier, TreeRegressor

ESTIMATORS = [TreeClassifier(), TreeRegressor(), ForestClassifier(5), ForestRegressor(5)]


def expected_failures(estimator):
    if not hasattr(estimator, "bootstrap"):
        return {}
    reason = "A bootstrap draws other rows from a table in which rows are repeated."
    return {
        "check_sample_weight_equivalence_on_dense_data": reason,
        "check_sample_weight_equivalence_on_sparse_data": reason,
    }


@estimator_checks.parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_column_names_are_checked_as_scikit_learn_does(estimator):
    estimator_checks.check_dataframe_column_names_consistency(type(estimator).__name__, estimator)
