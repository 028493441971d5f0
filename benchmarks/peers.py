"""ftree and its peers behind one interface, each through its own public call and on two threads."""

import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import ftree
from ftree.core.tree import arrays_of

THREADS = 2


class Job(NamedTuple):
    """`features` is an array or a frame. `options` have scikit-learn's names."""

    features: Any
    y: np.ndarray
    classes: bool = True
    weights: np.ndarray | None = None
    options: dict[str, Any] = {}  # noqa: RUF012 (never changed)


class Trained(NamedTuple):
    predict: Callable[[Any], np.ndarray]
    leaves: Callable[[], int]
    seconds: float | None = None  # if the peer ran in another process, and timed itself there


def _task(job):
    return "classification" if job.classes else "regression"


def _frame(features):
    return (
        features if isinstance(features, pd.DataFrame) else pd.DataFrame(features).add_prefix("x")
    )


def _categorical(features):
    text = features.select_dtypes(exclude=["number", "bool", "category"]).columns
    return features.astype(dict.fromkeys(text, "category"))


def _coded(features):
    """Text as codes, which is less work than one-hot, and the function that codes more rows so."""
    if not isinstance(features, pd.DataFrame):
        return features, lambda rows: rows
    features = _categorical(features)
    levels = {
        name: each.cat.categories for name, each in features.select_dtypes("category").items()
    }
    coded = features.assign(**{name: features[name].cat.codes for name in levels})
    return coded, lambda rows: rows.assign(
        **{name: each.get_indexer(rows[name]) for name, each in levels.items()}
    )


def _ftree(grow):
    def train(job):
        given = {"task": _task(job), "weights": job.weights, "threads": THREADS}
        model = grow(job.features, job.y, **given, **job.options)
        trees = getattr(model, "trees", [model])
        return Trained(
            lambda rows: ftree.predict(model, rows, threads=THREADS),
            lambda: sum(int(arrays_of(tree).n_leaves[0]) for tree in trees),
        )

    return train


build, fit, build_forest = map(_ftree, (ftree.build, ftree.fit, ftree.build_forest))


def _estimator(model, job):
    features, code = _coded(job.features)
    model.fit(features, job.y, sample_weight=job.weights)
    return Trained(
        lambda rows: model.predict(code(rows)),
        lambda: sum(tree.get_n_leaves() for tree in getattr(model, "estimators_", [model])),
    )


def sklearn_tree(job):
    """It splits categories into subsets too, where it can; where not, it gets their codes."""
    from sklearn import tree

    kind = tree.DecisionTreeClassifier if job.classes else tree.DecisionTreeRegressor
    options = job.options | {"random_state": 0}
    if isinstance(job.features, pd.DataFrame) and not (job.classes and job.y.max() > 1):
        job = job._replace(features=_categorical(job.features))
        few = [
            hasattr(each, "categories") and len(each.categories) < 256
            for each in job.features.dtypes
        ]
        options["categorical_features"] = few if any(few) else None
    if options.get("criterion") == "gain_ratio":
        options["criterion"] = "entropy"
    return _estimator(kind(**options), job)


def _forest(ensemble, job, count, **options):
    model = ensemble.RandomForestClassifier(count, n_jobs=THREADS, random_state=0, **options)
    return _estimator(model, job)


def sklearn_forest(job):
    from sklearn import ensemble

    return _forest(ensemble, job, job.options["n_trees"])


def intelex_forest(job):
    from sklearnex import ensemble

    return _forest(ensemble, job, job.options["n_trees"], max_bins=256)


def intelex_tree(job):
    from sklearnex import ensemble

    return _forest(ensemble, job, 1, bootstrap=False, max_features=None, **job.options)


def _boosted(job, scores):
    """One tree of a booster fits the label as a number, so it stands for two classes at most."""
    return scores > 0.5 if job.classes else scores


def lightgbm_tree(job):
    import lightgbm

    depth = job.options["max_depth"]
    settings = {"max_depth": depth, "num_leaves": 2**depth, "min_data_in_leaf": 1, "max_bin": 255}
    settings |= {"learning_rate": 1, "num_threads": THREADS, "verbose": -1}
    model = lightgbm.train(settings, lightgbm.Dataset(job.features, job.y), 1)
    return Trained(
        lambda rows: _boosted(job, model.predict(rows, num_threads=THREADS)),
        lambda: model.dump_model()["tree_info"][0]["num_leaves"],
    )


def lightgbm_default(job):
    """LightGBM's whole default model: 100 boosted trees."""
    import lightgbm

    settings = {"objective": "binary" if job.classes else "regression", "num_threads": THREADS}
    model = lightgbm.train(settings | {"verbose": -1}, lightgbm.Dataset(job.features, job.y))
    return Trained(
        lambda rows: _boosted(job, model.predict(rows, num_threads=THREADS)),
        lambda: sum(tree["num_leaves"] for tree in model.dump_model()["tree_info"]),
    )


def xgboost_tree(job):
    import xgboost

    settings = {"tree_method": "exact", "max_depth": job.options.get("max_depth", 100), "eta": 1}
    features, code = _coded(job.features)
    settings |= {"lambda": 0, "min_child_weight": 0, "nthread": THREADS}
    model = xgboost.train(settings, xgboost.DMatrix(features, job.y, nthread=THREADS), 1)
    return Trained(
        lambda rows: _boosted(job, model.inplace_predict(code(rows))),
        lambda: model.get_dump()[0].count("leaf"),
    )


def _ydf(job, learner, **settings):
    import ydf

    ydf.verbose(0)

    def columns(rows):
        return (
            rows if isinstance(rows, pd.DataFrame) else {f"x{i}": v for i, v in enumerate(rows.T)}
        )

    depth = job.options.get("max_depth", -2) + 1
    task = ydf.Task.CLASSIFICATION if job.classes else ydf.Task.REGRESSION
    settings |= {"max_depth": depth, "min_examples": 1, "num_threads": THREADS}
    data = columns(job.features)
    data = data.assign(label=job.y) if isinstance(data, pd.DataFrame) else data | {"label": job.y}
    model = getattr(ydf, learner)(label="label", task=task, **settings).train(data)

    def predict(rows):
        found = model.predict(columns(rows), num_threads=THREADS)
        if not job.classes:
            return found
        best = found.argmax(axis=1) if found.ndim == 2 else (found > 0.5).astype(int)
        return np.array(model.label_classes(), int)[best]

    return Trained(predict, lambda: (model.num_nodes() + model.num_trees()) // 2)


def ydf_tree(job):
    return _ydf(job, "CartLearner", validation_ratio=0.0)


def ydf_forest(job):
    count = job.options["n_trees"]
    return _ydf(job, "RandomForestLearner", num_trees=count, compute_oob_performances=False)


_RPART = """
library(rpart)
given <- commandArgs(TRUE); folds <- as.integer(given[3])
all <- read.csv(given[1], stringsAsFactors=TRUE, na.strings="")
if (given[2] == "class") all$label <- factor(all$label)
rows <- all[!is.na(all$label), ]
control <- rpart.control(cp=0, xval=folds, minsplit=2, minbucket=1, maxcompete=0, maxsurrogate=0,
                         maxdepth=as.integer(given[4]))
seconds <- Inf; spent <- 0
while (spent < 1) {
  start <- Sys.time()
  tree <- rpart(label ~ ., rows, method=given[2], control=control)
  if (folds > 0) tree <- prune(tree, tree$cptable[which.min(tree$cptable[, "xerror"]), "CP"])
  took <- as.numeric(Sys.time() - start, units="secs")
  seconds <- min(seconds, took); spent <- spent + took
}
kind <- if (given[2] == "class") "class" else "vector"
answers <- predict(tree, all[is.na(all$label), ], type=kind)
cat(seconds, sum(tree$frame$var == "<leaf>"), as.character(answers))
"""


def rpart(held_out, folds=0):
    """rpart runs in R, so it gets the held-out rows beforehand. It seeks no surrogate splits."""

    def train(job):
        table = pd.concat([_frame(job.features).assign(label=job.y), _frame(held_out)])
        with tempfile.TemporaryDirectory() as folder:
            data, script = Path(folder) / "rows.csv", Path(folder) / "grow.R"
            table.to_csv(data, index=False)
            script.write_text(_RPART)
            method, depth = "class" if job.classes else "anova", job.options.get("max_depth", 30)
            command = ["Rscript", script, data, method, str(folds), str(depth)]
            seconds, leaves, *answers = map(float, subprocess.check_output(command).split())
        return Trained(lambda rows: np.array(answers), lambda: int(leaves), seconds)

    return train
