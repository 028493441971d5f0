"""The checks of core/screening.py on parts: from a survey, and a sample on one worker."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
from attrs import evolve

from ftree.cluster import tasks
from ftree.cluster.parts import Parts
from ftree.cluster.reading import Part
from ftree.cluster.survey import MOST_LEVELS, Profile, Survey
from ftree.cluster.tasks import Future
from ftree.core.convert import Classes
from ftree.core.positive_class import compute_class_totals
from ftree.core.screening import check_target_codes, find_leaks, format_screening_notes
from ftree.core.targets import settle_task
from ftree.data.convert import as_category, conform
from ftree.data.suspects import ID_SHARE, find_id_columns, id_like
from ftree.data.table import Array, Column, Feature, Table
from ftree.errors import warn
from ftree.options import BuildOptions

SAMPLE_SIZE = 50_000


def screen_parts(
    parts: Parts, survey: Survey, names: Sequence[str], options: BuildOptions
) -> list[str]:
    """Those of the feature `names` that are not ids. `parts` have the survey applied."""
    sample, targets = parts.sample(names, SAMPLE_SIZE), parts.reader.targets
    parts.client.submit(partial(_check_targets, targets), sample).result()
    id_names = []
    if options.features is None:
        candidates = [survey.profiles[name].column for name in names]
        is_id = create_id_test(parts, survey, sample)
        id_names = find_id_columns(candidates, options.monotonic_cst or (), is_id)
    names = [name for name in names if name not in id_names]
    target_columns = [survey.profiles[name].column for name in targets]
    if settle_task(target_columns, options) == "classification":
        target_columns = list(map(as_category, target_columns))
    features = [column.feature for column in target_columns]
    leaks = find_sample_leaks(parts, sample, names, features)
    for note in format_screening_notes(id_names, leaks, has_features=bool(names)):
        warn(note)
    return names


def create_id_test(parts: Parts, survey: Survey, sample: Future) -> Callable[[Column], bool]:
    task = partial(_find_id_names, survey.profiles, survey.counts.rows)
    id_names = parts.client.submit(task, sample).result()
    return lambda column: column.name in id_names


def find_sample_leaks(
    parts: Parts, sample: Future, feature_names: Sequence[str], targets: Sequence[Feature]
) -> list[tuple[str, str]]:
    return list(parts.client.submit(partial(_find_leaks, feature_names, targets), sample).result())


def sum_class_totals(parts: Parts, classes: Classes) -> list[Array]:
    """For each target, the weight of each class: one pass that reads no feature."""
    targets = [
        Feature(name, "category", labels)
        for name, labels in zip(parts.reader.targets, classes, strict=True)
    ]
    steps = parts.each((), partial(_compute_totals, targets, parts.reader.weights))
    return list(parts.total(steps, add_by_position))


def add_by_position(sums: Sequence[Sequence[Array]]) -> list[Array]:
    return list(map(tasks.added, zip(*sums, strict=True)))


def _compute_totals(targets: Sequence[Feature], weights: str | None, part: Part) -> list[Array]:
    y = np.array([column.values for column in conform(part.rows, targets).columns])
    row_weights = None if weights is None else part.rows.column(weights).values
    return compute_class_totals([target.levels for target in targets], y, row_weights)


def _check_targets(targets: Sequence[str], sample: Table) -> None:
    for name in targets:
        check_target_codes(sample.column(name))


def _find_id_names(profiles: Mapping[str, Profile], row_count: int, sample: Table) -> set[str]:
    def is_id(name: str) -> bool:
        column, profile = sample.column(name), profiles[name]
        if len(column.feature.levels) > MOST_LEVELS:
            return profile.levels_by_part >= ID_SHARE * row_count
        if column.feature.has_levels:
            return id_like(column, row_count)
        extremes = np.setdiff1d(profile.values[[0, -1]], column.values)
        values = np.append(column.values, extremes)
        return not profile.blanks and id_like(evolve(column, values=values), row_count)

    return set(filter(is_id, sample.names))


def _find_leaks(
    feature_names: Sequence[str], targets: Sequence[Feature], sample: Table
) -> list[tuple[str, str]]:
    return find_leaks(list(map(sample.column, feature_names)), conform(sample, targets).columns)
