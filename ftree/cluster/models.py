"""Growing and scoring a model on parts, be they a frame's or a folder's."""

from collections.abc import Sequence
from functools import partial

from ftree.cluster import scores, tasks
from ftree.cluster.grower import PASSES, GrowerOnCluster
from ftree.cluster.meter import Meter
from ftree.cluster.parts import Parts
from ftree.cluster.reading import Counts, Part
from ftree.core.bags import bags_for
from ftree.core.fit import Fitted, fit_rows
from ftree.core.inputs import diagnose_rows
from ftree.core.scores import Scores
from ftree.core.tree import Forest, Model, Tree
from ftree.data.validation import InputDiagnostics, ValidatedTable
from ftree.options import Bagging, BuildOptions, FitOptions
from ftree.threads import Progress

# Scores for each model and output; the row counts; the first model's diagnostics.
_Found = tuple[list[list[scores.Scored]], Counts, InputDiagnostics]


def build(parts: Parts, options: BuildOptions, progress: Progress | None) -> Tree:
    meter = Meter(progress, PASSES + 1)
    tree = GrowerOnCluster(parts, options, meter, screen=False).tree()
    meter.finish()
    return tree


def fit(parts: Parts, options: FitOptions, progress: Progress | None, *, screen: bool) -> Fitted:
    pruning = options.pruning
    seeks_alpha = pruning.method == "cost_complexity" and pruning.alpha is None
    by_folds = seeks_alpha or (
        options.resolved_shrinkage == "auto" and pruning.method != "reduced_error"
    )
    meter = Meter(progress, PASSES + 1 + options.n_folds * by_folds)
    fitted = fit_rows(GrowerOnCluster(parts, options, meter, screen=screen), options, None)
    meter.finish()
    return fitted


def build_forest(
    parts: Parts,
    options: BuildOptions,
    bagging: Bagging,
    progress: Progress | None,
    *,
    screen: bool,
) -> Forest:
    meter = Meter(progress, PASSES + bagging.n_trees)
    grower = GrowerOnCluster(parts, options, meter, screen=screen, forest=True)
    bags = bags_for(len(grower.parts), grower.coded.digest, bagging, options.seed)
    forest = Forest.join_unchecked(grower.side_by_side(grower.bagged_tree, bags))
    meter.finish()
    return forest


def evaluate(models: Sequence[Model], parts: Parts) -> tuple[list[Scores], InputDiagnostics]:
    """Each model's scores, and the first one's diagnostics, from one pass over the parts."""
    task = partial(_scored, parts.reader.targets, parts.reader.weights)
    used = [feature.name for model in models for feature in model.used_features]
    steps = parts.each(used, task, [tasks.sent(parts.client, tuple(models))] * len(parts.sources))
    by_model, counts, diagnostics = parts.total(steps, _pooled)
    counts.check(warn=not len(parts))  # parts that have sizes have had their say
    return list(map(scores.scores_of, by_model)), diagnostics


def _scored(
    targets: tuple[str, ...],
    weights: str | None,
    part: Part,
    models: Sequence[Model],
) -> _Found:
    diagnostics = diagnose_rows(models[0], part.rows)[1]
    rows = ValidatedTable(part.rows.columns)
    found = [scores.scored(model, rows, targets, weights) for model in models]
    return found, part.counts, diagnostics


def _pooled(parts: Sequence[_Found]) -> _Found:
    by_part, counts, part_diagnostics = zip(*parts, strict=True)
    diagnostics = InputDiagnostics()
    for addend in part_diagnostics:
        diagnostics.update(addend)
    return list(map(scores.pooled, zip(*by_part, strict=True))), Counts.total(counts), diagnostics
