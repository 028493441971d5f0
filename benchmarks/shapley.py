"""Shapley values: ftree beside the `shap` package, on the same fitted models and rows.

    python benchmarks/shapley.py

scikit-learn grows each model, and `from_sklearn` converts it. shap's explainer is made beforehand
and its additivity check is off. ftree's times are of repeated calls, so they too leave out what is
prepared once for a model. shap has one thread, so the ratio to compare is ftree's on one thread.
"""

import timeit
from functools import partial

import numpy as np
from availability import skip_if_not_installed
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import ftree


def classes(count):
    return make_classification(10_000, 20, n_informative=10, n_classes=count, random_state=0)


NUMBERS = make_friedman1(10_000, 20, noise=1, random_state=0)
CASES = [
    ("tree, depth 4, 2 classes", DecisionTreeClassifier(max_depth=4), classes(2), (1, 10_000)),
    ("tree, depth 8, numbers", DecisionTreeRegressor(max_depth=8), NUMBERS, (1, 100, 5_000)),
    ("tree, full depth, 2 classes", DecisionTreeClassifier(), classes(2), (1, 500)),
    ("tree, full depth, 10 classes", DecisionTreeClassifier(), classes(10), (1, 100)),
    ("30 trees, depth 8, numbers", RandomForestRegressor(30, max_depth=8), NUMBERS, (1, 100)),
    ("30 trees, full depth, 2 classes", RandomForestClassifier(30), classes(2), (1, 20)),
]


def best_time(work):
    once = timeit.timeit(work, number=1)
    return min(timeit.repeat(work, number=1, repeat=3 if once > 0.02 else 20))


def main():
    import shap

    print(
        f"{'':32}{'rows':>7}{'shap ms':>10}{'ftree ms':>10}{'ratio':>7}{'threads':>9}{'error':>7}"
    )
    for name, learner, (data, target), sizes in CASES:
        fitted = learner.set_params(random_state=0).fit(data, target)
        model, explainer = ftree.from_sklearn(fitted), shap.TreeExplainer(fitted)
        for size in sizes:
            rows = data[:size].astype(np.float32)
            theirs = partial(explainer.shap_values, rows, check_additivity=False)
            ours = partial(ftree.shap_values, model, rows)
            error = np.abs(theirs() - ours().values).max()
            peer, alone, threaded = map(best_time, (theirs, partial(ours, threads=1), ours))
            times = (
                f"{peer * 1e3:10.2f}{alone * 1e3:10.2f}{peer / alone:7.1f}{peer / threaded:9.1f}"
            )
            print(f"{name:32}{size:7,}{times}{error:7.0e}")


if __name__ == "__main__":
    with skip_if_not_installed("shap"):
        main()
