"""The public functions, for a Dask DataFrame."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import pandas as pd
from dask.delayed import delayed

from ftree.cluster import models
from ftree.cluster.connection import connected
from ftree.cluster.converted_columns import infer_converted_types
from ftree.cluster.grower import for_cluster
from ftree.cluster.parts import Parts, Source
from ftree.cluster.reading import Reader
from ftree.core import predict as in_memory
from ftree.core.forest import forest_options
from ftree.core.positive_class import resolve_positive_classes
from ftree.core.problem import get_target_features, resolve_weights
from ftree.core.scores import Scores
from ftree.core.tree import Forest, Model, Tree, as_model, get_positive_classes, update_schema
from ftree.data.convert import absent_columns, as_table, check_column_names, column_names
from ftree.data.table import Level, Table
from ftree.errors import FtreeError
from ftree.options import BuildOptions, FitOptions
from ftree.rules import NAME, NAMES, parse
from ftree.threads import Progress


def build(frame: Any, target: Any, progress: Progress | None = None, **options: Any) -> Tree:
    settings = for_cluster(parse(BuildOptions, options))
    with _parts(frame, target, settings) as parts:
        return models.build(parts, settings, progress)


def fit(frame: Any, target: Any, progress: Progress | None = None, **options: Any) -> Tree:
    settings = for_cluster(parse(FitOptions, options))
    with _parts(frame, target, settings) as parts:
        return models.fit(parts, settings, progress, screen=True).tree


def build_forest(
    frame: Any, target: Any, n_trees: int, progress: Progress | None = None, **options: Any
) -> Forest:
    bagging, settings = forest_options(n_trees, options)
    settings = for_cluster(settings)
    with _parts(frame, target, settings) as parts:
        return models.build_forest(parts, settings, bagging, progress, screen=True)


def evaluate(
    model: Model, frame: Any, target: Any, weights: Any, positive_class: Level | None
) -> Scores:
    model = as_model(model)
    # Resolved here, so that all partitions are scored for the same class.
    labels = resolve_positive_classes(
        positive_class, model.targets, model.output_classes, get_positive_classes(model)
    )
    model = update_schema(model, positive_classes=labels)
    target = model.targets if target is None else target
    target_names = [target] if isinstance(target, str) else target
    missing = {
        name: feature.notation.missing
        for name, feature in zip(target_names, get_target_features(model), strict=False)
        if feature.notation.missing
    }
    options = BuildOptions(
        features=tuple(feature.name for feature in model.used_features),
        weights=resolve_weights(model, weights, list(map(str, frame.columns))),
        missing=missing or None,
    )
    with _parts(frame, target, options) as parts:
        (scores,), diagnostics = models.evaluate([model], parts)
    diagnostics.warn()
    return scores


def predict(model: Model, frame: Any, threads: int | None = None) -> Any:
    """A lazy Series with the frame's index; with several outputs, a frame."""
    model = as_model(model)
    answers = _lazily(model, frame, partial(in_memory.predict, threads=threads or 1), model.targets)
    return answers if len(model.targets) > 1 else answers[model.target].rename("prediction")


def predict_proba(model: Model, frame: Any, threads: int | None = None) -> Any:
    """A lazy frame with a column for each class; with several outputs, a list of them."""
    if len(outputs := as_model(model).output_classes) < 2:
        return _lazily(
            model, frame, partial(in_memory.predict_proba, threads=threads or 1), model.classes
        )
    return [
        _lazily(model, frame, partial(_rates, at, threads or 1), each)
        for at, each in enumerate(outputs)
    ]


@contextmanager
def _parts(frame: Any, target: Any, options: BuildOptions) -> Iterator[Parts]:
    """The frame on a cluster, once all that its column names can tell has been checked."""
    if not (NAME.accepts(target) or (NAMES.accepts(target) and target)):
        raise FtreeError("With a Dask DataFrame, the target must be a column's name, or a list.")
    if not (options.weights is None or NAME.accepts(options.weights)):
        raise FtreeError("With a Dask DataFrame, weights must be a column's name.")
    targets = (target,) if isinstance(target, str) else tuple(target)
    named = [*targets, *filter(None, [options.weights]), *(options.features or ())]
    keys, names = (
        _keys(frame, list(dict.fromkeys(named))),
        column_names(dict.fromkeys(frame.columns)),
    )
    check_column_names("types", options.types or (), names)
    check_column_names(
        "missing", options.missing if isinstance(options.missing, Mapping) else (), names
    )
    types = {**infer_converted_types(frame), **(options.types or {})}
    reader = Reader(partial(_open, types, options.missing), targets, options.weights)
    # Dask may join partitions when columns are picked, so they are picked once for all passes.
    partitions = (frame if options.features is None else frame[keys]).to_delayed()
    sources = tuple(Source(each, f"partition {at}") for at, each in enumerate(partitions))
    with connected(borrow=True) as client:
        yield Parts(client, names, sources, reader)


def _open(types: Mapping[str, Any], missing: Any, frame: Any, columns: Sequence[str]) -> Table:
    if isinstance(missing, Mapping):
        missing = {name: missing[name] for name in columns if name in missing}
    return as_table(
        frame, {name: types[name] for name in columns if name in types}, columns, missing
    )


def _keys(frame: Any, names: Sequence[str]) -> list[Any]:
    if not hasattr(type(frame), "merge"):
        raise FtreeError(
            f"Of Dask's collections ftree takes a DataFrame, not a {type(frame).__name__}. "
            "Make it one, as with dask.dataframe.from_dask_array."
        )
    keys = {str(key): key for key in frame.columns}
    if absent := [name for name in names if name not in keys]:
        raise absent_columns(absent, list(keys))
    return [keys[name] for name in names]


def _lazily(model: Model, frame: Any, answer: Callable[..., Any], columns: Sequence[Any]) -> Any:
    used = _keys(frame, [feature.name for feature in model.used_features])
    frame = frame[used or list(frame.columns[:1])]
    task = partial(_answers, answer, list(columns))
    meta = task(frame._meta, model)
    return frame.map_partitions(task, delayed(model, traverse=False), meta=meta)


def _answers(answer: Callable[..., Any], columns: list[Any], part: Any, model: Model) -> Any:
    return pd.DataFrame(answer(model, part), part.index, columns)


def _rates(output: int, threads: int, model: Model, part: Any) -> Any:
    return in_memory.predict_proba(model, part, threads)[output]
