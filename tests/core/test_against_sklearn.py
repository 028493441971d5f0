"""Where ftree and scikit-learn should agree. Random weights leave no ties between splits."""

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.tree._tree import ccp_pruning_path

import ftree

CRITERIA = ["gini", "entropy", "squared_error", "absolute_error", "poisson"]
N = 400


def both(criterion, n_outputs=1, blanks=0.0, n_classes=3, **options):
    random = np.random.default_rng(0)
    x = random.normal(size=(N, 4)).astype(np.float32)
    y = np.exp(x[:, :n_outputs] * x[:, 2:3] / 2 + x[:, 3:] / 2 + random.normal(size=(N, 1)) / 3)
    x[random.random(x.shape) < blanks] = np.nan
    kind = DecisionTreeRegressor
    if criterion in CRITERIA[:2]:
        kind, y = DecisionTreeClassifier, np.digitize(y, [0.9, 1.5][: n_classes - 1])
    y, weights = y.squeeze(), random.lognormal(sigma=0.5, size=N)
    options = {"criterion": criterion, "min_samples_split": 25} | options
    theirs = kind(random_state=0, **options).fit(x, y, sample_weight=weights)
    if directions := options.get("monotonic_cst"):
        options["monotonic_cst"] = {f"x{at}": each for at, each in enumerate(directions)}
    return ftree.build(x, y, weights=weights, **options), theirs, x


def assert_same_leaves(ours, theirs, x):
    mine, other = ftree.apply(ours, x), theirs.apply(x)
    assert len({*zip(mine, other, strict=True)}) == len({*mine}) == len({*other}) > 2
    impurities = np.array([leaf.stats.impurity for leaf in ftree.leaves(ours)])
    np.testing.assert_allclose(impurities[mine], theirs.tree_.impurity[other], atol=1e-9)
    np.testing.assert_allclose(ftree.predict(ours, x), theirs.predict(x))


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize(
    "options",
    [
        {"max_depth": 4},
        {"max_depth": 4, "n_outputs": 2},
        {"max_leaf_nodes": 9},
        {"min_impurity_decrease": 0.008},
        {"min_samples_leaf": 30},
        {"min_weight_fraction_leaf": 0.08},
    ],
    ids=str,
)
def test_the_same_tree(criterion, options):
    assert_same_leaves(*both(criterion, **options))


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error", "poisson"])
def test_blanks_go_the_same_way(criterion):
    assert_same_leaves(*both(criterion, blanks=0.15, max_depth=3))


def test_class_weights():
    assert_same_leaves(*both("gini", class_weight={0: 1.3, 1: 4.1, 2: 0.7}, max_depth=4))


@pytest.mark.parametrize("criterion", ["gini", "squared_error"])
def test_monotonic_constraints(criterion):
    # On every column, since scikit-learn lets a split on a free one overstep a node's bounds.
    assert_same_leaves(*both(criterion, n_classes=2, monotonic_cst=[-1, 1, 1, 1], max_depth=4))


@pytest.mark.parametrize("criterion", CRITERIA)
def test_the_pruning_path(criterion):
    ours, theirs, _ = both(criterion, max_depth=4)
    path, other = ftree.pruning_path(ours), ccp_pruning_path(theirs.tree_)
    np.testing.assert_allclose(path.alphas, other["ccp_alphas"], atol=1e-12)
    np.testing.assert_allclose(path.impurities, other["impurities"], atol=1e-12)
