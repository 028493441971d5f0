"""Estimators with scikit-learn's interface, and `from_sklearn`. Needs the `sklearn` extra."""

from importlib.util import find_spec

if find_spec("sklearn") is None:
    raise ImportError(
        'ftree.sklearn needs scikit-learn. In ftree\'s folder, run: pip install ".[sklearn]"'
    )

from ftree.sklearn.convert import from_sklearn
from ftree.sklearn.forests import ForestClassifier, ForestRegressor
from ftree.sklearn.trees import TreeClassifier, TreeRegressor

__all__ = ["ForestClassifier", "ForestRegressor", "TreeClassifier", "TreeRegressor", "from_sklearn"]
